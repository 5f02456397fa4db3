// This file exports matrix products, biases, normalisations and losses.
#include <array>
#include <cctype>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

std::string multiply_matrices(NodeExport& t) {
  const bool is_batched = t.node().op != "MatMul";
  const auto factor = [&](size_t input, const char* flag, const char* order) {
    if (!t.flag(flag)) return cat("$", input);
    const int64_t rank = is_batched ? t.rank(input) : 2;
    t.set(order, moving_axis(rank, rank - 1, rank - 2));
    return cat("Transpose<perm=@", order, ">($", input, ")");
  };
  const std::string left = factor(0, is_batched ? "adj_x" : "transpose_a", "left");
  return cat("MatMul(", left, ",", factor(1, is_batched ? "adj_y" : "transpose_b", "right"), ")");
}

std::string einsum(NodeExport& t) {
  const std::string& equation = t.text("equation");
  const std::string_view result = std::string_view(equation).substr(equation.find('>') + 1);
  for (const char letter : result) {
    require(std::isalpha(letter) == 0 || result.find(letter) == result.rfind(letter), "its result repeats a letter");
  }
  // ONNX wants each ellipsis to stand for equally many axes, so a shorter one gets axes of size 1.
  Dims starts;
  Dims counts;
  int64_t most = 0;
  for (size_t begin = 0; std::ssize(starts) < t.input_count();) {
    const size_t end = equation.find_first_of(",-", begin);
    const std::string_view term = std::string_view(equation).substr(begin, end - begin);
    const bool is_padded = t.input_count() > 1 && term.find('.') != std::string_view::npos;
    counts.push_back(is_padded ? t.rank(starts.size()) - std::ssize(term) + 3 : kFar);
    starts.push_back(is_padded ? static_cast<int64_t>(term.find('.')) : 0);
    if (is_padded) most = std::max(most, counts.back());
    begin = end + 1;
  }
  std::string pattern;
  for (size_t i = 0; i < starts.size(); ++i) {
    pattern += counts[i] < most
                   ? cat("x", i, " = Unsqueeze($", i, ",", count_up(starts[i], starts[i] + most - counts[i]), ");")
                   : cat("x", i, " = $", i, ";");
  }
  return cat(pattern, "Einsum<equation=@equation>(", repeated("x%", t.input_count()), ")");
}

/// Sets `@along`, the shape that lays a vector along the channels, and `@others`, the axes that are not the channels.
void set_channels(NodeExport& t, int64_t rank) {
  const int64_t channels = t.text("data_format").starts_with("NC") ? 1 : rank - 1;
  Dims along = ones(rank - channels);
  along[0] = -1;
  Dims others = count_up(0, rank);
  std::erase(others, channels);
  t.set("along", along);
  t.set("others", others);
}

std::string add_bias(NodeExport& t) {
  if (!t.text("data_format").starts_with("NC")) return "Add($0, $1)";
  set_channels(t, t.rank(0));
  return "Add($0, along($1))";
}

std::string bias_gradient(NodeExport& t) {
  set_channels(t, t.rank(0));
  return "channel_sum($0)";
}

void set_batch_norm(NodeExport& t) {
  require(t.dtype() == DType::float32, "it is in half precision");
  set_channels(t, std::ssize(t.text("data_format")));
}

std::string batch_norm(NodeExport& t) {
  set_batch_norm(t);
  const char* statistics = "mean = $3; variance = $4; new_mean = $3; new_variance = $4;";
  const char* averaging = "";
  if (t.flag("is_training")) {
    statistics =
        "n = own(Div(Size($0), Size($1))); mean = Div(channel_sum($0), n); d = Sub($0, along(mean));"
        "variance = Div(channel_sum(Mul(d, d)), n); new_mean = mean; new_variance = Mul(variance, Div(n, Max(Sub(n, "
        "1), 1)));";
    if (t.node().attr<float>("exponential_avg_factor") != 1)
      averaging = "new_mean = toward($3, new_mean); new_variance = toward($4, new_variance);";
  }
  return cat(statistics, averaging,
             "Add(Mul(Sub($0, along(mean)), along(Div($1, Sqrt(Add(variance, @epsilon))))), along($2)), new_mean, "
             "new_variance, mean, variance",
             t.output_count() > 5 ? ", 0" : "");
}

std::string batch_norm_gradient(NodeExport& t) {
  set_batch_norm(t);
  return cat(
      "spread = Sqrt(Add($4, @epsilon)); normal = Div(Sub($1, along($3)), along(spread));"
      "of_offset = channel_sum($0); of_scale = channel_sum(Mul($0, normal)); dy = ",
      t.flag("is_training")
          ? "Sub($0, Div(Add(along(of_offset), Mul(normal, along(of_scale))), own(Div(Size($0), Size($2)))));"
          : "$0;",
      "Mul(dy, along(Div($2, spread))), of_scale, of_offset, Expand(0, [0]), Expand(0, [0])");
}

std::string local_response(NodeExport& t) {
  const int64_t radius = t.node().attr<int64_t>("depth_radius");
  require(radius >= 0 && radius <= INT32_MAX, "its depth_radius does not fit in 32 bits");
  t.set("size", (2 * radius) + 1);
  return "squares = Pad(Mul($0, $0), [@depth_radius, @depth_radius], _, [3]);"
         "at = Add(column(iota(Shape<start=3>($0))), iota(@size));"
         "Mul($0, Pow(Add(Mul(ReduceSum<keepdims=0>(Gather<axis=3>(squares, at), [4]), @alpha), @bias), Neg(@beta)))";
}

}  // namespace

ExportTable network_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"BatchMatMul BatchMatMulV2 MatMul", nullptr, multiply_matrices},
      {"BiasAdd", nullptr, add_bias},
      {"BiasAddGrad", nullptr, bias_gradient},
      {"BiasAddV1", "Add($0, $1)"},
      {"Einsum", nullptr, einsum},
      {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", nullptr, batch_norm},
      {"FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", nullptr, batch_norm_gradient},
      {"L2Loss", "Mul(ReduceSum<keepdims=0>(Mul($0, $0)), 0.5)"},
      {"LRN", nullptr, local_response},
      {"LogSoftmax Softmax"},
      {"SoftmaxCrossEntropyWithLogits", "cross_entropy(Expand($0, Shape(Add($0, $1))), $1), Sub(Softmax($0), $1)"},
      {"SparseSoftmaxCrossEntropyWithLogits",
       "labels = own(Equal(column(i64($1)), iota(Shape<start=1>($0))));"
       "cross_entropy($0, labels), Sub(Softmax($0), labels)"},
      {"along", "Reshape($0, @along)"},
      {"channel_sum", "ReduceSum<keepdims=0, noop_with_empty_axes=1>($0, @others)"},
      {"cross_entropy", "Neg(ReduceSum<keepdims=0>(zero_with($1, Mul($1, LogSoftmax($0))), [1]))"},
      {"toward", "Add($0, Mul(Sub($1, $0), @exponential_avg_factor))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export

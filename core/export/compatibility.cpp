#include "core/export/compatibility.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/graph/variables.h"

namespace gradscope {
namespace {

struct MissingKernel {
  std::string_view op;
  /// gradscope supports these dtypes for `T` (or `Tidx` for Range), but TensorFlow's CPU kernel does not.
  DTypeSet dtypes;
};

constexpr DTypeSet kUnsigned{DType::uint8, DType::uint16, DType::uint32};
constexpr DTypeSet kNotFor3dPooling{DType::float64, DType::float16};

constexpr auto kMissingKernels = std::to_array<MissingKernel>({
    {"Abs", kUnsigned},
    {"Add", {DType::uint16, DType::uint32}},
    {"AvgPool3D", kNotFor3dPooling},
    {"AvgPool3DGrad", kNotFor3dPooling},
    {"BatchMatMul", kSmallIntegers},
    {"BatchMatMulV2", kUnsigned | DTypeSet{DType::int8}},
    {"BatchToSpaceND", {DType::boolean, DType::string}},
    {"ClipByValue", {DType::uint32}},
    {"Conv2DBackpropFilter", {DType::int32}},
    {"Einsum", kSmallIntegers},
    {"LRN", {DType::bfloat16}},
    {"LinSpace", kHalves},
    {"MatMul", kSmallIntegers},
    {"MatrixBandPart", {DType::string}},
    {"MaxPool", {DType::uint32}},
    {"MaxPool3D", kNotFor3dPooling},
    {"MaxPool3DGrad", kNotFor3dPooling},
    {"MaxPool3DGradGrad", kNotFor3dPooling},
    {"Mod", kSmallIntegers | kHalves},
    {"Neg", kUnsigned},
    {"Pow", kUnsigned},
    {"Range", kSmallIntegers},
    {"ResizeBilinear", {DType::uint32}},
    {"ResizeNearestNeighbor", {DType::uint32}},
    {"ResizeNearestNeighborGrad", {DType::int64, DType::int16, DType::uint16, DType::uint32}},
    {"Rint", kHalves},
    {"ScatterMax", kSmallIntegers},
    {"ScatterMin", kSmallIntegers},
    {"Sign", kUnsigned},
    {"Snapshot", {DType::string}},
    {"SpaceToBatchND", {DType::boolean, DType::string}},
    {"SquaredDifference", kSmallIntegers},
});

struct RankLimit {
  std::string_view op;
  /// TensorFlow's CPU kernel takes at most this many axes in the first input.
  int64_t rank;
};

constexpr auto kRankLimits = std::to_array<RankLimit>({
    {"ArgMax", 7},
    {"ArgMin", 7},
    {"MirrorPad", 5},
    {"MirrorPadGrad", 5},
    {"Pad", 8},
    {"PadV2", 8},
    {"ReverseSequence", 5},
    {"ReverseV2", 8},
    {"Slice", 8},
    {"StridedSlice", 8},
});

bool mentions(const Node& node, std::string_view word) { return node.op.find(word) != std::string::npos; }

bool has_attr(const Node& node, std::string_view name) { return node.def && node.def->find_attr(name); }

/// Returns the elements of an integer Const, or none for any other input. Unlike `constant_value`, this leaves the
/// constant feedable.
Dims literal_integers(Output input) {
  return input.node->op == "Const" && kIntegers.contains(input.dtype()) ? input.node->attr<Tensor>("value").integers()
                                                                        : Dims();
}

std::string layout_incompatibility(const Node& node) {
  if (!has_attr(node, "data_format") || node.op.starts_with("BiasAdd")) return {};
  const auto& format = node.attr<std::string>("data_format");
  if (!format.starts_with("NC")) return {};
  if (mentions(node, "BatchNorm") && (!mentions(node, "Grad") || node.attr<bool>("is_training"))) return {};
  return cat("TensorFlow's CPU kernel for ", node.op, " refuses the format ", format,
             "; transpose so that the channels come last");
}

/// Returns whether a channels-last convolution is grouped. If the channels are not known, it returns false.
bool is_grouped(const Node& node) {
  const int64_t channels = (mentions(node, "BackpropInput") ? node.output() : node.inputs[0]).shape()[-1];
  const int64_t per_group = (mentions(node, "BackpropFilter") ? node.output() : node.inputs[1]).shape()[-2];
  return !sizes_compatible(channels, per_group);
}

std::string convolution_incompatibility(const Node& node) {
  if (!has_attr(node, "dilations") || node.op == "Conv2D") return {};
  const std::string kernel = cat("TensorFlow's CPU kernel for ", node.op, " refuses ");
  if (std::ranges::any_of(node.attr<Dims>("dilations"), [](int64_t rate) { return rate != 1; })) {
    return kernel + "dilations; put the convolution between SpaceToBatchND and BatchToSpaceND instead";
  }
  if (is_grouped(node)) return kernel + "a grouped convolution; split the channels and convolve each group";
  const auto& strides = node.attr<Dims>("strides");
  if (mentions(node, "Depthwise") && strides.size() == 4 && strides[1] != strides[2]) {
    return kernel + "strides that differ between height and width; use equal ones and slice the result";
  }
  return {};
}

/// Returns the rank that remains after TensorFlow merges adjacent axes that broadcast in the same way.
int64_t broadcast_rank(const Shape& a, const Shape& b) {
  if (!a.is_known() || !b.is_known()) return kUnknown;
  int64_t runs = 0;
  std::pair before{true, true};
  for (int64_t back = 1; back <= std::max(a.rank(), b.rank()); ++back) {
    const std::pair repeats{back > a.rank() || a[-back] == 1, back > b.rank() || b[-back] == 1};
    if (repeats == before || (repeats.first && repeats.second)) continue;
    before = repeats;
    ++runs;
  }
  return runs;
}

/// Returns the rank that remains after TensorFlow merges adjacent axes that are not padded.
int64_t padded_rank(const Dims& paddings) {
  int64_t runs = 0;
  bool follows_padded = true;
  for (size_t i = 0; i + 1 < paddings.size(); i += 2) {
    const bool is_padded = paddings[i] != 0 || paddings[i + 1] != 0;
    if (is_padded || follows_padded) ++runs;
    follows_padded = is_padded;
  }
  return runs;
}

std::string rank_incompatibility(const Node& node) {
  const std::string& op = node.op;
  const auto exceeds = [&](int64_t count, int64_t most, std::string_view what) {
    if (count <= most) return std::string();
    return cat("TensorFlow's CPU kernel for ", op, " handles at most ", most, " ", what, ", and this needs ", count,
               "; merge some axes with Reshape");
  };
  if (const auto* limit = std::ranges::find(kRankLimits, op, &RankLimit::op);
      limit != kRankLimits.end() && node.inputs[0].shape().rank() > limit->rank) {
    return exceeds(node.inputs[0].shape().rank(), limit->rank, "axes");
  }
  if (op == "Pad" || op == "PadV2") return exceeds(padded_rank(literal_integers(node.inputs[1])), 6, "axes");
  if (mentions(node, "GatherNd") || mentions(node, "ScatterNd") || mentions(node, "TensorScatter")) {
    const Shape& indices = node.inputs[op == "ScatterNd" ? 0 : 1].shape();
    return exceeds(indices.rank() > 0 ? indices[-1] : kUnknown, 7, "coordinates in an index");
  }
  if (op == "BroadcastTo")
    return exceeds(broadcast_rank(node.inputs[0].shape(), node.output().shape()), 5, "broadcast axes");
  if (node.def && node.def->broadcasts && node.inputs.size() == 2) {
    return exceeds(broadcast_rank(node.inputs[0].shape(), node.inputs[1].shape()), 5, "broadcast axes");
  }
  return {};
}

bool has_rank_1_scatter_indices(const Node& node) {
  const std::string& op = node.op;
  if (op.find("ScatterNd") == std::string::npos && !op.starts_with("TensorScatter")) return false;
  return node.inputs[op == "ScatterNd" ? 0 : 1].shape().rank() == 1;
}

}  // namespace

std::string tensorflow_incompatibility(const Node& node) {
  if (!node.unsupported.empty()) return {};
  const std::string& op = node.op;
  if (op == "ScatterNdMul" || op == "ScatterNdDiv") {
    return cat("TensorFlow has no op ", op, ", and refuses the whole file; use GatherNd and ScatterNdUpdate");
  }
  if (op.starts_with("Concat") && node.inputs.size() == 2) {
    return cat("TensorFlow refuses a ", op, " of one tensor, and the whole file with it; use the tensor itself");
  }
  if (has_rank_1_scatter_indices(node)) {
    return "TensorFlow refuses rank-1 scatter indices, or applies only the first; give them the shape [n, 1]";
  }
  const auto* missing = std::ranges::find(kMissingKernels, op, &MissingKernel::op);
  const DType dtype =
      missing == kMissingKernels.end() ? DType::unknown : node.attr<DType>(op == "Range" ? "Tidx" : "T");
  if (dtype != DType::unknown && missing->dtypes.contains(dtype)) {
    return cat("TensorFlow has no CPU kernel for ", op, " on ", dtype, "; cast to float32 first");
  }
  if (op == "Round" && kSmallIntegers.contains(node.attr<DType>("T"))) {
    return cat("TensorFlow has no CPU kernel for Round on ", node.attr<DType>("T"), "; leave it out");
  }
  if (op == "Round" && kIntegers.contains(node.attr<DType>("T"))) {
    return "TensorFlow's Round turns integers into zeros; leave it out, as they are whole already";
  }
  if (op == "Transpose" &&
      std::ranges::any_of(literal_integers(node.inputs[1]), [](int64_t axis) { return axis < 0; })) {
    return "TensorFlow can abort on a negative axis in perm; count the axes from the start";
  }
  for (const auto incompatibility : {layout_incompatibility, convolution_incompatibility, rank_incompatibility}) {
    if (std::string reason = incompatibility(node); !reason.empty()) return reason;
  }
  if (node.inside && node.writes && node.bodies.empty() && is_ref(node.inputs[0])) {
    return "TensorFlow cannot write a VariableV2 inside a loop, branch or function; use a resource variable";
  }
  if (node.inside && op == "Placeholder") {
    return "TensorFlow cannot feed a placeholder inside a loop, branch or function; make it outside";
  }
  return {};
}

}  // namespace gradscope

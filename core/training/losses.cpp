#include "core/training/losses.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/graph/bodies.h"
#include "core/graph/model_info.h"
#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/nn/nn.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/scatter.h"
#include "core/training/default_output.h"

namespace gradscope {
namespace {

constexpr std::array<std::string_view, 7> kLossNames{"cross-entropy",
                                                     "cross-entropy-of-probabilities",
                                                     "binary-cross-entropy",
                                                     "binary-cross-entropy-of-probabilities",
                                                     "mean-squared-error",
                                                     "mean",
                                                     "element"};
/// Probabilities are raised to at least this, so that their logarithms stay finite. Keras uses the same number.
constexpr double kMinProbability = 1e-7;

/// Returns the node that computes a tensor, looking through calls, identities and casts between floats.
const Node& producer_of(Output tensor) {
  for (;;) {
    Output source = across_boundary(tensor);
    if (!source) source = passed_from(tensor);
    const Node& node = *tensor.node;
    if (!source && node.op == "Cast" && node.unsupported.empty() && kFloats.contains(node.inputs[0].dtype()))
      source = node.inputs[0];
    if (!source) return node;
    tensor = source;
  }
}

/// Whether the output has its classes on axis 1, before its pixels, as an image from PyTorch does.
bool has_classes_first(Output output) { return output.shape().rank() >= 4 && output.node->graph->model().is_from_onnx; }

int64_t class_count(Output output) {
  return output.shape().rank() < 1 ? kUnknown : output.shape()[has_classes_first(output) ? 1 : -1];
}

/// Whether the labels give a number for each of the output's elements, rather than one class for each row.
bool are_dense(Output labels, Output output) {
  return labels.shape().has_rank() && labels.shape().rank() == output.shape().rank() &&
         labels.shape().compatible_with(output.shape());
}

/// Whether the output has a score for each row of an embedding table, as a language model's does.
bool scores_tokens(Output output) {
  return output.shape().rank() == 3 && std::ranges::any_of(output.node->graph->nodes(), [&](const Node* node) {
           return node->op == "GatherV2" && node->inputs[0].shape().rank() == 2 &&
                  node->inputs[0].shape()[0] == output.shape()[2] && node->inputs[1].node->op != "Const";
         });
}

LossKind suitable_kind(Output output, Output labels) {
  if (!labels && is_loss(output)) return LossKind::mean;
  const std::string& op = producer_of(output).op;
  if (op == "Softmax") return LossKind::cross_entropy_of_probabilities;
  if (op == "Sigmoid") return LossKind::binary_cross_entropy_of_probabilities;
  if (op == "LogSoftmax" || scores_tokens(output)) return LossKind::cross_entropy;
  const bool has_classes = class_count(output) != 1 && output.shape().rank() >= 2;
  if (!labels)
    return has_classes && output.shape().rank() == 2 && op != "Tanh" ? LossKind::cross_entropy
                                                                     : LossKind::mean_squared_error;
  if (has_classes && !are_dense(labels, output)) return LossKind::cross_entropy;
  return labels.dtype() == DType::boolean ? LossKind::binary_cross_entropy : LossKind::mean_squared_error;
}

class LossBuilder {
 public:
  LossBuilder(const Scope& scope, Output labels, int64_t seed) : s_(scope), labels_(labels), seed_(seed) {}

  Output cross_entropy(Output output, bool is_probabilities) const {
    require(output.shape().rank() != 0, "cross-entropy needs an axis of classes, but '", output, "' is a scalar");
    const Node& maker = producer_of(output);
    const bool has_logits = !is_probabilities || (maker.op == "Softmax" && !has_classes_first(output));
    const Output given = classes_last(output, widened(is_probabilities && has_logits ? maker.inputs[0] : output));
    const Output logs =
        has_logits ? ops::log_softmax(s_, given) : ops::log(s_, ops::maximum(s_, given, kMinProbability));
    if (labels_ && are_dense(labels_, output) && class_count(output) != 1) {
      const Output shares = classes_last(output, ops::cast_like(s_, labels_, logs));
      return ops::neg(s_, ops::sum(s_, ops::mul_no_nan(s_, logs, shares), -1));
    }
    const Output classes = ops::gather_v2(s_, ops::shape(s_, logs), ops::sub(s_, ops::rank(s_, logs), 1), 0);
    const Output rows = ops::reshape(s_, logs, ops::pack(s_, Outputs{s_.constant(-1, DType::int32), classes}));
    Output picked;
    if (labels_) {
      check_class_numbers(class_count(output));
      picked = with_label_assertions(ops::reshape(s_, ops::as_int32(s_, labels_), Dims{-1}), rows, classes);
    } else {
      const Output count = ops::slice(s_, ops::shape(s_, rows), Dims{0}, Dims{1});
      picked = s_.add_op("StatelessRandomUniformInt", {count, seeds(), s_.constant(0, DType::int32), classes}).output();
    }
    return ops::neg(
        s_, ops::gather_v2(s_.with_op_name("label_of_each_row"), rows, picked, 1, {{"batch_dims", int64_t{1}}}));
  }

  Output binary_cross_entropy(Output output, bool is_probabilities) const {
    const Node& maker = producer_of(output);
    const bool has_logits = !is_probabilities || maker.op == "Sigmoid";
    const Output x = widened(is_probabilities && has_logits ? maker.inputs[0] : output);
    const Output targets = labels_ ? shaped_labels(x) : ops::rint(s_, draw("StatelessRandomUniform", x));
    if (has_logits) {
      const Output taken = ops::mul(s_, x, targets);
      return ops::sub(s_, ops::softplus(s_, x), taken);
    }
    const Output p = ops::clip_by_value(s_, x, kMinProbability, 1 - kMinProbability);
    const Output if_true = ops::mul(s_, targets, ops::log(s_, p));
    const Output others = ops::sub(s_, targets, 1);
    return ops::sub(s_, ops::mul(s_, others, ops::log1p(s_, ops::neg(s_, p))), if_true);
  }

  Output squared_error(Output output) const {
    const Output x = widened(output);
    return ops::squared_difference(s_, x, labels_ ? shaped_labels(x) : draw("StatelessRandomNormal", x));
  }

  Output element(Output output, const Dims& index) const {
    require(!labels_, "the loss 'element' takes an index, and no labels");
    require(!output.shape().has_rank() || std::ssize(index) <= output.shape().rank(), "the index ", index,
            " has more entries than '", output, "' has axes");
    require(!index.empty() || output.shape().size() == 1, "say which element of '", output,
            "' is meant, by an index such as [3]");
    Output picked = widened(output);
    for (auto position = index.rbegin(); position != index.rend(); ++position) {
      const int64_t length = picked.shape()[-1];
      require(*position >= 0 && (length == kUnknown || *position < length), "the index ", index,
              " is outside the shape ", output.shape());
      picked = ops::gather_v2(s_, picked, *position, -1);
    }
    return picked;
  }

 private:
  void check_class_numbers(int64_t classes) const {
    const Tensor* labels = constant_value(labels_);
    for (int64_t i = 0; labels && i < labels->size(); ++i) {
      const double label = labels->number_at(i);
      require(label >= 0 && label == std::floor(label), "the label ", label,
              " is not the number of a class; give a whole ",
              "number from 0 for each sample, or a row of shares with the output's shape");
      require(classes == kUnknown || label < static_cast<double>(classes), "the label ", label,
              " is too large; the output has ", classes, " classes, which are numbered from 0");
    }
  }

  /// Adds assertions that check the labels in the run. Bad labels that are fed would otherwise fail in a gather, with a
  /// message about its indices.
  Output with_label_assertions(Output labels, Output rows, Output classes) const {
    const auto op = [&](std::string_view name, Operands inputs) { return s_.add_op(name, inputs).output(); };
    const auto check = [&](Output holds, const char* complaint, Output number) {
      return &s_.with_op_name("check_labels").add_op("Assert", {holds, s_.constant(complaint), number});
    };
    const Output count = ops::gather_v2(s_, ops::shape(s_, rows), 0, 0);
    const Node* fits =
        check(op("Equal", {op("Size", {labels}), count}), "give one label for each sample; the batch has", count);
    const Output clipped = op("ClipByValue", {labels, 0, op("Sub", {classes, 1})});
    const Node* in_range = check(op("All", {op("Equal", {labels, clipped})}),
                                 "a label must be a class's number, from 0 up to but not including", classes);
    return s_.with_control_dependencies({fits, in_range}).add_op("Identity", {labels}).output();
  }

  /// Casts half precision to float32, since a loss is computed in float32 at least.
  Output widened(Output x) const {
    return x.dtype() == promoted(x.dtype()) ? x : ops::cast(s_, x, promoted(x.dtype()));
  }

  Output classes_last(Output output, Output x) const {
    if (!has_classes_first(output)) return x;
    Dims order(static_cast<size_t>(output.shape().rank()));
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return ops::transpose(s_, x, order);
  }

  /// Reshapes the labels like `x`. Broadcasting a column of results against a row of labels would silently give a wrong
  /// loss.
  Output shaped_labels(Output x) const {
    const Output values = ops::cast_like(s_, labels_, x);
    if (labels_.shape().rank() == 0) return values;
    const auto without_ones = [](Dims dims) {
      std::erase(dims, 1);
      return Shape(dims);
    };
    const bool may_fit = !x.shape().is_known() || !labels_.shape().is_known() ||
                         without_ones(x.shape().dims()) == without_ones(labels_.shape().dims());
    require(may_fit, "the labels have the shape ", labels_.shape(), ", but must have the output's, ", x.shape());
    return ops::reshape(s_.with_op_name("labels_like_output"), values, ops::shape_of(s_, x));
  }

  Output seeds() const { return s_.constant(Dims{seed_, 0}, DType::int64); }

  Output draw(std::string_view op, Output like) const {
    const Output sizes = ops::shape_of(s_, like);
    return s_.add_op(op, {sizes, seeds()}, {{"dtype", like.dtype()}}).output();
  }

  Scope s_;
  Output labels_;
  int64_t seed_;
};

}  // namespace

std::string_view name_of(LossKind kind) { return kLossNames[static_cast<size_t>(kind)]; }

std::optional<LossKind> parse_loss_kind(std::string_view name) {
  const auto* found = std::ranges::find(kLossNames, name);
  return found == kLossNames.end() ? std::nullopt : std::optional(static_cast<LossKind>(found - kLossNames.begin()));
}

Loss add_loss(const Scope& scope, Output output, const LossOptions& options) {
  scope.graph().check_owns(output);
  if (!kFloats.contains(output.dtype())) {
    output.node->refuse(Code::invalid_argument, "a loss needs an output that holds floats, but this one is ",
                        output.dtype(), "; choose another");
  }
  Graph::Transaction transaction(scope.graph());
  const auto [parts, last] = scope.composite_op_scopes("loss");
  try {
    const Output labels = options.labels ? parts.to_output(*options.labels, promoted(output.dtype())) : Output();
    const LossKind kind =
        options.kind.value_or(options.index.empty() ? suitable_kind(output, labels) : LossKind::element);
    require(options.index.empty() || kind == LossKind::element, "only the loss 'element' takes an index");
    const LossBuilder builder(parts, labels, options.seed);
    Output each;
    if (kind == LossKind::element) {
      each = builder.element(output, options.index);
    } else if (kind == LossKind::mean) {
      require(!labels, "the loss 'mean' takes no labels");
      each = output;
    } else if (kind == LossKind::mean_squared_error) {
      each = builder.squared_error(output);
    } else if (kind == LossKind::cross_entropy || kind == LossKind::cross_entropy_of_probabilities) {
      each = builder.cross_entropy(output, kind == LossKind::cross_entropy_of_probabilities);
    } else {
      each = builder.binary_cross_entropy(output, kind == LossKind::binary_cross_entropy_of_probabilities);
    }
    const Output value = ops::mean(last, each.shape().rank() == 1 ? each : ops::reshape(parts, each, Dims{-1}), 0);
    transaction.commit();
    return {value, kind};
  } catch (Error& error) {
    error.blame(parts.path(), "loss");
    throw;
  }
}

}  // namespace gradscope

// Softmax, and the losses of a classifier.
#include "core/kernels/losses.h"

#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/nn/nn.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {
namespace {

Output sum_over_classes(const Scope& s, Output x) { return sum(s, x, -1, {{"keep_dims", true}}); }

// dx = p · (dp − Σ dp · p)
Output through_softmax(const Scope& s, Output p, Output dp) {
  return mul(s, p, sub(s, dp, sum_over_classes(s, mul(s, dp, p))));
}

// dx = dy − softmax(x) · Σ dy
Output log_softmax_gradient(const Backward& b) {
  const Output p = softmax(b.scope, b.input());
  return sub(b.scope, b.dy(), mul(b.scope, p, sum_over_classes(b.scope, b.dy())));
}

void cross_entropy_shape(ShapeContext& c) {
  const Shape both = broadcast(c.shape(0), c.shape(1));
  require(sizes_compatible(both.rank(), 2), "features", c.shape(0), " and labels", c.shape(1),
          " must broadcast to a matrix [batch, classes]; reshape them");
  c.set_shape(0, {both[0]});
  c.set_shape(1, {both[0], both[1]});
}

void cross_entropy_kernel(KernelContext& k) {
  const auto in_full = [&](const Tensor& operand) {
    if (operand.shape() == k.output(1).shape()) return operand;
    Tensor full(operand.dtype(), k.output(1).shape());
    kernels::copy_broadcast(operand, full);
    return full;
  };
  kernels::cross_entropy(in_full(k.input(0)), in_full(k.input(1)), k.output(0), k.output(1));
}

void sparse_cross_entropy_shape(ShapeContext& c) {
  const Shape features = c.with_rank(0, 2);
  const Shape labels = c.with_rank(1, 1);
  require(sizes_compatible(features[0], labels[0]), "labels", labels, " must have one class for each row of features",
          features);
  require(features[1] != 0, "features", features, " must have at least one class");
  const Shape batch = merge(labels, {features[0]});
  c.set_shape(0, batch);
  c.set_shape(1, {batch[0], features[1]});
}

void sparse_cross_entropy_kernel(KernelContext& k) {
  const Dims labels = k.input(1).integers();
  const int64_t classes = k.input(0).dim(1);
  for (size_t i = 0; i < labels.size(); ++i) {
    require(labels[i] >= 0 && labels[i] < classes, "labels[", i, "] = ", labels[i], " is not in [0, ", classes,
            "); a label is the number of a column of features");
  }
  kernels::sparse_cross_entropy(k.input(0), labels, k.output(0), k.output(1));
}

/// Returns an input of a cross-entropy, broadcast if necessary so that it has a column for each class.
Output with_every_class(const Backward& b, size_t input) {
  const Output x = b.input(input);
  if (x.shape().rank() > 0 && x.shape()[-1] > 1) return x;
  return broadcast_to(b.scope, x, shape_of(b.scope, b.output(1)));
}

Output times_dloss(const Backward& b, Output slope) { return mul(b.scope, expand_dims(b.scope, b.dy(0), -1), slope); }

/// Returns the gradient of the features through both outputs. `slope` builds the derivative of each row's loss.
Output features_gradient(const Backward& b, GradientRule slope) {
  const Output through_loss = b.has_dy(0) ? times_dloss(b, slope(b)) : Output{};
  if (!b.has_dy(1)) return through_loss;
  const Output through_backprop = through_softmax(b.scope, softmax(b.scope, with_every_class(b, 0)), b.dy(1));
  return through_loss ? add_v2(b.scope, through_loss, through_backprop) : through_backprop;
}

// ∂loss/∂features = softmax · Σ labels − labels, which equals the op's second output only where the labels sum to 1.
Output dense_loss_slope(const Backward& b) {
  const Output p = softmax(b.scope, with_every_class(b, 0));
  return sub(b.scope, mul(b.scope, p, sum_over_classes(b.scope, with_every_class(b, 1))), b.input(1));
}

// dlabels = −(dloss · log softmax + dbackprop)
Output labels_gradient(const Backward& b) {
  if (!b.has_dy(0)) return neg(b.scope, b.dy(1));
  const Output through_loss = times_dloss(b, log_softmax(b.scope, with_every_class(b, 0)));
  return neg(b.scope, b.has_dy(1) ? add_v2(b.scope, through_loss, b.dy(1)) : through_loss);
}

OpDefiner define_softmax(Registry& registry, std::string_view name, std::string_view doc, std::string_view output) {
  return registry.define(name, doc)
      .category(Category::softmax)
      .signature("logits: T", output)
      .types(kFloats)
      .shape([](ShapeContext& c) { c.set_shape(c.with_rank_at_least(0, 1)); })
      .overwrites(0)
      .never_fails();
}

}  // namespace

void define_loss_ops(Registry& registry) {
  define_softmax(registry, "Softmax", "Exponentials, scaled to sum to 1 along the last axis.", "softmax: T")
      .kernel([](KernelContext& k) { kernels::softmax(k.input(0), k.output()); })
      .gradient([](const Backward& b) { return through_softmax(b.scope, b.output(), b.dy()); });

  define_softmax(registry, "LogSoftmax", "The logarithm of Softmax, finite even where that rounds to 0.",
                 "logsoftmax: T")
      .kernel([](KernelContext& k) { kernels::log_softmax(k.input(0), k.output()); })
      .gradient(log_softmax_gradient);

  registry
      .define(
          "SoftmaxCrossEntropyWithLogits",
          "For each row, the cross-entropy of softmax(features) against the labels; and the softmax less the labels.")
      .category(Category::cross_entropy)
      .signature("features: T, labels: T", "loss: T, backprop: T")
      .types(kFloats)
      .shape(cross_entropy_shape)
      .kernel(cross_entropy_kernel)
      .never_fails()
      .gradient([](const Backward& b) { return features_gradient(b, dense_loss_slope); }, labels_gradient)
      .broadcasts();

  registry
      .define("SparseSoftmaxCrossEntropyWithLogits",
              "For each row, the cross-entropy of softmax(features) against one class; and its gradient.")
      .category(Category::cross_entropy)
      .signature("features: T, labels: Tlabels", "loss: T, backprop: T")
      .types(kFloats)
      .type("Tlabels", kIntegers, DType::int64)
      .shape(sparse_cross_entropy_shape)
      .kernel(sparse_cross_entropy_kernel)
      .gradient(
          [](const Backward& b) { return features_gradient(b, [](const Backward& same) { return same.output(1); }); });

  registry.define("L2Loss", "Half the sum of the squares of all elements.")
      .signature("t: T", "output: T")
      .types(kFloats)
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .kernel([](KernelContext& k) { kernels::half_sum_of_squares(k.input(0), k.output()); })
      .never_fails()
      .gradient([](const Backward& b) { return mul(b.scope, b.input(), b.dy()); });
}

}  // namespace gradscope::ops

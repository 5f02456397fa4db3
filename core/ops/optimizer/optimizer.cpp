#include "core/ops/optimizer/optimizer.h"

#include <cmath>

#include "core/kernels/optimizers.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

/// The variables and the gradient have one shape; every other input is a scalar.
template <size_t kGradient>
void update_shape(ShapeContext& c) {
  Shape shape = c.shape(kGradient);
  for (size_t i = 0; i < c.input_count(); ++i) {
    if (c.node().def->takes_variable(c.node(), i)) {
      require(shape.compatible_with(c.held_shape(i)), c.input_name(i), " has shape ", c.held_shape(i),
              ", but the gradient has ", shape);
      shape = merge(shape, c.held_shape(i));
    } else if (i != kGradient) {
      c.with_rank(i, 0);
    }
  }
  if (c.output_count() > 0) c.set_shape(shape);
}

double setting(const KernelContext& k, size_t input) { return k.input(input).number_at(0); }

void gradient_descent_step(KernelContext& k) { kernels::descend(k.variable(0).write(), k.input(2), setting(k, 1)); }

void row_descent_step(KernelContext& k) {
  kernels::descend_rows(k.variable(0).write(), k.input(2), k.input(3), setting(k, 1));
}

void momentum_step(KernelContext& k) {
  kernels::descend(k.variable(0).write(), k.variable(1).write(), k.input(3),
                   {.rate = setting(k, 2), .decay = setting(k, 4), .nesterov = k.attr<bool>("use_nesterov")});
}

void adam_step(KernelContext& k) {
  kernels::descend(k.variable(0).write(), k.variable(1).write(), k.variable(2).write(), k.input(9),
                   {.rate = setting(k, 5) * std::sqrt(1 - setting(k, 4)) / (1 - setting(k, 3)),
                    .beta1 = setting(k, 6),
                    .beta2 = setting(k, 7),
                    .epsilon = setting(k, 8),
                    .nesterov = k.attr<bool>("use_nesterov")});
}

struct Update {
  std::string_view name;
  std::string_view doc;
  std::vector<std::string_view> variables;
  std::string_view other_inputs;
  ShapeRule shape;
  Kernel kernel;
  Kernel row_kernel = nullptr;
};

/// Defines the op for each kind of variable.
void define_update(Registry& registry, const Update& update) {
  for (const bool is_resource : {false, true}) {
    std::string inputs;
    for (const std::string_view name : update.variables)
      inputs += cat(name, is_resource ? ": resource, " : ": ref T, ");
    const OpDefiner op = registry.define(cat(is_resource ? "Resource" : "", update.name), update.doc)
                             .signature(cat(inputs, update.other_inputs), is_resource ? "" : "out: ref T")
                             .types(kFloats)
                             .flag("use_locking")
                             .shape(update.shape)
                             .kernel(update.kernel)
                             .updates_rows(update.row_kernel)
                             .effect(Effect::writes)
                             .no_gradient("it changes a variable in place");
    if (update.variables.size() > 1) op.flag("use_nesterov");
  }
}

}  // namespace

void define_optimizer_ops(Registry& registry) {
  define_update(registry, {.name = "ApplyGradientDescent",
                           .doc = "One step of gradient descent: var −= alpha · delta.",
                           .variables = {"var"},
                           .other_inputs = "alpha: T, delta: T",
                           .shape = update_shape<2>,
                           .kernel = gradient_descent_step,
                           .row_kernel = row_descent_step});
  define_update(registry, {.name = "ApplyMomentum",
                           .doc = "One step with momentum: accum = momentum · accum + grad, then var −= lr · accum.",
                           .variables = {"var", "accum"},
                           .other_inputs = "lr: T, grad: T, momentum: T",
                           .shape = update_shape<3>,
                           .kernel = momentum_step});
  define_update(registry,
                {.name = "ApplyAdam",
                 .doc = "One step of Adam, where m and v follow the gradient and its square.",
                 .variables = {"var", "m", "v"},
                 .other_inputs = "beta1_power: T, beta2_power: T, lr: T, beta1: T, beta2: T, epsilon: T, grad: T",
                 .shape = update_shape<9>,
                 .kernel = adam_step});
}

}  // namespace gradscope::ops

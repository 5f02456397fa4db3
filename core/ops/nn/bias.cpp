#include "core/kernels/channels.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/nn/channels.h"
#include "core/ops/nn/nn.h"

namespace gradscope::ops {

void define_bias_ops(Registry& registry) {
  registry.define("BiasAdd", "Adds a vector along the channel axis: the last in NHWC, the second in NCHW.")
      .category(Category::addition)
      .signature("value: T, bias: T", "output: T")
      .types(kNumbers)
      .choice("data_format", "NHWC|NCHW", "NHWC")
      .shape([](ShapeContext& c) { c.set_shape(with_channels_of(c, c.with_rank_at_least(0, 2), 1)); })
      .kernel([](KernelContext& k) {
        kernels::add_to_channels(k.input(0), channel_axis(k.node()), k.input(1), k.output());
      })
      .decomposes(
          [](Decomposition& d) { return std::vector{d.op("AddV2", {d.input(0), along_channels(d, d.input(1))})}; })
      .overwrites(0)
      .never_fails()
      .gradient(pass_dy,
                [](const Backward& b) { return bias_add_grad(b.scope, b.dy(), b.node().copy_attrs({"data_format"})); });

  registry.define("BiasAddV1", "An older BiasAdd, along the last axis.")
      .category(Category::addition)
      .signature("value: T, bias: T", "output: T")
      .types(kNumbers)
      .shape([](ShapeContext& c) { c.set_shape(with_channels_of(c, c.with_rank_at_least(0, 2), 1)); })
      .kernel([](KernelContext& k) { kernels::add_to_channels(k.input(0), -1, k.input(1), k.output()); })
      .gradient(pass_dy, [](const Backward& b) { return bias_add_grad(b.scope, b.dy()); });

  registry.define("BiasAddGrad", "The gradient of BiasAdd's bias: the sum over all axes but the channels.")
      .signature("out_backprop: T", "output: T")
      .types(kNumbers)
      .choice("data_format", "NHWC|NCHW", "NHWC")
      .shape([](ShapeContext& c) { c.set_shape({c.with_rank_at_least(0, 2)[channel_axis(c.node())]}); })
      .kernel([](KernelContext& k) { kernels::sum_channels(k.input(0), channel_axis(k.node()), k.output()); })
      .decomposes([](Decomposition& d) { return std::vector{sum_of_channels(d, d.input(0))}; })
      .never_fails()
      .gradient([](const Backward& b) {
        return bias_add(b.scope, zeros_like(b.scope, b.input()), b.dy(), b.node().copy_attrs({"data_format"}));
      });
}

}  // namespace gradscope::ops

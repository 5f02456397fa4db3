#include "core/kernels/convolution.h"

#include "core/kernels/copy.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/image/window_attrs.h"

// A convolution and its two backprops each compute one Part from the other two, and all take their arguments in the
// order of Part. A backprop takes the sizes of its result in the place of the part that it computes.
namespace gradscope::ops {
namespace {

using kernels::Part;

struct ConvolutionFamily {
  /// The op that computes each Part.
  std::array<const char*, 3> ops;
  Space space;
  bool is_depthwise = false;
};

constexpr ConvolutionFamily kConv2D{{"Conv2DBackpropInput", "Conv2DBackpropFilter", "Conv2D"}, Space::plane};
constexpr ConvolutionFamily kConv3D{{"Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", "Conv3D"}, Space::volume};
constexpr ConvolutionFamily kDepthwise{
    {"DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter", "DepthwiseConv2dNative"},
    Space::plane,
    /*is_depthwise=*/true};

struct Role {
  const ConvolutionFamily* family;
  Part computes;
};

Role role_of(const Node& node) { return parameters_of<Role>(node); }

Shape taps_of(const Shape& filter) { return filter.slice(0, filter.rank() - 2); }

int64_t grouped_channels(int64_t channels, const Shape& filter) {
  const int64_t per_group = filter[-2];
  if (channels == kUnknown || per_group == kUnknown) return filter[-1];
  require(channels > 0 && per_group > 0 && channels % per_group == 0, "the input has ", channels,
          " channels but filter", filter, " takes ", per_group,
          "; they must be equal, or a positive multiple for a grouped convolution");
  const int64_t groups = channels / per_group;
  require(filter[-1] == kUnknown || filter[-1] % groups == 0, "filter", filter, " splits the input's ", channels,
          " channels into ", groups, " groups, so its last size must be a multiple of ", groups);
  return filter[-1];
}

int64_t depthwise_channels(int64_t channels, const Shape& filter) {
  require(sizes_compatible(channels, filter[-2]), "the input has ", channels, " channels but filter", filter, " takes ",
          filter[-2], "; they must be equal");
  return multiply_sizes(std::max(channels, filter[-2]), filter[-1]);
}

Shape sizes_of_input(ShapeContext& c, const WindowAttrs& window_attrs) {
  // Conv2DBackpropInput alone may be given just a height and a width.
  if (role_of(c.node()).family == &kConv2D) {
    const Shape sizes = c.sizes(0);
    if (sizes.rank() == 2) return window_attrs.images(c.with_rank(2, 4)[0], sizes, c.with_rank(1, 4)[2]);
  }
  return sizes_of_rank(c, 0, window_attrs.rank());
}

void convolution_shape(ShapeContext& c) {
  const auto [family, computes] = role_of(c.node());
  const WindowAttrs window_attrs(c.node());
  const int64_t rank = window_attrs.rank();
  const Shape input = computes == Part::input ? sizes_of_input(c, window_attrs) : c.with_rank(0, rank);
  const Shape filter = computes == Part::filter ? sizes_of_rank(c, 1, rank) : c.with_rank(1, rank);
  const auto output_channels = family->is_depthwise ? depthwise_channels : grouped_channels;
  const Shape output =
      window_attrs.output_shape(input, taps_of(filter), output_channels(window_attrs.channels(input), filter));
  if (computes == Part::output) {
    c.set_shape(output);
    return;
  }
  require_forward_shape(c, 2, output);
  c.set_shape(computes == Part::input ? input : filter);
}

void convolution_kernel(KernelContext& k) {
  const auto [family, computes] = role_of(k.node());
  const WindowAttrs window_attrs(k.node());
  const Tensor& input = computes == Part::input ? k.output() : k.input(0);
  const Tensor& filter = computes == Part::filter ? k.output() : k.input(1);
  const std::span<const int64_t> strides = k.input_strides(1);
  kernels::Convolution parts{.window = window_attrs.window(input.shape(), taps_of(filter.shape())),
                             .input = input,
                             .filter = filter,
                             .output = computes == Part::output ? k.output() : k.input(2),
                             .filter_strides = {strides.begin(), strides.end()}};
  if (strides.empty()) parts.filter_strides = kernels::row_major(filter.shape()).strides;
  // Only a plain run, such as a diagnosis, still has channels first here.
  if (window_attrs.has_channels_first() && !family->is_depthwise && kernels::only_mixes_channels(parts, input.dim(1))) {
    kernels::mix_leading_channels(parts, computes);
    return;
  }
  for (const Part part : {Part::input, Part::output})
    parts[part] = part == computes ? window_attrs.workspace_for(parts[part]) : window_attrs.channels_last(parts[part]);
  (family->is_depthwise ? kernels::convolve_depthwise : kernels::convolve)(parts, computes);
  if (computes != Part::filter) window_attrs.write_output(parts[computes], k.output());
}

// The gradient of any part is the op that computes that part, with dy in place of the part that this node computes.
Output convolution_gradient(const Backward& b) {
  const auto [family, computes] = role_of(b.node());
  Outputs arguments = b.node().inputs;
  arguments.resize(3);
  arguments[static_cast<size_t>(computes)] = b.dy();
  if (static_cast<Part>(b.wrt) == Part::output) {
    arguments.pop_back();
  } else {
    arguments[b.wrt] = shape_of(b.scope, b.input(b.wrt));
  }
  const std::vector<Input> inputs(arguments.begin(), arguments.end());
  return b.scope.add_op(family->ops[b.wrt], inputs, copy_window_attrs(b.node())).output();
}

void define_convolution(Registry& registry, const ConvolutionFamily& family, std::string_view doc) {
  const bool is_plane = family.space == Space::plane;
  const auto define = [&](Part part, std::string_view summary, std::string_view inputs) {
    const OpDefiner op = registry.define(family.ops[static_cast<size_t>(part)], summary)
                             .parameters(Role{&family, part})
                             .category(Category::product)
                             .signature(inputs, "output: T")
                             .types(&family == &kConv2D ? kFloats | DTypeSet{DType::int32} : kFloats);
    declare_window_attrs(op, family.space, is_plane ? Paddings::also_explicit : Paddings::automatic);
    // This attribute is only a hint for GPUs, and is ignored.
    if (&family == &kConv2D) op.flag("use_cudnn_on_gpu", true);
    if (part != Part::filter && !family.is_depthwise) op.takes_strided(1);
    op.layout({.tensors = part == Part::input ? 0b100U : 0b101U, .reorders_outputs = part != Part::filter});
    return op.attr("dilations", Dims(is_plane ? 4 : 5, 1))
        .shape(convolution_shape)
        .kernel(convolution_kernel)
        .never_fails();
  };
  const char* forward = family.ops.back();

  define(Part::output, doc, "input: T, filter: T").gradient(convolution_gradient, convolution_gradient);

  const OpDefiner of_input =
      define(Part::input, cat("The gradient of ", forward, " with respect to its input: a transposed convolution."),
             cat("input_sizes: ", is_plane ? "int32" : "Tshape", ", filter: T, out_backprop: T"))
          .gradient(nullptr, convolution_gradient, convolution_gradient);
  if (!is_plane) of_input.type("Tshape", kIntegers, DType::int32);

  define(Part::filter, cat("The gradient of ", forward, " with respect to its filter."),
         "input: T, filter_sizes: int32, out_backprop: T")
      .gradient(convolution_gradient, nullptr, convolution_gradient);
}

}  // namespace

void define_convolution_ops(Registry& registry) {
  define_convolution(registry, kConv2D, "Slides a [height, width, in, out] filter over a batch of images.");
  define_convolution(registry, kConv3D, "Slides a [depth, height, width, in, out] filter over a batch of volumes.");
  define_convolution(registry, kDepthwise,
                     "Slides a [height, width, in, multiplier] filter over images, keeping their channels apart.");
}

}  // namespace gradscope::ops

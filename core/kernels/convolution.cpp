#include "core/kernels/convolution.h"

#include <algorithm>
#include <vector>

#include "core/kernels/matmul.h"
#include "core/kernels/winograd.h"

// A convolution is computed as a matrix product (im2col). Each window of an image is one row of a matrix of patches,
// and `output = patches · filter`. The two gradients are the gradients of that product. The patches are only a view of
// the image, which is copied only if it needs padding.
namespace gradscope::kernels {
namespace {

/// Images are padded about this many elements at a time, or one by one if they are larger.
constexpr int64_t kPaddedElements = int64_t{1} << 20;
/// The input's gradient is computed this many channels at a time, so that threads never add to the same element.
constexpr int64_t kChannelsPerTask = 32;
constexpr int64_t kPadding = -1;

/// One axis of a padded image.
struct PaddedAxis {
  /// The window's geometry along the padded axis, where it needs no further padding.
  WindowAxis window;
  /// For each position, the position in the image that it copies, or `kPadding`.
  std::vector<int64_t> sources;
};

/// Returns the number of positions from the first tap of the first window to the last tap of the last window.
int64_t extent_of(const WindowAxis& axis) {
  return ((axis.output - 1) * axis.stride) + ((axis.taps - 1) * axis.dilation) + 1;
}

bool has_padding(const WindowAxis& axis) { return axis.padding > 0 || extent_of(axis) > axis.input; }

/// Lays out one padded axis. If the taps skip positions, as with a huge dilation, the axis stores only the taps of each
/// window, one window after another.
PaddedAxis pad_axis(const WindowAxis& axis) {
  PaddedAxis padded{.window = axis};
  const bool is_sparse = extent_of(axis) > axis.output * axis.taps;
  if (is_sparse) padded.window = {.output = axis.output, .taps = axis.taps, .stride = axis.taps};
  padded.window.input = extent_of(padded.window);
  for (int64_t i = 0; i < padded.window.input; ++i) {
    const int64_t position =
        (is_sparse ? (i / axis.taps * axis.stride) + (i % axis.taps * axis.dilation) : i) - axis.padding;
    padded.sources.push_back(position >= 0 && position < axis.input ? position : kPadding);
  }
  return padded;
}

/// `to[i] += from[i]`. Integers are added as unsigned ones, which wrap.
template <class T>
void add_elements(const void* from, void* to, size_t count) {
  for (size_t i = 0; i < count; ++i) static_cast<T*>(to)[i] += static_cast<const T*>(from)[i];
}

/// A padded copy of some of a batch's images.
class PaddedImages {
 public:
  PaddedImages(const Window& window, const Tensor& images)
      : window_(window), axes_{pad_axis(window[0]), pad_axis(window[1]), pad_axis(window[2])} {
    const Shape one{axes_[0].window.input, axes_[1].window.input, axes_[2].window.input, images.dim(-1)};
    copy = Tensor(images.dtype(), Shape{std::clamp<int64_t>(kPaddedElements / one.size(), 1, images.dim(0))} + one);
  }

  Window window() const { return {axes_[0].window, axes_[1].window, axes_[2].window}; }

  /// Adds `count` images, starting at `first`, to the padded copy. With `is_backward`, adds the copy to the images.
  void add(std::byte* first, int64_t count, bool is_backward) {
    auto* add_run = copy.dtype() == DType::float32 ? add_elements<float> : add_elements<double>;
    if (copy.dtype() == DType::int32) add_run = add_elements<uint32_t>;
    const auto channels = static_cast<size_t>(copy.dim(-1));
    const size_t pixel_bytes = channels * size_of(copy.dtype());
    const std::vector<int64_t>& columns = axes_[2].sources;
    auto* padded_row = copy.mutable_data<std::byte>();
    for (int64_t row = 0; row < count * copy.dim(1) * copy.dim(2); ++row, padded_row += columns.size() * pixel_bytes) {
      const int64_t y = axes_[1].sources[static_cast<size_t>(row % copy.dim(2))];
      const int64_t z = axes_[0].sources[static_cast<size_t>(row / copy.dim(2) % copy.dim(1))];
      if (y == kPadding || z == kPadding) continue;
      const int64_t image = row / copy.dim(2) / copy.dim(1);
      const int64_t row_start = ((((image * window_[0].input) + z) * window_[1].input) + y) * window_[2].input;
      for (size_t x = 0, end = 1; x < columns.size(); x = end++) {
        if (columns[x] == kPadding) continue;
        while (end < columns.size() && columns[end] == columns[end - 1] + 1) ++end;
        std::byte* plain = first + (static_cast<size_t>(row_start + columns[x]) * pixel_bytes);
        std::byte* padded = padded_row + (x * pixel_bytes);
        add_run(is_backward ? padded : plain, is_backward ? plain : padded, (end - x) * channels);
      }
    }
  }

  Tensor copy;

 private:
  Window window_;
  std::array<PaddedAxis, 3> axes_;
};

/// A range of images that need no further padding, with their outputs.
struct Batch {
  Window window;
  int64_t images;
  std::byte* input;
  std::byte* output;
};

bool is_one_tap(const WindowAxis& axis) { return axis.taps == 1; }

/// Whether every pixel is its own patch.
bool is_pointwise(const WindowAxis& axis) {
  return axis.taps == 1 && axis.stride == 1 && axis.input == axis.output && axis.padding == 0;
}

/// Describes the matrix product that computes the wanted part, for `channels` of a group's input channels.
MatrixProduct product_for(const Convolution& parts, const Batch& batch, Part wanted, int64_t channels,
                          int64_t outputs) {
  const auto& [z, y, x] = batch.window;
  const int64_t pixel = parts.input.dim(-1);
  const int64_t row = x.input * pixel;
  const int64_t layer = y.input * row;
  const MatrixView patches{
      .rows = {{batch.images, z.input * layer},
               {z.output, z.stride * layer},
               {y.output, y.stride * row},
               {x.output, x.stride * pixel}},
      .columns = {
          {z.taps, z.dilation * layer}, {y.taps, y.dilation * row}, {x.taps, x.dilation * pixel}, {channels, 1}}};
  const auto stride = parts.filter_strides.rbegin();
  const MatrixView filter{
      .rows = {{z.taps, parts.filter_strides[0]}, {y.taps, stride[3]}, {x.taps, stride[2]}, {channels, stride[1]}},
      .columns = {{outputs, stride[0]}}};
  const MatrixView output{.rows = {{batch.images * z.output * y.output * x.output, parts.output.dim(-1)}},
                          .columns = {{outputs, 1}}};
  if (wanted == Part::output) return {.a = patches, .b = filter, .result = output};
  if (wanted == Part::filter) return {.a = patches.transposed(), .b = output, .result = filter, .accumulate = true};
  const bool overlaps = !std::ranges::all_of(batch.window, is_one_tap);
  return {
      .a = output, .b = filter.transposed(), .result = patches, .accumulate = overlaps, .result_overlaps = overlaps};
}

void convolve_batch(Convolution& parts, const Batch& batch, Part wanted) {
  const int64_t group_channels = parts.filter.dim(-2);
  const int64_t group_outputs = parts.filter.dim(-1) / (parts.input.dim(-1) / group_channels);
  const bool is_split =
      wanted == Part::input && group_channels % kChannelsPerTask == 0 && !std::ranges::all_of(batch.window, is_one_tap);
  const int64_t channels = is_split ? kChannelsPerTask : group_channels;
  const auto width = static_cast<int64_t>(size_of(parts.input.dtype()));
  const auto stride = parts.filter_strides.rbegin();

  std::vector<Matrices> matrices;
  for (int64_t channel = 0; channel < parts.input.dim(-1); channel += channels) {
    const int64_t first_output = channel / group_channels * group_outputs;
    std::byte* input = batch.input + (channel * width);
    std::byte* filter = parts.filter.mutable_data<std::byte>() +
                        (((channel % group_channels * stride[1]) + (first_output * stride[0])) * width);
    std::byte* output = batch.output + (first_output * width);
    const std::array<Matrices, 3> by_part{{{output, filter, input}, {input, output, filter}, {input, filter, output}}};
    matrices.push_back(by_part[static_cast<size_t>(wanted)]);
  }
  matmul(parts.input.dtype(), product_for(parts, batch, wanted, channels, group_outputs), matrices);
}

void convolve_padded(Convolution& parts, Part wanted) {
  const int64_t images = parts.input.dim(0);
  PaddedImages padded(parts.window, parts.input);
  for (int64_t first = 0; first < images; first += padded.copy.dim(0)) {
    const auto start_of = [&](Tensor& tensor) {
      return tensor.mutable_data<std::byte>() +
             (tensor.bytes() / static_cast<size_t>(images) * static_cast<size_t>(first));
    };
    const Batch batch{.window = padded.window(),
                      .images = std::min(padded.copy.dim(0), images - first),
                      .input = padded.copy.mutable_data<std::byte>(),
                      .output = start_of(parts.output)};
    fill_zeros(padded.copy);
    if (wanted != Part::input) padded.add(start_of(parts.input), batch.images, /*is_backward=*/false);
    convolve_batch(parts, batch, wanted);
    if (wanted == Part::input) padded.add(start_of(parts.input), batch.images, /*is_backward=*/true);
  }
}

}  // namespace

bool only_mixes_channels(const Convolution& parts, int64_t input_channels) {
  return std::ranges::all_of(parts.window, is_pointwise) && parts.filter.dim(-2) == input_channels &&
         parts.input.size() > 0 && parts.output.size() > 0;
}

void mix_leading_channels(Convolution parts, Part wanted) {
  const int64_t images = parts.input.dim(0);
  const int64_t channels = parts.input.dim(1);
  const int64_t outputs = parts.output.dim(1);
  const int64_t pixels = parts.input.size() / images / channels;
  const auto stride = parts.filter_strides.rbegin();
  const MatrixView filter{.rows = {{channels, stride[1]}}, .columns = {{outputs, stride[0]}}};
  // The filter's gradient sums over the pixels of all images. The other parts take one product for each image.
  const int64_t together = wanted == Part::filter ? images : 1;
  const auto planes = [&](int64_t count) {
    return MatrixView{.rows = {{count, pixels}}, .columns = {{together, count * pixels}, {pixels, 1}}};
  };
  const MatrixView x = planes(channels);
  const MatrixView y = planes(outputs);

  const auto width = static_cast<int64_t>(size_of(parts.input.dtype()));
  std::vector<Matrices> matrices;
  for (int64_t image = 0; image < images; image += together) {
    std::byte* input = parts.input.mutable_data<std::byte>() + (image * channels * pixels * width);
    std::byte* output = parts.output.mutable_data<std::byte>() + (image * outputs * pixels * width);
    auto* weights = parts.filter.mutable_data<std::byte>();
    const std::array<Matrices, 3> by_part{
        {{weights, output, input}, {input, output, weights}, {weights, input, output}}};
    matrices.push_back(by_part[static_cast<size_t>(wanted)]);
  }
  MatrixProduct product{.a = filter.transposed(), .b = x, .result = y};
  if (wanted == Part::input) product = {.a = filter, .b = y, .result = x};
  if (wanted == Part::filter) product = {.a = x, .b = y.transposed(), .result = filter};
  matmul(parts.input.dtype(), product, matrices);
}

void convolve(Convolution parts, Part wanted) {
  if (parts.input.size() == 0 || parts.filter.size() == 0 || parts.output.size() == 0) {
    fill_zeros(parts[wanted]);
    return;
  }
  if (convolve_by_winograd(parts, wanted)) return;
  if (wanted == Part::filter || (wanted == Part::input && !std::ranges::all_of(parts.window, is_pointwise))) {
    fill_zeros(parts[wanted]);
  }
  if (std::ranges::any_of(parts.window, has_padding)) {
    convolve_padded(parts, wanted);
    return;
  }
  convolve_batch(parts,
                 {.window = parts.window,
                  .images = parts.input.dim(0),
                  .input = parts.input.mutable_data<std::byte>(),
                  .output = parts.output.mutable_data<std::byte>()},
                 wanted);
}

}  // namespace gradscope::kernels

#include "core/kernels/winograd.h"

#include <algorithm>
#include <array>
#include <vector>

#include "core/kernels/matrix_view.h"
#include "core/kernels/microkernel.h"
#include "core/kernels/simd.h"
#include "core/kernels/thread_pool.h"

// This file implements Winograd's F(2 × 2, 3 × 3) convolution. The output is cut into tiles of 2 × 2 pixels. A tile's
// 4 × 4 input pixels and the filter are each transformed into 16 values per channel. Corresponding values are
// multiplied and summed over the channels, which makes 16 matrix products, and the 16 sums are transformed into the
// tile. Larger tiles would save more, but they round worse, and their outputs would depend on pixels outside their own
// windows.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::kLanes, simd::load, simd::store;

constexpr size_t kTaps = 9;
constexpr size_t kProducts = 16;
/// The filter is transformed again for each block of tiles, so that no copy of it is kept.
constexpr size_t kBlockTiles = 128;
constexpr size_t kBlockChannels = 64;
/// A block has at most this many values for each product, which bounds the scratch memory.
constexpr size_t kBlockValues = size_t{1} << 16;
/// With fewer tiles or channels, the transforms cost more than they save.
constexpr int64_t kMinTiles = 12;
constexpr int64_t kMinChannels = 16;
constexpr int64_t kMaxChannels = 4096;
/// Planes are padded by this many floats, since planes a power of two apart would compete for the same cache sets.
constexpr size_t kPlaneGap = 16;
constexpr size_t kFilterPlane = (kBlockChannels * kPanelWidth) + kPlaneGap;
constexpr size_t kSumsPlane = (kBlockTiles * kPanelWidth) + kPlaneGap;

struct PanelScratch {
  std::array<float, kProducts * kFilterPlane> filter;
  std::array<float, kProducts * kSumsPlane> sums;
  std::array<float, kBlockChannels * kTaps * kPanelWidth> taps;
  std::array<int32_t, kBlockChannels * kTaps> row_offsets;
  std::array<int32_t, kPanelWidth> column_offsets;
};

size_t divide_up(size_t count, size_t by) { return (count + by - 1) / by; }

using Four = std::array<Floats, 4>;

// These are the three transforms along one axis. Each is applied to the columns and then to the rows.
Four transform_pixels(Floats a, Floats b, Floats c, Floats d) { return {a - c, b + c, c - b, b - d}; }
Four transform_taps(Floats a, Floats b, Floats c) {
  const Floats ends = (a + c) * 0.5F;
  return {a, ends + (b * 0.5F), ends - (b * 0.5F), c};
}
std::array<Floats, 2> transform_sums(Floats a, Floats b, Floats c, Floats d) { return {a + (b + c), (b - c) - d}; }

/// The pixels of a batch of images, with their channels last.
struct Images {
  float* data;
  int32_t height;
  int32_t width;
  size_t channels;

  /// Returns the address of a pixel, or null if it lies outside the image.
  float* pixel(size_t image, int32_t y, int32_t x) const {
    if (y < 0 || y >= height || x < 0 || x >= width) return nullptr;
    return data + (((image * static_cast<size_t>(height * width)) + static_cast<size_t>((y * width) + x)) * channels);
  }
};

Images images_of(Tensor& tensor) {
  return {.data = tensor.mutable_data<float>(),
          .height = static_cast<int32_t>(tensor.dim(1)),
          .width = static_cast<int32_t>(tensor.dim(2)),
          .channels = static_cast<size_t>(tensor.dim(3))};
}

/// Computes the output or the input's gradient. That gradient is itself a convolution of the output's gradient, with
/// the filter rotated by 180° and its two channel axes swapped.
class Winograd {
 public:
  Winograd(Convolution& parts, Part wanted)
      : is_backward_(wanted == Part::input),
        source_(images_of(is_backward_ ? parts.output : parts.input)),
        result_(images_of(parts[wanted])),
        top_(padding_before(parts.window[1])),
        left_(padding_before(parts.window[2])),
        tiles_across_(static_cast<size_t>(result_.width + 1) / 2),
        tiles_per_image_(static_cast<size_t>(result_.height + 1) / 2 * tiles_across_),
        tiles_(tiles_per_image_ * static_cast<size_t>(parts.input.dim(0))),
        filter_(parts.filter.data<float>()),
        tap_rows_{3, parts.filter_strides[0]},
        tap_columns_{3, parts.filter_strides[1]},
        channel_stride_(parts.filter_strides[is_backward_ ? 3 : 2]),
        outputs_{{parts[wanted].dim(3), parts.filter_strides[is_backward_ ? 2 : 3]}} {}

  /// Returns false if a result is not finite.
  bool run() const {
    const double work = static_cast<double>(kProducts * source_.channels) * static_cast<double>(tiles_) *
                        static_cast<double>(result_.channels);
    const size_t threads = threads_for(work);
    const size_t panels = divide_up(result_.channels, kPanelWidth);
    // Each thread takes whole blocks, so that it reads only what it has transformed itself. If there are too few
    // blocks, several threads transform the same one, and each computes a group of its panels.
    size_t blocks = divide_up(tiles_, std::min(kBlockTiles, kBlockValues / source_.channels));
    const size_t groups = std::min(divide_up(threads, blocks), panels);
    if (groups == 1) blocks = std::min(divide_up(blocks, threads) * threads, tiles_);

    const size_t plane = (divide_up(tiles_, blocks) * source_.channels) + kPlaneGap;
    const Tensor zeros = Tensor::zeros(DType::float32, {static_cast<int64_t>(source_.channels)});
    // Each item has its own entry, since threads write them.
    std::vector<uint8_t> is_finite(blocks * groups, 1);
    const Job job{.items = is_finite.size(),
                  .work = work,
                  .scratch_bytes = sizeof(PanelScratch) + (kProducts * plane * sizeof(float))};
    parallel_for(job, [&](const Chunk& chunk) {
      auto& scratch = *reinterpret_cast<PanelScratch*>(chunk.scratch);
      for (size_t item = chunk.begin; item < chunk.end; ++item) {
        const size_t first_tile = part_start(tiles_, item / groups, blocks);
        const Block block{.first_tile = first_tile,
                          .tiles = part_start(tiles_, (item / groups) + 1, blocks) - first_tile,
                          .pixels = reinterpret_cast<float*>(chunk.scratch + sizeof(PanelScratch)),
                          .plane = plane};
        for (size_t tile = 0; tile < block.tiles; ++tile) transform_tile(block, tile, zeros.data<float>());
        const size_t end = part_start(panels, (item % groups) + 1, groups);
        for (size_t panel = part_start(panels, item % groups, groups); panel < end; ++panel) {
          if (!compute_panel(block, panel * kPanelWidth, scratch)) is_finite[item] = 0;
        }
      }
    });
    return std::ranges::find(is_finite, 0) == is_finite.end();
  }

 private:
  /// Consecutive tiles, and their transformed pixels: for each of the 16 products, a plane of `[tiles, channels]`.
  struct Block {
    size_t first_tile;
    size_t tiles;
    float* pixels;
    size_t plane;
  };

  struct Corner {
    size_t image;
    int32_t y;
    int32_t x;
  };

  int32_t padding_before(const WindowAxis& axis) const {
    return static_cast<int32_t>(is_backward_ ? 2 - axis.padding : axis.padding);
  }

  /// The first output pixel of a tile.
  Corner corner_of(size_t tile) const {
    const size_t in_image = tile % tiles_per_image_;
    return {.image = tile / tiles_per_image_,
            .y = static_cast<int32_t>(in_image / tiles_across_ * 2),
            .x = static_cast<int32_t>(in_image % tiles_across_ * 2)};
  }

  [[gnu::noinline]] void transform_tile(const Block& block, size_t tile, const float* zeros) const {
    const auto [image, y, x] = corner_of(block.first_tile + tile);
    std::array<const float*, kProducts> pixels{};
#pragma GCC unroll 1
    for (int32_t i = 0; i < 16; ++i) {
      const float* pixel = source_.pixel(image, y + (i / 4) - top_, x + (i % 4) - left_);
      pixels[static_cast<size_t>(i)] = pixel ? pixel : zeros;
    }
    const size_t channels = source_.channels;
    const size_t plane = block.plane;
    float* const to = block.pixels + (tile * channels);
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      const auto at = [&](size_t i) { return load(pixels[i] + channel); };
      std::array<Four, 4> columns{};
      for (size_t i = 0; i < 4; ++i) columns[i] = transform_pixels(at(i), at(4 + i), at(8 + i), at(12 + i));
      for (size_t row = 0; row < 4; ++row) {
        const Four values = transform_pixels(columns[0][row], columns[1][row], columns[2][row], columns[3][row]);
        for (size_t i = 0; i < 4; ++i) store(to + (((4 * row) + i) * plane) + channel, values[i]);
      }
    }
  }

  [[gnu::noinline]] void transform_filter(size_t first_channel, size_t channels, Offsets outputs,
                                          PanelScratch& scratch) const {
    // The taps are fetched in the order in which they are stored.
    const FlatAxis::Axis channel_axis{static_cast<int64_t>(channels), channel_stride_};
    const bool is_channel_last = channel_stride_ < tap_columns_.stride;
    const FlatAxis rows = is_channel_last ? FlatAxis{tap_rows_, tap_columns_, channel_axis}
                                          : FlatAxis{channel_axis, tap_rows_, tap_columns_};
    pack_panels(filter_ + (static_cast<ptrdiff_t>(first_channel) * channel_stride_),
                rows.offsets(0, rows.size(), scratch.row_offsets.data()), outputs, scratch.taps.data());
    const size_t channel_step = is_channel_last ? kPanelWidth : kTaps * kPanelWidth;
    const auto tap_size = static_cast<ptrdiff_t>(is_channel_last ? channels * kPanelWidth : kPanelWidth);
    const float* first_tap = scratch.taps.data() + (is_backward_ ? 8 * tap_size : 0);
    const ptrdiff_t tap_step = is_backward_ ? -tap_size : tap_size;

#pragma GCC unroll 1
    for (size_t at = 0; at < channels * kPanelWidth; at += kLanes) {
      const float* taps = first_tap + (at / kPanelWidth * channel_step) + (at % kPanelWidth);
      const auto column = [&](ptrdiff_t i) {
        return transform_taps(load(taps + (i * tap_step)), load(taps + ((3 + i) * tap_step)),
                              load(taps + ((6 + i) * tap_step)));
      };
      const std::array columns{column(0), column(1), column(2)};
      for (size_t row = 0; row < 4; ++row) {
        const Four values = transform_taps(columns[0][row], columns[1][row], columns[2][row]);
        for (size_t i = 0; i < 4; ++i) store(scratch.filter.data() + at + (((4 * row) + i) * kFilterPlane), values[i]);
      }
    }
  }

  /// Writes `count` channels of a tile's pixels. Returns zeros, or NaN in a lane where a result was not finite.
  Floats write_tile(size_t tile, size_t first_output, size_t count, const float* sums) const {
    const auto [image, y, x] = corner_of(tile);
    const std::array pixels{result_.pixel(image, y, x), result_.pixel(image, y, x + 1), result_.pixel(image, y + 1, x),
                            result_.pixel(image, y + 1, x + 1)};
    Floats check{};
#pragma GCC unroll 1
    for (size_t lane = 0; lane < count; lane += kLanes) {
      const auto at = [&](size_t i) { return load(sums + lane + (i * kSumsPlane)); };
      std::array<std::array<Floats, 2>, 4> columns{};
      for (size_t i = 0; i < 4; ++i) columns[i] = transform_sums(at(i), at(4 + i), at(8 + i), at(12 + i));
      for (size_t row = 0; row < 2; ++row) {
        const auto values = transform_sums(columns[0][row], columns[1][row], columns[2][row], columns[3][row]);
        check += (values[0] + values[1]) * 0.0F;
        for (size_t i = 0; i < 2; ++i) {
          if (float* pixel = pixels[(2 * row) + i]) store(pixel + first_output + lane, values[i]);
        }
      }
    }
    return check;
  }

  /// Computes one panel's output channels for a block, and tells whether they are all finite.
  bool compute_panel(const Block& block, size_t first_output, PanelScratch& scratch) const {
    const Offsets outputs = outputs_.offsets(first_output, std::min(kPanelWidth, result_.channels - first_output),
                                             scratch.column_offsets.data());
    for (size_t channel = 0; channel < source_.channels; channel += kBlockChannels) {
      const size_t channels = std::min(kBlockChannels, source_.channels - channel);
      transform_filter(channel, channels, outputs, scratch);
#pragma GCC unroll 1
      for (size_t product = 0; product < kProducts; ++product) {
        multiply_panel({.a = block.pixels + (product * block.plane) + channel,
                        .a_stride = static_cast<ptrdiff_t>(source_.channels),
                        .panel = &scratch.filter[product * kFilterPlane],
                        .result = &scratch.sums[product * kSumsPlane],
                        .result_stride = kPanelWidth,
                        .rows = block.tiles,
                        .depth = channels,
                        .accumulate = channel > 0});
      }
    }
    Floats check{};
    for (size_t tile = 0; tile < block.tiles; ++tile)
      check += write_tile(block.first_tile + tile, first_output, outputs.size(), &scratch.sums[tile * kPanelWidth]);
    return check[0] + check[1] + check[2] + check[3] == 0;
  }

  bool is_backward_;
  Images source_;
  Images result_;
  /// The padding before the source's first row and column.
  int32_t top_;
  int32_t left_;
  size_t tiles_across_;
  size_t tiles_per_image_;
  size_t tiles_;

  const float* filter_;
  FlatAxis::Axis tap_rows_;
  FlatAxis::Axis tap_columns_;
  int64_t channel_stride_;
  FlatAxis outputs_;
};

bool suits_winograd(const WindowAxis& axis) {
  return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 && axis.padding <= 2;
}

bool suits_channels(int64_t count) { return count >= kMinChannels && count <= kMaxChannels && count % kLanes == 0; }

}  // namespace

bool convolve_by_winograd(Convolution& parts, Part wanted) {
  if (wanted == Part::filter || parts.input.dtype() != DType::float32 || parts.input.rank() != 4) return false;
  const int64_t channels = parts.input.dim(3);
  const int64_t pixels = parts[wanted].size() / parts[wanted].dim(3);
  return suits_winograd(parts.window[1]) && suits_winograd(parts.window[2]) && channels == parts.filter.dim(2) &&
         suits_channels(channels) && suits_channels(parts.output.dim(3)) && pixels >= 4 * kMinTiles &&
         std::min(parts[wanted].dim(1), parts[wanted].dim(2)) > 1 && Winograd(parts, wanted).run();
}

}  // namespace gradscope::kernels

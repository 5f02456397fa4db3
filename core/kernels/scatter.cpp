#include "core/kernels/scatter.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "core/base/limits.h"

namespace gradscope::kernels {
namespace {

static_assert(limits::kTensorBytes < Rows::kSkipped, "an offset must fit 32 bits");

/// Throws the error for an index that is out of range. `flat` is the bad coordinate's offset in `indices`.
[[noreturn]] void refuse_index(const Tensor& indices, size_t flat, size_t axis, const Shape& shape) {
  Dims position = indices.shape().dims();
  auto rest = static_cast<int64_t>(flat);
  for (size_t i = position.size(); i-- > 0;) {
    const int64_t size = position[i];
    position[i] = rest % size;
    rest /= size;
  }
  const int64_t value = indices.dtype() == DType::int32 ? indices.data<int32_t>()[flat] : indices.data<int64_t>()[flat];
  fail(Code::invalid_argument, "Invalid indices: ", position, " = [", value, "] is not in [0, ", shape.dims()[axis],
       "), the range of axis ", axis, " of input[shape=", shape, "]",
       value < 0 ? "; a negative index does not count from the end" : "");
}

// These functors combine two elements or, except for IntegerDiv, two SIMD vectors. Min and Max propagate NaN.
struct Assign {
  template <class V>
  V operator()(const V& /*old*/, const V& update) const {
    return update;
  }
};

struct Min {
  template <class V>
  V operator()(V old, V update) const {
    return update < old || update != update ? update : old;
  }
};

struct Max {
  template <class V>
  V operator()(V old, V update) const {
    return update > old || update != update ? update : old;
  }
};

struct IntegerDiv {
  template <std::integral T>
  T operator()(T old, T update) const {
    // Dividing the smallest integer by -1 would trap.
    return update == -1 ? static_cast<T>(-static_cast<std::make_unsigned_t<T>>(old)) : old / update;
  }
};

/// Combines one `V`, which is a `T` or a SIMD vector of `T`, into `to`. Using memcpy allows any alignment, and lets an
/// unsigned `T` stand in for other types of its size.
template <class V, class Op, class T>
[[gnu::always_inline]] inline void step(T* to, const T* from) {
  V old;
  V update;
  std::memcpy(&old, to, sizeof(V));
  std::memcpy(&update, from, sizeof(V));
  old = Op()(old, update);
  std::memcpy(to, &old, sizeof(V));
}

/// Combines one row into `to`. Inlining it would duplicate the loop over rows, and double this file's size in the wasm.
template <class Op, class T>
[[gnu::noinline]] void combine_row(T* to, const T* from, size_t width) {
  if constexpr (std::is_same_v<T, std::string> || std::is_same_v<Op, IntegerDiv>) {
    std::transform(to, to + width, from, to, Op());
  } else {
    using Vector [[gnu::vector_size(16)]] = T;
    constexpr size_t kLanes = sizeof(Vector) / sizeof(T);
    // These loops take four vectors at a time, then one, then single elements. More unrolling would only add code.
#pragma GCC unroll 1
    for (size_t blocks = width / (4 * kLanes); blocks > 0; --blocks, to += 4 * kLanes, from += 4 * kLanes) {
      for (size_t i = 0; i < 4 * kLanes; i += kLanes) step<Vector, Op>(to + i, from + i);
    }
#pragma GCC unroll 1
    for (size_t left = width / kLanes % 4; left > 0; --left, to += kLanes, from += kLanes) step<Vector, Op>(to, from);
#pragma GCC unroll 1
    for (size_t left = width % kLanes; left > 0; --left) step<T, Op>(to++, from++);
  }
}

/// Describes a scatter or a gather. One tensor has its rows at `offsets`, and the other has them one after another.
struct Transfer {
  std::span<const uint32_t> offsets;
  size_t width;
  const void* from;
  void* to;
};

enum class Direction : uint8_t { scatter, gather };

template <class T, class Op, Direction kDirection = Direction::scatter>
[[gnu::noinline]] void move_rows(const Transfer& transfer) {
  const auto* from = static_cast<const T*>(transfer.from);
  auto* to = static_cast<T*>(transfer.to);
  const size_t width = transfer.width;
  const auto each_row = [&](auto move) {
    size_t packed = 0;
#pragma GCC unroll 1
    for (const uint32_t offset : transfer.offsets) {
      if (offset != Rows::kSkipped) [[likely]] {
        const bool scatters = kDirection == Direction::scatter;
        move(to + (scatters ? offset : packed), from + (scatters ? packed : offset));
      }
      packed += width;
    }
  };
  // With one element per row, cache misses dominate, and a shorter loop lets more of them overlap.
  if constexpr (std::is_arithmetic_v<T>) {
    if (width == 1) return each_row([](T* old, const T* update) { step<T, Op>(old, update); });
  }
  each_row([&](T* old, const T* update) { combine_row<Op>(old, update, width); });
}

template <Direction kDirection>
void copy_rows(DType dtype, const Transfer& transfer) {
  if (dtype == DType::string) {
    move_rows<std::string, Assign, kDirection>(transfer);
  } else if (size_of(dtype) == sizeof(uint8_t)) {
    move_rows<uint8_t, Assign, kDirection>(transfer);
  } else if (size_of(dtype) == sizeof(uint16_t)) {
    move_rows<uint16_t, Assign, kDirection>(transfer);
  } else if (size_of(dtype) == sizeof(uint32_t)) {
    move_rows<uint32_t, Assign, kDirection>(transfer);
  } else {
    move_rows<uint64_t, Assign, kDirection>(transfer);
  }
}

template <class T>
void divide_rows(const Transfer& transfer) {
  if constexpr (std::integral<T>) {
    const auto* row = static_cast<const T*>(transfer.from);
    for (const uint32_t offset : transfer.offsets) {
      const T* end = row + transfer.width;
      require(offset == Rows::kSkipped || std::find(row, end, 0) == end, "Integer division by zero: updates holds a 0");
      row = end;
    }
    move_rows<T, IntegerDiv>(transfer);
  } else {
    move_rows<T, std::divides<>>(transfer);
  }
}

template <class T>
void combine_numbers(Combine how, const Transfer& transfer) {
  using Unsigned = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;
  using Wrapping = std::conditional_t<std::integral<T>, Unsigned, T>;
  switch (how) {
    case Combine::assign:
      return copy_rows<Direction::scatter>(dtype_of<T>, transfer);
    case Combine::add:
      return move_rows<Wrapping, std::plus<>>(transfer);
    case Combine::sub:
      return move_rows<Wrapping, std::minus<>>(transfer);
    case Combine::mul:
      return move_rows<Wrapping, std::multiplies<>>(transfer);
    case Combine::div:
      return divide_rows<T>(transfer);
    case Combine::min:
      return move_rows<T, Min>(transfer);
    case Combine::max:
      return move_rows<T, Max>(transfer);
  }
}

void combine_rows(Combine how, DType dtype, const Transfer& transfer) {
  if (how == Combine::assign) {
    copy_rows<Direction::scatter>(dtype, transfer);
  } else if (how == Combine::add && dtype == DType::boolean) {
    move_rows<uint8_t, std::bit_or<>>(transfer);
  } else if (how == Combine::add && dtype == DType::string) {
    move_rows<std::string, std::plus<>>(transfer);
  } else {
    visit_number(dtype, [&]<class T>() { combine_numbers<T>(how, transfer); });
  }
}

/// Wasm has no prefetch instruction. Reading a byte of each cache line, across the rows, lets the misses overlap.
void prefetch_rows(const Tensor& target, std::span<const uint32_t> offsets, size_t row_bytes) {
  constexpr size_t kCacheLine = 64;
  // Along a longer row, the processor's own prefetching does better.
  if (row_bytes > 16 * kCacheLine) return;
  const size_t width = size_of(target.dtype());
  for (size_t line = 0; line < row_bytes; line += kCacheLine) {
    const volatile auto* start = target.data<uint8_t>() + line;
#pragma GCC unroll 1
    for (const uint32_t offset : offsets) {
      if (offset != Rows::kSkipped) (void)start[offset * width];
    }
  }
}

/// Scatters updates from a Stream in parts, so that each part is still in the second-level cache when it is combined.
void scatter_stream(Combine how, const Rows& rows, const Stream& updates, Tensor& target) {
  constexpr size_t kPartBytes = size_t{1} << 17;
  const size_t row_bytes = rows.width() * size_of(target.dtype());
  if (row_bytes == 0) return;
  const size_t rows_per_part = std::max<size_t>(kPartBytes / row_bytes, 1);
  const auto block = allocate_block(rows_per_part * row_bytes);
  for (size_t first = 0, count = rows.offsets().size(); first < count; first += rows_per_part) {
    const auto offsets = rows.offsets().subspan(first, std::min(rows_per_part, count - first));
    prefetch_rows(target, offsets, row_bytes);
    updates.read(first * row_bytes, {static_cast<std::byte*>(block->data()), offsets.size() * row_bytes});
    combine_rows(how, target.dtype(), {offsets, rows.width(), block->data(), target.mutable_data()});
  }
}

}  // namespace

void Rows::locate(const Tensor& indices, int64_t count, int64_t depth, const Shape& shape, BadIndices policy,
                  int64_t first_axis) {
  width_ = 1;
  for (const int64_t size : std::span(shape.dims()).subspan(static_cast<size_t>(first_axis + depth))) {
    width_ *= static_cast<size_t>(size);
  }
  // Indices without coordinates take no memory, so there can be any number of them.
  if (depth == 0 && width_ == 0) count = 0;
  if (std::cmp_greater(count, offsets_.capacity())) byte_size(DType::int32, {count});
  offsets_.resize(static_cast<size_t>(count));

  if (indices.dtype() == DType::int32) {
    find_offsets<int32_t>(indices, static_cast<size_t>(depth), shape, policy, static_cast<size_t>(first_axis));
  } else {
    find_offsets<int64_t>(indices, static_cast<size_t>(depth), shape, policy, static_cast<size_t>(first_axis));
  }
}

template <class Index>
void Rows::find_offsets(const Tensor& indices, size_t depth, const Shape& shape, BadIndices policy, size_t first_axis) {
  const auto* coordinates = indices.data<Index>();
  const int64_t* sizes = shape.dims().data() + first_axis;
  uint32_t* offsets = offsets_.data();
  const size_t count = offsets_.size();
  const auto width = static_cast<uint32_t>(width_);
  // A negative coordinate becomes a huge unsigned number, so one comparison checks both bounds.
  const auto fits = [](int64_t coordinate, int64_t size) {
    return static_cast<uint64_t>(coordinate) < static_cast<uint64_t>(size);
  };
  skips_any_ = false;

  if (depth == 1) {  // The usual case, without a branch so that it vectorises.
    const int64_t size = sizes[0];
    uint32_t misfits = 0;
    for (size_t row = 0; row < count; ++row) {
      misfits |= fits(coordinates[row], size) ? 0 : 1;
      offsets[row] = static_cast<uint32_t>(coordinates[row]) * width;
    }
    if (misfits == 0) return;
  }

  for (size_t row = 0; row < count; ++row, coordinates += depth) {
    uint32_t position = 0;
    size_t axis = 0;
    for (; axis < depth && fits(coordinates[axis], sizes[axis]); ++axis) {
      position = position * static_cast<uint32_t>(sizes[axis]) + static_cast<uint32_t>(coordinates[axis]);
    }
    offsets[row] = position * width;
    if (axis < depth) [[unlikely]] {
      const bool skips = policy == BadIndices::skip || (policy == BadIndices::skip_negative && coordinates[axis] < 0);
      if (!skips) refuse_index(indices, row * depth + axis, first_axis + axis, shape);
      offsets[row] = kSkipped;
      skips_any_ = true;
    }
  }
}

void scatter(Combine how, const Rows& rows, const Tensor& updates, Tensor& target) {
  if (const Storage* storage = updates.storage().get(); storage && storage->is_stream()) {
    scatter_stream(how, rows, static_cast<const Stream&>(*storage), target);
  } else {
    combine_rows(how, target.dtype(), {rows.offsets(), rows.width(), updates.data(), target.mutable_data()});
  }
}

void combine(Combine how, const Tensor& update, Tensor& target) {
  const uint32_t start = 0;
  const auto width = static_cast<size_t>(target.size());
  combine_rows(how, target.dtype(), {{&start, 1}, width, update.data(), target.mutable_data()});
}

void gather(const Rows& rows, const Tensor& source, Tensor& out) {
  if (rows.skips_any()) fill_zeros(out);
  copy_rows<Direction::gather>(out.dtype(), {rows.offsets(), rows.width(), source.data(), out.mutable_data()});
}

void gather_blocks(const Rows& rows, int64_t batches, int64_t blocks_per_batch, const Tensor& source, Tensor& out) {
  if (out.size() == 0) return;
  const auto blocks = static_cast<size_t>(batches * blocks_per_batch);
  const size_t picks = rows.offsets().size() / static_cast<size_t>(batches);
  const size_t source_step = source.bytes() / blocks;
  const size_t out_step = out.bytes() / blocks;
  for (size_t block = 0; block < blocks; ++block) {
    const size_t batch = block / static_cast<size_t>(blocks_per_batch);
    copy_rows<Direction::gather>(out.dtype(), {rows.offsets().subspan(batch * picks, picks), rows.width(),
                                               source.data<std::byte>() + block * source_step,
                                               out.mutable_data<std::byte>() + block * out_step});
  }
}

}  // namespace gradscope::kernels

#include "core/runtime/buffer_pool.h"

#include <bit>

namespace gradscope {
namespace {

/// When more bytes than this are idle, the pool frees them before it allocates, so the memory can serve other sizes.
constexpr size_t kMaxIdleBytes = size_t{1} << 20;

struct SizeClass {
  size_t index;
  size_t bytes;
};

/// Rounds a size up to its class. There are eight classes per power of two, so a block is at most an eighth too large.
SizeClass size_class(size_t bytes) {
  constexpr size_t kSmallest = 32;
  const size_t last = std::max(bytes, kSmallest) - 1;
  const auto shift = static_cast<size_t>(std::bit_width(last)) - 4;
  const size_t eighths = last >> shift;
  return {.index = shift * 8 + eighths - 8, .bytes = (eighths + 1) << shift};
}

}  // namespace

Tensor BufferPool::take(DType dtype, const Shape& shape) {
  if (dtype == DType::string) return {dtype, shape};
  const auto [index, bytes] = size_class(byte_size(dtype, shape));
  if (index >= idle_.size() || idle_[index].empty()) {
    if (idle_bytes_ > kMaxIdleBytes) clear();
    return {dtype, shape, allocate_block(bytes)};
  }
  Tensor tensor(dtype, shape, std::move(idle_[index].back()));
  idle_[index].pop_back();
  idle_bytes_ -= bytes;
  return tensor;
}

void BufferPool::give(Tensor& tensor) {
  std::shared_ptr<Storage> block = tensor.release();
  if (block.use_count() != 1) return;
  const auto [index, bytes] = size_class(block->capacity());
  if (bytes != block->capacity()) return;
  if (index >= idle_.size()) idle_.resize(index + 1);
  idle_[index].push_back(std::move(block));
  idle_bytes_ += bytes;
}

void BufferPool::clear() {
  idle_.clear();
  idle_bytes_ = 0;
}

}  // namespace gradscope

#include "core/kernels/elementwise.h"

#include <algorithm>
#include <array>

#include "core/kernels/broadcast.h"
#include "core/kernels/thread_pool.h"

namespace gradscope::kernels {
namespace {

/// A kernel call gets this many elements: enough to amortise the call, and few enough for the first-level cache.
constexpr size_t kBlock = 1024;
constexpr size_t kBufferBytes = kBlock * sizeof(uint64_t);

void apply_in_blocks(ElementwiseKernel function, std::span<const Tensor> inputs, Tensor& out, float parameter,
                     double work) {
  std::array<BroadcastReader, kMaxElementwiseOperands> readers;
  for (size_t i = 0; i < inputs.size(); ++i) readers[i] = {inputs[i].dtype(), inputs[i].shape(), out.shape()};
  // Strings cannot be copied as bytes, and a block of one is always read in place.
  const size_t block =
      inputs.back().dtype() == DType::string ? 1 : block_size_for({readers.data(), inputs.size()}, kBlock);
  const auto size = static_cast<size_t>(out.size());
  const size_t width = size_of(out.dtype());
  const Job job{
      .items = (size + block - 1) / block, .work = work, .scratch_bytes = kMaxElementwiseOperands * kBufferBytes};
  parallel_for(job, [&](const Chunk& chunk) {
    std::array<const void*, kMaxElementwiseOperands> operands{};
    for (size_t index = chunk.begin; index < chunk.end; ++index) {
      const size_t first = index * block;
      const size_t count = std::min(block, size - first);
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (index > chunk.begin && readers[i].repeats_every(block)) continue;
        operands[i] = readers[i].read(inputs[i].data<std::byte>(), first, count, chunk.scratch + (i * kBufferBytes));
      }
      function(operands.data(), out.mutable_data<std::byte>() + (first * width), count, parameter);
    }
  });
}

}  // namespace

void apply_elementwise(ElementwiseKernel function, std::span<const Tensor> inputs, Tensor& out, float parameter) {
  if (out.size() == 0) return;
  // Only float kernels are sure not to throw, so only they may run on other threads.
  const double work = kFloats.contains(inputs.back().dtype()) ? kWorkPerElement * static_cast<double>(out.size()) : 0;
  if (threads_for(work) > 1 ||
      std::ranges::any_of(inputs, [&](const Tensor& input) { return input.size() != out.size(); })) {
    apply_in_blocks(function, inputs, out, parameter, work);
    return;
  }
  std::array<const void*, kMaxElementwiseOperands> operands{};
  for (size_t i = 0; i < inputs.size(); ++i) operands[i] = inputs[i].data();
  function(operands.data(), out.mutable_data(), static_cast<size_t>(out.size()), parameter);
}

}  // namespace gradscope::kernels

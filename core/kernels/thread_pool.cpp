#include "core/kernels/thread_pool.h"

#include <algorithm>

#include "core/base/tensor.h"

namespace gradscope::kernels {
namespace {

/// With less work than this for each thread, starting the threads costs more than it saves.
constexpr double kMinWorkPerThread = 1 << 18;
/// Each thread gets several chunks, so that one that finishes early can take over work from a slower one.
constexpr size_t kChunksPerThread = 16;
constexpr size_t kCacheLine = 64;

ThreadPool*& current_pool() {
  thread_local ThreadPool* pool = nullptr;
  return pool;
}

/// Returns scratch memory. The block is kept from call to call, so that small kernels allocate nothing.
std::byte* scratch_of_size(size_t bytes) {
  thread_local std::shared_ptr<Storage> block;
  if (!block || block->capacity() < bytes) block = allocate_block(bytes);
  return static_cast<std::byte*>(block->data());
}

struct SplitJob {
  void (*run)(const void* body, const Chunk& chunk);
  const void* body;
  size_t items;
  size_t chunks;
  std::byte* scratch;
  size_t scratch_stride;
};

void run_chunk(const void* context, size_t index, size_t thread) {
  const auto& job = *static_cast<const SplitJob*>(context);
  job.run(job.body, {.begin = part_start(job.items, index, job.chunks),
                     .end = part_start(job.items, index + 1, job.chunks),
                     .scratch = job.scratch + (thread * job.scratch_stride)});
}

}  // namespace

void set_thread_pool(ThreadPool* pool) { current_pool() = pool; }

size_t threads_for(double work) {
  if (!current_pool() || work < 2 * kMinWorkPerThread) return 1;
  return static_cast<size_t>(std::min(work / kMinWorkPerThread, static_cast<double>(current_pool()->size())));
}

void run_in_chunks(const Job& job, void (*run)(const void* body, const Chunk& chunk), const void* body) {
  const size_t threads = std::min(job.items, threads_for(job.work));
  if (threads < 2) {
    run(body, {.begin = 0, .end = job.items, .scratch = scratch_of_size(job.scratch_bytes)});
    return;
  }
  const size_t stride = (job.scratch_bytes + kCacheLine - 1) / kCacheLine * kCacheLine;
  const SplitJob split{.run = run,
                       .body = body,
                       .items = job.items,
                       .chunks = std::min(job.items, threads * kChunksPerThread),
                       .scratch = scratch_of_size(stride * current_pool()->size()),
                       .scratch_stride = stride};
  current_pool()->run(run_chunk, &split, split.chunks);
}

}  // namespace gradscope::kernels

#pragma once

#include <cstddef>
#include <cstdint>

namespace gradscope::kernels {

/// Threads that share the work of large kernels. The program around the library supplies them.
class ThreadPool {
 public:
  /// `thread` is less than `size()`, and no two tasks that run at the same time are given the same one.
  using Task = void (*)(const void* context, size_t index, size_t thread);

  virtual ~ThreadPool() = default;
  /// The number of threads, counting the one that calls `run`.
  virtual size_t size() const = 0;
  /// Calls `task` once for each index below `count`, and returns when all the calls have ended.
  virtual void run(Task task, const void* context, size_t count) = 0;
};

/// Sets the pool for the kernels that the calling thread runs. It must outlive its use. Null stands for no pool.
void set_thread_pool(ThreadPool* pool);

/// Returns how many threads are worth using for a job. `work` is the job's duration, measured in multiplications of a
/// matrix product.
size_t threads_for(double work);

/// The work of a simple pass over one element, in the unit of `threads_for`.
inline constexpr double kWorkPerElement = 4;

/// Returns where part `index` begins, if `count` things are cut into `parts` nearly equal parts.
inline size_t part_start(uint64_t count, size_t index, size_t parts) {
  return static_cast<size_t>(count * index / parts);
}

/// A run of items for one thread to work on, and memory that no other thread is using.
struct Chunk {
  size_t begin;
  size_t end;
  std::byte* scratch;
};

struct Job {
  size_t items;
  /// The time of the whole job, in the unit of `threads_for`.
  double work;
  size_t scratch_bytes = 0;
};

void run_in_chunks(const Job& job, void (*run)(const void* body, const Chunk& chunk), const void* body);

/// Splits a job's items into chunks and calls `body` with each, on several threads if that pays. The result must not
/// depend on the split. Only the kernels' arithmetic is safe on other threads: `body` must not allocate, throw, copy a
/// Tensor or a Shape, or call `parallel_for` again.
template <class Body>
void parallel_for(const Job& job, const Body& body) {
  run_in_chunks(job, [](const void* self, const Chunk& chunk) { (*static_cast<const Body*>(self))(chunk); }, &body);
}

}  // namespace gradscope::kernels

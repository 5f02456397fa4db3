// These bindings serve wasm/src/threads/. A worker is a further instance of this wasm on the same memory.
#include "core/kernels/microkernel.h"
#include "core/kernels/thread_pool.h"
#include "wasm/bindings/boundary.h"

namespace gradscope::wasm {
namespace {

constexpr size_t kWorkerStackBytes = size_t{1} << 18;

/// The address of data, or the position of a function in the wasm's table.
template <class T>
uint32_t address_of(T* pointer) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
}

class WorkerPool final : public kernels::ThreadPool {
 public:
  explicit WorkerPool(val workers) : workers_(std::move(workers)) {}

  size_t size() const override { return stacks_.size() + 1; }

  void run(Task task, const void* context, size_t count) override {
    if (!workers_.call<bool>("run", address_of(task), address_of(context), static_cast<uint32_t>(count))) {
      fail(Code::failed_precondition, "a worker thread has failed; start again with threads: 1");
    }
  }

  /// Returns the top of the new stack, which grows downward.
  uint32_t add_stack() {
    return address_of(stacks_.emplace_back(allocate_block(kWorkerStackBytes))->data()) + kWorkerStackBytes;
  }

 private:
  val workers_;
  std::vector<std::shared_ptr<Storage>> stacks_;
};

/// Allocates a stack for one more worker, and returns the top of that stack.
uint32_t add_worker(const Js<"Workers">& workers) {
  static WorkerPool pool(workers);
  kernels::set_thread_pool(&pool);
  return pool.add_stack();
}

/// Sets the stack pointer of the calling instance. Each instance of the wasm has its own.
void set_stack_pointer([[maybe_unused]] uint32_t top) {
#ifdef __wasm__
  asm volatile(".globaltype __stack_pointer, i32\nlocal.get %0\nglobal.set __stack_pointer" : : "r"(top));
#endif
}

uint32_t stack_setter_index() { return address_of(set_stack_pointer); }
uint32_t microkernel_index() { return address_of(kernels::microkernel); }

}  // namespace

EMSCRIPTEN_BINDINGS(threads) {
  expose<add_worker>("addWorker");
  expose<stack_setter_index>("stackSetterIndex");
  expose<microkernel_index>("microkernelIndex");
}

}  // namespace gradscope::wasm

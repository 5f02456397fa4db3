#pragma once

#include <array>

#include "core/kernels/broadcast.h"
#include "core/kernels/thread_pool.h"
#include "core/runtime/plan.h"

namespace gradscope {

/// Runs several elementwise ops with one output shape as a small program. It runs all its instructions over one block
/// of elements before it moves on to the next, so the intermediate values never leave the cache.
class FusedKernel final : public Action {
 public:
  /// A register holds one block of an input, an output or an intermediate value.
  using Register = uint32_t;

  explicit FusedKernel(Shape shape) : shape_(std::move(shape)) {}

  /// Call these in the order of the step's inputs and of its outputs. An input with a smaller shape is broadcast.
  Register add_input(const Spec& spec);
  Register add_output(DType dtype);
  Register take_temporary();
  /// Says that no later instruction reads the value in this register.
  void release(Register value);
  /// Appends a call of a kernel. With `is_fold`, the kernel is binary, and combines all the operands from left to
  /// right.
  void add_instruction(ElementwiseKernel function, float parameter, std::span<const Register> operands, Register result,
                       bool is_fold);

  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override;

 private:
  enum class Kind : uint8_t { input, broadcast_input, output, temporary };

  struct RegisterInfo {
    Kind kind;
    DType dtype = DType::unknown;
    /// The size of one element in bytes.
    size_t width = 0;
    /// For an input or output, its position among the step's inputs or outputs.
    size_t position = 0;
    /// For a broadcast input, its position in `readers_`.
    size_t reader = 0;
    /// For a broadcast input or a temporary, the number of its buffer in the scratch memory.
    size_t buffer = 0;
    /// The number of the last instruction that reads an input, or of the first that writes an output.
    size_t instruction = SIZE_MAX;
  };

  struct Instruction {
    ElementwiseKernel function;
    float parameter;
    std::array<Register, kMaxElementwiseOperands> operands;
    Register result;
  };

  Register add_register(RegisterInfo info);
  void append(const Instruction& instruction, size_t operand_count);
  Tensor allocate(const RegisterInfo& output, std::span<Tensor> inputs, SessionState& state) const;
  void run_blocks(const kernels::Chunk& chunk, size_t block, std::span<Tensor> inputs, std::span<Tensor> outputs) const;

  Shape shape_;
  size_t input_count_ = 0;
  size_t output_count_ = 0;
  size_t buffer_count_ = 0;
  std::vector<RegisterInfo> registers_;
  std::vector<Register> free_temporaries_;
  std::vector<kernels::BroadcastReader> readers_;
  std::vector<Instruction> instructions_;
};

}  // namespace gradscope

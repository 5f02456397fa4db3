#include "core/runtime/fused_kernel.h"

#include <algorithm>

#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

/// The most elements in a block. That is enough to hide the cost of calling a kernel, and few enough for several blocks
/// to stay in the first-level cache.
constexpr size_t kMaxFusedElements = 1024;
/// A buffer has room for a block of any dtype. The extra cache line keeps buffers from competing for the same cache
/// sets.
constexpr size_t kFusedBufferBytes = (kMaxFusedElements * sizeof(double)) + 64;

}  // namespace

FusedKernel::Register FusedKernel::add_register(RegisterInfo info) {
  if (info.kind == Kind::broadcast_input || info.kind == Kind::temporary) info.buffer = buffer_count_++;
  if (info.kind != Kind::temporary) info.width = size_of(info.dtype);
  registers_.push_back(info);
  return static_cast<Register>(registers_.size() - 1);
}

FusedKernel::Register FusedKernel::add_input(const Spec& spec) {
  const bool is_whole = spec.shape.size() == shape_.size();
  const Register input = add_register({.kind = is_whole ? Kind::input : Kind::broadcast_input,
                                       .dtype = spec.dtype,
                                       .position = input_count_++,
                                       .reader = readers_.size()});
  if (!is_whole) readers_.emplace_back(spec.dtype, spec.shape, shape_);
  return input;
}

FusedKernel::Register FusedKernel::add_output(DType dtype) {
  return add_register({.kind = Kind::output, .dtype = dtype, .position = output_count_++});
}

FusedKernel::Register FusedKernel::take_temporary() {
  if (free_temporaries_.empty()) return add_register({.kind = Kind::temporary});
  const Register temporary = free_temporaries_.back();
  free_temporaries_.pop_back();
  return temporary;
}

void FusedKernel::release(Register value) {
  if (registers_[value].kind == Kind::temporary) free_temporaries_.push_back(value);
}

void FusedKernel::append(const Instruction& instruction, size_t operand_count) {
  for (const Register operand : std::span(instruction.operands).first(operand_count)) {
    if (registers_[operand].kind == Kind::input) registers_[operand].instruction = instructions_.size();
  }
  size_t& first_write = registers_[instruction.result].instruction;
  first_write = std::min(first_write, instructions_.size());
  instructions_.push_back(instruction);
}

void FusedKernel::add_instruction(ElementwiseKernel function, float parameter, std::span<const Register> operands,
                                  Register result, bool is_fold) {
  Instruction first{.function = function, .parameter = parameter, .operands = {}, .result = result};
  const size_t taken = is_fold ? 2 : operands.size();
  std::ranges::copy(operands.first(taken), first.operands.begin());
  append(first, taken);
  for (const Register next : operands.subspan(taken)) append({function, parameter, {result, next}, result}, 2);
}

/// Returns the tensor for an output. It reuses the memory of an unshared input, if that input is not read after the
/// output is first written.
Tensor FusedKernel::allocate(const RegisterInfo& output, std::span<Tensor> inputs, SessionState& state) const {
  for (const RegisterInfo& input : registers_) {
    if (input.kind == Kind::input && input.dtype == output.dtype && input.instruction <= output.instruction &&
        !inputs[input.position].is_shared()) {
      return {output.dtype, shape_, inputs[input.position].storage()};
    }
  }
  return state.pool.take(output.dtype, shape_);
}

/// Runs the program over a range of blocks. The scratch memory holds the buffers, and then the address of each
/// register.
void FusedKernel::run_blocks(const kernels::Chunk& chunk, size_t block, std::span<Tensor> inputs,
                             std::span<Tensor> outputs) const {
  auto** addresses = reinterpret_cast<const std::byte**>(chunk.scratch + (buffer_count_ * kFusedBufferBytes));
  for (size_t index = chunk.begin; index < chunk.end; ++index) {
    const size_t first = index * block;
    const size_t count = std::min(block, static_cast<size_t>(shape_.size()) - first);
    const std::byte** address = addresses;
    for (const RegisterInfo& info : registers_) {
      std::byte* buffer = chunk.scratch + (info.buffer * kFusedBufferBytes);
      if (info.kind == Kind::temporary) {
        *address = buffer;
      } else if (info.kind != Kind::broadcast_input) {
        *address =
            (info.kind == Kind::input ? inputs : outputs)[info.position].data<std::byte>() + (first * info.width);
      } else if (index == chunk.begin || !readers_[info.reader].repeats_every(block)) {
        *address = readers_[info.reader].read(inputs[info.position].data<std::byte>(), first, count, buffer);
      }
      ++address;
    }
    for (const auto& [function, parameter, operands, result] : instructions_) {
      const std::array<const void*, kMaxElementwiseOperands> in{addresses[operands[0]], addresses[operands[1]],
                                                                addresses[operands[2]]};
      function(in.data(), const_cast<std::byte*>(addresses[result]), count, parameter);
    }
  }
}

void FusedKernel::run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  for (const RegisterInfo& info : registers_) {
    if (info.kind == Kind::output) outputs[info.position] = allocate(info, inputs, state);
  }
  const size_t block = kernels::block_size_for(readers_, kMaxFusedElements);
  const auto size = static_cast<size_t>(shape_.size());
  const kernels::Job job{
      .items = (size + block - 1) / block,
      .work = kernels::kWorkPerElement * static_cast<double>(size) * static_cast<double>(instructions_.size()),
      .scratch_bytes = (buffer_count_ * kFusedBufferBytes) + (registers_.size() * sizeof(void*))};
  kernels::parallel_for(job, [&](const kernels::Chunk& chunk) { run_blocks(chunk, block, inputs, outputs); });
}

}  // namespace gradscope

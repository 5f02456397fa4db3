#include "core/runtime/fused_loops.h"

#include <algorithm>
#include <utility>

#include "core/kernels/elementwise.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

/// Long enough to hide the call of a loop, and short enough for several blocks to stay in the first-level cache.
constexpr size_t kFusedBlock = 1024;

}  // namespace

FusedLoops::FusedLoops(int64_t size) : size_(static_cast<size_t>(size)), block_size_(std::min(size_, kFusedBlock)) {}

FusedLoops::Place FusedLoops::add_home(Home home) {
  if (home.width == 0) {
    home.block = block_count_++;
    scratch_shape_ = {static_cast<int64_t>(block_count_ * block_size_)};
  }
  homes_.push_back(home);
  addresses_.push_back(nullptr);
  return static_cast<Place>(homes_.size() - 1);
}

FusedLoops::Place FusedLoops::add_input(const Spec& spec) {
  if (std::cmp_not_equal(spec.shape.size(), size_))
    return add_home({.kind = Kind::repeated_input, .position = input_count_++});
  return add_home({.kind = Kind::input, .position = input_count_++, .width = size_of(spec.dtype)});
}

FusedLoops::Place FusedLoops::add_output(const Spec& spec) {
  output_specs_.push_back(spec);
  return add_home({.kind = Kind::output, .position = output_specs_.size() - 1, .width = size_of(spec.dtype)});
}

FusedLoops::Place FusedLoops::take_temporary() {
  if (free_temporaries_.empty()) return add_home({.kind = Kind::temporary});
  const Place place = free_temporaries_.back();
  free_temporaries_.pop_back();
  return place;
}

void FusedLoops::release(Place place) {
  if (homes_[place].kind == Kind::temporary) free_temporaries_.push_back(place);
}

void FusedLoops::add(Loop loop, float parameter, std::span<const Place> operands, Place result, bool is_fold) {
  Instruction first{.loop = loop, .parameter = parameter, .operands = {}, .result = result};
  const size_t taken = is_fold ? 2 : operands.size();
  std::ranges::copy(operands.first(taken), first.operands.begin());
  instructions_.push_back(first);
  for (const Place next : operands.subspan(taken)) instructions_.push_back({loop, parameter, {result, next}, result});
}

std::byte* FusedLoops::start_of(const Home& home, std::span<Tensor> inputs, std::span<Tensor> outputs,
                                Tensor& scratch) const {
  if (home.kind == Kind::input) return inputs[home.position].mutable_data<std::byte>();
  if (home.kind == Kind::output) return outputs[home.position].mutable_data<std::byte>();
  auto* block = scratch.mutable_data<std::byte>() + home.block * block_size_ * sizeof(double);
  if (home.kind == Kind::repeated_input) {
    const Tensor& scalar = inputs[home.position];
    kernels::repeat(scalar.data<std::byte>(), size_of(scalar.dtype()), block, block_size_);
  }
  return block;
}

void FusedLoops::run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i)
    outputs[i] = state.pool.take(output_specs_[i].dtype, output_specs_[i].shape);
  Tensor scratch = state.pool.take(DType::float64, scratch_shape_);
  for (size_t i = 0; i < homes_.size(); ++i) addresses_[i] = start_of(homes_[i], inputs, outputs, scratch);

  for (size_t done = 0; done < size_; done += block_size_) {
    const size_t count = std::min(block_size_, size_ - done);
    for (const auto& [loop, parameter, operands, result] : instructions_) {
      const std::array<const void*, kMostLoopOperands> in{addresses_[operands[0]], addresses_[operands[1]],
                                                          addresses_[operands[2]]};
      loop(in.data(), addresses_[result], count, parameter);
    }
    for (size_t i = 0; i < homes_.size(); ++i) addresses_[i] += homes_[i].width * count;
  }
  state.pool.give(scratch);
}

}  // namespace gradscope

#pragma once

#include <array>

#include "core/runtime/plan.h"

namespace gradscope {

/// A list of elementwise loops over tensors of one size, run a block at a time.
class FusedLoops final : public Action {
 public:
  /// Where a value lies while a block is worked on.
  using Place = uint32_t;

  explicit FusedLoops(int64_t size);

  /// In the order of the step's inputs, and of its outputs. An input has the common size, or one element.
  Place add_input(const Spec& spec);
  Place add_output(const Spec& spec);
  Place take_temporary();
  /// Says that nothing later reads this place.
  void release(Place place);
  /// With `is_fold`, a loop of two operands takes in any number, from left to right.
  void add(Loop loop, float parameter, std::span<const Place> operands, Place result, bool is_fold);

  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override;

 private:
  enum class Kind : uint8_t { input, repeated_input, output, temporary };

  struct Home {
    Kind kind;
    /// Among the step's inputs or outputs.
    size_t position = 0;
    /// How far a tensor's address moves per element; 0 for a block that is used again and again.
    size_t width = 0;
    size_t block = 0;
  };

  struct Instruction {
    Loop loop;
    float parameter;
    std::array<Place, kMostLoopOperands> operands;
    Place result;
  };

  Place add_home(Home home);
  std::byte* start_of(const Home& home, std::span<Tensor> inputs, std::span<Tensor> outputs, Tensor& scratch) const;

  size_t size_;
  size_t block_size_;
  size_t input_count_ = 0;
  size_t block_count_ = 0;
  std::vector<Spec> output_specs_;
  std::vector<Home> homes_;
  std::vector<Place> free_temporaries_;
  std::vector<Instruction> instructions_;
  Shape scratch_shape_;
  std::vector<std::byte*> addresses_;
};

}  // namespace gradscope

#pragma once

#include <unordered_map>

#include "core/runtime/plan.h"
#include "core/runtime/session.h"

namespace gradscope {

/// Whether the dtype is a float narrower than float64.
inline bool is_narrower_than_float64(DType dtype) { return kFloats.contains(dtype) && dtype != DType::float64; }
inline DType widened(DType dtype) { return is_narrower_than_float64(dtype) ? DType::float64 : dtype; }
/// Converts a tensor of narrow floats to float64, and returns any other tensor as it is.
Tensor widened(const Tensor& tensor);

/// Returns the gap between 1 and the next number of a float type.
double epsilon_of(DType dtype);
/// Returns the smallest positive number of a float type that has full precision.
double smallest_normal(DType dtype);

/// Makes a session hold and compute in float64 every float that its graph declares narrower. An op that has no float64
/// kernel runs in float32, and its results are widened. A random op runs as declared, so it draws its usual numbers.
class Float64Mode {
 public:
  void run(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs);

  /// Unless this is 0, each result is rounded up or down at random to the digits of its declared dtype. The range stays
  /// that of float64.
  uint64_t rounding_seed = 0;
  /// The relative precision of the coarsest kernel that has run.
  double epsilon = epsilon_of(DType::float64);
  /// How many elements the kernels have read and written.
  double work = 0;

 private:
  /// A copy of a node, whose attributes and outputs have the dtypes that it runs with in float64 mode.
  struct Copy {
    Node node;
    std::vector<DType> input_dtypes;
  };

  const Copy& float64_copy(const Node& node);

  /// The copies, by the id of the original node.
  std::unordered_map<uint32_t, Copy> copies_;
};

/// Returns a separate session that starts with this one's variables and random streams.
Session copy_of(Session& session);
/// Like `copy_of`, but the copy runs in float64 mode. It takes feeds of the declared dtype or of float64.
Session float64_copy_of(Session& session);

/// Hashes a number, as the generator SplitMix64 does.
uint64_t splitmix64(uint64_t number);

}  // namespace gradscope

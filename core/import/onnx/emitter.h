#pragma once

#include <functional>

#include "core/graph/scope.h"
#include "core/import/onnx/known_sizes.h"

namespace gradscope::onnx {

/// Adds ordinary ops under a scope. C++ evaluates a braced list from left to right, so calls may be nested freely.
class Emitter {
 public:
  Emitter(const Scope& scope, KnownSizes& known) : scope_(scope), known_(&known) {}

  const Scope& scope() const { return scope_; }
  /// Returns an emitter for another scope, such as that of a body under construction.
  Emitter in(const Scope& scope) const { return {scope, *known_}; }
  KnownSizes& known() const { return *known_; }

  Output op(std::string_view name, Operands operands, const Attrs& attrs = kNoAttrs) const;
  Outputs ops(std::string_view name, Operands operands, const Attrs& attrs = kNoAttrs) const;
  /// Adds an op with one integer or boolean attribute, which is the most common case.
  Output op(std::string_view name, Operands operands, std::string_view attr, int64_t value) const;
  Output reduce(std::string_view name, Output x, Operand axes, bool keeps_axes) const;

  Output constant(const Value& value, DType dtype) const;
  /// Adds a constant int64 vector.
  Output vector(const Dims& numbers) const { return constant(numbers, DType::int64); }
  /// Adds a constant int64 scalar.
  Output scalar(int64_t number) const { return constant(number, DType::int64); }

  /// Calls `build` to add arithmetic on sizes, axes and the like. If the result is already known, the new nodes are
  /// replaced by one constant. This lets one translation serve both static and dynamic shapes.
  Output folded(const std::function<Output()>& build) const;
  Output folded(Output tensor) const;
  Outputs folded_together(const std::function<Outputs()>& build) const;
  std::optional<Dims> known_integers(Output tensor) const;

  /// These four functions add no node if the tensor already has the wanted form.
  Output cast(Output x, DType dtype) const;
  Output transpose(Output x, const Dims& order) const;
  Output as_scalar(Output x) const;
  Output as_vector(Output x) const;
  /// Keeps the axes before `axis`, and reshapes the remaining axes to `sizes`.
  Output reshape_from(Output x, int64_t axis, const Dims& sizes) const;
  /// Moves one axis to another position, and keeps the other axes in order.
  Output move_axis(Output x, int64_t from, int64_t to) const;

  /// Shapes and sizes are int64 tensors, as in ONNX.
  Output shape(Output x) const;
  Output size_along(Output x, int64_t axis) const;
  /// Returns the sizes of the axes `[begin, end)`.
  Output sizes_between(Output x, int64_t begin, int64_t end) const;
  Output join(const Outputs& vectors) const;
  /// Returns the vector 0, 1, 2, …, `end` − 1.
  Output count_to(Output end) const { return op("Range", {0, end, 1}); }
  /// Returns the indices 0, 1, 2, … along one axis of `x`, shaped to broadcast against `x`.
  Output positions_along(Output x, int64_t axis) const;
  /// Adds the length of an axis to each negative index. `length` builds that length, and is called only if needed.
  Output wrap_negative(Output indices, const std::function<Output()>& length) const;
  /// Reshapes a vector so that it broadcasts along one axis of a tensor with this rank.
  Output along_axis(Output vector, int64_t axis, int64_t rank) const;

 private:
  const Node& add(std::string_view name, Operands operands, const Attrs& attrs) const;

  Scope scope_;
  KnownSizes* known_;
};

/// Returns the tensor's rank, and throws if the rank is not known.
int64_t rank_of(Output x);
/// Returns an axis of `x` as a non-negative number. A negative `axis` counts from the end.
int64_t axis_of(Output x, int64_t axis);
/// Returns the vector's length, and throws if the length is not known.
int64_t length_of(Output vector, std::string_view what);
/// Returns the axes from `begin` up to but not including `end`.
Dims axis_range(int64_t begin, int64_t end);

}  // namespace gradscope::onnx

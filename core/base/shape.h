#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gradscope {

using Dims = std::vector<int64_t>;

/// A size or rank that is not known until the graph runs.
inline constexpr int64_t kUnknown = -1;

/// The sizes of a tensor's axes, any of which may be unknown, as may the rank. Immutable and cheap to copy.
class Shape {
 public:
  /// Makes the shape of a scalar.
  Shape();
  Shape(Dims dims);
  Shape(std::initializer_list<int64_t> dims);
  Shape(const Shape& other);
  Shape(Shape&&) noexcept = default;
  Shape& operator=(const Shape& other);
  Shape& operator=(Shape&&) noexcept = default;
  ~Shape();

  static Shape unknown();
  /// Returns a shape of this rank whose sizes are all unknown. `rank` may be `kUnknown` too.
  static Shape of_rank(int64_t rank);

  bool has_rank() const { return dims_ != nullptr; }
  int64_t rank() const { return dims_ ? static_cast<int64_t>(dims_->size()) : kUnknown; }
  /// Whether the rank and every size are known.
  bool is_known() const { return size_ != kUnknown; }
  /// Returns the number of elements, or `kUnknown`.
  int64_t size() const { return size_; }
  /// Returns the sizes, or an empty list if the rank is unknown.
  const Dims& dims() const;
  /// Returns the size of an axis, or `kUnknown` if the rank is unknown. A negative axis counts from the end.
  int64_t operator[](int64_t axis) const;
  /// Turns a negative axis into its position, and refuses one outside the rank, which must be known.
  int64_t axis(int64_t axis) const;

  /// Returns the axes `[begin, end)`, by default up to the last. The result is unknown if the rank is unknown.
  Shape slice(int64_t begin, std::optional<int64_t> end = {}) const;
  /// Returns a copy with the size of one axis changed.
  Shape with(int64_t axis, int64_t size) const;

  /// Whether one tensor could have both shapes.
  bool compatible_with(const Shape& other) const;
  bool operator==(const Shape& other) const;

 private:
  explicit Shape(std::nullptr_t) : size_(kUnknown) {}

  std::shared_ptr<const Dims> dims_;
  int64_t size_;
};

/// Returns the axes of `a` followed by the axes of `b`.
Shape operator+(const Shape& a, const Shape& b);
/// Combines what two shapes know about one tensor: `[2,?]` and `[?,3]` give `[2,3]`. Refuses incompatible shapes.
Shape merge(const Shape& a, const Shape& b);
/// Keeps only what two shapes agree on: `[2,3]` and `[2,4]` give `[2,?]`.
Shape relax(const Shape& a, const Shape& b);
/// Broadcasts two shapes together by NumPy's rules, and refuses shapes that do not fit.
Shape broadcast(const Shape& a, const Shape& b);

inline bool sizes_compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
/// These add and multiply sizes for shape rules. An unknown operand gives an unknown result, and overflow is refused.
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

/// Writes `[2,?]`, or `<unknown>` without a rank.
void append_to(std::string& text, const Shape& shape);

}  // namespace gradscope

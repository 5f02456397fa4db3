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
  /// A scalar.
  Shape();
  Shape(Dims dims);
  Shape(std::initializer_list<int64_t> dims);
  Shape(const Shape& other);
  Shape(Shape&&) noexcept = default;
  Shape& operator=(const Shape& other);
  Shape& operator=(Shape&&) noexcept = default;
  ~Shape();

  static Shape unknown();
  /// All sizes unknown. `rank` may be `kUnknown` too.
  static Shape of_rank(int64_t rank);

  bool has_rank() const { return dims_ != nullptr; }
  int64_t rank() const { return dims_ ? static_cast<int64_t>(dims_->size()) : kUnknown; }
  /// Whether the rank and every size are known.
  bool is_known() const { return size_ != kUnknown; }
  /// The number of elements, or `kUnknown`.
  int64_t size() const { return size_; }
  /// Empty if the rank is unknown.
  const Dims& dims() const;
  /// The size of an axis, counted from the end if negative; `kUnknown` if the rank is.
  int64_t operator[](int64_t axis) const;
  /// Turns a negative axis into its position, and refuses one outside the rank, which must be known.
  int64_t axis(int64_t axis) const;

  /// The axes `[begin, end)`, by default to the last. Unknown if the rank is.
  Shape slice(int64_t begin, std::optional<int64_t> end = {}) const;
  /// A copy with one size replaced.
  Shape with(int64_t axis, int64_t size) const;

  /// Whether one tensor could have both shapes.
  bool compatible_with(const Shape& other) const;
  bool operator==(const Shape& other) const;

 private:
  explicit Shape(std::nullptr_t) : size_(kUnknown) {}

  std::shared_ptr<const Dims> dims_;
  int64_t size_;
};

/// The axes of `a`, then those of `b`.
Shape operator+(const Shape& a, const Shape& b);
/// All that is known from either shape. Refuses incompatible ones.
Shape merge(const Shape& a, const Shape& b);
/// Only what the two shapes agree on.
Shape relax(const Shape& a, const Shape& b);
/// NumPy's broadcasting. Refuses shapes that cannot be.
Shape broadcast(const Shape& a, const Shape& b);

inline bool sizes_compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
/// Arithmetic on sizes for shape rules: unknown in gives unknown out, and overflow is refused.
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

/// Writes `[2,?]`, or `<unknown>` without a rank.
void append_to(std::string& text, const Shape& shape);

}  // namespace gradscope

#include "core/base/shape.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"

namespace gradscope {
namespace {

const std::shared_ptr<const Dims>& no_dims() {
  static const auto dims = std::make_shared<const Dims>();
  return dims;
}

void check_rank(int64_t rank) {
  if (rank > limits::kRank) fail(Code::resource_exhausted, "rank ", rank, " is past the limit of ", limits::kRank);
}

/// Returns the number of elements, or `kUnknown`. Even if one size is 0, the product of the other sizes must fit in 64
/// bits, because kernels multiply any subset of them.
int64_t count_elements(const Dims& dims) {
  check_rank(std::ssize(dims));
  int64_t product = 1;
  for (const int64_t size : dims) {
    require(size >= kUnknown, "shape ", dims, " has a negative size");
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      fail(Code::resource_exhausted, "shape ", dims, " has more elements than 64 bits can count");
    }
  }
  if (std::ranges::count(dims, kUnknown) > 0) return kUnknown;
  return std::ranges::count(dims, 0) > 0 ? 0 : product;
}

}  // namespace

Shape::Shape() : dims_(no_dims()), size_(1) {}
Shape::Shape(Dims dims) : dims_(std::make_shared<const Dims>(std::move(dims))), size_(count_elements(*dims_)) {}
Shape::Shape(std::initializer_list<int64_t> dims) : Shape(Dims(dims)) {}
Shape::Shape(const Shape& other) = default;
Shape& Shape::operator=(const Shape& other) = default;
Shape::~Shape() = default;

Shape Shape::unknown() { return Shape(nullptr); }

Shape Shape::of_rank(int64_t rank) {
  if (rank < 0) return unknown();
  check_rank(rank);
  return Dims(static_cast<size_t>(rank), kUnknown);
}

const Dims& Shape::dims() const { return dims_ ? *dims_ : *no_dims(); }

int64_t Shape::operator[](int64_t axis) const {
  return dims_ ? (*dims_)[static_cast<size_t>(this->axis(axis))] : kUnknown;
}

int64_t Shape::axis(int64_t axis) const {
  const int64_t count = rank();
  if (axis < -count || axis >= count) {
    fail(Code::invalid_argument, "axis ", axis, " is not in [", -count, ", ", count, "), the axes of shape ", *this);
  }
  return axis < 0 ? axis + count : axis;
}

Shape Shape::slice(int64_t begin, std::optional<int64_t> end) const {
  if (!dims_) return unknown();
  const auto position = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank() : axis, 0, rank()); };
  const auto first = static_cast<ptrdiff_t>(position(begin));
  const auto last = std::max(first, static_cast<ptrdiff_t>(position(end.value_or(rank()))));
  return Dims(dims_->begin() + first, dims_->begin() + last);
}

Shape Shape::with(int64_t axis, int64_t size) const {
  if (!dims_) return unknown();
  Dims changed = *dims_;
  changed[static_cast<size_t>(this->axis(axis))] = size;
  return changed;
}

bool Shape::compatible_with(const Shape& other) const {
  return !dims_ || !other.dims_ || std::ranges::equal(*dims_, *other.dims_, sizes_compatible);
}

bool Shape::operator==(const Shape& other) const {
  return dims_ == other.dims_ || (dims_ && other.dims_ && *dims_ == *other.dims_);
}

Shape operator+(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::unknown();
  Dims joined = a.dims();
  joined.insert(joined.end(), b.dims().begin(), b.dims().end());
  return joined;
}

Shape merge(const Shape& a, const Shape& b) {
  require(a.compatible_with(b), "shapes ", a, " and ", b, " must be the same");
  if (a.is_known() || !b.has_rank()) return a;
  if (b.is_known() || !a.has_rank()) return b;
  Dims merged = a.dims();
  for (size_t i = 0; i < merged.size(); ++i) merged[i] = std::max(merged[i], b.dims()[i]);
  return merged;
}

Shape relax(const Shape& a, const Shape& b) {
  if (a == b) return a;
  if (a.rank() != b.rank()) return Shape::unknown();
  Dims common = a.dims();
  for (size_t i = 0; i < common.size(); ++i) {
    if (common[i] != b.dims()[i]) common[i] = kUnknown;
  }
  return common;
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (a == b || b.rank() == 0) return a;
  if (a.rank() == 0) return b;
  if (!a.has_rank() || !b.has_rank()) return Shape::unknown();
  Dims result = (a.rank() >= b.rank() ? a : b).dims();
  const Dims& shorter = (a.rank() >= b.rank() ? b : a).dims();
  for (size_t back = 1; back <= shorter.size(); ++back) {
    int64_t& size = result[result.size() - back];
    const int64_t other = shorter[shorter.size() - back];
    if (other == 1 || other == size) continue;
    require(size == 1 || sizes_compatible(size, other), "Incompatible shapes: ", a, " vs. ", b,
            "; counting from the last axis, each pair of sizes must be equal or include a 1");
    if (size == 1 || size == kUnknown) size = other;
  }
  return result;
}

int64_t add_sizes(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(Code::resource_exhausted, "size ", a, " + ", b, " overflows 64 bits");
  return sum;
}

int64_t multiply_sizes(int64_t a, int64_t b) {
  if (a == kUnknown || b == kUnknown) return kUnknown;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    fail(Code::resource_exhausted, "size ", a, " * ", b, " overflows 64 bits");
  }
  return product;
}

void append_to(std::string& text, const Shape& shape) {
  if (!shape.has_rank()) {
    text += "<unknown>";
    return;
  }
  text += '[';
  for (const int64_t size : shape.dims()) {
    if (text.back() != '[') text += ',';
    text += size == kUnknown ? "?" : std::to_string(size);
  }
  text += ']';
}

}  // namespace gradscope

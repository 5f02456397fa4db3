#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/tensor.h"

namespace gradscope {

/// An attribute from a file that the core does not interpret: a function reference, a tensor of a foreign dtype.
struct Opaque {
  /// The serialised AttrValue.
  std::string bytes;
  /// The text to show to users. For a function reference, it is the function's name.
  std::string summary;
  bool operator==(const Opaque&) const = default;
};

/// The kinds of value that an attribute can have, in the order of `Attr::Variant`.
enum class AttrKind : uint8_t {
  integer,
  real,
  boolean,
  string,
  dtype,
  shape,
  tensor,
  integers,
  reals,
  strings,
  dtypes,
  shapes,
  opaque
};

/// Returns the kind as TensorFlow spells it, such as `int`, `type` or `list(int)`.
std::string_view name_of(AttrKind kind);

/// The value of one attribute of a node.
class Attr {
 public:
  using Variant = std::variant<int64_t, float, bool, std::string, DType, Shape, Tensor, Dims, std::vector<float>,
                               std::vector<std::string>, std::vector<DType>, std::vector<Shape>, Opaque>;

  template <class T>
    requires std::constructible_from<Variant, T>
  Attr(T value) : value_(std::move(value)) {}
  Attr(double number) : value_(static_cast<float>(number)) {}
  Attr(const Attr& other);
  Attr(Attr&& other) noexcept;
  Attr& operator=(const Attr& other);
  Attr& operator=(Attr&& other) noexcept;
  ~Attr();

  AttrKind kind() const { return static_cast<AttrKind>(value_.index()); }
  const Variant& variant() const { return value_; }
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&value_);
  }

  /// Converts an int to a float, a name to a dtype, ints to a shape, or an empty list to any list. Returns nothing if
  /// the value cannot be converted.
  std::optional<Attr> as(AttrKind wanted) const;
  bool operator==(const Attr& other) const;

 private:
  Variant value_;
};

/// Attributes by name, in alphabetical order.
class Attrs {
 public:
  using Entry = std::pair<std::string, Attr>;
  struct Given {
    std::string_view name;
    Attr value;
  };

  Attrs() = default;
  Attrs(std::initializer_list<Given> entries);
  Attrs(const Attrs& other);
  Attrs(Attrs&&) noexcept = default;
  Attrs& operator=(const Attrs& other);
  Attrs& operator=(Attrs&&) noexcept = default;
  ~Attrs();

  const Attr* find(std::string_view name) const;
  void set(std::string_view name, Attr value);
  void erase(std::string_view name);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool operator==(const Attrs& other) const;

 private:
  std::vector<Entry> entries_;
};

/// Use this as the default argument for an `Attrs` parameter. Unlike `{}`, it leaves the caller no temporary to
/// destroy.
extern constinit const Attrs kNoAttrs;

}  // namespace gradscope

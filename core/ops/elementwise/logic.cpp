#include <cmath>

#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

OpDefiner predicate_op(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc).shape(broadcast_shape).no_gradient("its result is true or false");
}

OpDefiner comparison_op(Registry& registry, std::string_view name, std::string_view doc) {
  return predicate_op(registry, name, doc).signature("x: T, y: T", "z: bool").types(kNumbers);
}

OpDefiner float_test_op(Registry& registry, std::string_view name, std::string_view doc) {
  return predicate_op(registry, name, doc).signature("x: T", "y: bool").types(kFloats);
}

// TensorFlow's `==` always sets incompatible_shape_error to false, so that is refused only if the shapes do not
// broadcast.
void equality_shape(ShapeContext& c) {
  try {
    broadcast_shape(c);
  } catch (const Error& error) {
    if (error.code() != Code::invalid_argument || c.attr<bool>("incompatible_shape_error")) throw;
    fail(Code::unimplemented,
         "incompatible_shape_error = false is not supported for shapes that do not broadcast: ", error.what());
  }
}

OpDefiner equality_op(Registry& registry, std::string_view name, std::string_view doc) {
  return comparison_op(registry, name, doc).types(kValues).flag("incompatible_shape_error", true).shape(equality_shape);
}

}  // namespace

void define_logic_ops(Registry& registry) {
  equality_op(registry, "Equal", "Whether x = y. NaN equals nothing.")
      .formula("($0 = $1)")
      .kernel(for_values([](const auto& x, const auto& y) { return x == y; }));
  equality_op(registry, "NotEqual", "Whether x ≠ y. NaN differs from everything.")
      .formula("($0 ≠ $1)")
      .kernel(for_values([](const auto& x, const auto& y) { return x != y; }));

  comparison_op(registry, "Less", "Whether x < y.").formula("($0 < $1)").kernel(for_numbers([](auto x, auto y) {
    return x < y;
  }));
  comparison_op(registry, "LessEqual", "Whether x ≤ y.").formula("($0 ≤ $1)").kernel(for_numbers([](auto x, auto y) {
    return x <= y;
  }));
  comparison_op(registry, "Greater", "Whether x > y.").formula("($0 > $1)").kernel(for_numbers([](auto x, auto y) {
    return x > y;
  }));
  comparison_op(registry, "GreaterEqual", "Whether x ≥ y.").formula("($0 ≥ $1)").kernel(for_numbers([](auto x, auto y) {
    return x >= y;
  }));

  float_test_op(registry, "IsNan", "Whether x is NaN.").kernel(for_floats([](auto x) { return std::isnan(x); }));
  float_test_op(registry, "IsInf", "Whether x is ∞ or −∞.").kernel(for_floats([](auto x) { return std::isinf(x); }));
  float_test_op(registry, "IsFinite", "Whether x is neither infinite nor NaN.").kernel(for_floats([](auto x) {
    return std::isfinite(x);
  }));

  predicate_op(registry, "LogicalAnd", "Whether x and y are both true.")
      .signature("x: bool, y: bool", "z: bool")
      .kernel(for_bools([](bool x, bool y) { return x && y; }));
  predicate_op(registry, "LogicalOr", "Whether x or y is true.")
      .signature("x: bool, y: bool", "z: bool")
      .kernel(for_bools([](bool x, bool y) { return x || y; }));
  predicate_op(registry, "LogicalNot", "Whether x is false.")
      .signature("x: bool", "y: bool")
      .kernel(for_bools([](bool x) { return !x; }));
}

}  // namespace gradscope::ops

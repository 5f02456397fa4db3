#pragma once

#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "core/graph/scope.h"
#include "core/ops/source/source.h"
#include "core/runtime/session.h"

// Shorthands for tests that run graphs.
namespace gradscope::running {

using Numbers = std::vector<double>;

inline Tensor floats(const Shape& shape, std::initializer_list<float> elements) { return Tensor::of(shape, elements); }

inline Numbers numbers(const Tensor& tensor) {
  Numbers all;
  all.reserve(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) all.push_back(tensor.number_at(i));
  return all;
}

inline Numbers numbers(Session& session, Output fetch, const std::vector<Feed>& feeds = {}) {
  return numbers(session.run({fetch}, feeds)[0]);
}

/// The code and message of the error that `action` throws, as in `NOT_FOUND: …`.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return cat(name_of(error.code()), ": ", std::string_view(error.what()));
  }
  return "nothing was refused";
}

inline auto Says(const std::string& phrase) { return Catch::Matchers::ContainsSubstring(phrase); }

}  // namespace gradscope::running

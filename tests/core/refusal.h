#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_predicate.hpp>
#include <string_view>

#include "core/base/error.h"

namespace gradscope {

/// Matches an Error with this code whose message has this phrase.
inline auto refusal(Code code, std::string_view phrase) {
  return Catch::Matchers::Predicate<Error>(
      [=](const Error& error) {
        return error.code() == code && std::string_view(error.what()).find(phrase) != std::string_view::npos;
      },
      cat("is ", name_of(code), " and says \"", phrase, "\""));
}

}  // namespace gradscope

#define CHECK_REFUSAL(expression, code, phrase) \
  CHECK_THROWS_MATCHES(expression, ::gradscope::Error, ::gradscope::refusal(::gradscope::Code::code, phrase))

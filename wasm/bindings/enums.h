#pragma once

#include <array>
#include <string_view>

#include "core/diagnosis/check_gradients.h"
#include "core/graph/inspect.h"
#include "core/runtime/profile.h"
#include "core/training/minimize.h"

// These lists give the JavaScript names of the core's enum values, each in the order of its enum. The build generates
// the module's types from them, so the names are written nowhere else.
namespace gradscope::wasm {

/// An array with one name for each value of an enum whose last value is `kLast`.
template <auto kLast>
using NamesUpTo = std::array<std::string_view, static_cast<size_t>(kLast) + 1>;

inline constexpr NamesUpTo<AttrKind::opaque> kAttrKindTags{"integer", "real",   "boolean",  "string", "dtype",
                                                           "shape",   "tensor", "integers", "reals",  "strings",
                                                           "dtypes",  "shapes", "opaque"};
inline constexpr NamesUpTo<Derivative::hessian> kDerivativeNames{"gradient", "jvp", "jacobian", "hessian"};
inline constexpr NamesUpTo<Fate::sparse> kFateNames{"ran", "fused", "folded", "merged", "dropped", "sparse"};
inline constexpr NamesUpTo<NodeKind::op> kNodeKindNames{"input", "variable", "constant", "parameter",
                                                        "call",  "branch",   "loop",     "op"};
inline constexpr NamesUpTo<Optimizer::adam> kOptimizerNames{"sgd", "momentum", "adam"};
inline constexpr NamesUpTo<Verdict::disagrees> kVerdictNames{"agrees", "cannot tell", "disagrees"};

}  // namespace gradscope::wasm

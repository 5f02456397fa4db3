#pragma once

#include <cstddef>
#include <cstdint>

/// Input that passes any limit in this file is refused with RESOURCE_EXHAUSTED.
namespace gradscope::limits {

inline constexpr int64_t kTensorBytes = int64_t{1} << 30;
inline constexpr int64_t kRank = 64;
/// The most nodes in a graph, including the nodes inside functions, loops and branches.
inline constexpr size_t kNodes = 2'000'000;
inline constexpr int64_t kOutputsPerNode = 65'536;
/// The most rows of one tensor that may become items of a list.
inline constexpr int64_t kListItems = 10'000'000;
/// The deepest that functions, loops and branches may be nested. Only nesting recurses, so this bounds the stack.
inline constexpr int kNesting = 64;
/// The most times that a loop is built while the shapes of its variables are worked out; see `build_loop_bodies`.
inline constexpr int kLoopAttempts = 1000;

}  // namespace gradscope::limits

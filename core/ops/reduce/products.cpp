#include "core/ops/reduce/products.h"

#include "core/base/limits.h"
#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {

Output further_along(const Scope& scope, Output x, const Lines& lines, int64_t distance) {
  return roll(scope, x, lines.reverse ? distance : -distance, lines.axis);
}

Output is_last_of_line(const Scope& scope, Output x, const Lines& lines) {
  const Attrs those_ahead{{"exclusive", true}, {"reverse", !lines.reverse}};
  return equal(scope, cumsum(scope, ones_like(scope, x), lines.axis, those_ahead), 0);
}

// This is a parallel scan by recursive doubling. Each round substitutes the equation of r[i + reach] into that of r[i],
// which doubles the reach. A line of unknown length gets enough rounds for the longest that a tensor can hold. Once
// every factor is 0, a round changes nothing.
Output solve_recurrence(const Scope& scope, Output terms, Output factors, const Lines& lines) {
  const auto longest = static_cast<int64_t>(limits::kTensorBytes / size_of(terms.dtype()));
  const int64_t length = lines.length == kUnknown ? longest : lines.length;
  for (int64_t reach = 1; reach < length; reach *= 2) {
    terms = add_v2(scope, terms, product_unless_zero(scope, further_along(scope, terms, lines, reach), factors));
    if (2 * reach < length) factors = product_unless_zero(scope, further_along(scope, factors, lines, reach), factors);
  }
  return terms;
}

Output product_unless_zero(const Scope& scope, Output x, Output y) {
  return (kFloats.contains(x.dtype()) ? mul_no_nan : mul)(scope, x, y);
}

}  // namespace gradscope::ops

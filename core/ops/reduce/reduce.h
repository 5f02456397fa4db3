#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> sum{"Sum"};
inline constexpr Builder<2> mean{"Mean"};
inline constexpr Builder<2> prod{"Prod"};
inline constexpr Builder<2> max{"Max"};
inline constexpr Builder<2> min{"Min"};

inline constexpr Builder<2> cumsum{"Cumsum"};
inline constexpr Builder<2> cumprod{"Cumprod"};

}  // namespace gradscope::ops

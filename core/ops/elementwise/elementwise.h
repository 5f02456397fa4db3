#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> add{"Add"};
inline constexpr Builder<2> add_v2{"AddV2"};
inline constexpr Builder<1> add_n{"AddN"};
inline constexpr Builder<2> sub{"Sub"};
inline constexpr Builder<2> mul{"Mul"};
inline constexpr Builder<2> div{"Div"};
inline constexpr Builder<2> real_div{"RealDiv"};
inline constexpr Builder<2> floor_div{"FloorDiv"};
inline constexpr Builder<2> floor_mod{"FloorMod"};
inline constexpr Builder<2> truncate_div{"TruncateDiv"};
inline constexpr Builder<2> mod{"Mod"};
inline constexpr Builder<1> neg{"Neg"};
inline constexpr Builder<1> square{"Square"};
inline constexpr Builder<2> squared_difference{"SquaredDifference"};
inline constexpr Builder<2> maximum{"Maximum"};
inline constexpr Builder<2> minimum{"Minimum"};
inline constexpr Builder<3> clip_by_value{"ClipByValue"};
inline constexpr Builder<1> abs{"Abs"};
inline constexpr Builder<1> sign{"Sign"};
inline constexpr Builder<1> floor{"Floor"};
inline constexpr Builder<1> ceil{"Ceil"};
inline constexpr Builder<1> round{"Round"};
inline constexpr Builder<1> rint{"Rint"};
inline constexpr Builder<2> div_no_nan{"DivNoNan"};
inline constexpr Builder<2> mul_no_nan{"MulNoNan"};
inline constexpr Builder<2> xlogy{"Xlogy"};
inline constexpr Builder<2> xdivy{"Xdivy"};

inline constexpr Builder<2> pow{"Pow"};
inline constexpr Builder<1> reciprocal{"Reciprocal"};
inline constexpr Builder<1> inv{"Inv"};
inline constexpr Builder<1> sqrt{"Sqrt"};
inline constexpr Builder<1> rsqrt{"Rsqrt"};
inline constexpr Builder<1> exp{"Exp"};
inline constexpr Builder<1> expm1{"Expm1"};
inline constexpr Builder<1> log{"Log"};
inline constexpr Builder<1> log1p{"Log1p"};
inline constexpr Builder<1> erf{"Erf"};
inline constexpr Builder<1> erfc{"Erfc"};
inline constexpr Builder<2> reciprocal_grad{"ReciprocalGrad"};
inline constexpr Builder<2> inv_grad{"InvGrad"};
inline constexpr Builder<2> sqrt_grad{"SqrtGrad"};
inline constexpr Builder<2> rsqrt_grad{"RsqrtGrad"};

inline constexpr Builder<1> sin{"Sin"};
inline constexpr Builder<1> cos{"Cos"};
inline constexpr Builder<1> tan{"Tan"};
inline constexpr Builder<1> asin{"Asin"};
inline constexpr Builder<1> acos{"Acos"};
inline constexpr Builder<1> atan{"Atan"};
inline constexpr Builder<2> atan2{"Atan2"};
inline constexpr Builder<1> sinh{"Sinh"};
inline constexpr Builder<1> cosh{"Cosh"};
inline constexpr Builder<1> asinh{"Asinh"};
inline constexpr Builder<1> acosh{"Acosh"};
inline constexpr Builder<1> atanh{"Atanh"};

inline constexpr Builder<1> tanh{"Tanh"};
inline constexpr Builder<1> sigmoid{"Sigmoid"};
inline constexpr Builder<1> softplus{"Softplus"};
inline constexpr Builder<1> softsign{"Softsign"};
inline constexpr Builder<1> relu{"Relu"};
inline constexpr Builder<1> relu6{"Relu6"};
inline constexpr Builder<1> leaky_relu{"LeakyRelu"};
inline constexpr Builder<1> elu{"Elu"};
inline constexpr Builder<1> selu{"Selu"};
inline constexpr Builder<2> tanh_grad{"TanhGrad"};
inline constexpr Builder<2> sigmoid_grad{"SigmoidGrad"};
inline constexpr Builder<2> softplus_grad{"SoftplusGrad"};
inline constexpr Builder<2> softsign_grad{"SoftsignGrad"};
inline constexpr Builder<2> relu_grad{"ReluGrad"};
inline constexpr Builder<2> relu6_grad{"Relu6Grad"};
inline constexpr Builder<2> leaky_relu_grad{"LeakyReluGrad"};
inline constexpr Builder<2> elu_grad{"EluGrad"};
inline constexpr Builder<2> selu_grad{"SeluGrad"};

inline constexpr Builder<1> is_nan{"IsNan"};
inline constexpr Builder<1> is_inf{"IsInf"};
inline constexpr Builder<1> is_finite{"IsFinite"};
inline constexpr Builder<2> equal{"Equal"};
inline constexpr Builder<2> not_equal{"NotEqual"};
inline constexpr Builder<2> less{"Less"};
inline constexpr Builder<2> less_equal{"LessEqual"};
inline constexpr Builder<2> greater{"Greater"};
inline constexpr Builder<2> greater_equal{"GreaterEqual"};
inline constexpr Builder<2> logical_and{"LogicalAnd"};
inline constexpr Builder<2> logical_or{"LogicalOr"};
inline constexpr Builder<1> logical_not{"LogicalNot"};
inline constexpr Builder<3> select{"Select"};
inline constexpr Builder<3> select_v2{"SelectV2"};

Output cast(const Scope& scope, const Input& x, DType dtype);
inline constexpr Builder<1> zeros_like{"ZerosLike"};
inline constexpr Builder<1> ones_like{"OnesLike"};

}  // namespace gradscope::ops

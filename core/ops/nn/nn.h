#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<1> softmax{"Softmax"};
inline constexpr Builder<1> log_softmax{"LogSoftmax"};
inline constexpr Builder<2, Outputs> softmax_cross_entropy_with_logits{"SoftmaxCrossEntropyWithLogits"};
inline constexpr Builder<2, Outputs> sparse_softmax_cross_entropy_with_logits{"SparseSoftmaxCrossEntropyWithLogits"};
inline constexpr Builder<1> l2_loss{"L2Loss"};

inline constexpr Builder<1> lrn{"LRN"};

inline constexpr Builder<2> bias_add{"BiasAdd"};
inline constexpr Builder<1> bias_add_grad{"BiasAddGrad"};

inline constexpr Builder<5, Outputs> fused_batch_norm{"FusedBatchNorm"};
inline constexpr Builder<5, Outputs> fused_batch_norm_v2{"FusedBatchNormV2"};
inline constexpr Builder<5, Outputs> fused_batch_norm_v3{"FusedBatchNormV3"};
inline constexpr Builder<5, Outputs> fused_batch_norm_grad{"FusedBatchNormGrad"};
inline constexpr Builder<5, Outputs> fused_batch_norm_grad_v2{"FusedBatchNormGradV2"};
inline constexpr Builder<6, Outputs> fused_batch_norm_grad_v3{"FusedBatchNormGradV3"};

}  // namespace gradscope::ops

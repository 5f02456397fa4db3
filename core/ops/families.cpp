#include "core/ops/families.h"

#include <array>

namespace gradscope {
namespace {

/// The families that almost every graph needs come first, since they are defined in this order, on demand.
constexpr std::array kFamilies{
    ops::define_source_ops,        ops::define_arithmetic_ops,   ops::define_zeros_and_ones_ops,
    ops::define_power_ops,         ops::define_division_ops,     ops::define_exponential_ops,
    ops::define_reduction_ops,     ops::define_reshape_ops,      ops::define_measure_ops,
    ops::define_fill_ops,          ops::define_linalg_ops,       ops::define_activation_ops,
    ops::define_check_ops,         ops::define_print_ops,        ops::define_optional_ops,
    ops::define_list_item_ops,     ops::define_list_row_ops,     ops::define_control_ops,
    ops::define_random_ops,        ops::define_optimizer_ops,    ops::define_slice_ops,
    ops::define_strided_slice_ops, ops::define_pad_ops,          ops::define_transpose_ops,
    ops::define_block_ops,         ops::define_diagonal_ops,     ops::define_rearranging_ops,
    ops::define_join_ops,          ops::define_scan_ops,         ops::define_variable_ops,
    ops::define_scatter_ops,       ops::define_gather_ops,       ops::define_segment_ops,
    ops::define_partition_ops,     ops::define_trigonometry_ops, ops::define_piecewise_ops,
    ops::define_guarded_ops,       ops::define_logic_ops,        ops::define_select_ops,
    ops::define_cast_ops,          ops::define_convolution_ops,  ops::define_pooling_ops,
    ops::define_resize_ops,        ops::define_einsum_ops,       ops::define_search_ops,
    ops::define_loss_ops,          ops::define_bias_ops,         ops::define_local_response_ops,
    ops::define_batch_norm_ops,
};

}  // namespace

const Registry& builtin_ops() {
  static const Registry registry = [] {
    Registry ops;
    ops.define_on_demand(kFamilies);
#ifndef __EMSCRIPTEN__
    // A native program may share the registry among threads, so every op is defined now. The wasm defines ops on
    // demand, since its engine compiles each function at first use.
    ops.all();
#endif
    return ops;
  }();
  return registry;
}

}  // namespace gradscope

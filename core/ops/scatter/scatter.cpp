#include "core/ops/scatter/scatter.h"

#include <array>
#include <unordered_set>

#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/scatter/indexing.h"

namespace gradscope::ops {
namespace {

using kernels::Combine;

OpDefiner define_indexed(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc).choice("bad_indices_policy", "|DEFAULT|ERROR|IGNORE", "");
}

// The gradient rules share the helpers below.

/// Copies the node's `bad_indices_policy`, since the gradient must skip the indices that the forward node skips.
Attrs same_policy(const Backward& b) {
  return ignores_bad_indices(b.node()) ? b.node().copy_attrs({"bad_indices_policy"}) : Attrs();
}

/// Converts a scatter's indices to the form that GatherNd takes, in which rank-1 row numbers become a column.
Output as_index_vectors(const Scope& scope, Output indices) {
  if (indices.shape().rank() > 1) return indices;
  if (indices.shape().rank() == 1) return expand_dims(scope, indices, -1);
  // The rank is unknown, so this appends a 1 to the shape and keeps the first max(rank, 2) sizes.
  const Output sizes = shape(scope, indices);
  const Output one = scope.constant(Dims{1}, DType::int32);
  const Output extended = concat_v2(scope, Outputs{sizes, one}, 0);
  const Output kept = maximum(scope, rank(scope, indices), Dims{2});
  return reshape(scope, indices, slice(scope, extended, Dims{0}, kept));
}

/// The rows of `source` that the node, a scatter, writes.
Output written_rows(const Backward& b, Output source) {
  const Output indices = b.input(b.node().def->inputs[0].name == "indices" ? 0 : 1);
  return gather_nd(b.scope, source, as_index_vectors(b.scope, indices), same_policy(b));
}

Output written_rows_of_dy(const Backward& b) { return written_rows(b, b.dy()); }

// GatherNd and ScatterNd are each other's gradient.

Output gather_gradient(const Backward& b) {
  Output indices = b.input(1);
  Output dy = b.dy();
  // A scatter would read a single index vector as row numbers. Adding a batch axis prevents that, at any rank.
  if (!indices.shape().has_rank() || indices.shape().rank() == 1) {
    indices = expand_dims(b.scope, indices, 0);
    dy = expand_dims(b.scope, dy, 0);
  }
  return scatter_nd(b.scope, indices, dy, shape_of(b.scope, b.input(0), indices.dtype()), same_policy(b));
}

/// Gathers the same rows from `source`. Returns nothing if bad indices are skipped, since their zeros have no source.
Output pick_named_rows(const Backward& b, Output source) {
  return ignores_bad_indices(b.node()) ? Output() : gather_nd(b.scope, source, b.input(1));
}

void gather_nd_shape(ShapeContext& c) {
  c.set_shape(selected_shape(c.held_shape(0), c.shape(1), IndexLayout::of_gather(c.shape(1))));
}

void gather_named_rows(KernelContext& k, const Tensor& params) {
  const IndexLayout layout = IndexLayout::of_gather(k.input(1).shape());
  kernels::gather(locate_rows(k.node(), params.shape(), k.input(1), layout), params, k.output());
}

void define_gather(Registry& registry) {
  define_indexed(registry, "GatherNd", "The elements or slices of params that indices name.")
      .signature("params: Tparams, indices: Tindices", "output: Tparams")
      .type("Tparams", kValues)
      .shape(gather_nd_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { gather_named_rows(k, k.input(0)); })
      .gradient(gather_gradient)
      .picks_elements(pick_named_rows);

  registry.define("ResourceGatherNd", "The elements or slices of a variable that indices name.")
      .signature("resource: resource, indices: Tindices", "output: dtype")
      .type("dtype", kValues)
      .shape(gather_nd_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { gather_named_rows(k, k.variable(0).read()); })
      .effect(Effect::reads)
      .gradient(gather_gradient)
      .picks_elements(pick_named_rows);
}

const kernels::Rows& rows_to_write(const KernelContext& k, const Tensor& target, const Tensor& indices) {
  return locate_rows(k.node(), target.shape(), indices, IndexLayout::of_scatter(indices.shape()));
}

void define_scatter_into_zeros(Registry& registry) {
  define_indexed(registry, "ScatterNd", "Zeros of the given shape, with updates added at indices.")
      .signature("indices: Tindices, updates: T, shape: Tindices", "output: T")
      .shape([](ShapeContext& c) {
        const Shape zeros = c.sizes(2);
        check_scatter(zeros, c.shape(0), c.shape(1));
        c.set_shape(zeros);
      })
      .kernel([](KernelContext& k) {
        const kernels::Rows& rows = rows_to_write(k, k.output(), k.input(0));
        fill_zeros(k.output());
        kernels::scatter(Combine::add, rows, k.input(1), k.output());
      })
      .sums_rows({.rows_input = 1,
                  .locate =
                      [](const KernelContext& k, const Shape& result, Tensor& buffer) {
                        return offsets_of(
                            locate_rows(k.node(), result, k.input(0), IndexLayout::of_scatter(k.input(0).shape())),
                            buffer);
                      }})
      .gradient(nullptr, written_rows_of_dy);
}

// The ops below scatter into a copy of a tensor.

/// The shape rule of every scatter whose inputs are a tensor or variable, indices and updates.
void scatter_shape(ShapeContext& c) {
  check_scatter(c.held_shape(0), c.shape(1), c.shape(2));
  if (c.output_count() > 0) c.set_shape(c.held_shape(0));
}

template <Combine kHow>
void scatter_into_copy(KernelContext& k) {
  const kernels::Rows& rows = rows_to_write(k, k.input(0), k.input(1));
  kernels::scatter(kHow, rows, k.input(2), k.output_from(0));
}

/// Returns false only if a scatter's indices are known to name no row twice.
bool may_repeat(Output indices) {
  if (!indices.shape().is_known()) return true;
  const int64_t depth = IndexLayout::of_scatter(indices.shape()).depth;
  if (depth == 0) return true;
  if (indices.shape().size() <= depth) return false;
  const Tensor* values = constant_value(indices);
  if (!values) return true;

  const std::string_view bytes(values->data<char>(), values->bytes());
  const size_t stride = static_cast<size_t>(depth) * size_of(values->dtype());
  std::unordered_set<std::string_view> seen;
  for (size_t start = 0; start < bytes.size(); start += stride) {
    if (!seen.insert(bytes.substr(start, stride)).second) return true;
  }
  return false;
}

Output overwritten_tensor_gradient(const Backward& b) {
  return tensor_scatter_update(b.scope, b.dy(), b.input(1), zeros_like(b.scope, b.input(2)), same_policy(b));
}

/// An update that a later one overwrites gets no gradient. To find such updates, this numbers all of them, scatters the
/// numbers with the same indices, and checks which numbers can be read back.
Output surviving_updates_gradient(const Backward& b) {
  const Output rows = written_rows_of_dy(b);
  if (!may_repeat(b.input(1))) return rows;

  const Scope& s = b.scope;
  const Output updates = b.input(2);
  const Output count = updates.shape().is_known() ? s.constant(updates.shape().size(), DType::int32) : size(s, updates);
  const Output zero = s.constant(0, DType::int32);
  const Output numbers = reshape_like(s, range(s, zero, count, 1), updates);
  const Output blank = fill(s, shape_of(s, b.input(0)), zero);
  const Output survivors = tensor_scatter_update(s, blank, b.input(1), numbers, same_policy(b));
  const Output survived = equal(s, written_rows(b, survivors), numbers);
  return select_v2(s, survived, rows, 0);
}

/// The gradient rule of TensorScatterMin and Max. Old elements and updates that equal the result share dy equally.
Output tied_winners_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const DType dtype = b.output().dtype();
  const Output old_won = cast(s, equal(s, b.input(0), b.output()), dtype);
  const Output update_won = cast(s, equal(s, b.input(2), written_rows(b, b.output())), dtype);
  const Output winners = tensor_scatter_add(s, old_won, b.input(1), update_won, same_policy(b));
  const Output share = div(s, b.dy(), winners);
  return b.wrt == 0 ? mul(s, share, old_won) : mul(s, written_rows(b, share), update_won);
}

void define_tensor_scatters(Registry& registry) {
  const auto define = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    return define_indexed(registry, name, doc)
        .signature("tensor: T, indices: Tindices, updates: T", "output: T")
        .types(kNumbers)
        .shape(scatter_shape)
        .kernel(kernel)
        .overwrites(0);
  };
  define("TensorScatterUpdate", scatter_into_copy<Combine::assign>,
         "A copy of tensor with updates written at indices; at a repeated index the last one wins.")
      .types(kValues)
      .takes_stored_dtypes()
      .gradient(overwritten_tensor_gradient, nullptr, surviving_updates_gradient);
  define("TensorScatterAdd", scatter_into_copy<Combine::add>, "A copy of tensor with updates added at indices.")
      .gradient(pass_dy, nullptr, written_rows_of_dy);
  define("TensorScatterSub", scatter_into_copy<Combine::sub>, "A copy of tensor with updates subtracted at indices.")
      .gradient(pass_dy, nullptr, [](const Backward& b) { return neg(b.scope, written_rows_of_dy(b)); });
  define("TensorScatterMin", scatter_into_copy<Combine::min>,
         "A copy of tensor that takes the updates at indices where they are smaller.")
      .gradient(tied_winners_gradient, nullptr, tied_winners_gradient);
  define("TensorScatterMax", scatter_into_copy<Combine::max>,
         "A copy of tensor that takes the updates at indices where they are larger.")
      .gradient(tied_winners_gradient, nullptr, tied_winners_gradient);
}

// The ops below scatter into a variable, in place.

/// The shape rule of the scatters whose indices are row numbers, and whose updates may be a single scalar.
void row_scatter_shape(ShapeContext& c) {
  const Shape& variable = c.held_shape(0);
  require(variable.rank() != 0, "the variable is a scalar, which has no rows to index");
  const Shape wanted = c.shape(1) + variable.slice(1);
  require(c.shape(2).rank() == 0 || wanted.compatible_with(c.shape(2)),
          "Must have updates.shape = indices.shape + params.shape[1:] or updates.shape = [], got updates.shape ",
          c.shape(2), "; updates should be ", wanted);
  if (c.output_count() > 0) c.set_shape(variable);
}

void scatter_rows(KernelContext& k, Combine how) {
  Variable& variable = k.variable(0);
  const kernels::Rows& rows = locate_along(variable.read().shape(), 0, k.input(1));
  Tensor updates = k.input(2);
  if (updates.rank() == 0) {
    updates = Tensor(updates.dtype(), k.input(1).shape() + variable.shape().slice(1));
    kernels::copy_broadcast(k.input(2), updates);
  }
  kernels::scatter(how, rows, updates, variable.write());
}

enum class IndexKind : uint8_t { row_number, coordinates };

template <Combine kHow>
void scatter_into_variable(KernelContext& k) {
  if (parameters_of<IndexKind>(k.node()) == IndexKind::row_number) {
    scatter_rows(k, kHow);
    return;
  }
  Variable& variable = k.variable(0);
  const kernels::Rows& rows = rows_to_write(k, variable.read(), k.input(1));
  kernels::scatter(kHow, rows, k.input(2), variable.write());
}

void define_variable_scatters(Registry& registry) {
  struct Variant {
    std::string_view suffix;
    Kernel kernel;
    std::string_view doc;
    bool has_resource_nd_form = true;
  };
  static constexpr auto kVariants = std::to_array<Variant>({
      {"Update", scatter_into_variable<Combine::assign>,
       "Writes updates into a variable at indices; at a repeated index the last one wins."},
      {"Add", scatter_into_variable<Combine::add>, "Adds updates to a variable at indices."},
      {"Sub", scatter_into_variable<Combine::sub>, "Subtracts updates from a variable at indices."},
      {"Mul", scatter_into_variable<Combine::mul>, "Multiplies a variable by updates at indices.", false},
      {"Div", scatter_into_variable<Combine::div>, "Divides a variable by updates at indices.", false},
      {"Min", scatter_into_variable<Combine::min>, "Lowers a variable to the updates at indices that are smaller."},
      {"Max", scatter_into_variable<Combine::max>, "Raises a variable to the updates at indices that are larger."},
  });
  for (const Variant& variant : kVariants) {
    const bool assigns = variant.suffix == "Update";
    const DTypeSet types = assigns ? kValues : kNumbers;
    const auto in_place = [&](OpDefiner op, IndexKind kind) {
      return op.parameters(kind)
          .shape(kind == IndexKind::row_number ? row_scatter_shape : scatter_shape)
          .kernel(variant.kernel)
          .takes_stored_dtypes(assigns)
          .streams(2)
          .effect(Effect::writes)
          .no_gradient("it changes a variable in place; the TensorScatter ops work on values, and have one");
    };
    const std::string row_doc = cat(variant.doc, " Each index is a row number.");
    in_place(registry.define(cat("Scatter", variant.suffix), row_doc), IndexKind::row_number)
        .signature("ref: ref T, indices: Tindices, updates: T", "output_ref: ref T")
        .types(types)
        .flag("use_locking", assigns);
    in_place(registry.define(cat("ResourceScatter", variant.suffix), row_doc), IndexKind::row_number)
        .signature("resource: resource, indices: Tindices, updates: dtype", "")
        .type("dtype", types);
    in_place(define_indexed(registry, cat("ScatterNd", variant.suffix), variant.doc), IndexKind::coordinates)
        .signature("ref: ref T, indices: Tindices, updates: T", "output_ref: ref T")
        .types(types)
        .flag("use_locking", assigns);
    if (!variant.has_resource_nd_form) continue;
    in_place(define_indexed(registry, cat("ResourceScatterNd", variant.suffix), variant.doc), IndexKind::coordinates)
        .signature("ref: resource, indices: Tindices, updates: T", "")
        .types(types)
        .flag("use_locking", true);
  }
}

}  // namespace

void define_scatter_ops(Registry& registry) {
  define_gather(registry);
  define_scatter_into_zeros(registry);
  define_tensor_scatters(registry);
  define_variable_scatters(registry);
}

}  // namespace gradscope::ops

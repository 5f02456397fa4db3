#include "core/export/onnx/ops/families.h"

#include <array>
#include <numeric>

#include "core/graph/op_def.h"

namespace gradscope::onnx_export {
namespace {

ExportTable helpers() {
  static constexpr auto kHelpers = std::to_array<ExportEntry>({
      {"i64", "Cast<to=7>($0)"},
      {"own", "Cast<to=@T>($0)"},
      {"flat", "Reshape($0, [-1])"},
      {"vector", "flat(i64($0))"},
      {"scalar", "Reshape($0, [])"},
      {"reshape", "Reshape<allowzero=1>($0, $1)"},
      {"join", "Concat<axis=0>($0, $1)"},
      {"iota", "Range(#0, scalar(i64($0)), #1)"},
      {"column", "Unsqueeze($0, [-1])"},
      {"count", "ReduceProd<keepdims=1>($0)"},
      {"found", "flat(NonZero($0))"},
      // Gives a tensor of shape $0 in which each element is its own flat index.
      {"positions", "reshape(iota(count($0)), $0)"},
      // Gives zeros of shape $0, with the elements of $2 added at the flat indices $1.
      {"add_at", "reshape(ScatterElements<reduction=add>(Expand(0, count($0)), flat($1), flat($2)), $0)"},
  });
  return kHelpers;
}

bool is_listed(std::string_view names, std::string_view name) {
  for (size_t at = names.find(name); at != std::string_view::npos; at = names.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || names[at - 1] == ' ') && (end == names.size() || names[end] == ' ')) return true;
  }
  return false;
}

}  // namespace

NodeExport::NodeExport(const Selection& selection, const Node& node) : selection_(selection), node_(node) {
  for (const AttrDef& declared : node.def->attrs) {
    if (const Attr* given = node.find_attr(declared.name)) settings_.set(declared.name, *given);
  }
  const Spec& result = node.outputs[0];
  settings_.set("T", kHandles.contains(result.dtype) ? result.held_dtype : result.dtype);
  set("far", kFar);
}

Shape NodeExport::shape(size_t input) const { return gradient_spec(node_.inputs[input]).shape; }

int64_t NodeExport::rank(size_t input) const {
  require(shape(input).has_rank(), "the rank of its input ", input, " must be known before the run");
  return shape(input).rank();
}

Dims NodeExport::integers(size_t input) const {
  require(is_known(input), "its input ", input, " must be known before the run");
  return selection_.value(node_.inputs[input])->integers();
}

int64_t NodeExport::integer(size_t input) const {
  const Dims all = integers(input);
  require(all.size() == 1, "its input ", input, " must be one number");
  return all[0];
}

bool NodeExport::flag(std::string_view name) const { return node_.find_attr(name) && node_.attr<bool>(name); }

void NodeExport::set(std::string_view name, int64_t value) { settings_.set(name, value); }
void NodeExport::set(std::string_view name, const Dims& value) { settings_.set(name, value); }
void NodeExport::set(std::string_view name, const char* value) { settings_.set(name, std::string(value)); }
void NodeExport::set_scalar(std::string_view name, double value) { settings_.set(name, Value(value).as(dtype())); }

void NodeExport::append(std::string_view name, int64_t value) {
  Dims list = is_set(name) ? *settings_.find(name)->get_if<Dims>() : Dims();
  list.push_back(value);
  set(name, list);
}

const ExportEntry* find_entry(std::string_view name) {
  for (const ExportTable table : {helpers(), elementwise_ops(), array_ops(), reduction_ops(), network_ops(),
                                  image_ops(), scatter_ops(), list_ops()}) {
    for (const ExportEntry& entry : table) {
      if (is_listed(entry.names, name)) return &entry;
    }
  }
  return nullptr;
}

Names translate(ModelBuilder& model, const Selection& selection, const Node& node, const Names& inputs) {
  const ExportEntry* entry = std::isupper(node.op[0]) != 0 ? find_entry(node.op) : nullptr;
  require(entry != nullptr, "ONNX has no ops that do the same");
  if (!entry->pattern && !entry->choose) return model.add(node.op, inputs);
  NodeExport translation(selection, node);
  const std::string chosen = entry->choose ? entry->choose(translation) : "";
  return expand(model, chosen.empty() ? entry->pattern : chosen, inputs, translation.settings());
}

Dims ones(int64_t count) {
  Dims all(static_cast<size_t>(std::max<int64_t>(count, 0)), 1);
  return all;
}

Dims count_up(int64_t begin, int64_t end) {
  Dims numbers = ones(end - begin);
  std::iota(numbers.begin(), numbers.end(), begin);
  return numbers;
}

Dims moving_axis(int64_t rank, int64_t from, int64_t to) {
  Dims order = count_up(0, rank);
  std::erase(order, from);
  order.insert(order.begin() + static_cast<ptrdiff_t>(to), from);
  return order;
}

}  // namespace gradscope::onnx_export

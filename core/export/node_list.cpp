#include "core/export/node_list.h"

#include <algorithm>

#include "core/graph/bodies.h"
#include "core/ops/list/list.h"

namespace gradscope {

std::string UniqueNames::take(const std::string& base) {
  std::string name = base;
  for (size_t suffix = 1; !taken_.insert(name).second; ++suffix) name = cat(base, "_", suffix);
  return name;
}

NodeList::NodeList(const Graph& graph, const Body* body, const ExposedTensors& exposed)
    : body_(body), exposed_(exposed) {
  for (const Node* node : body ? body->nodes : graph.nodes()) names_.reserve(name_of(*node));
}

std::string NodeList::add_argument(Output tensor) {
  const bool is_param = tensor.node->inside == body_;
  std::string name = is_param ? name_of(*tensor.node) : take_name("captured");
  spell_as(tensor, name);
  return name;
}

std::string NodeList::spell_output(const Node& node, int index) const {
  if (!body_) return index == 0 ? node.name : cat(node.name, ":", index);
  auto rest = static_cast<size_t>(index);
  const bool keeps_op = node.file && exposed_.of(node).empty();
  if (keeps_op && rest < node.file->output_names.size()) return cat(name_of(node), ":", node.file->output_names[rest]);
  if (node.def && node.bodies.empty()) {
    for (const ArgDef& output : node.def->outputs) {
      const size_t count = output.is_list() && !node.unsupported.empty() ? rest + 1 : count_of(output, node);
      if (rest < count) return cat(name_of(node), ":", output.name, ":", rest);
      rest -= count;
    }
  }
  return cat(name_of(node), ":output:", index);
}

std::string NodeList::spell(Output tensor) const {
  if (const auto found = spellings_.find(tensor); found != spellings_.end()) return found->second;
  const Node& holder = *outermost_in(body_, *tensor.node);
  return spell_output(holder, &holder == tensor.node ? tensor.index : exposed_.output_index(holder, tensor));
}

std::vector<std::string> NodeList::spell_inputs(const Node& node) const {
  std::vector<std::string> inputs;
  inputs.reserve(node.inputs.size());
  for (const Output input : node.inputs) inputs.push_back(spell(input));
  for (const Node* control : node.control_inputs) {
    // A control input from outside the body is skipped, because the body's owner already waits for it.
    const Node* holder = outermost_in(body_, *control);
    if (!holder || holder == &node) continue;
    std::string spelling = "^" + name_of(*holder);
    if (std::ranges::count(inputs, spelling) == 0) inputs.push_back(std::move(spelling));
  }
  return inputs;
}

std::string NodeList::add(const std::string& name, std::string op, std::vector<std::string> inputs, Attrs attrs,
                          std::string_view output) {
  nodes_.push_back(
      {.name = take_name(name), .op = std::move(op), .inputs = std::move(inputs), .attrs = std::move(attrs)});
  return body_ ? cat(nodes_.back().name, ":", output, ":0") : nodes_.back().name;
}

std::string NodeList::add_empty_list(const std::string& name, const Spec& item) {
  const auto constant = [&](std::string_view part, const Input& value) {
    const Attrs attrs{{"dtype", DType::int32}, {"value", value.value()->as(DType::int32)}};
    return add(join_path(name, part), "Const", {}, attrs, "output");
  };
  const std::string sizes = constant("element_shape", ops::element_shape_input(item.shape));
  const std::string no_limit = constant("max_num_elements", -1);
  return add(name, "EmptyTensorList", {sizes, no_limit}, {{"element_dtype", item.dtype}, {"shape_type", DType::int32}},
             "handle");
}

std::string NodeList::add_push(const std::string& name, const std::string& list, const std::string& value,
                               const Spec& item) {
  return add(name, "TensorListPushBack", {list, value}, {{"element_dtype", item.dtype}}, "output_handle");
}

}  // namespace gradscope

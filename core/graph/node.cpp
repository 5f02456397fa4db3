#include "core/graph/node.h"

#include "core/base/variable.h"
#include "core/graph/graph.h"

namespace gradscope {

Spec spec_of(const Tensor& tensor) {
  if (tensor.dtype() != DType::resource) return {.dtype = tensor.dtype(), .shape = tensor.shape()};
  const Variable& variable = Variable::of(tensor);
  return {.dtype = DType::resource, .shape = {}, .held_dtype = variable.dtype(), .held_shape = variable.shape()};
}

std::string Output::name() const { return cat(node->name, ":", index); }

const Node* Node::hidden_owner() const {
  const Node* source = file && !inputs.empty() ? inputs[0].node : nullptr;
  return source && source->replaces && !source->inside ? source : nullptr;
}

Output Output::shown() const {
  if (!node || !node->replaces) return *this;
  return {node->replaces, node->bodies.empty() ? index : 0};
}

std::string_view Node::local_name() const {
  const bool is_under_path = inside && name.starts_with(inside->path + "/");
  return std::string_view(name).substr(is_under_path ? inside->path.size() + 1 : 0);
}

void append_to(std::string& text, Output output) { text += output.index == 0 ? output.node->name : output.name(); }

Output Node::output(int index) const {
  if (index < 0 || index >= std::ssize(outputs)) {
    refuse(Code::invalid_argument, "it has ", outputs.size(), " outputs, so no output ", index,
           outputs.empty() ? "; use it as a target or a control dependency" : "");
  }
  return {this, index};
}

Outputs Node::all_outputs() const {
  Outputs all;
  all.reserve(outputs.size());
  for (int i = 0; i < std::ssize(outputs); ++i) all.push_back({this, i});
  return all;
}

std::vector<std::string> Node::input_names() const {
  if (file) return file->inputs;
  std::vector<std::string> names;
  names.reserve(inputs.size() + control_inputs.size());
  for (const Output input : inputs) names.push_back(cat(input));
  for (const Node* control : control_inputs) names.push_back("^" + control->name);
  return names;
}

const Attr* Node::find_attr(std::string_view key) const {
  if (const Attr* given = attrs.find(key)) return given;
  const AttrDef* declared = def ? def->find_attr(key) : nullptr;
  return declared && declared->default_value ? &*declared->default_value : nullptr;
}

Attrs Node::copy_attrs(std::initializer_list<std::string_view> keys) const {
  Attrs copy;
  for (const std::string_view key : keys) {
    if (const Attr* given = attrs.find(key)) copy.set(key, *given);
  }
  return copy;
}

void Node::refuse_attr(std::string_view key) const {
  refuse(Code::invalid_argument, "attribute '", key, "' is missing or of the wrong kind");
}

void Node::throw_blamed(Code code, std::initializer_list<MessagePart> message) const {
  Error error(code, concatenate(message));
  error.blame(shown().name, shown().op);
  throw Error(std::move(error));
}

Spec gradient_spec(Output tensor) {
  const Spec& spec = tensor.spec();
  return spec.dtype == DType::resource ? Spec{.dtype = spec.held_dtype, .shape = spec.held_shape} : spec;
}

const Tensor* constant_value(Output output) {
  const Node& node = *output.node;
  if (node.op != "Const" || !node.unsupported.empty() || !node.graph->infers_shapes()) return nullptr;
  node.graph->mark_value_relied_on(node);
  return &node.attr<Tensor>("value");
}

}  // namespace gradscope

#include "core/graph/cloner.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

/// TensorFlow's own notes, such as `_output_shapes` and `_class`, are about the original's place in its file.
Attrs portable_attrs(const Node& node) {
  Attrs attrs;
  for (const auto& [name, value] : node.attrs) {
    if (node.def ? node.def->find_attr(name) != nullptr : !name.starts_with('_')) attrs.set(name, value);
  }
  // A file's Exit or Merge runs as an IdentityN, whose T is a list.
  if (node.def && node.def->name == "IdentityN") {
    std::vector<DType> dtypes;
    std::ranges::transform(node.inputs, std::back_inserter(dtypes), &Output::dtype);
    attrs.set("T", std::move(dtypes));
  }
  return attrs;
}

}  // namespace

std::string_view base_name(const Node& node) {
  const std::string_view last = std::string_view(node.name).substr(node.name.rfind('/') + 1);
  return is_legal_name(last) ? last : "node";
}

Cloner::Cloner(const Scope& into, Region region, Policy policy)
    : into_(into), region_(std::move(region)), policy_(std::move(policy)) {}

bool Cloner::is_to_copy(Output tensor) const { return !outputs_.contains(tensor) && is_to_copy(*tensor.node); }

bool Cloner::is_to_copy(const Node& node) const { return !nodes_.contains(&node) && region_(node); }

Output Cloner::copy(Output original) {
  if (const auto found = outputs_.find(original); found != outputs_.end()) return found->second;
  if (!region_(*original.node)) return outer_ ? outer_->copy(original) : original;
  copy_with_sources(*original.node);
  const auto mapped = outputs_.find(original);
  return mapped == outputs_.end() ? Output{nodes_[original.node], original.index} : mapped->second;
}

const Node* Cloner::copy(const Node& original) {
  if (outputs_.contains({&original, 0})) return nullptr;
  if (!region_(original)) return outer_ ? outer_->copy(original) : &original;
  copy_with_sources(original);
  return nodes_[&original];
}

Outputs Cloner::copy(const Outputs& originals) {
  Outputs copies = originals;
  for (Output& each : copies) each = copy(each);
  return copies;
}

void Cloner::copy_with_sources(const Node& goal) {
  std::unordered_set<const Node*> started;
  for (Nodes waiting{&goal}; !waiting.empty();) {
    const Node& node = *waiting.back();
    const size_t before = waiting.size();
    if (!nodes_.contains(&node)) {
      for (const Node* control : node.control_inputs) {
        if (policy_.keeps_effects && is_to_copy(*control) && !outputs_.contains({control, 0}))
          waiting.push_back(control);
      }
      for (const Output input : std::views::reverse(node.inputs)) {
        if (is_to_copy(input)) waiting.push_back(input.node);
      }
    }
    if (waiting.size() == before) {
      if (!nodes_.contains(&node)) nodes_[&node] = &copy_alone(node);
      waiting.pop_back();
    } else if (!started.insert(&node).second) {
      node.refuse(Code::invalid_argument, "it lies on a cycle that is not a loop");
    }
  }
}

const Node& Cloner::copy_alone(const Node& original) {
  Nodes controls;
  for (const Node* control : policy_.keeps_effects ? original.control_inputs : Nodes()) {
    if (const Node* copy = this->copy(*control)) controls.push_back(copy);
  }
  const Scope scope =
      policy_.place(into_, original).with_control_dependencies(controls).with_op_name(base_name(original));

  const Node* copy = nullptr;
  if (original.bodies.empty()) {
    Node draft;
    draft.op = original.def ? original.def->name : original.op;
    draft.def = original.def;
    draft.inputs = this->copy(original.inputs);
    draft.outputs = original.outputs;
    draft.attrs = portable_attrs(original);
    draft.unsupported = original.unsupported;
    draft.pinned = original.pinned;
    draft.writes = original.writes;
    copy = &scope.adopt(std::move(draft), original.op);
  } else {
    copy = &copy_owner(scope, original);
  }
  if (policy_.stands_for_original) into_.graph().edit(*copy).stands_for = &original.shown();
  return *copy;
}

const Node& Cloner::copy_owner(const Scope& scope, const Node& original) {
  const auto [parts, last] = scope.composite_op_scopes("");
  Outputs operands(original.inputs.begin(), original.inputs.begin() + static_cast<ptrdiff_t>(first_capture(original)));
  Bodies bodies;
  for (const auto& body : original.bodies) {
    BodyBuilder builder(parts, body->role, body_path(parts.path(), body->role));
    Cloner inner(builder.scope(), [&](const Node& node) { return node.inside == body.get(); }, policy_);
    inner.outer_ = this;
    for (const Output param : body->params) inner.map(param, builder.add_param(param.spec(), base_name(*param.node)));
    for (const Node* effect : policy_.keeps_effects ? body->effects : Nodes()) inner.copy_with_sources(*effect);
    bodies.push_back(builder.finish(inner.copy(body->results)));
  }
  const Node& owner = add_owner(last, original.def->name, copy(operands), std::move(bodies));
  // The copy may capture other tensors than the original, so what a loop hands through is taken from its source.
  for (size_t i = first_capture(original); original.def->control == Control::loop && i < original.inputs.size(); ++i) {
    map({&original, static_cast<int>(i)}, copy(original.inputs[i]));
  }
  return owner;
}

}  // namespace gradscope

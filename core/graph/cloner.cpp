#include "core/graph/cloner.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "core/graph/bodies.h"
#include "core/graph/variables.h"

namespace gradscope {
namespace {

/// Returns the attributes that a copy keeps. TensorFlow's own notes, such as `_output_shapes` and `_class`, are left
/// out, because they describe the original's place in its file.
Attrs portable_attrs(const Node& node) {
  Attrs attrs;
  for (const auto& [name, value] : node.attrs) {
    const bool is_declared = node.def ? node.def->find_attr(name) != nullptr : !name.starts_with('_');
    if (is_declared || name == kGradientOpType) attrs.set(name, value);
  }
  // A file's node that passes on the results of a hidden owner runs as an IdentityN, whose T is a list.
  if (node.def && node.def->name == "IdentityN") {
    std::vector<DType> dtypes;
    std::ranges::transform(node.inputs, std::back_inserter(dtypes), &Output::dtype);
    attrs.set("T", std::move(dtypes));
  }
  return attrs;
}

}  // namespace

Cloner::Cloner(const Scope& into, Region region, Policy policy)
    : into_(into), region_(std::move(region)), policy_(std::move(policy)) {}

/// Returns the node that must be copied for `node` to have a copy: `node` itself, or an owner that it lies in. Returns
/// null if `node` is copied already, or lies outside the region.
const Node* Cloner::still_to_copy(const Node& node) const {
  if (nodes_.contains(&node)) return nullptr;
  for (const Node* each = &node; each; each = each->inside ? each->inside->owner : nullptr) {
    const bool is_in_open_body = std::ranges::count(open_bodies_, each->inside) > 0;
    if (is_in_open_body || region_(*each)) return nodes_.contains(each) ? nullptr : each;
  }
  return nullptr;
}

Output Cloner::copy(Output original) {
  if (const Node* goal = outputs_.contains(original) ? nullptr : still_to_copy(*original.node))
    copy_with_sources(*goal);
  if (const auto mapped = outputs_.find(original); mapped != outputs_.end()) return mapped->second;
  const auto copied = nodes_.find(original.node);
  return copied == nodes_.end() ? original : Output{copied->second, original.index};
}

const Node* Cloner::copy(const Node& original) {
  if (outputs_.contains({&original, 0})) return nullptr;
  if (const Node* goal = still_to_copy(original)) copy_with_sources(*goal);
  const auto copied = nodes_.find(&original);
  return copied == nodes_.end() ? &original : copied->second;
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
    const auto wait_for = [&](Output source) {
      if (const Node* next = outputs_.contains(source) ? nullptr : still_to_copy(*source.node)) waiting.push_back(next);
    };
    if (!nodes_.contains(&node)) {
      for (const Node* control : node.control_inputs) wait_for({control, 0});
      std::ranges::for_each(std::views::reverse(node.inputs), wait_for);
    }
    if (waiting.size() == before) {
      if (!nodes_.contains(&node)) nodes_[&node] = &copy_alone(node);
      waiting.pop_back();
    } else if (!started.insert(&node).second) {
      node.refuse(Code::invalid_argument, "it lies on a cycle that is not a loop");
    }
  }
  if (open_bodies_.empty()) copy_custom_gradients();
}

/// Gives each copied node its original's custom gradient. The gradient's body is shared, and its captures are copied.
void Cloner::copy_custom_gradients() {
  for (const Node* original : std::exchange(with_custom_gradient_, {})) {
    auto gradient = std::make_unique<CustomGradient>(*original->custom_gradient);
    gradient->captures = copy(gradient->captures);
    Node& copied = into_.graph().edit(*nodes_.at(original));
    gradient->dxs.resize(copied.inputs.size());
    copied.custom_gradient = std::move(gradient);
  }
}

const Node& Cloner::copy_alone(const Node& original) {
  Nodes controls;
  for (const Node* control : original.control_inputs) {
    if (const Node* copy = this->copy(*control)) controls.push_back(copy);
  }
  const Scope scope =
      policy_.place(into_, original).with_control_dependencies(controls).with_op_name(last_name_part(original.name));

  const Node* copy = nullptr;
  if (is_saved_values(original)) {
    copy = saved_values(into_, this->copy(original.inputs[0])).node;
  } else if (original.bodies.empty()) {
    Node draft;
    draft.op = original.def ? original.def->name : original.op;
    draft.def = original.def;
    draft.inputs = this->copy(original.inputs);
    draft.outputs = original.outputs;
    draft.attrs = portable_attrs(original);
    draft.unsupported = original.unsupported;
    draft.value_is_relied_on = original.value_is_relied_on;
    draft.writes = original.writes;
    copy = &scope.add_unchecked(std::move(draft), original.op);
  } else {
    copy = &copy_owner(scope, original);
  }
  if (policy_.replaces_original) into_.graph().edit(*copy).replaces = &original.shown();
  if (original.custom_gradient) with_custom_gradient_.push_back(&original);
  return *copy;
}

const Node& Cloner::copy_owner(const Scope& scope, const Node& original) {
  const auto [parts, last] = scope.composite_op_scopes("");
  Outputs operands(original.inputs.begin(), original.inputs.begin() + static_cast<ptrdiff_t>(first_capture(original)));
  const Scope around = into_;
  Bodies bodies;
  for (const auto& body : original.bodies) {
    BodyBuilder builder(parts, body->role, body_path(parts.path(), body->role));
    into_ = builder.scope();
    open_bodies_.push_back(body.get());
    for (const Output param : body->params) {
      map(param, builder.add_param(param.spec(), last_name_part(param.node->name), is_ref(param)));
    }
    for (const Node* node : body->nodes) copy(*node);
    bodies.push_back(builder.finish(copy(body->results)));
    open_bodies_.pop_back();
  }
  into_ = around;
  const Node& owner = add_owner(last, original.def->name, copy(operands), std::move(bodies));
  // The copy may capture other tensors than the original, so what a loop passes through is taken from its source.
  for (size_t i = first_capture(original); original.def->control == Control::loop && i < original.inputs.size(); ++i) {
    map({&original, static_cast<int>(i)}, copy(original.inputs[i]));
  }
  return owner;
}

}  // namespace gradscope

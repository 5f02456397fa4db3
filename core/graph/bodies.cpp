#include "core/graph/bodies.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/limits.h"
#include "core/graph/infer.h"
#include "core/graph/variables.h"

namespace gradscope {
namespace {

std::shared_ptr<Body> open_body(const Scope& around, std::string role, std::string path) {
  int depth = 1;
  for (const Body* outer = around.body(); outer; outer = outer->parent) ++depth;
  if (depth > limits::kNesting) {
    fail(Code::resource_exhausted, "functions, loops and branches are nested past the limit of ", limits::kNesting);
  }
  auto body = std::make_shared<Body>();
  body->role = std::move(role);
  body->path = std::move(path);
  body->parent = around.body();
  return body;
}

std::vector<DType> dtypes_of(std::span<const Output> tensors) {
  std::vector<DType> dtypes;
  for (const Output tensor : tensors) dtypes.push_back(tensor.dtype());
  return dtypes;
}

/// If a tensor in one of the owner's bodies is just an input of the owner, passed on unchanged, returns its position.
std::optional<size_t> owner_input(const Node& owner, const Body& body, Output tensor) {
  while (is_within(tensor.node->inside, &body)) {
    if (const auto param = param_position(tensor); param && tensor.node->inside == &body) {
      const size_t input = first_operand(owner) + *param;
      return is_ref(owner.inputs[input]) && !is_ref(tensor) ? std::nullopt : std::optional(input);
    }
    tensor = passed_from(tensor);
    if (!tensor) return std::nullopt;
  }
  const auto captures = std::span(owner.inputs).subspan(first_capture(owner));
  return first_capture(owner) + static_cast<size_t>(std::ranges::find(captures, tensor) - captures.begin());
}

std::optional<size_t> find_passed_input(const Node& owner, size_t output) {
  const bool is_loop = owner.def->control == Control::loop;
  if (is_loop && output >= first_capture(owner)) return output;
  const Body& last = *owner.bodies.back();
  const auto input = owner_input(owner, last, last.results[output]);
  if (is_loop) return input == output ? input : std::nullopt;
  const auto agrees = [&](const auto& body) { return input == owner_input(owner, *body, body->results[output]); };
  return std::ranges::all_of(owner.bodies, agrees) ? input : std::nullopt;
}

/// Sets `follows_write` on every node in the owner's bodies, since they run after every write that the owner follows.
void mark_after_write(const Node& owner) {
  for (const auto& body : owner.bodies) {
    for (const Node* node : body->nodes) {
      const_cast<Node*>(node)->follows_write = true;
      mark_after_write(*node);
    }
  }
}

void derive_outputs(Node& owner) {
  const Body& last = *owner.bodies.back();
  std::vector<Spec> outputs;
  if (owner.def->control == Control::loop) {
    for (const Output param : last.params) outputs.push_back(param.spec());
    for (const Output capture : std::span(owner.inputs).subspan(outputs.size())) outputs.push_back(capture.spec());
  } else {
    for (size_t i = 0; i < last.results.size(); ++i) {
      Spec& output = outputs.emplace_back(last.results[i].spec());
      for (const auto& body : owner.bodies) output = relax(body->results[i].spec(), output);
    }
  }
  owner.outputs = std::move(outputs);
  for (size_t i = 0; i < owner.outputs.size(); ++i) {
    owner.passed_inputs.push_back(find_passed_input(owner, i));
    // A plan tells variables apart by where their handles come from.
    const bool is_loop_variable = owner.def->control == Control::loop && i < last.params.size();
    const bool is_handle = is_variable(is_loop_variable ? last.params[i] : Output{&owner, static_cast<int>(i)});
    require(!is_handle || owner.passed_inputs[i], "result ", i,
            " is a variable's handle that varies; return the variable's value instead");
  }
}

}  // namespace

BodyBuilder::BodyBuilder(const Scope& around, std::string role, std::string path)
    : body_(open_body(around, std::move(role), std::move(path))), scope_(around.inside(*body_)) {}

Output BodyBuilder::add_param(const Spec& spec, std::string_view name, bool is_ref) {
  Node param;
  param.op = "_Arg";
  param.def = &scope_.graph().ops().get(is_ref ? "_RefArg" : "_Arg");
  param.attrs = {{"T", spec.dtype}, {"index", std::ssize(body_->params) + int64_t{0}}};
  param.outputs = {spec};
  return body_->params.emplace_back(scope_.add_unchecked(std::move(param), name).output());
}

std::shared_ptr<Body> BodyBuilder::finish(const Outputs& results) {
  for (const Output result : results) {
    const Output tensor = scope_.visible(result);
    const bool needs_read = is_ref(tensor) && !param_position(tensor);
    body_->results.push_back(needs_read ? add_explicit_read(scope_, tensor, {}, {}) : tensor);
  }
  const auto has_effects = [](const auto& body) { return !body->effects.empty(); };
  for (const Node* node : body_->nodes) {
    const bool asserts = node->def && node->def->effect == Effect::asserts;
    if (node->writes || asserts || std::ranges::any_of(node->bodies, has_effects)) body_->effects.push_back(node);
  }
  body_->is_open = false;
  return body_;
}

void attach_bodies(Node& owner, Bodies bodies) {
  owner.bodies = std::move(bodies);
  for (const auto& body : owner.bodies) body->owner = &owner;
  derive_outputs(owner);
  for (const auto& body : owner.bodies) owner.writes = owner.writes || std::ranges::any_of(body->nodes, &Node::writes);
  note_order_after_writes(owner);
  if (owner.follows_write) mark_after_write(owner);
}

const Node& add_owner(const Scope& scope, std::string_view op, Outputs operands, Bodies bodies) {
  Node draft;
  draft.op = op;
  draft.def = &scope.graph().ops().get(op);
  draft.inputs = std::move(operands);
  for (const Output capture : captures_of(bodies)) draft.inputs.push_back(capture);
  for (const auto& body : bodies) {
    for (const Node* node : body->nodes) {
      for (const Node* control : node->control_inputs) {
        if (!is_within(control->inside, body.get())) draft.control_inputs.push_back(control);
      }
    }
  }

  Node& owner = scope.add_unchecked(std::move(draft), op);
  attach_bodies(owner, std::move(bodies));
  const std::vector<DType> dtypes = dtypes_of(std::span(owner.inputs).subspan(first_operand(owner)));
  owner.attrs.set(owner.def->inputs.back().type_attr, dtypes);
  owner.attrs.set(owner.def->outputs.back().type_attr, dtypes_of(owner.all_outputs()));
  if (owner.def->find_attr("Tcond")) owner.attrs.set("Tcond", owner.inputs[0].dtype());
  return owner;
}

Spec relax(const Spec& a, const Spec& b) {
  return {.dtype = a.dtype,
          .shape = relax(a.shape, b.shape),
          .held_dtype = a.held_dtype == b.held_dtype ? a.held_dtype : DType::unknown,
          .held_shape = relax(a.held_shape, b.held_shape)};
}

size_t first_operand(const Node& owner) { return owner.def->control == Control::branch ? 1 : 0; }

size_t first_capture(const Node& owner) { return first_operand(owner) + owner.bodies[0]->params.size(); }

std::optional<size_t> param_position(Output tensor) {
  const Node& node = *tensor.node;
  if (!node.inside || node.file || node.op != "_Arg") return std::nullopt;
  return static_cast<size_t>(node.attr<int64_t>("index"));
}

Output param_operand(Output tensor) {
  const auto position = param_position(tensor);
  const Body* body = tensor.node->inside;
  if (!position || !body->owner || body->role == "gradient") return {};
  return body->owner->inputs[first_operand(*body->owner) + *position];
}

Outputs captures_of(const Bodies& bodies) {
  Outputs captures;
  std::unordered_set<Output> seen;
  for (const auto& body : bodies) {
    const auto capture = [&](Output tensor) {
      if (!is_within(tensor.node->inside, body.get()) && seen.insert(tensor).second) captures.push_back(tensor);
    };
    for (const Node* node : body->nodes) std::ranges::for_each(node->inputs, capture);
    std::ranges::for_each(body->results, capture);
  }
  return captures;
}

bool is_within(const Body* body, const Body* around) {
  while (body && body != around) body = body->parent;
  return body == around;
}

const Body* skip_calls(const Body* body) {
  while (body && body->is_call()) body = body->parent;
  return body;
}

bool is_call(const Node& node) { return !node.bodies.empty() && node.def->control == Control::call; }

bool is_case(const Node& owner) { return owner.def->find_attr("branches") != nullptr; }

const Node& producer_seen_from(const Body* body, const Node& node) {
  const Node* producer = &node;
  for (const Body* around = skip_calls(node.inside); !is_within(body, around); around = skip_calls(around->parent)) {
    if (around->owner) producer = around->owner;
  }
  return *producer;
}

Spec spec_seen_from(const Body* body, Output tensor) {
  Spec spec = tensor.spec();
  for (const Body* around = skip_calls(tensor.node->inside); !is_within(body, around);
       around = skip_calls(around->parent)) {
    spec = {.dtype = DType::variant, .shape = {}, .held_dtype = spec.dtype, .held_shape = spec.shape};
  }
  return spec;
}

Output saved_values(const Scope& scope, Output hidden) {
  const Node& owner = producer_seen_from(scope.body(), *hidden.node);
  Node node;
  node.op = "_SavedValues";
  node.def = &scope.graph().ops().get(node.op);
  node.name = scope.unique_name(cat("saved_", last_name_part(hidden.node->name)));
  node.inputs = {hidden};
  node.outputs = {spec_seen_from(scope.body(), hidden)};
  node.device = owner.device;
  node.origin = &hidden.node->shown();
  node.follows_write = owner.writes || owner.follows_write;
  return scope.graph().add_unchecked(std::move(node), const_cast<Body*>(skip_calls(owner.inside))).output();
}

bool is_saved_values(const Node& node) { return !node.file && node.op == "_SavedValues"; }

Output across_boundary(Output tensor) {
  const Node& node = *tensor.node;
  if (is_call(node)) return node.bodies[0]->results[static_cast<size_t>(tensor.index)];
  if (is_saved_values(node)) return node.inputs[0];
  return node.inside && node.inside->is_call() ? param_operand(tensor) : Output();
}

Output passed_from(Output tensor) {
  const Node& node = *tensor.node;
  const auto index = static_cast<size_t>(tensor.index);
  if (!node.unsupported.empty()) return {};
  if (!is_variable(tensor) && (node.custom_gradient || gradient_rules_of(node) != node.def)) return {};
  Output source;
  if (!node.bodies.empty()) {
    if (const auto input = node.passed_inputs[index]) source = node.inputs[*input];
  } else if (const Output operand = param_operand(tensor)) {
    const Node& owner = *node.inside->owner;
    const size_t position = *param_position(tensor);
    const bool changes = owner.def->control == Control::loop &&
                         (position >= owner.passed_inputs.size() || !owner.passed_inputs[position]);
    if (!changes) source = operand;
  } else if (index < node.inputs.size()) {
    const bool passes_handle = is_variable(tensor) && (node.def->production == Production::view || is_ref(tensor));
    if (passes_handle || node.op == "Identity") source = node.inputs[index];
  }
  // The value that was read from a VariableV2 is not the variable.
  return source && is_ref(source) && !is_ref(tensor) ? Output() : source;
}

Output passed_source(Output tensor) {
  while (const Output source = passed_from(tensor)) tensor = source;
  return tensor;
}

}  // namespace gradscope

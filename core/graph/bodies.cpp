#include "core/graph/bodies.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/limits.h"
#include "core/graph/infer.h"

namespace gradscope {
namespace {

std::shared_ptr<Body> open_body(const Scope& around, std::string role, std::string path) {
  around.check_open();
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

/// The owner's input that a tensor in one of its bodies is, unchanged.
std::optional<size_t> owner_input(const Node& owner, const Body& body, Output tensor) {
  while (tensor.node->inside == &body) {
    if (const auto param = param_position(tensor)) return first_operand(owner) + *param;
    const auto input = passed_input(tensor);
    if (!input) return std::nullopt;
    tensor = tensor.node->inputs[*input];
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
  const Body& first = *owner.bodies.front();
  return input == owner_input(owner, first, first.results[output]) ? input : std::nullopt;
}

void note_writes(Node& owner) {
  owner.written_inputs.assign(owner.inputs.size(), false);
  for (const auto& body : owner.bodies) {
    for (const Node* node : body->nodes) {
      for (size_t i = 0; i < node->inputs.size() && node->writes; ++i) {
        if (!writes_input(*node, i)) continue;
        owner.writes = true;
        if (const auto input = owner_input(owner, *body, node->inputs[i])) owner.written_inputs[*input] = true;
      }
    }
  }
}

void derive_outputs(Node& owner) {
  const Body& first = *owner.bodies.front();
  const Body& last = *owner.bodies.back();
  std::vector<Spec> outputs;
  if (owner.def->control == Control::loop) {
    for (const Output param : last.params) outputs.push_back(param.spec());
    for (const Output capture : std::span(owner.inputs).subspan(outputs.size())) outputs.push_back(capture.spec());
  } else {
    for (size_t i = 0; i < last.results.size(); ++i)
      outputs.push_back(relax(first.results[i].spec(), last.results[i].spec()));
  }
  owner.outputs = std::move(outputs);
  for (size_t i = 0; i < owner.outputs.size(); ++i) {
    owner.passed_inputs.push_back(find_passed_input(owner, i));
    // A plan tells variables apart by where their handles come from.
    require(owner.outputs[i].dtype != DType::resource || owner.passed_inputs[i], "result ", i,
            " is a variable's handle that varies; return the variable's value instead");
  }
}

}  // namespace

BodyBuilder::BodyBuilder(const Scope& around, std::string role, std::string path)
    : body_(open_body(around, std::move(role), std::move(path))), scope_(around.inside(*body_)) {}

Output BodyBuilder::add_param(const Spec& spec, std::string_view name) {
  Node param;
  param.op = "_Arg";
  param.def = &scope_.graph().ops().get(param.op);
  param.attrs = {{"T", spec.dtype}, {"index", std::ssize(body_->params) + int64_t{0}}};
  param.outputs = {spec};
  return body_->params.emplace_back(scope_.adopt(std::move(param), name).output());
}

std::shared_ptr<Body> BodyBuilder::finish(const Outputs& results) {
  for (const Output result : results) body_->results.push_back(scope_.visible(result));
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
  note_writes(owner);
  note_order_after_writes(owner);
}

const Node& add_owner(const Scope& scope, std::string_view op, Outputs operands, Bodies bodies) {
  Node draft;
  draft.op = op;
  draft.def = &scope.graph().ops().get(op);
  draft.inputs = std::move(operands);
  std::unordered_set<Output> captured;
  for (const auto& body : bodies) {
    const auto capture = [&](Output tensor) {
      if (tensor.node->inside != body.get() && captured.insert(tensor).second) draft.inputs.push_back(tensor);
    };
    for (const Node* node : body->nodes) {
      std::ranges::for_each(node->inputs, capture);
      for (const Node* control : node->control_inputs) {
        if (control->inside != body.get()) draft.control_inputs.push_back(control);
      }
    }
    std::ranges::for_each(body->results, capture);
  }

  Node& owner = scope.adopt(std::move(draft), op);
  attach_bodies(owner, std::move(bodies));
  const std::vector<DType> dtypes = dtypes_of(std::span(owner.inputs).subspan(first_operand(owner)));
  owner.attrs.set(owner.def->inputs.back().type_attr, dtypes);
  owner.attrs.set(owner.def->outputs.back().type_attr, dtypes_of(owner.all_outputs()));
  if (owner.def->control == Control::branch) owner.attrs.set("Tcond", owner.inputs[0].dtype());
  return owner;
}

Spec relax(const Spec& a, const Spec& b) {
  return {.dtype = a.dtype,
          .shape = relax(a.shape, b.shape),
          .held_dtype = a.held_dtype == b.held_dtype ? a.held_dtype : DType::unknown,
          .held_shape = relax(a.held_shape, b.held_shape)};
}

Bodies build_loop_bodies(Graph& graph, std::vector<Spec> specs,
                         const std::function<Bodies(const std::vector<Spec>&)>& build) {
  while (true) {
    Graph::Transaction attempt(graph);
    Bodies bodies = build(specs);
    const Outputs& tests = bodies[kLoopCond]->results;
    require(tests.size() == 1 && kNumbersAndBool.contains(tests[0].dtype()), "the loop's condition must give one bool");
    const Outputs& results = bodies[kLoopBody]->results;
    require(results.size() == specs.size(), "the loop has ", specs.size(), " variables, but its body gives ",
            results.size(), " results; return one for each");
    const std::vector<Spec> assumed = specs;
    for (size_t i = 0; i < specs.size(); ++i) {
      require(results[i].dtype() == specs[i].dtype, "loop variable ", i, " starts as ", specs[i].dtype,
              ", but the body makes it ", results[i].dtype(), "; cast one of them");
      specs[i] = relax(specs[i], results[i].spec());
    }
    if (specs != assumed) continue;
    attempt.commit();
    return bodies;
  }
}

size_t first_operand(const Node& owner) { return owner.def->control == Control::branch ? 1 : 0; }

size_t first_capture(const Node& owner) { return first_operand(owner) + owner.bodies[0]->params.size(); }

std::optional<size_t> param_position(Output tensor) {
  const Node& node = *tensor.node;
  if (!node.inside || node.file || node.op != "_Arg") return std::nullopt;
  return static_cast<size_t>(node.attr<int64_t>("index"));
}

std::optional<size_t> passed_input(Output output) {
  const Node& node = *output.node;
  const auto index = static_cast<size_t>(output.index);
  if (!node.unsupported.empty() || index >= node.inputs.size() + node.passed_inputs.size()) return std::nullopt;
  if (!node.bodies.empty()) return node.passed_inputs[index];
  const bool hands_handle_on =
      is_variable(output) && (node.def->production == Production::view || node.def->yields_ref());
  const bool copies_value = node.op == "Identity" && !is_variable(node.inputs[0]);
  return hands_handle_on || copies_value ? std::optional(index) : std::nullopt;
}

Output passed_source(Output tensor) {
  while (const auto input = passed_input(tensor)) tensor = tensor.node->inputs[*input];
  return tensor;
}

Output handle_source(Output handle) {
  while (true) {
    handle = passed_source(handle);
    const auto param = param_position(handle);
    const Node* owner = param ? handle.node->inside->owner : nullptr;
    if (!owner) return handle;
    handle = owner->inputs[first_operand(*owner) + *param];
  }
}

bool is_variable(Output tensor) {
  const OpDef* def = tensor.node->def;
  return tensor.dtype() == DType::resource || (def && def->yields_ref());
}

bool takes_variable(const Node& node, size_t input) {
  if (node.bodies.empty()) return node.def->takes_variable(node, input);
  return node.inputs[input].dtype() == DType::resource ||
         (input >= first_capture(node) && is_variable(node.inputs[input]));
}

bool writes_input(const Node& node, size_t input) {
  return node.writes && (node.bodies.empty() ? takes_variable(node, input) : node.written_inputs[input]);
}

bool is_within(const Body* body, const Body* around) {
  while (body && body != around) body = body->parent;
  return body == around;
}

}  // namespace gradscope

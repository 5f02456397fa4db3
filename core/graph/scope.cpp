#include "core/graph/scope.h"

#include <algorithm>
#include <unordered_set>

#include "core/graph/infer.h"
#include "core/graph/literals.h"
#include "core/graph/shared_nodes.h"
#include "core/graph/variables.h"

namespace gradscope {
namespace {

std::vector<std::string> colocation_groups(const Attrs& attrs) {
  const Attr* groups = attrs.find("_class");
  const auto* names = groups ? groups->get_if<std::vector<std::string>>() : nullptr;
  return names ? *names : std::vector<std::string>();
}

void set_or_clear(Attrs& attrs, std::string_view name, std::string_view text) {
  if (text.empty()) {
    attrs.erase(name);
  } else {
    attrs.set(name, std::string(text));
  }
}

}  // namespace

Input::Input(Output output) : outputs_{output} {}
Input::Input(const Outputs& list) : outputs_(list.begin(), list.end()) {}
Input::Input(Value value) : value_(std::move(value)) {}
Input::Input(Tensor tensor) : value_(std::move(tensor)) {}
Input::Input(double number) : value_(number) {}
Input::Input(int number) : value_(number) {}
Input::Input(int64_t number) : value_(number) {}
Input::Input(bool truth) : value_(truth) {}
Input::Input(const char* text) : value_(text) {}
Input::Input(const Dims& numbers) : value_(numbers) {}
Input::Input(const Input& other) = default;
Input& Input::operator=(const Input& other) = default;
Input::~Input() = default;

Scope::Scope(Graph& graph) : graph_(&graph) {}
Scope::Scope(const Scope& other) = default;
Scope& Scope::operator=(const Scope& other) = default;
Scope::~Scope() = default;

std::string Scope::take_name(std::string_view base) const {
  NameTable& names = graph_->names();
  if (single_use_.empty()) return names.take_unique(join_path(path_, op_name_.empty() ? base : op_name_));
  require(names.take(single_use_), "Cannot get a unique name in this scope: it has named '", path_,
          "' already, and a composite's last scope names one op");
  return graph_->find(path_) ? names.take_unique(path_) : path_;
}

std::string Scope::unique_name(std::string_view base) const {
  check_name(base);
  Graph::Transaction transaction(*graph_);
  std::string name = take_name(base);
  transaction.commit();
  return name;
}

Scope Scope::at_path(std::string path) const {
  Scope scope = *this;
  scope.path_ = std::move(path);
  scope.op_name_.clear();
  scope.single_use_.clear();
  return scope;
}

Scope Scope::sub_scope(std::string_view name) const {
  Scope here = at_path(path_);
  if (!name.empty()) here.path_ = here.unique_name(name);
  return here;
}

Scope Scope::with_op_name(std::string_view name) const {
  require(single_use_.empty(), "Cannot set op name ", name, " on this scope: its one op is named '", path_, "'");
  if (!name.empty()) check_name(name);
  Scope scope = *this;
  scope.op_name_ = name;
  return scope;
}

CompositeScopes Scope::composite_op_scopes(std::string_view name) const {
  if (!single_use_.empty()) return {.child = sub_scope(""), .last = *this};
  require(!op_name_.empty() || !name.empty(), "Cannot create composite op scopes with empty name; give one here or ",
          "with withOpName");
  const Scope child = sub_scope(op_name_.empty() ? name : op_name_);
  Scope last = child;
  last.single_use_ = child.path_ + ":last";
  return {.child = child, .last = last};
}

Scope Scope::with_control_dependencies(const Nodes& nodes) const {
  Scope scope = *this;
  std::unordered_set<const Node*> present(control_dependencies_.begin(), control_dependencies_.end());
  for (const Node* node : nodes) {
    graph_->check_owns(node);
    if (present.insert(node).second) scope.control_dependencies_.push_back(node);
  }
  return scope;
}

Scope Scope::with_no_control_dependencies() const {
  Scope scope = *this;
  scope.control_dependencies_.clear();
  return scope;
}

Scope Scope::with_device(std::string_view device) const {
  Scope scope = *this;
  scope.device_ = device;
  return scope;
}

Scope Scope::with_assigned_device(std::string_view device) const {
  Scope scope = *this;
  scope.assigned_device_ = device;
  return scope;
}

Scope Scope::with_xla_cluster(std::string_view cluster) const {
  Scope scope = *this;
  set_or_clear(scope.placement_, "_XlaCluster", cluster);
  return scope;
}

Scope Scope::with_kernel_label(std::string_view label) const {
  Scope scope = *this;
  set_or_clear(scope.placement_, "_kernel", label);
  return scope;
}

Scope Scope::colocate_with(const Node& node) const {
  graph_->check_owns(&node);
  std::vector<std::string> groups = colocation_groups(placement_);
  std::vector<std::string> theirs = colocation_groups(node.attrs);
  if (theirs.empty()) theirs.push_back("loc:@" + node.name);
  for (const std::string& group : theirs) {
    const auto place = std::ranges::lower_bound(groups, group);
    if (place == groups.end() || *place != group) groups.insert(place, group);
  }
  Scope scope = *this;
  scope.placement_.set("_class", std::move(groups));
  return scope;
}

Scope Scope::clear_colocation() const {
  Scope scope = *this;
  scope.placement_.erase("_class");
  return scope;
}

Scope Scope::inside(const Body& body) const {
  Scope scope = at_path(body.path).with_no_control_dependencies();
  scope.body_ = std::const_pointer_cast<Body>(body.shared_from_this());
  scope.shared_ = nullptr;
  return scope;
}

void Scope::check_open() const {
  if (!body_ || body_->is_open) return;
  fail(Code::failed_precondition, "'", body_->path, "' is finished; use its scope only inside its callback");
}

Scope Scope::substituting(std::function<Output(Output)> substitute) const {
  Scope scope = *this;
  scope.substitute_ = std::make_shared<const std::function<Output(Output)>>(
      [first = std::move(substitute), then = substitute_](Output tensor) {
        return then ? (*then)(first(tensor)) : first(tensor);
      });
  return scope;
}

Output Scope::visible(Output tensor) const {
  graph_->check_owns(tensor);
  if (substitute_) tensor = (*substitute_)(tensor);
  graph_->check_visible(tensor.node, body());
  return tensor;
}

Scope Scope::sharing_nodes() const {
  Scope scope = *this;
  scope.shared_ = std::make_shared<SharedNodes>();
  return scope;
}

Scope Scope::for_gradient(const Node& origin, Output derivative_of) const {
  Scope scope = *this;
  scope.origin_ = &origin.shown();
  scope.derivative_of_ = derivative_of.shown();
  scope.device_ = origin.device;
  return scope;
}

/// Returns the scope for the constants made from literals. They never use up a pending op name or a composite's `last`.
Scope Scope::for_literals() const { return at_path(path_); }

Output Scope::constant(const Value& value, DType dtype) const {
  const Tensor tensor = value.as(dtype == DType::unknown ? value.dtype_or(DType::float32) : dtype);
  return add_op("Const", {}, {{"dtype", tensor.dtype()}, {"value", tensor}}).output();
}

Output Scope::to_output(const Input& input, DType dtype) const {
  if (const auto& value = input.value()) return for_literals().constant(*value, value->dtype_or(dtype));
  require(input.outputs().size() == 1, "expected one tensor, but got a list of ", input.outputs().size());
  return visible(input.outputs()[0]);
}

Outputs Scope::resolve(const OpDef& def, std::span<const Input> inputs, const Attrs& attrs) const {
  for (const Input& input : inputs) {
    for (const Output output : input.outputs()) graph_->check_owns(output);
  }
  const std::vector<DType> dtypes = literal_dtypes(def, inputs, attrs);
  Outputs resolved;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].value()) resolved.push_back(to_output(inputs[i], dtypes[i]));
    for (const Output output : inputs[i].outputs()) resolved.push_back(visible(output));
  }
  if (def.default_second_input && resolved.size() == 1)
    resolved.push_back(def.default_second_input(for_literals(), resolved[0]));
  return resolved;
}

/// In a body, the value that a node reads from a VariableV2 gets a node of its own, so that it can be saved.
void Scope::make_reads_explicit(const OpDef& def, Outputs& inputs, const Nodes& control_inputs) const {
  if (!body_ || def.name == "Identity") return;
  // An owner's operands and captures are read inside its bodies, so only a branch's predicate needs a read here.
  const size_t count = def.control == Control::none ? inputs.size() : def.control == Control::branch;
  for (size_t i = 0; i < count; ++i) {
    const bool takes_ref = i < def.inputs.size() && def.inputs[i].is_ref;
    if (is_ref(inputs[i]) && !takes_ref) inputs[i] = add_explicit_read(*this, inputs[i], inputs, control_inputs);
  }
}

void Scope::place(Node& node, std::string_view base_name) const {
  check_open();
  node.name = take_name(base_name);
  node.control_inputs = node.control_inputs.empty()
                            ? control_dependencies_
                            : with_control_dependencies(node.control_inputs).control_dependencies_;
  for (const auto& [name, value] : placement_) node.attrs.set(name, value);
  node.device = device_;
  node.assigned_device = assigned_device_;
  node.origin = origin_;
  node.derivative_of = derivative_of_;
}

Node& Scope::add_unchecked(Node node, std::string_view base_name) const {
  for (Output& input : node.inputs) input = visible(input);
  if (node.def) make_reads_explicit(*node.def, node.inputs, node.control_inputs);
  place(node, base_name);
  for (const Node* control : node.control_inputs) graph_->check_visible(control, body());
  note_order_after_writes(node);
  return graph_->add_unchecked(std::move(node), body_.get());
}

const Node& Scope::add_resolved(std::string_view op, Outputs inputs, const Attrs& attrs) const {
  Node node;
  node.op = op;
  node.inputs = std::move(inputs);
  node.attrs = attrs;
  place(node, op);
  return graph_->add(std::move(node), body_.get());
}

const Node& Scope::add_op(std::string_view op, std::span<const Input> inputs, const Attrs& attrs) const {
  Graph::Transaction transaction(*graph_);
  const OpDef& def = graph_->ops().get(op);
  Outputs resolved;
  try {
    resolved = resolve(def, inputs, attrs);
    make_reads_explicit(def, resolved, {});
  } catch (Error& error) {
    error.blame(single_use_.empty() ? take_name(op) : path_, op);
    throw;
  }

  const Node* node = nullptr;
  if (shared_ && def.effect == Effect::pure && control_dependencies_.empty()) {
    const bool is_common = op == "Const" || op == "Shape";
    SharedNodes::Request request{std::string(op), resolved, attrs, is_common ? nullptr : origin_};
    node = shared_->find(request);
    if (!node || node->device != device_) {
      node = &add_resolved(op, std::move(resolved), attrs);
      shared_->remember(std::move(request), *node);
    }
  } else {
    node = &add_resolved(op, std::move(resolved), attrs);
  }
  transaction.commit();
  return *node;
}

const Node& Scope::add_op(std::string_view op, Operands operands, const Attrs& attrs) const {
  std::vector<Input> inputs;
  inputs.reserve(operands.size());
  for (const Operand& operand : operands) inputs.push_back(operand.to_input());
  return add_op(op, inputs, attrs);
}

}  // namespace gradscope

#include "core/graph/inspect.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "core/graph/bodies.h"
#include "core/graph/model_info.h"

namespace gradscope {
namespace {

/// Returns the tensor to show as the source of an edge. A result of a hidden owner is shown as the output of the file's
/// node that passes it on.
Output shown_source(Output tensor) {
  if (!tensor.node->is_hidden_owner()) return tensor.shown();
  for (const Node* node : tensor.node->graph->nodes()) {
    const auto found = std::ranges::find(node->inputs, tensor);
    if (node->file && found != node->inputs.end()) return {node, static_cast<int>(found - node->inputs.begin())};
  }
  return tensor.shown();
}

void list_with_bodies(const Nodes& nodes, Nodes& all) {
  for (const Node* node : nodes) {
    all.push_back(node);
    for (const Body* body : shown_bodies(*node)) list_with_bodies(body->nodes, all);
  }
}

bool is_identity(const Node& node) {
  return node.unsupported.empty() && (node.op == "Identity" || node.op == "IdentityN" || node.op == "EnsureShape" ||
                                      node.op == "NoOp" || node.op == "ReadVariableOp");
}

bool gives_floats(const Node& node) { return !node.outputs.empty() && kFloats.contains(node.outputs[0].dtype); }

/// Finds the settings, which are the nodes computed only from sizes, integer constants and constants of one element. A
/// frozen weight is a constant too, but it has more elements and so does not count.
std::unordered_set<const Node*> find_settings(const Nodes& nodes) {
  std::unordered_set<const Node*> settings;
  const auto is_setting = [&](Output input) { return settings.contains(input.node); };
  for (const Node* node : nodes) {
    if (!node->def || node->def->effect != Effect::pure || !node->bodies.empty() || !node->unsupported.empty())
      continue;
    const bool is_source = node->op == "Const" ? !gives_floats(*node) || node->output().shape().size() == 1
                                               : node->def->needs_only_shapes && !gives_floats(*node);
    if (is_source || (!node->inputs.empty() && std::ranges::all_of(node->inputs, is_setting))) settings.insert(node);
  }
  return settings;
}

}  // namespace

NodeKind kind_of(const Node& node) {
  if (is_call(node)) return NodeKind::call;
  if (!node.bodies.empty()) return node.def->control == Control::loop ? NodeKind::loop : NodeKind::branch;
  if (node.def && node.def->effect == Effect::variable) return NodeKind::variable;
  if (!node.outputs.empty() && param_position(node.output())) return NodeKind::parameter;
  if (node.op == "Placeholder") return NodeKind::input;
  return node.op == "Const" ? NodeKind::constant : NodeKind::op;
}

Edges shown_edges(const Node& node) {
  if (!node.file) {
    Edges edges{.control = node.control_inputs};
    std::ranges::transform(node.inputs, std::back_inserter(edges.data), shown_source);
    return edges;
  }
  Edges edges;
  for (const std::string_view input : node.file->inputs) {
    const bool is_control = input.starts_with('^');
    const auto [name, index] = split_output_name(input.substr(is_control ? 1 : 0));
    const Node* source = node.graph->find(name);
    if (source && is_control) edges.control.push_back(source);
    if (source && !is_control && index < std::ssize(source->outputs)) edges.data.push_back({source, index});
  }
  return edges;
}

std::vector<const Body*> shown_bodies(const Node& node) {
  std::vector<const Body*> bodies;
  bodies.reserve(node.bodies.size());
  for (const auto& body : node.bodies) bodies.push_back(body.get());
  const Body* gradient = node.custom_gradient ? node.custom_gradient->body.get() : nullptr;
  if (gradient && gradient->owner == &node) bodies.push_back(gradient);
  return bodies;
}

Output argument_of(Output param) {
  const Body& body = *param.node->inside;
  if (body.role != "gradient") return shown_source(param_operand(param));
  const CustomGradient& rule = *body.owner->custom_gradient;
  const auto found = std::ranges::find(rule.capture_names, param);
  return found == rule.capture_names.end() ? Output() : *(rule.captures.begin() + (found - rule.capture_names.begin()));
}

Outputs shown_captures(const Body& body) {
  Outputs captures = captures_of(Bodies{std::const_pointer_cast<Body>(body.shared_from_this())});
  std::ranges::transform(captures, captures.begin(), shown_source);
  return captures;
}

GradientCall shown_call(GradientCall call) {
  std::erase_if(call.gradients, [&](const auto& entry) { return entry.first.node->is_hidden_owner(); });
  std::erase_if(call.contributions,
                [&](const GradientContribution& each) { return each.input.node->is_hidden_owner(); });
  for (auto& [forward, gradient] : call.gradients) forward = forward.shown();
  for (GradientContribution& each : call.contributions) each = {&each.node->shown(), each.input.shown(), each.gradient};
  return call;
}

Dims summed_axes(const GradientContribution& contribution) {
  const Node* made = contribution.gradient.node;
  if (made && made->op == "Reshape") made = made->inputs[0].node;
  if (!made || made->origin != contribution.node || made->inputs.empty()) return {};
  const Shape& summed = made->inputs[0].shape();
  if (!summed.has_rank() || !summed.compatible_with(contribution.node->output().shape())) return {};
  Dims axes;
  if (made->op == "Sum" && made->inputs[1].node->op == "Const")
    axes = made->inputs[1].node->attr<Tensor>("value").integers();
  for (int64_t axis = 0; made->op == "BiasAddGrad" && axis < summed.rank(); ++axis) {
    if (axis != (made->attr<std::string>("data_format") == "NCHW" ? 1 : summed.rank() - 1)) axes.push_back(axis);
  }
  return axes;
}

AuxiliaryNodes auxiliary_nodes(const Graph& graph) {
  Nodes nodes;
  list_with_bodies(graph.nodes(), nodes);
  const std::unordered_set<const Node*> settings = find_settings(nodes);
  // A node may be left out only if a drawn node uses it, so the ends of a graph always show.
  std::unordered_set<const Node*> serving;
  std::unordered_set<const Node*> read_directly;
  for (const NamedOutput& each : graph.model().outputs) {
    if (!settings.contains(each.output.node)) serving.insert(each.output.node);
  }
  AuxiliaryNodes found;
  for (const Node* node : std::views::reverse(nodes)) {
    const bool is_setting = settings.contains(node);
    const bool serves =
        serving.contains(node) || node->inside || (node->outputs.empty() && !node->control_inputs.empty());
    // A number in a model's arithmetic, such as an epsilon, is worth seeing.
    const bool is_operand = node->op == "Const" && gives_floats(*node) && read_directly.contains(node);
    if (is_setting && serves && !is_operand) found.shape_arithmetic.push_back(node);
    if (!is_setting && serves && is_identity(*node)) found.identities.push_back(node);
    for (const Output input : is_setting && !serves ? Outputs() : shown_edges(*node).data) {
      serving.insert(input.node);
      if (!is_setting) read_directly.insert(input.node);
    }
  }
  return found;
}

}  // namespace gradscope

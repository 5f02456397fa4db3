#include "core/graph/graph.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/base/limits.h"
#include "core/base/suggestion.h"
#include "core/graph/bodies.h"
#include "core/graph/infer.h"
#include "core/graph/model_info.h"
#include "core/graph/scope.h"

namespace gradscope {
namespace {

/// Completes "it exists only inside this body" with what to do instead.
std::string remedy_for_enclosed(const Body& body) {
  if (!body.owner) return "; build with the scope that the callback was given";
  const std::string& owner = body.owner->shown().name;
  if (body.role == "gradient") return cat(", the gradient rule of '", owner, "'; use its copy under a gradient scope");
  const bool is_loop = body.owner->def->control == Control::loop;
  return cat(is_loop ? ", where it has a value for each trip" : ", which may not run",
             ". Use an input or a result of '", owner, "' instead, or read its ", is_loop ? "values" : "value",
             " from a trace");
}

}  // namespace

std::pair<std::string_view, int> split_output_name(std::string_view name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return {name, 0};
  int index = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + colon + 1, end, index);
  if (parsed.ec != std::errc() || parsed.ptr != end || index < 0) return {name, 0};
  return {name.substr(0, colon), index};
}

Nodes nodes_of(const Graph& graph, const GradientCall& call) {
  Nodes nodes;
  for (uint32_t id = call.first_id; id < call.end_id; ++id) {
    if (const Node* node = graph.find(id)) nodes.push_back(node);
  }
  // In a graph that was read from a file, the bodies come after all the top-level nodes.
  for (size_t next = 0; next < nodes.size(); ++next) {
    for (const auto& body : nodes[next]->bodies) {
      std::ranges::copy_if(body->nodes, std::back_inserter(nodes),
                           [&](const Node* node) { return node->id >= call.end_id; });
    }
  }
  return nodes;
}

Graph::Graph(GraphOptions options) : options_(options), model_(std::make_unique<ModelInfo>()) {}
Graph::~Graph() = default;

Scope Graph::root() { return Scope(*this); }

const Node* Graph::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Node* Graph::find(uint32_t id) const {
  const auto found = std::ranges::lower_bound(entries_, id, {}, [](const Entry& entry) { return entry.node->id; });
  return found != entries_.end() && found->node->id == id ? found->node.get() : nullptr;
}

const Node& Graph::node(std::string_view name) const {
  if (const Node* found = find(name)) return *found;
  Suggestion suggestion(name);
  for (const Entry& entry : entries_) {
    if (!skip_calls(entry.node->inside)) suggestion.consider(entry.node->name);
  }
  fail(Code::not_found, "The graph has no node named '", name, "'", suggestion.text());
}

Output Graph::output(std::string_view name) const {
  const auto [node_name, index] = split_output_name(name);
  return node(node_name).output(index);
}

void Graph::check_owns(const Node* node) const {
  require(node != nullptr, "expected a node or a tensor, but got none");
  if (node->graph != this) node->refuse(Code::invalid_argument, "it belongs to another graph; build it in this one");
}

void Graph::check_owns(Output output) const {
  check_owns(output.node);
  output.node->output(output.index);
}

void Graph::check_visible(const Node* node, const Body* body) const {
  check_owns(node);
  const Body* enclosing = skip_calls(node->inside);
  if (is_within(body, enclosing)) return;
  node->refuse(Code::invalid_argument, "it exists only inside '", enclosing->path, "'",
               remedy_for_enclosed(*enclosing));
}

const Node& Graph::add_node(std::string name, std::string op, const std::vector<std::string>& inputs, Attrs attrs,
                            std::string device) {
  check_name(name);
  Node node;
  node.name = std::move(name);
  node.op = std::move(op);
  node.attrs = std::move(attrs);
  node.device = std::move(device);
  try {
    for (const std::string_view input : inputs) {
      if (input.starts_with('^')) {
        node.control_inputs.push_back(&this->node(input.substr(1)));
      } else {
        node.inputs.push_back(output(input));
      }
    }
  } catch (Error& error) {
    error.blame(node.name, node.op);
    throw;
  }
  return add(std::move(node));
}

const Node& Graph::add(Node node, Body* body) {
  Transaction transaction(*this);
  node.graph = this;
  try {
    node.def = &ops().get(node.op);
    require(node.def->control == Control::none && !node.op.starts_with('_'),
            "this op comes with bodies; use cond or whileLoop");
    for (const Output input : node.inputs) check_visible(input.node, body);
    for (const Node* control : node.control_inputs) check_visible(control, body);
    bind_signature(node);
    infer_shapes(node);
  } catch (Error& error) {
    error.blame(node.name, node.op);
    throw;
  }
  const Node& added = add_unchecked(std::move(node), body);
  transaction.commit();
  return added;
}

Node& Graph::add_unchecked(Node node, Body* body) {
  if (find(node.name)) node.refuse(Code::already_exists, "the graph has a node of this name already; choose another");
  if (entries_.size() >= limits::kNodes) {
    fail(Code::resource_exhausted, "The graph is at its limit of ", limits::kNodes, " nodes");
  }
  node.graph = this;
  node.id = next_id_++;
  node.inside = body;
  Node& added =
      *entries_.emplace_back(Entry{std::make_unique<Node>(std::move(node)), body ? body->shared_from_this() : nullptr})
           .node;
  (body ? body->nodes : top_level_).push_back(&added);
  by_name_.emplace(added.name, &added);
  names_.add_node(added.name);
  return added;
}

Node& Graph::edit(const Node& node) {
  check_owns(&node);
  return const_cast<Node&>(node);
}

void Graph::rename(const Node& node, std::string name) {
  if (find(name)) node.refuse(Code::already_exists, "the graph has a node named '", name, "' already");
  by_name_.erase(node.name);
  edit(node).name = std::move(name);
  by_name_.emplace(node.name, &node);
  names_.add_node(node.name);
}

void Graph::mark_value_relied_on(const Node& constant) const {
  if (!std::exchange(constant.value_is_relied_on, true) && open_transactions_ > 0)
    relied_on_journal_.push_back(&constant);
}

void Graph::remove(const std::unordered_set<const Node*>& nodes) {
  const auto is_removed = [&](const Node* node) {
    while (node && !nodes.contains(node)) node = node->inside ? node->inside->owner : nullptr;
    return node != nullptr;
  };
  std::erase_if(relied_on_journal_, is_removed);
  std::erase_if(top_level_, is_removed);
  std::unordered_set<uint32_t> ids;
  for (const auto& [node, body] : entries_) {
    if (!is_removed(node.get())) continue;
    ids.insert(node->id);
    by_name_.erase(node->name);
    if (body) std::erase(body->nodes, node.get());
  }
  std::erase_if(warnings_, [&](const Warning& warning) { return ids.contains(warning.node->id); });
  std::erase_if(entries_, [&](const Entry& entry) { return ids.contains(entry.node->id); });
  ++rollbacks_;
}

void Graph::remove_last() {
  const auto& [node, body] = entries_.back();
  Nodes& list = body ? body->nodes : top_level_;
  if (!list.empty() && list.back() == node.get()) list.pop_back();
  ++rollbacks_;
  by_name_.erase(node->name);
  entries_.pop_back();
}

Graph::Transaction::Transaction(Graph& graph)
    : graph_(graph),
      nodes_(graph.entries_.size()),
      names_(graph.names_.mark()),
      relied_on_(graph.relied_on_journal_.size()),
      gradient_calls_(graph.gradient_calls_.size()),
      warnings_(graph.warnings_.size()) {
  ++graph_.open_transactions_;
}

Graph::Transaction::~Transaction() {
  if (!committed_) {
    for (Nodes& journal = graph_.relied_on_journal_; journal.size() > relied_on_; journal.pop_back())
      journal.back()->value_is_relied_on = false;
    while (graph_.entries_.size() > nodes_) graph_.remove_last();
    graph_.names_.undo_to(names_);
    graph_.gradient_calls_.resize(gradient_calls_);
    graph_.warnings_.resize(warnings_);
  }
  if (--graph_.open_transactions_ == 0) {
    graph_.names_.forget_journal();
    graph_.relied_on_journal_.clear();
  }
}

}  // namespace gradscope

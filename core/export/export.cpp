#include "core/export/export.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "core/export/compatibility.h"
#include "core/export/node_list.h"
#include "core/graph/bodies.h"
#include "core/graph/export_notes.h"
#include "core/graph/variables.h"

namespace gradscope {
namespace {

/// This is the GraphDef version of TensorFlow 2.19, whose op definitions gradscope follows.
constexpr int kProducer = 2129;

/// Returns a node's attributes, with the defaults and anything else that TensorFlow needs to be explicit.
Attrs complete_attrs(const Node& node) {
  Attrs attrs = node.attrs;
  for (const AttrDef& declared : node.def ? node.def->attrs : std::vector<AttrDef>()) {
    if (declared.default_value && !attrs.find(declared.name)) attrs.set(declared.name, *declared.default_value);
  }
  // TensorFlow treats all handles with the same shared name, even an empty one, as one variable.
  if (node.op == "VarHandleOp" && declares_variable(node) && node.attr<std::string>("shared_name").empty()) {
    attrs.set("shared_name", node.name);
  }
  // A direct call is written as a PartitionedCall of a copy, which has no use for the function's own attributes.
  for (const auto& [name, value] : is_call(node) && node.op != node.def->name ? node.attrs : Attrs()) {
    if (!name.starts_with('_')) attrs.erase(name);
  }
  // Colocation names nodes of the graph, which a function cannot see.
  if (node.inside) attrs.erase("_class");
  return attrs;
}

std::string as_identifier(std::string_view name) {
  std::string identifier = !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) ? "" : "f";
  for (const char letter : name) identifier += std::isalnum(static_cast<unsigned char>(letter)) ? letter : '_';
  return identifier;
}

/// Returns whether the owner's functions must take VariableV2 inputs by reference, which is so if the owner writes one.
bool passes_refs(const Node& owner) {
  return std::ranges::any_of(variables_used(owner), [&](const VariableUse& use) {
    return use.is_written && use.input && is_ref(owner.inputs[*use.input]);
  });
}

class Exporter {
 public:
  Exporter(const Graph& graph, const std::optional<VariableValues>& values)
      : graph_(graph),
        exposed_(graph),
        frozen_(graph, values),
        notes_(graph, values.has_value()),
        is_frozen_(values.has_value()) {
    for (const std::string& name : graph.file_functions) function_names_.reserve(name);
  }

  ExportedGraph run() && {
    NodeList top(graph_, nullptr, exposed_);
    const Nodes hidden_owners = hidden_owners_to_write(top);
    for (const Node* node : graph_.nodes()) {
      if (!frozen_.keeps(*node)) continue;
      if (frozen_.replaces(*node)) {
        frozen_.write_variable(*node, top);
      } else if (std::ranges::count(hidden_owners, node->hidden_owner()) > 0) {
        write_exit_or_merge(*node, top);
      } else {
        write_node(*node, top);
      }
    }
    for (const Node* owner : hidden_owners) write_node(*owner, top);
    result_.record.nodes = std::move(top.nodes());
    const bool is_ours = graph_.file_extra.empty() &&
                         std::ranges::none_of(graph_.nodes(), [](const Node* node) { return node->file != nullptr; });
    result_.record.producer = is_ours ? kProducer : 0;
    return std::move(result_);
  }

 private:
  /// Returns the While and If nodes to write in place of TensorFlow 1 loops and branches. Such a loop or branch is
  /// written as it was read, unless a gradient needs tensors that its Exits and Merges do not give. In that case its
  /// replacement is written, and the Exits and Merges become identities of the replacement's results.
  Nodes hidden_owners_to_write(NodeList& top) const {
    std::unordered_map<Output, Output> ends;
    for (const Node* node : graph_.nodes()) {
      for (int i = 0; node->hidden_owner() && i < std::ssize(node->inputs); ++i) {
        ends.try_emplace(node->inputs[static_cast<size_t>(i)], node->output(i));
      }
    }
    Nodes owners;
    const auto note_inputs = [&](const Node& user) {
      for (const Output input : user.inputs) {
        const Node* holder = outermost_in(nullptr, *input.node);
        const bool is_needed = holder->replaces && !ends.contains(input);
        if (is_needed && std::ranges::count(owners, holder) == 0) owners.push_back(holder);
      }
    };
    for (const Node* node : graph_.nodes()) {
      if (frozen_.keeps(*node)) note_inputs(*node);
    }
    for (size_t next = 0; next < owners.size();) note_inputs(*owners[next++]);
    for (const auto& [result, end] : ends) {
      if (std::ranges::count(owners, result.node) == 0) top.spell_as(result, top.spell(end));
    }
    return owners;
  }

  static void write_exit_or_merge(const Node& node, NodeList& list) {
    std::vector<DType> dtypes;
    std::ranges::transform(node.inputs, std::back_inserter(dtypes), &Output::dtype);
    list.nodes().push_back({.name = node.name,
                            .op = "IdentityN",
                            .inputs = list.spell_inputs(node),
                            .device = node.device,
                            .attrs = {{"T", dtypes}}});
  }

  void write_node(const Node& node, NodeList& list) {
    NodeRecord record{.name = NodeList::name_of(node),
                      .op = node.op,
                      .device = node.assigned_device.empty() ? node.device : node.assigned_device};
    const bool is_as_read = node.file && exposed_.of(node).empty() && !frozen_.changes(node);
    record.inputs = is_as_read && !list.body() ? node.file->inputs : list.spell_inputs(node);
    if (is_as_read) {
      record.attrs = node.attrs;
      record.extra = node.file->extra;
    } else if (is_saved_values(node)) {
      record.op = "Identity";
      record.attrs = {{"T", DType::variant}};
    } else {
      if (std::string reason = tensorflow_incompatibility(node); !reason.empty()) {
        result_.warnings.push_back({&node.shown(), std::move(reason)});
      }
      record.attrs = complete_attrs(node);
      if (!node.bodies.empty()) write_owner(node, list, record);
      if (node.custom_gradient) record.attrs.set(kGradientOpType, write_custom_gradient(node));
    }
    if (frozen_.changes(node)) frozen_.rewrite(node, record);
    // Colocation may name a node that is left out.
    if (is_frozen_) record.attrs.erase("_class");
    notes_.add_to(record.attrs, node);
    list.nodes().push_back(std::move(record));
  }

  /// Writes the owner's bodies as functions, and updates the inputs and attributes of its record to match.
  void write_owner(const Node& owner, NodeList& list, NodeRecord& record) {
    std::vector<DType> dtypes;
    std::vector<Shape> shapes;
    const auto add_output = [&](const Spec& spec) {
      dtypes.push_back(spec.dtype);
      shapes.push_back(spec.shape);
    };
    for (const Output output : owner.all_outputs()) add_output(frozen_.spec_of(output));
    auto next_input = record.inputs.begin() + std::ssize(owner.inputs);
    for (const Output tensor : exposed_.of(owner)) {
      add_output(is_call(owner) && tensor.dtype() == DType::resource ? frozen_.spec_of(tensor)
                                                                     : spec_seen_from(owner.inside, tensor));
      if (owner.def->control != Control::loop) continue;
      const Spec item = spec_seen_from(owner.bodies[kLoopBody].get(), tensor);
      next_input = record.inputs.insert(next_input, list.add_empty_list(record.name + "/saved", item)) + 1;
    }
    std::vector<DType> input_dtypes;
    std::ranges::transform(std::span(owner.inputs).subspan(first_operand(owner)), std::back_inserter(input_dtypes),
                           [&](Output input) { return frozen_.spec_of(input).dtype; });
    record.attrs.set(owner.def->inputs.back().type_attr, input_dtypes);
    record.attrs.set(owner.def->outputs.back().type_attr, dtypes);
    record.attrs.erase("_output_shapes");
    if (frozen_.changes(owner)) record.attrs.erase("_read_only_resource_inputs");
    if (is_call(owner)) {
      const bool is_stateful = owner.op == "StatefulPartitionedCall" || !owner.bodies[0]->effects.empty();
      record.op = is_stateful ? "StatefulPartitionedCall" : "PartitionedCall";
    } else {
      record.attrs.set("output_shapes", shapes);
    }
    std::vector<std::string> cases;
    for (const auto& body : owner.bodies) {
      if (is_case(owner)) {
        cases.push_back(write_body(*body));
      } else {
        record.attrs.set(body->role, Opaque{.summary = write_body(*body)});
      }
    }
    if (is_case(owner)) record.attrs.set("branches", Opaque{.summary = cat("[", list_some(cases, cases.size()), "]")});
  }

  /// Starts the function of a body. Its name begins with that of the file's function, if the body is a copy of one.
  FunctionRecord start_function(const Body& body, const std::string& owner) {
    const std::string base = body.function.empty() ? as_identifier(cat(owner, "_", body.role)) : body.function;
    return {.name = names_of_bodies_[&body] = function_names_.take(base)};
  }

  void write_nodes(NodeList& list, FunctionRecord& function) {
    for (const Node* node : list.body()->nodes) {
      if (!frozen_.changes(*node)) continue;
      // When a variable is frozen, the ops that read it are swapped for ops whose result is always named `output`.
      for (const Output output : node->all_outputs())
        list.spell_as(output, cat(NodeList::name_of(*node), ":output:", output.index));
    }
    for (const Node* node : list.body()->nodes) {
      if (node->outputs.empty() || !param_position(node->output())) write_node(*node, list);
    }
    for (const Node* effect : list.body()->effects) {
      const std::string name = NodeList::name_of(*effect);
      if (std::ranges::count(function.effects, name) == 0) function.effects.push_back(name);
    }
  }

  static void add_result(NodeList& list, FunctionRecord& function, DType dtype, std::string source) {
    function.results.push_back({list.take_name("result"), dtype, std::move(source)});
  }

  /// Writes a body as a function, and returns the function's name.
  std::string write_body(const Body& body) {
    const Node& owner = *body.owner;
    FunctionRecord function = start_function(body, owner.name);
    NodeList list(graph_, &body, exposed_);
    const bool keeps_refs = passes_refs(owner);
    Outputs arguments = body.params;
    arguments.insert(arguments.end(), owner.inputs.begin() + static_cast<ptrdiff_t>(first_capture(owner)),
                     owner.inputs.end());
    for (const Output argument : arguments) {
      function.params.push_back(
          {list.add_argument(argument), frozen_.spec_of(argument).dtype, keeps_refs && is_ref(argument)});
    }
    write_nodes(list, function);

    const bool is_loop = owner.def->control == Control::loop;
    Outputs results = body.results;
    if (body.role == "body")
      results.insert(results.end(), arguments.begin() + std::ssize(body.params), arguments.end());
    for (const Output result : results) add_result(list, function, frozen_.spec_of(result).dtype, list.spell(result));
    for (const Output tensor : exposed_.of(owner)) {
      if (is_loop) function.params.push_back({list.take_name("saved"), DType::variant});
      if (body.role == "cond") continue;
      const Body* home = tensor.node->inside;
      while (home->owner != &owner) home = home->parent;
      const Spec item = spec_seen_from(home, tensor);
      if (is_call(owner)) {
        add_result(list, function, item.dtype == DType::resource ? frozen_.spec_of(tensor).dtype : item.dtype,
                   list.spell(tensor));
        continue;
      }
      std::string values = is_loop ? function.params.back().name : list.add_empty_list("saved", item);
      if (home == &body) values = list.add_push("save", values, list.spell(tensor), item);
      add_result(list, function, DType::variant, std::move(values));
    }
    function.nodes = std::move(list.nodes());
    return add_function(std::move(function), body.function);
  }

  /// Adds a function and returns its name. Equal copies of one of the file's functions are written once, so that they
  /// still share one stream of random numbers.
  std::string add_function(FunctionRecord function, const std::string& original) {
    std::vector<FunctionRecord>& functions = result_.record.functions;
    std::string name = function.name;
    for (const size_t copy : original.empty() ? std::vector<size_t>() : copies_[original]) {
      function.name = functions[copy].name;
      if (function == functions[copy]) return function.name;
    }
    function.name = name;
    copies_[original].push_back(functions.size());
    functions.push_back(std::move(function));
    return name;
  }

  /// Writes a node's custom gradient as a function, and returns the name that it is registered under.
  std::string write_custom_gradient(const Node& node) {
    if (const auto known = gradient_names_.find(&node); known != gradient_names_.end()) return known->second;
    const CustomGradient& rule = *node.custom_gradient;
    FunctionRecord function = start_function(*rule.body, node.name);
    RegisteredGradient registered{.op_type = gradient_names_[&node] = "CustomGradient-" + function.name,
                                  .function = function.name};
    for (const Output capture : rule.captures) {
      const Body* body = node.inside;
      while (!is_within(capture.node->inside, body)) body = body->parent;
      const std::string name = capture.name().substr(body ? body->path.size() + 1 : 0);
      registered.captures.push_back({.function = body ? names_of_bodies_[body] : "", .tensor = name});
    }

    NodeList list(graph_, rule.body.get(), exposed_);
    for (const Outputs* arguments : {&rule.dys, &rule.capture_names}) {
      for (const Output argument : *arguments)
        function.params.push_back({list.add_argument(argument), argument.dtype()});
    }
    write_nodes(list, function);
    for (size_t i = 0; i < rule.dxs.size(); ++i) {
      if (!rule.dxs[i]) continue;
      add_result(list, function, rule.dxs[i].dtype(), list.spell(rule.dxs[i]));
      registered.inputs.push_back(static_cast<int64_t>(i));
    }
    function.nodes = std::move(list.nodes());
    result_.record.functions.push_back(std::move(function));
    return result_.record.registered_gradients.emplace_back(std::move(registered)).op_type;
  }

  const Graph& graph_;
  ExposedTensors exposed_;
  FrozenVariables frozen_;
  ExportNotes notes_;
  bool is_frozen_;
  UniqueNames function_names_;
  std::map<const Body*, std::string> names_of_bodies_;
  std::map<const Node*, std::string> gradient_names_;
  /// Maps each of the file's functions to the positions of the copies of it that have been written so far.
  std::map<std::string, std::vector<size_t>> copies_;
  ExportedGraph result_;
};

}  // namespace

ExportedGraph export_graph(const Graph& graph, const std::optional<VariableValues>& values) {
  return Exporter(graph, values).run();
}

}  // namespace gradscope

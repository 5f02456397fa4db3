#include "core/import/onnx/import.h"

#include <algorithm>
#include <map>

#include "core/import/onnx/initializers.h"
#include "core/import/onnx/module_paths.h"
#include "core/import/onnx/own_metadata.h"
#include "core/import/onnx/translator.h"
#include "core/ops/source/source.h"
#include "core/ops/variable/variable.h"

namespace gradscope::onnx {
namespace {

class ModelImporter {
 public:
  ModelImporter(Graph& graph, const ModelRecord& model)
      : graph_(graph),
        model_(model),
        root_(graph.root()),
        nodes_(nodes_in_order(model.graph)),
        roles_(model, nodes_),
        translator_(graph, model),
        names_{.graph = model.graph, .opsets = model.opsets, .call_attributes = no_attributes_} {}

  InitialValues run() && {
    for (const Initializer& initializer : model_.graph.initializers) initializers_[initializer.name] = &initializer;
    for (const ValueRecord& input : model_.graph.inputs) {
      if (!initializers_.contains(input.name)) add_input(input);
    }
    for (const Initializer& initializer : model_.graph.initializers) add_initializer(initializer.name, initializer);
    add_nodes();
    for (const ValueRecord& output : model_.graph.outputs) {
      const Output found = names_.find(output.name);
      source_.outputs.push_back(
          {output.name,
           found ? found : Translator::add_missing(root_, output.name, "no node of the file gives this output")});
    }
    read_gradient_notes(graph_, model_.graph, nodes_, first_ids_,
                        [&](const std::string& name) { return names_.find(name); });
    describe();
    return std::move(values_);
  }

 private:
  Scope named(const std::string& name) const { return root_.with_op_name(as_legal_name(name)); }

  void add_input(const ValueRecord& input) {
    const Output tensor =
        kValues.contains(input.spec.dtype)
            ? ops::placeholder(named(input.name), input.spec.dtype, input.spec.shape)
            : Translator::add_missing(root_, input.name, "this input is no tensor of a type that gradscope has");
    translator_.known().name_sizes(tensor, input.size_names);
    names_.tensors[input.name] = tensor;
    source_.inputs.push_back({input.name, tensor});
  }

  void add_initializer(const std::string& name, const Initializer& initializer) {
    const Tensor& value = initializer.value;
    if (!value) {
      names_.tensors[name] = Translator::add_missing(
          root_, name, cat("it is ", initializer.summary, ", which gradscope cannot compute with"));
      return;
    }
    const InitializerRole role = roles_.of(name, value);
    if (role == InitializerRole::constant) {
      names_.tensors[name] = named(name).constant(value);
      return;
    }
    const Output variable = names_.tensors[name] = ops::variable_v2(named(name), value.dtype(), value.shape());
    values_.emplace_back(variable, value);
    source_.variable_names[variable.node] = name;
    if (role == InitializerRole::buffer) source_.frozen.insert(variable.node);
  }

  /// Returns the initialiser that this node copies, or null. PyTorch's TorchScript exporter stores equal weights once,
  /// and writes each duplicate as an Identity. The duplicates are still separate weights, each with its own gradient.
  const Initializer* copied_initializer(const NodeRecord& node) const {
    if (model_.producer != "pytorch" || node.op != "Identity" || node.inputs.size() != 1 || node.outputs.size() != 1)
      return nullptr;
    const auto found = initializers_.find(node.inputs[0]);
    return found != initializers_.end() && node.name.starts_with("Identity_") ? found->second : nullptr;
  }

  void add_nodes() {
    paths_ = find_module_paths(model_.graph, nodes_);
    for (size_t i = 0; i < paths_.size(); ++i) {
      const NodeRecord& node = *nodes_[i];
      first_ids_.push_back(graph_.next_id());
      if (model_.producer == "gradscope") paths_[i] = noted_path(node);
      if (const Initializer* original = copied_initializer(node)) {
        add_initializer(node.outputs[0], *original);
      } else if (const Tensor* weight = roles_.weight_in(node)) {
        add_initializer(node.outputs[0], {.value = *weight});
      } else {
        translator_.translate(node, root_.at_path(paths_[i].scope), names_);
      }
    }
  }

  void describe() {
    source_.layer_paths = [&](const Nodes& forward) {
      std::vector<LayerPath> layers;
      for (const Node* node : forward) {
        const auto made_before = std::ranges::upper_bound(first_ids_, node->id) - first_ids_.begin();
        layers.push_back(made_before == 0 ? LayerPath() : paths_[static_cast<size_t>(made_before - 1)].layers);
      }
      return layers;
    };
    describe_model(graph_, std::move(source_));
    ModelInfo& info = graph_.edit_model();
    info.is_from_onnx = true;
    for (const auto& [name, tensor] : names_.tensors) {
      if (tensor) info.tensors_by_name.try_emplace(name, tensor);
    }
    for (const auto& [id, source] : translator_.sources()) {
      if (const Node* node = graph_.find(id)) info.sources[node] = source;
    }
  }

  Graph& graph_;
  const ModelRecord& model_;
  Scope root_;
  NodeRecords nodes_;
  InitializerRoles roles_;
  Translator translator_;
  std::vector<Attribute> no_attributes_;
  Namespace names_;
  std::map<std::string, const Initializer*> initializers_;
  /// For each node of the file, these hold its module path and the id of the first graph node that was made for it.
  std::vector<ModulePath> paths_;
  std::vector<uint32_t> first_ids_;
  ModelSource source_;
  InitialValues values_;
};

}  // namespace

InitialValues import_model(Graph& graph, const ModelRecord& model) {
  if (!graph.nodes().empty()) fail(Code::failed_precondition, "A file can only be read into an empty graph.");
  require(graph.infers_shapes(), "An ONNX file can only be read into a graph that infers shapes");
  Graph::Transaction transaction(graph);
  InitialValues values = ModelImporter(graph, model).run();
  transaction.commit();
  return values;
}

}  // namespace gradscope::onnx

#include "core/import/import.h"

#include <algorithm>
#include <utility>

#include "core/base/limits.h"
#include "core/graph/export_notes.h"
#include "core/graph/infer.h"
#include "core/import/custom_gradients.h"
#include "core/import/declared.h"
#include "core/import/frames.h"
#include "core/import/functions.h"
#include "core/import/origins.h"

namespace gradscope {
namespace {

/// Up to this GraphDef version, a placeholder's empty shape meant "any shape" rather than "scalar".
constexpr int kLastProducerWithoutScalarPlaceholders = 21;

/// A few bytes of a file can declare thousands of outputs, so their total is bounded too.
constexpr size_t kOutputsPerFile = 2 * limits::kNodes;

/// Keeps only the first reason, since later ones tend to follow from it.
void mark_unsupported(Node& node, std::string reason) {
  if (node.unsupported.empty()) node.unsupported = std::move(reason);
}

/// Returns whether an edge from `source` is the back edge of a TensorFlow 1 loop. Such an edge carries the previous
/// trip's value, so it does not affect the order of the nodes.
bool closes_loop(const Node& source) { return source.op == "NextIteration" || source.op == "RefNextIteration"; }

/// Turns the records of the top-level graph, or of one function, into connected nodes with dtypes and shapes.
///
/// A file may list its nodes in any order, so all of them are created first and connected afterwards. Each node is then
/// resolved after its inputs, which means that it is checked against its op and its shapes are inferred.
class Importer {
 public:
  Importer(Graph& graph, FunctionLibrary& library, int producer, Body* body)
      : graph_(graph), library_(library), producer_(producer), body_(body), first_id_(graph.next_id()) {}

  void import(std::vector<NodeRecord> records) {
    entries_.reserve(records.size());
    for (NodeRecord& record : records) add_record(std::move(record));
    for (const Entry& entry : entries_) wire(*entry.node);
    for (const Entry& entry : entries_) propagate_dtypes_to_sources(*entry.node);
    for (Entry& entry : entries_) resolve_after_sources(entry);
  }

 private:
  enum class Progress : uint8_t { waiting, started, resolved };

  struct Entry {
    Node* node;
    Attrs function_attrs;
    std::vector<Node*> consumers;
    Progress progress = Progress::waiting;
    size_t sources_seen = 0;
  };

  /// Returns null for a function's param, which needs no resolving.
  Entry* entry_of(const Node& node) { return node.id < first_id_ ? nullptr : &entries_[node.id - first_id_]; }

  /// Looks up an op. A node whose op is the name of a function is a call of that function.
  const OpDef* find_op(const std::string& op) const {
    if (op.starts_with('_')) return nullptr;
    if (library_.find(op)) return graph_.ops().find("PartitionedCall");
    // `functionalize_frames` treats RefSwitch and Switch alike.
    return graph_.ops().find(op == "RefSwitch" ? "Switch" : op);
  }

  void add_record(NodeRecord record) {
    if (graph_.find(record.name)) {
      throw Error(Code::invalid_argument,
                  cat("The file has two nodes named '", record.name, "'. Rename one: inputs refer to nodes by name."),
                  record.name);
    }
    Node node;
    node.name = std::move(record.name);
    node.op = std::move(record.op);
    node.def = find_op(node.op);
    node.attrs = std::move(record.attrs);
    node.device = std::move(record.device);
    node.file = std::make_unique<FileDetails>();
    node.file->inputs = std::move(record.inputs);
    node.file->extra = std::move(record.extra);
    if (!node.def) node.unsupported = cat("gradscope does not have the op ", node.op);
    entries_.push_back({&graph_.add_unchecked(std::move(node), body_), std::move(record.function_attrs)});
  }

  /// Connects a node to its inputs. Until a node is resolved, it has only the outputs that other nodes refer to.
  void wire(Node& node) {
    for (const std::string_view input : node.file->inputs) {
      const bool is_control = input.starts_with('^');
      const auto [name, index] = is_control ? std::pair(input.substr(1), 0) : split_output_name(input);
      const Node* source = graph_.find(name);
      if (!source || source->inside != body_ || (!entry_of(*source) && index > 0)) {
        mark_unsupported(node, cat("its input '", input, "' is not in the file"));
      } else if (is_control) {
        node.control_inputs.push_back(source);
      } else {
        if (Entry* entry = entry_of(*source)) {
          grow_outputs(*entry->node, static_cast<size_t>(index) + 1);
          entry->consumers.push_back(&node);
        }
        node.inputs.push_back({source, index});
      }
    }
  }

  void grow_outputs(Node& node, size_t count) {
    if (count <= node.outputs.size()) return;
    if (count > size_t{limits::kOutputsPerNode}) {
      node.refuse(Code::resource_exhausted, "the file gives it ", count, " outputs; the limit is ",
                  limits::kOutputsPerNode);
    }
    count_outputs(count - node.outputs.size());
    node.outputs.resize(count);
  }

  void count_outputs(size_t more) {
    output_count_ += more;
    if (output_count_ > kOutputsPerFile) {
      fail(Code::resource_exhausted, "The file's nodes have more than ", kOutputsPerFile,
           " outputs, which is the limit.");
    }
  }

  /// Gives the node's unsupported sources the dtypes that the node expects of them. That is more reliable than guessing
  /// from the attributes of those sources.
  void propagate_dtypes_to_sources(const Node& node) {
    if (!node.unsupported.empty()) return;
    const std::vector<DType> dtypes = declared_dtypes(node.def->inputs, node);
    if (dtypes.size() != node.inputs.size()) return;
    for (size_t i = 0; i < dtypes.size(); ++i) {
      Node& source = graph_.edit(*node.inputs[i].node);
      DType& dtype = source.outputs[static_cast<size_t>(node.inputs[i].index)].dtype;
      if (!source.unsupported.empty() && dtype == DType::unknown) dtype = dtypes[i];
    }
  }

  /// Resolves a node after all its sources. The search is depth first, and uses an explicit stack instead of recursion.
  void resolve_after_sources(Entry& start) {
    if (start.progress != Progress::waiting) return;
    std::vector<Entry*> path{&start};
    while (!path.empty()) {
      Entry& entry = *path.back();
      entry.progress = Progress::started;
      const Node* source = next_source(entry);
      if (!source) {
        resolve(entry);
        entry.progress = Progress::resolved;
        path.pop_back();
      } else if (closes_loop(*source) || !entry_of(*source)) {
        continue;
      } else if (entry_of(*source)->progress == Progress::waiting) {
        path.push_back(entry_of(*source));
      } else if (entry_of(*source)->progress == Progress::started) {
        mark_unsupported(*entry.node, cat("it depends on itself, through '", source->name, "'"));
      }
    }
  }

  static const Node* next_source(Entry& entry) {
    const Node& node = *entry.node;
    const size_t position = entry.sources_seen++;
    if (position < node.inputs.size()) return node.inputs[position].node;
    const size_t control = position - node.inputs.size();
    return control < node.control_inputs.size() ? node.control_inputs[control] : nullptr;
  }

  void resolve(const Entry& entry) {
    Node& node = *entry.node;
    const size_t referred_to = node.outputs.size();
    if (node.unsupported.empty()) bind(node, entry.function_attrs);
    if (!node.unsupported.empty()) {
      node.outputs.resize(referred_to);
      describe_from_attrs(node);
      return;
    }

    if (node.outputs.size() < referred_to) {
      for (Node* consumer : entry.consumers) cut_missing_outputs(*consumer, node);
    } else {
      count_outputs(node.outputs.size() - referred_to);
    }
    infer(node);
  }

  void bind(Node& node, const Attrs& function_attrs) {
    try {
      // A node whose op is a function's name has no signature to check, and must not gain attributes.
      if (!library_.find(node.op)) {
        bind_signature(node);
        settle_input_dtypes(node);
      }
      if (node.def->control != Control::none) library_.attach(node, function_attrs);
    } catch (const Error& error) {
      if (error.code() == Code::resource_exhausted) throw;
      node.unsupported = error.what();
    }
  }

  /// Requires every input to have a known dtype, because kernels trust dtypes and a feed is checked only against a
  /// known one.
  void settle_input_dtypes(const Node& node) {
    if (std::ranges::count(node.inputs, DType::unknown, &Output::dtype) == 0) return;
    propagate_dtypes_to_sources(node);
    const std::vector<DType> dtypes = declared_dtypes(node.def->inputs, node);
    require(
        std::ranges::count(dtypes, DType::unknown) == 0 && std::ranges::equal(node.inputs, dtypes, {}, &Output::dtype),
        "the file does not settle the dtypes of its inputs");
  }

  static void cut_missing_outputs(Node& consumer, const Node& source) {
    std::erase_if(consumer.inputs, [&](Output input) {
      const bool is_missing = input.node == &source && input.index >= std::ssize(source.outputs);
      if (is_missing) {
        mark_unsupported(consumer, cat("it takes output ", input.index, " of '", source.name, "', which has only ",
                                       source.outputs.size()));
      }
      return is_missing;
    });
  }

  void infer(Node& node) const {
    if (node.op == "Placeholder") {
      node.outputs[0].shape = stated_shape(node, 0);
      return;
    }
    try {
      infer_shapes(node);
    } catch (const Error&) {
      // The same rule runs before the kernel, so a run that needs the node reports the mistake.
      return;
    }
  }

  /// Returns the shape that the file states for an output. It is used where no shape rule can derive one.
  Shape stated_shape(const Node& node, size_t output) const {
    if (!graph_.infers_shapes()) return Shape::unknown();
    const Attr* attr = node.op == "Placeholder" ? node.attrs.find("shape") : nullptr;
    const Shape* shape = attr ? attr->get_if<Shape>() : nullptr;
    const int64_t least_rank = producer_ <= kLastProducerWithoutScalarPlaceholders ? 1 : 0;
    return shape && shape->rank() >= least_rank ? *shape : recorded_shape(node, output);
  }

  /// Takes the output dtypes and shapes of an unsupported node from its attributes, so that it can be drawn and fed.
  void describe_from_attrs(Node& node) {
    const bool is_declared = node.def && !library_.find(node.op);
    const std::vector<DType> dtypes = is_declared ? declared_dtypes(node.def->outputs, node) : guessed_dtypes(node);
    grow_outputs(node, dtypes.size());
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Spec& output = node.outputs[i];
      if (output.dtype == DType::unknown && i < dtypes.size()) output.dtype = dtypes[i];
      output.shape = stated_shape(node, i);
    }
  }

  Graph& graph_;
  FunctionLibrary& library_;
  int producer_;
  Body* body_;
  uint32_t first_id_;
  std::vector<Entry> entries_;
  size_t output_count_ = 0;
};

}  // namespace

void import_graph(Graph& graph, GraphRecord record) {
  if (!graph.nodes().empty()) fail(Code::failed_precondition, "A file can only be read into an empty graph.");
  if (record.nodes.size() > limits::kNodes) {
    fail(Code::resource_exhausted, "The file has ", record.nodes.size(), " nodes; the limit is ", limits::kNodes, ".");
  }
  Graph::Transaction transaction(graph);
  std::vector<std::string> function_names;
  std::ranges::transform(record.functions, std::back_inserter(function_names), &FunctionRecord::name);
  FunctionLibrary library(graph, std::move(record.functions), [&](std::vector<NodeRecord> nodes, Body& body) {
    Importer(graph, library, record.producer, &body).import(std::move(nodes));
  });
  Importer(graph, library, record.producer, nullptr).import(std::move(record.nodes));
  attach_custom_gradients(graph, library, record);
  link_gradient_nodes(graph);
  functionalize_frames(graph);
  read_gradient_notes(graph);
  graph.file_functions = std::move(function_names);
  transaction.commit();
}

}  // namespace gradscope

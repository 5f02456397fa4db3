#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/graph/names.h"
#include "core/graph/registry.h"

namespace gradscope {

class Scope;
struct LoopAttempts;
struct ModelInfo;

struct GraphOptions {
  /// If this is false, every shape is unknown, and mistakes in shapes show only when the graph runs.
  bool infer_shapes = true;
  /// The ops that the graph may use. The registry must outlive the graph.
  const Registry* ops = &builtin_ops();
};

/// The term that one node's gradient rule adds to the gradient of one input. An empty `gradient` means zero.
struct GradientContribution {
  const Node* node;
  Output input;
  Output gradient;
};

enum class Derivative : uint8_t { gradient, jvp, jacobian, hessian };

/// What one call of `add_gradients`, `add_jvp`, `add_jacobian` or `add_hessian` asked for and added.
struct GradientCall {
  Derivative kind = Derivative::gradient;
  std::string scope;
  Outputs ys;
  Outputs xs;
  /// There is one result for each x or, for a jvp, one for each y.
  Outputs results;
  /// Each forward tensor that the gradient passed through, with its gradient. The gradient of a tensor in a loop or
  /// branch lies in the backward loop or branch.
  std::vector<std::pair<Output, Output>> gradients;
  /// The terms that were summed into `gradients`. A loop or branch adds no term itself; the nodes inside it do.
  std::vector<GradientContribution> contributions;
  /// The call added the nodes with ids in `[first_id, end_id)`, and the nodes in their bodies.
  uint32_t first_id = 0;
  uint32_t end_id = 0;
};

/// Tells the user of something that had to be assumed about a node, or of a request that could not be honoured.
struct Warning {
  const Node* node;
  std::string message;
};

/// A dataflow graph, which owns its nodes and finds them by name or id. Nodes are usually added through a Scope,
/// starting from `root()`, and are run by a Session. A graph only grows, and a call that fails leaves it as it was.
class Graph {
 public:
  explicit Graph(GraphOptions options = {});
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  Scope root();
  const Registry& ops() const { return *options_.ops; }
  bool infers_shapes() const { return options_.infer_shapes; }

  /// Returns the top-level nodes, in order of creation.
  const Nodes& nodes() const { return top_level_; }
  const std::vector<GradientCall>& gradient_calls() const { return gradient_calls_; }
  /// Returns the warnings from importing the graph and from the calls that added to it.
  const std::vector<Warning>& warnings() const { return warnings_; }
  /// Returns what the graph's file says about its model: inputs, outputs, variables and layers.
  const ModelInfo& model() const { return *model_; }

  /// These find a node at any depth, also inside bodies. They return null if there is none.
  const Node* find(std::string_view name) const;
  const Node* find(uint32_t id) const;
  /// These refuse an unknown name with NOT_FOUND, and suggest a near one. `a` means `a:0`.
  const Node& node(std::string_view name) const;
  Output output(std::string_view name) const;

  /// Adds a node under exactly this name. Inputs are spelt as in a GraphDef.
  const Node& add_node(std::string name, std::string op, const std::vector<std::string>& inputs, Attrs attrs = {},
                       std::string device = {});

  /// Removes all that was added to the graph during its life, unless it is committed. Transactions nest. One that is
  /// never committed gives scratch nodes, which can be run and then leave no trace.
  class Transaction {
   public:
    explicit Transaction(Graph& graph);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();
    void commit() { committed_ = true; }

   private:
    Graph& graph_;
    size_t nodes_;
    size_t names_;
    size_t relied_on_;
    size_t gradient_calls_;
    size_t warnings_;
    bool committed_ = false;
  };

  // The members below are for the parts of the library that build and run nodes.

  /// Refuses a node or tensor that is missing, or belongs to another graph.
  void check_owns(const Node* node) const;
  void check_owns(Output output) const;

  /// Like `check_owns`, but also refuses a node inside a loop or branch, unless `body` lies in that loop or branch too.
  void check_visible(const Node* node, const Body* body = nullptr) const;

  /// Checks a node against its op, works out its outputs, and adds it to `body` or the top level.
  const Node& add(Node node, Body* body = nullptr);
  /// Adds a node as it is, without checking it against its op.
  Node& add_unchecked(Node node, Body* body = nullptr);
  /// Keeps the latest top-level node out of `nodes()`.
  void unlist_last() { top_level_.pop_back(); }
  /// Gives write access to a node. Use it only for a node that the running call has itself just added.
  Node& edit(const Node& node);
  /// Renames a node. The running call must have just added it, and nothing may refer to it by name yet.
  void rename(const Node& node, std::string name);
  /// Removes these nodes and all the nodes in their bodies. The running call must have added them, and they must be
  /// unused.
  void remove(const std::unordered_set<const Node*>& nodes);
  ModelInfo& edit_model() { return *model_; }
  NameTable& names() { return names_; }
  uint32_t next_id() const { return next_id_; }
  /// Grows whenever nodes are removed. A later node may reuse a removed node's address, so a cache that is keyed by
  /// nodes must be cleared when this number changes.
  uint64_t rollbacks() const { return rollbacks_; }
  int open_transactions() const { return open_transactions_; }
  void record(GradientCall call) { gradient_calls_.push_back(std::move(call)); }
  void warn(const Node& node, std::string message) { warnings_.push_back({&node, std::move(message)}); }
  /// Sets a node's `value_is_relied_on`. A transaction that is rolled back clears the flag again.
  void mark_value_relied_on(const Node& constant) const;

  /// Points to the state of `build_loop_bodies` while a loop is being built, and is null otherwise.
  LoopAttempts* loop_attempts = nullptr;

  /// The serialised parts of a file that the core has no use for, kept for writing it back.
  std::string file_extra;
  /// The names of the functions that `file_extra` holds.
  std::vector<std::string> file_functions;

 private:
  struct Entry {
    std::unique_ptr<Node> node;
    std::shared_ptr<Body> body;
  };

  void remove_last();

  GraphOptions options_;
  std::vector<Entry> entries_;
  Nodes top_level_;
  std::unordered_map<std::string_view, const Node*> by_name_;
  NameTable names_;
  std::vector<GradientCall> gradient_calls_;
  std::vector<Warning> warnings_;
  std::unique_ptr<ModelInfo> model_;
  /// The nodes whose `value_is_relied_on` was set during the open transactions.
  mutable Nodes relied_on_journal_;
  uint32_t next_id_ = 0;
  uint64_t rollbacks_ = 0;
  int open_transactions_ = 0;
};

/// Returns the nodes that a gradient call added, in order of creation.
Nodes nodes_of(const Graph& graph, const GradientCall& call);

/// Splits `a:1` into its node and index.
std::pair<std::string_view, int> split_output_name(std::string_view name);

}  // namespace gradscope

#pragma once

#include <functional>
#include <map>

#include "core/graph/bodies.h"
#include "core/import/import.h"

namespace gradscope {

/// Holds a file's functions, and expands them into the bodies of calls, branches and loops.
///
/// Each node that uses a function gets its own copy, so that shapes can be inferred for that node's inputs. To make a
/// copy, the library fills in the function's attributes, names its nodes under the owner, rewrites their inputs in
/// GraphDef syntax, and imports them like top-level nodes. That import expands any nested calls in turn. Recursive
/// functions are refused.
class FunctionLibrary {
 public:
  /// This callback adds nodes to a body. Their inputs are written in GraphDef syntax.
  using ImportNodes = std::function<void(std::vector<NodeRecord>, Body&)>;

  FunctionLibrary(Graph& graph, std::vector<FunctionRecord> functions, ImportNodes import_nodes);

  /// Returns null if the file has no function of that name.
  const FunctionRecord* find(std::string_view name) const;
  /// Gives a call, branch or loop its bodies. On failure it throws and leaves the node without bodies. `function_attrs`
  /// comes from the node's record.
  void attach(Node& owner, const Attrs& function_attrs);
  /// Copies a function into a body with this role, inferred for these arguments. The body's `owner` is not set yet.
  std::shared_ptr<Body> instantiate(const FunctionRecord& function, const Node& owner, const std::string& role,
                                    const std::vector<Spec>& arguments, const Attrs& given = {});

 private:
  const FunctionRecord& function_to_copy(const std::string& name) const;
  size_t expanded_size(const FunctionRecord& function, int depth);

  Graph& graph_;
  std::map<std::string, FunctionRecord, std::less<>> functions_;
  ImportNodes import_nodes_;
  std::vector<const FunctionRecord*> being_copied_;
  std::map<const FunctionRecord*, size_t> expanded_sizes_;
  /// Counts the tensors that references to whole lists have expanded to, so that the total can be limited.
  size_t listed_tensors_ = 0;
};

}  // namespace gradscope

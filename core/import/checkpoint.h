#pragma once

#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace gradscope {

/// Says where a checkpoint keeps a variable.
struct CheckpointKey {
  const Node* variable;
  std::string key;
  /// For one part of a partitioned variable, this gives the whole shape and the part, as in `10 4 0,5:-`.
  std::string slice;
};

/// A saver is the group of restore ops that read one checkpoint file.
struct Saver {
  /// This node gives the file's name. If the caller named a restore op, it is that op instead.
  const Node* file;
  std::vector<CheckpointKey> loads;
  /// Lists every key that the saver reads, including keys that are loaded into no variable of this graph.
  std::vector<std::string> keys;
};

// With `restore_op`, the functions below count only the restores that this node depends on. They leave out variables of
// a dtype that the core lacks.

std::vector<Saver> savers_of(const Graph& graph, const Node* restore_op = nullptr);

/// Lists what the graph's restore ops would load, with one entry for each saver that loads a variable. A graph without
/// restore ops is taken to use its variables' names as keys.
std::vector<CheckpointKey> checkpoint_keys(const Graph& graph, const Node* restore_op = nullptr);

}  // namespace gradscope

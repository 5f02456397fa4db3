#pragma once

#include "core/export/node_list.h"
#include "core/import/onnx/records.h"

namespace gradscope::onnx_export {

/// These are names of ONNX tensors. An empty name marks an optional input that is left out.
using Names = std::vector<std::string>;
using Attributes = std::vector<onnx::Attribute>;

/// Adds nodes to an ONNX graph and to the graphs inside it, under names that are unique in the whole model.
class ModelBuilder {
 public:
  ModelBuilder() = default;
  ModelBuilder(const ModelBuilder&) = delete;
  ModelBuilder& operator=(const ModelBuilder&) = delete;
  ~ModelBuilder() = default;

  onnx::GraphRecord top;
  UniqueNames names;
  /// New nodes go into the graph `current`, are named after `base`, and get a copy of `metadata`.
  onnx::GraphRecord* current = &top;
  std::string base;
  onnx::Metadata metadata;

  Names add(std::string_view op, Names inputs, Attributes attributes = {}, size_t output_count = 1);
  /// Adds a constant to the top graph, where every subgraph can use it. Equal small constants are shared.
  std::string constant(const Tensor& value);
  /// Adds an input to a Loop's body, and returns its name. The first two inputs are the trip number and the condition.
  std::string add_parameter(onnx::GraphRecord& body);
  /// Sets the outputs of a subgraph, and moves the subgraph into an attribute of this name.
  onnx::Attribute close(std::string_view attribute, onnx::GraphRecord& graph, const Names& results);

 private:
  std::map<std::string, std::string> small_constants_;
};

/// Removes the nodes and initialisers that no output needs.
void remove_unused(onnx::GraphRecord& graph);

}  // namespace gradscope::onnx_export

#include "core/export/onnx/builder.h"

#include <algorithm>
#include <ranges>

namespace gradscope::onnx_export {
namespace {

constexpr size_t kMaxSharedBytes = 64;

/// Removes what the graph's outputs do not need. `used` collects the needed names, including those of enclosing graphs.
void keep_used(onnx::GraphRecord& graph, std::set<std::string>& used) {
  for (const onnx::ValueRecord& output : graph.outputs) used.insert(output.name);
  for (onnx::NodeRecord& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](const std::string& name) { return used.contains(name); })) {
      node.op.clear();
      continue;
    }
    for (const std::string& input : node.inputs) used.insert(input);
    for (const onnx::Attribute& attribute : node.attributes) {
      // The cast is safe, because `ModelBuilder::close` made the graph and nothing else holds it.
      if (attribute.graph) keep_used(const_cast<onnx::GraphRecord&>(*attribute.graph), used);
    }
  }
  std::erase_if(graph.nodes, [](const onnx::NodeRecord& node) { return node.op.empty(); });
  std::erase_if(graph.initializers, [&](const onnx::Initializer& each) { return !used.contains(each.name); });
  std::erase_if(graph.values, [&](const onnx::ValueRecord& each) { return !used.contains(each.name); });
}

}  // namespace

Names ModelBuilder::add(std::string_view op, Names inputs, Attributes attributes, size_t output_count) {
  Names outputs(output_count);
  for (std::string& output : outputs) output = names.take(base);
  current->nodes.push_back({.name = outputs[0],
                            .op = std::string(op),
                            .inputs = std::move(inputs),
                            .outputs = outputs,
                            .attributes = std::move(attributes),
                            .metadata = metadata});
  return outputs;
}

std::string ModelBuilder::constant(const Tensor& value) {
  const bool is_shared = value.dtype() != DType::string && value.bytes() <= kMaxSharedBytes;
  std::string own;
  std::string& name =
      is_shared
          ? small_constants_[cat(value.dtype(), value.shape(), std::string_view(value.data<char>(), value.bytes()))]
          : own;
  if (name.empty()) {
    onnx::GraphRecord* const inner = std::exchange(current, &top);
    name = add("Constant", {}, {{.name = "value", .value = value}})[0];
    current = inner;
  }
  return name;
}

std::string ModelBuilder::add_parameter(onnx::GraphRecord& body) {
  Spec spec;
  if (body.inputs.size() < 2) spec = {.dtype = body.inputs.empty() ? DType::int64 : DType::boolean, .shape = {}};
  body.inputs.push_back({.name = names.take(base), .spec = spec});
  return body.inputs.back().name;
}

onnx::Attribute ModelBuilder::close(std::string_view attribute, onnx::GraphRecord& graph, const Names& results) {
  onnx::GraphRecord* const outer = std::exchange(current, &graph);
  // ONNX requires each output to be a distinct tensor that is produced inside the subgraph, so each gets an Identity.
  for (const std::string& result : results) graph.outputs.push_back({.name = add("Identity", {result})[0]});
  current = outer;
  return {.name = std::string(attribute), .graph = std::make_shared<onnx::GraphRecord>(std::move(graph))};
}

void remove_unused(onnx::GraphRecord& graph) {
  std::set<std::string> used;
  keep_used(graph, used);
}

}  // namespace gradscope::onnx_export

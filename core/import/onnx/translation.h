#pragma once

#include "core/import/onnx/emitter.h"
#include "core/import/onnx/records.h"

namespace gradscope::onnx {

/// Translates a graph that is an attribute of the node, under a scope and with these inputs, and gives its outputs.
using GraphTranslator = std::function<Outputs(const GraphRecord& graph, const Scope& scope, const Outputs& inputs)>;

/// Gives an op's translation function the inputs and attributes of one ONNX node. It tracks which attributes are read,
/// so that a node with an unsupported attribute is refused instead of being translated wrongly.
class Translation : public Emitter {
 public:
  struct Given {
    const NodeRecord& node;
    /// An optional input that is left out is a null Output.
    Outputs inputs;
    /// References to the attributes of an enclosing function's call are already resolved here.
    std::vector<Attribute> attributes;
    int64_t opset;
    /// This is the `variant` of the op's OpEntry.
    std::string_view variant;
    bool is_from_pytorch;
    GraphTranslator translate_graph;
  };

  Translation(const Emitter& emitter, Given given);

  int64_t opset() const { return given_.opset; }
  std::string_view variant() const { return given_.variant; }
  bool is_from_pytorch() const { return given_.is_from_pytorch; }

  size_t input_count() const { return given_.inputs.size(); }
  bool has_input(size_t index) const { return index < input_count() && given_.inputs[index]; }
  /// These two functions throw if the node lacks an input that is asked for.
  Output input(size_t index = 0) const;
  Outputs inputs(size_t first = 0) const;
  size_t output_count() const { return given_.node.outputs.size(); }
  bool wants_output(size_t index) const { return index < output_count() && !given_.node.outputs[index].empty(); }

  /// Marks the attribute as read and returns it. Returns null if the node lacks it.
  const Attribute* attribute(std::string_view name);
  int64_t integer(std::string_view name);
  int64_t integer(std::string_view name, int64_t fallback);
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  double real(std::string_view name, double fallback);
  Dims integers(std::string_view name, const Dims& fallback = {});
  std::vector<float> reals(std::string_view name);
  std::string text(std::string_view name, std::string_view fallback);
  std::vector<std::string> texts(std::string_view name);
  /// Reads a string attribute that must be one of `values`, written as in `"mean|sum|none"`. The first is the default.
  std::string choice(std::string_view name, std::string_view values);
  DType dtype(std::string_view name, DType fallback = DType::unknown);
  Tensor tensor(std::string_view name);
  const GraphRecord& graph(std::string_view name);
  /// Accepts an attribute that has no effect on the result.
  void ignore(std::string_view name) { attribute(name); }

  /// Reads integers that early opsets give as an attribute and later ones as an input. Returns none if both are absent.
  Output integers_or_input(std::string_view name, size_t index);

  Outputs translate_graph(const GraphRecord& graph, const Scope& scope, const Outputs& inputs) const {
    return given_.translate_graph(graph, scope, inputs);
  }

  void refuse_unread_attributes() const;

 private:
  std::optional<Attr> value_of(std::string_view name, AttrKind kind);

  Given given_;
  std::vector<bool> is_read_;
};

/// An entry says how to translate one ONNX op. Its function may return fewer outputs than the op has, as long as the
/// node uses no more.
struct OpEntry {
  using Single = Output (*)(Translation&);
  using Several = Outputs (*)(Translation&);

  constexpr OpEntry(const char* op, Single translate, const char* word = "")
      : name(op), single(translate), variant(word) {}
  constexpr OpEntry(const char* op, Several translate, const char* word = "")
      : name(op), several(translate), variant(word) {}

  /// The name has the op's domain as a prefix, unless that is ONNX's standard domain.
  const char* name;
  Single single = nullptr;
  Several several = nullptr;
  /// Tells apart the ops that share one function. It is usually the name of the gradscope op to add.
  const char* variant;
};

using OpTable = std::span<const OpEntry>;

/// Returns null for an op that cannot be translated.
const OpEntry* find_translation(std::string_view name);

}  // namespace gradscope::onnx

#pragma once

#include <span>

#include "core/export/onnx/pattern.h"
#include "core/export/onnx/selection.h"

// These tables say how each op is written in ONNX. See pattern.h for the language of their entries.
namespace gradscope::onnx_export {

/// Gives an op's `choose` function access to the node that is being exported. Asking for a rank or value that is not
/// known before the run throws.
class NodeExport {
 public:
  NodeExport(const Selection& selection, const Node& node);

  const Node& node() const { return node_; }
  int64_t input_count() const { return std::ssize(node_.inputs); }
  int64_t output_count() const { return std::ssize(node_.outputs); }
  /// Returns the shape of an input. For a variable's handle, it returns the shape of the variable.
  Shape shape(size_t input) const;
  int64_t rank(size_t input) const;
  bool is_known(size_t input) const { return selection_.value(node_.inputs[input]) != nullptr; }
  Dims integers(size_t input) const;
  int64_t integer(size_t input) const;
  /// Returns the dtype of the first result or, for a list, of its items.
  DType dtype() const { return *settings_.find("T")->get_if<DType>(); }
  bool is_float() const { return kFloats.contains(dtype()); }
  bool flag(std::string_view name) const;
  const std::string& text(std::string_view name) const { return node_.attr<std::string>(name); }

  /// Makes a value known to the pattern as `@name`.
  void set(std::string_view name, int64_t value);
  void set(std::string_view name, const Dims& value);
  void set(std::string_view name, const char* value);
  /// Adds a number to the list of that name.
  void append(std::string_view name, int64_t value);
  bool is_set(std::string_view name) const { return settings_.find(name) != nullptr; }
  /// Sets `@name` to a scalar of the node's dtype.
  void set_scalar(std::string_view name, double value);
  const Attrs& settings() const { return settings_; }

 private:
  const Selection& selection_;
  const Node& node_;
  Attrs settings_;
};

struct ExportEntry {
  /// This holds op names separated by spaces, or the name of a helper pattern, which starts with a lower-case letter.
  const char* names;
  /// The pattern is null if ONNX has an op of the same name and meaning, or if `choose` always returns one.
  const char* pattern = nullptr;
  /// This function sets the values that the pattern needs. If it returns a non-empty pattern, that replaces `pattern`.
  std::string (*choose)(NodeExport&) = nullptr;
};

using ExportTable = std::span<const ExportEntry>;

ExportTable array_ops();
ExportTable elementwise_ops();
ExportTable image_ops();
ExportTable list_ops();
ExportTable network_ops();
ExportTable reduction_ops();
ExportTable scatter_ops();

const ExportEntry* find_entry(std::string_view name);

/// Adds the ONNX nodes for one node, and gives the names of its results.
Names translate(ModelBuilder& model, const Selection& selection, const Node& node, const Names& inputs);

/// Returns the numbers from `begin` up to but not including `end`.
Dims count_up(int64_t begin, int64_t end);
/// Returns the permutation that moves the axis `from` to the position `to`.
Dims moving_axis(int64_t rank, int64_t from, int64_t to);
Dims ones(int64_t count);

/// This index lies past the end of any axis.
inline constexpr int64_t kFar = int64_t{1} << 52;

}  // namespace gradscope::onnx_export

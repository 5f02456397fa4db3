#include "core/import/onnx/initializers.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/import/onnx/own_metadata.h"

namespace gradscope::onnx {
namespace {

bool is_any_of(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

bool takes_size(std::string_view op, size_t input) {
  return input > 0 && is_any_of(op, {"Resize", "Upsample", "Reshape", "Expand", "Tile"});
}

bool can_compute_size(std::string_view op) {
  return is_any_of(op, {"Cast", "Ceil", "Concat", "Div", "Floor", "Identity", "Mul", "Slice", "Squeeze", "Unsqueeze"});
}

bool takes_setting(std::string_view op, size_t input) {
  if (op == "Range") return true;
  return input > 0 && is_any_of(op, {"Clip", "OneHot", "Pad", "Dropout", "QuantizeLinear", "DequantizeLinear",
                                     "RotaryEmbedding", "STFT"});
}

bool takes_parameter(std::string_view op, size_t input) {
  return input > 0 &&
         (op.ends_with("Normalization") || is_any_of(op, {"Conv", "ConvTranspose", "FusedConv", "FusedGemm", "Gemm",
                                                          "MatMul", "PRelu", "GRU", "LSTM", "RNN"}));
}

/// Returns whether the name looks like that of a module's attribute. An exporter's own constants have names like
/// `val_3` or `/a.0/Constant`.
bool is_named_by_author(const std::string& name) {
  return (name.find('.') != std::string::npos && name.find_first_of("/:") == std::string::npos) ||
         name.find("bias") != std::string::npos || name.find("Bias") != std::string::npos ||
         name.find("weight") != std::string::npos;
}

/// Returns the text between each occurrence of `opening` and the next single quote.
std::vector<std::string_view> quoted_after(std::string_view text, std::string_view opening) {
  std::vector<std::string_view> found;
  for (size_t start = text.find(opening); start != std::string_view::npos; start = text.find(opening)) {
    text.remove_prefix(start + opening.size());
    found.push_back(text.substr(0, text.find('\'')));
    text.remove_prefix(std::min(found.back().size() + 1, text.size()));
  }
  return found;
}

/// Returns whether the tensor looks like an attention mask, which holds −∞ or the lowest number of its dtype.
bool is_mask(const Tensor& value) {
  const double lowest = lowest_of(value.dtype());
  constexpr int64_t kMaxLookedAt = 4096;
  for (int64_t i = 0; i < std::min(value.size(), kMaxLookedAt); ++i) {
    if (value.number_at(i) <= lowest) return true;
  }
  return false;
}

}  // namespace

InitializerRoles::InitializerRoles(const ModelRecord& model, const NodeRecords& nodes)
    : is_torchscript_(model.producer == "pytorch" &&
                      std::ranges::any_of(nodes, [](const NodeRecord* node) { return node->name.starts_with('/'); })) {
  note_uses(nodes);
  note_kinds(model.graph);
  has_weights_in_nodes_ =
      model.graph.initializers.empty() && model.producer != "pytorch" && model.producer != "gradscope" &&
      std::ranges::any_of(nodes, [&](const NodeRecord* node) {
        return node->op == "Constant" && node->outputs.size() == 1 && uses_of(node->outputs[0]).as_parameter;
      });
}

InitializerRoles::Uses InitializerRoles::uses_of(const std::string& name) const {
  const auto found = uses_.find(name);
  return found == uses_.end() ? Uses() : found->second;
}

/// Records how each tensor is used. The nodes are visited in reverse, so that a tensor inherits the uses of the casts
/// and sizes that are computed from it.
void InitializerRoles::note_uses(const NodeRecords& nodes) {
  for (const NodeRecord* node : std::views::reverse(nodes)) {
    const Uses later = node->outputs.empty() ? Uses() : uses_of(node->outputs[0]);
    const bool is_cast = node->op == "Cast";
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      Uses& uses = uses_[node->inputs[i]];
      uses.as_size |= takes_size(node->op, i) || (later.as_size && can_compute_size(node->op));
      uses.as_setting |= takes_setting(node->op, i) || (is_cast && later.as_setting);
      uses.as_statistic |= (node->op == "BatchNormalization" && i >= 3) || (is_cast && later.as_statistic);
      uses.as_parameter |= takes_parameter(node->op, i) || (is_cast && later.as_parameter);
    }
    for (const Attribute& attribute : node->attributes) {
      if (attribute.graph) note_uses(nodes_in_order(*attribute.graph));
    }
  }
}

/// PyTorch's default exporter lists the parameters, and says what each tensor that it folded was computed from.
void InitializerRoles::note_kinds(const GraphRecord& graph) {
  const auto signature = graph.metadata.find("pkg.torch.export.ExportedProgram.graph_signature");
  std::set<std::string_view> parameters;
  if (signature != graph.metadata.end()) {
    for (const std::string_view name : quoted_after(signature->second, "PARAMETER target='")) parameters.insert(name);
  }
  for (const auto* values : {&graph.inputs, &graph.values}) {
    for (const ValueRecord& value : *values) {
      const auto kind = value.metadata.find(
          value.metadata.contains(kKindKey) ? kKindKey : "pkg.torch.export.graph_signature.InputSpec.kind");
      const auto sources = value.metadata.find("pkg.onnxscript.optimizer.folded_from");
      if (kind != value.metadata.end()) {
        uses_[value.name].kind = kind->second;
      } else if (sources != value.metadata.end() && !parameters.empty()) {
        const bool is_learned = std::ranges::any_of(quoted_after(sources->second, "'"),
                                                    [&](std::string_view name) { return parameters.contains(name); });
        uses_[value.name].kind = is_learned ? "PARAMETER" : "CONSTANT_TENSOR";
      }
    }
  }
}

const Tensor* InitializerRoles::weight_in(const NodeRecord& node) const {
  if (!has_weights_in_nodes_ || node.op != "Constant" || node.outputs.size() != 1 || node.attributes.size() != 1)
    return nullptr;
  const auto* value = node.attributes[0].value.get_if<Tensor>();
  if (!value || !*value || (value->size() == 1 && !uses_of(node.outputs[0]).as_parameter)) return nullptr;
  return of(node.outputs[0], *value) == InitializerRole::constant ? nullptr : value;
}

InitializerRole InitializerRoles::of(const std::string& name, const Tensor& value) const {
  if (!kFloats.contains(value.dtype()) || value.size() == 0) return InitializerRole::constant;
  const Uses uses = uses_of(name);
  if (uses.kind == "PARAMETER") return InitializerRole::weight;
  const bool is_authors =
      is_named_by_author(name) || (is_torchscript_ && name.find_first_of("/:") == std::string::npos);
  const bool is_scalar = value.size() == 1 && !uses.as_parameter;
  if (uses.as_size || ((is_scalar || uses.as_setting) && !is_authors)) return InitializerRole::constant;
  const bool is_statistic = uses.as_statistic || name.ends_with("running_mean") || name.ends_with("running_var");
  const bool is_declared_fixed = uses.kind == "BUFFER" || uses.kind == "CONSTANT_TENSOR";
  return is_statistic || is_declared_fixed || is_mask(value) ? InitializerRole::buffer : InitializerRole::weight;
}

}  // namespace gradscope::onnx

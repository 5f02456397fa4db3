#include "core/diagnosis/op_roles.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/graph/op_def.h"

namespace gradscope {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

constexpr auto kActivations = std::to_array<Activation>({
    {"Relu", 0, kUnbounded, false},
    {"Relu6", 0, 6, false},
    {"Tanh", -0.995, 0.995, true},
    {"Sigmoid", 0.0025, 0.9975, true},
    {"Erf", -0.9976, 0.9976, true},
    {"Erfc", 0.0024, 1.9976, true},
    {"Softsign", -0.9, 0.9, true},
    {"Softplus", 0.01, kUnbounded, true},
    {"Elu", -0.99, kUnbounded, true},
    {"Selu", -1.74, kUnbounded, true},
});

bool has_op(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, node.op) != ops.end();
}

}  // namespace

const Activation* activation_of(const Node& node) {
  const auto* found = std::ranges::find(kActivations, node.op, &Activation::op);
  return found == kActivations.end() ? nullptr : found;
}

bool is_product(const Node& node) {
  return node.op.find("MatMul") != std::string::npos || node.op.starts_with("Conv") ||
         has_op(node, {"Einsum", "DepthwiseConv2dNative"});
}

bool multiplies(const Node& node) { return is_product(node) || has_op(node, {"Mul", "MulNoNan"}); }
bool only_adds(const Node& node) { return has_op(node, {"Add", "AddV2", "AddN", "Sub", "BiasAdd"}); }
bool clips(const Node& node) { return has_op(node, {"Relu", "Relu6", "Maximum", "Minimum", "ClipByValue"}); }
bool selects(const Node& node) { return node.op.starts_with("Select"); }
bool is_softmax(const Node& node) { return has_op(node, {"Softmax", "LogSoftmax"}); }
bool is_cross_entropy(const Node& node) { return node.op.ends_with("CrossEntropyWithLogits"); }

int64_t unit_axis(Output tensor) {
  constexpr int kMaxStepsBack = 12;
  const Node* node = tensor.node;
  for (int step = 0; step < kMaxStepsBack && node->def && !node->inputs.empty(); ++step) {
    if (const Attr* format = node->find_attr("data_format"); format && format->get_if<std::string>()) {
      return format->get_if<std::string>()->starts_with("NC") ? 1 : -1;
    }
    if (is_product(*node) || node->op == "Transpose") break;
    node = node->inputs[node->op.starts_with("Select") ? 1 : 0].node;
  }
  return -1;
}

}  // namespace gradscope

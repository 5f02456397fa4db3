#include "core/diagnosis/op_roles.h"

namespace gradscope {
namespace {

bool is_in(const Node& node, Category category) { return node.def && node.def->category == category; }

}  // namespace

const Activation* activation_of(const Node& node) {
  return node.def && node.def->activation ? &*node.def->activation : nullptr;
}

bool is_product(const Node& node) { return is_in(node, Category::product); }
bool multiplies(const Node& node) { return is_product(node) || is_in(node, Category::multiplication); }
bool only_adds(const Node& node) { return is_in(node, Category::addition); }
bool clips(const Node& node) { return is_in(node, Category::clip); }
bool selects(const Node& node) { return is_in(node, Category::selection); }
bool is_softmax(const Node& node) { return is_in(node, Category::softmax); }
bool is_cross_entropy(const Node& node) { return is_in(node, Category::cross_entropy); }

int64_t unit_axis(Output tensor) {
  constexpr int kMaxStepsBack = 12;
  const Node* node = tensor.node;
  for (int step = 0; step < kMaxStepsBack && node->def && !node->inputs.empty(); ++step) {
    if (const Attr* format = node->find_attr("data_format"); format && format->get_if<std::string>()) {
      return format->get_if<std::string>()->starts_with("NC") ? 1 : -1;
    }
    if (is_product(*node) || node->op == "Transpose") break;
    node = node->inputs[selects(*node) ? 1 : 0].node;
  }
  return -1;
}

}  // namespace gradscope

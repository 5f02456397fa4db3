#include "core/diagnosis/wording.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>

#include "core/diagnosis/op_roles.h"
#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {

std::string rounded_text(double number) {
  if (!std::isfinite(number)) return cat(number);
  std::array<char, 32> digits{};
  const bool is_plain = std::abs(number) >= 100 && std::abs(number) < 1e5;
  std::string text(digits.data(), static_cast<size_t>(
                                      std::snprintf(digits.data(), digits.size(), is_plain ? "%.0f" : "%.3g", number)));
  // 1e+07 reads better as 1e7.
  for (const auto& [padded, plain] : {std::pair("e+0", "e"), std::pair("e+", "e"), std::pair("e-0", "e-")}) {
    if (const size_t at = text.find(padded); at != std::string::npos)
      text.replace(at, std::string_view(padded).size(), plain);
  }
  return text;
}

std::string percent_text(double share) { return cat(std::floor(share * 100), "%"); }

std::string node_phrase(const Node& node) {
  const Layer* layer = layer_of(node);
  const NodeSource* source = source_of(node);
  const std::string& op = source ? source->op : node.shown().op;
  if (!layer) return cat("'", node.shown().name, "' (", op, ")");
  const auto is_outside = [&](Output input) { return layer_of(*input.node) != layer || input.node->inputs.empty(); };
  const bool is_whole_layer =
      layer->result.node == &node && std::ranges::all_of(node.inputs, is_outside) && !is_product(node);
  return is_whole_layer ? cat("'", layer->name, "' (", op, ")") : cat("the ", op, " in '", layer->name, "'");
}

std::string place_phrase(const Node& node) {
  const Layer* layer = layer_of(node);
  return cat("'", layer ? layer->name : node.shown().name, "'");
}

std::string tensor_phrase(Output tensor) { return cat("'", display_name(tensor.shown()), "'"); }

std::string affected_sentence(const Outputs& xs, std::string_view what) {
  constexpr size_t kMaxNamed = 4;
  if (xs.empty()) return {};
  if (xs.size() == 1) return cat(" ", tensor_phrase(xs[0]), " gets ", what, ".");
  std::vector<std::string> names;
  std::ranges::transform(xs, std::back_inserter(names), tensor_phrase);
  const bool are_weights = std::ranges::all_of(xs, [](Output x) { return declares_variable(*x.node); });
  return cat(" ", xs.size(), are_weights ? " weights" : " tensors", " get ", what, ": ",
             list_some(names, names.size() > kMaxNamed + 1 ? kMaxNamed : names.size()), ".");
}

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

}  // namespace gradscope

#include "core/import/origins.h"

namespace gradscope {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// The name up to its last scope that ends in `_grad` or `_grad_2`, less that ending. Empty if it has none.
std::string_view before_grad_suffix(std::string_view name) {
  constexpr std::string_view kSuffix = "_grad";
  for (size_t end = name.rfind(kSuffix); end != kNowhere && end > 0; end = name.rfind(kSuffix, end - 1)) {
    const size_t after = name.find_first_not_of("_0123456789", end + kSuffix.size());
    if (after != kNowhere && name[after] == '/') return name.substr(0, end);
  }
  return {};
}

}  // namespace

const Node* origin_by_name(const Graph& graph, const Node& node) {
  const std::string around = node.inside ? node.inside->path + "/" : "";
  const std::string_view name = std::string_view(node.name).substr(around.size());
  const auto sibling = [&](std::string_view path) { return graph.find(cat(around, path)); };

  // The gradient's own scopes come first, and may be any number.
  const std::string_view stem = before_grad_suffix(name);
  for (size_t slash = stem.find('/'); slash != kNowhere; slash = stem.find('/', slash + 1)) {
    if (const Node* found = sibling(stem.substr(slash + 1))) return found;
  }

  constexpr std::string_view kTape = "gradient_tape/";
  const size_t tape = name.find(kTape);
  const std::string_view taped = tape == kNowhere ? "" : name.substr(tape + kTape.size());
  for (size_t slash = taped.rfind('/'); slash != kNowhere && slash > 0; slash = taped.rfind('/', slash - 1)) {
    if (const Node* found = sibling(taped.substr(0, slash))) return found;
  }
  return nullptr;
}

}  // namespace gradscope

#include "core/autodiff/formula.h"

#include <algorithm>
#include <cctype>

#include "core/autodiff/gradients.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

/// A formula longer than this is left out, since the drawing of its nodes is easier to read.
constexpr size_t kLongestFormula = 160;

/// How tightly the outermost operator of an expression binds.
enum class Precedence : uint8_t { sum, product, power, atom };

Precedence precedence_of(std::string_view text) {
  Precedence loosest = Precedence::atom;
  for (int depth = 0; !text.empty(); text.remove_prefix(1)) {
    depth += (text[0] == '(' || text[0] == '[' ? 1 : 0) - (text[0] == ')' || text[0] == ']' ? 1 : 0);
    const auto is_any = [&](std::initializer_list<std::string_view> signs) {
      return depth == 0 && std::ranges::any_of(signs, [&](std::string_view sign) { return text.starts_with(sign); });
    };
    if (is_any({" + ", "−"})) return Precedence::sum;
    if (is_any({" · ", " / ", " @ "})) loosest = std::min(loosest, Precedence::product);
    if (is_any({"²", "³", "^", "√", "ᵀ"})) loosest = std::min(loosest, Precedence::power);
  }
  return loosest;
}

/// Returns the precedence that an operand needs to stand between these two texts without brackets.
Precedence precedence_needed_between(std::string_view before, std::string_view after) {
  for (const std::string_view sign : {"²", "³", "^", "ᵀ"}) {
    if (after.starts_with(sign)) return Precedence::atom;
  }
  if (before.ends_with("^") || before.ends_with("√")) return Precedence::atom;
  if (before.ends_with("/ ") || before.ends_with("@ ")) return Precedence::power;
  const bool is_factor = before.ends_with("· ") || before.ends_with("−") || before.ends_with("− ") ||
                         after.starts_with(" ·") || after.starts_with(" /") || after.starts_with(" @");
  return is_factor ? Precedence::product : Precedence::sum;
}

std::string constant_text(const Tensor& value) {
  constexpr int64_t kMaxElements = 6;
  if (value.size() > kMaxElements || value.dtype() == DType::string) return "constant";
  std::string text;
  for (int64_t i = 0; i < value.size(); ++i) {
    const double number = value.number_at(i);
    text += cat(i > 0 ? ", " : "", number < 0 ? "−" : "", static_cast<float>(std::abs(number)));
  }
  return value.rank() == 0 ? text : cat("[", text, "]");
}

/// Returns a formula for an op that declares none. In it, `$0`, `$1` and so on mark the inputs.
std::string pattern_of(const Node& node) {
  if (node.op == "MatMul" || node.op.starts_with("BatchMatMul")) {
    const bool is_plain = node.op == "MatMul";
    return cat("$0", node.attr<bool>(is_plain ? "transpose_a" : "adj_x") ? "ᵀ" : "", " @ $1",
               node.attr<bool>(is_plain ? "transpose_b" : "adj_y") ? "ᵀ" : "");
  }
  if (node.op == "Identity" || node.op == "Cast") return "$0";
  std::string pattern = node.op.ends_with("V2") ? node.op.substr(0, node.op.size() - 2) : node.op;
  pattern[0] = static_cast<char>(std::tolower(pattern[0]));
  constexpr size_t kMaxInputs = 10;
  for (size_t i = 0; i < std::min(node.inputs.size(), kMaxInputs); ++i) pattern += cat(i == 0 ? "($" : ", $", i);
  return pattern + (node.inputs.empty() ? "()" : ")");
}

class FormulaWriter {
 public:
  void name(Output tensor, std::string symbol) { texts_[tensor] = std::move(symbol); }

  /// Writes a formula for each node. The nodes must come after their inputs. A formula that is too long becomes empty.
  void write(const Nodes& nodes) {
    for (const Node* node : nodes) {
      const std::string text = node->op == "Const" ? constant_text(node->attr<Tensor>("value")) : expression(*node);
      for (const Output output : node->all_outputs()) {
        const bool is_one_of_several = node->outputs.size() > 1 && !text.empty();
        texts_.try_emplace(output, is_one_of_several ? cat(text, "[", output.index, "]") : text);
      }
    }
  }

  std::string expression(const Node& node) {
    const std::string pattern = node.def->formula.empty() ? pattern_of(node) : node.def->formula;
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '$') {
        text += pattern[i];
        continue;
      }
      const std::string& operand = texts_[node.inputs[static_cast<size_t>(pattern[++i] - '0')]];
      if (operand.empty()) return {};
      const bool needs_brackets =
          precedence_of(operand) < precedence_needed_between(text, std::string_view(pattern).substr(i + 1));
      text += needs_brackets ? cat("(", operand, ")") : operand;
    }
    return text.size() <= kLongestFormula ? text : std::string();
  }

  const std::string& text_of(Output tensor) { return texts_[tensor]; }

 private:
  std::unordered_map<Output, std::string> texts_;
};

}  // namespace

std::optional<RuleFormulas> rule_formulas(Graph& graph, const Node& node) {
  constexpr size_t kMaxSymbols = 8;
  graph.check_owns(&node);
  const auto holds_values = [](Output tensor) { return kValues.contains(tensor.dtype()); };
  if (!node.def || node.def != gradient_rules_of(node) || node.def->gradient_rules.empty() ||
      node.def->effect != Effect::pure || node.custom_gradient || !node.bodies.empty() || !node.unsupported.empty() ||
      node.inputs.size() > kMaxSymbols || !std::ranges::all_of(node.inputs, holds_values) ||
      !std::ranges::all_of(node.all_outputs(), holds_values)) {
    return std::nullopt;
  }
  const Graph::Transaction scratch(graph);
  const uint32_t first_id = graph.next_id();
  const Scope s = graph.root().sub_scope("formula");
  FormulaWriter writer;
  const auto symbol_like = [&](Output like, std::string symbol) {
    const Output made = s.add_op("Placeholder", {}, {{"dtype", like.dtype()}, {"shape", like.shape()}}).output();
    writer.name(made, std::move(symbol));
    return made;
  };
  // A constant that is a scalar, or holds no floats, is written as its value rather than as a symbol.
  const auto is_literal = [](Output input) {
    return input.node->op == "Const" && (input.shape().rank() == 0 || !kFloats.contains(input.dtype()));
  };
  const bool has_one_symbol = std::ranges::count_if(node.inputs, std::not_fn(is_literal)) == 1;
  RuleFormulas formulas;
  Outputs inputs;
  Outputs xs;
  for (char letter = 'a'; const Output input : node.inputs) {
    inputs.push_back(is_literal(input) ? s.constant(input.node->attr<Tensor>("value"))
                                       : symbol_like(input, has_one_symbol ? "x" : std::string(1, letter++)));
    if (is_literal(input) || !kFloats.contains(input.dtype())) continue;
    xs.push_back(inputs.back());
    formulas.backward.push_back({.input = inputs.size() - 1, .symbol = writer.text_of(inputs.back())});
  }
  const Node& copy = s.add_op(node.op, {inputs}, node.attrs);
  Outputs ys;
  std::vector<Input> seeds;
  for (const Output y : copy.all_outputs()) {
    const std::string symbol = copy.outputs.size() == 1 ? "y" : cat("y", y.index);
    writer.name(y, symbol);
    if (!kFloats.contains(y.dtype())) continue;
    ys.push_back(y);
    seeds.emplace_back(symbol_like(y, "d" + symbol));
  }
  if (xs.empty() || ys.empty()) return std::nullopt;
  const Outputs gradients = backward_pass(s, ys, xs, {.seeds = seeds, .unconnected = Unconnected::zero}).results;
  writer.write(nodes_of(graph, {.first_id = first_id, .end_id = graph.next_id()}));
  formulas.forward = "y = " + writer.expression(copy);
  for (size_t i = 0; i < xs.size(); ++i) {
    const std::string& text = writer.text_of(gradients[i]);
    formulas.backward[i].formula = cat("d", formulas.backward[i].symbol, " = ", text.empty() ? "…" : text);
  }
  return formulas;
}

}  // namespace gradscope

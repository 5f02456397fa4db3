// Einsum rearranges each operand into a batch of matrices, multiplies them, and copies the product to the output's
// layout.
#include <array>

#include "core/kernels/copy.h"
#include "core/kernels/reduce.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/linalg/batch_product.h"
#include "core/ops/linalg/linalg.h"

namespace gradscope::ops {
namespace {

/// A string with one character for each axis. In an equation, `kEllipsis` stands for any number of axes. Once the ranks
/// are known, those axes get the character codes 1, 2, … from the last, which cannot clash with a letter.
using Labels = std::string;
constexpr char kEllipsis = '.';
static_assert(limits::kRank < 'A');

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Returns the labels that are in `others` if `wanted` is true, or else those that are not. Duplicates are dropped.
Labels filter(const Labels& labels, bool wanted, const Labels& others) {
  Labels kept;
  for (const char label : labels) {
    if (has(others, label) == wanted && !has(kept, label)) kept += label;
  }
  return kept;
}
Labels common(const Labels& labels, const Labels& others) { return filter(labels, true, others); }
Labels except(const Labels& labels, const Labels& others) { return filter(labels, false, others); }

struct Equation {
  /// The second operand is empty if the equation has only one.
  std::array<Labels, 2> operands;
  Labels result;
};

Equation parse_equation(const Node& node) {
  const auto& text = node.attr<std::string>("equation");
  Equation equation;
  Labels* term = equation.operands.data();
  size_t count = 1;
  bool is_valid = true;
  for (std::string_view rest = text; is_valid && !rest.empty(); rest.remove_prefix(1)) {
    if (is_letter(rest[0])) {
      *term += rest[0];
    } else if (rest.starts_with("...") && !has(*term, kEllipsis)) {
      *term += kEllipsis;
      rest.remove_prefix(2);
    } else if (rest.starts_with("->") && term != &equation.result) {
      term = &equation.result;
      rest.remove_prefix(1);
    } else if (rest[0] == ',' && term == equation.operands.data()) {
      term = &equation.operands[count++];
    } else {
      is_valid = rest[0] == ' ';
    }
  }
  require(is_valid && term == &equation.result, "cannot read the equation '", text,
          "'; write one or two operands and a result in letters, each with at most one '...', as in '...ij,jk->...ik'");
  require(count == node.inputs.size(), "the equation '", text, "' has ", count, " operands, but there are ",
          node.inputs.size(), " inputs");
  const Labels strays = except(equation.result, equation.operands[0] + equation.operands[1] + kEllipsis);
  require(strays.empty(), "the result of '", text, "' has '", strays, "', which no operand has");
  return equation;
}

int64_t ellipsis_rank(const Labels& term, int64_t rank) {
  return has(term, kEllipsis) ? rank + 1 - std::ssize(term) : 0;
}

/// Labels the axes that an ellipsis stands for.
Labels expand(Labels term, int64_t ellipsis_axes) {
  Labels numbers;
  for (int64_t i = ellipsis_axes; i > 0; --i) numbers += static_cast<char>(i);
  return has(term, kEllipsis) ? term.replace(term.find(kEllipsis), 1, numbers) : term;
}

void einsum_shape(ShapeContext& c) {
  const Equation equation = parse_equation(c.node());
  const auto& text = c.attr<std::string>("equation");
  Dims sizes('z' + 1, kUnknown);
  Shape batch;
  for (size_t i = 0; i < c.input_count(); ++i) {
    const Labels& term = equation.operands[i];
    const Shape operand =
        has(term, kEllipsis) ? c.with_rank_at_least(i, std::ssize(term) - 1) : c.with_rank(i, std::ssize(term));
    if (!operand.has_rank()) {
      batch = operand;
      continue;
    }
    const Labels labels = expand(term, ellipsis_rank(term, operand.rank()));
    Dims own_batch;
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      const int64_t length = operand.dims()[axis];
      int64_t& known = sizes[static_cast<size_t>(labels[axis])];
      if (!is_letter(labels[axis])) {
        own_batch.push_back(length);
      } else if (length != kUnknown) {
        require(sizes_compatible(known, length), "in '", text, "', '", labels.substr(axis, 1), "' has size ", known,
                ", but also ", length, " in operand ", i, " of shape ", operand, "; only '...' broadcasts");
        known = length;
      }
    }
    batch = broadcast(batch, own_batch);
  }
  require(batch.rank() <= 0 || has(equation.result, kEllipsis), "in '", text, "', '...' stands for axes ", batch,
          ", so the result needs a '...' too");
  Shape result;
  for (const char label : equation.result) {
    result = result + (label == kEllipsis ? batch : Shape{sizes[static_cast<size_t>(label)]});
  }
  c.set_shape(result);
}

/// A tensor with a label on each axis.
struct Labelled {
  Tensor tensor;
  Labels labels;

  /// Returns a stride for each label of `order`. A repeated label follows the diagonal, and a broadcast one has stride
  /// 0.
  kernels::Layout layout(const Labels& order) const {
    Dims strides(order.size());
    int64_t stride = 1;
    for (size_t axis = labels.size(); axis-- > 0;) {
      const int64_t length = tensor.shape().dims()[axis];
      if (length > 1) strides[order.find(labels[axis])] += stride;
      stride *= length;
    }
    return {strides};
  }
};

Shape sizes_of(const Labels& labels, const Dims& sizes) {
  Dims dims;
  for (const char label : labels) dims.push_back(sizes[static_cast<size_t>(label)]);
  return dims;
}

/// Transposes the operand to the axes `order`, and sums it over its other axes.
Tensor arrange(const Labelled& operand, const Labels& order, const Dims& sizes) {
  const Labels all = order + except(operand.labels, order);
  Tensor moved = operand.tensor;
  if (all != operand.labels || sizes_of(all, sizes) != moved.shape()) {
    moved = Tensor(moved.dtype(), sizes_of(all, sizes));
    kernels::copy_from(operand.tensor, operand.layout(all), moved);
  }
  if (all == order) return moved;
  Tensor sums(moved.dtype(), sizes_of(order, sizes));
  kernels::reduce(kernels::Reduction::sum, moved.reshaped({sums.size(), moved.size() / sums.size()}), 0b10, sums);
  return sums;
}

Labelled contract(const Labelled& a, const Labelled& b, const Labels& result, const Dims& sizes) {
  const Labels shared = common(a.labels, b.labels);
  const Labels batch = common(shared, result);
  const Labels depth = except(shared, result);
  const Labels rows = except(common(a.labels, result), batch);
  const Labels columns = except(common(b.labels, result), batch);
  const auto matrices = [&](const Labels& down, const Labels& across) {
    return Shape{sizes_of(batch, sizes).size(), sizes_of(down, sizes).size(), sizes_of(across, sizes).size()};
  };
  const Tensor left = arrange(a, batch + rows + depth, sizes);
  const Tensor right = arrange(b, batch + depth + columns, sizes);
  Tensor product(left.dtype(), matrices(rows, columns));
  multiply_batches({left.reshaped(matrices(rows, depth))}, {right.reshaped(matrices(depth, columns))}, product);
  const Labels labels = batch + rows + columns;
  return {product.reshaped(sizes_of(labels, sizes)), labels};
}

void einsum_kernel(KernelContext& k) {
  // An element stays zero if it is an empty sum, or lies off the diagonal of a label that the result repeats.
  fill_zeros(k.output());
  const Equation equation = parse_equation(k.node());
  const auto labelled = [](const Tensor& tensor, const Labels& term) {
    return Labelled{tensor, expand(term, ellipsis_rank(term, tensor.rank()))};
  };
  std::array<Labelled, 2> operands;
  Dims sizes('z' + 1, 1);
  for (size_t i = 0; i < k.inputs().size(); ++i) {
    if (k.input(i).size() == 0) return;
    operands[i] = labelled(k.input(i), equation.operands[i]);
    for (size_t axis = 0; axis < operands[i].labels.size(); ++axis) {
      int64_t& length = sizes[static_cast<size_t>(operands[i].labels[axis])];
      length = std::max(length, k.input(i).shape().dims()[axis]);
    }
  }
  const Labelled result = labelled(k.output(), equation.result);
  const Labels kept = except(result.labels, "");
  const Labelled values = k.inputs().size() == 1 ? Labelled{arrange(operands[0], kept, sizes), kept}
                                                 : contract(operands[0], operands[1], kept, sizes);
  kernels::copy_into(values.tensor, k.output(), result.layout(values.labels));
}

/// Adds an Einsum node. `terms` is its equation, with each ellipsis written as the single character `kEllipsis`.
Output einsum_of(const Scope& scope, const Outputs& operands, const Labels& terms) {
  std::string text;
  for (const char c : terms) text.append(c == kEllipsis ? 3 : 1, c);
  return einsum(scope, operands, {{"equation", text}});
}

// dx is the einsum with the roles of x and the result exchanged.
Output einsum_gradient(const Backward& b) {
  const Scope& s = b.scope;
  Equation equation = parse_equation(b.node());
  if (!has(equation.result, kEllipsis)) {
    for (Labels& term : equation.operands) std::erase(term, kEllipsis);
  }
  const Labels& own = equation.operands[b.wrt];
  const Labels& other = equation.operands[1 - b.wrt];
  // The other operand's ellipsis may broadcast x. `unbroadcast` undoes that, and needs the ellipsis axes to come first.
  const bool may_repeat = has(other, kEllipsis);
  const Labels target = may_repeat ? except(kEllipsis + own, "") : own;
  const bool is_rearranged = target != own && target != kEllipsis + own;
  const Labels reached = common(target, equation.result + other);
  const bool misses_axes = !except(target, reached).empty();

  const Labels& first = misses_axes ? reached : target;
  Output dx = b.node().inputs.size() == 1
                  ? einsum_of(s, {b.dy()}, cat(equation.result, "->", first))
                  : einsum_of(s, {b.dy(), b.input(1 - b.wrt)}, cat(equation.result, ",", other, "->", first));
  const Output x = b.input(b.wrt);
  if (misses_axes) dx = einsum_of(s, {dx, ones_like(s, x)}, cat(reached, ",", own, "->", target));
  if (!may_repeat) return dx;
  if (!is_rearranged) return unbroadcast(s, dx, {x, dx}, 0);
  const Output like = einsum_of(s, {x}, cat(own, "->", target));
  return einsum_of(s, {unbroadcast(s, dx, {like, dx}, 0)}, cat(target, "->", has(own, kEllipsis) ? "" : ".", own));
}

}  // namespace

void define_einsum_ops(Registry& registry) {
  registry
      .define("Einsum", "Sums of products of one or two tensors, by an equation in index notation such as 'ij,jk->ik'.")
      .category(Category::product)
      .signature("inputs: N*T", "output: T")
      .types(kNumbers)
      .attr("equation", AttrKind::string)
      .shape(einsum_shape)
      .kernel(einsum_kernel)
      .gradient(einsum_gradient);
}

}  // namespace gradscope::ops

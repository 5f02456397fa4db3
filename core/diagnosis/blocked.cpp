// This file makes the findings that follow from the graph's structure, or from a difference between gradscope and
// PyTorch.
#include <algorithm>
#include <cmath>

#include "core/diagnosis/findings.h"
#include "core/diagnosis/op_roles.h"
#include "core/diagnosis/wording.h"
#include "core/graph/bodies.h"
#include "core/graph/model_info.h"

namespace gradscope {
namespace {

std::string remedy_for_blocker(const Edge& edge) {
  const Node& node = *edge.to.node;
  const std::string& op = node.op;
  if (op == "StopGradient")
    return " Remove it if what lies before it is meant to learn, and otherwise mark those weights as not trainable.";
  if (node.custom_gradient) return " Have the custom gradient give that input one.";
  if (op == "Round" || op == "Rint" || op == "Floor" || op == "Ceil" || op == "Cast") {
    return " Give it a straight-through gradient: x + stopGradient(round(x) − x) has the same value and a slope of 1.";
  }
  if (op.starts_with("Arg") || op == "TopKV2")
    return " Train with a softmax, or a Gumbel softmax, in place of the hard choice.";
  if (edge.to.dtype() == DType::boolean) return " Train with a sigmoid of the difference in place of the comparison.";
  return {};
}

/// Whether the node comes from a square root in an ONNX file, or from a power with an exponent between 0 and 1.
bool is_root_from_onnx(const DiagnosisInputs& context, const Node& node) {
  const NodeSource* source = node.op == "Sqrt" || node.op == "Pow" ? source_of(node) : nullptr;
  if (!source || source->op != node.op) return false;
  const Measured* exponent = node.op == "Pow" ? context.measured.value(node.inputs[1]) : nullptr;
  return node.op == "Sqrt" || (exponent && exponent->all.least > 0 && exponent->all.most < 1);
}

}  // namespace

std::vector<Finding> find_blockers(const Blockers& blockers, const Outputs& cut_off) {
  std::vector<Finding> findings;
  std::vector<const Edge*> edges;
  for (const Output x : cut_off) {
    const Edge* edge = blockers.blocker_of(x);
    if (!edge || !holds_floats(x)) {
      const Error why = blockers.explain(x);
      findings.push_back(
          {.kind = FindingKind::blocked, .node = &x.node->shown(), .message = cat(why.what(), "."), .affected = {x}});
      edges.push_back(nullptr);
      continue;
    }
    const Node* node = &edge->to.node->shown();
    const auto position = static_cast<size_t>(std::ranges::find(findings, node, &Finding::node) - findings.begin());
    if (position == findings.size()) {
      findings.push_back({.kind = FindingKind::blocked, .node = node});
      edges.push_back(edge);
    }
    findings[position].affected.push_back(x);
  }
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!edges[i]) continue;
    findings[i].message = as_sentence(cat(
        node_phrase(*edges[i]->to.node),
        edges[i]->to.node->op == "StopGradient" ? " stops the gradient"
                                                : " blocks the gradient: " + why_blocked(*edges[i]),
        ".", affected_sentence(findings[i].affected, "no gradient by any other path"), remedy_for_blocker(*edges[i])));
  }
  return findings;
}

std::vector<Finding> find_roots_at_zero(const DiagnosisInputs& context) {
  std::vector<Finding> findings;
  for (const Output root : context.paths.order()) {
    const Measured* measured = is_root_from_onnx(context, *root.node) ? context.measured.value(root) : nullptr;
    if (!measured || !context.paths.carries(root.node->inputs[0])) continue;
    const Statistics& all = measured->all;
    const double share = all.is_finite() ? all.zero_share : all.non_finite_share;
    // In PyTorch, a Relu or a select before the root picks gradients rather than multiplies them, which drops the NaN.
    const Node& before = *passed_source(root.node->inputs[0]).node;
    if (share == 0 || before.op == "Relu" || selects(before)) continue;
    const Outputs affected = context.paths.upstream_xs({root.node->inputs[0]});
    findings.push_back(
        {.kind = FindingKind::non_finite,
         .node = root.node,
         .message = as_sentence(
             cat(node_phrase(*root.node), " takes the root of ", all.is_finite() ? "0" : "a negative number", " in ",
                 std::round(share * all.count), " of its ", all.count,
                 " elements, where it has no finite slope. The gradient that arrives there is 0. Here that gives 0, "
                 "but PyTorch gives NaN.",
                 affected_sentence(affected, "NaN in PyTorch"),
                 all.is_finite() ? " Add an epsilon under the root, as in sqrt(x + 1e-12)."
                                 : " Give the root a safe input too, as in where(x > 0, x, 1).sqrt().")),
         .affected = affected,
         .path = {root.node}});
  }
  return findings;
}

}  // namespace gradscope

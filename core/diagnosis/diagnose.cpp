#include "core/diagnosis/diagnose.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/diagnosis/findings.h"
#include "core/diagnosis/non_finite.h"
#include "core/diagnosis/reports.h"
#include "core/diagnosis/wording.h"
#include "core/graph/bodies.h"
#include "core/graph/model_info.h"
#include "core/runtime/feeds.h"
#include "core/training/variables.h"

namespace gradscope {
namespace {

/// Returns the model's trainable variables, and any other trainable variable that the loss depends on. If there are
/// none, returns the float tensors that are fed.
Outputs default_xs(const Graph& graph, Output loss, const Outputs& fed) {
  const GradientPaths paths(loss, {}, fed);
  Outputs xs;
  for (const NamedOutput& each : graph.model().variables) xs.push_back(each.output);
  const std::unordered_set<Output> of_model(xs.begin(), xs.end());
  std::ranges::copy_if(variables_of(graph), std::back_inserter(xs),
                       [&](Output each) { return paths.contains(each) && !of_model.contains(each); });
  std::erase_if(xs, [](Output each) { return !is_trainable(*each.node); });
  if (xs.empty()) std::ranges::copy_if(fed, std::back_inserter(xs), holds_floats);
  if (!xs.empty()) return xs;
  loss.node->refuse(Code::invalid_argument,
                    "it depends on no trainable variable, and no float tensor is fed; name the xs to diagnose");
}

/// Whether it is harmless that a default x gets no gradient. It is harmless if the loss does not use the x's values, or
/// if the x is a mask that an ONNX file stores like a weight.
bool is_harmlessly_cut_off(const Blockers& blockers, const GradientPaths& paths, Output x) {
  const Edge* blocker = blockers.blocker_of(x);
  if (!blocker || (blocker->to.node->def && blocker->to.node->def->needs_only_shapes)) return true;
  const std::string name = display_name(x);
  return x.node->graph->model().is_from_onnx && !holds_floats(blocker->to) && paths.contains(blocker->from) &&
         !paths.follows_data(blocker->from) && !name.ends_with("weight") && !name.ends_with("bias");
}

void add_blockers(const GradientPaths& paths, bool are_named, Diagnosis& diagnosis) {
  Outputs cut_off;
  std::ranges::copy_if(paths.xs(), std::back_inserter(cut_off), [&](Output x) { return !paths.carries(x); });
  if (cut_off.empty()) return;
  const Blockers blockers({paths.loss()});
  Outputs unused;
  Outputs blocked;
  const bool are_all_cut_off = cut_off.size() == paths.xs().size();
  for (const Output x : cut_off)
    (!are_named && is_harmlessly_cut_off(blockers, paths, x) ? unused : blocked).push_back(x);
  if (blocked.empty() && are_all_cut_off) {
    diagnosis.findings.push_back(
        {.kind = FindingKind::blocked,
         .node = paths.loss().node,
         .message = cat("The loss does not depend on the values of any weight.",
                        affected_sentence(unused, "no gradient"), " Compute it from the model's output."),
         .affected = unused});
  } else if (!unused.empty()) {
    diagnosis.notes.push_back("This loss has no use for some of the weights, or uses them only as a mask or a size." +
                              affected_sentence(unused, "no gradient"));
  }
  std::ranges::move(find_blockers(blockers, blocked), std::back_inserter(diagnosis.findings));
}

/// Follows a NaN or an infinity in the loss, or failing that in the gradients, back to the forward node at fault.
std::optional<Finding> find_non_finite(Session& session, const DiagnosisInputs& context, const Outputs& gradients,
                                       const std::vector<Feed>& feeds, uint32_t first_gradient_id) {
  const auto is_bad = [](const Measured* measured) { return measured && !measured->all.is_finite(); };
  const Outputs& xs = context.paths.xs();
  Finding finding{.kind = FindingKind::non_finite};
  Outputs fetches;
  for (size_t i = 0; i < xs.size(); ++i) {
    if (!is_bad(context.measured.gradient(xs[i]))) continue;
    finding.affected.push_back(xs[i]);
    fetches.push_back(gradients[i]);
  }
  const bool is_loss_bad = is_bad(context.measured.value(context.paths.loss()));
  if (is_loss_bad) fetches = {context.paths.loss()};
  if (fetches.empty()) return std::nullopt;

  // The gradient's nodes are removed when the diagnosis ends, so only their forward nodes can be named.
  const auto forward_node = [&](const Node* node) {
    while (node && node->id >= first_gradient_id) node = node->origin;
    return node ? node : context.paths.loss().node;
  };
  const std::optional<NonFinite> found = explain_non_finite(session, fetches, feeds);
  finding.node = forward_node(found ? found->node : nullptr);
  finding.message =
      found ? found->message
            : "A NaN or an infinity was made, but a second run did not make it again, so its source cannot be told.";
  if (is_loss_bad) finding.message += " It reaches the loss.";
  finding.message += affected_sentence(finding.affected, "a gradient that is not finite");
  for (const Node* carrier : found ? found->path : Nodes()) {
    if (finding.path.empty() || finding.path.back() != forward_node(carrier))
      finding.path.push_back(forward_node(carrier));
  }
  return finding;
}

double total_of(const Measured* loss) {
  if (!loss) return 0;
  return loss->all.is_finite() ? loss->all.mean * loss->all.count : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

std::string_view name_of(FindingKind kind) {
  constexpr std::array<std::string_view, 6> kNames{"non-finite", "blocked",   "dead",
                                                   "saturated",  "vanishing", "exploding"};
  return kNames[static_cast<size_t>(kind)];
}

Diagnosis diagnose(Graph& graph, Session& session, Output loss, const std::vector<Feed>& feeds,
                   const std::optional<Outputs>& xs) {
  graph.check_owns(loss);
  graph.check_visible(loss.node);
  if (!kFloats.contains(loss.dtype())) {
    loss.node->refuse(Code::invalid_argument, "a loss must hold floats, but '", loss, "' is ", loss.dtype(),
                      "; cast it, or choose another");
  }
  Outputs fed;
  for (const Feed& feed : feeds) {
    graph.check_owns(feed.output);
    fed.push_back(feed.output);
  }
  const Outputs chosen = xs ? *xs : default_xs(graph, loss, fed);
  const Graph::Transaction scratch(graph);
  const Session::SnapshotGuard guard(session);
  const uint32_t first_gradient_id = graph.next_id();
  const Outputs gradients = add_gradients(graph, {loss}, chosen, {.unconnected = Unconnected::zero});
  const GradientPaths paths(loss, chosen, fed);

  const GradientCall call = graph.gradient_calls().back();
  Measurements measured(paths, call);
  std::vector<Feed> tensors;
  for (const Feed& feed : feeds) {
    const Tensor value = feed_tensor(feed);
    measured.note(feed.output, value);
    tensors.push_back({feed.output, value});
  }
  // As targets, the gradients are freed as soon as they are measured. An x that is cut off needs no run.
  Nodes targets;
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (paths.contains(chosen[i])) targets.push_back(gradients[i].node);
  }
  for (const auto& [tensor, gradient] : call.gradients) {
    if (!skip_calls(gradient.node->inside)) targets.push_back(gradient.node);
  }
  const Tensor value = session.run_observed(measured, {loss}, tensors, targets)[0];

  const DiagnosisInputs context{paths, measured};
  Diagnosis diagnosis{.loss = value.size() == 1 ? value.number_at(0) : total_of(measured.value(loss))};
  const std::optional<Finding> non_finite = find_non_finite(session, context, gradients, tensors, first_gradient_id);
  if (!non_finite) diagnosis.findings = find_roots_at_zero(context);
  add_blockers(paths, xs.has_value(), diagnosis);
  if (!non_finite) {
    LostGradient lost = find_lost_gradient(context);
    std::ranges::move(lost.findings, std::back_inserter(diagnosis.findings));
    std::ranges::move(find_trends(context, lost.reached), std::back_inserter(diagnosis.findings));
  }
  for (Finding& finding : diagnosis.findings) finding.message += source_line_sentence(*finding.node);
  if (non_finite) diagnosis.findings.insert(diagnosis.findings.begin(), *non_finite);
  if (graph.model().is_from_onnx) {
    diagnosis.notes.emplace_back(
        "This is the gradient of the function in the ONNX file. Exporters drop detach() and a custom function's "
        "backward, and may fold batch normalisation into the weights, so a fault of those kinds cannot be seen here.");
  }
  add_reports(context, diagnosis);
  return diagnosis;
}

}  // namespace gradscope

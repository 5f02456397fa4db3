#include "core/graph/loop_shapes.h"

#include <algorithm>

#include "core/base/limits.h"

namespace gradscope {
namespace {

Bodies attempt_loop(Graph& graph, const std::string& path, std::vector<Spec> specs, const BuildLoop& build) {
  std::vector<Spec>& found = graph.loop_attempts->specs[path];
  if (std::ranges::equal(specs, found, {}, &Spec::dtype, &Spec::dtype)) {
    for (size_t i = 0; i < specs.size(); ++i) specs[i] = relax(specs[i], found[i]);
  }
  Bodies bodies = build(specs);
  const Outputs& tests = bodies[kLoopCond]->results;
  require(tests.size() == 1 && kNumbersAndBool.contains(tests[0].dtype()), "the loop's condition must give one bool");
  const Body& body = *bodies[kLoopBody];
  require(body.results.size() == specs.size(), "the loop has ", specs.size(), " variables, but its body gives ",
          body.results.size(), " results; return one for each");
  found = specs;
  for (size_t i = 0; i < specs.size(); ++i) {
    require(body.results[i].dtype() == specs[i].dtype, "loop variable ", i, " starts as ", specs[i].dtype,
            ", but the body makes it ", body.results[i].dtype(), "; cast one of them");
    found[i] = relax(specs[i], body.results[i].spec());
  }
  if (found != specs) graph.loop_attempts->assumed_too_much = true;
  // The loop's outputs take their specs from these params, and the rest of this attempt builds on those outputs.
  for (size_t i = 0; i < specs.size(); ++i) graph.edit(*body.params[i].node).outputs[0] = found[i];
  return bodies;
}

}  // namespace

Bodies build_loop_bodies(Graph& graph, const std::string& path, const std::vector<Spec>& initial,
                         const BuildLoop& build) {
  if (graph.loop_attempts) return attempt_loop(graph, path, initial, build);
  LoopAttempts attempts;
  const auto detach = [](Graph* each) { each->loop_attempts = nullptr; };
  const std::unique_ptr<Graph, decltype(detach)> attached(&graph, detach);
  graph.loop_attempts = &attempts;
  for (int count = 1;; ++count) {
    Graph::Transaction transaction(graph);
    attempts.assumed_too_much = false;
    try {
      Bodies bodies = attempt_loop(graph, path, initial, build);
      if (!attempts.assumed_too_much) {
        transaction.commit();
        return bodies;
      }
    } catch (const Error& error) {
      // The error may come from a shape that was wrongly assumed. In that case the next attempt assumes less.
      if (!attempts.assumed_too_much || error.code() == Code::resource_exhausted) throw;
    }
    if (count == limits::kLoopAttempts) {
      fail(Code::resource_exhausted, "the shapes of the loop's variables still change after ", count,
           " attempts to build it; make its callbacks build the same each time, or start from less known shapes");
    }
  }
}

}  // namespace gradscope

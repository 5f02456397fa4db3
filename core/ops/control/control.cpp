#include "core/ops/control/control.h"

#include "core/graph/loop_shapes.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

/// Checks that a predicate is one bool. If and While treat any non-empty tensor with axes as true, so a predicate of
/// unknown rank also gets a check at run time.
Output checked_predicate(const Scope& scope, const Input& given, std::string_view what) {
  const Output predicate = scope.to_output(given, DType::boolean);
  require(predicate.dtype() == DType::boolean && predicate.shape().compatible_with({}), what,
          " must be one bool, but '", predicate, "' is ", predicate.dtype(), predicate.shape(),
          "; compare it, or reduce it with All or Any");
  return predicate.shape().has_rank() ? predicate
                                      : scope.add_op("EnsureShape", {predicate}, {{"shape", Shape()}}).output();
}

/// Converts inputs to outputs. A literal takes the dtype of the output at the same position in `likes`, if there is
/// one.
Outputs to_outputs(const Scope& scope, const std::vector<Input>& inputs, const Outputs& likes = {}) {
  Outputs outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    outputs.push_back(scope.to_output(inputs[i], i < likes.size() && likes[i] ? likes[i].dtype() : DType::float32));
  }
  return outputs;
}

/// Calls `build` in a transaction and a scope of its own. An error is attributed to that scope and to `op`.
Outputs build_named(const Scope& scope, std::string_view name, std::string_view op,
                    const std::function<Outputs(const Scope& parts, const Scope& last)>& build) {
  Graph::Transaction transaction(scope.graph());
  const auto [parts, last] = scope.composite_op_scopes(name);
  try {
    Outputs outputs = build(parts, last);
    transaction.commit();
    return outputs;
  } catch (Error& error) {
    error.blame(parts.path(), op);
    throw;
  }
}

void switch_shape(ShapeContext& c) {
  c.with_rank(1, 0);
  c.output(0) = c.output(1) = c.spec(0);
}

void define_owners(Registry& registry) {
  const Attr function = Opaque{};
  registry.define("PartitionedCall", "Calls a function.")
      .signature("args: list(Tin)", "output: list(Tout)")
      .attr("f", function)
      .control(Control::call);
  registry.define("If", "Runs one of two branches.")
      .signature("cond: Tcond, input: list(Tin)", "output: list(Tout)")
      .type("Tcond", kNumbersAndBool)
      .attr("then_branch", function)
      .attr("else_branch", function)
      .control(Control::branch);
  registry.define("Case", "Runs the branch with this index, or the last one if there is none.")
      .signature("branch_index: int32, input: list(Tin)", "output: list(Tout)")
      .attr("branches", function)
      .control(Control::branch);
  registry.define("While", "Runs a body for as long as a condition holds.")
      .signature("input: list(T)", "output: list(T)")
      .attr("cond", function)
      .attr("body", function)
      .control(Control::loop);
  registry.define_like("PartitionedCall", "StatefulPartitionedCall", "Calls a function that may have effects.");
  registry.define_like("If", "StatelessIf", "An If without effects.");
  registry.define_like("Case", "StatelessCase", "A Case without effects.");
  registry.define_like("While", "StatelessWhile", "A While without effects.");

  registry.define("_Arg", "What a function, branch or loop is given.")
      .signature("", "output: T")
      .attr("index", AttrKind::integer)
      .no_gradient("it has no inputs");
  registry.define_like("_Arg", "_RefArg", "A VariableV2 that a function, branch or loop is given.")
      .signature("", "output: ref T");
  registry.define("_SavedValues", "The values that a tensor in a branch or loop had in this run, as a list.")
      .signature("input: T", "output: variant")
      .gradient(pass_dy);
}

/// Builds the backward body of a finished call, and makes it the call's gradient.
void attach_custom_gradient(const Scope& parts, const Node& call, const CustomBackward& backward) {
  const Outputs& inputs = call.bodies[0]->params;
  BodyBuilder builder(parts, "gradient", parts.unique_name("gradient"));
  auto gradient = std::make_unique<CustomGradient>();
  for (const Output output : call.all_outputs()) gradient->dys.push_back(builder.add_param(output.spec(), "dy"));
  const std::vector<std::optional<Input>> dxs =
      backward(builder.scope(), {.inputs = inputs, .outputs = call.all_outputs(), .dys = gradient->dys});
  require(dxs.size() == inputs.size(), "it has ", inputs.size(), " inputs, but backward gives ", dxs.size(),
          " gradients; return one for each, or null for none");

  Outputs results;
  for (size_t i = 0; i < dxs.size(); ++i) {
    if (!dxs[i]) continue;
    const Spec wanted = gradient_spec(inputs[i]);
    const Output dx = results.emplace_back(builder.scope().to_output(*dxs[i], wanted.dtype));
    require(dx.dtype() == wanted.dtype && dx.shape().compatible_with(wanted.shape), "input ", i, " is ", wanted.dtype,
            wanted.shape, ", but backward gives it the gradient ", dx.dtype(), dx.shape(), "; make them alike");
  }
  gradient->body = builder.finish(results);
  gradient->body->owner = &call;
  gradient->capture_names = gradient->captures = captures_of({gradient->body});
  auto result = gradient->body->results.begin();
  for (const std::optional<Input>& dx : dxs) gradient->dxs.push_back(dx ? *result++ : Output());
  gradient->dxs.resize(call.inputs.size());
  parts.graph().edit(call).custom_gradient = std::move(gradient);
}

}  // namespace

Outputs cond(const Scope& scope, const Input& predicate, const Branch& if_true, const Branch& if_false) {
  return build_named(scope, "cond", "If", [&](const Scope& parts, const Scope& last) {
    const Output test = checked_predicate(parts, predicate, "the predicate");
    BodyBuilder first(parts, "then_branch", body_path(parts.path(), "then_branch"));
    const std::vector<Input> firsts = if_true(first.scope());
    BodyBuilder second(parts, "else_branch", body_path(parts.path(), "else_branch"));
    const std::vector<Input> seconds = if_false(second.scope());
    require(firsts.size() == seconds.size(), "one branch gives ", firsts.size(), " results and the other ",
            seconds.size(), "; return as many from both");

    Outputs likes;
    for (const Input& result : seconds) likes.push_back(result.outputs().empty() ? Output() : result.outputs()[0]);
    const Outputs then_results = to_outputs(first.scope(), firsts, likes);
    const Outputs else_results = to_outputs(second.scope(), seconds, then_results);
    for (size_t i = 0; i < firsts.size(); ++i) {
      require(then_results[i].dtype() == else_results[i].dtype(), "result ", i, " is ", then_results[i].dtype(),
              " in one branch and ", else_results[i].dtype(), " in the other; cast one of them");
    }
    return add_owner(last, "If", {test}, {first.finish(then_results), second.finish(else_results)}).all_outputs();
  });
}

Outputs while_loop(const Scope& scope, const LoopCondition& condition, const LoopBody& body,
                   const std::vector<Input>& initial) {
  return build_named(scope, "while", "While", [&](const Scope& parts, const Scope& last) {
    const Outputs operands = to_outputs(parts, initial);
    std::vector<Spec> specs;
    for (const Output operand : operands) specs.push_back(operand.spec());

    Bodies bodies = build_loop_bodies(scope.graph(), parts.path(), specs, [&](const std::vector<Spec>& assumed) {
      BodyBuilder test(parts, "cond", body_path(parts.path(), "cond"));
      for (const Spec& spec : assumed) test.add_param(spec);
      const Output goes_on =
          checked_predicate(test.scope(), condition(test.scope(), test.body().params), "the condition");
      const auto finished_test = test.finish({goes_on});

      BodyBuilder trip(parts, "body", body_path(parts.path(), "body"));
      for (const Spec& spec : assumed) trip.add_param(spec);
      return Bodies{finished_test,
                    trip.finish(to_outputs(trip.scope(), body(trip.scope(), trip.body().params), operands))};
    });
    Outputs outputs = add_owner(last, "While", operands, std::move(bodies)).all_outputs();
    outputs.resize(operands.size());
    return outputs;
  });
}

Outputs custom_gradient(const Scope& scope, const std::vector<Input>& inputs, const CustomForward& forward,
                        const CustomBackward& backward) {
  return build_named(scope, "custom_gradient", "PartitionedCall", [&](const Scope& parts, const Scope& last) {
    const Outputs operands = to_outputs(parts, inputs);
    BodyBuilder builder(parts, "f", parts.path());
    for (const Output operand : operands) builder.add_param(operand.spec());
    const Outputs results = to_outputs(builder.scope(), forward(builder.scope(), builder.body().params));
    require(!results.empty(), "forward gives no outputs; return at least one");
    const Node& call = add_owner(last, "PartitionedCall", operands, {builder.finish(results)});
    attach_custom_gradient(parts, call, backward);
    return call.all_outputs();
  });
}

void define_control_ops(Registry& registry) {
  define_owners(registry);

  registry.define("Switch", "Gives data to the output that pred picks; whatever uses the other one cannot run.")
      .signature("data: T, pred: bool", "output_false: T, output_true: T")
      .types(kAnything)
      .shape(switch_shape)
      .optional_outputs()
      .aliasing_kernel([](KernelContext& k) { k.output(k.input(1).scalar<bool>() ? 1 : 0) = k.take_input(0); })
      .gradient([](const Backward& b) {
        require(!b.has_dy(0) || !b.has_dy(1), "both of its sides are used, and no Merge joins them");
        return b.dy(b.has_dy(0) ? 0 : 1);
      });
}

}  // namespace gradscope::ops

// Opens what a damaged or hostile file could hold: any wiring of frames, functions and plain ops.
#include <array>

#include "core/export/export.h"
#include "core/graph/bodies.h"
#include "core/import/checkpoint.h"
#include "core/import/import.h"
#include "tests/fuzz/choices.h"

namespace gradscope::fuzz {
namespace {

struct Spelling {
  const char* op;
  size_t inputs;
  /// The name of its first output, inside a function.
  const char* output = "output";
};

constexpr auto kSpellings = std::to_array<Spelling>({{"Const", 0},
                                                     {"Placeholder", 0},
                                                     {"Enter", 1},
                                                     {"Merge", 2},
                                                     {"Less", 2, "z"},
                                                     {"LoopCond", 1},
                                                     {"Switch", 2, "output_true"},
                                                     {"Identity", 1},
                                                     {"Mul", 2, "z"},
                                                     {"NextIteration", 1},
                                                     {"Exit", 1},
                                                     {"PartitionedCall", 1},
                                                     {"While", 1},
                                                     {"If", 2},
                                                     {"f0", 1, "y"},
                                                     {"VariableV2", 0, "ref"},
                                                     {"VarHandleOp", 0, "resource"},
                                                     {"Assign", 2, "output_ref"},
                                                     {"AssignVariableOp", 2},
                                                     {"ReadVariableOp", 1, "value"},
                                                     {"RefSwitch", 2},
                                                     {"RestoreV2", 3},
                                                     {"NoOp", 0},
                                                     {"Unknown", 1}});

Attrs attrs_for(const std::string& op, Choices& choose) {
  Attrs attrs;
  const DType dtype = choose.one_in(6) ? choose.dtype(kValues) : DType::float32;
  if (op == "Const") attrs.set("value", choose.tensor(dtype, choose.one_in(4) ? choose.shape() : Shape()));
  if (op == "Const" || op == "Placeholder" || op.starts_with("Var")) attrs.set("dtype", dtype);
  if (op.starts_with("Var")) attrs.set("shape", Shape());
  if (op == "Enter") attrs = {{"frame_name", cat("frame", choose.below(2))}, {"is_constant", choose.one_in(3)}};
  const OpDef* def = builtin_ops().find(op);
  for (const char* role : {"f", "cond", "body", "then_branch", "else_branch"}) {
    if (def && def->find_attr(role)) attrs.set(role, Opaque{.summary = cat("f", choose.below(3))});
  }
  if (choose.one_in(16)) attrs.set("T", choose.dtype(kValues));
  return attrs;
}

std::vector<NodeRecord> node_records(Choices& choose, size_t most, bool in_function) {
  std::vector<const Spelling*> spellings(1 + choose.below(most));
  for (const Spelling*& spelling : spellings) spelling = &choose.among(kSpellings);
  const auto source = [&](size_t user) -> std::string {
    if (in_function && (user == 0 || choose.one_in(3))) return "x";
    const size_t which = choose.below(user == 0 || choose.one_in(4) ? spellings.size() : user);
    const size_t index = choose.one_in(3) ? 1 : 0;
    return in_function ? cat("n", which, ":", spellings[which]->output, ":", index) : cat("n", which, ":", index);
  };

  std::vector<NodeRecord> records;
  for (const Spelling* spelling : spellings) {
    NodeRecord record{.name = cat("n", records.size()), .op = spelling->op, .attrs = attrs_for(spelling->op, choose)};
    for (size_t i = choose.one_in(16) ? choose.below(4) : spelling->inputs; i > 0; --i)
      record.inputs.push_back(source(records.size()));
    if (choose.one_in(6)) record.inputs.push_back(cat("^n", choose.below(spellings.size())));
    if (choose.one_in(8)) record.attrs.set(kGradientOpType, std::string(choose.one_in(2) ? "Rule" : "Identity"));
    records.push_back(std::move(record));
  }
  return records;
}

FunctionRecord function_record(Choices& choose, size_t number) {
  FunctionRecord function{.name = cat("f", number),
                          .params = {{.name = "x", .is_ref = choose.one_in(8)}},
                          .nodes = node_records(choose, 4, true)};
  const NodeRecord& last = function.nodes.back();
  const char* output = std::ranges::find(kSpellings, last.op, &Spelling::op)->output;
  function.results.push_back({"y", choose.dtype(kValues), choose.one_in(6) ? "x" : cat(last.name, ":", output, ":0")});
  if (choose.one_in(4)) function.effects.push_back(choose.among(function.nodes).name);
  return function;
}

void open_and_run(Choices& choose) {
  GraphRecord record{.nodes = node_records(choose, 16, false), .producer = 100};
  for (size_t i = choose.below(4); i-- > 0;) record.functions.push_back(function_record(choose, i));
  if (choose.one_in(3)) record.function_gradients.push_back({cat("f", choose.below(4)), cat("f", choose.below(4))});
  if (choose.one_in(3)) {
    record.registered_gradients.push_back({.op_type = "Rule", .function = cat("f", choose.below(4)), .inputs = {0}});
  }
  Graph graph({.infer_shapes = !choose.one_in(8)});
  import_graph(graph, std::move(record));
  checkpoint_keys(graph);

  Outputs tensors;
  std::vector<Feed> feeds;
  for (uint32_t id = 0; id < graph.next_id(); ++id) {
    const Node* node = graph.find(id);
    if (!node || node->replaces || skip_calls(node->inside)) continue;
    for (const Output output : node->all_outputs()) {
      tensors.push_back(output);
      if (node->op == "Placeholder" || choose.one_in(16)) feeds.push_back({output, 1.0});
    }
  }
  exercise(graph, tensors, feeds, choose);
  export_graph(graph);
}

}  // namespace
}  // namespace gradscope::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gradscope::fuzz::Choices choose(data, size);
  gradscope::fuzz::attempt([&] { gradscope::fuzz::open_and_run(choose); });
  return 0;
}

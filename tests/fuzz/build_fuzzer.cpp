// Builds graphs of any ops, loops and branches, on inputs that mostly have the right dtypes, and runs them.
#include <map>

#include "tests/fuzz/choices.h"

namespace gradscope::fuzz {
namespace {

class Program {
 public:
  explicit Program(Choices& choose) : choose_(choose), graph_({.infer_shapes = !choose.one_in(8)}) {}

  void run() {
    Outputs tensors;
    for (int step = 0; step < 6 && choose_.has_more() && (step == 0 || choose_.one_in(2)); ++step)
      grow(graph_.root(), tensors, 0);
    exercise(graph_, tensors, feeds_, choose_);
  }

 private:
  void grow(const Scope& scope, Outputs& tensors, int depth) {
    attempt([&] {
      const bool nests = depth < 2 && !tensors.empty() && choose_.one_in(12);
      const Outputs made = nests ? add_nested(scope, tensors, depth) : add_op(scope, tensors, depth);
      tensors.insert(tensors.end(), made.begin(), made.end());
    });
  }

  Outputs add_nested(const Scope& scope, const Outputs& around, int depth) {
    const Output start = choose_.among(around);
    const auto body = [&](const Scope& inside, Output variable) {
      Outputs tensors = around;
      tensors.push_back(variable);
      grow(inside, tensors, depth + 1);
      return tensors.back();
    };
    if (choose_.one_in(2)) {
      const auto side = [&](const Scope& inside) { return std::vector<Input>{body(inside, start)}; };
      return ops::cond(scope, choose_.one_in(2), side, side);
    }
    return ops::while_loop(
        scope, [](const Scope& s, const Outputs& v) { return ops::less(s, v[0], 2); },
        [&](const Scope& s, const Outputs& v) { return std::vector<Input>{ops::add_v2(s, v[0], 1), body(s, v[1])}; },
        {0.0, start});
  }

  Outputs add_op(const Scope& scope, Outputs& tensors, int depth) {
    static const std::vector<const OpDef*> kOps = builtin_ops().all();
    const OpDef& def = *choose_.among(kOps);
    const Attrs attrs = choose_.attrs(def);
    std::map<std::string, DType> types;
    const size_t list_length = 1 + choose_.below(3);
    std::vector<Input> inputs;
    for (const ArgDef& argument : def.inputs) {
      DType dtype = argument.dtype;
      if (const AttrDef* type = def.find_attr(argument.type_attr)) {
        dtype = types.try_emplace(type->name, choose_.dtype(type->dtypes)).first->second;
      }
      for (size_t i = argument.is_list() ? list_length : 1; i > 0; --i) {
        const Output input = pick_input(scope, tensors, dtype, argument.is_ref, depth);
        tensors.push_back(input);
        inputs.emplace_back(input);
      }
    }
    return scope.add_op(def.name, inputs, attrs).all_outputs();
  }

  /// An earlier tensor, or a new one: a constant, or at the top level a placeholder or variable.
  Output pick_input(const Scope& scope, const Outputs& tensors, DType dtype, bool is_ref, int depth) {
    if (!tensors.empty() && choose_.one_in(3)) {
      const Output earlier = choose_.among(tensors);
      if (earlier.dtype() == dtype || choose_.one_in(8)) return earlier;
    }
    if (!choose_.one_in(3)) shape_ = choose_.shape();
    const Tensor value = choose_.tensor(kHandles.contains(dtype) ? choose_.dtype(kValues) : dtype, shape_);
    if (dtype == DType::variant) return scope.add_op("TensorListFromTensor", {value, -1}).output();
    if (is_ref || dtype == DType::resource) {
      return variable(scope, "v", value, is_ref ? VariableKind::ref : VariableKind::resource);
    }
    if (depth > 0 || choose_.one_in(2)) return scope.constant(value);
    feeds_.push_back({ops::placeholder(scope, dtype, choose_.blurred(shape_)), value});
    return feeds_.back().output;
  }

  Choices& choose_;
  Graph graph_;
  std::vector<Feed> feeds_;
  /// The latest, which the next input may share.
  Shape shape_;
};

}  // namespace
}  // namespace gradscope::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gradscope::fuzz::Choices choose(data, size);
  gradscope::fuzz::Program(choose).run();
  return 0;
}

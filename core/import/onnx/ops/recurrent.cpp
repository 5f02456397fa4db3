// This file translates RNN, GRU and LSTM. Each direction becomes one loop over time, and the inputs of all time steps
// are multiplied by their weights before the loop.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"
#include "core/ops/control/control.h"

namespace gradscope::onnx {
namespace {

struct Activation {
  std::string name;
  std::optional<double> alpha;
  std::optional<double> beta;
};

/// A cell holds the weights and activations that the time steps of one direction share.
struct Cell {
  /// These weights have the shape `[gates · hidden, hidden]`.
  Output recurrent_weights;
  /// This bias is kept separate only for a GRU with `linear_before_reset`, whose reset gate applies to it.
  Output recurrent_bias;
  /// These are an LSTM's peephole weights for its input, output and forget gates. The list is empty if it has none.
  Outputs peepholes;
  std::vector<Activation> activations;
};

class Recurrence {
 public:
  explicit Recurrence(Translation& t)
      : t_(t),
        kind_(t.variant()),
        direction_(t.choice("direction", "forward|reverse|bidirectional")),
        is_batch_first_(t.flag("layout")),
        hidden_(t.integer("hidden_size", t.input(2).shape()[axis_of(t.input(2), 2)])),
        clip_(t.real("clip", 0)),
        resets_after_product_(kind_ == "GRU" && t.flag("linear_before_reset")),
        couples_gates_(kind_ == "LSTM" && t.flag("input_forget")) {
    // The first opset had this hint that the whole sequence is not needed.
    t.ignore("output_sequence");
    require(hidden_ > 0 && hidden_ <= INT32_MAX / 8, "its attribute 'hidden_size' is missing or out of range");
    read_activations();
  }

  Outputs run() {
    const Output x = is_batch_first_ ? t_.op("Transpose", {t_.input(), Dims{1, 0, 2}}) : t_.input();
    std::vector<Outputs> by_output(kind_ == "LSTM" ? 3 : 2);
    for (int64_t direction = 0; direction < directions(); ++direction) {
      const Outputs results = run_direction(x, direction);
      for (size_t i = 0; i < results.size(); ++i) by_output[i].push_back(results[i]);
    }
    Outputs outputs(by_output.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!t_.wants_output(i)) continue;
      outputs[i] = t_.op("Pack", {by_output[i]}, "axis", i == 0 || is_batch_first_ ? 1 : 0);
      if (i == 0 && is_batch_first_) outputs[i] = t_.op("Transpose", {outputs[i], Dims{2, 0, 1, 3}});
    }
    return outputs;
  }

 private:
  int64_t directions() const { return direction_ == "bidirectional" ? 2 : 1; }

  /// The alphas and betas are handed out in order, to the activations that take one.
  void read_activations() {
    std::vector<std::string> usual{"Sigmoid", "Tanh", "Tanh"};
    if (kind_ == "GRU") usual.pop_back();
    if (kind_ == "RNN") usual = {"Tanh"};
    std::vector<std::string> names = t_.texts("activations");
    if (names.empty()) names = usual;
    if (names.size() == usual.size()) std::ranges::copy(std::vector(names), std::back_inserter(names));
    require(names.size() == 2 * usual.size(), "its attribute 'activations' must list ", usual.size(),
            " for each direction");
    std::vector<float> alphas = t_.reals("activation_alpha");
    std::vector<float> betas = t_.reals("activation_beta");
    const auto next = [](std::vector<float>& numbers, bool is_taken) -> std::optional<double> {
      if (!is_taken || numbers.empty()) return std::nullopt;
      const double first = numbers.front();
      numbers.erase(numbers.begin());
      return first;
    };
    for (const std::string& name : names) {
      const bool takes_beta = name == "Affine" || name == "ScaledTanh" || name == "HardSigmoid";
      const bool takes_alpha = takes_beta || name == "LeakyRelu" || name == "ThresholdedRelu" || name == "Elu";
      activations_.push_back({name, next(alphas, takes_alpha), next(betas, takes_beta)});
    }
  }

  Output part_of(size_t input, int64_t direction, int64_t axis = 0) const {
    return t_.op("GatherV2", {t_.input(input), direction, axis});
  }

  static Outputs split_in(const Emitter& e, Output x, int64_t parts) {
    return e.ops("Split", {-1, x}, {{"num_split", parts}});
  }
  static Output times(const Emitter& e, Output state, Output weights) {
    return e.op("MatMul", {state, weights}, "transpose_b", 1);
  }

  Output gate(const Emitter& e, const Cell& cell, size_t which, Output x) const {
    const Activation& activation = cell.activations[which];
    return activate(e, activation.name, clip_ > 0 ? e.op("ClipByValue", {x, -clip_, clip_}) : x, activation.alpha,
                    activation.beta);
  }

  Outputs gru_step(const Emitter& e, const Cell& cell, Output input, Output state) const {
    const Outputs inputs = split_in(e, input, 3);
    Output all = times(e, state, cell.recurrent_weights);
    if (cell.recurrent_bias) all = e.op("BiasAdd", {all, cell.recurrent_bias});
    const Outputs recurrent = split_in(e, all, 3);
    const Output update = gate(e, cell, 0, e.op("AddV2", {inputs[0], recurrent[0]}));
    const Output reset = gate(e, cell, 0, e.op("AddV2", {inputs[1], recurrent[1]}));
    const Output reset_state =
        resets_after_product_ ? e.op("Mul", {reset, recurrent[2]})
                              : times(e, e.op("Mul", {reset, state}),
                                      e.op("Slice", {cell.recurrent_weights, Dims{2 * hidden_, 0}, Dims{hidden_, -1}}));
    const Output candidate = gate(e, cell, 1, e.op("AddV2", {inputs[2], reset_state}));
    return {e.op("AddV2", {e.op("Mul", {e.op("Sub", {1, update}), candidate}), e.op("Mul", {update, state})})};
  }

  /// The gates lie in the order input, output, forget, cell.
  Outputs lstm_step(const Emitter& e, const Cell& cell, Output input, const Outputs& states) const {
    const Outputs sums = split_in(e, e.op("AddV2", {input, times(e, states[0], cell.recurrent_weights)}), 4);
    const auto peephole_gate = [&](size_t which, Output cell_state) {
      if (cell.peepholes.empty()) return gate(e, cell, 0, sums[which]);
      return gate(e, cell, 0, e.op("AddV2", {sums[which], e.op("Mul", {cell_state, cell.peepholes[which]})}));
    };
    const Output input_gate = peephole_gate(0, states[1]);
    const Output forget_gate = couples_gates_ ? e.op("Sub", {1, input_gate}) : peephole_gate(2, states[1]);
    const Output cell_state =
        e.op("AddV2", {e.op("Mul", {forget_gate, states[1]}), e.op("Mul", {input_gate, gate(e, cell, 1, sums[3])})});
    const Activation& last = cell.activations[2];
    return {e.op("Mul", {peephole_gate(1, cell_state), activate(e, last.name, cell_state, last.alpha, last.beta)}),
            cell_state};
  }

  Outputs step(const Emitter& e, const Cell& cell, Output input, const Outputs& states) const {
    if (kind_ == "LSTM") return lstm_step(e, cell, input, states);
    if (kind_ == "GRU") return gru_step(e, cell, input, states[0]);
    return {gate(e, cell, 0, e.op("AddV2", {input, times(e, states[0], cell.recurrent_weights)}))};
  }

  Output reversed_in_time(Output sequence) const {
    if (!t_.has_input(4)) return t_.op("ReverseV2", {sequence, Dims{0}});
    return t_.op("ReverseSequence", {sequence, t_.input(4)}, {{"seq_dim", int64_t{0}}, {"batch_dim", int64_t{1}}});
  }

  /// Gives the sequence of hidden states, if it is wanted, and the last states.
  Outputs run_direction(Output x, int64_t direction) const {
    const bool goes_back = direction_ == "reverse" || direction == 1;
    const size_t count = activations_.size() / 2;
    const auto own = std::span(activations_).subspan(static_cast<size_t>(direction) * count, count);
    Cell cell{.recurrent_weights = part_of(2, direction), .activations = {own.begin(), own.end()}};
    if (t_.has_input(7)) cell.peepholes = split_in(t_, part_of(7, direction), 3);

    Output projected = t_.op("BatchMatMulV2", {goes_back ? reversed_in_time(x) : x, part_of(1, direction)}, "adj_y", 1);
    if (t_.has_input(3)) {
      const Outputs biases = split_in(t_, part_of(3, direction), 2);
      if (resets_after_product_) cell.recurrent_bias = biases[1];
      projected =
          t_.op("BiasAdd", {projected, resets_after_product_ ? biases[0] : t_.op("AddV2", {biases[0], biases[1]})});
    }
    const Output state_sizes = t_.folded([&] { return t_.join({t_.sizes_between(x, 1, 2), t_.vector({hidden_})}); });
    Outputs states;
    for (size_t input = 5; input <= (kind_ == "LSTM" ? 6U : 5U); ++input) {
      states.push_back(t_.has_input(input) ? part_of(input, direction, is_batch_first_ ? 1 : 0)
                                           : t_.op("Fill", {state_sizes, t_.constant(0, x.dtype())}));
    }
    Outputs results = loop_over_time(cell, projected, states);
    if (!results[0]) return results;
    results[0] =
        t_.op("Reshape", {results[0], t_.folded([&] { return t_.join({t_.sizes_between(x, 0, 1), state_sizes}); })});
    if (goes_back) results[0] = reversed_in_time(results[0]);
    return results;
  }

  /// The loop's variables are the time, the states, and the list of hidden states so far.
  Outputs loop_over_time(const Cell& cell, Output projected, const Outputs& first_states) const {
    const Output steps = t_.size_along(projected, 0);
    const Output lengths = t_.has_input(4) ? t_.op("ExpandDims", {t_.cast(t_.input(4), DType::int64), 1}) : Output();
    const bool keeps_sequence = t_.wants_output(0);
    std::vector<Input> initial{t_.scalar(0)};
    initial.insert(initial.end(), first_states.begin(), first_states.end());
    if (keeps_sequence) initial.emplace_back(empty_list(t_, projected.dtype()));

    const auto condition = [&](const Scope& scope, const Outputs& variables) {
      return t_.in(scope).op("Less", {variables[0], steps});
    };
    const auto body = [&](const Scope& scope, const Outputs& variables) {
      const Emitter e = t_.in(scope);
      const Outputs states(variables.begin() + 1, variables.begin() + 1 + std::ssize(first_states));
      Outputs next = step(e, cell, e.op("GatherV2", {projected, variables[0], 0}), states);
      Output step_output = next[0];
      if (lengths) {
        // Past its own length, a sequence keeps its states and outputs zeros.
        const Output is_running = e.op("Less", {variables[0], lengths});
        step_output = e.op("SelectV2", {is_running, step_output, 0});
        for (size_t i = 0; i < next.size(); ++i) next[i] = e.op("SelectV2", {is_running, next[i], states[i]});
      }
      next.insert(next.begin(), e.op("AddV2", {variables[0], 1}));
      if (keeps_sequence) next.push_back(e.op("TensorListPushBack", {variables.back(), step_output}));
      return std::vector<Input>(next.begin(), next.end());
    };
    Outputs results = ops::while_loop(t_.scope(), condition, body, initial);
    results[0] = keeps_sequence ? stack_list(t_, results.back(), results[1].spec()) : Output();
    results.resize(1 + first_states.size());
    return results;
  }

  Translation& t_;
  std::string_view kind_;
  std::string direction_;
  bool is_batch_first_;
  int64_t hidden_;
  double clip_;
  bool resets_after_product_;
  bool couples_gates_;
  /// Lists the activations of the first direction, followed by those of the second.
  std::vector<Activation> activations_;
};

Outputs recurrence(Translation& t) { return Recurrence(t).run(); }

}  // namespace

OpTable recurrent_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"GRU", recurrence, "GRU"},
      {"LSTM", recurrence, "LSTM"},
      {"RNN", recurrence, "RNN"},
  });
  return kOps;
}

}  // namespace gradscope::onnx

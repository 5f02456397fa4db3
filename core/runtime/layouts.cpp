#include "core/runtime/layouts.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "core/graph/registry.h"
#include "core/kernels/copy.h"
#include "core/runtime/dead_steps.h"

// An order lists, for each axis of a transposed tensor, which axis of the original it is, as Transpose's `perm` does.
namespace gradscope {
namespace {

/// Permutes a list that has `per_axis` entries for each axis.
Dims reordered(const Dims& values, const Dims& order, size_t per_axis = 1) {
  Dims result(order.size() * per_axis);
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = values[(static_cast<size_t>(order[i / per_axis]) * per_axis) + (i % per_axis)];
  return result;
}

Dims inverse_order(const Dims& order) {
  Dims inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) inverse[static_cast<size_t>(order[i])] = static_cast<int64_t>(i);
  return inverse;
}

Dims channels_last_order(size_t rank) {
  Dims order(rank);
  std::iota(order.begin() + 1, order.end(), 2);
  order.back() = 1;
  return order;
}

/// Whether a transpose only moves axes of size 1, so that every element keeps its place and a reshape will do.
bool moves_nothing(const Dims& sizes, const Dims& order) {
  int64_t last = -1;
  return std::ranges::all_of(
      order, [&](int64_t axis) { return sizes[static_cast<size_t>(axis)] == 1 || std::exchange(last, axis) < axis; });
}

/// Returns the order that is left when the axes in `removed` are taken away and the remaining axes are renumbered.
Dims order_without(const Dims& order, const Dims& removed) {
  Dims rest;
  for (const int64_t axis : order) {
    if (std::ranges::count(removed, axis) == 0)
      rest.push_back(axis - std::ranges::count_if(removed, [&](int64_t gone) { return gone < axis; }));
  }
  return rest;
}

/// Returns the node's attributes, changed from channels first to channels last.
Attrs with_channels_last(const Node& node, const Dims& order) {
  Attrs attrs = node.attrs;
  attrs.set("data_format", std::string(order.size() == 4 ? "NHWC" : "NDHWC"));
  for (const char* name : {"ksize", "strides", "dilations", "explicit_paddings"}) {
    const Dims* entries = node.def->find_attr(name) ? &node.attr<Dims>(name) : nullptr;
    if (entries) attrs.set(name, reordered(*entries, order, entries->size() / order.size()));
  }
  return attrs;
}

class LayoutChooser {
 public:
  explicit LayoutChooser(Plan& plan) : plan_(plan) {}

  void run() {
    for (Step& step : std::exchange(plan_.steps, {})) {
      if (is_removable(step) && !step.inputs.empty()) {
        node_ = step.node;
        if (node_->def->layout.is_transpose && sizes_of(step.inputs[0]).size() > 1) {
          add_transpose(step.inputs[0], axes_in(step.inputs[1], step.inputs[0]), step.outputs[0]);
          plan_.notes.push_back({.node = node_, .fate = Fate::dropped});
          continue;
        }
        pass_strides(step);
        if (const Dims order = order_for(step); !order.empty()) {
          add_reordered(std::move(step), order);
          continue;
        }
      }
      plan_.steps.push_back(std::move(step));
    }
  }

 private:
  /// Says that a slot holds `source`, transposed.
  struct Transposition {
    Slot source;
    Dims order;
  };

  Dims sizes_of(Slot slot) const { return plan_.specs[slot].shape.dims(); }

  const Transposition* transposition_of(Slot slot) const {
    const auto found = transpositions_.find(slot);
    return found == transpositions_.end() ? nullptr : &found->second;
  }

  /// Returns the axes of `tensor` that a constant names, with negative axes turned into positions.
  Dims axes_in(Slot constant, Slot tensor) const {
    Dims axes = plan_.constants[constant].integers();
    for (int64_t& axis : axes) axis = plan_.specs[tensor].shape.axis(axis);
    return axes;
  }

  Slot add_slot_like(Slot slot, const Dims& sizes) {
    return plan_.add_computed({.dtype = plan_.specs[slot].dtype, .shape = sizes});
  }

  void add_step(std::string_view op, Slots inputs, Slot output) {
    plan_.steps.push_back({.node = &plan_.add_node(*node_, builtin_ops().get(op)),
                           .inputs = std::move(inputs),
                           .outputs = {output},
                           .output_specs = {plan_.specs[output]},
                           .has_static_shapes = true});
  }

  Slot reshaped(Slot slot, const Dims& sizes) {
    const Slot output = add_slot_like(slot, sizes);
    add_step("Reshape", {slot}, output);
    return output;
  }

  /// Describes `slot` transposed by `order`. If the slot is itself the result of a transpose, the two become one.
  Transposition combined(Slot slot, const Dims& order) const {
    const Transposition* earlier = transposition_of(slot);
    if (!earlier) return {.source = slot, .order = order};
    return {.source = earlier->source, .order = reordered(earlier->order, order)};
  }

  void add_transpose(Slot input, const Dims& wanted, Slot output) {
    const auto [source, order] = combined(input, wanted);
    if (moves_nothing(sizes_of(source), order)) {
      add_step("Reshape", {source}, output);
    } else {
      add_step("Transpose", {source, plan_.add_constant(Value(order).as(DType::int64))}, output);
    }
    transpositions_[output] = {.source = source, .order = order};
    copies_[source].push_back(output);
  }

  /// Returns a slot that holds the tensor in another order, and adds a transpose only if no slot does yet. A tensor of
  /// lower rank first gets leading axes, as in broadcasting.
  Slot transposed(Slot slot, const Dims& wanted) {
    Dims sizes = sizes_of(slot);
    if (sizes.empty()) return slot;
    if (sizes.size() < wanted.size()) {
      sizes.insert(sizes.begin(), wanted.size() - sizes.size(), 1);
      slot = reshaped(slot, sizes);
    }
    const auto [source, order] = combined(slot, wanted);
    if (std::ranges::is_sorted(order)) return source;
    for (const Slot copy : copies_[source]) {
      if (transposition_of(copy)->order == order) return copy;
    }
    const Slot output = add_slot_like(slot, reordered(sizes, wanted));
    add_transpose(slot, wanted, output);
    return output;
  }

  /// Where a kernel takes a strided input that is the result of a transpose, gives it the source and strides instead.
  void pass_strides(Step& step) {
    for (size_t i = 0; node_->def->strided_inputs >> i != 0; ++i) {
      const Transposition* transposition = transposition_of(step.inputs[i]);
      if (!transposition || (node_->def->strided_inputs >> i & 1U) == 0) continue;
      step.input_strides.resize(step.inputs.size());
      step.input_strides[i] =
          reordered(kernels::row_major(sizes_of(transposition->source)).strides, transposition->order);
      step.inputs[i] = reshaped(transposition->source, sizes_of(step.inputs[i]));
    }
  }

  /// Whether an input of the current node belongs to one of the arguments in a mask of its LayoutRule.
  bool is_in(uint32_t arguments, size_t input) const {
    return (arguments >> node_->def->argument_of(*node_, input) & 1U) != 0;
  }

  bool is_tensor_input(const Step& step, size_t input) const {
    return elementwise_kernel_of(step) || is_in(node_->def->layout.tensors, input);
  }

  /// Returns the order in which the step is to work, or an empty list if the step is to stay as it is.
  Dims order_for(const Step& step) const {
    const LayoutRule& rule = node_->def->layout;
    if (rule.tensors == 0 && !elementwise_kernel_of(step)) return {};
    if (node_->def->find_attr("data_format")) {
      const auto& format = node_->attr<std::string>("data_format");
      return format.starts_with("NC") ? channels_last_order(format.size()) : Dims();
    }
    // The step undoes the transpose of one input, unless most of its full-size inputs would then need a transpose.
    const Transposition* chosen = nullptr;
    int votes = 0;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Slot input = step.inputs[i];
      if (!is_tensor_input(step, i)) {
        if (is_in(rule.axis_numbers | rule.per_axis, i) && !plan_.constants[input]) return {};
        continue;
      }
      if (elementwise_kernel_of(step) && plan_.specs[input].shape != step.output_specs[0].shape) continue;
      const Transposition* transposition = transposition_of(input);
      if (!chosen && transposition && !std::ranges::is_sorted(transposition->order)) chosen = transposition;
      votes += chosen && transposition && transposition->order == chosen->order ? 1 : -1;
    }
    return chosen && votes >= 0 ? inverse_order(chosen->order) : Dims();
  }

  Slot add_integers_like(Slot constant, const Dims& numbers) {
    const Spec spec = plan_.specs[constant];
    return plan_.add_constant(Value(numbers).as(spec.dtype).reshaped(spec.shape));
  }

  /// Changes the step's inputs to suit the order. Returns the axes that its `axis_numbers` input named before the
  /// change.
  Dims reorder_inputs(Step& step, const Dims& order) {
    const LayoutRule& rule = node_->def->layout;
    Dims named_axes;
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      Slot& input = step.inputs[i];
      if (is_tensor_input(step, i)) {
        input = transposed(input, order);
      } else if (is_in(rule.per_axis, i)) {
        const Dims entries = plan_.constants[input].integers();
        input = add_integers_like(input, reordered(entries, order, entries.size() / order.size()));
      } else if (is_in(rule.axis_numbers, i)) {
        named_axes = plan_.constants[input].integers();
        for (int64_t& axis : named_axes) axis += axis < 0 ? std::ssize(order) : 0;
        input = add_integers_like(input, reordered(inverse_order(order), named_axes));
      }
    }
    return named_axes;
  }

  /// Adds the step as one that works in another order, and then transposes that bring its outputs back.
  void add_reordered(Step step, const Dims& order) {
    const Dims named_axes = reorder_inputs(step, order);
    if (node_->def->find_attr("data_format"))
      step.node = &plan_.add_node(*node_, *node_->def, with_channels_last(*node_, order));
    std::vector<std::pair<Slot, Transposition>> to_restore;
    for (size_t i = 0; node_->def->layout.reorders_outputs && i < step.outputs.size(); ++i) {
      const Dims sizes = sizes_of(step.outputs[i]);
      if (sizes.size() < 2) continue;
      const Dims own_order = sizes.size() == order.size() ? order : order_without(order, named_axes);
      const Slot stored = add_slot_like(step.outputs[i], reordered(sizes, own_order));
      to_restore.push_back(
          {std::exchange(step.outputs[i], stored), {.source = stored, .order = inverse_order(own_order)}});
      step.output_specs[i] = plan_.specs[stored];
    }
    plan_.steps.push_back(std::move(step));
    for (const auto& [output, transposition] : to_restore)
      add_transpose(transposition.source, transposition.order, output);
  }

  Plan& plan_;
  /// The node of the step that is being looked at.
  const Node* node_ = nullptr;
  std::unordered_map<Slot, Transposition> transpositions_;
  /// For each source, the slots that hold it in other orders.
  std::unordered_map<Slot, Slots> copies_;
};

}  // namespace

void choose_layouts(Plan& plan) { LayoutChooser(plan).run(); }

}  // namespace gradscope

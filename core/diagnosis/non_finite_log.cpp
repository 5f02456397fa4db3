#include "core/diagnosis/non_finite_log.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/base/tensor_list.h"
#include "core/base/variable.h"
#include "core/graph/bodies.h"
#include "core/kernels/promotion.h"

namespace gradscope {
namespace {

/// Whether a step only passes tensors on, so that their storage is enough to trace them. Searching a whole list at each
/// such step of a loop would take quadratic time.
bool only_passes_on(const Node& node) {
  if (!node.bodies.empty() || node.op.starts_with('_') || node.def->production == Production::view) return true;
  return node.op == "TensorListSetItem" || node.op == "TensorListGetItem" || node.op == "TensorListPushBack" ||
         node.op == "TensorListPopBack" || node.op == "TensorListLength";
}

bool is_float(const Tensor& value) { return value && kFloats.contains(value.dtype()); }

}  // namespace

std::optional<int64_t> first_non_finite(const Tensor& tensor, bool only_nan) {
  std::optional<int64_t> position;
  if (!is_float(tensor)) return position;
  const Tensor numbers = kernels::promoted(tensor);
  visit_float(numbers.dtype(), [&]<class T>() {
    const auto elements = numbers.elements<T>();
    const auto found =
        std::ranges::find_if(elements, [&](T x) { return only_nan ? std::isnan(x) : !std::isfinite(x); });
    if (found != elements.end()) position = found - elements.begin();
  });
  return position;
}

Tensor map_floats(const Tensor& value, const std::function<Tensor(const Tensor&)>& change) {
  if (is_float(value)) return change(value);
  if (value && value.dtype() == DType::resource) {
    Tensor copy = Variable::of(value).fork();
    Variable::of(copy).reset(map_floats(Variable::of(value).value_if_any(), change));
    return copy;
  }
  if (!value || value.dtype() != DType::variant) return value;
  Tensor copy = value;
  const auto& items = TensorList::of(value).items();
  for (const auto& [index, item] : std::map(items.begin(), items.end())) {
    TensorList::edit(copy).set(index, map_floats(item, change));
  }
  return copy;
}

std::vector<Tensor> floats_in(std::span<const Tensor> values) {
  std::vector<Tensor> floats;
  for (const Tensor& value : values) map_floats(value, [&](const Tensor& each) { return floats.emplace_back(each); });
  return floats;
}

NonFiniteLog::Source NonFiniteLog::source_of(Output tensor) const {
  const auto found = by_tensor_.find(tensor);
  return found == by_tensor_.end() ? Source() : found->second;
}

/// Finds where a value came from. It looks up the tensor first, which keeps the nodes that passed the value on in the
/// path. Failing that, it looks up the step that made the value's storage.
NonFiniteLog::Source NonFiniteLog::source_of(Output tensor, const Tensor& value) const {
  const Source named = source_of(tensor);
  if (named.entry && named.entry->results[named.result].storage() == value.storage()) return named;
  const auto found = by_storage_.find(value.storage().get());
  return found == by_storage_.end() ? Source() : found->second;
}

void NonFiniteLog::add(Entry entry) {
  const Entry& added = entries_.emplace_back(std::move(entry));
  for (size_t i = 0; i < added.results.size(); ++i) {
    if (!added.aliases[i].entry && !first_non_finite(added.results[i])) continue;
    by_storage_.try_emplace(added.results[i].storage().get(), Source{&added, i});
    if (added.outputs[i] >= 0) by_tensor_[{added.node, added.outputs[i]}] = {&added, i};
  }
}

void NonFiniteLog::note_feed(Output tensor, const Tensor& value) {
  if (!is_float(value) || !first_non_finite(value)) return;
  add({.node = tensor.node, .results = {value}, .outputs = {tensor.index}, .aliases = {{}}});
}

void NonFiniteLog::will_run(const Node& node, std::span<const Tensor> inputs) {
  pending_inputs_.clear();
  if (!node.def || only_passes_on(node) || declares_variable(node)) return;
  for (const Tensor& input : inputs) {
    // Keeping a list makes the step copy it, so lists are not kept until a NaN or an infinity has appeared.
    const bool is_spared = input.dtype() == DType::variant && entries_.empty();
    Tensor& kept = pending_inputs_.emplace_back(is_spared ? Tensor() : input);
    if (input.dtype() == DType::resource) kept = Variable::of(input).fork();
  }
}

void NonFiniteLog::ran(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  const bool passes_on = only_passes_on(node);
  Entry entry{.node = &node, .trip = trip(), .inputs = std::exchange(pending_inputs_, {})};
  const auto add_results = [&](const Tensor& value, int output) {
    for (Tensor& result : floats_in({&value, 1})) {
      entry.results.push_back(std::move(result));
      entry.outputs.push_back(value.dtype() == DType::variant ? -1 : output);
    }
  };
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    by_tensor_.erase({&node, i});
    const Tensor& output = outputs[static_cast<size_t>(i)];
    const bool is_skipped = output.dtype() == DType::variant && entries_.empty();
    if (is_float(output) || (!passes_on && !is_skipped)) add_results(output, i);
  }
  for (size_t i = 0; node.writes && !passes_on && i < inputs.size(); ++i) {
    if (inputs[i].dtype() == DType::resource) add_results(inputs[i], -1);
  }

  bool is_finite = true;
  for (size_t i = 0; i < entry.results.size(); ++i) {
    const Output own{&node, std::max(entry.outputs[i], 0)};
    Output passed = node.outputs.empty() ? Output() : across_boundary(own);
    if (!passed && node.bodies.empty() && !node.inputs.empty()) passed = node.inputs[0];
    const Source alias = entry.aliases.emplace_back(source_of(passed, entry.results[i]));
    is_finite = is_finite && !alias.entry && !first_non_finite(entry.results[i]);
  }
  if (is_finite) return;
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    for (const Tensor& each : floats_in({&entry.inputs[i], 1}))
      entry.sources.push_back(source_of(node.inputs[i], each));
  }
  add(std::move(entry));
}

}  // namespace gradscope

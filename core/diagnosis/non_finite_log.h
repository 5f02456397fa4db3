#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "core/runtime/observer.h"

namespace gradscope {

/// Calls `change` on each float tensor that a value is or holds, as a variable or list does. Returns a copy of the
/// value with the results in the places of those tensors.
Tensor map_floats(const Tensor& value, const std::function<Tensor(const Tensor&)>& change);
/// Returns the float tensors that `map_floats` would visit, in the same order.
std::vector<Tensor> floats_in(std::span<const Tensor> values);

/// Watches a run, and keeps each step that gave a NaN or an infinity, with its inputs and where they came from. A kept
/// tensor's storage cannot be reused. The storage therefore identifies the step that made a value, even after the value
/// has passed through variables, lists and bodies.
class NonFiniteLog final : public Observer {
 public:
  struct Entry;
  /// One of the `results` of an entry.
  struct Source {
    const Entry* entry = nullptr;
    size_t result = 0;
  };
  struct Entry {
    const Node* node;
    Dims trip;
    /// These are the step's input values. Variables are copied before the step runs.
    std::vector<Tensor> inputs;
    /// For each tensor of `floats_in(inputs)` that is not finite, this tells where it came from.
    std::vector<Source> sources;
    /// These are the float tensors in the step's outputs, followed by those in the variables that it wrote.
    std::vector<Tensor> results;
    /// For each result, this is the index of its output, or -1 if it lies in a list or a written variable.
    std::vector<int> outputs;
    /// For each result, this is the earlier result that has the same elements, if there is one.
    std::vector<Source> aliases;
  };

  void note_feed(Output tensor, const Tensor& value);
  void will_run(const Node& node, std::span<const Tensor> inputs) override;
  void ran(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) override;

  const std::deque<Entry>& entries() const { return entries_; }
  /// Returns the logged result that is a tensor's latest value. The source is empty if that value is finite.
  Source source_of(Output tensor) const;

 private:
  Source source_of(Output tensor, const Tensor& value) const;
  void add(Entry entry);

  std::deque<Entry> entries_;
  std::vector<Tensor> pending_inputs_;
  std::unordered_map<Output, Source> by_tensor_;
  std::unordered_map<const Storage*, Source> by_storage_;
};

/// Returns the position of the first element that is not finite or, with `only_nan`, of the first NaN.
std::optional<int64_t> first_non_finite(const Tensor& tensor, bool only_nan = false);

}  // namespace gradscope

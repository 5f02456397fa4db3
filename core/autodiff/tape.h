#pragma once

#include <unordered_map>

#include "core/graph/bodies.h"

namespace gradscope {

/// Gives a backward body the values that its forward body computed.
///
/// The forward run appends each value of a needed tensor to a list. When a gradient rule uses that tensor, the tape's
/// scope substitutes a node that pops the last item of the list. A backward loop thus meets the trips in reverse order,
/// and frees their values as it goes.
class Tape {
 public:
  /// A list that each run of the backward body takes one item from.
  struct List {
    /// This is the list before the first run of the backward body.
    Output initial;
    /// This is the list after one run has popped its item.
    Output rest;
  };

  /// `around` is the scope that the backward branch or loop goes in.
  Tape(const Body& forward, BodyBuilder& backward, const Scope& around);
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  /// Returns the scope of the backward body, whose nodes may take forward tensors as inputs.
  const Scope& scope() const { return scope_; }
  /// Returns the lists that are popped. In a loop, they are also the last params of the backward body, in this order.
  const std::vector<List>& lists() const { return lists_; }

  /// Pops the last saved value of a tensor of the forward body.
  Output pop_value(Output forward);
  /// Pops the last item of a list that has one item per saved value of `forward`, such as the list of their gradients.
  Output pop_item(Output list, Output forward);

 private:
  Output value_of(Output tensor);

  const Body& forward_;
  BodyBuilder& backward_;
  Scope around_;
  Scope plain_scope_;
  Scope scope_;
  std::vector<List> lists_;
  std::unordered_map<Output, Output> values_;
};

}  // namespace gradscope

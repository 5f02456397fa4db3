#pragma once

#include <string>
#include <vector>

#include "core/graph/scope.h"

// Checks of one op. Each is repeated with less and less known at build time: sizes, ranks, and integer arguments.
namespace gradscope::op_checks {

struct Call {
  std::string op;
  std::vector<Tensor> inputs;
  Attrs attrs;
};

Tensor doubles(const Shape& shape, const std::vector<double>& elements);
/// Distinct float64 numbers, none near 0 or another.
Tensor assorted(const Shape& shape);
/// An int32 scalar, vector, or tensor of any shape.
Tensor integer(int32_t value);
Tensor integers(const std::vector<int32_t>& elements);
Tensor integers(const Shape& shape, const std::vector<int32_t>& elements);

std::vector<Tensor> evaluate(const Call& call);
/// The results match bit for bit, and fit the inferred shapes.
void check_results(const Call& call, const std::vector<Tensor>& expected);
/// Building or running fails with this in the message.
void check_refused(const Call& call, const std::string& phrase);
/// First and second derivatives with respect to every float64 input match central differences.
void check_gradients(const Call& call);

/// The types of the nodes, bar constants, that the gradient of `y` adds when it is given a seed.
std::string gradient_ops(Graph& graph, Output y, const Outputs& xs);

}  // namespace gradscope::op_checks

#include "core/graph/shape_context.h"

#include "core/graph/graph.h"

namespace gradscope {
namespace {

/// Works out what is known of a vector of sizes that is not a constant, if a Shape or Pack node makes it.
Shape sizes_from_structure(Output vector, int64_t length) {
  const Node& node = *vector.node;
  if (!node.unsupported.empty()) return Shape::of_rank(length);
  if (node.op != "Shape" && (node.op != "Pack" || length != std::ssize(node.inputs))) return Shape::of_rank(length);
  node.graph->mark_value_relied_on(node);
  if (node.op == "Shape") return node.inputs[0].shape();
  Dims sizes;
  for (const Output element : node.inputs) {
    const Tensor* value = constant_value(element);
    sizes.push_back(value && value->size() == 1 ? std::max(value->integers()[0], kUnknown) : kUnknown);
  }
  return sizes;
}

}  // namespace

const Shape& ShapeContext::held_shape(size_t input) const {
  const Spec& given = inputs_[input];
  return kHandles.contains(given.dtype) ? given.held_shape : given.shape;
}

Shape ShapeContext::with_rank(size_t input, int64_t rank) const {
  const Shape& given = shape(input);
  if (!given.has_rank()) return Shape::of_rank(rank);
  if (given.rank() != rank) {
    fail(Code::invalid_argument, input_name(input), " must have rank ", rank, ", but its shape is ", given);
  }
  return given;
}

const Shape& ShapeContext::with_rank_at_least(size_t input, int64_t rank) const {
  const Shape& given = shape(input);
  if (given.has_rank() && given.rank() < rank) {
    fail(Code::invalid_argument, input_name(input), " must have rank ", rank, " or more, but its shape is ", given);
  }
  return given;
}

std::string_view ShapeContext::input_name(size_t input) const {
  return node_.def->inputs[node_.def->argument_of(node_, input)].name;
}

const Tensor* ShapeContext::value(size_t input) {
  const Tensor* known = is_building() ? constant_value(node_.inputs[input]) : values_[input];
  read_values_ = true;
  missed_values_ = missed_values_ || !known;
  return known;
}

std::optional<Dims> ShapeContext::integers(size_t input) {
  const Tensor* known = value(input);
  return known ? std::optional(known->integers()) : std::nullopt;
}

std::optional<int64_t> ShapeContext::integer(size_t input) {
  if (shape(input).is_known() && shape(input).size() != 1) {
    fail(Code::invalid_argument, input_name(input), " must be one integer, but its shape is ", shape(input));
  }
  const auto numbers = integers(input);
  return numbers ? std::optional(numbers->front()) : std::nullopt;
}

Shape ShapeContext::sizes(size_t input, bool allow_wildcard) {
  // As in TensorFlow, a lone number stands for a vector of one.
  const int64_t length = shape(input).rank() == 0 ? 1 : with_rank(input, 1)[0];
  const auto numbers = integers(input);
  if (!numbers) return is_building() ? sizes_from_structure(node_.inputs[input], length) : Shape::of_rank(length);
  for (const int64_t size : *numbers) {
    if (size < (allow_wildcard ? kUnknown : 0)) {
      fail(Code::invalid_argument, input_name(input), " ", *numbers, " has a negative size");
    }
  }
  return *numbers;
}

void same_shape(ShapeContext& c) { c.set_shape(c.shape(0)); }

void broadcast_shape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (size_t i = 1; i < c.input_count(); ++i) shape = broadcast(shape, c.shape(i));
  c.set_shape(shape);
}

void merged_shape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (size_t i = 1; i < c.input_count(); ++i) shape = merge(shape, c.shape(i));
  c.set_shape(shape);
}

}  // namespace gradscope

#include "core/runtime/session_state.h"

#include <utility>

#include "core/base/variable.h"
#include "core/graph/variables.h"
#include "core/runtime/float64_mode.h"

namespace gradscope {

/// As in TensorFlow, a seeded op in a function has one stream, however many nodes call the function.
uint64_t& SessionState::draws_of(const Node& node) {
  const auto is_set = [&](std::string_view seed) { return node.find_attr(seed) && node.attr<int64_t>(seed) != 0; };
  const bool is_shared = node.file && node.inside && (is_set("seed") || is_set("seed2"));
  RandomPosition& position = draws[is_shared ? cat(node.inside->function, ":", node.local_name()) : cat(node.id)];
  if (std::exchange(position.last_run, runs_started) != runs_started) position.before_last_run = position.now;
  return position.now;
}

void SessionState::rewind_random_streams() {
  for (auto& [stream, position] : draws) position.now = position.before_last_run;
}

const Tensor& SessionState::variable(const Node& node) {
  const DType dtype = float64_mode ? widened(node.attr<DType>("dtype")) : node.attr<DType>("dtype");
  // The inferred shape is preferred, because the meaning of the `shape` attribute depends on the file's version.
  const Spec& spec = node.outputs[0];
  const Shape& inferred = spec.dtype == DType::resource ? spec.held_shape : spec.shape;
  const Shape& shape = graph.infers_shapes() ? inferred : node.attr<Shape>("shape");

  auto& [handle, declaration] = variables[variable_key(node)];
  if (!handle || !graph.find(declaration)) {
    handle = Variable::create(node.name, dtype, shape);
    declaration = node.id;
  }
  const Variable& stored = Variable::of(handle);
  if (stored.dtype() != dtype || !stored.declared_shape().compatible_with(shape)) {
    node.refuse(Code::invalid_argument, "it shares its variable with '", stored.name(), "', which is ", stored.dtype(),
                stored.declared_shape(), ", not ", dtype, shape, "; give it another shared_name");
  }
  return handle;
}

}  // namespace gradscope

#include "core/runtime/session_state.h"

#include "core/base/variable.h"

namespace gradscope {

std::string variable_key(const Node& node) {
  const auto& shared_name = node.attr<std::string>("shared_name");
  // TensorFlow marks a variable that is shared with no other by this fixed name.
  const bool is_shared = !shared_name.empty() && shared_name != "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  return cat(node.attr<std::string>("container"), ":", is_shared ? shared_name : node.name);
}

const Tensor& SessionState::variable(const Node& node) {
  const DType dtype = node.attr<DType>("dtype");
  // The inferred shape, where there is one, has the meaning that the file's version gives the attribute.
  const Spec& spec = node.outputs[0];
  const Shape& inferred = spec.dtype == DType::resource ? spec.held_shape : spec.shape;
  const Shape& shape = graph.infers_shapes() ? inferred : node.attr<Shape>("shape");

  Tensor& handle = variables[variable_key(node)];
  if (!handle) handle = Variable::create(node.name, dtype, shape);
  const Variable& stored = Variable::of(handle);
  if (stored.dtype() != dtype || !stored.declared_shape().compatible_with(shape)) {
    node.refuse(Code::invalid_argument, "it shares its variable with '", stored.name(), "', which is ", stored.dtype(),
                stored.declared_shape(), ", not ", dtype, shape, "; give it another shared_name");
  }
  return handle;
}

}  // namespace gradscope

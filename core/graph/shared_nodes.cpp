#include "core/graph/shared_nodes.h"

namespace gradscope {

size_t hash_op(std::string_view op, const Attrs& attrs) {
  constexpr size_t kBytesHashed = 256;
  const std::hash<std::string_view> hash_bytes;
  size_t hash = hash_bytes(op);
  for (const auto& [name, value] : attrs) {
    const auto* tensor = value.get_if<Tensor>();
    if (!tensor || tensor->dtype() == DType::string) continue;
    hash = hash * 31 + hash_bytes({tensor->data<char>(), std::min(tensor->bytes(), kBytesHashed)});
  }
  return hash;
}

size_t SharedNodes::Hash::operator()(const Request& request) const {
  size_t hash = hash_op(request.op, request.attrs) + std::hash<const void*>()(request.origin);
  for (const Output input : request.inputs) hash = hash * 31 + std::hash<Output>()(input);
  return hash;
}

const Node* SharedNodes::find(const Request& request) const {
  const auto found = made_.find(request);
  return found == made_.end() ? nullptr : found->second;
}

}  // namespace gradscope

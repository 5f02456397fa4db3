#include "core/graph/backward.h"

namespace gradscope {

Output Backward::dy(size_t output) const {
  if (dys_[output]) return dys_[output];
  return scope.add_op("ZerosLike", {this->output(static_cast<int>(output))}).output();
}

Outputs Backward::dys() const {
  Outputs all;
  all.reserve(dys_.size());
  for (size_t i = 0; i < dys_.size(); ++i) all.push_back(dy(i));
  return all;
}

const Outputs& Backward::once(Outputs (*build)(const Backward&)) const {
  if (!built_) built_ = build(*this);
  return *built_;
}

}  // namespace gradscope

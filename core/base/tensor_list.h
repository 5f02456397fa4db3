#pragma once

#include <unordered_map>

#include "core/base/tensor.h"

namespace gradscope {

/// The list of tensors behind a variant tensor. An item that was never set counts as zeros and takes no room, so the
/// gradient of reading one item costs the same however long the list is.
class TensorList final : public Storage {
 public:
  static Tensor create(DType dtype, const Shape& item_shape, int64_t length);
  static const TensorList& of(const Tensor& handle);
  /// Returns the list for changing in place. If another tensor shares the list, `handle` first gets a copy of its own.
  static TensorList& edit(Tensor& handle);

  TensorList(DType dtype, Shape item_shape) : dtype_(dtype), item_shape_(std::move(item_shape)) {}

  DType dtype() const { return dtype_; }
  const Shape& item_shape() const { return item_shape_; }
  int64_t length() const { return length_; }
  /// Returns the items that have been set, by position.
  const std::unordered_map<int64_t, Tensor>& items() const { return items_; }

  /// Returns the shape of an item that was never set. It combines the list's item shape with `hint`, and takes any size
  /// that is still unknown from the items that are set.
  Shape shape_of_unset(const Shape& hint) const;
  Tensor get(int64_t index, const Shape& hint) const;
  void set(int64_t index, Tensor item);
  void push_back(Tensor item);
  void resize(int64_t length);

  /// The length past which nothing may be pushed. A negative number means no limit.
  int64_t capacity_limit = -1;

 private:
  void check_index(int64_t index) const;

  DType dtype_;
  Shape item_shape_;
  int64_t length_ = 0;
  /// How deeply lists are nested inside this one. The depth is limited because freeing nested lists recurses.
  int depth_ = 0;
  std::unordered_map<int64_t, Tensor> items_;
};

}  // namespace gradscope

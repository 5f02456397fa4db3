#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

#include "core/base/dtype.h"
#include "core/base/shape.h"

namespace gradscope {

/// The memory behind a tensor, which its copies share: a block of elements, a variable or a list.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  void* data() const { return data_; }
  /// Returns the size in bytes of a block of fixed-width elements, and 0 for every other kind of storage.
  size_t capacity() const { return capacity_; }
  virtual bool is_stream() const { return false; }

 protected:
  void* data_ = nullptr;
  size_t capacity_ = 0;
};

/// Storage whose elements stay outside the core's memory, and are read a part at a time. Its `data()` is null.
class Stream : public Storage {
 public:
  bool is_stream() const final { return true; }
  /// Fills `to` with the bytes that start at `first_byte`. It must not throw.
  virtual void read(size_t first_byte, std::span<std::byte> to) const = 0;
};

/// Allocates `bytes` uninitialised bytes, aligned for SIMD.
std::shared_ptr<Storage> allocate_block(size_t bytes);
/// Returns how many bytes a tensor needs. Refuses a tensor that is past the size limit.
size_t byte_size(DType dtype, const Shape& shape);

/// A row-major array. Copies share their elements.
class Tensor {
 public:
  /// Makes a null tensor, which is false in a condition.
  Tensor();
  /// Allocates a tensor. Numeric elements are left uninitialised.
  Tensor(DType dtype, const Shape& shape);
  Tensor(DType dtype, Shape shape, std::shared_ptr<Storage> storage);
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  template <Element T>
  static Tensor of(const Shape& shape, std::span<const T> elements) {
    require(shape.size() == std::ssize(elements), "shape ", shape, " does not hold ", elements.size(), " elements");
    Tensor tensor(dtype_of<T>, shape);
    std::ranges::copy(elements, tensor.mutable_data<T>());
    return tensor;
  }
  template <Element T>
  static Tensor of(const Shape& shape, std::initializer_list<T> elements) {
    return of(shape, std::span<const T>(elements));
  }
  static Tensor zeros(DType dtype, const Shape& shape);

  explicit operator bool() const { return storage_ != nullptr; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int64_t rank() const { return shape_.rank(); }
  int64_t dim(int64_t axis) const { return shape_[axis]; }
  int64_t size() const { return shape_.size(); }
  size_t bytes() const { return static_cast<size_t>(size()) * size_of(dtype_); }

  /// Returns the elements without checking the dtype. `T` must be the element type, or void.
  template <class T = void>
  const T* data() const {
    return static_cast<const T*>(storage_->data());
  }
  /// Returns the elements for writing. Every copy of the tensor sees the change, so use it only on an unshared tensor.
  template <class T = void>
  T* mutable_data() {
    return static_cast<T*>(storage_->data());
  }
  template <Element T>
  std::span<const T> elements() const {
    require(dtype_ == dtype_of<T>, "the tensor holds ", dtype_, ", not ", dtype_of<T>);
    return {data<T>(), static_cast<size_t>(size())};
  }
  template <Element T>
  T scalar() const {
    require(size() == 1, "expected one element, but the shape is ", shape_);
    return elements<T>()[0];
  }
  /// Returns one element of a numeric or bool tensor. It is slow, so use it for messages and checks, not in kernels.
  double number_at(int64_t index) const;
  /// Returns the elements of an int32 or int64 tensor.
  Dims integers() const;

  /// Returns a tensor that shares these elements under another shape of the same size.
  Tensor reshaped(const Shape& shape) const;
  Tensor clone() const;
  /// Whether the two tensors have the same dtype, the same shape and the same bits in every element.
  bool identical_to(const Tensor& other) const;

  const std::shared_ptr<Storage>& storage() const { return storage_; }
  bool is_shared() const { return storage_.use_count() > 1; }
  /// Empties the tensor and hands over its storage.
  std::shared_ptr<Storage> release() { return std::move(storage_); }

 private:
  DType dtype_ = DType::unknown;
  Shape shape_;
  std::shared_ptr<Storage> storage_;
};

/// Copies `count` elements of any value type between places that do not overlap. Offsets count elements.
void copy_elements(const Tensor& from, int64_t from_offset, Tensor& to, int64_t to_offset, int64_t count);
/// Sets every element to 0, false or the empty string.
void fill_zeros(Tensor& tensor);

}  // namespace gradscope

// StridedSlice is NumPy's x[a:b:c, i, None, ...]. StridedSliceGrad puts such a slice back among zeros.
#include <bit>

#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

/// The subscript of a slice. Entry i consists of element i of `begin`, `end` and `strides`, and bit i of each mask.
struct Subscript {
  const Node& node;
  int64_t entries;
  std::optional<Dims> begin;
  std::optional<Dims> end;
  std::optional<Dims> strides;

  uint64_t mask(std::string_view name) const { return static_cast<uint32_t>(node.attr<int64_t>(name)); }
  bool is(std::string_view name, int64_t entry) const { return entry < 32 && ((mask(name) >> entry) & 1) != 0; }
  bool is_ellipsis(int64_t entry) const { return is("ellipsis_mask", entry); }
  bool is_new_axis(int64_t entry) const { return is("new_axis_mask", entry) && !is_ellipsis(entry); }
};

/// The positions that a slice takes from one axis.
struct SliceRange {
  int64_t count;
  int64_t first = 0;
  int64_t step = 1;
};

SliceRange single_position(const Subscript& subscript, int64_t entry, int64_t length) {
  require(!subscript.strides || (*subscript.strides)[entry] > 0, "strides[", entry,
          "] must be positive, since shrink_axis_mask makes that entry a single index");
  if (!subscript.begin || length == kUnknown) return {1};
  const int64_t index = (*subscript.begin)[entry];
  require(index >= -length && index < length, "slice index ", index, " of entry ", entry,
          " is out of bounds; it must be in [", -length, ", ", length, ")");
  return {1, index < 0 ? index + length : index};
}

SliceRange range_of_positions(const Subscript& subscript, int64_t entry, int64_t length) {
  if (!subscript.strides) return {kUnknown};
  const int64_t step = (*subscript.strides)[entry];
  require(step != 0, "strides[", entry, "] must be non-zero");
  const bool from_edge = subscript.is("begin_mask", entry);
  const bool to_edge = subscript.is("end_mask", entry);
  if (length == kUnknown || (!from_edge && !subscript.begin) || (!to_edge && !subscript.end)) return {kUnknown};

  // Going backwards, a range starts at the last element at most, and may end just before the first.
  const int64_t near = step > 0 ? 0 : length - 1;
  const int64_t far = step > 0 ? length : -1;
  const auto position = [&](int64_t index) {
    return std::clamp(index < 0 ? index + length : index, std::min(near, far), std::max(near, far));
  };
  const int64_t first = from_edge ? near : position((*subscript.begin)[entry]);
  const int64_t limit = to_edge ? far : position((*subscript.end)[entry]);
  if (step > 0 ? limit <= first : limit >= first) return {0};
  const int64_t count = (limit - first + (step > 0 ? -1 : 1)) / step + 1;
  // A step that is never taken may be too large to multiply.
  return {count, first, count > 1 ? step : 1};
}

struct Selection {
  /// The range that is taken from each axis of the sliced tensor.
  std::vector<SliceRange> slice_ranges;
  /// The result's shape, which includes new axes and omits the axes that a single index removes.
  Dims dims;
};

Selection select_positions(const Subscript& subscript, const Shape& whole) {
  int64_t indexed = 0;
  for (int64_t entry = 0; entry < subscript.entries; ++entry) {
    if (!subscript.is_ellipsis(entry) && !subscript.is_new_axis(entry)) ++indexed;
  }
  require(indexed <= whole.rank(), "the slice indexes ", indexed, " axes, but shape ", whole, " has only ",
          whole.rank());

  Selection selection;
  const auto next_length = [&] { return whole[std::ssize(selection.slice_ranges)]; };
  const auto keep = [&](SliceRange slice_range) {
    selection.slice_ranges.push_back(slice_range);
    selection.dims.push_back(slice_range.count);
  };
  for (int64_t entry = 0; entry < subscript.entries; ++entry) {
    if (subscript.is_ellipsis(entry)) {
      for (int64_t axis = indexed; axis < whole.rank(); ++axis) keep({next_length()});
    } else if (subscript.is_new_axis(entry)) {
      selection.dims.push_back(1);
    } else if (subscript.is("shrink_axis_mask", entry)) {
      selection.slice_ranges.push_back(single_position(subscript, entry, next_length()));
    } else {
      keep(range_of_positions(subscript, entry, next_length()));
    }
  }
  while (std::ssize(selection.slice_ranges) < whole.rank()) keep({next_length()});
  return selection;
}

Shape strided_shape(ShapeContext& c, const Shape& whole) {
  int64_t entries = kUnknown;
  for (size_t list = 1; list <= 3; ++list) {
    const int64_t length = c.with_rank(list, 1)[0];
    require(sizes_compatible(entries, length),
            "begin, end and strides must have the same length, but their shapes are ", c.shape(1), ", ", c.shape(2),
            " and ", c.shape(3));
    entries = std::max(entries, length);
  }
  require(entries <= 32, "the slice has ", entries, " entries, but the masks have bits for only 32");
  const Subscript subscript{c.node(), entries, c.integers(1), c.integers(2), c.integers(3)};
  require(std::popcount(subscript.mask("ellipsis_mask")) <= 1, "a slice can have only one ellipsis");
  if (entries == kUnknown || !whole.has_rank()) return Shape::unknown();
  return select_positions(subscript, whole).dims;
}

/// Returns the sizes of the node's slice, and its layout within a tensor of shape `whole`.
std::pair<Dims, kernels::Layout> locate_slice(const KernelContext& k, const Shape& whole) {
  const Subscript subscript{k.node(), k.input(1).size(), k.input(1).integers(), k.input(2).integers(),
                            k.input(3).integers()};
  Dims box;
  kernels::Layout layout = kernels::row_major(whole);
  for (const SliceRange& slice_range : select_positions(subscript, whole).slice_ranges) {
    int64_t& stride = layout.strides[box.size()];
    layout.offset += slice_range.first * stride;
    stride *= slice_range.step;
    box.push_back(slice_range.count);
  }
  return {box, layout};
}

Attrs same_masks(const Backward& b) {
  return b.node().copy_attrs({"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"});
}

}  // namespace

void define_strided_slice_ops(Registry& registry) {
  const auto define = [&](std::string_view name, std::string_view inputs, std::string_view doc) {
    return registry.define(name, doc)
        .signature(inputs, "output: T")
        .attr("begin_mask", 0)
        .attr("end_mask", 0)
        .attr("ellipsis_mask", 0)
        .attr("new_axis_mask", 0)
        .attr("shrink_axis_mask", 0)
        .never_fails();
  };

  define("StridedSlice", "input: T, begin: Index, end: Index, strides: Index",
         "A slice as in NumPy. Bit i of a mask makes entry i open-ended, an ellipsis, a new axis or a single index.")
      .shape([](ShapeContext& c) { c.set_shape(strided_shape(c, c.shape(0))); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        const auto [box, layout] = locate_slice(k, k.input(0).shape());
        kernels::copy_box(box, k.input(0), layout, k.output(), kernels::row_major(box));
      })
      .picks_elements(pick_by_same_op)
      .gradient([](const Backward& b) {
        const Output whole = shape_of(b.scope, b.input(0), b.input(1).dtype());
        return strided_slice_grad(b.scope, whole, b.input(1), b.input(2), b.input(3), b.dy(), same_masks(b));
      });

  define("StridedSliceGrad", "shape: Index, begin: Index, end: Index, strides: Index, dy: T",
         "Zeros of the given shape, with dy in the place that StridedSlice would read.")
      .shape([](ShapeContext& c) {
        const Shape whole = c.sizes(0);
        const Shape part = strided_shape(c, whole);
        require(part.compatible_with(c.shape(4)), "dy has shape ", c.shape(4), ", but the slice has shape ", part);
        c.set_shape(whole);
      })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        const auto [box, layout] = locate_slice(k, k.output().shape());
        fill_zeros(k.output());
        kernels::copy_box(box, k.input(4), kernels::row_major(box), k.output(), layout);
      })
      .gradient(nullptr, nullptr, nullptr, nullptr, [](const Backward& b) {
        return strided_slice(b.scope, b.dy(), b.input(1), b.input(2), b.input(3), same_masks(b));
      });
}

}  // namespace gradscope::ops

// Resize interpolates along one axis after another. Each result is a weighted sum of a few gathered neighbours.
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Describes one axis in float64 scalars. The scale is kept as a fraction, so that integer positions come out exact.
struct ResizedAxis {
  Output length;
  Output new_length;
  Output numerator;
  Output denominator;
  /// These bound the part of the axis that `tf_crop_and_resize` takes, as fractions of its length.
  Output start;
  Output end;
};

class Resizer {
 public:
  explicit Resizer(Translation& t)
      : t_(t),
        is_old_(t.variant() == "Upsample" || t.opset() < 11),
        mode_(t.choice("mode", "nearest|linear|cubic|bilinear")),
        transform_(is_old_ ? "asymmetric"
                           : t.choice("coordinate_transformation_mode",
                                      "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|"
                                      "tf_half_pixel_for_nn|tf_crop_and_resize")),
        rounding_(is_old_ ? "floor" : t.choice("nearest_mode", "round_prefer_floor|round_prefer_ceil|floor|ceil")),
        policy_(t.choice("keep_aspect_ratio_policy", "stretch|not_larger|not_smaller")),
        cubic_a_(t.real("cubic_coeff_a", -0.75)),
        outside_value_(t.real("extrapolation_value", 0)),
        excludes_outside_(t.flag("exclude_outside")),
        antialiases_(t.flag("antialias")),
        axes_(t.integers("axes", axis_range(0, rank_of(t.input())))) {
    for (int64_t& axis : axes_) axis = axis_of(t.input(), axis);
    const auto given = [&](size_t index) {
      return t.has_input(index) && t.input(index).shape().size() != 0 ? t.input(index) : Output();
    };
    scales_ = given(is_old_ ? 1 : 2);
    sizes_ = is_old_ ? Output() : given(3);
    if (t.variant() == "Upsample" && t.attribute("scales")) {
      const std::vector<float> scales = t.reals("scales");
      scales_ = t.constant(Tensor::of<float>({std::ssize(scales)}, scales), DType::float32);
    }
    require(scales_ || sizes_, "it needs scales or sizes");
    require((sizes_ ? sizes_ : scales_).shape().compatible_with({std::ssize(axes_)}),
            "its scales or sizes must have one entry for each axis");
  }

  Output run() {
    const DType dtype = t_.input().dtype();
    const bool rounds = mode_ != "nearest" && !kFloats.contains(dtype);
    Output x = rounds ? t_.cast(t_.input(), DType::float64) : t_.input();
    Outputs outside;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (stays(i)) continue;
      x = mode_ == "nearest" ? pick_nearest(x, i) : interpolate(x, i);
      if (crops()) outside.push_back(is_outside(i));
    }
    for (const Output mask : outside) x = t_.op("SelectV2", {mask, outside_value_, x});
    return rounds ? t_.cast(t_.op("ClipByValue", {t_.op("Rint", {x}), lowest_of(dtype), largest_of(dtype)}), dtype) : x;
  }

 private:
  bool crops() const { return transform_ == "tf_crop_and_resize"; }

  /// Returns whether the axis is known to stay unchanged, as the batch and the channels usually do.
  bool stays(size_t i) const {
    if (crops()) return false;
    if (!sizes_) {
      const Tensor* scales = t_.known().value(scales_);
      return scales && scales->number_at(static_cast<int64_t>(i)) == 1;
    }
    const SymbolicSizes* wanted = t_.known().elements(sizes_);
    return policy_ == "stretch" && wanted &&
           (*wanted)[i] == (*t_.known().sizes(t_.input()))[static_cast<size_t>(axes_[i])];
  }

  Output wide(Output x) const { return t_.cast(x, DType::float64); }
  Output entry(Output vector, size_t i) const { return wide(t_.op("GatherV2", {vector, static_cast<int64_t>(i), 0})); }
  Output add(Operand a, Operand b) const { return t_.op("AddV2", {a, b}); }
  Output sub(Operand a, Operand b) const { return t_.op("Sub", {a, b}); }
  Output mul(Operand a, Operand b) const { return t_.op("Mul", {a, b}); }
  Output div(Operand a, Operand b) const { return t_.op("RealDiv", {a, b}); }

  ResizedAxis measure(size_t i) const {
    ResizedAxis axis{.length = wide(t_.size_along(t_.input(), axes_[i]))};
    if (crops()) {
      axis.start = entry(t_.input(1), i);
      axis.end = entry(t_.input(1), axes_.size() + i);
    }
    if (sizes_ && policy_ == "stretch") {
      axis.new_length = axis.numerator = entry(sizes_, i);
      axis.denominator = axis.length;
      return axis;
    }
    axis.denominator = t_.constant(1, DType::float64);
    if (sizes_) {
      const Output scales = div(wide(sizes_), wide(t_.op("GatherV2", {t_.shape(t_.input()), axes_, 0})));
      axis.numerator = t_.op(policy_ == "not_larger" ? "Min" : "Max", {scales, 0});
      axis.new_length = t_.op("Floor", {add(mul(axis.numerator, axis.length), 0.5)});
    } else {
      axis.numerator = entry(scales_, i);
      // The product is rounded to float32, as the scale was, so that 10 × 0.7 gives 7.
      axis.new_length = t_.op("Floor", {wide(t_.cast(mul(axis.numerator, axis.length), DType::float32))});
    }
    return axis;
  }

  /// Returns the position of each output pixel in the coordinates of the input.
  Output source_positions(const ResizedAxis& axis) const {
    const Output places = wide(t_.op("Range", {0, t_.cast(axis.new_length, DType::int64), 1}));
    const auto unscaled = [&](Output x) { return div(mul(x, axis.denominator), axis.numerator); };
    if (transform_ == "asymmetric") return unscaled(places);
    if (transform_ == "tf_half_pixel_for_nn") return unscaled(add(places, 0.5));
    const Output exact_length = div(mul(axis.length, axis.numerator), axis.denominator);
    if (transform_ == "align_corners" || crops()) {
      // ONNX's own tests divide by the length before it is rounded down, and PyTorch by the length after.
      const Output gaps = sub(t_.is_from_pytorch() ? axis.new_length : exact_length, 1);
      const Output last = sub(axis.length, 1);
      if (!crops()) return t_.op("DivNoNan", {mul(places, last), gaps});
      const Output share = t_.op("SelectV2", {t_.op("Equal", {gaps, 0}), 0.5, t_.op("DivNoNan", {places, gaps})});
      return mul(add(axis.start, mul(share, sub(axis.end, axis.start))), last);
    }
    const Output centres = sub(unscaled(add(places, 0.5)), 0.5);
    if (transform_ == "pytorch_half_pixel")
      return t_.op("SelectV2", {t_.op("Greater", {axis.new_length, 1}), centres, 0});
    if (transform_ == "half_pixel") return centres;
    return add(centres, mul(mul(axis.length, 0.5), sub(1, div(axis.new_length, exact_length))));
  }

  Output clamped_indices(Output positions, const ResizedAxis& axis) const {
    return t_.cast(t_.op("ClipByValue", {positions, 0, sub(axis.length, 1)}), DType::int32);
  }

  Output is_outside(size_t i) const {
    return t_.folded([&] {
      const ResizedAxis axis = measure(i);
      const Output positions = source_positions(axis);
      const Output mask =
          t_.op("LogicalOr", {t_.op("Less", {positions, 0}), t_.op("Greater", {positions, sub(axis.length, 1)})});
      return t_.along_axis(mask, axes_[i], rank_of(t_.input()));
    });
  }

  Output pick_nearest(Output x, size_t i) const {
    const Output indices = t_.folded([&] {
      const ResizedAxis axis = measure(i);
      Output positions = source_positions(axis);
      if (rounding_.starts_with("round")) positions = add(positions, rounding_ == "round_prefer_ceil" ? 0.5 : -0.5);
      const bool rounds_up = rounding_ == "ceil" || rounding_ == "round_prefer_floor";
      return clamped_indices(t_.op(rounds_up ? "Ceil" : "Floor", {positions}), axis);
    });
    return t_.op("GatherV2", {x, indices, axes_[i]});
  }

  /// Returns the weight of a neighbour at this distance.
  Output filter_weights(Output distance) const {
    return mode_ == "cubic" ? cubic_weights(t_, distance, cubic_a_) : t_.op("Relu", {sub(1, distance)});
  }

  /// Returns the indices of each output pixel's neighbours, and their weights. Both have a row for each neighbour.
  Outputs neighbours(size_t i, DType dtype) const {
    const ResizedAxis axis = measure(i);
    const Output positions = source_positions(axis);
    // Antialiasing widens the filter by as much as the axis shrinks.
    const Output squeeze =
        antialiases_ ? t_.op("Minimum", {div(axis.numerator, axis.denominator), 1}) : t_.constant(1, DType::float64);
    const Output reach = t_.op("Ceil", {div(mode_ == "cubic" ? 2 : 1, squeeze)});
    const Output offsets = t_.op("ExpandDims", {t_.op("Range", {sub(1, reach), add(reach, 1), 1}), 1});
    const Output places = add(t_.op("Floor", {positions}), offsets);
    Output weights = filter_weights(t_.op("Abs", {mul(sub(places, positions), squeeze)}));
    if (excludes_outside_) {
      const Output is_inside =
          t_.op("LogicalAnd", {t_.op("GreaterEqual", {places, 0}), t_.op("Less", {places, axis.length})});
      weights = t_.op("SelectV2", {is_inside, weights, 0});
    }
    if (excludes_outside_ || antialiases_) weights = t_.op("DivNoNan", {weights, t_.op("Sum", {weights, 0})});
    weights = t_.cast(weights, dtype);
    for (int64_t later = axes_[i] + 1; later < rank_of(t_.input()); ++later)
      weights = t_.op("ExpandDims", {weights, -1});
    return {clamped_indices(places, axis), weights};
  }

  Output interpolate(Output x, size_t i) const {
    const Outputs both = t_.folded_together([&] { return neighbours(i, x.dtype()); });
    return t_.op("Sum", {mul(t_.op("GatherV2", {x, both[0], axes_[i]}), both[1]), axes_[i]});
  }

  Translation& t_;
  bool is_old_;
  std::string mode_;
  std::string transform_;
  std::string rounding_;
  std::string policy_;
  double cubic_a_;
  double outside_value_;
  bool excludes_outside_;
  bool antialiases_;
  Dims axes_;
  Output scales_;
  Output sizes_;
};

Output resize(Translation& t) { return Resizer(t).run(); }

}  // namespace

Output cubic_weights(const Emitter& e, Output distance, double a) {
  const auto times_plus = [&](Operand factor, double term) {
    return e.op("AddV2", {e.op("Mul", {distance, factor}), term});
  };
  const Output near = times_plus(e.op("Mul", {distance, times_plus(a + 2, -a - 3)}), 1);
  const Output far = times_plus(times_plus(times_plus(a, -5 * a), 8 * a), -4 * a);
  return e.op("SelectV2", {e.op("Less", {distance, 1}), near, e.op("SelectV2", {e.op("Less", {distance, 2}), far, 0})});
}

OpTable resize_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Resize", resize, "Resize"},
      {"Upsample", resize, "Upsample"},
  });
  return kOps;
}

}  // namespace gradscope::onnx

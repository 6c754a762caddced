#include "cpu/gather/taps.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/taps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/gather/weights-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

/// Further than any source is long, and near enough that a tap's index fits an i32.
constexpr float far_away = 0x1.8p30F;

HWY_NOINLINE void fold_each(Border border, std::int64_t length, std::int32_t* indices) {
  for (int i = 0; i < width; ++i)
    indices[i] = static_cast<std::int32_t>(plan::texel_at(indices[i], length, border));
}

/// Stores the texels that a border gives. One period away needs no division.
HWY_INLINE void store_folded(Ints index, Border border, std::int32_t length,
                             std::int32_t* indices) {
  const Ints last = splat(length - 1);
  if (border == Border::constant || border == Border::clamp) {
    store(hn::Clamp(index, splat(0), last), indices);
    return;
  }
  const Ints repeated = splat(border == Border::mirror ? 1 : 0);
  const bool wraps = border == Border::repeat;
  const Ints before =
      wraps ? hn::Add(index, splat(length)) : hn::Sub(hn::Sub(splat(0), repeated), index);
  const Ints after = wraps ? hn::Sub(index, splat(length))
                           : hn::Add(hn::Sub(last, index), hn::Add(last, repeated));
  const Ints folded = hn::IfThenElse(hn::Lt(index, splat(0)), before,
                                     hn::IfThenElse(hn::Gt(index, last), after, index));
  const bool is_near = hn::AllFalse(di, is_outside(folded, length));
  store(is_near ? folded : index, indices);
  if (!is_near) fold_each(border, length, indices);
}

/// Whole finite coordinates, as indices that the border treats alike.
HWY_INLINE Ints near_index(Floats whole, Border border, std::int32_t length) {
  const bool is_periodic = border != Border::constant && border != Border::clamp;
  if (is_periodic && !hn::AllTrue(df, hn::Le(hn::Abs(whole), splat(far_away)))) {
    std::array<float, width> values;
    std::array<std::int32_t, width> indices;
    store(whole, values.data());
    const auto period = static_cast<double>(plan::period_of(border, length));
    for (int i = 0; i < width; ++i) {
      indices[i] = static_cast<std::int32_t>(std::remainder(double{values[i]}, period));
    }
    return load(indices.data());
  }
  return hn::ConvertTo(di, hn::Clamp(whole, splat(-far_away), splat(far_away)));
}

/// `is_nearest` takes the later tap if it has half of the weight, so this makes it a bit less.
HWY_INLINE Floats lighter_at_even_ties(Floats coordinate, Floats later_weight) {
  const Mask rounds_down = hn::Lt(round_even(coordinate), coordinate);
  return hn::IfThenElse(rounds_down, hn::Min(later_weight, splat(0x1.fffffep-2F)), later_weight);
}

template <int taps>
void find_taps_of(const TapRule& rule, std::int32_t length, const float* coordinates,
                  const AxisRows& axis, std::int32_t* unfilled, int count) {
  for (int i = 0; i < count; i += width) {
    const Floats coordinate = load(coordinates + i);
    Ints index = int_bits(coordinate);
    Ints keeps = load(unfilled + i);
    std::array<Floats, taps> weights;
    weights.fill(splat(1.0F));
    if (!rule.integer) {
      const Mask finite = hn::IsFinite(coordinate);
      const Floats safe = hn::IfThenElseZero(finite, coordinate);
      index = near_index(split_coordinate<taps>(safe, round_down(safe), rule, weights.data()),
                         rule.border, length);
      keeps = hn::IfThenElseZero(hn::RebindMask(di, finite), keeps);
      if constexpr (taps == 2) {
        if (rule.ties_to_even) weights[1] = lighter_at_even_ties(safe, weights[1]);
      }
    }
    Ints all_outside = splat(-1);
#pragma GCC unroll 4
    for (int k = 0; k < taps; ++k) {
      const Ints tap = hn::Add(index, splat(k - (taps - 1) / 2));
      const Ints outside =
          rule.border == Border::constant ? hn::VecFromMask(di, is_outside(tap, length)) : splat(0);
      store_folded(tap, rule.border, length, axis.index[k] + i);
      store(weights[k], axis.weight[k] + i);
      store(outside, axis.outside[k] + i);
      all_outside = hn::And(all_outside, outside);
    }
    store(hn::AndNot(all_outside, keeps), unfilled + i);
  }
}

void find_axis_taps(const TapRule& rule, std::int32_t length, const float* coordinates,
                    const AxisRows& axis, std::int32_t* unfilled, int count) {
  static constexpr std::array by_taps = {find_taps_of<1>, find_taps_of<2>, find_taps_of<4>};
  by_taps[rule.taps / 2](rule, length, coordinates, axis, unfilled, count);
}

HWY_INLINE Mask mask_of(Ints bits) { return hn::MaskFromVec(float_bits(bits)); }

/// Whether a linear tap is the nearest. An axis that the source lacks has only tap 0.
HWY_INLINE Mask is_nearest(const Tap& tap, int i) {
  Mask nearest = hn::FirstN(df, width);
  for (int axis = 0; axis < 3; ++axis) {
    const Mask second = hn::Ge(load(tap.axes[axis].weight[1] + i), splat(0.5F));
    nearest = tap.which[axis] == 1 ? hn::And(second, nearest) : hn::AndNot(second, nearest);
  }
  return nearest;
}

template <bool ignores>
void add_tap_as(const Blend& shared, const Tap& tap, int count) {
  const Blend blend = shared;
  const Channels texels = tap.texels;
  std::array<const float*, 3> weights{};
  std::array<const std::int32_t*, 3> outsides{};
  for (int axis = 0; axis < 3; ++axis) {
    weights[axis] = tap.axes[axis].weight[tap.which[axis]];
    outsides[axis] = tap.axes[axis].outside[tap.which[axis]];
  }
  for (int i = 0; i < count; i += width) {
    const Floats weight =
        hn::Mul(load(weights[0] + i), hn::Mul(load(weights[1] + i), load(weights[2] + i)));
    const Mask outside = mask_of(
        hn::Or(load(outsides[0] + i), hn::Or(load(outsides[1] + i), load(outsides[2] + i))));
    const Mask weightless = hn::Eq(weight, hn::Zero(df));
    for (int channel = 0; channel < blend.channels; ++channel) {
      const Floats texel =
          hn::IfThenElse(outside, splat(blend.fill[channel]), load(texels[channel] + i));
      Mask dropped = weightless;
      if constexpr (ignores) {
        const Mask ignored =
            std::isnan(blend.ignored) ? hn::IsNaN(texel) : hn::Eq(texel, splat(blend.ignored));
        const Floats total =
            hn::Add(load(blend.totals[channel] + i), hn::IfThenZeroElse(ignored, weight));
        store(hn::IfThenElse(hn::And(ignored, is_nearest(tap, i)), hn::NaN(df), total),
              blend.totals[channel] + i);
        dropped = hn::Or(dropped, ignored);
      }
      float* sum = blend.sums[channel] + i;
      store(fused(weight, hn::IfThenZeroElse(dropped, texel), load(sum)), sum);
    }
  }
}

void add_tap_rows(const Blend& blend, const Tap& tap, int count) {
  (blend.ignores ? add_tap_as<true> : add_tap_as<false>)(blend, tap, count);
}

void finish_rows(const Blend& blend, const Channels& values, const std::int32_t* unfilled,
                 int count) {
  for (int channel = 0; channel < blend.channels; ++channel) {
    const Floats fill = splat(blend.fill[channel]);
    for (int i = 0; i < count; i += width) {
      Floats value = load(values[channel] + i);
      if (blend.ignores) {
        const Floats total = load(blend.totals[channel] + i);
        value = hn::IfThenElse(hn::IsNaN(total), splat(blend.ignored), hn::Div(value, total));
      }
      store(hn::IfThenElse(mask_of(load(unfilled + i)), value, fill), blend.sums[channel] + i);
    }
  }
}

/// The products of the axes' weights, x fastest, associated as `add_tap_as` has them.
template <int taps, int rank>
HWY_INLINE void store_weights(const std::array<std::array<Floats, taps>, rank>& axes,
                              float* weights) {
  constexpr int rows = rank == 1 ? 1 : rank == 2 ? taps : taps * taps;
#pragma GCC unroll 4
  for (int row = 0; row < rows; ++row) {
    Floats across = splat(1.0F);
    if constexpr (rank == 2) across = axes[1][row];
    if constexpr (rank == 3) across = hn::Mul(axes[1][row % taps], axes[2][row / taps]);
#pragma GCC unroll 4
    for (int k = 0; k < taps; ++k) {
      store(hn::Mul(axes[0][k], across), weights + (row * taps + k) * (max_run + max_vector));
    }
  }
}

/// Moves four taps from `first`, some of which are outside, onto the four texels at the edge.
HWY_NOINLINE Ints fold_weights(Ints first, Border border, std::int32_t length, Floats* weights) {
  const Ints start = hn::Clamp(first, splat(0), splat(length - 4));
  std::array<Floats, 4> moved = {hn::Zero(df), hn::Zero(df), hn::Zero(df), hn::Zero(df)};
  for (int k = 0; k < 4; ++k) {
    std::array<std::int32_t, width> texels;
    store_folded(hn::Add(first, splat(k)), border, length, texels.data());
    const Ints place = hn::Sub(load(texels.data()), start);
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) {
      const Mask lands = hn::RebindMask(df, hn::Eq(place, splat(j)));
      moved[j] = hn::Add(moved[j], hn::IfThenElseZero(lands, weights[k]));
    }
  }
  std::copy(moved.begin(), moved.end(), weights);
  return start;
}

template <int taps, int rank>
void find_spans_of(const SpanGrid& shared, const Channels& rows, std::int32_t* offsets,
                   float* weights, RunSet& misses, int count) {
  const SpanGrid grid = shared;
  const Channels coordinates = rows;
  for (int i = 0; i < round_up(count, max_vector); i += width) {
    std::array<std::array<Floats, taps>, rank> axes;
    Ints offset = splat(0);
    IntMask inside = hn::FirstN(di, width);
#pragma GCC unroll 3
    for (int axis = 0; axis < rank; ++axis) {
      const Floats coordinate = load(coordinates[axis] + i);
      Ints index = int_bits(coordinate);
      if (taps == 1 && grid.rule.integer) {
        inside = hn::AndNot(is_outside(index, grid.lengths[axis]), inside);
      } else {
        Floats below = round_down(coordinate);
        if constexpr (taps == 2)
          below = hn::Min(below, splat(static_cast<float>(grid.lengths[axis] - 2)));
        const Floats whole =
            split_coordinate<taps>(coordinate, below, grid.rule, axes[axis].data());
        index = hn::Sub(small_index(whole), splat((taps - 1) / 2));
        if (taps == 4 && grid.bounds().folds_taps(axis) && i < count &&
            !hn::AllFalse(di, is_outside(index, grid.lengths[axis] - 3))) {
          std::array<Floats, 4> four;
          std::copy_n(axes[axis].begin(), taps, four.begin());
          index = fold_weights(index, grid.rule.border, grid.lengths[axis], four.data());
          std::copy_n(four.begin(), taps, axes[axis].begin());
        }
      }
      offset = hn::Add(offset, wrapping_product(index, splat(grid.strides[axis])));
    }
    if (grid.layered) {
      const Ints layer = int_bits(load(coordinates[rank] + i));
      inside = hn::AndNot(is_outside(layer, grid.lengths[rank]), inside);
      offset = hn::Add(offset, wrapping_product(layer, splat(grid.strides[rank])));
    }
    const Ints readable = hn::Clamp(offset, splat(grid.least_offset), splat(grid.greatest_offset));
    inside = hn::And(inside, hn::Eq(readable, offset));
    store(readable, offsets + i);
    if (taps > 1 && grid.weights == SpanWeights::by_tap) {
      store_weights<taps, rank>(axes, weights + i);
    } else if (taps > 1) {
#pragma GCC unroll 12
      for (int k = 0; k < rank * taps; ++k)
        store(axes[k / taps][k % taps], weights + k * (max_run + max_vector) + i);
    }
    if (!hn::AllTrue(di, inside)) misses.add(mask_bits(hn::Not(inside)), i);
  }
}

void find_run_spans(const SpanGrid& grid, const Channels& coordinates, std::int32_t* offsets,
                    float* weights, RunSet& misses, int count) {
  static constexpr std::array by_rank_and_taps = {
      find_spans_of<1, 1>, find_spans_of<2, 1>, find_spans_of<4, 1>,
      find_spans_of<1, 2>, find_spans_of<2, 2>, find_spans_of<4, 2>,
      find_spans_of<1, 3>, find_spans_of<2, 3>, find_spans_of<4, 3>};
  by_rank_and_taps[3 * (grid.rank - 1) + grid.rule.taps / 2](grid, coordinates, offsets, weights,
                                                             misses, count);
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(find_axis_taps);
HWY_EXPORT(add_tap_rows);
HWY_EXPORT(finish_rows);
HWY_EXPORT(find_run_spans);

void find_taps(const TapRule& rule, std::int32_t length, const float* coordinates,
               const AxisRows& axis, std::int32_t* unfilled, int count) {
  HWY_DYNAMIC_DISPATCH(find_axis_taps)(rule, length, coordinates, axis, unfilled, count);
}

void add_tap(const Blend& blend, const Tap& tap, int count) {
  HWY_DYNAMIC_DISPATCH(add_tap_rows)(blend, tap, count);
}

void finish_blend(const Blend& blend, const Channels& values, const std::int32_t* unfilled,
                  int count) {
  HWY_DYNAMIC_DISPATCH(finish_rows)(blend, values, unfilled, count);
}

void find_spans(const SpanGrid& grid, const Channels& coordinates, std::int32_t* offsets,
                float* weights, RunSet& misses, int count) {
  HWY_DYNAMIC_DISPATCH(find_run_spans)(grid, coordinates, offsets, weights, misses, count);
}

}  // namespace texloom::cpu
#endif

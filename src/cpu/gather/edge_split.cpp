#include "cpu/gather/edge_split.h"

#include <algorithm>
#include <cmath>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/edge_split.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

/// The coordinates of one axis that need no border.
struct Interior {
  Interior(int taps, std::int32_t length) : last(static_cast<float>(length - 1)) {
    const float margin = taps == 1 ? -0.5F : taps == 2 ? 0 : 1;
    low = margin;
    high = taps == 2 ? last : std::bit_cast<float>(std::bit_cast<std::int32_t>(last - margin) - 1);
  }

  bool has(float coordinate) const {
    return coordinate >= std::max(low, 0.0F) && coordinate <= high;
  }

  float last;
  float low;
  float high;
};

HWY_INLINE Mask is_within(Floats x, Floats low, Floats high) {
  return hn::And(hn::Ge(x, low), hn::Le(x, high));
}

/// Floats that are not negative are ordered as their bits are, and NaN lies outside them all. A
/// negative coordinate may be inside, but does not count here.
bool is_interior(const Interior& interior, const float* coordinates, int count) {
  const Ints low = int_bits(splat(std::max(interior.low, 0.0F)));
  const Ints high = int_bits(splat(interior.high));
  Ints least = low;
  Ints greatest = high;
  int i = 0;
  for (; i + 2 * width <= count; i += 2 * width) {
    const Ints first = int_bits(load(coordinates + i));
    const Ints second = int_bits(load(coordinates + i + width));
    least = hn::Min(least, hn::Min(first, second));
    greatest = hn::Max(greatest, hn::Max(first, second));
  }
  for (; i < count; i += width) {
    const Ints bits =
        hn::IfThenElse(hn::FirstN(di, count - i), int_bits(load(coordinates + i)), low);
    least = hn::Min(least, bits);
    greatest = hn::Max(greatest, bits);
  }
  return hn::AllTrue(di, hn::And(hn::Eq(least, low), hn::Eq(greatest, high)));
}

/// A coordinate with the same result, which is inside unless it is far away or its taps straddle
/// an edge. Every step is exact.
HWY_INLINE Floats fold_coordinate(Floats x, Border border, int taps, float last) {
  const auto clamped = [&](Floats v) HWY_ATTR { return hn::Clamp(v, hn::Zero(df), splat(last)); };
  if (border == Border::clamp)
    return taps == 4 ? hn::Clamp(x, splat(-1.0F), splat(last + 1)) : clamped(x);
  if (border == Border::repeat) {
    const Floats period = splat(last + 1);
    const Floats shift = hn::IfThenElse(hn::Lt(x, hn::Zero(df)), period,
                                        hn::IfThenElseZero(hn::Ge(x, period), hn::Neg(period)));
    const Floats moved = hn::Add(x, shift);
    return hn::IfThenElse(hn::Eq(hn::Sub(moved, shift), x), moved, x);
  }
  const float rim = border == Border::mirror ? 0.5F : 0;
  const Floats reflected =
      hn::Min(hn::Max(x, hn::Sub(splat(-2 * rim), x)), hn::Sub(splat(2 * (last + rim)), x));
  const Mask is_near = is_within(reflected, splat(-rim), splat(last + rim));
  return hn::IfThenElse(is_near, taps == 4 ? reflected : clamped(reflected), x);
}

template <int rank, bool is_constant>
void fold_run(const Bounds& bounds, const MutableChannels& folded, EdgeSplit& split, int count) {
  const Channels coordinates = split.coordinates;
  const MutableChannels rows = folded;
  const int taps = bounds.taps;
  const Border border = bounds.border;
  const bool wraps = bounds.wraps;
  const auto lengths = bounds.lengths;
  std::array interiors = {Interior(taps, lengths[0]), Interior(taps, lengths[1]),
                          Interior(taps, lengths[2])};
  for (int axis = 0; axis < rank; ++axis) {
    if (!bounds.folds_taps(axis)) continue;
    const float rim = border == Border::clamp ? 1 : border == Border::mirror ? 0.5F : 0;
    interiors[axis].low = -rim;
    interiors[axis].high = interiors[axis].last + rim;
  }
  const float reach =
      is_constant ? static_cast<float>(taps >> 1) : std::numeric_limits<float>::max();
  for (int i = 0; i < count; i += width) {
    Mask reads = hn::FirstN(df, width);
    Mask inside = reads;
#pragma GCC unroll 3
    for (int axis = 0; axis < rank; ++axis) {
      const auto [last, low, high] = interiors[axis];
      Floats x = load(coordinates[axis] + i);
      if (taps == 1) x = round_half_up(x);
      if (axis == 0 && wraps) x = fold_coordinate(x, Border::repeat, taps, last);
      reads = hn::And(reads, is_within(x, splat(-reach), splat(last + reach)));
      if (!is_constant && (axis > 0 || !wraps)) x = fold_coordinate(x, border, taps, last);
      const Mask fits = is_within(x, splat(low), splat(high));
      inside = hn::And(inside, fits);
      store(hn::IfThenElse(fits, x, splat(low)), rows[axis] + i);
    }
    if (hn::AllTrue(df, hn::And(inside, reads))) continue;
    split.fills.add(mask_bits(hn::RebindMask(di, hn::Not(reads))), i);
    split.misses.add(mask_bits(hn::RebindMask(di, hn::AndNot(inside, reads))), i);
  }
  for (int axis = 0; axis < rank; ++axis) split.coordinates[axis] = folded[axis];
}

void split_run(const Bounds& bounds, const MutableChannels& folded, EdgeSplit& split, int count) {
  static constexpr std::array by_rank_and_border = {fold_run<1, false>, fold_run<1, true>,
                                                    fold_run<2, false>, fold_run<2, true>,
                                                    fold_run<3, false>, fold_run<3, true>};
  for (int axis = 0; axis < bounds.rank; ++axis) {
    const Interior interior(bounds.taps, bounds.lengths[axis]);
    const float* row = split.coordinates[axis];
    if (bounds.has_straight_runs ? !(interior.has(row[0]) && interior.has(row[count - 1]))
                                 : !is_interior(interior, row, count)) {
      return by_rank_and_border[2 * (bounds.rank - 1) + (bounds.border == Border::constant)](
          bounds, folded, split, count);
    }
  }
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(split_run);

Channels RunSet::pick(const Channels& values, const MutableChannels& picked) const {
  for (int channel = 0; channel < max_channels && picked[channel] != nullptr; ++channel) {
    float* next = picked[channel];
    for_each_range(
        [&](int first, int count) { next = std::copy_n(values[channel] + first, count, next); });
  }
  return read_only(picked);
}

EdgeSplit split_edges(const Bounds& bounds, const Channels& coordinates,
                      const MutableChannels& folded, int count) {
  EdgeSplit split{coordinates, RunSet(count), RunSet(count)};
  HWY_DYNAMIC_DISPATCH(split_run)(bounds, folded, split, count);
  return split;
}

}  // namespace texloom::cpu
#endif

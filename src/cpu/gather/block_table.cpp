#include "cpu/gather/block_table.h"

#include <algorithm>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/block_table.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void plan_window_run(const WindowSource&, const Channels&, std::int32_t*, std::uint16_t*,
                     std::uint16_t*, Unserved& unserved, int count) {
  for (int i = 0; i < count; ++i) unserved.misses.add(1, i);
}

#else

/// Positions are 16.16 fixed point.
constexpr std::int32_t one = 1 << 16;
/// The vectors that are planned together: one, or two that make a block.
constexpr int vectors = std::max(WindowRow::block / width, 1);

struct Positions {
  Ints x;
  Ints y;
};

HWY_INLINE Mask is_within(Floats v, int low, int end) {
  return hn::And(hn::Ge(v, splat(static_cast<float>(low))),
                 hn::Lt(v, splat(static_cast<float>(end))));
}

/// The greatest position stands for a result that no window can serve.
template <bool is_single>
HWY_INLINE Positions fixed_positions(const WindowSource& source, Floats x, Floats y) {
  Mask inside = hn::And(is_within(x, 0, source.width - 1), is_within(y, 0, source.height - 1));
  // With several channels, what is read at the end of the first or last row may pass the plane.
  if (!is_single) {
    inside = hn::And(inside,
                     hn::Or(is_within(x, 0, source.width - 8), is_within(y, 1, source.height - 2)));
  }
  const auto fixed = [&](Floats v) HWY_ATTR {
    return hn::IfThenElse(hn::RebindMask(di, inside), truncated(hn::Mul(v, splat(float{one}))),
                          splat(std::numeric_limits<std::int32_t>::max()));
  };
  return {fixed(x), fixed(y)};
}

/// The least of each block, in all its lanes.
HWY_INLINE Ints least_in_blocks(Ints first, Ints last) {
  Ints least = hn::Min(first, last);
  least = hn::Min(least, hn::Shuffle1032(least));
  least = hn::Min(least, hn::Shuffle2301(least));
  return width == 4 ? least : hn::Min(least, hn::SwapAdjacentBlocks(least));
}

/// The fraction in the high bits of 16, and the whole part in the low `bits`.
HWY_INLINE Ints packed_place(Ints position, int bits) {
  const Ints fraction =
      hn::Min(hn::Add(hn::And(position, splat(one - 1)), splat((1 << bits) / 2)), splat(one - 1));
  return hn::Or(hn::And(fraction, splat(-(1 << bits))), hn::ShiftRight<16>(position));
}

/// Sorts the results of one vector that `fits` leaves out.
HWY_NOINLINE void add_unserved(const WindowSource& source, const Channels& coordinates, int i,
                               std::uint32_t fits, Unserved& unserved) {
  const auto is_near = [&](int axis, int length) HWY_ATTR {
    const Floats v = load(coordinates[axis] + i);
    return hn::And(hn::Gt(v, splat(-1.0F)), hn::Lt(v, splat(static_cast<float>(length))));
  };
  const Mask is_far = hn::Not(hn::And(is_near(0, source.width), is_near(1, source.height)));
  const std::uint32_t fills = source.has_fill ? mask_bits(hn::RebindMask(di, is_far)) : 0;
  unserved.fills.add(fills, i);
  unserved.misses.add(~(fits | fills) & ((1U << width) - 1), i);
}

template <bool is_single>
void plan_windows_as(const WindowSource& shared, const Channels& coordinates, std::int32_t* windows,
                     std::uint16_t* xs, std::uint16_t* ys, Unserved& unserved, int count) {
  constexpr int channels = is_single ? 1 : 2;
  constexpr int rows = WindowRow::rows(channels);
  const WindowSource source = shared;
  const Channels from = coordinates;
  for (int first = 0; first < count; first += vectors * width) {
    std::array<Positions, vectors> positions;
#pragma GCC unroll 2
    for (int k = 0; k < vectors; ++k) {
      const int i = first + k * width;
      Floats x = load(from[0] + i);
      if (i + width > count)
        x = hn::IfThenElse(hn::FirstN(df, std::max(count - i, 0)), x, splat(-1.0F));
      positions[k] = fixed_positions<is_single>(source, x, load(from[1] + i));
    }
    const Ints left =
        hn::Min(hn::And(least_in_blocks(positions.front().x, positions.back().x), splat(-one)),
                splat((source.width - WindowRow::columns) * one));
    // A whole y falls on the middle row, where a single channel's weights are exact.
    const Ints above = hn::Sub(least_in_blocks(positions.front().y, positions.back().y), splat(1));
    const Ints top =
        hn::Clamp(hn::And(above, splat(-one)), splat(0), splat((source.height - rows) * one));
    std::array<std::int32_t, width> corners;
    store(hn::Or(top, hn::ShiftRight<16>(left)), corners.data());
    for (int i = 0; i < width; i += WindowRow::block) *windows++ = corners[i];
#pragma GCC unroll 2
    for (int k = 0; k < vectors; ++k) {
      const int i = first + k * width;
      const Ints x = hn::Sub(positions[k].x, left);
      Ints y = hn::Sub(positions[k].y, top);
      const IntMask fits = hn::And(hn::Lt(x, splat((WindowRow::columns - 1) * one)),
                                   hn::Lt(y, splat((rows - 1) * one)));
      if (is_single)
        y = hn::IfThenElse(hn::Lt(y, splat(one)), hn::Min(hn::Sub(splat(one), y), splat(one - 1)),
                           y);
      const Ints column = hn::IfThenElseZero(fits, packed_place(x, 4));
      const Ints row = hn::IfThenElseZero(fits, packed_place(y, WindowRow::row_bits(channels)));
      if constexpr (is_single) {
        hn::StoreU(hn::DemoteTo(d_half, column), d_half, xs + i);
        hn::StoreU(hn::DemoteTo(d_half, row), d_half, ys + i);
      } else {
        hn::StoreU(hn::BitCast(d16, hn::Or(column, hn::ShiftLeft<16>(row))), d16, xs + 2 * i);
      }
      if (HWY_UNLIKELY(!hn::AllTrue(di, fits)))
        add_unserved(shared, coordinates, i, mask_bits(fits), unserved);
    }
  }
}

void plan_window_run(const WindowSource& source, const Channels& coordinates, std::int32_t* windows,
                     std::uint16_t* xs, std::uint16_t* ys, Unserved& unserved, int count) {
  (source.channels == 1 ? plan_windows_as<true> : plan_windows_as<false>)(source, coordinates,
                                                                          windows, xs, ys, unserved,
                                                                          count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(plan_window_run);

Unserved plan_windows(const WindowSource& source, const Channels& coordinates,
                      std::int32_t* windows, std::uint16_t* xs, std::uint16_t* ys, int count) {
  Unserved unserved{RunSet(count), RunSet(count)};
  HWY_DYNAMIC_DISPATCH(plan_window_run)(source, coordinates, windows, xs, ys, unserved, count);
  return unserved;
}

}  // namespace texloom::cpu
#endif

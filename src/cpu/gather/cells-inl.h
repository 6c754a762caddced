// Loads the 2x2 texels around coordinates, from a 2D source whose pixels have one or two bytes.

#if defined(TEXLOOM_CPU_CELLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXLOOM_CPU_CELLS_INL_H
#undef TEXLOOM_CPU_CELLS_INL_H
#else
#define TEXLOOM_CPU_CELLS_INL_H
#endif

#include "cpu/gather/taps.h"
#include "cpu/simd/vectors-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {

/// A place has x in the low half of a lane and y in the high half.
HWY_INLINE Ints join_halves(Words low, Words high) {
  return hn::BitCast(di, hn::OddEven(hn::BitCast(d16, high), hn::BitCast(d16, low)));
}

/// From places to offsets.
class Addresses {
 public:
  Addresses(std::int32_t pixel, std::int32_t pitch)
      : near_(pitch % limit * 65536 + pixel), far_(pitch / limit * limit) {}

  HWY_INLINE Ints operator()(Ints places) const {
    const Ints offsets = multiply_pairs(places, splat(near_));
    if (HWY_LIKELY(far_ == 0)) return offsets;
    return hn::Add(offsets, wrapping_product(hn::ShiftRight<16>(places), splat(far_)));
  }

 private:
  static constexpr std::int32_t limit = 1 << 15;
  std::int32_t near_;
  /// What of the pitch does not fit an i16.
  std::int32_t far_;
};

/// Each lane starts with a left texel and the one to its right.
struct Cells {
  Words upper;
  Words lower;
};

/// Finds windows of three rows of 16 bytes that hold the cells of four neighbouring results, as
/// under a small rotation. They take a quarter of the loads. Samples have `size` bytes.
template <int size>
class WindowFinder {
 public:
  explicit WindowFinder(const SpanGrid& grid)
      : addresses_(size, grid.strides[1]),
        least_(grid.least_offset - std::min(grid.strides[1], 0)),
        greatest_(grid.greatest_offset - std::max(grid.strides[1], 0)) {}

  /// Returns whether result `i` and the rest of its vector have windows, and then sets them.
  HWY_INLINE bool operator()(Ints places, CellRun& run, int i) const {
    const hn::ScalableTag<std::int16_t> halves;
    const auto least = [&](Ints a, Ints b) HWY_ATTR {
      return hn::BitCast(di, hn::Min(hn::BitCast(halves, a), hn::BitCast(halves, b)));
    };
    const Ints corners = least(places, hn::Shuffle0123(places));
    const Ints windows = least(corners, hn::Shuffle2301(corners));
    // A lane after the run may hold a negative x, which must not borrow from y.
    const Ints steps =
        hn::BitCast(di, hn::Sub(hn::BitCast(d16, places), hn::BitCast(d16, windows)));
    const Ints starts = addresses_(windows);
    const Ints excess = hn::BitCast(
        di, hn::SaturatedSub(hn::BitCast(d16, steps), hn::BitCast(d16, splat(last_step))));
    const Ints unreadable =
        hn::Xor(starts, hn::Min(hn::Max(starts, splat(least_)), splat(greatest_)));
    const bool shares =
        least_ <= greatest_ && hn::AllTrue(di, hn::Eq(hn::Or(excess, unreadable), splat(0)));
    run.shares[i / width] = shares;
    store(starts, &run.offsets[i]);
    store(steps, &run.steps[i]);
    return shares;
  }

 private:
  static constexpr std::int32_t last_step = 0x10000 + 16 / size - 2;
  Addresses addresses_;
  std::int32_t least_;
  std::int32_t greatest_;
};

template <int size>
HWY_INLINE Cells load_cells(const CellRun& run, int i, const std::byte* base, std::int64_t pitch) {
  const std::int32_t* offsets = &run.offsets[i];
  if (!run.shares[i / width]) {
    std::array<Words, 4> upper;
    std::array<Words, 4> lower;
    load_words(base, afresh(offsets), upper.data());
    load_words(base + pitch, afresh(offsets), lower.data());
    return {upper[0], lower[0]};
  }
  static constexpr BytePicks columns = {0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12};
  const Ints steps = load(&run.steps[i]);
  const Ints firsts = pick_bytes(steps, columns);
  const Bytes picks = hn::BitCast(d8, hn::Add(size == 2 ? hn::Add(firsts, firsts) : firsts,
                                              splat(size == 2 ? 0x03020100 : 0x01000100)));
  const auto pairs = [&](int row) HWY_ATTR {
    return hn::BitCast(
        du, hn::TableLookupBytes(load_blocks<4>(d8, base + row * pitch, offsets), picks));
  };
  const Words middle = pairs(1);
  const auto is_lower = hn::RebindMask(du, hn::Gt(steps, splat(0xFFFF)));
  return {hn::IfThenElse(is_lower, middle, pairs(0)), hn::IfThenElse(is_lower, pairs(2), middle)};
}

template <int size>
HWY_INLINE Floats blend_pair_along_x(Words pairs, Floats fraction) {
  const auto sample = [](Words bits) HWY_ATTR {
    return hn::ConvertTo(df, hn::BitCast(di, hn::And(bits, hn::Set(du, (1 << 8 * size) - 1))));
  };
  const Floats left = sample(pairs);
  return fused(hn::Sub(sample(hn::ShiftRight<8 * size>(pairs)), left), fraction, left);
}

}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif

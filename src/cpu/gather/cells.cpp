#include "cpu/gather/cells.h"

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/cells.cpp"
#include <hwy/foreach_target.h>

#include "cpu/gather/cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void sample_cell_run(const SpanGrid&, const std::byte*, const Channels&, Lookahead, float*, RunSet&,
                     int) {}

#else

/// A coordinate on the last texel gives the taps beyond it no weight.
template <int size>
void sample_cells_of(const SpanGrid& grid, const std::byte* base, const Channels& coordinates,
                     Lookahead ahead, float* results, RunSet& misses, int count) {
  const std::int64_t pitch = grid.strides[1];
  const Addresses addresses(size, grid.strides[1]);
  const WindowFinder<size> find_windows(grid);
  const Ints least = splat(grid.least_offset);
  const Ints greatest = splat(grid.greatest_offset);
  const float* xs = coordinates[0];
  const float* ys = coordinates[1];
  CellRun run;
  for (int i = 0; i < count; i += width) {
    const Ints places = join_halves(hn::BitCast(du, truncated(load(xs + i))),
                                    hn::ShiftLeft<16>(hn::BitCast(du, truncated(load(ys + i)))));
    if (find_windows(places, run, i)) continue;
    const Ints offset = addresses(places);
    const Ints readable = hn::Clamp(offset, least, greatest);
    store(readable, &run.offsets[i]);
    const IntMask is_readable = hn::Eq(readable, offset);
    if (HWY_UNLIKELY(!hn::AllTrue(di, is_readable))) misses.add(mask_bits(hn::Not(is_readable)), i);
  }
  const auto fraction = [](Floats v) HWY_ATTR { return hn::Sub(v, round_down(v)); };
  for (int i = 0; i < count; i += width) {
#pragma GCC unroll 2
    for (int k = ahead.phase % width; k < width; k += 8)
      fetch(base + pitch, run.offsets[i + k] + ahead.bytes);
    const Cells cells = load_cells<size>(run, i, base, pitch);
    const Floats across = fraction(load(xs + i));
    const Floats upper = blend_pair_along_x<size>(cells.upper, across);
    const Floats lower = blend_pair_along_x<size>(cells.lower, across);
    store(fused(hn::Sub(lower, upper), fraction(load(ys + i)), upper), results + i);
  }
}

void sample_cell_run(const SpanGrid& grid, const std::byte* base, const Channels& coordinates,
                     Lookahead ahead, float* results, RunSet& misses, int count) {
  (grid.strides[0] == 1 ? sample_cells_of<1> : sample_cells_of<2>)(grid, base, coordinates, ahead,
                                                                   results, misses, count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(sample_cell_run);

void sample_cells(const SpanGrid& grid, const std::byte* base, const Channels& coordinates,
                  Lookahead ahead, float* results, RunSet& misses, int count) {
  HWY_DYNAMIC_DISPATCH(sample_cell_run)(grid, base, coordinates, ahead, results, misses, count);
}

}  // namespace texloom::cpu
#endif

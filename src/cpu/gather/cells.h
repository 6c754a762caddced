#pragma once

// Bilinear sampling of one channel of unsigned integers, from coordinates to f32 in one step.

#include "cpu/filter/tap_sums.h"
#include "cpu/gather/taps.h"

namespace texloom::cpu {

/// The bytes that are read from an upper left tap on.
inline constexpr int cell_reach = 16;

/// Takes small coordinates from `split_edges`, and a grid whose samples of 1 or 2 bytes lie side by
/// side. A result whose offset the grid does not allow is added to `misses`.
void sample_cells(const SpanGrid& grid, const std::byte* base, const Channels& coordinates,
                  Lookahead ahead, float* results, RunSet& misses, int count);

}  // namespace texloom::cpu

#pragma once

// Samples one channel whose texels lie side by side. The taps of a row are one load, and the rows
// of a result are summed before its taps are parted, so the weights need no table for each tap.

#include <cstddef>
#include <cstdint>

#include "cpu/filter/tap_sums.h"
#include "cpu/gather/taps.h"

namespace texloom::cpu {

/// Takes `Spans` with the weights of `SpanWeights::by_axis`. A result that is NaN, as a tap of
/// weight 0 may have made it, is added to `misses`.
using PlanarSum = void (*)(const Spans& spans, float* results, RunSet& misses, int count);

/// Null for the rarer types, one tap, one axis, and a Highway target without vectors.
PlanarSum find_planar_sum(Type type, int taps, int rank);

}  // namespace texloom::cpu

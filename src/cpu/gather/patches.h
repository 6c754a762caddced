#pragma once

// Samples a row of an affine map with AVX-512. The taps of a vector of results lie in a patch of a
// few short rows. Each row is loaded whole, and one permute hands every result its texel of it.

#include <array>
#include <cstddef>

#include "cpu/gather/taps.h"
#include "cpu/interpreter/interpreter.h"

namespace texloom::cpu {

/// Results whose taps all lie inside a 2D source with small coordinates.
struct StraightRun {
  std::array<Line, 2> lines;
  int first;
  int count;
  Lookahead ahead;
};

/// Writes the run's pixels of one plane. Returns false for a run that is too short, too steep or
/// too sparse, or with a result that is NaN, as a tap of weight 0 may have made it.
using PatchSampler = bool (*)(const SpanGrid& grid, const StraightRun& run, const std::byte* source,
                              std::byte* pixels);

/// For a plane of `channels`. Null on other processors, and except for nearest pixels of up to four
/// bytes and single channels of uint8, uint16 and float32.
PatchSampler find_patch_sampler(const SpanGrid& grid, Type type, int channels);

}  // namespace texloom::cpu

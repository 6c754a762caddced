#pragma once

// Bilinear sampling of bytes in 16-bit fixed point. Before the rounding, which is half to even, a
// result is within 0.03 steps of exact.

#include <cstddef>
#include <cstdint>

#include "cpu/gather/block_table.h"
#include "cpu/gather/taps.h"
#include "plan/pass.h"

namespace texloom::cpu {

/// Whether the pass is a 2D gather whose coordinates fit 16.16 fixed point, and the current Highway
/// target has the code below.
bool has_small_coordinates(const plan::Pass& pass);
/// Whether it is also linear, from bytes to bytes, and does nothing more.
bool is_byte_gather(const plan::Pass& pass);

/// Where the taps of a run lie.
struct ByteTaps : CellRun {
  /// The fraction along x in the low half, and along y in the high half.
  std::array<std::int32_t, max_run> fractions;
};

/// The bytes that are read from an upper left tap on, and from the tap below it.
constexpr int byte_reach(int channels) { return channels <= 2 ? 16 : 8; }

/// Takes small coordinates from `split_edges`, also for the nearest texel of any type. A result
/// whose offset the grid does not allow is added to `misses`.
void locate_bytes(const SpanGrid& grid, const Channels& coordinates, ByteTaps& taps, RunSet& misses,
                  int count);
/// Writes exactly `count` packed pixels.
void blend_bytes(const ByteTaps& taps, const std::byte* base, std::int32_t pitch, int channels,
                 Lookahead ahead, std::byte* pixels, int count);

/// For several channels: the taps of `count <= max_run` results from `first`, a multiple of
/// `padding`.
void locate_in_windows(const WindowRow& row, int first, const SpanGrid& grid, ByteTaps& taps,
                       int count);
/// For one channel: writes exactly `count` samples. Offsets in the source must fit 32 bits.
void sample_byte_windows(const WindowRow& row, const std::byte* base, std::int32_t pitch,
                         std::byte* samples, int count);

}  // namespace texloom::cpu

#pragma once

// Kernels work on runs of pixels, held as one row of 32-bit values for each channel.

#include <algorithm>
#include <array>

#include "cpu/runtime/arena.h"

namespace texloom::cpu {

/// The most pixels in a run. A few dozen rows of this length fit the first-level cache.
inline constexpr int max_run = 256;
inline constexpr int max_channels = 4;
/// The floats in the widest vector. Rows have room for a run rounded up to a multiple of this, and
/// the spare values are unspecified. Rows need no alignment.
inline constexpr int max_vector = 16;
inline constexpr int cache_line = 64;
/// How many results ahead a sampler asks for the texels that it will read.
inline constexpr int fetch_distance = 64;
/// The fractional bits of the weights with which 8-bit data is rounded after each axis.
inline constexpr int fixed_point_bits = 22;

/// The fractional bits with which a resize holds 8-bit data in i16.
inline constexpr int byte_fraction_bits = 6;

/// The length of the next run, when `remaining` pixels are left.
inline int run_length(std::int64_t remaining) {
  return static_cast<int>(std::min<std::int64_t>(remaining, max_run));
}

/// An i32 is held as its bits.
using Channels = std::array<const float*, max_channels>;
using MutableChannels = std::array<float*, max_channels>;

/// An address that may be anything, and so is only for `fetch`.
inline const void* moved(const void* base, std::int64_t offset) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) +
                                       static_cast<std::uintptr_t>(offset));
}

/// Asks for a cache line that will be needed soon.
inline void fetch(const void* base, std::int64_t offset) {
  __builtin_prefetch(moved(base, offset), 0, 3);
  // GCC drops calls to a function that only prefetches, as having no effect.
  asm volatile("");
}

/// For a loop that goes through memory in order: asks for what it reaches after some time.
inline void fetch_stream(const void* position) { fetch(position, 2048); }

/// How a sampler asks for the texels of rows to come: `bytes` on from the taps of every eighth
/// result, from result `phase`. Changing the phase from row to row covers a steep map too.
struct Lookahead {
  std::int64_t bytes = 0;
  int phase = 0;
};

inline Channels read_only(const MutableChannels& channels) {
  return {channels[0], channels[1], channels[2], channels[3]};
}

/// The rows from pixel `skipped` on. Null rows stay null.
template <class T>
std::array<T*, max_channels> advanced(std::array<T*, max_channels> channels, std::int64_t skipped) {
  for (T*& row : channels) row = row == nullptr ? row : row + skipped;
  return channels;
}

/// The extra vector lets a run start anywhere in the row, and keeps rows off each other's cache
/// sets.
template <class T = float>
T* take_row(Arena& arena, std::int64_t length = max_run) {
  return arena.take<T>(length + max_vector);
}

inline MutableChannels take_channels(Arena& arena, int channels, std::int64_t length = max_run) {
  MutableChannels rows{};
  for (int channel = 0; channel < channels; ++channel) rows[channel] = take_row(arena, length);
  return rows;
}

}  // namespace texloom::cpu

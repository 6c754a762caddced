#pragma once

// Loading and decoding YUV with nearest chroma in one step. The bits are those of `Pass::decode`.

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/gather/taps.h"
#include "plan/pass.h"

namespace texloom::cpu {

/// Whether the pass decodes YUV and nothing more, and the current Highway target has the code.
bool has_plain_yuv(const plan::Pass& pass);

/// The constants of `plan::yuv_to_rgb`.
struct YuvDecoding {
  explicit YuvDecoding(const Format& format);

  Type type;
  float luma, bias, grey, red_v, green_u, green_v, blue_u, top;
};

/// Decodes `count` pixels from contiguous Y, U and V samples. The first two share their chroma.
void decode_yuv(const YuvDecoding& decoding, const std::array<const std::byte*, 3>& samples,
                const MutableChannels& rgb, int count);

/// The same for 8 bits, with U and V in turn: `u_place` is 0 or 1. It takes an even count of at
/// least `max_vector`.
void decode_paired_yuv(const YuvDecoding& decoding, const std::byte* luma, const std::byte* chroma,
                       int u_place, const MutableChannels& rgb, int count);

/// A frame whose offsets fit 32 bits.
struct YuvGrid {
  /// Y, U and V.
  struct Plane {
    const std::byte* data;
    /// Small enough that two samples lie within 16 bytes.
    std::int32_t x_stride;
    std::int32_t y_stride;
    /// The offsets at which 16 bytes can be read.
    std::int32_t least_offset;
    std::int32_t greatest_offset;
  };
  std::array<Plane, 3> planes;
  /// Set if one load from the lower of U and V, which is then plane 1, also holds the other: the
  /// places of U and V in it.
  bool is_paired;
  std::array<int, 2> places;
  int row_shift;
  std::array<std::int32_t, 2> origin;
  std::array<std::int32_t, 2> lengths;
};

/// Bilinear RGB at coordinates from `split_edges`. A result whose bytes cannot be read is
/// unspecified, and added to `misses`.
void sample_yuv(const YuvDecoding& decoding, const YuvGrid& grid, const Channels& coordinates,
                const MutableChannels& rgb, RunSet& misses, int count);

}  // namespace texloom::cpu

#pragma once

// From 8-bit YUV with nearest chroma to packed 8-bit colours, in 16-bit fixed point. Before the
// rounding, a colour is within 0.03 steps of exact.

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/simd/runs.h"
#include "texloom/format.h"

namespace texloom::cpu {

/// A row of 8-bit YUV, from an even column.
struct YuvBytes {
  enum class Packing : std::uint8_t { planar, paired, packed };
  /// Whether U and V have a plane each, share one, or lie between the lumas.
  Packing packing;
  /// Y, U and V.
  std::array<const std::byte*, 3> samples;
};

/// Packed pixels of 3 or 4 bytes.
struct ColourOrder {
  int size = 3;
  /// For each byte: 0, 1 or 2 for red, green or blue, and 3 for `constant`.
  std::array<int, 4> inputs{};
  std::uint8_t constant = 0;
};

struct ByteDecoding {
  ByteDecoding(const Format& format, const ColourOrder& order);

  /// Decodes and stores an even count of at least `4 * max_vector` pixels.
  void operator()(const YuvBytes& row, std::byte* pixels, std::int64_t count) const;

  /// The weight of luma has 14 fractional bits, those of chroma 13, and the bias
  /// `byte_fraction_bits`.
  std::uint16_t luma;
  std::int16_t red_v, green_u, green_v, blue_u, bias;
  int size;
  /// For each 16 bytes of 16 pixels: where each colour goes, from its even and then its odd pixels.
  std::array<std::array<std::array<std::uint8_t, 16>, 3>, 4> picks;
  std::array<std::uint8_t, 16> constants{};
};

}  // namespace texloom::cpu

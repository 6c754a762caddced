#pragma once

// The vector loops of passes to YUV. Rows are as in `cpu/simd/runs.h`.

#include <array>
#include <cstddef>
#include <cstdint>

#include "plan/encoding.h"

namespace texloom::cpu {

/// Adds `weight * values` to `sums`, or sets them to that.
void add_weighted(const float* values, float weight, bool is_first, float* sums, int count);
/// One sample for every two values. A cosited one also reads the value before them.
void halve_chroma(const float* values, bool is_cosited, float* samples, int count);
/// Rounds codes to so many `bits`, and puts `padding_bits` below them.
void align_codes(const float* codes, int bits, int padding_bits, float* stored, int count);

/// From packed pixels of 3 or 4 bytes to 8-bit YUV with centred chroma.
struct ByteEncoding {
  int size = 3;
  /// Where red, green and blue lie in a pixel.
  std::array<int, 3> slots{};
  /// With chroma in the order in which it is stored.
  plan::RgbMatrix matrix{};
};

/// The fewest pixels that `encode_bytes` takes. It is above any width without a vector unit.
std::int64_t fewest_encoded_pixels();
/// Writes the luma of two rows, which may be the same one, and their chroma as pairs.
void encode_bytes(const ByteEncoding& encoding, const std::array<const std::byte*, 2>& pixels,
                  const std::array<std::byte*, 2>& luma, std::byte* chroma, std::int64_t count);

}  // namespace texloom::cpu

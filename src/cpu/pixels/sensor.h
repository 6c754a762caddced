#pragma once

// Unpacking and demosaicing a sensor's counts.

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/pixels/yuv_bytes.h"
#include "texloom/format.h"

namespace texloom::cpu {

/// The count of pixel `x` of a packed row.
int unpack_count(const Sensor& sensor, const std::byte* row, std::int64_t x);
/// `count` of them from there, of a row with `width` pixels.
void unpack_counts(const Sensor& sensor, const std::byte* row, std::int64_t width, std::int64_t x,
                   float* counts, int count);

/// For each of some pixels, entry `[2 + dy][2 + dx]` has the count at that distance.
using Window = std::array<std::array<const float*, 5>, 5>;

/// `sites` has 1 for a pixel that is not in a column of red, plus 2 if it is not in such a row.
void demosaic(const Sensor& sensor, float top, const Window& window, const std::int32_t* sites,
              const MutableChannels& rgb, int count);

/// A row of 8-bit Bayer and its neighbours.
struct BayerBytes {
  std::array<const std::byte*, 3> rows;
  std::int64_t width;
  bool has_red;
  bool starts_green;
};

/// The bilinear demosaic of `count` pixels from column `left`, stored as packed pixels.
void demosaic_bytes(const BayerBytes& row, const ColourOrder& order, std::int64_t left,
                    std::int64_t count, std::byte* pixels);

}  // namespace texloom::cpu

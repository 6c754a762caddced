#pragma once

// What kernels need to know of a sensor's frame.

#include <array>
#include <cstdint>
#include <cstdlib>

#include "texloom/format.h"

namespace texloom {

/// How far from a pixel its demosaic reads.
inline int reach_of(const Sensor& sensor) {
  if (sensor.pattern == Sensor::Pattern::gray) return 0;
  return sensor.demosaic == Sensor::Demosaic::malvar ? 2 : 1;
}

/// The column and row of red among the top-left 2x2 pixels.
inline std::array<int, 2> red_site(const Sensor& sensor) {
  using enum Sensor::Pattern;
  return {sensor.pattern == grbg || sensor.pattern == bggr ? 1 : 0,
          sensor.pattern == gbrg || sensor.pattern == bggr ? 1 : 0};
}

/// Beyond an edge, the frame is mirrored about its last pixel, which keeps each count's colour.
inline std::int64_t mirror_index(std::int64_t index, std::int64_t length) {
  return std::abs(length - 1 - std::abs(length - 1 - std::abs(index)));
}

/// MIPI stores a byte of high bits for each pixel of a group, and then one of all their low bits.
/// GenICam stores one stream of bits. Both start from the least significant.
inline bool is_mipi(const Sensor& sensor) {
  return sensor.packing == Sensor::Packing::mipi10 || sensor.packing == Sensor::Packing::mipi12;
}

}  // namespace texloom

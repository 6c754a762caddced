#pragma once

// The taps of one axis of a resize, as the stages of a band read them.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/simd/runs.h"
#include "plan/pass.h"

namespace texloom::cpu {

/// How weights are held. All but `real` serve 8-bit data, and give each result whole pairs of taps,
/// of which the first has the weights of both.
enum class Weights : std::uint8_t {
  real,    ///< The bits of an f32.
  shorts,  ///< Two i16, with `BandTaps::shift` fractional bits.
  bytes,   ///< Two i8 with `byte_fraction_bits`, twice over. For y, where they are exact.
};

struct BandTap {
  std::int32_t texel;
  std::int32_t weight;
};

struct BandTaps {
  /// Leaves out the taps of weight 0, so that a NaN reaches only the results that weigh it.
  static BandTaps real(const plan::AxisTaps& axis);
  /// For axis 0 or 1. Declines if 16 bits might overflow, or err by more than 0.08 of a step.
  static std::optional<BandTaps> fixed(const plan::AxisTaps& axis, int index);

  std::span<const BandTap> of(std::int64_t result) const {
    return {taps.data() + starts[result], taps.data() + starts[result + 1]};
  }
  std::int64_t held_bytes() const { return 8 * std::ssize(taps) + 4 * std::ssize(starts); }

  Weights weights = Weights::real;
  int shift = 0;
  std::vector<BandTap> taps;
  /// Where each result's taps start, and then where the last end.
  std::vector<std::int32_t> starts{0};
};

}  // namespace texloom::cpu

#pragma once

// What the resize methods ask of an axis's taps.

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/kernel_spec.h"

namespace texloom::gpu {

using Table = std::vector<std::uint32_t>;

std::uint32_t float_word(double weight);
/// With 22 fractional bits, as Pillow has them.
std::uint32_t pillow_word(double weight);

/// The fraction bits that leave an axis's largest weight within 16 signed bits.
int short_bits(const plan::AxisTaps& axis);
/// Two such weights in each word. They add up to exactly 1.
Table short_pairs(std::span<const double> weights, int bits);

/// Whether the kernel computes the taps, for want of tables.
inline bool computes_taps(const plan::Pass& pass) {
  return std::get<plan::Separable>(pass.taps).axes.empty();
}

/// Whatever the sizes.
inline bool has_two_taps(const plan::Resampling& resampling) {
  return resampling.filter == Filter::linear && !resampling.antialias;
}

/// Whether `resize/byte_blocks.cl` serves the pass, given two taps.
bool suits_byte_blocks(const plan::Pass& pass);

/// Includes `resize/footprints.cl`, and gives it what it needs besides `ROUNDS_EACH_AXIS`.
void add_footprints(KernelSpec& spec, const plan::Pass& pass);

/// Whether the host knows the lengths that are resized.
bool knows_lengths(const Task& task);

/// How many texels the results of an axis read, at most.
class Spans {
 public:
  explicit Spans(const plan::Pass& pass);

  /// Those of any `length` neighbouring results.
  std::int64_t widest(std::size_t axis, std::int64_t length) const;
  int taps(std::size_t axis) const { return static_cast<int>(widest(axis, 1)); }
  /// Whether they read at least one in `share` of the texels that they span.
  bool are_dense(std::size_t axis, int share) const {
    return widest(axis, 8) <= std::int64_t{8} * share * taps(axis);
  }

 private:
  const plan::Separable& separable_;
  /// Without tables: the longest step from result to result, reach of a filter, and source.
  std::array<double, 3> step_{};
  std::array<double, 3> reach_{};
  plan::Int3 size_{};
};

}  // namespace texloom::gpu

#pragma once

// The vector loops of stencils, on whole rows.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace texloom::cpu {

/// Sets `result` from `count` rows, value by value. `bytes` is at least 64. For an extreme,
/// `result` may be one of the rows.
using Combine = void (*)(const std::byte* const* rows, int count, std::byte* result,
                         std::int64_t bytes);
/// Of float32.
Combine sum_of_rows();
/// Of unsigned integers of `size` bytes.
Combine extreme_of_rows(int size, bool is_maximum);

/// How many vectors of results share their loads.
inline constexpr int joint_results = 8;

/// Taps that lie as far apart as those results do, so that each load serves all of them.
struct TapGroup {
  static constexpr int most = 6;

  /// Of the first tap: its row, and the floats from that row's start.
  std::int64_t row = 0;
  std::int64_t offset = 0;
  int count = 0;
  std::array<float, most> weights{};
};

/// The floats in a vector.
int vector_floats();

/// Writes `joint_results` rows that lie `pitch` floats apart, of at least a vector. Row `i` sums
/// the taps from `rows[i]` on.
void sum_down(std::span<const TapGroup> groups, const float* const* rows, float* results,
              std::int64_t pitch, std::int64_t count);
/// Writes one row of pixels of `step` floats. The taps of a group lie `vector_floats()` pixels
/// apart. It works on `joint_results` times so many pixels at once.
void sum_along(std::span<const TapGroup> groups, const float* row, int step, float* results,
               std::int64_t count);

/// Symmetric weights, from the centre outwards. Each is for the mean of its two taps, and together
/// they make 2^16.
struct TapPairs {
  static constexpr int most = 8;

  int count = 0;
  std::array<std::uint16_t, most> weights{};
};

/// From the rows around `rows[0]` to sums with 8 bits after the point. `count` is at least 32.
void sum_pairs_down(const TapPairs& pairs, const std::uint8_t* const* rows, std::uint16_t* sums,
                    std::int64_t count);
/// From such sums, of pixels of `step` samples, back to bytes.
void sum_pairs_along(const TapPairs& pairs, const std::uint16_t* sums, int step,
                     std::uint8_t* results, std::int64_t count);

}  // namespace texloom::cpu

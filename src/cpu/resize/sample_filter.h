#pragma once

// Filters a row of packed uint16 or float32 pixels along x as one run of samples, without taking
// its channels apart.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cpu/resize/vertical.h"
#include "plan/pass.h"

namespace texloom::cpu {

/// One source row, which has no weight, or two.
struct RowPair {
  std::array<const std::byte*, 2> rows;
  std::array<float, 2> weights;
  /// The bytes from these to the rows that will be read next.
  std::int64_t ahead;
};

/// A block is three or four results whose first taps lie in one window of 16 bytes. The same
/// shuffle finds their other taps, in windows further along the row.
struct SampleFilter {
  using Value = float;
  static constexpr int max_rows = 8;
  static constexpr int max_taps = 4;
  /// Blocks are stored in groups that fill the widest vector.
  static constexpr int group = 4;

  /// Gives results `first` up to `first + count` of `axis`. Declines other types, many taps, taps
  /// that lie too far apart, and a Highway target without vectors.
  static std::optional<SampleFilter> plan(const plan::AxisTaps& axis, std::int64_t first,
                                          std::int64_t count, Type type, int channels);

  /// Reads `reach` bytes of each row, and writes whole groups of results. Two rows, which share
  /// the tables, need `has_pairs`.
  void run(const RowPair& rows, Value* results) const;
  bool has_pairs() const { return taps == 2; }
  /// Stores the sum of rows of results as exactly `count` samples.
  static void store(std::span<const Weighted<Value>> rows, Type type, std::byte* samples,
                    int count);
  std::int64_t held_bytes() const;

  Type type = Type::float32;
  int block_results = 4;
  int taps = 1;
  std::int64_t pixel_bytes = 0;
  std::int64_t reach = 0;
  std::vector<std::int32_t> windows;
  std::vector<std::uint8_t> picks;
  /// For each group, for each tap, for each of its 16 lanes.
  std::vector<float> weights;
};

}  // namespace texloom::cpu

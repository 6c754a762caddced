#pragma once

// A linear resize of bytes, on rows of i16 with `byte_fraction_bits`. A row of packed pixels is one
// run of samples, whatever its channels.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/resize/sample_filter.h"
#include "cpu/simd/runs.h"
#include "ir/compile.h"

namespace texloom::cpu {

/// A block is six or eight results. A shuffle of each of its windows of 16 bytes finds both taps of
/// some.
struct ByteFilter {
  using Value = std::int16_t;
  static constexpr int max_rows = 2;

  /// As `SampleFilter::plan`, for up to two taps.
  static std::optional<ByteFilter> plan(const plan::AxisTaps& axis, std::int64_t first,
                                        std::int64_t count, Type type, int channels);

  /// As `SampleFilter::run`.
  void run(const RowPair& rows, Value* results) const;
  static bool has_pairs() { return true; }
  /// Blends one or two rows of results, and stores exactly `count` of them as uint8.
  static void store(std::span<const Weighted<Value>> rows, Type type, std::byte* samples,
                    int count);
  std::int64_t held_bytes() const;

  int block_results = 8;
  int block_windows = 1;
  std::int64_t reach = 0;
  /// For each group of `SampleFilter::group` blocks, for each window, for each block.
  std::vector<std::int32_t> windows;
  std::vector<std::uint8_t> picks;
  /// Whether all weights are exact with `byte_fraction_bits`, as at most simple ratios.
  bool is_coarse = true;
  /// For each lane of a block, both its weights as bytes if so. Else the share of its second tap,
  /// negated, in 15 fractional bits.
  std::vector<std::int16_t> shares;
};

/// Where a channel of a row goes, as `value * scale + offset`.
struct PlaneStore {
  int input = 0;
  std::byte* samples = nullptr;
  ir::SplitScale scale{};
  float offset = 0;
};

/// Blends one or two rows of `channels` to a pixel, and stores exactly `count` pixels as planes of
/// float32 or float16. The scales apply to the i16 as they are.
void store_planes(std::span<const Weighted<std::int16_t>> rows, int channels,
                  std::span<const PlaneStore> planes, Type type, int count);

}  // namespace texloom::cpu

#pragma once

// A quicker `SampleFilter` for results whose taps lie close together.

#include "cpu/resize/sample_filter.h"

namespace texloom::cpu {

/// A block is up to a vector of results whose taps lie in a window of one or two vectors, from
/// which permutes take them. The functions are as those of `SampleFilter`.
struct WindowFilter {
  using Value = float;
  static constexpr int max_rows = SampleFilter::max_rows;

  static std::optional<WindowFilter> plan(const plan::AxisTaps& axis, std::int64_t first,
                                          std::int64_t count, Type type, int channels);

  void run(const RowPair& rows, Value* results) const;
  bool has_pairs() const { return taps == 2; }
  static constexpr auto store = SampleFilter::store;
  std::int64_t held_bytes() const;

  Type type = Type::float32;
  int block_results = 0;
  int window_vectors = 1;
  int taps = 1;
  int channels = 1;
  std::int64_t reach = 0;
  /// In samples.
  std::vector<std::int32_t> windows;
  /// For each block, for each lane.
  std::vector<std::int32_t> picks;
  /// For each block, for each tap, for each lane.
  std::vector<float> weights;
};

}  // namespace texloom::cpu

#pragma once

#include <algorithm>

#include "cpu/filter/tap_sums.h"

namespace texloom::cpu {

/// Asks for the texels that later spans will read, for vectors of `width` results.
template <int width>
class SpanFetcher {
 public:
  explicit SpanFetcher(const Spans& spans) {
    if (spans.lookahead) {
      const auto [ahead, every] = *spans.lookahead;
      first_ = ahead.phase & (std::min(every, width) - 1);
      every_ = every;
      bytes_ = ahead.bytes;
    } else if (spans.is_scattered) {
      // Every eighth result stands for its neighbours.
      for (int i = 0; i < fetch_distance; i += every_) {
        for (const std::int64_t step : spans.steps) fetch(spans.base + step, spans.offsets[i]);
      }
      first_ = 0;
    }
    offsets_ = spans.offsets + (spans.is_scattered && !spans.lookahead ? fetch_distance : 0);
  }

  /// For one span of each result, of the vector from `i`.
  void operator()(const std::byte* row, int i) const {
    for (int k = first_; k < width; k += every_) fetch(row, offsets_[i + k] + bytes_);
  }

 private:
  const std::int32_t* offsets_ = nullptr;
  int first_ = width;
  int every_ = 8;
  std::int64_t bytes_ = 0;
};

}  // namespace texloom::cpu

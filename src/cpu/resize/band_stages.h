#pragma once

// The inner loops of a resize in bands. A band is as many rows of results as a vector has lanes,
// and a column is one sample of each of them, in one vector. So a tap along x is a plain product of
// vectors, at any ratio and for any channels. A step is as many samples as a vector has bytes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cpu/resize/band_taps.h"
#include "cpu/simd/runs.h"
#include "cpu/simd/targets.h"

namespace texloom::cpu {

struct SourceRow {
  /// From `RowSums::base`.
  std::int64_t offset;
  std::int32_t weight;
};

/// The first stage: sums source rows for each row of the band, and turns the sums into columns.
struct RowSums {
  /// Those of the band's first row, then of its second, and so on.
  const SourceRow* rows;
  std::span<const std::int32_t> counts;
  int shift;
  const std::byte* base;
  std::int64_t samples;
  /// It reads whole steps, but nothing from here on.
  const std::byte* limit;
  /// Has room for a further step, after `samples` rounded up to whole ones.
  std::byte* columns;
};

/// The second: filters columns along x.
struct ColumnSums {
  const BandTaps* taps;
  std::int64_t first;
  std::int64_t count;
  /// A texel is a column for each of its slots, from texel `left` on.
  const std::byte* columns;
  std::int64_t left;
  std::byte* results;
  std::int64_t pixel_stride;
  /// From a pixel of the results to where each slot goes, in bytes.
  std::array<std::int64_t, max_channels> places;
};

/// The third: stores columns as rows of exactly `samples`.
struct ColumnStores {
  /// Has room for whole steps, and is overwritten.
  std::byte* columns;
  std::int64_t samples;
  std::byte* rows;
  std::int64_t pitch;
  std::int64_t height;
};

/// The stages of the current Highway target. Each is null for a type that it has no code for.
struct BandStages {
  /// The rows of a band.
  static int height(Weights weights) {
    return current_vector_bytes() / (weights == Weights::real ? 4 : 2);
  }

  using SumRows = void (*)(const RowSums&);
  using SumColumns = void (*)(const ColumnSums&);
  using Store = void (*)(const ColumnStores&);
  static SumRows sum_rows(Weights weights, Type source);
  static SumColumns sum_columns(Weights weights, int slots);
  static Store store(Weights weights, Type target);
};

}  // namespace texloom::cpu

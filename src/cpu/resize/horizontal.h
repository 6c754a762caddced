#pragma once

// The x axis of a separable filter.

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/filter/tap_sums.h"
#include "cpu/pixels/row_io.h"

namespace texloom::cpu {

/// A weight as `Spans` and `WeightedRow` hold it.
float stored_weight(double weight, bool fixed_point);

/// What the row filters of a kernel share.
struct ColumnTables {
  /// The taps of one geometry, as `Spans` wants them.
  struct Columns {
    Columns(const plan::AxisTaps& axis, int span_taps, bool fixed_point);

    std::int64_t results;
    std::int64_t spans;
    std::vector<float> weights;
  };

  explicit ColumnTables(const PassCode& code);
  std::int64_t held_bytes() const;

  const PassCode& code;
  const plan::Separable& taps;
  bool fixed_point;
  /// Whether spans may come straight from the source, and not from a row of f32.
  bool reads_in_place;
  int span_taps = 1;
  std::vector<Columns> columns;
  /// The most results that a filter is aimed at.
  std::int64_t tile_width;
  /// The most texels of a row that those read, with the unused taps of the last span.
  std::int64_t tile_texels = 1;
  std::int64_t max_spans = 1;
};

/// Filters source rows along x, for one range of results.
class RowFilter {
 public:
  RowFilter(const ColumnTables& tables, const plan::Binding& binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane);
  /// Returns whether the range is a new one.
  bool aim(std::int64_t first, int count);
  void filter(std::int64_t y, std::int64_t z, const MutableChannels& results);

 private:
  /// Where the spans lie in a row of one pixel stride.
  struct SpanLayout {
    SpanLayout(const ColumnTables& tables, Arena& arena);

    std::int32_t* offsets;
    std::int64_t* steps;
    std::optional<TapSum> sum;
    std::int64_t stride = 0;
  };

  void find_sum(SpanLayout& layout, Type type, const PixelShape& shape);
  void lay_out(SpanLayout& layout) const;
  void sum(const SpanLayout& layout, const void* row, const MutableChannels& results) const;
  std::int64_t left() const { return axis_->first[first_]; }
  std::int64_t texel_count() const;

  const ColumnTables& tables_;
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  RowReader reader_;
  /// Holds a row for each channel, `texel_pitch_` apart.
  std::int64_t texel_pitch_;
  float* texels_;
  float* spare_;
  SpanLayout from_floats_;
  SpanLayout in_place_;
  const ColumnTables::Columns* columns_ = nullptr;
  const plan::AxisTaps* axis_ = nullptr;
  Pixels pixels_;
  plan::Int3 size_{};
  std::int64_t highest_ = 0;
  std::int64_t first_ = 0;
  int count_ = 0;
};

}  // namespace texloom::cpu

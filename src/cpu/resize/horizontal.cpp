#include "cpu/resize/horizontal.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.h"

namespace texloom::cpu {
namespace {

constexpr std::int64_t max_tile_width = 1024;
/// Tiles are narrowed until they read about this many texels of a row.
constexpr std::int64_t max_tile_texels = 2048;
constexpr int float_size = sizeof(float);

}  // namespace

float stored_weight(double weight, bool fixed_point) {
  if (!fixed_point) return static_cast<float>(weight);
  return std::bit_cast<float>(
      static_cast<std::int32_t>(std::round(weight * (1 << fixed_point_bits))));
}

ColumnTables::Columns::Columns(const plan::AxisTaps& axis, int span_taps, bool fixed_point)
    : results(std::ssize(axis.first)), spans(ceil_div(axis.taps, span_taps)) {
  weights.resize(static_cast<std::size_t>(spans * span_taps * results + max_vector));
  for (std::int64_t d = 0; d < results; ++d) {
    for (std::int64_t k = 0; k < axis.count[d]; ++k) {
      weights[k * results + d] = stored_weight(axis.weights[d * axis.taps + k], fixed_point);
    }
  }
}

ColumnTables::ColumnTables(const PassCode& code)
    : code(code),
      taps(std::get<plan::Separable>(code.pass.taps)),
      fixed_point(taps.rounds_each_axis),
      reads_in_place(code.shortcut == Shortcut::tap_sums),
      tile_width(max_tile_width) {
  std::int64_t widest = 1;
  for (std::size_t index = 0; index < taps.axes.size(); ++index) {
    const plan::AxisTaps& x = taps.axes[index][0];
    const plan::Geometry& geometry = code.pass.geometry[index];
    const std::int64_t texels = std::max<std::int64_t>(geometry.source.size[0], 1);
    span_taps = std::max(span_taps, x.taps > 2 || fixed_point ? 4 : x.taps);
    tile_width = std::min(tile_width,
                          round_up(1 + max_tile_texels * std::ssize(x.first) / texels, max_vector));
    widest = std::max(widest, geometry.target[0]);
  }
  tile_width = std::min(tile_width, widest);
  for (const auto& [x, y, z] : taps.axes) {
    const Columns& added = columns.emplace_back(x, span_taps, fixed_point);
    max_spans = std::max(max_spans, added.spans);
    for (std::int64_t d = 0; d < added.results; ++d) {
      const std::int64_t last = std::min(d + tile_width, added.results) - 1;
      tile_texels = std::max(tile_texels, x.first[last] - x.first[d] + added.spans * span_taps);
    }
  }
}

std::int64_t ColumnTables::held_bytes() const {
  std::int64_t bytes = 0;
  for (const Columns& each : columns) bytes += float_size * std::ssize(each.weights);
  return bytes;
}

RowFilter::SpanLayout::SpanLayout(const ColumnTables& tables, Arena& arena)
    : offsets(take_row<std::int32_t>(arena, tables.tile_width)),
      steps(arena.take<std::int64_t>(tables.max_spans)) {}

RowFilter::RowFilter(const ColumnTables& tables, const plan::Binding& binding, Arena& arena)
    : tables_(tables),
      pass_(tables.code.pass),
      binding_(binding),
      reader_(tables.code, binding, arena),
      texel_pitch_(round_up(tables.tile_texels, max_vector) + max_vector),
      texels_(arena.take<float>(max_channels * texel_pitch_)),
      spare_(take_row(arena, tables.tile_width)),
      from_floats_(tables, arena),
      in_place_(tables, arena) {
  find_sum(from_floats_, Type::float32, {float_size, 1, float_size, 0});
}

void RowFilter::select(std::int64_t image, std::int64_t channel_plane) {
  reader_.select(image, channel_plane);
  const std::size_t index = pass_.geometry_index(image);
  if (columns_ != &tables_.columns[index]) count_ = 0;
  columns_ = &tables_.columns[index];
  axis_ = tables_.taps.axes[index].data();
  size_ = pass_.geometry[index].source.size;
  if (!tables_.reads_in_place) return;

  pixels_ = source_pixels(pass_, binding_, image, channel_plane);
  highest_ = pixels_.highest(size_);
  const PixelShape shape = shape_of(pixels_, pass_.source.type, pass_.source.channels);
  find_sum(in_place_, pass_.source.type, shape);
}

void RowFilter::find_sum(SpanLayout& layout, Type type, const PixelShape& shape) {
  layout.sum = TapSum::find(type, shape, tables_.span_taps, tables_.fixed_point);
  if (layout.stride != shape.pixel_stride) count_ = 0;
  layout.stride = shape.pixel_stride;
}

bool RowFilter::aim(std::int64_t first, int count) {
  if (first == first_ && count == count_) return false;
  first_ = first;
  count_ = count;
  for (SpanLayout* layout : {&from_floats_, &in_place_}) lay_out(*layout);
  return true;
}

void RowFilter::lay_out(SpanLayout& layout) const {
  const std::int32_t* first = &axis_->first[first_];
  for (int i = 0; i < count_ + max_vector; ++i) {
    layout.offsets[i] =
        static_cast<std::int32_t>((first[std::min(i, count_ - 1)] - first[0]) * layout.stride);
  }
  for (std::int64_t span = 0; span < columns_->spans; ++span) {
    layout.steps[span] = span * tables_.span_taps * layout.stride;
  }
}

std::int64_t RowFilter::texel_count() const {
  return std::min<std::int64_t>(axis_->first[first_ + count_ - 1] + axis_->taps, size_[0]) - left();
}

void RowFilter::filter(std::int64_t y, std::int64_t z, const MutableChannels& results) {
  const std::int64_t last_span =
      axis_->first[first_ + count_ - 1] + (columns_->spans - 1) * tables_.span_taps;
  if (in_place_.sum && pixels_.offset({last_span, y, z}) + in_place_.sum->overhang() <= highest_) {
    sum(in_place_, pixels_.at({left(), y, z}), results);
    return;
  }
  MutableChannels rows{};
  for (int channel = 0; channel < pass_.tap_channels(); ++channel)
    rows[channel] = texels_ + channel * texel_pitch_;
  reader_.read_into({left(), y, z}, texel_count(), rows);
  for (int channel = 0; channel < pass_.tap_channels(); ++channel)
    sum(from_floats_, rows[channel], {results[channel]});
}

void RowFilter::sum(const SpanLayout& layout, const void* row,
                    const MutableChannels& results) const {
  const Spans spans{static_cast<const std::byte*>(row),
                    layout.offsets,
                    {layout.steps, static_cast<std::size_t>(columns_->spans)},
                    &columns_->weights[first_],
                    columns_->results};
  if (layout.sum) (*layout.sum)(spans, results, spare_, count_);
}

}  // namespace texloom::cpu

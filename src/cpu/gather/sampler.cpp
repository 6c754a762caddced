#include "cpu/gather/sampler.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "cpu/gather/bilinear8.h"
#include "cpu/gather/cells.h"
#include "cpu/interpreter/instructions.h"

namespace texloom::cpu {
namespace {

/// `find_spans` converts coordinates up to this, with room for the taps.
constexpr std::int64_t max_span_axis = (1 << 22) - max_axis_taps;
constexpr int weight_stride = max_run + max_vector;

AxisRows take_axis(Arena& arena, int taps) {
  AxisRows axis{};
  for (int k = 0; k < taps; ++k) {
    axis.index[k] = take_row<std::int32_t>(arena);
    axis.weight[k] = take_row(arena);
    axis.outside[k] = take_row<std::int32_t>(arena);
  }
  return axis;
}

/// An axis that the source lacks: tap 0 is texel 0, and has all the weight.
AxisRows take_absent_axis(Arena& arena) {
  float* ones = take_row(arena);
  float* zeros = take_row(arena);
  auto* indices = take_row<std::int32_t>(arena);
  fill_row(1, ones, max_run);
  fill_row(0, zeros, max_run);
  count_from(0, 0, indices, max_run);
  return {{indices}, {ones, zeros}, {indices}};
}

int rank_of(const plan::Pass& pass) { return pass.source.texture.layout.spatial_rank(); }

}  // namespace

std::optional<SpanGrid> find_grid(const plan::Pass& pass, const plan::Binding& binding,
                                  std::int64_t image, const TapRule& rule, int overhang) {
  SpanGrid grid{rule, rank_of(pass), std::get<plan::Gather>(pass.taps).layered};
  const plan::Int3& size = pass.geometry_of(image).source.size;
  const plan::Surface surface = plan::surface_of(source_view(pass, binding, image), pass.source);
  const Pixels pixels(surface, 0, 0);
  const std::int64_t layers = grid.layered ? pass.source.texture.extent.batch : 1;
  const std::int64_t across_layers = (layers - 1) * surface.image;
  const std::int64_t lowest = pixels.lowest(size) + std::min<std::int64_t>(across_layers, 0);
  const std::int64_t highest = pixels.highest(size) + std::max<std::int64_t>(across_layers, 0);
  const plan::Int3 window{1, grid.rank > 1 ? rule.taps : 1, grid.rank > 2 ? rule.taps : 1};
  const std::int64_t least = lowest - pixels.lowest(window);
  const std::int64_t greatest = highest - pixels.highest(window) - overhang;
  if (least > greatest || layers == 0 ||
      highest - lowest > std::numeric_limits<std::int32_t>::max())
    return std::nullopt;

  for (int axis = 0; axis < grid.rank; ++axis) {
    if (size[axis] < rule.taps || size[axis] > max_span_axis) return std::nullopt;
    grid.lengths[axis] = static_cast<std::int32_t>(size[axis]);
    grid.strides[axis] = static_cast<std::int32_t>(pixels.strides[axis]);
  }
  grid.lengths[grid.rank] = static_cast<std::int32_t>(layers);
  grid.strides[grid.rank] = static_cast<std::int32_t>(surface.image);
  grid.least_offset = static_cast<std::int32_t>(least);
  grid.greatest_offset = static_cast<std::int32_t>(greatest);
  return grid;
}

TapSampler::TapSampler(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : pass_(code.pass),
      gather_(std::get<plan::Gather>(pass_.taps)),
      binding_(binding),
      texels_(code, binding, arena),
      rank_(rank_of(pass_)),
      rule_(TapRule::of(gather_)),
      blend_{.channels = pass_.tap_channels(), .ignores = gather_.ignore && rule_.taps > 1},
      unfilled_(take_row<std::int32_t>(arena)) {
  blend_.sums = take_channels(arena, blend_.channels);
  if (blend_.ignores) blend_.totals = take_channels(arena, blend_.channels);
  if (rank_ < 3) axes_.fill(take_absent_axis(arena));
  for (int axis = 0; axis < rank_; ++axis) axes_[axis] = take_axis(arena, rule_.taps);
  if (gather_.layered) layers_ = take_axis(arena, 1);
}

void TapSampler::select(std::int64_t image, std::int64_t channel_plane) {
  const auto number = [&](int parameter) {
    return std::bit_cast<float>(binding_.word(pass_.parameters[parameter], image, channel_plane));
  };
  texels_.select(image, channel_plane);
  size_ = pass_.geometry_of(image).source.size;
  for (int channel = 0; channel < blend_.channels; ++channel)
    blend_.fill[channel] = number(gather_.fill[channel]);
  if (gather_.cubic_a) rule_.cubic_a = number(*gather_.cubic_a);
  if (gather_.ignore) blend_.ignored = number(*gather_.ignore);
}

Channels TapSampler::sample(const Channels& coordinates, int count) {
  count_from(-1, 0, unfilled_, count);
  for (int axis = 0; axis < rank_; ++axis) {
    TapRule rule = rule_;
    if (axis == 0 && rule.wraps) rule.border = Border::repeat;
    find_taps(rule, static_cast<std::int32_t>(size_[axis]), coordinates[axis], axes_[axis],
              unfilled_, count);
  }
  if (gather_.layered) {
    const auto layers = static_cast<std::int32_t>(pass_.source.texture.extent.batch);
    find_taps({.integer = true}, layers, coordinates[rank_], layers_, unfilled_, count);
  }

  Channels values = read_only(blend_.sums);
  const bool reads =
      std::any_of(unfilled_, unfilled_ + count, [](std::int32_t mask) { return mask != 0; });
  for (int channel = 0; channel < blend_.channels && rule_.taps > 1; ++channel) {
    fill_row(0, blend_.sums[channel], count);
    if (blend_.ignores) fill_row(0, blend_.totals[channel], count);
  }
  for (int z = 0; reads && z < (rank_ > 2 ? rule_.taps : 1); ++z) {
    for (int y = 0; y < (rank_ > 1 ? rule_.taps : 1); ++y) {
      for (int x = 0; x < rule_.taps; ++x) {
        const Channels texels = texels_.read(
            {axes_[0].index[x], axes_[1].index[y], axes_[2].index[z], layers_.index[0]}, count);
        if (rule_.taps == 1) {
          values = texels;
        } else {
          add_tap(blend_, {axes_, {x, y, z}, texels}, count);
        }
      }
    }
  }
  finish_blend(blend_, values, unfilled_, count);
  return read_only(blend_.sums);
}

bool TapSumSampler::takes(const plan::Pass& pass) {
  const auto& gather = std::get<plan::Gather>(pass.taps);
  return may_sum_taps(pass) && (!gather.ignore || gather.filter == Filter::nearest);
}

TapSumSampler::TapSumSampler(const plan::Pass& pass, const plan::Binding& binding, Arena& arena)
    : pass_(pass),
      binding_(binding),
      layered_(std::get<plan::Gather>(pass.taps).layered),
      may_have_cells_((pass.source.type == Type::uint8 || pass.source.type == Type::uint16) &&
                      pass.source.channels == 1 && has_small_coordinates(pass)),
      offsets_(take_row<std::int32_t>(arena, max_run + fetch_distance)),
      spare_(take_row(arena)),
      results_(take_channels(arena, pass.source.channels)) {
  const int taps = plan::taps_of(std::get<plan::Gather>(pass.taps).filter);
  for (int axis = 1; axis < rank_of(pass); ++axis) spans_ *= taps;
  weights_ = arena.take<float>(std::int64_t{spans_} * taps * weight_stride);
}

bool TapSumSampler::select(const TapRule& rule, std::int64_t image, std::int64_t channel_plane) {
  const Pixels pixels(plan::surface_of(source_view(pass_, binding_, image), pass_.source),
                      layered_ ? 0 : binding_.source_image(pass_, image), channel_plane);
  sum_ = TapSum::find(pass_.source.type, shape_of(pixels, pass_.source.type, pass_.source.channels),
                      rule.taps);
  if (!sum_) return false;
  has_cells_ = may_have_cells_ && rule.taps == 2 && pixels.strides[0] == size_of(pass_.source.type);
  const auto grid =
      find_grid(pass_, binding_, image, rule,
                has_cells_ ? cell_reach - size_of(pass_.source.type) : sum_->overhang());
  if (!grid) return false;
  grid_ = *grid;
  planar_sum_ = pixels.strides[0] == size_of(pass_.source.type)
                    ? find_planar_sum(pass_.source.type, rule.taps, grid_.rank)
                    : nullptr;
  plane_stride_ = pixels.channel;
  if (planar_sum_ != nullptr) grid_.weights = SpanWeights::by_axis;
  for (int span = 0; span < spans_; ++span)
    steps_[span] = pixels.offset({0, span % rule.taps, span / rule.taps});
  base_ = pixels.at(pass_.geometry_of(image).source.origin);
  return true;
}

const MutableChannels& TapSumSampler::sample(const Channels& coordinates, RunSet& misses, int count,
                                             const std::optional<SpanLookahead>& lookahead) {
  if (has_cells_) {
    sample_cells(grid_, base_, coordinates,
                 lookahead ? lookahead->ahead : Lookahead{2 * std::int64_t{grid_.strides[1]}},
                 results_[0], misses, count);
    return results_;
  }
  find_spans(grid_, coordinates, offsets_, weights_, misses, count);
  const std::span steps(steps_.data(), static_cast<std::size_t>(spans_));
  Spans spans{base_, offsets_, steps, weights_, weight_stride, true, lookahead};
  for (int plane = 0; planar_sum_ != nullptr && plane < pass_.source.channels; ++plane) {
    spans.base = base_ + plane * plane_stride_;
    planar_sum_(spans, results_[plane], misses, count);
  }
  if (planar_sum_ == nullptr && sum_) (*sum_)(spans, results_, spare_, count);
  return results_;
}

bool YuvSampler::takes(const plan::Pass& pass) {
  const auto& gather = std::get<plan::Gather>(pass.taps);
  return has_plain_yuv(pass) && gather.filter == Filter::linear && !gather.layered &&
         !gather.ignore;
}

YuvSampler::YuvSampler(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : code_(code), binding_(binding), results_(take_channels(arena, 3)) {}

bool YuvSampler::select(std::int64_t image) {
  const plan::Pass& pass = code_.pass;
  const YuvPlanes yuv(pass, binding_, image);
  const Extent& extent = source_view(pass, binding_, image).description().extent;
  if (std::max(extent.width, extent.height) > max_span_axis) return false;
  const auto& [origin, size] = pass.geometry_of(image).source;
  const int sample = size_of(pass.source.type);
  grid_ = {.is_paired = yuv.chroma_is_paired(),
           .row_shift = yuv.row_shift,
           .origin = {static_cast<std::int32_t>(origin[0]), static_cast<std::int32_t>(origin[1])},
           .lengths = {static_cast<std::int32_t>(size[0]), static_cast<std::int32_t>(size[1])}};
  std::array<Pixels, 3> planes = {yuv.luma, yuv.chroma[0], yuv.chroma[1]};
  if (grid_.is_paired) {
    const auto apart = static_cast<int>(yuv.chroma[0].channel);
    grid_.places = {std::max(-apart, 0), std::max(apart, 0)};
    if (apart < 0) planes[1] = planes[2];
  }
  for (int index = 0; index < 3; ++index) {
    const Pixels& plane = planes[index];
    const plan::Int3 lengths = index == 0 ? plan::Int3{extent.width, extent.height, 1}
                                          : plan::Int3{yuv.last_x + 1, yuv.last_y + 1, 1};
    const std::int64_t least = plane.lowest(lengths);
    const std::int64_t greatest = plane.highest(lengths) + sample - 16;
    if (plane.strides[0] < 1 || plane.strides[0] > 4 || least > greatest ||
        greatest - least > std::numeric_limits<std::int32_t>::max() - 16) {
      return false;
    }
    grid_.planes[index] = {plane.data, static_cast<std::int32_t>(plane.strides[0]),
                           static_cast<std::int32_t>(plane.strides[1]),
                           static_cast<std::int32_t>(least), static_cast<std::int32_t>(greatest)};
  }
  return true;
}

Bounds YuvSampler::bounds() const {
  const auto& gather = std::get<plan::Gather>(code_.pass.taps);
  return {2, gather.border, 2, {grid_.lengths[0], grid_.lengths[1]}, gather.wraps};
}

const MutableChannels& YuvSampler::sample(const Channels& coordinates, RunSet& misses, int count) {
  if (code_.yuv) sample_yuv(*code_.yuv, grid_, coordinates, results_, misses, count);
  return results_;
}

Sampler::Sampler(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : channels_(code.pass.tap_channels()),
      taps_(code, binding, arena),
      folded_(take_channels(arena, rank_of(code.pass))),
      fills_(take_channels(arena, channels_)),
      missed_coordinates_(take_channels(
          arena,
          static_cast<int>(std::get<plan::Gather>(code.pass.taps).coordinates.outputs.size()))) {
  if (code.shortcut == Shortcut::tap_sums && TapSumSampler::takes(code.pass))
    spans_.emplace(code.pass, binding, arena);
  if (code.shortcut == Shortcut::yuv) yuv_.emplace(code, binding, arena);
}

void Sampler::select(std::int64_t image, std::int64_t channel_plane) {
  taps_.select(image, channel_plane);
  for (int channel = 0; channel < channels_; ++channel)
    fill_row(taps_.fill(channel), fills_[channel], max_run);
  is_quick_ =
      spans_ ? spans_->select(taps_.rule(), image, channel_plane) : yuv_ && yuv_->select(image);
  if (is_quick_) bounds_ = spans_ ? spans_->bounds() : yuv_->bounds();
}

Channels Sampler::sample(const Channels& coordinates, int count,
                         const std::optional<SpanLookahead>& lookahead, bool is_straight) {
  if (!is_quick_) return taps_.sample(coordinates, count);
  bounds_.has_straight_runs = is_straight;
  EdgeSplit split = split_edges(bounds_, coordinates, folded_, count);
  RunSet& misses = split.misses;
  if (split.fills.size() == count) return fills();
  if (misses.size() == count) return taps_.sample(coordinates, count);

  const MutableChannels& results = spans_
                                       ? spans_->sample(split.coordinates, misses, count, lookahead)
                                       : yuv_->sample(split.coordinates, misses, count);
  split.fills.for_each_range([&](int first, int length) {
    for (int channel = 0; channel < channels_; ++channel)
      std::copy_n(fills_[channel], length, results[channel] + first);
  });
  if (misses.is_empty()) return read_only(results);
  Channels found = taps_.sample(misses.pick(coordinates, missed_coordinates_), misses.size());
  misses.for_each_range([&](int first, int length) {
    for (int channel = 0; channel < channels_; ++channel)
      std::copy_n(found[channel], length, results[channel] + first);
    found = advanced(found, length);
  });
  return read_only(results);
}

}  // namespace texloom::cpu

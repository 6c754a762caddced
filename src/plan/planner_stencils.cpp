// How a stencil takes its place in a pass, or in one for each of its axes.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>

#include "core/names.h"
#include "core/samples.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

/// The prefilter of a cubic B-spline weighs a texel by this to the power of its distance.
constexpr double spline_pole = std::numbers::sqrt3 - 2;
/// Further away, that is less than float32 can tell.
constexpr std::int64_t spline_reach = 12;

/// The part of a separable stencil from axis `first` up to `end`.
Stencil part_of(Stencil stencil, std::size_t first, std::size_t end) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (axis >= first && axis < end) continue;
    stencil.window[axis] = 1;
    stencil.margin[axis] = 0;
  }
  return stencil;
}

std::vector<Stencil> parts_of(const Stencil& stencil, bool splits_plane) {
  if (!stencil.is_separable() || volume(stencil.window) == 1) return {stencil};
  std::vector<Stencil> parts = {part_of(stencil, 0, splits_plane ? 1 : 2), part_of(stencil, 2, 3)};
  if (splits_plane) parts.insert(parts.begin() + 1, part_of(stencil, 1, 2));
  std::erase_if(parts, [](const Stencil& part) { return volume(part.window) == 1; });
  return parts;
}

std::vector<Int3> widened_sizes(const Binder& binder, const Int3& margin) {
  std::vector<Int3> sizes = binder.sizes();
  for (Int3& size : sizes) {
    for (std::size_t axis = 0; axis < 3; ++axis) size[axis] += 2 * margin[axis];
  }
  return sizes;
}

}  // namespace

void Planner::stencil(Stencil stencil, const Numbers& fill, std::string_view label,
                      const Channels& weights) {
  (void)values();
  cut_boxes();
  const ChannelNumbers pixel_fill = per_channel("fill", fill);
  const bool has_fill = stencil.border == Border::constant;
  auto* rank = std::get_if<RankReducer>(&stencil.reducer);
  enter_filter({.values = rank == nullptr || stencil.ignore || rank->threshold,
                .unscaled = rank != nullptr,
                .fill = has_fill ? &pixel_fill : nullptr,
                .unshifted = std::holds_alternative<WeightedSum>(stencil.reducer)});
  if (rank != nullptr && rank->threshold && format_.encoding != Encoding::plain) {
    rank->threshold = tap_number(*rank->threshold);
  }
  const bool is_long = std::max(stencil.window[0], stencil.window[1]) > longest_joint_window;
  add_stencils(parts_of(stencil, options_.has_device && is_long), pixel_fill, label, weights);
}

void Planner::reduce_blocks(Stencil stencil, const Rule<std::vector<Int3>>& sizes) {
  const Reduce reduce = std::get<BlockReducer>(stencil.reducer).reduce;
  if (reduce != Reduce::mode) (void)values();
  cut_boxes();
  enter_filter({.values = stencil.ignore && is_arithmetic(format_.type), .unscaled = true});
  const Int3 block = stencil.window;
  add_stencil(std::move(stencil), {}, name_of(reduce));
  bind([sizes](Binder& binder) { binder.set_results(sizes(binder)); });
  trace_resize({.filter = Filter::area, .block = block});
  blank_absent_images({});
}

// Nothing is rounded between the parts.
void Planner::add_stencils(const std::vector<Stencil>& parts, const ChannelNumbers& fill,
                           std::string_view label, const Channels& weights) {
  for (const Stencil& part : parts) {
    if (&part != &parts.front()) close_pass();
    add_stencil(part, fill, label);
    draft_.weights = weights;
    if (part.margin == Int3{}) continue;
    bind([margin = part.margin](Binder& binder) {
      binder.set_results(widened_sizes(binder, margin));
    });
  }
}

void Planner::add_stencil(Stencil stencil, const ChannelNumbers& fill, std::string_view label) {
  const bool is_block = std::holds_alternative<BlockReducer>(stencil.reducer);
  const bool picks = is_block || stencil.rank() != nullptr;
  const ChannelNumbers tap_fill =
      in_tap_units(stencil.border == Border::constant ? fill : ChannelNumbers(pixel_.size()))
          .value_or(ChannelNumbers());
  const std::size_t planes = has_channel_planes() ? static_cast<std::size_t>(channel_count_) : 1;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (const ir::PerImage& channel : tap_fill) {
      stencil.fill.push_back(stored_value(channel[plane], picks ? draft_.tap_type : Type::float32));
    }
  }
  if (stencil.ignore) stencil.ignore = tap_number(*stencil.ignore);
  if (picks) mark_exact_taps();
  if (!picks) admit_any_taps();
  const auto lengths = std::span(stencil.window).first(layout_.spatial_rank());
  draft_.labels.taps =
      fmt::format("{} {}{}{}{}{}", label, fmt::join(lengths, "x"),
                  stencil.footprint.empty() ? "" : " footprint",
                  is_block ? " blocks" : fmt::format(", {} border", name_of(stencil.border)),
                  stencil.ignore ? ", ignore" : "", stencil.threshold() ? ", threshold" : "");
  draft_.taps = std::move(stencil);
}

// Under a periodic border the coefficients repeat as the texels do. Under the others they settle
// within the prefilter's reach, so they are kept that far beyond the edge.
Int3 Planner::add_prefilter(const Gather& gather, const ChannelNumbers& fill) {
  const bool has_margin = gather.border == Border::constant || gather.border == Border::clamp;
  Stencil stencil{.border = gather.border, .reducer = SeparableMean()};
  for (int axis = 0; axis < layout_.spatial_rank(); ++axis) {
    stencil.window[axis] = 2 * spline_reach + 1;
    if (has_margin && !(gather.wraps && axis == 0)) stencil.margin[axis] = spline_reach;
  }
  std::vector<Stencil> parts = parts_of(stencil, gather.wraps);
  if (gather.wraps) parts[0].border = Border::repeat;

  const ir::Value distance = abs(ir::input(0));
  const ir::Value sign = 1 - 4 * (distance * 0.5 - floor(distance * 0.5));
  const ir::Value weight = sign * exp(distance * std::log(-spline_pole));
  enter_filter({.values = true, .fill = &fill});
  add_stencils(parts, fill, "spline prefilter", {weight, weight, weight});
  close_pass();
  bind([margin = stencil.margin](Binder& binder) { binder.hide_margin(margin); });
  return stencil.margin;
}

}  // namespace texloom::plan

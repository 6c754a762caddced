// How a filter takes its place in a pass: what runs before its taps, and what after.

#include <algorithm>
#include <cmath>

#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

using ir::Op;
using ir::PerImage;
using ir::Value;

bool same_number(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

bool same_numbers(const PerImage& a, const PerImage& b) {
  return std::equal(a.values.begin(), a.values.end(), b.values.begin(), b.values.end(),
                    same_number);
}

bool all_fit(const ChannelNumbers& numbers, Type type) {
  return std::all_of(numbers.begin(), numbers.end(), [&](const PerImage& channel) {
    return std::all_of(channel.values.begin(), channel.values.end(),
                       [&](double value) { return same_number(stored_value(value, type), value); });
  });
}

PerImage by_channel_plane(const std::vector<double>& values) {
  return {ir::Varies::by_channel_plane, values};
}

Channels retyped(const Channels& channels, Type fits) {
  return substitute(channels, [&](const ir::Node& node) -> std::optional<Value> {
    if (node.op != Op::input) return std::nullopt;
    return ir::input(static_cast<int>(node.immediate), ir::Kind::f32, fits);
  });
}

/// `Gather::slope`, from nine places in each of the first images.
Position largest_slope(const TraceStep& traced, const std::vector<Int3>& sizes,
                       std::int64_t batch) {
  Position slope{0, 0};
  for (std::int64_t index = 0; index < std::min<std::int64_t>(batch, 64); ++index) {
    const Int3& size = of_image(sizes, index);
    for (const double across : {0.1, 0.5, 0.9}) {
      for (const double down : {0.1, 0.5, 0.9}) {
        const Position at{across * static_cast<double>(size[0]),
                          down * static_cast<double>(size[1])};
        const std::optional<Position> here = traced.curve(index, at);
        const std::optional<Position> next = traced.curve(index, {at[0] + 1, at[1]});
        for (std::size_t axis = 0; here && next && axis < 2; ++axis) {
          slope[axis] = std::fmax(slope[axis], std::fabs((*next)[axis] - (*here)[axis]));
        }
      }
    }
  }
  return slope;
}

}  // namespace

// A filter commutes with a shuffle or an affine map of the channels. Those stay after the taps,
// where they run once a pixel and leave the taps on stored numbers. Anything else becomes `decode`.
void Planner::enter_filter(const Needs& needs) {
  bind([](const Binder& binder) { binder.filtered_sizes(); });
  round();
  // Integers wider than a float32's digits stay exact only in a pass that does nothing but move.
  const bool must_only_move = !holds(Type::float32, format_.type) && !draft_.labels.ops.empty();
  if (draft_.has_taps() || draft_.mirrors() || must_only_move) close_pass();
  if (needs.values) {
    const Channels decoded = values();
    if (format_.encoding == Encoding::srgb) {
      pixel_ = decoded;
      pixel_holds_codes_ = false;
    } else if (format_.encoding == Encoding::snorm) {
      for (Value& channel : pixel_) channel = max(channel, -highest(format_.type));
      snorm_is_filtered_ = true;
    }
  }

  const auto commutes = [&](const Value& channel) {
    if (needs.unscaled) return channel->op == Op::input;
    const std::optional<AffineChannel> line = as_affine(channel);
    return line && (!needs.unshifted || by_channel_plane(line->offset).is(0));
  };
  // A filter that ranks rounds its fill to the taps' type, which must then be the step's own.
  const bool keeps_fill =
      needs.fill == nullptr ||
      (in_tap_units(*needs.fill) && (!needs.unscaled || draft_.tap_type == format_.type ||
                                     all_fit(in_pixel_units(*needs.fill), draft_.tap_type)));
  if (!std::all_of(pixel_.begin(), pixel_.end(), commutes) || !keeps_fill) {
    draft_.decode = pixel_;
    draft_.labels.decode = std::exchange(draft_.labels.ops, {});
    if (draft_.labels.decode.empty()) draft_.labels.decode = {format_.name()};
    draft_.tap_type = pixel_holds_codes_ ? format_.type : Type::float32;
    for (int channel = 0; channel < std::ssize(pixel_); ++channel)
      pixel_[channel] = ir::input(channel);
  }
  // Bytes that were widened before a blend are owed the accuracy of the wider type.
  if (needs.values && !needs.unscaled && size_of(format_.type) > 1) draft_.tap_type = Type::float32;
  admit_any_taps();
}

// The taps give numbers of their type, so rounding them to it can be left out.
void Planner::mark_exact_taps() { pixel_ = retyped(pixel_, draft_.tap_type); }

void Planner::admit_any_taps() { pixel_ = retyped(pixel_, Type::float32); }

// A fill such as 0.5 among integers undoes that.
void Planner::admit_to_taps(const ChannelNumbers& fill) {
  if (is_arithmetic(draft_.tap_type) && !all_fit(fill, draft_.tap_type)) admit_any_taps();
}

ChannelNumbers Planner::in_pixel_units(const ChannelNumbers& values) const {
  if (!pixel_holds_codes_) return values;
  ChannelNumbers codes = values;
  for (int channel = 0; channel < std::ssize(codes); ++channel) {
    for (double& value : codes[channel].values) value = encode(value, format_, channel);
  }
  return codes;
}

// An offset is not undone: a fill of 0 would come back as a rounding error.
std::optional<ChannelNumbers> Planner::in_tap_units(const ChannelNumbers& values) const {
  const ChannelNumbers wanted = in_pixel_units(values);
  const std::size_t tap_channels = draft_.decode ? draft_.decode->size() : draft_.source_channels();
  ChannelNumbers taps(tap_channels);
  std::vector<bool> known(tap_channels);
  for (std::size_t index = 0; index < pixel_.size(); ++index) {
    const std::optional<AffineChannel> channel = as_affine(pixel_[index]);
    if (!channel) return std::nullopt;
    if (channel->input < 0) {
      if (same_numbers(by_channel_plane(channel->offset), wanted[index])) continue;
      return std::nullopt;
    }
    const bool is_plain_scale =
        by_channel_plane(channel->offset).is(0) &&
        std::all_of(channel->scale.begin(), channel->scale.end(),
                    [](double scale) { return std::isnormal(static_cast<float>(scale)); });
    if (!is_plain_scale) return std::nullopt;
    const PerImage tap = combine(wanted[index], by_channel_plane(channel->scale),
                                 [](double a, double b) { return a / b; });
    if (known[channel->input] && !same_numbers(taps[channel->input], tap)) return std::nullopt;
    taps[channel->input] = tap;
    known[channel->input] = true;
  }
  return taps;
}

// For taps that are not scaled. A value such as 51 / 255 names a code, though it misses it
// slightly.
double Planner::tap_number(double value) const {
  if (!pixel_holds_codes_ || format_.encoding == Encoding::plain) {
    return is_float(format_.type) ? stored_value(value, format_.type) : value;
  }
  const double code = value * highest(format_.type);
  return std::fabs(code - std::nearbyint(code)) <= 2e-7 * std::fabs(code) ? std::nearbyint(code)
                                                                          : code;
}

Lookup Planner::enter_look_up(Lookup lookup) {
  cut_boxes();
  const bool blends = lookup.gather.filter != Filter::nearest || !lookup.samples.empty();
  // The nearest tap is its own result, whether or not it is ignored.
  if (!blends) lookup.ignore.reset();
  lookup.given_fill = lookup.fill;
  const ChannelNumbers* fill = lookup.fill.empty() ? nullptr : &lookup.given_fill;
  if (lookup.gather.filter == Filter::spline) {
    lookup.margin = add_prefilter(lookup.gather, lookup.given_fill);
  } else {
    // The taps may lie anywhere, and in another image of the batch.
    if (draft_.reads_images) {
      round();
      close_pass();
    }
    enter_filter({.values = blends, .unscaled = lookup.ignore.has_value(), .fill = fill});
  }
  if (fill != nullptr) lookup.fill = in_tap_units(*fill).value_or(ChannelNumbers());
  lookup.fill.resize(draft_.decode ? draft_.decode->size() : draft_.source_channels());
  if (lookup.ignore) lookup.ignore = tap_number(*lookup.ignore);
  if (!blends) mark_exact_taps();
  admit_to_taps(lookup.fill);
  return lookup;
}

void Planner::look_up(Lookup lookup, const Rule<std::vector<Int3>>& sizes,
                      const Rule<TraceStep>& traced, std::string label) {
  Gather& gather = lookup.gather;
  if (traced && !gather.slope) {
    const TraceStep step = example(traced);
    gather.slope =
        step.unknown.empty() ? largest_slope(step, example(sizes), binder_.batch()) : any_slope;
  }
  const double margin = taps_of(gather.filter) / 2.0 - 1;
  bind([=, wraps = gather.wraps](Binder& binder) {
    binder.trace([&] {
      TraceStep step = traced ? traced(binder) : TraceStep();
      step.margin = margin;
      step.wraps = wraps;
      return step;
    });
    binder.set_results(sizes(binder));
  });
  const ChannelNumbers fill = lookup.given_fill;
  add_lookup(std::move(lookup), std::move(label));
  blank_absent_images(fill);
}

void Planner::add_lookup(Lookup lookup, std::string label) {
  const Gather& gather = lookup.gather;
  if (lookup.margin != Int3{}) {
    lookup.coordinates = [inner = lookup.coordinates, before = lookup.margin,
                          rank = layout_.spatial_rank()](const Channels& results) {
      Channels at = inner(results);
      for (int axis = 0; axis < rank; ++axis)
        at[axis] = at[axis] + static_cast<double>(before[axis]);
      return at;
    };
  }
  draft_.labels.coordinates = {std::move(label)};
  draft_.labels.taps =
      fmt::format("{}, {} border{}{}", name_of(gather.filter), name_of(gather.border),
                  lookup.ignore ? ", ignore" : "", lookup.samples.empty() ? "" : ", antialias");
  may_compose_ = lookup.composes && gather.filter != Filter::spline;
  joins_planes_ |= !lookup.lists.empty() || !lookup.samples.empty();
  draft_.taps = std::move(lookup);
}

void Planner::skip_look_up(const Rule<TraceStep>& traced) {
  round();
  bind([traced](Binder& binder) { binder.trace([&] { return traced(binder); }); });
}

}  // namespace texloom::plan

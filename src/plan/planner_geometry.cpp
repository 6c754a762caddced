// Crops, flips and resizes: where they fold into the open pass, and where they need their own.

#include <algorithm>

#include "core/names.h"
#include "core/refuse.h"
#include "plan/planner.h"

namespace texloom::plan {
namespace {

using ir::Value;

/// A row of three numbers for each image: `number(n, m)` for each axis of the last resize.
template <class Number>
Rule<std::vector<double>> of_resized_axes(Number number) {
  return [number](const Binder& binder) {
    const std::vector<Geometry>& images = binder.geometry();
    return for_images(3 * images.size(), [&](auto i) {
      return number(of_image(binder.former_sizes(), i / 3)[i % 3],
                    images[i / 3].placement.size[i % 3]);
    });
  };
}

/// Likewise, for a member of `Geometry::placement`.
Rule<std::vector<double>> of_placement(Int3 Region::*member) {
  return [member](const Binder& binder) {
    const std::vector<Geometry>& images = binder.geometry();
    return for_images(3 * images.size(),
                      [&](auto i) { return (images[i / 3].placement.*member)[i % 3]; });
  };
}

/// From the results of the last resize to where they read.
Positions resized_positions(Planner& planner, const Resampling& resampling) {
  const auto numbers = [&](auto number, ir::Kind kind = ir::Kind::f32) {
    return planner.size_numbers(3, of_resized_axes(number), kind);
  };
  Channels positions;
  if (resampling.filter == Filter::nearest) {
    const Channels from = numbers([](auto n, auto) { return n; }, ir::Kind::i32);
    const Channels to = numbers([](auto, auto m) { return m; }, ir::Kind::i32);
    for (int axis = 0; axis < 3; ++axis) {
      positions.push_back(to_float(
          nearest_of(resampling.align, from[axis], to[axis], ir::position(axis), ir::integer(1))));
    }
    return [positions](const Channels&) { return positions; };
  }
  const Channels scale = numbers([=](auto n, auto m) { return axis_map(resampling, n, m).scale; });
  const Channels shift = numbers([=](auto n, auto m) { return axis_map(resampling, n, m).offset; });
  const Channels last = numbers([](auto n, auto) { return n - 1; });
  return [=](Channels at) {
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = min(max(fma(at[axis], scale[axis], shift[axis]), 0), last[axis]);
    return at;
  };
}

/// The same for boxes of that size, which only the kernel may know.
Positions resized_positions(Planner& planner, Align align, const std::array<Value, 2>& size) {
  return [=, last = planner.last_indices()](Channels at) {
    for (int axis = 0; axis < 2; ++axis) {
      at[axis] =
          min(max(position_of(align, size[axis], last[axis] + 1, at[axis]), 0), size[axis] - 1);
    }
    return at;
  };
}

TraceStep resize_step(const Binder& binder, const Resampling& resampling) {
  TraceStep traced{.source = binder.former_sizes()};
  for (std::int64_t image = 0; image < std::ssize(binder.geometry()); ++image) {
    const Region& placement = binder.geometry()[image].placement;
    std::array<AxisMap, 2>& axes = traced.axes.emplace_back();
    for (std::size_t axis = 0; axis < 2; ++axis) {
      axes[axis] = axis_map(resampling, of_image(traced.source, image)[axis], placement.size[axis]);
      if (resampling.block) {
        const auto block = static_cast<double>((*resampling.block)[axis]);
        axes[axis] = {block, (block - 1) / 2};
      }
      axes[axis].offset -= axes[axis].scale * static_cast<double>(placement.origin[axis]);
    }
    traced.placement.push_back(placement);
  }
  return traced;
}

/// Whether `holds(n, m)` for every axis of the last resize.
template <class Holds>
bool all_resized_axes(const Binder& binder, Holds holds) {
  return std::ranges::min(of_resized_axes(holds)(binder)) != 0;
}

bool uses_position(const Channels& pixel) {
  bool found = false;
  substitute(pixel, [&](const ir::Node& node) -> std::optional<Value> {
    found = found || node.op == ir::Op::position;
    return std::nullopt;
  });
  return found;
}

}  // namespace

void Planner::crop(const Rule<std::vector<Region>>& regions) {
  read_boxes_on_host();
  if (draft_.mirrors()) close_pass();
  if (uses_position(pixel_)) {
    // Expressions of the position keep counting from the corner that they were written for.
    const auto origins = [regions](const Binder& binder) {
      const std::vector<Region> all = regions(binder);
      return for_images(3 * all.size(), [&](auto i) { return all[i / 3].origin[i % 3]; });
    };
    const Channels origin = size_numbers(3, origins, ir::Kind::i32);
    pixel_ = substitute(pixel_, [&](const ir::Node& node) -> std::optional<Value> {
      if (node.op != ir::Op::position) return std::nullopt;
      return ir::position(static_cast<int>(node.immediate)) + origin[node.immediate];
    });
  }
  draft_.crops_results = draft_.has_taps();
  draft_.crops_source = true;
  bind([regions, has_taps = draft_.has_taps()](Binder& binder) {
    binder.crop(regions(binder), has_taps);
  });
  blank_absent_images({});
}

void Planner::flip(const std::array<std::optional<Value>, 3>& flags,
                   const Rule<TraceStep>& traced) {
  bind([traced](Binder& binder) { binder.trace([&] { return traced(binder); }); });
  joins_cosited_planes_ = true;
  if (!flags[0] && !flags[1] && !flags[2]) return;
  cut_boxes();
  if (may_compose_) {
    const Channels last = last_indices();
    move_lookup(lookup_origin(), [flags, last](Channels at) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (const std::optional<Value>& flag = flags[axis])
          at[axis] = select(*flag, last[axis] - at[axis], at[axis]);
      }
      return at;
    });
    bind([](Binder& binder) { binder.set_results(binder.sizes()); });
  } else {
    const auto is_taken = [&](std::size_t axis) { return flags[axis] && draft_.mirror[axis]; };
    if (is_taken(0) || is_taken(1) || is_taken(2)) close_pass();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (flags[axis]) draft_.mirror[axis] = flags[axis];
    }
  }
  blank_absent_images({});
}

void Planner::resize(const Resampling& resampling, Resizes resizes) {
  joins_planes_ |= resampling.align != Align::center;
  joins_cosited_planes_ |= resampling.filter == Filter::area;
  const bool only_pads = !resizes.sizes;
  if (only_pads) resizes.sizes = &Binder::sizes;
  const bool keeps_size = !is_open_ && example([&](const Binder& binder) {
    const std::vector<Int3> sizes = binder.sizes();
    return collapsed(resizes.sizes(binder)) == sizes &&
           (!resizes.frames || sizes == collapsed(resizes.frames(binder)));
  });
  if (!resizes.is_stated || needs_tables(resampling)) read_boxes_on_host();
  if (composes(resampling)) {
    compose(resampling, resizes);
  } else if (keeps_size) {
    round();
  } else if (only_pads && takes_padding()) {
    bind([](Binder& binder) { binder.set_results(binder.sizes()); });
  } else if (resampling.filter == Filter::spline || resampling.ignore) {
    add_resizing_lookup(resampling, resizes);
  } else if (is_pillow_rgba(resampling)) {
    add_premultiplied(resampling, resizes);
  } else {
    add_separable(resampling, resizes);
  }
  may_compose_ = false;
  if (boxes_ && boxes_->size) sizes_vary_ = boxes_->sizes_varied;
  boxes_.reset();
  if (resizes.frames && !keeps_size) add_padding(resizes);
  blank_absent_images(per_channel("fill", resizes.fill));
  if (resampling.like) round();
  if (!keeps_size) trace_resize(resampling);
}

void Planner::trace_resize(const Resampling& resampling) {
  bind([=](Binder& binder) { binder.trace([&] { return resize_step(binder, resampling); }); });
}

bool Planner::composes(const Resampling& resampling) const {
  const auto* lookup = std::get_if<Lookup>(&draft_.taps);
  return may_compose_ && lookup != nullptr && lookup->gather.filter == resampling.filter &&
         (resampling.filter != Filter::cubic || lookup->cubic_a == resampling.cubic_a) &&
         !resampling.antialias && !resampling.like && !resampling.ignore;
}

// Whether the taps' whole result is the image, and nothing has counted positions in it.
bool Planner::takes_padding() const {
  const auto* lookup = std::get_if<Lookup>(&draft_.taps);
  return (lookup != nullptr ? lookup->composes : std::holds_alternative<Separable>(draft_.taps)) &&
         !draft_.crops_results && draft_.padding.empty() && !draft_.mirrors() && !boxes_ &&
         !uses_position(pixel_);
}

// Where the present image starts among the lookup's results, after any crops.
Channels Planner::lookup_origin() { return size_numbers(3, of_placement(&Region::origin)); }

// `positions` lead from new results to pixels of the image that had that origin.
void Planner::move_lookup(const Channels& origin, Positions positions) {
  auto& lookup = std::get<Lookup>(draft_.taps);
  lookup.coordinates = [before = std::move(lookup.coordinates), origin,
                        positions = std::move(positions)](const Channels& results) {
    Channels at = positions(results);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const bool is_cropped = !origin[axis]->is_known() || !origin[axis]->number.is(0);
      if (is_cropped) at[axis] = at[axis] - origin[axis];
    }
    return before(at);
  };
  draft_.labels.coordinates.emplace(draft_.labels.coordinates.begin(), step_);
}

// Nothing composes after it, so its results are those of the pass.
void Planner::compose(const Resampling& resampling, const Resizes& resizes) {
  if (resampling.filter == Filter::nearest) read_boxes_on_host();
  const std::optional<std::array<Value, 2>> box = boxes_ ? boxes_->size : std::nullopt;
  if (box) sizes_vary_ = boxes_->sizes_varied;
  const Channels origin = box ? Channels(3) : lookup_origin();
  bind([sizes = resizes.sizes](Binder& binder) { binder.set_results(sizes(binder)); });
  move_lookup(origin, box ? resized_positions(*this, resampling.align, *box)
                          : resized_positions(*this, resampling));
  if (std::optional<Position>& slope = std::get<Lookup>(draft_.taps).gather.slope) {
    const double scale =
        axis_map(resampling, binder_.former_sizes()[0][0], binder_.sizes()[0][0]).scale;
    slope = boxes_ ? Position{any_slope[0], (*slope)[1]}
                   : Position{scale * (*slope)[0], scale * (*slope)[1]};
  }
}

void Planner::add_separable(const Resampling& resampling, const Resizes& resizes) {
  if (boxes_ && boxes_->are_cut) cut_boxes();
  enter_filter({.values = resampling.filter != Filter::nearest});
  if (boxes_) draft_.box = box_edges();
  bind([sizes = resizes.sizes](Binder& binder) {
    binder.set_results(sizes(binder));
    all_resized_axes(binder, [&](std::int64_t n, std::int64_t m) {
      if (std::max(n, m) <= max_resized_length) return true;
      refuse(binder.subject(), "an axis may have up to {} texels, got {} to {}", max_resized_length,
             n, m);
    });
  });

  Separable separable{.resampling = resampling, .factor = boxes_ ? 0 : resampling.factor};
  separable.nearest = is_open_ ? resampling.filter == Filter::nearest
                               : all_resized_axes(binder_, [&](std::int64_t n, std::int64_t m) {
                                   return has_single_taps(resampling, n, m);
                                 });
  separable.rounds_each_axis = !separable.nearest && resampling.like == Like::pillow &&
                               format_.type == Type::uint8 && pixel_holds_codes_;
  if (separable.nearest || separable.rounds_each_axis) mark_exact_taps();
  draft_.labels.taps = fmt::format(
      "{}{}{}{}", name_of(resampling.filter), resampling.antialias ? ", antialias" : "",
      resampling.like ? ", like " : "", resampling.like ? name_of(*resampling.like) : "");
  if (boxes_) draft_.labels.coordinates = {"boxes"};
  draft_.taps = std::move(separable);
}

void Planner::add_resizing_lookup(const Resampling& resampling, const Resizes& resizes) {
  Lookup lookup = enter_look_up(
      {.gather = {.filter = resampling.filter, .border = Border::clamp, .slope = any_slope},
       .fill = per_channel("fill", 0),
       .ignore = resampling.ignore});
  bind([sizes = resizes.sizes](Binder& binder) { binder.set_results(sizes(binder)); });
  const Channels from = size_numbers(3, of_resized_axes([](auto n, auto) { return n; }));
  const Channels to = size_numbers(3, of_resized_axes([](auto, auto m) { return m; }));
  lookup.coordinates = [from, to, align = resampling.align,
                        rank = layout_.spatial_rank()](Channels at) {
    at.resize(rank);
    for (int axis = 0; axis < rank; ++axis)
      at[axis] = position_of(align, from[axis], to[axis], at[axis]);
    return at;
  };
  add_lookup(std::move(lookup), "resize");
}

bool Planner::is_pillow_rgba(const Resampling& resampling) const {
  return resampling.like == Like::pillow && resampling.filter != Filter::nearest &&
         format_.type == Type::uint8 && format_.encoding != Encoding::srgb &&
         (format_.order == Order::rgba || format_.order == Order::bgra);
}

// Pillow weights colours by alpha in 8 bits, except in an image that keeps its size.
void Planner::add_premultiplied(const Resampling& resampling, const Resizes& resizes) {
  read_boxes_on_host();
  const Value is_resized = size_numbers(1, [new_sizes = resizes.sizes](const Binder& binder) {
    const std::vector<Int3> from = binder.sizes();
    const std::vector<Int3> to = new_sizes(binder);
    return for_images(std::max(from.size(), to.size()),
                      [&](auto i) { return of_image(from, i) != of_image(to, i); });
  })[0];
  const auto change_colours = [&](auto change) {
    round();
    const Value alpha = select(is_resized, pixel_[3], 255);
    for (int channel = 0; channel < 3; ++channel) pixel_[channel] = change(pixel_[channel], alpha);
    round();
    note_op();
  };
  change_colours(
      [](const Value& colour, const Value& alpha) { return colour * alpha * (1 / 255.0); });
  add_separable(resampling, resizes);
  // The half keeps a whole quotient whole on a device whose division is not exact.
  change_colours([](const Value& colour, const Value& alpha) {
    return select(alpha, floor(fma(colour, 255, 0.5) / alpha), colour);
  });
}

void Planner::add_padding(const Resizes& resizes) {
  const ChannelNumbers fill = per_channel("fill", resizes.fill);
  bind([frames = resizes.frames, anchor = resizes.anchor](Binder& binder) {
    binder.pad(frames(binder), anchor);
  });
  const auto is_padded = [](const Geometry& image) { return image.placement.size != image.target; };
  if (!is_open_ && std::ranges::none_of(binder_.geometry(), is_padded)) return;

  if (const std::optional<ChannelNumbers> padding = in_tap_units(fill)) {
    draft_.padding = *padding;
    admit_to_taps(*padding);
    return;
  }
  // No number under the taps gives this fill, so the ops choose it.
  draft_.padding.resize(draft_.decode ? draft_.decode->size() : draft_.source_channels());
  const Channels origin = size_numbers(3, of_placement(&Region::origin), ir::Kind::i32);
  const Channels length = size_numbers(3, of_placement(&Region::size));
  Value inside = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const Value d = to_float(ir::position(axis) - origin[axis]);
    inside = inside && d >= 0 && d < length[axis];
  }
  keep_or_fill(inside, fill);
}

void Planner::keep_or_fill(const Value& keeps, const ChannelNumbers& fill) {
  const ChannelNumbers pixel_fill = in_pixel_units(fill);
  for (std::size_t channel = 0; channel < pixel_.size(); ++channel) {
    pixel_[channel] = select(keeps, pixel_[channel], parameter(pixel_fill[channel]));
  }
  note_op();
}

}  // namespace texloom::plan

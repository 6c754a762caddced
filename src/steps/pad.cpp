#include <algorithm>

#include "core/arithmetic.h"
#include "steps/sampler.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

std::vector<plan::Int3> padded_sizes(const Pad& pad, const plan::Binder& binder) {
  std::vector<plan::Int3> sizes = binder.filtered_sizes();
  const Extent largest = plan::bounding_extent(sizes, 1);
  for (plan::Int3& size : sizes) {
    plan::Int3 padded = size;
    for (int axis = 0; pad.multiple && axis < binder.layout().spatial_rank(); ++axis) {
      padded[axis] = round_up(largest["whd"[axis]], *pad.multiple);
    }
    padded = binder.named_size(padded, pad.width, pad.height, pad.depth);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      constexpr std::array names = {"width", "height", "depth"};
      if ((padded[axis] >= size[axis] || binder.lacks_boxes()) &&
          padded[axis] <= plan::max_resized_length)
        continue;
      refuse("pad", "the {} must be from the image's {} to {}, got {}", names[axis], size[axis],
             plan::max_resized_length, padded[axis]);
    }
    size = padded;
  }
  return sizes;
}

/// Where each image lies in its padded one.
std::vector<plan::Region> placements(const Pad& pad, const plan::Binder& binder) {
  const std::vector<plan::Int3> sizes = binder.sizes();
  const std::vector<plan::Int3> padded = padded_sizes(pad, binder);
  std::vector<plan::Region> all;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    all.push_back(plan::anchored(sizes[i], padded[i], pad.anchor));
  }
  return all;
}

std::vector<double> origin_rows(const Pad& pad, const plan::Binder& binder) {
  const std::vector<plan::Region> all = placements(pad, binder);
  return plan::for_images(3 * all.size(), [&](auto i) { return all[i / 3].origin[i % 3]; });
}

plan::TraceStep pad_step(const Pad& pad, const plan::Binder& binder) {
  plan::TraceStep traced{.placement = placements(pad, binder)};
  for (const auto& [origin, size] : traced.placement) {
    traced.axes.push_back({plan::AxisMap{1, -static_cast<double>(origin[0])},
                           plan::AxisMap{1, -static_cast<double>(origin[1])}});
  }
  return traced;
}

}  // namespace

Declaration Pad::declare() {
  return {"pad",
          "Extend to given lengths, or to a multiple",
          {changing({"width", &width, "the output's width; kept if omitted", length}),
           changing({"height", &height, "the output's height; kept if omitted", length}),
           changing({"depth", &depth, "the output's depth; kept if omitted", length}),
           changing({"multiple", &multiple, "what the omitted lengths are rounded up to", length}),
           {"border", &border, "what lies beyond the edge"},
           {"fill", &fill, "the value of the constant border", any_number},
           {"anchor", &anchor, "where the image lies", up_to(Anchor::center)}}};
}

void Pad::check() const {
  if (!width && !height && !depth && !multiple) {
    refuse("pad", "expected lengths (width, height, depth) or multiple, got none");
  }
  for (const std::optional<std::int64_t>& given : {width, height, depth}) {
    if (!given || *given % multiple.value_or(1) == 0) continue;
    refuse("pad", "each length must be a multiple of {}, got {}", multiple.value_or(1), *given);
  }
}

// A pass can put a fill around a 2D result. Anything else is a lookup beyond the edge.
void Pad::lower(plan::Planner& planner) const {
  if (border == Border::constant && planner.layout().spatial_rank() == 2) {
    planner.resize({Filter::nearest},
                   {.frames = rule(padded_sizes), .anchor = anchor, .fill = fill});
  } else {
    plan::Lookup lookup = planner.enter_look_up(
        {.gather = {.filter = Filter::nearest, .border = border, .slope = {{1, 0}}},
         .fill = planner.per_channel("fill", fill)});
    lookup.coordinates = [origin = planner.size_numbers(3, rule(origin_rows)),
                          rank = planner.layout().spatial_rank()](plan::Channels at) {
      at.resize(rank);
      for (int axis = 0; axis < rank; ++axis) at[axis] = at[axis] - origin[axis];
      return at;
    };
    planner.look_up(std::move(lookup), rule(padded_sizes), rule(pad_step), "pad");
  }
  planner.store_as(planner.format().type, planner.format().encoding);
}

}  // namespace texloom::steps

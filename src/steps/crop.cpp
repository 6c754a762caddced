#include <fmt/ranges.h>

#include <cmath>

#include "core/refuse.h"
#include "plan/planner.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

std::int64_t edge_at(Anchor anchor, std::int64_t spare) {
  if (anchor == Anchor::center) return std::llrint(static_cast<double>(spare) / 2);
  return anchor == Anchor::floor ? spare / 2 : 0;
}

std::vector<plan::Region> regions_of(const Crop& crop, const plan::Binder& binder) {
  const int rank = std::max(binder.layout().spatial_rank(), 2);
  const auto text = [&](const plan::Int3& size) {
    return fmt::format("{}",
                       fmt::join(std::span(size).first(crop.depth || crop.z ? rank : 2), "x"));
  };
  const std::array edges = {crop.x, crop.y, crop.z};
  std::vector<plan::Region> regions;
  for (const plan::Int3& size : binder.sizes()) {
    plan::Region& region = regions.emplace_back();
    region.size = binder.named_size(size, crop.width, crop.height, crop.depth);
    bool lies_inside = true;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t spare = size[axis] - region.size[axis];
      if (spare < 0) {
        refuse("crop", "the rectangle must fit in the {} image, got {}", text(size),
               text(region.size));
      }
      region.origin[axis] = edges[axis].value_or(edge_at(crop.anchor, spare));
      lies_inside = lies_inside && region.origin[axis] <= spare;
    }
    if (lies_inside) continue;
    refuse("crop", "the rectangle must lie inside the {} image, got {} at x={}, y={}{}", text(size),
           text(region.size), region.origin[0], region.origin[1],
           crop.z ? fmt::format(", z={}", *crop.z) : "");
  }
  return regions;
}

}  // namespace

Declaration Crop::declare() {
  constexpr Range edge{0, max_axis_length};
  return {"crop",
          "Keep a rectangle, or a box of a volume",
          {changing({"width", &width, "the width to keep", length, Need::required}),
           changing({"height", &height, "the height to keep", length, Need::required}),
           changing({"x", &x, "the left edge; by anchor if omitted", edge}),
           changing({"y", &y, "the top edge; by anchor if omitted", edge}),
           {"anchor", &anchor, "where the rectangle lies; center rounds to even, and floor down"},
           changing({"depth", &depth, "the depth to keep; all if omitted", length}),
           changing({"z", &z, "the front edge; by anchor if omitted", edge})},
          Place::composes};
}

void Crop::lower(plan::Planner& planner) const { planner.crop(rule(regions_of)); }

}  // namespace texloom::steps

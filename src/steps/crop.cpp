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
  const auto [width, height, x, y, anchor] = CropOptions(crop);
  std::vector<plan::Region> regions;
  for (const plan::Int3& size : binder.sizes()) {
    const plan::Int3 kept = binder.named_size(size, width, height, std::nullopt);
    if (width > size[0] || height > size[1]) {
      refuse("crop", "the rectangle must fit in the {}x{} image, got {}x{}", size[0], size[1],
             width, height);
    }
    const std::int64_t left = x.value_or(edge_at(anchor, size[0] - width));
    const std::int64_t top = y.value_or(edge_at(anchor, size[1] - height));
    if (left + width > size[0] || top + height > size[1]) {
      refuse("crop", "the rectangle must lie inside the {}x{} image, got {}x{} at x={}, y={}",
             size[0], size[1], width, height, left, top);
    }
    regions.push_back({{left, top, 0}, kept});
  }
  return regions;
}

}  // namespace

Declaration Crop::declare() {
  constexpr Range edge{0, max_axis_length};
  return {"crop",
          "Keep a rectangle",
          {changing({"width", &width, "the width to keep", length, Need::required}),
           changing({"height", &height, "the height to keep", length, Need::required}),
           changing({"x", &x, "the left edge; by anchor if omitted", edge}),
           changing({"y", &y, "the top edge; by anchor if omitted", edge}),
           {"anchor", &anchor, "where the rectangle lies; center rounds to even, and floor down"}},
          Place::composes};
}

void Crop::lower(plan::Planner& planner) const { planner.crop(rule(regions_of)); }

}  // namespace texloom::steps

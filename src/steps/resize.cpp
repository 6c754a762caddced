#include <algorithm>
#include <cmath>

#include "steps/resizing.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

plan::Int3 scaled(plan::Int3 size, int rank, const Numbers& scale) {
  if (scale.values.size() != 1 && std::ssize(scale.values) != rank) {
    refuse("resize", "scale must be one number or one for each of the {} spatial axes, got {}",
           rank, scale.values.size());
  }
  for (int axis = 0; axis < rank; ++axis) {
    const double texels = std::floor(static_cast<double>(size[axis]) * scale[axis] + 1e-9);
    if (texels < length.low || texels > length.high) {
      refuse("resize", "scale must leave from {} to {} texels on an axis, got {} times {}",
             length.low, length.high, scale[axis], size[axis]);
    }
    size[axis] = static_cast<std::int64_t>(texels);
  }
  return size;
}

plan::Int3 with_shorter_side(plan::Int3 size, int rank, std::int64_t shorter) {
  const std::int64_t least = *std::min_element(size.begin(), size.begin() + rank);
  for (int axis = 0; axis < rank; ++axis) size[axis] = size[axis] * shorter / least;
  return size;
}

std::vector<plan::Int3> resized_sizes(const Resize& resize, const plan::Binder& binder) {
  const int rank = binder.layout().spatial_rank();
  std::vector<plan::Int3> sizes = binder.filtered_sizes();
  for (plan::Int3& size : sizes) {
    if (resize.scale) size = scaled(size, rank, *resize.scale);
    if (resize.shorter) size = with_shorter_side(size, rank, *resize.shorter);
    size = binder.named_size(size, resize.width, resize.height, resize.depth);
  }
  return sizes;
}

}  // namespace

Declaration Resize::declare() {
  return Declaration{
      "resize",
      "Resize to given lengths, by a scale, or by the shorter side",
      {changing({"width", &width, "the new width; kept if omitted", length}),
       changing({"height", &height, "the new height; kept if omitted", length}),
       changing({"depth", &depth, "the new depth; kept if omitted", length}),
       changing({"scale", &scale, "one factor, or one for each axis in the order x, y, z"}),
       changing({"shorter", &shorter, "the new length of the shorter side", length})},
      Place::composes}
      .plus(resizing_options(*this));
}

void Resize::check() const {
  const int ways = (width || height || depth ? 1 : 0) + (scale ? 1 : 0) + (shorter ? 1 : 0);
  if (ways != 1) {
    refuse("resize", "expected lengths (width, height, depth), or scale, or shorter, got {}",
           ways == 0 ? "none" : "more than one of them");
  }
  if (scale && std::ranges::min(scale->values) <= 0) {
    refuse("resize", "scale must be above 0, got {}", std::ranges::min(scale->values));
  }
  if (scale && like) {
    refuse("resize", "like needs lengths or shorter, since libraries differ on scale, got scale");
  }
  Resizing::of("resize", *this).check();
}

void Resize::lower(plan::Planner& planner) const {
  Resizing::of("resize", *this)
      .lower(planner, {.sizes = rule(resized_sizes), .is_stated = width && height});
}

}  // namespace texloom::steps

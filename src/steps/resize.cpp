#include <algorithm>
#include <cmath>

#include "steps/resizing.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

/// A new length, and the rule by which it becomes whole unless there is a `multiple`.
struct Length {
  double exact;
  double whole;
};

Length scaled_length(const Numbers& scale, std::int64_t n, int axis, int rank) {
  if (scale.values.size() != 1 && std::ssize(scale.values) != rank) {
    refuse("resize", "scale must be one number or one for each of the {} spatial axes, got {}",
           rank, scale.values.size());
  }
  const double exact = static_cast<double>(n) * scale[axis];
  const double texels = std::floor(exact + 1e-9);
  if (texels < length.low || texels > length.high) {
    refuse("resize", "scale must leave from {} to {} texels on an axis, got {} times {}",
           length.low, length.high, scale[axis], n);
  }
  return {exact, texels};
}

// Each rounds as the best-known user of that option does: torchvision, SAM, and DETR for both.
Length length_by_side(const Resize& resize, const plan::Int3& size, int axis, int rank) {
  const auto [least, most] = std::ranges::minmax(std::span(size).first(rank));
  const bool is_capped =
      resize.longer && (!resize.shorter || most * *resize.shorter > *resize.longer * least);
  const std::int64_t product =
      size[axis] * (is_capped ? resize.longer : resize.shorter).value_or(1);
  const std::int64_t divisor = is_capped ? most : least;
  const double exact = static_cast<double>(product) / static_cast<double>(divisor);
  const std::int64_t truncated = product / divisor;
  if (!is_capped) return {exact, static_cast<double>(truncated)};
  return {exact, std::max(resize.shorter ? std::nearbyint(exact) : std::floor(exact + 0.5), 1.0)};
}

plan::Int3 resized_size(const Resize& resize, const plan::Binder& binder, const plan::Int3& size) {
  const int rank = binder.layout().spatial_rank();
  plan::Int3 resized = binder.named_size(size, resize.width, resize.height, resize.depth);
  for (int axis = 0; axis < rank; ++axis) {
    Length next{static_cast<double>(resized[axis]), static_cast<double>(resized[axis])};
    if (resize.scale) next = scaled_length(*resize.scale, size[axis], axis, rank);
    if (resize.shorter || resize.longer) next = length_by_side(resize, size, axis, rank);
    if (resize.multiple) {
      const auto multiple = static_cast<double>(*resize.multiple);
      next.whole = multiple * std::max(std::nearbyint(next.exact / multiple), 1.0);
    }
    resized[axis] = static_cast<std::int64_t>(next.whole);
  }
  return resized;
}

std::vector<plan::Int3> resized_sizes(const Resize& resize, const plan::Binder& binder) {
  std::vector<plan::Int3> sizes = binder.filtered_sizes();
  for (plan::Int3& size : sizes) size = resized_size(resize, binder, size);
  return sizes;
}

}  // namespace

Declaration Resize::declare() {
  return Declaration{
      "resize",
      "Resize to given lengths, by a scale, or by one side",
      {changing({"width", &width, "the new width; kept if omitted", length}),
       changing({"height", &height, "the new height; kept if omitted", length}),
       changing({"depth", &depth, "the new depth; kept if omitted", length}),
       changing({"scale", &scale, "one factor, or one for each axis in the order x, y, z"}),
       changing({"shorter", &shorter, "the new length of the shorter side", length})},
      Place::composes}
      .plus(resizing_options(*this))
      .plus({changing({"longer", &longer,
                       "the new length of the longer side; with shorter, its cap", length}),
             changing({"multiple", &multiple, "what each new length is rounded to", length}),
             {"ignore", &ignore, "a value, such as 0 or nan, that is never blended", any_number},
             premultiply_option(premultiply)});
}

void Resize::check() const {
  const int ways =
      (width || height || depth ? 1 : 0) + (scale ? 1 : 0) + (shorter || longer ? 1 : 0);
  if (ways > 1 || (ways == 0 && !multiple)) {
    refuse("resize",
           "expected lengths (width, height, depth), or scale, or shorter and longer, got {}",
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

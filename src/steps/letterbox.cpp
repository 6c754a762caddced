#include <algorithm>
#include <cmath>

#include "steps/resizing.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

/// The padding that YOLO models are trained with, in 8-bit steps.
constexpr double grey = 114;

plan::Int3 fitted(const plan::Int3& size, const plan::Int3& frame) {
  const auto width = static_cast<double>(size[0]);
  const auto height = static_cast<double>(size[1]);
  const double ratio =
      std::min(static_cast<double>(frame[0]) / width, static_cast<double>(frame[1]) / height);
  return {std::max<std::int64_t>(std::llrint(width * ratio), 1),
          std::max<std::int64_t>(std::llrint(height * ratio), 1), 1};
}

std::vector<plan::Int3> frame_of(const Letterbox& letterbox, const plan::Binder& /*binder*/) {
  return {{letterbox.width, letterbox.height, 1}};
}

std::vector<plan::Int3> fitted_sizes(const Letterbox& letterbox, const plan::Binder& binder) {
  std::vector<plan::Int3> sizes = binder.filtered_sizes();
  for (plan::Int3& size : sizes) size = fitted(size, frame_of(letterbox, binder)[0]);
  return sizes;
}

}  // namespace

Declaration Letterbox::declare() {
  return Declaration{
      "letterbox",
      "Resize to fit, keeping the aspect ratio, and pad the rest",
      {changing({"width", &width, "the output's width", length, Need::required}),
       changing({"height", &height, "the output's height", length, Need::required}),
       {"fill", &fill, "the padding; 114, or 114/255 for normalised values", any_number}},
      Place::composes}
      .plus(resizing_options(*this))
      .plus({{"anchor", &anchor, "where the image lies", up_to(Anchor::center)},
             premultiply_option(premultiply)});
}

void Letterbox::check() const { Resizing::of("letterbox", *this).check(); }

void Letterbox::lower(plan::Planner& planner) const {
  planner.require_rank(2);
  const bool is_normalised = planner.scale() == plan::Scale::normalised;
  const Numbers padding = fill.value_or(is_normalised ? grey / 255 : grey);
  planner.per_channel("fill", padding);
  Resizing::of("letterbox", *this)
      .lower(planner, {.sizes = rule(fitted_sizes),
                       .frames = rule(frame_of),
                       .anchor = anchor,
                       .fill = padding});
}

}  // namespace texloom::steps

#include "plan/trace.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/refuse.h"
#include "plan/outline.h"

namespace texloom::plan {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Whether x and y are at least `margin` inside the outermost pixel centres of `region`.
bool inside(Position point, const Region& region, double margin) {
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double offset = point[axis] - static_cast<double>(region.origin[axis]);
    const auto last = static_cast<double>(region.size[axis] - 1);
    if (!(offset >= margin && offset <= last - margin)) return false;
  }
  return true;
}

}  // namespace

std::int64_t Trace::image_at(std::size_t step) const {
  return step < way_.first_picked ? way_.layers[static_cast<std::size_t>(image_)] : image_;
}

const TraceStep& Trace::followed(std::size_t step) const {
  const TraceStep& traced = way_.steps[step];
  if (const std::string& name = way_.unknown.empty() ? traced.unknown : way_.unknown;
      !name.empty()) {
    refuse(subject_,
           "the answer depends on '{}', which comes with each run; bind the program first", name);
  }
  if (!traced.curve && traced.axes.empty()) {
    refuse(
        subject_,
        "positions go through crop, pad, flip, resize, letterbox, upsample, downsample, a 2D warp "
        "and undistort, got {}",
        traced.name);
  }
  return traced;
}

std::optional<std::size_t> Trace::last_lens() const {
  for (std::size_t step = way_.steps.size(); step-- > first_;) {
    if (!way_.steps[step].cameras.empty()) return step;
  }
  return std::nullopt;
}

Trace Trace::after_lens() const {
  const std::optional<std::size_t> lens = last_lens();
  if (!lens) refuse(subject_, "'undistorted' needs an undistort step, got none");
  Trace rest = *this;
  rest.first_ = *lens + 1;
  return rest;
}

std::optional<Position> Trace::back(std::size_t step, Position point) const {
  const TraceStep& traced = followed(step);
  if (traced.curve) return traced.curve(image_at(step), point);
  const auto& [x, y] = of_image(traced.axes, image_at(step));
  if (std::isnan(x.offset)) return std::nullopt;
  return Position{point[0] * x.scale + x.offset, point[1] * y.scale + y.offset};
}

Position Trace::source_point(Position point) const {
  for (std::size_t step = way_.steps.size(); step-- > first_;) {
    point = back(step, point).value_or(Position{nan, nan});
  }
  return point;
}

Position Trace::output_point(Position point) const {
  for (std::size_t step = first_; step < way_.steps.size(); ++step) {
    const TraceStep& traced = followed(step);
    if (traced.inverse) {
      point = traced.inverse(image_at(step), point).value_or(Position{nan, nan});
      continue;
    }
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const auto [scale, offset] = of_image(traced.axes, image_at(step))[axis];
      // An axis of one result has all positions in it.
      point[axis] = scale == 0 ? 0 * point[axis] : (point[axis] - offset) / scale;
    }
  }
  return point;
}

// Only a lens bends an edge.

Box Trace::source_box(const Box& box) const {
  return carried_bounds(box, last_lens().has_value(),
                        [this](Position point) { return source_point(point); });
}

Box Trace::output_box(const Box& box) const {
  return carried_bounds(box, last_lens().has_value(),
                        [this](Position point) { return output_point(point); });
}

bool Trace::came_from_source(Position pixel) const {
  constexpr double rounding = 1e-6;
  for (std::size_t step = way_.steps.size(); step-- > first_;) {
    const TraceStep& traced = way_.steps[step];
    const std::optional<Position> source = back(step, pixel);
    const Int3& size = of_image(traced.source, image_at(step));
    if (!source) return false;
    // A panorama that wraps has no left or right edge.
    const Position within{traced.wraps ? traced.margin : (*source)[0], (*source)[1]};
    if (traced.curve ? !inside(within, {.size = size}, traced.margin - rounding)
                     : !inside(pixel, of_image(traced.placement, image_at(step)), -rounding)) {
      return false;
    }
    for (std::size_t axis = 0; axis < 2; ++axis) {
      pixel[axis] = std::clamp((*source)[axis], 0.0, static_cast<double>(size[axis] - 1));
    }
  }
  return true;
}

std::optional<Camera> Trace::camera(const Int3& output) const {
  const std::optional<std::size_t> lens = last_lens();
  if (!lens) return std::nullopt;
  Calibration view = of_image(way_.steps[*lens].cameras, image_at(*lens)).calibration();
  view.width = output[0];
  view.height = output[1];
  view.projection.reset();
  for (std::size_t step = *lens + 1; step < way_.steps.size(); ++step) {
    if (way_.steps[step].axes.empty()) return std::nullopt;
    const auto& [x, y] = of_image(followed(step).axes, image_at(step));
    if (x.scale <= 0 || y.scale <= 0 || std::isnan(x.offset)) return std::nullopt;
    view.fx /= x.scale;
    view.skew /= x.scale;
    view.fy /= y.scale;
    view.cx = (view.cx - x.offset) / x.scale;
    view.cy = (view.cy - y.offset) / y.scale;
  }
  return Camera(view);
}

}  // namespace texloom::plan

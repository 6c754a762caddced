#include "texloom/camera.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "camera/fault.h"
#include "camera/lens.h"
#include "camera/target.h"
#include "camera/undistortion.h"
#include "core/refuse.h"

namespace texloom {
namespace {

template <class Input, class Function>
auto map_points(std::span<const Input> points, const Function& function) {
  Mapped<decltype(function(Input{}))> mapped;
  mapped.values.reserve(points.size());
  mapped.valid.reserve(points.size());
  for (const Input& point : points) {
    mapped.values.push_back(function(point));
    mapped.valid.push_back(std::isnan(mapped.values.back()[0]) ? 0 : 1);
  }
  return mapped;
}

Calibration with_defaults_stated(Calibration calibration) {
  calibration.coefficients = camera::all_coefficients(calibration);
  calibration.rectification = calibration.rectification.value_or(camera::identity);
  calibration.projection = camera::projection_matrix(calibration);
  return calibration;
}

/// Scaling moves pixel edges, which lie half a pixel before the centres.
double scaled_centre(double centre, double scale) { return scale * centre + (scale - 1) / 2; }

void scale_projection(std::array<double, 12>& projection, const std::array<double, 2>& scale) {
  for (std::size_t i = 0; i < 8; ++i) {
    const double s = scale[i / 4];
    projection[i] = s * projection[i] + (s - 1) / 2 * projection[8 + i % 4];
  }
}

}  // namespace

Camera::Camera(Calibration calibration) {
  try {
    calibration_ = camera::validated(std::move(calibration));
  } catch (const camera::Fault& fault) {
    refuse("camera", "{}", fault.what());
  }
}

bool Camera::operator==(const Camera& other) const {
  return with_defaults_stated(calibration_) == with_defaults_stated(other.calibration_);
}

Camera Camera::scaled(const ImageSize& size) const {
  Calibration c = calibration_;
  if (!c.width || !c.height) {
    refuse("camera", "scaling needs the calibration's own width and height, and it has none");
  }
  if (size.width < 1 || size.height < 1) {
    refuse("camera", "width and height must be positive, got {}x{}", size.width, size.height);
  }
  const double sx = static_cast<double>(size.width) / static_cast<double>(*c.width);
  const double sy = static_cast<double>(size.height) / static_cast<double>(*c.height);
  if (!camera::is_scaled_copy({*c.width, *c.height}, size)) {
    refuse("camera",
           "a scaled copy of a {}x{} frame keeps its aspect ratio, got {}x{}; a cropped or "
           "stretched frame needs its own calibration",
           *c.width, *c.height, size.width, size.height);
  }
  c.fx *= sx;
  c.fy *= sy;
  c.skew *= sx;
  c.cx = scaled_centre(c.cx, sx);
  c.cy = scaled_centre(c.cy, sy);
  c.width = size.width;
  c.height = size.height;
  if (c.projection) scale_projection(*c.projection, {sx, sy});
  return Camera(std::move(c));
}

Camera Camera::cropped(const Rectangle& part) const {
  Calibration c = calibration_;
  const auto fits = [](std::int64_t start, std::int64_t length, std::optional<std::int64_t> whole) {
    return start >= 0 && length >= 1 && length <= whole.value_or(camera::max_frame_side) - start;
  };
  if (!fits(part.x, part.width, c.width) || !fits(part.y, part.height, c.height)) {
    refuse("camera", "a crop must have pixels and lie inside the {}frame, got {}x{} at x={}, y={}",
           c.width && c.height ? fmt::format("{}x{} ", *c.width, *c.height) : "", part.width,
           part.height, part.x, part.y);
  }
  camera::move_to_window(c, {part.x, part.width}, {part.y, part.height});
  return Camera(std::move(c));
}

Camera Camera::undistorted(const TargetOptions& options) const {
  return camera::choose_target("camera", calibration_, options);
}

Camera Camera::undistorted() const { return undistorted({}); }

Mapped<Pixel> Camera::project(std::span<const Ray> rays) const {
  const auto lens = camera::make_lens(calibration_);
  return map_points(rays, [&](const Ray& ray) { return camera::project(lens, ray); });
}

Mapped<Ray> Camera::unproject(std::span<const Pixel> pixels) const {
  const auto lens = camera::make_lens(calibration_);
  return map_points(pixels, [&](const Pixel& pixel) { return camera::unproject(lens, pixel); });
}

Mapped<Pixel> Camera::undistort_points(std::span<const Pixel> pixels,
                                       const TargetOptions& options) const {
  const camera::Undistortion map =
      camera::undistortion(*this, camera::choose_target("undistort_points", calibration_, options));
  return map_points(pixels, [&](const Pixel& pixel) {
    return map.target_position(pixel[0], pixel[1]).value_or(Pixel{NAN, NAN});
  });
}

Mapped<Pixel> Camera::undistort_points(std::span<const Pixel> pixels) const {
  return undistort_points(pixels, {});
}

std::optional<FieldOfView> Camera::field_of_view() const {
  const Calibration& c = calibration_;
  if (!c.width || !c.height) return std::nullopt;
  const auto lens = camera::make_lens(c);
  const double edge = camera::valid_field(lens).angle;
  const auto off_axis = [&](double x, double y) {
    const Ray ray = camera::unproject(lens, {x, y});
    const double angle = std::atan2(std::hypot(ray[0], ray[1]), ray[2]) * 180 / std::numbers::pi;
    return std::isnan(angle) ? edge : angle;
  };
  const auto across = [&](double x) { return std::copysign(off_axis(x, c.cy), x - c.cx); };
  const auto down = [&](double y) { return std::copysign(off_axis(c.cx, y), y - c.cy); };
  const double right = static_cast<double>(*c.width) - 0.5;
  const double bottom = static_cast<double>(*c.height) - 0.5;
  const double turned = std::min((right + 0.5) / c.fx * 180 / std::numbers::pi, 360.0);
  return FieldOfView{
      .horizontal = camera::is_panorama(lens.model) ? turned : across(right) - across(-0.5),
      .vertical = down(bottom) - down(-0.5),
      .diagonal = std::max(off_axis(-0.5, -0.5) + off_axis(right, bottom),
                           off_axis(right, -0.5) + off_axis(-0.5, bottom))};
}

ValidField Camera::valid_field() const {
  return camera::valid_field(camera::make_lens(calibration_));
}

}  // namespace texloom

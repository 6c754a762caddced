#include "camera/undistortion.h"

#include <algorithm>
#include <cmath>

#include "camera/models.h"
#include "camera/target.h"
#include "core/refuse.h"

namespace texloom::camera {
namespace {

void check_frame(const Calibration& calibration, const ImageSize& frame) {
  const std::int64_t width = calibration.width.value_or(frame.width);
  const std::int64_t height = calibration.height.value_or(frame.height);
  if (width == frame.width && height == frame.height) return;
  const std::string cause =
      fmt::format("[undistort] the calibration is for {}x{} but the frame is {}x{}", width, height,
                  frame.width, frame.height);
  if (is_scaled_copy({width, height}, frame)) {
    throw Refusal(
        cause, Remedy::scale_camera,
        fmt::format("if the frame is a scaled copy, use camera.scaled(width={}, height={})",
                    frame.width, frame.height));
  }
  if (is_scaled_copy({height, width}, frame)) {
    throw Refusal(cause, Remedy::scale_camera, "if the frame was turned, turn it back");
  }
  throw std::invalid_argument(cause + "; a cropped or stretched frame needs its own calibration");
}

}  // namespace

bool Undistortion::is_identity() const {
  const Calibration& from = source.calibration();
  const Calibration& to = target.calibration();
  if (target_lens || !is_pinhole(from) || from.width != to.width || from.height != to.height)
    return false;
  // Between pinhole cameras the map is projective, so four corners settle it.
  const auto right = static_cast<double>(from.width.value_or(1));
  const auto bottom = static_cast<double>(from.height.value_or(1));
  const std::array<Pixel, 4> corners{{{0, 0}, {right, 0}, {0, bottom}, {right, bottom}}};
  return std::all_of(corners.begin(), corners.end(), [&](const Pixel& corner) {
    const auto position = source_position(corner[0], corner[1]);
    return position && std::hypot((*position)[0] - corner[0], (*position)[1] - corner[1]) < 1e-8;
  });
}

Undistortion Undistortion::turned(const Matrix& rotation) const {
  Undistortion view = *this;
  Matrix& m = view.to_ray = product(to_lens, product(transposed(rotation), to_view));
  // A ray's length is free. Where its z is the same for all pixels, 1 spares kernels a division.
  if (const double z = m[8]; m[6] == 0 && m[7] == 0 && z > 0) {
    for (double& entry : m) entry /= z;
  }
  return view;
}

std::optional<Pixel> Undistortion::target_position(double x, double y) const {
  const Matrix view = inverse(to_ray);
  const Pixel position = target_lens ? project(*target_lens, times(view, unproject(lens, {x, y})))
                                     : straighten(lens, view, {x, y});
  return std::isnan(position[0]) ? std::nullopt : std::optional(position);
}

std::optional<Pixel> Undistortion::source_position(double x, double y) const {
  const Ray ray = target_lens ? unproject(*target_lens, {x, y}) : Ray{x, y, 1};
  const Pixel position = project(lens, times(to_ray, ray));
  return std::isnan(position[0]) ? std::nullopt : std::optional(position);
}

Undistortion undistortion(const Camera& source, const Camera& target) {
  const Calibration& to = target.calibration();
  Undistortion map{.source = source,
                   .target = target,
                   .lens = make_lens(source.calibration()),
                   .to_view = inverse(camera_matrix(to)),
                   .to_lens = inverse(source.calibration().rectification.value_or(identity))};
  if (!is_pinhole(to)) {
    map.target_lens = make_lens(to);
    map.to_view = to.rectification.value_or(identity);
  }
  return map.turned(identity);
}

Undistortion undistortion(const Camera& camera, const ImageSize& frame,
                          const std::optional<Camera>& target, std::optional<double> alpha) {
  Calibration source = camera.calibration();
  check_frame(source, frame);
  source.width = frame.width;
  source.height = frame.height;
  return undistortion(Camera(source),
                      choose_target("undistort", source, {.target = target, .alpha = alpha}));
}

}  // namespace texloom::camera

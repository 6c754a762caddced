// Bouguet's rectification: each camera turns half of the way to the other, and then both turn until
// the baseline is an image axis.

#include <algorithm>
#include <cmath>

#include "camera/framing.h"
#include "camera/models.h"
#include "camera/target.h"
#include "core/refuse.h"
#include "texloom/camera.h"

namespace texloom {
namespace camera {
namespace {

/// The rotation of the quaternion `(w, v)`, of any length.
Matrix rotation_of(double w, const Vector& v) {
  const auto [x, y, z] = v;
  const double s = 2 / (w * w + dot(v, v));
  return {1 - s * (y * y + z * z), s * (x * y - z * w),     s * (x * z + y * w),
          s * (x * y + z * w),     1 - s * (x * x + z * z), s * (y * z - x * w),
          s * (x * z - y * w),     s * (y * z + x * w),     1 - s * (x * x + y * y)};
}

Matrix half_of(const Matrix& r) {
  const double w = 1 + r[0] + r[4] + r[8];
  const Vector v{r[7] - r[5], r[2] - r[6], r[3] - r[1]};
  if (w < 1e-3) refuse("stereo_rectify", "the cameras must be turned less than 178 degrees apart");
  return rotation_of(w + std::hypot(w, length(v)), v);
}

/// The principal point that centres the frame's corners in the rectified image, as OpenCV's does.
/// The corners of a wide lens lie too far out for that, so its axis keeps its place instead.
Pixel principal_point(const Calibration& c, const Matrix& rotation, double focal) {
  const Lens<double> lens = make_lens(c);
  if (lens.model == Model::radtan && c.width && c.height) {
    const auto right = static_cast<double>(*c.width - 1);
    const auto bottom = static_cast<double>(*c.height - 1);
    Pixel centre{right / 2, bottom / 2};
    for (const Pixel& corner : {Pixel{0, 0}, {right, 0}, {0, bottom}, {right, bottom}}) {
      const Pixel seen = straighten(lens, rotation, corner);
      centre = {centre[0] - focal * seen[0] / 4, centre[1] - focal * seen[1] / 4};
    }
    if (!std::isnan(centre[0])) return centre;
  }
  const Pixel axis = straighten(lens, rotation, {c.cx, c.cy});
  if (std::isnan(axis[0])) {
    refuse("stereo_rectify", "rectifying would turn a camera by 90 degrees or more");
  }
  return {c.cx - focal * axis[0], c.cy - focal * axis[1]};
}

StereoPair rectify(Calibration left, Calibration right, const Matrix& rotation,
                   const Vector& translation) {
  const Matrix half = half_of(rotation);
  const Vector baseline = times(transposed(half), translation);
  const std::size_t axis = std::abs(baseline[0]) > std::abs(baseline[1]) ? 0 : 1;
  Vector along{};
  along[axis] = baseline[axis] > 0 ? 1 : -1;
  const Matrix align = rotation_of(1 + dot(unit(baseline), along), cross(unit(baseline), along));
  const Matrix left_turn = product(align, half);
  const Matrix right_turn = product(align, transposed(half));

  const double focal = axis == 0 ? (left.fy + right.fy) / 2 : (left.fx + right.fx) / 2;
  const Pixel a = principal_point(left, left_turn, focal);
  const Pixel b = principal_point(right, right_turn, focal);
  std::array<double, 12> projection{
      focal, 0, (a[0] + b[0]) / 2, 0, 0, focal, (a[1] + b[1]) / 2, 0, 0, 0, 1, 0};
  left.rectification = left_turn;
  left.projection = projection;
  projection[4 * axis + 3] = focal * along[axis] * length(baseline);
  right.rectification = right_turn;
  right.projection = projection;
  return {Camera(std::move(left)), Camera(std::move(right))};
}

/// As OpenCV, it keeps the principal point.
StereoPair framed(const StereoPair& pair, double alpha) {
  std::array cameras = {pair.left.calibration(), pair.right.calibration()};
  double inside = 0;
  double around = infinity;
  for (const Calibration& c : cameras) {
    const Framing framing = framing_of("stereo_rectify", c, alpha);
    const std::array<double, 12> p = projection_matrix(c);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const auto& [last, inner, outer] = framing[axis];
      const double centre = p[4 * axis + 2];
      if (std::min({centre, last - centre, -inner.low, inner.high}) <= 0) {
        refuse("stereo_rectify", "alpha needs the rectified axis to lie inside both frames");
      }
      inside = std::max({inside, centre / -inner.low, (last - centre) / inner.high});
      around = std::min({around, centre / -outer.low, (last - centre) / outer.high});
    }
  }
  for (Calibration& c : cameras) {
    std::array<double, 12> p = projection_matrix(c);
    const double scale = std::lerp(inside, around, alpha) / p[0];
    for (const std::size_t entry : {0U, 3U, 5U, 7U}) p[entry] *= scale;
    c.projection = p;
  }
  return {Camera(cameras[0]), Camera(cameras[1])};
}

}  // namespace
}  // namespace camera

StereoPair stereo_rectify(const Camera& left, const Camera& right,
                          const std::array<double, 9>& rotation,
                          const std::array<double, 3>& translation) {
  if (!camera::is_rotation(rotation)) {
    refuse("stereo_rectify",
           "rotation must be a rotation matrix, got one that stretches or mirrors");
  }
  if (!std::isnormal(camera::length(translation))) {
    refuse("stereo_rectify", "translation must be finite and not zero, got ({}, {}, {})",
           translation[0], translation[1], translation[2]);
  }
  return camera::rectify(left.calibration(), right.calibration(), rotation, translation);
}

StereoPair stereo_rectify(const Camera& left, const Camera& right,
                          const std::array<double, 9>& rotation,
                          const std::array<double, 3>& translation, double alpha) {
  return camera::framed(stereo_rectify(left, right, rotation, translation), alpha);
}

}  // namespace texloom

#include "camera/target.h"

#include "camera/framing.h"
#include "camera/models.h"
#include "core/refuse.h"

namespace texloom::camera {
namespace {

Calibration framed(std::string_view subject, const Calibration& calibration, double alpha) {
  const Framing framing = framing_of(subject, calibration, alpha);
  Pixel focal{};
  Pixel centre{};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const auto& [last, inner, outer] = framing[axis];
    const double inside = (1 - alpha) * last / (inner.high - inner.low);
    const double around = alpha * last / (outer.high - outer.low);
    focal[axis] = inside + around;
    centre[axis] = -inside * inner.low - around * outer.low;
  }
  return {.fx = focal[0], .fy = focal[1], .cx = centre[0], .cy = centre[1]};
}

Calibration given(const Calibration& target) {
  if (!is_pinhole(target)) return target;
  return {.fx = target.fx,
          .fy = target.fy,
          .cx = target.cx,
          .cy = target.cy,
          .width = target.width,
          .height = target.height,
          .skew = target.skew};
}

Calibration projected(const Calibration& calibration) {
  const std::array<double, 12> p = projection_matrix(calibration);
  return {.fx = p[0], .fy = p[5], .cx = p[2], .cy = p[6], .skew = p[1]};
}

}  // namespace

Camera choose_target(std::string_view subject, const Calibration& calibration,
                     const TargetOptions& options) {
  if (options.target && options.alpha) refuse(subject, "give target or alpha, got both");
  Calibration target = projected(calibration);
  if (options.target) target = given(options.target->calibration());
  if (options.alpha) target = framed(subject, calibration, *options.alpha);
  if (!target.width) {
    target.width = calibration.width;
    target.height = calibration.height;
  }
  return Camera(std::move(target));
}

Pixel straighten(const Lens<double>& lens, const Matrix& view, const Pixel& pixel) {
  const auto [x, y, z] = times(view, unproject(lens, pixel));
  // The cosine of a right angle rounds to a number of either sign.
  constexpr double grazing = 1e-12;
  return z > grazing ? Pixel{x / z, y / z} : Pixel{nan, nan};
}

}  // namespace texloom::camera

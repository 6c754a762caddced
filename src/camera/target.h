#pragma once

// The camera of an undistorted image.

#include <string_view>

#include "camera/lens.h"

namespace texloom::camera {

/// Applies `target`, `alpha`, the projection or the camera matrix, in this order. It has the size
/// of the target or else of the calibration. Refusals name `subject`.
Camera choose_target(std::string_view subject, const Calibration& calibration,
                     const TargetOptions& options);

/// Where `view`, a camera matrix times a rotation, shows what a pixel of the raw frame shows. NaN
/// outside the valid field, and from 90 degrees off the view's axis.
Pixel straighten(const Lens<double>& lens, const Matrix& view, const Pixel& pixel);

}  // namespace texloom::camera

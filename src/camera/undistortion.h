#pragma once

// The map from an undistorted image back to the raw frame.

#include <array>
#include <optional>

#include "camera/lens.h"
#include "texloom/camera.h"

namespace texloom::camera {

struct Undistortion {
  /// Both have a width and a height.
  Camera source;
  Camera target;
  Lens<double> lens;
  /// Absent for a pinhole target.
  std::optional<Lens<double>> target_lens;
  /// From a target pixel `(x, y, 1)`, or its ray through `target_lens`, to its ray in the view, and
  /// from the view to the lens.
  Matrix to_view;
  Matrix to_lens;
  /// Both of those, with any rotation between them.
  Matrix to_ray;

  /// With a view whose ray `v` is looked up as `rotation^T v`.
  Undistortion turned(const Matrix& rotation) const;
  /// Whether every pixel reads itself.
  bool is_identity() const;
  /// Where a target pixel lies in the frame; nothing outside the lens's valid field.
  std::optional<Pixel> source_position(double x, double y) const;
  /// The reverse; nothing for a ray that the target cannot show.
  std::optional<Pixel> target_position(double x, double y) const;
};

/// Between two cameras, as `choose_target` gives the second.
Undistortion undistortion(const Camera& source, const Camera& target);

/// Chooses the target camera for a frame of size `frame`. Refuses a frame of another size than the
/// calibration's, and a `target` or an `alpha` that cannot serve.
Undistortion undistortion(const Camera& camera, const ImageSize& frame,
                          const std::optional<Camera>& target, std::optional<double> alpha);

}  // namespace texloom::camera

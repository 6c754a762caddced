#pragma once

// How much of the rectified plane z = 1 a frame covers, which is what `alpha` chooses between.

#include <array>
#include <string_view>

#include "texloom/camera.h"

namespace texloom::camera {

struct Interval {
  double low;
  double high;
};

struct AxisFraming {
  /// The frame's last pixel.
  double last;
  /// The rectangles inside and around its edge.
  Interval inner;
  Interval outer;
};

using Framing = std::array<AxisFraming, 2>;

/// Refuses an `alpha` that cannot frame the view. For 0, `outer` means nothing.
Framing framing_of(std::string_view subject, const Calibration& calibration, double alpha);

}  // namespace texloom::camera

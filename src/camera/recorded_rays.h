#pragma once

// From pixels to rays in a kernel, where a search has a fixed number of steps.

#include "camera/models.h"
#include "ir/value.h"

namespace texloom::camera {

/// As `unproject`, but the ray has any length.
Direction<ir::Value> record_unproject(const Lens<ir::Value>& lens, const Point<ir::Value>& pixel);

}  // namespace texloom::camera

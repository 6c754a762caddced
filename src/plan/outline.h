#pragma once

#include <functional>

#include "plan/trace.h"

namespace texloom::plan {

/// The bounds of where `carry` takes the outline of `box`, which lies on pixel edges. They leave
/// out what becomes NaN. With `is_bent` they are within 0.01 px, and else its corners settle them.
Box carried_bounds(const Box& box, bool is_bent, const std::function<Position(Position)>& carry);

}  // namespace texloom::plan

#pragma once

// Filters in which a texel's value changes its weight. Both are quotients of plain filters.

#include <functional>

#include "plan/planner.h"
#include "steps/option.h"

namespace texloom::steps {

/// Adds a filter with that fill to a planner.
using Filtering = std::function<void(const Numbers& fill)>;

inline Option premultiply_option(bool& premultiply) {
  return {"premultiply", &premultiply, "weight colours by alpha, so that hidden ones do not bleed"};
}

/// Refuses the two together.
void check_weighting(std::string_view step, bool premultiply, const std::optional<double>& ignore);

/// With `premultiply`, colours are weighted by alpha, and are 0 where that comes out as 0.
void filter_by_alpha(plan::Planner& planner, std::string_view step, bool premultiply,
                     const Numbers& fill, const Filtering& filter);

/// Leaves out values equal to `ignore`, which is the result where no other has a weight. If there
/// is a filter that finds the `nearest` texel, it is also the result where that one is left out.
void filter_around_holes(plan::Planner& planner, double ignore, const Numbers& fill,
                         const Filtering& filter, const Filtering& nearest = {});

}  // namespace texloom::steps

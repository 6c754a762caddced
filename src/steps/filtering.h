#pragma once

// What every step with a filter has in common.

#include <optional>
#include <string_view>
#include <vector>

#include "core/names.h"
#include "core/refuse.h"
#include "plan/planner.h"
#include "steps/option.h"

namespace texloom::steps {

/// Keys' own parameter, and the sharper one of OpenCV and torch.
inline constexpr double keys_cubic_a = -0.5;
inline constexpr double sharp_cubic_a = -0.75;

inline Option cubic_a_option(std::optional<double>& cubic_a) {
  return {"cubic_a", &cubic_a, "the parameter of the cubic filter; -0.5 unless set", {-3, 0}};
}

/// `implied` is the parameter that `like` has, if there is a `like`.
inline void check_cubic_a(std::string_view step, Filter filter, std::optional<double> cubic_a,
                          std::optional<Like> like, double implied) {
  if (!cubic_a) return;
  if (filter != Filter::cubic) refuse(step, "cubic_a needs filter cubic, got {}", name_of(filter));
  if (like && *cubic_a != implied) {
    refuse(step, "like {} has cubic_a {} here, got {}", name_of(*like), implied, *cubic_a);
  }
}

}  // namespace texloom::steps

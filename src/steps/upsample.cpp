#include "steps/resizing.h"
#include "steps/steps.h"
#include "steps/window.h"

namespace texloom::steps {

Declaration Upsample::declare() {
  return {"upsample",
          "Repeat each texel along every spatial axis",
          {{"factor", &factor, "how many times", length},
           {"factors", &factors, "how many times along x, y and z, instead of factor", length}}};
}

void Upsample::check() const { check_factors("upsample", factor, factors); }

void Upsample::lower(plan::Planner& planner) const {
  const plan::Int3 times = factors_of("upsample", factor, factors, planner);
  const auto repeated = [times](const plan::Binder& binder) {
    std::vector<plan::Int3> sizes = binder.sizes();
    for (plan::Int3& size : sizes) {
      for (std::size_t axis = 0; axis < 3; ++axis) size[axis] *= times[axis];
    }
    return sizes;
  };
  const int rank = planner.layout().spatial_rank();
  const bool is_even = std::count(times.begin(), times.begin() + rank, times[0]) == rank;
  Resizing{.step = "upsample", .filter = Filter::nearest}.lower(
      planner, {.sizes = repeated}, is_even ? static_cast<int>(times[0]) : 0);
}

}  // namespace texloom::steps

#include "steps/resizing.h"
#include "steps/steps.h"

namespace texloom::steps {

Declaration Upsample::declare() {
  return {"upsample",
          "Repeat each texel along every spatial axis",
          {{"factor", &factor, "how many times", length}}};
}

void Upsample::lower(plan::Planner& planner) const {
  const auto repeated = [times = factor](const plan::Binder& binder) {
    std::vector<plan::Int3> sizes = binder.sizes();
    for (plan::Int3& size : sizes) {
      for (int axis = 0; axis < binder.layout().spatial_rank(); ++axis) size[axis] *= times;
    }
    return sizes;
  };
  Resizing{.step = "upsample", .filter = Filter::nearest}.lower(planner, {.sizes = repeated},
                                                                static_cast<int>(factor));
}

}  // namespace texloom::steps

#include <limits>

#include "median/method.h"
#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/window.h"

namespace texloom::steps {

Declaration Correlate::declare() {
  constexpr double largest = std::numeric_limits<float>::max();
  return {"correlate",
          "Sum a window's texels times given weights, as float32",
          {{"weights",
            &weights,
            "an array whose axes are the last of z, y, x",
            {-largest, largest},
            Need::positional},
           border_option(border),
           fill_option(fill)}};
}

void Correlate::check() const {
  check_window_array("correlate", "weights", weights);
  if (std::ssize(weights.values()) > median::max_window_samples) {
    refuse("correlate", "there may be up to {} weights, got {}", median::max_window_samples,
           weights.values().size());
  }
}

void Correlate::lower(plan::Planner& planner) const {
  planner.stencil(
      {.window = window_of("weights", weights, planner),
       .border = border,
       .reducer = plan::WeightedSum{{weights.values().begin(), weights.values().end()}}},
      fill, "correlate");
  planner.set_float_values(planner.values(), planner.format().order);
}

}  // namespace texloom::steps

#include "median/method.h"
#include "steps/sampler.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

constexpr std::int64_t default_size = 3;

std::string window_text(const plan::Int3& window, int rank) {
  std::string text = std::to_string(window[0]);
  for (int axis = 1; axis < rank; ++axis) text += fmt::format("x{}", window[axis]);
  return text;
}

}  // namespace

Declaration Median::declare() {
  constexpr Range side{1, median::max_window_samples};
  return {"median",
          "Take the exact median of a window, for each channel",
          {{"size", &size, "the window's length on every spatial axis; 3 by default", side},
           {"width", &width, "the window's width, instead of size; 1 if omitted", side},
           {"height", &height, "the window's height, instead of size; 1 if omitted", side},
           {"depth", &depth, "the window's depth, instead of size; 1 if omitted", side},
           border_option(border),
           fill_option(fill),
           {"ignore", &ignore, "a value, such as 0 or nan, that is left out", any_number},
           {"threshold",
            &threshold,
            "replace only pixels further than this from the median",
            {.low = 0}}}};
}

void Median::check() const {
  if (size && (width || height || depth)) {
    refuse("median", "give size, or width, height and depth, got both");
  }
}

void Median::lower(plan::Planner& planner) const {
  const int rank = planner.layout().spatial_rank();
  plan::Int3 window = planner.example([&](const plan::Binder& binder) {
    return binder.named_size({1, 1, 1}, width, height, depth);
  });
  if (!width && !height && !depth) std::fill_n(window.begin(), rank, size.value_or(default_size));
  if (median::volume(window) > median::max_window_samples) {
    refuse("median", "a window may hold up to {} samples, got {}", median::max_window_samples,
           window_text(window, rank));
  }
  planner.stencil(
      {.footprint = window,
       .border = border,
       .ignore = ignore,
       .reducer = plan::MedianReducer{threshold}},
      fill,
      fmt::format("median {}, {} border{}{}", window_text(window, rank), name_of(border),
                  ignore ? ", ignore" : "", threshold ? ", threshold" : ""));
}

}  // namespace texloom::steps

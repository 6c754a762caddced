#include <fmt/ranges.h>

#include "core/arithmetic.h"
#include "median/method.h"
#include "steps/resizing.h"
#include "steps/steps.h"
#include "steps/weighting.h"
#include "steps/window.h"

namespace texloom::steps {
namespace {

/// A GPU reads a block once for each value in it.
constexpr std::int64_t max_mode_samples = 4096;

}  // namespace

Declaration Downsample::declare() {
  constexpr Range side{1, median::max_window_samples};
  return {"downsample",
          "Reduce each block of texels to one",
          {{"factor", &factor, "a block's length on every spatial axis", side},
           {"factors", &factors, "its lengths in the order x, y, z, instead of factor", side},
           {"reduce", &reduce, "what a block becomes; mode suits labels"},
           {"ignore", &ignore, "a value, such as 0 or nan, that is left out", any_number}}};
}

void Downsample::check() const { check_factors("downsample", factor, factors); }

void Downsample::lower(plan::Planner& planner) const {
  const plan::Int3 block = factors_of("downsample", factor, factors, planner);
  const std::int64_t most = reduce == Reduce::mode ? max_mode_samples : median::max_window_samples;
  if (reduce != Reduce::mean && plan::volume(block) > most) {
    refuse("downsample", "a block for {} may hold up to {} samples, got {}", name_of(reduce), most,
           fmt::join(std::span(block).first(planner.layout().spatial_rank()), "x"));
  }
  const auto blocks = [block](const plan::Binder& binder) {
    std::vector<plan::Int3> sizes = binder.filtered_sizes();
    for (plan::Int3& size : sizes) {
      for (std::size_t axis = 0; axis < 3; ++axis) size[axis] = ceil_div(size[axis], block[axis]);
    }
    return sizes;
  };
  if (reduce != Reduce::mean) {
    planner.reduce_blocks(
        {.window = block, .ignore = ignore, .reducer = plan::BlockReducer{reduce}}, blocks);
    return;
  }
  (void)planner.values();
  const Filtering mean = [&](const Numbers& /*fill*/) {
    planner.resize({.filter = Filter::area, .block = block}, {.sizes = blocks});
  };
  ignore ? filter_around_holes(planner, *ignore, 0, mean) : mean(0);
}

}  // namespace texloom::steps

// median, minimum, maximum and percentile.

#include <fmt/ranges.h>

#include "median/method.h"
#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/window.h"

namespace texloom::steps {
namespace {

/// The texels inside the ellipsoid through the outermost centres of an odd window.
std::vector<bool> disk_in(const plan::Int3& window) {
  plan::Int3 squares{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::int64_t radius = std::max<std::int64_t>(window[axis] / 2, 1);
    squares[axis] = radius * radius;
  }
  const std::int64_t whole = plan::volume(squares);
  std::vector<bool> disk;
  for (std::int64_t index = 0; index < plan::volume(window); ++index) {
    std::int64_t sum = 0;
    for (std::int64_t axis = 0, rest = index; axis < 3; rest /= window[axis++]) {
      const std::int64_t distance = rest % window[axis] - window[axis] / 2;
      sum += distance * distance * (whole / squares[axis]);
    }
    disk.push_back(sum <= whole);
  }
  return disk;
}

const Array* array_in(const std::optional<WindowFootprint>& footprint) {
  return footprint ? std::get_if<Array>(&*footprint) : nullptr;
}

}  // namespace

Declaration Rank::declare(std::string_view name, std::string_view help) {
  return Declaration{name, help, window_options(*this, median::max_window_samples)}.plus(
      {border_option(border),
       fill_option(fill),
       {"ignore", &ignore, "a value, such as 0 or nan, that is left out", any_number},
       {"threshold",
        &threshold,
        "replace only pixels further than this from their result",
        {.low = 0}},
       {"footprint", &footprint,
        "which texels of the window count: disk, or an array of 0 and 1"}});
}

void Rank::check(std::string_view name) const {
  const Window window = Window::of(*this);
  window.check(name);
  if (const Array* array = array_in(footprint)) {
    if (window.is_given())
      refuse(name, "give the window's lengths or an array as footprint, got both");
    check_window_array(name, "footprint", *array);
    for (const double flag : array->values()) {
      if (flag != 0 && flag != 1) refuse(name, "footprint must hold true and false, got {}", flag);
    }
    if (std::ranges::max(array->values()) == 0)
      refuse(name, "footprint must hold a true, got none");
  } else if (footprint) {
    const auto& shape = std::get<std::string>(*footprint);
    if (shape != "disk") refuse(name, "footprint must be disk or an array, got '{:.60}'", shape);
    window.require_odd(name, "for a disk");
  }
}

void Rank::lower(plan::Planner& planner, std::string_view name, double percent) const {
  const Array* array = array_in(footprint);
  plan::Stencil stencil{.window = array != nullptr ? window_of("footprint", *array, planner)
                                                   : Window::of(*this).lengths(planner),
                        .border = border,
                        .ignore = ignore,
                        .reducer = plan::RankReducer{percent, threshold}};
  if (plan::volume(stencil.window) > median::max_window_samples) {
    refuse(name, "a window may hold up to {} samples, got {}", median::max_window_samples,
           fmt::join(std::span(stencil.window).first(planner.layout().spatial_rank()), "x"));
  }
  if (array != nullptr) {
    stencil.footprint.assign(array->values().begin(), array->values().end());
  } else if (footprint) {
    stencil.footprint = disk_in(stencil.window);
  }
  if (std::ranges::count(stencil.footprint, false) == 0) stencil.footprint.clear();
  planner.stencil(std::move(stencil), fill, name);
}

Declaration Median::declare() {
  return Rank::declare("median", "Take the exact median of a window, for each channel");
}

Declaration Minimum::declare() {
  return Rank::declare("minimum", "Take the least value of a window: grey erosion");
}

Declaration Maximum::declare() {
  return Rank::declare("maximum", "Take the greatest value of a window: grey dilation");
}

Declaration Percentile::declare() {
  Declaration declaration = Rank::declare("percentile", "Take an exact percentile of a window");
  declaration.options.insert(declaration.options.begin(),
                             {"q", &q, "from 0, the minimum, to 100", {0, 100}, Need::positional});
  return declaration;
}

}  // namespace texloom::steps

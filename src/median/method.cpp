#include "median/method.h"

#include <algorithm>

#include "median/keys.h"

namespace texloom::median {

std::string_view describe(Method method) {
  constexpr std::array<std::string_view, 7> names{
      "selection network", "forgetful selection", "sliding histograms", "bit planes",
      "sliding ranks",     "bisection",           "running extremes"};
  return names[static_cast<std::size_t>(method)];
}

Method cpu_method(const plan::Stencil& stencil, const KeyRules& rules) {
  const plan::Int3& window = stencil.window;
  const bool is_box = stencil.footprint.empty();
  if (stencil.rank()->is_extremum()) return Method::extremes;
  // Sliding ranks are at their quickest in a plane.
  const bool is_plane = is_box && window[0] > 1 && window[1] > 1 && window[2] == 1;
  if (rules.is_median()) {
    const bool has_network = is_box && std::ranges::count(cpu_networks, window) > 0 &&
                             repays_network(window, rules.size);
    if (has_network && rules.ignored.empty()) return Method::network;
    if (rules.samples <= (rules.size == 1 ? 24 : rules.size == 2 || is_plane ? 64 : 90))
      return Method::forgetful;
  }
  const bool has_histograms = rules.size == 1 && is_box && window[0] <= 1024;
  const std::int64_t most_bisected = has_histograms    ? 90
                                     : rules.size == 4 ? (is_plane ? 42 : 90)
                                     : is_plane        ? 144
                                                       : 255;
  if (rules.samples <= most_bisected) return Method::bisection;
  return has_histograms ? Method::histogram : Method::ranks;
}

}  // namespace texloom::median

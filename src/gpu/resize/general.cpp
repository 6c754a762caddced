// Any resize, one result at a time, with its taps from a table or computed.

#include <algorithm>

#include "core/refuse.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"
#include "gpu/resize/weights.h"

namespace texloom::gpu {
namespace {

/// 1, 2 or 4 if no axis has more taps, and else 0.
int unrolled_taps(const plan::Separable& separable) {
  if (separable.nearest) return 1;
  int most = 2;
  for (const auto& axes : separable.axes) {
    for (const plan::AxisTaps& axis : axes) most = std::max(most, axis.taps);
  }
  return most > 4 ? 0 : most > 2 ? 4 : 2;
}

/// In the layout that `resize/general.cl` states.
std::vector<std::uint32_t> taps_table(const plan::Separable& separable, int unrolled) {
  std::vector<std::uint32_t> table(6 * separable.axes.size());
  std::size_t header = 0;
  for (const auto& axes : separable.axes) {
    for (const plan::AxisTaps& axis : axes) {
      const int weights = unrolled == 1 ? 0 : std::max(axis.taps, unrolled);
      table[header++] = static_cast<std::uint32_t>(table.size());
      table[header++] = static_cast<std::uint32_t>(2 + weights);
      for (std::size_t d = 0; d < axis.first.size(); ++d) {
        table.push_back(static_cast<std::uint32_t>(axis.first[d]));
        table.push_back(static_cast<std::uint32_t>(axis.count[d]));
        for (int k = 0; k < weights; ++k) {
          const double weight = k < axis.taps ? axis.weights[d * axis.taps + k] : 0;
          table.push_back(separable.rounds_each_axis ? pillow_word(weight) : float_word(weight));
        }
      }
    }
  }
  if (table.size() >> 32 != 0)
    refuse("resize", "the batch needs a table of more than 2^32 weights");
  return table;
}

}  // namespace

KernelSpecs resize_computed(const Task& task) {
  if (!computes_taps(task.pass)) return {};
  const auto& separable = std::get<plan::Separable>(task.pass.taps);
  const int taps = separable.nearest ? 1 : has_two_taps(separable.resampling) ? 2 : 0;
  const bool is_volume = task.pass.source.texture.layout.spatial_rank() == 3;
  KernelSpec spec = each_pixel(task, {.items = taps == 0 || is_volume ? 1 : 4, .width = 32});
  spec.method = "single pixels, computed taps";
  spec.define("TAPS", taps);
  spec.define("ROUNDS_EACH_AXIS", separable.rounds_each_axis ? 1 : 0);
  add_footprints(spec, task.pass);
  return {std::move(spec)};
}

KernelSpecs resize_general(const Task& task) {
  const auto& separable = std::get<plan::Separable>(task.pass.taps);
  const int taps = unrolled_taps(separable);
  const int items = taps == 1 ? 4 : taps == 2 ? 2 : 1;
  KernelSpec spec = each_pixel(task, {.items = items, .width = 32});
  spec.method = "single pixels, taps from a table";
  spec.define("TAPS", taps);
  spec.define("ROUNDS_EACH_AXIS", separable.rounds_each_axis ? 1 : 0);
  spec.set_table(taps_table(separable, taps));
  return {spec};
}

}  // namespace texloom::gpu

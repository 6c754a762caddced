// Any resize, one result at a time, with its taps from a table or computed.

#include <algorithm>

#include "core/refuse.h"
#include "gpu/gather/general.h"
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

int computed_taps(const plan::Separable& separable) {
  return separable.nearest ? 1 : has_two_taps(separable.resampling) ? 2 : 0;
}

/// `method` says how it reads its texels.
KernelSpec single_results(const Task& task, const std::string& method, int taps, int items) {
  const auto& separable = std::get<plan::Separable>(task.pass.taps);
  const bool computes = computes_taps(task.pass);
  KernelSpec spec = each_pixel(task, {.items = items, .width = 32});
  spec.method = method + (computes ? ", computed taps" : ", taps from a table");
  spec.define("TAPS", taps);
  spec.define("ROUNDS_EACH_AXIS", separable.rounds_each_axis ? 1 : 0);
  if (computes) {
    add_footprints(spec, task.pass);
  } else {
    spec.set_table(taps_table(separable, taps));
  }
  return spec;
}

KernelSpec single_texels(const Task& task, int taps, int items) {
  KernelSpec spec = single_results(task, "single pixels", taps, items);
  spec.phase = "resize/texels.cl";
  return spec;
}

}  // namespace

bool suits_byte_blocks(const plan::Pass& pass) {
  const auto& separable = std::get<plan::Separable>(pass.taps);
  const auto has_room = [](const plan::Geometry& image) {
    return image.source.size[0] >= 2 && image.source.size[1] >= 2;
  };
  return pass.blends_bytes() && !separable.rounds_each_axis && pass.channel_planes == 1 &&
         (has_two_taps(separable.resampling) || separable.resampling.filter == Filter::area) &&
         pass.source.texture.layout.spatial_rank() == 2 &&
         std::ranges::all_of(pass.geometry, has_room);
}

KernelSpecs resize_byte_blocks(const Task& task) {
  const auto& separable = std::get<plan::Separable>(task.pass.taps);
  const bool computes = computes_taps(task.pass);
  const int taps = computes ? computed_taps(separable) : unrolled_taps(separable);
  if (taps != 2 || !suits_byte_blocks(task.pass)) return {};
  KernelSpec spec = single_results(task, "8-bit blocks", taps, 2);
  spec.code += computes ? "#include \"resize/computed.cl\"\n" : "#include \"resize/general.cl\"\n";
  define_byte_pairs(spec, task, taps);
  spec.define("HAS_FILL", 0);
  if (keeps_byte_range(task.pass)) spec.define("VALUES_ARE_IN_RANGE", 1);
  return {std::move(spec)};
}

KernelSpecs resize_computed(const Task& task) {
  if (!computes_taps(task.pass)) return {};
  const int taps = computed_taps(std::get<plan::Separable>(task.pass.taps));
  const bool is_volume = task.pass.source.texture.layout.spatial_rank() == 3;
  return {single_texels(task, taps, taps == 0 || is_volume ? 1 : 4)};
}

KernelSpecs resize_general(const Task& task) {
  const int taps = unrolled_taps(std::get<plan::Separable>(task.pass.taps));
  return {single_texels(task, taps, taps == 1 ? 4 : taps == 2 ? 2 : 1)};
}

}  // namespace texloom::gpu

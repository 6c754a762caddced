// Linear gathers at listed points, from the cells of a prepared texture.

#include <algorithm>

#include "gpu/gather/general.h"
#include "gpu/gather/prepared_copies.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {

KernelSpecs gather_cells(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  if (!task.memory.has_cells || !gather.points || gather.ignore) return {};
  const bool is_volume = pass.source.texture.layout.spatial_rank() == 3;
  KernelSpec spec = each_pixel(
      task, {.items = 2, .width = 32, .height = is_volume ? 4 : 256, .items_along_x = is_volume});
  spec.method = "single pixels, scattered ones from cells";
  spec.reads = Reads::cells;
  spec.define("CELL_BYTES", cell_bytes(pass.source.texture));
  spec.number("cells_deep", std::max<std::int64_t>(pass.source.texture.extent.depth - 1, 1));
  define_coordinates(spec, pass);
  return {spec};
}

}  // namespace texloom::gpu

// Lays a point pass out for `point/transposing.cl`.

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {

KernelSpecs point_transposing(const Task& task) {
  const plan::Pass& pass = task.pass;
  const int inner = task.memory.source.inner_axis;
  if (inner == 0 || task.memory.target.inner_axis != 0 || pass.decode ||
      task.memory.flatness != Flatness::rows || task.memory.source.channel_planes_are_inner) {
    return {};
  }
  const int side = pass.source.channels == 1 ? 64 : 32;
  const plan::Int3 size = largest_target(pass);
  KernelSpec spec{.method = "transposed squares", .memory = task.memory};
  spec.shared_bytes = 4 * pass.source.channels * side * (side + 1);
  spec.tiles = {ceil_div(size[0], side), ceil_div(size[inner], side), size[3 - inner]};
  spec.defines = {{"INNER", inner}, {"SIDE", side}};
  return {spec};
}

}  // namespace texloom::gpu

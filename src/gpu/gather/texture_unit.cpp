// Linear gathers on the texture unit, where `precision="fast"` allows it.

#include <algorithm>
#include <numeric>

#include "core/arithmetic.h"
#include "core/samples.h"
#include "gpu/gather/general.h"
#include "gpu/gather/prepared_copies.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

/// Whether the edges of the unit's image are those that the taps see.
bool has_own_edges(const Task& task) {
  const Extent& extent = task.pass.source.texture.extent;
  const plan::Region whole{{}, {extent.width, extent.height, extent.depth}};
  return (task.memory.has_image || extent.batch == 1) &&
         std::ranges::all_of(task.pass.geometry,
                             [&](const plan::Geometry& each) { return each.source == whole; });
}

}  // namespace

std::string_view texture_unit_obstacle(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  const std::optional<NativeShape> shape = image_shape(pass.source.texture);
  if (!task.limits.has_texture_unit()) return "it is not used on Metal";
  if (gather.filter != Filter::linear) return "it serves the linear filter";
  if (gather.border == Border::repeat || gather.wraps) return "the border repeats";
  if (gather.ignore) return "it cannot ignore a value";
  if (pass.decode) return "texels are decoded before the filter";
  if (pass.separate_sources) return "the frames are separate";
  if (gather.samples) return "it takes one sample for a pixel";
  if (pass.layer || (!gather.layered && pass.images() != pass.source.texture.extent.batch)) {
    return "the images are not those of the source";
  }
  if (!shape) {
    return "it needs 2D images or one volume, with up to 4 channels of uint8, uint16, float16 or "
           "float32 and sides up to 65000";
  }
  if (!task.memory.has_image) {
    if (task.memory.natives[0]) return "a native texture must be prepared";
    if (!task.limits.samples_pitched_images) return "here it reads prepared textures only";
    if (shape->kind == NativeKind::volume) return "a volume must be prepared";
    if (pass.source.channels == 3) return "it needs 1, 2 or 4 channels, or a prepared texture";
    if (!task.memory.is_pitched_image) {
      return "it needs packed rows of a multiple of 32 bytes, 65000 at most, or a prepared texture";
    }
  }
  // A texel beyond the edge has no weight, but might be NaN.
  if (is_float(shape->texel.type) && !has_own_edges(task)) {
    return "floats must not be cropped, and a batch of them must be prepared";
  }
  return {};
}

KernelSpecs gather_texture_unit(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  if (!gather.allows_hardware || !texture_unit_obstacle(task).empty()) return {};

  // Runs fill whole words of the target.
  const AccessTraits& target = task.memory.target;
  const int stored =
      size_of(pass.target.type) * (target.form == Form::packed ? pass.target.channels : 1);
  const bool is_volume = pass.source.texture.layout.spatial_rank() == 3;
  const int pixels = stored == 4 && !is_volume ? 2 : 4;
  const int run = target.alignment < 4 ? 1 : pixels == 2 ? 2 : 4 / std::gcd(4, stored);

  KernelSpec spec{.method = "texture unit",
                  .memory = task.memory,
                  .reads = task.memory.has_image ? Reads::prepared_image : Reads::pitched_image};
  plan::Int3 size = largest_target(pass);
  size[0] = ceil_div(size[0], run);
  cover(spec, task, size, {.items = pixels / run, .width = 32, .height = is_volume ? 4 : 256});
  share_taps(spec, task, 8);
  spec.define("IMAGES_AHEAD", stored == 1 ? 1 : 2);
  spec.define("RUN", run);
  spec.define("IS_PITCHED", task.memory.has_image ? 0 : 1);
  define_coordinates(spec, pass);
  return {spec};
}

}  // namespace texloom::gpu

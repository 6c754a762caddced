#include "gpu/gather/general.h"

#include <algorithm>

#include "gpu/codegen/emit.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

/// Floats hold every index of such an axis, and a few past it.
constexpr std::int64_t longest_axis = (1 << 24) - 4;

/// In source rows for each pixel along a row of results.
constexpr double slight_slant = 0.25;
constexpr double steep_slant = 0.75;

double slant_of(const plan::Gather& gather) { return gather.slope ? (*gather.slope)[1] : 0; }

KernelSpec single_pixels(const Task& task) {
  const auto& gather = std::get<plan::Gather>(task.pass.taps);
  const int taps = plan::taps_of(gather.filter);
  TileShape shape = gather_shape(gather, 4 / taps);
  // A compact block of results reads the fewest cache lines of a volume, however it is turned.
  if (task.pass.source.texture.layout.spatial_rank() == 3) {
    shape.width = 16;
    shape.height = 4;
  }
  KernelSpec spec = each_pixel(task, shape);
  define_coordinates(spec, task.pass);
  prefetch_images(spec, task);
  return spec;
}

}  // namespace

void define_coordinates(KernelSpec& spec, const plan::Pass& pass) {
  const auto& gather = std::get<plan::Gather>(pass.taps);
  spec.define("TAPS", plan::taps_of(gather.filter));
  for (const auto& [name, value] : border_macros(gather.border)) spec.define(name, value);
  spec.define("WRAPS", gather.wraps ? 1 : 0);
  spec.define("INTEGER_COORDINATES", gather.integer ? 1 : 0);
  const TextureDescription* points = pass.list(gather.points);
  const TextureDescription* layers = pass.list(gather.layers);
  spec.define("POINT_CHANNELS", points != nullptr ? points->extent.channels : 0);
  if (points != nullptr) spec.define("POINT_TYPE", listed_type(points->format.type));
  if (layers != nullptr) spec.define("LAYER_TYPE", listed_type(layers->format.type));
  if (gather.cubic_a) spec.define("CUBIC_A_PARAMETER", *gather.cubic_a);
  if (gather.ignore) spec.define("IGNORE_PARAMETER", *gather.ignore);
  if (gather.ties_to_even) spec.define("TIES_TO_EVEN", 1);
}

TileShape gather_shape(const plan::Gather& gather, int items) {
  const double rows = slant_of(gather);
  return {.items = items,
          .width = rows < slight_slant  ? 32
                   : rows < steep_slant ? 16
                                        : 8,
          .items_along_x = true};
}

void prefetch_images(KernelSpec& spec, const Task& task) {
  const plan::Pass& pass = task.pass;
  // Along a slanted row, each thread would ask for a line of its own.
  if ((images_share_taps(pass) || planes_share_taps(task)) &&
      slant_of(std::get<plan::Gather>(pass.taps)) < slight_slant) {
    spec.define("IMAGES_AHEAD", 2);
  }
}

bool holds_taps(const plan::Pass& pass) {
  const int taps = plan::taps_of(std::get<plan::Gather>(pass.taps).filter);
  const int rank = pass.source.texture.layout.spatial_rank();
  return std::ranges::all_of(pass.geometry, [&](const plan::Geometry& image) {
    return std::all_of(
        image.source.size.begin(), image.source.size.begin() + rank,
        [&](std::int64_t length) { return length >= taps && length <= longest_axis; });
  });
}

KernelSpecs gather_supersampled(const Task& task) {
  const auto& gather = std::get<plan::Gather>(task.pass.taps);
  if (!gather.samples) return {};
  KernelSpec spec{.method = "single pixels, many samples each",
                  .memory = for_single_pixels(task.memory, task.pass)};
  cover(spec, task, largest_target(task.pass), {.width = 16});
  define_coordinates(spec, task.pass);
  return {spec};
}

KernelSpecs gather_general(const Task& task) {
  KernelSpec spec = single_pixels(task);
  spec.method = "single pixels";
  return {spec};
}

KernelSpecs gather_interior_first(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  const bool has_many_taps =
      plan::taps_of(gather.filter) == 4 && pass.source.texture.layout.spatial_rank() == 3;
  if (images_share_taps(pass) || planes_share_taps(task) || has_many_taps ||
      plan::taps_of(gather.filter) == 1 || gather.integer || !holds_taps(pass)) {
    return {};
  }
  KernelSpec spec = single_pixels(task);
  spec.method = "single pixels, inner ones first";
  // Such a kernel mostly waits for its loads, and only the border's path needs more registers.
  if (pass.tap_channels() == 1 && gather.filter == Filter::linear && !gather.ignore) {
    spec.resident_workgroups = 6;
  }
  return {spec};
}

}  // namespace texloom::gpu

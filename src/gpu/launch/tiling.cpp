#include "gpu/launch/tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "gpu/codegen/emit.h"

namespace texloom::gpu {
namespace {

int bits_to_hold(std::int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

/// Where both sides keep channels together a warp takes whole pixels; where one does, a patch.
int channel_bits(const Task& task) {
  const bool source = task.memory.source.channel_planes_are_inner;
  const bool target = task.memory.target.channel_planes_are_inner;
  const bool is_sliced = (source && task.pass.source.texture.layout.is_slices4()) ||
                         (target && task.pass.target.texture.layout.is_slices4());
  const int most = is_sliced ? 2 : source && target ? 5 : source || target ? 3 : 0;
  return std::min(most, bits_to_hold(task.pass.channel_planes));
}

/// The widest row of threads that wastes little on the right edge.
int row_bits(std::int64_t width, int most) {
  int bits = std::min(most, bits_to_hold(width));
  while (bits > 3 && round_up(width, std::int64_t{1} << bits) > width + width / 12) --bits;
  return bits;
}

/// How many bits of a thread's index count along each axis.
struct Split {
  int channel_plane_bits = 0;
  int x_bits = 0;
  int y_bits = 0;
  int z_bits = 0;
  bool items_along_x = false;

  bool operator==(const Split&) const = default;
};

Split split_threads(int threads, int plane_bits, const plan::Int3& size, const TileShape& shape) {
  int left = bits_to_hold(threads);
  const auto take = [&](int wanted) {
    const int taken = std::clamp(wanted, 0, left);
    left -= taken;
    return taken;
  };
  Split split;
  split.channel_plane_bits = take(plane_bits);
  split.x_bits = take(row_bits(size[0], bits_to_hold(shape.width)));
  split.y_bits = take(std::min(bits_to_hold(size[1]), bits_to_hold(shape.height)));
  split.z_bits = take(bits_to_hold(size[2]));
  split.y_bits += take(bits_to_hold(size[1]) - split.y_bits);
  split.x_bits += take(left);
  split.items_along_x = shape.items_along_x || size[1] <= std::int64_t{1} << split.y_bits;
  return split;
}

/// A target with the same axes, each long enough not to shape a tile.
plan::Int3 roomy(plan::Int3 size) {
  for (std::int64_t& length : size) length = length > 1 ? std::int64_t{1} << 20 : 1;
  return size;
}

}  // namespace

plan::Int3 largest_target(const plan::Pass& pass) {
  plan::Int3 size{1, 1, 1};
  for (const plan::Geometry& image : pass.geometry) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      size[axis] = std::max(size[axis], image.target[axis]);
  }
  return size;
}

void cover(KernelSpec& spec, const Task& task, const plan::Int3& size, TileShape shape) {
  // A sector of a native texture holds parts of two rows, and is best written at once.
  if (task.memory.natives[native_target]) shape.width = std::min(shape.width, 8);
  spec.threads = static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::min(spec.threads, task.limits.max_threads))));
  const int plane_bits = spec.channel_planes_per_tile > 1 ? 0 : channel_bits(task);
  const Split usual = split_threads(spec.threads, plane_bits, roomy(size), shape);
  const auto is_long = [](std::int64_t length) { return length == 1 || length >= 16; };
  const Split split = task.pass.any_size && std::ranges::all_of(size, is_long)
                          ? usual
                          : split_threads(spec.threads, plane_bits, size, shape);
  const bool along_x = split.items_along_x;
  const plan::Int3 tile{std::int64_t{along_x ? shape.items : 1} << split.x_bits,
                        std::int64_t{along_x ? 1 : shape.items} << split.y_bits,
                        std::int64_t{1} << split.z_bits};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    spec.tiles[axis] = ceil_div(size[axis], tile[axis]);
  }
  spec.channel_planes_per_tile <<= split.channel_plane_bits;

  const bool is_fixed = split == usual;
  spec.define("ITEMS", shape.items);
  for (const Number& number : {Number{"channel_plane_bits", split.channel_plane_bits},
                               {"x_bits", split.x_bits},
                               {"y_bits", split.y_bits},
                               {"tile_width", tile[0]},
                               {"tile_height", tile[1]},
                               {"tile_depth", tile[2]},
                               {"item_x", along_x ? 1 << split.x_bits : 0},
                               {"item_y", along_x ? 0 : 1 << split.y_bits}}) {
    spec.numbers.push_back(number);
    spec.code +=
        fmt::format("#define SHAPE_{} {}\n", upper_case(number.name),
                    is_fixed ? std::to_string(number.value) : "call->arguments->" + number.name);
  }
}

bool images_share_taps(const plan::Pass& pass) {
  if (const auto* gather = std::get_if<plan::Gather>(&pass.taps)) {
    const TextureDescription* points = pass.list(gather->points);
    if (gather->layered || (points != nullptr && points->extent.batch > 1)) return false;
  }
  const bool is_batch = pass.any_size ? pass.source.texture.layout.has('n') : pass.images() > 1;
  return is_batch && !pass.geometry_by_image && !pass.separate_sources &&
         !has_parameters(pass, ir::Varies::by_image);
}

bool planes_share_taps(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  const auto lie_apart = [](const plan::Access& access, const AccessTraits& traits) {
    return !traits.channel_planes_are_inner && !access.texture.layout.is_slices4();
  };
  return gather != nullptr && !gather->layered && pass.channel_planes > 1 &&
         !pass.separate_sources && !task.memory.natives[0] && !task.memory.natives[native_target] &&
         lie_apart(pass.source, task.memory.source) && lie_apart(pass.target, task.memory.target) &&
         !has_parameters(pass, ir::Varies::by_channel_plane);
}

void share_taps(KernelSpec& spec, const Task& task, int most, int workgroups_each) {
  const plan::Pass& pass = task.pass;
  const bool in_planes = planes_share_taps(task);
  const bool shares = in_planes || (!pass.is_pointwise() && images_share_taps(pass));
  spec.define("SHARES_TAPS", shares ? 1 : 0);
  if (in_planes) spec.define("PLANES_SHARE_TAPS", 1);
  if (!shares) return;
  const std::int64_t sharing = in_planes ? pass.channel_planes : pass.images();
  const std::int64_t tiles =
      spec.tiles[0] * spec.tiles[1] * spec.tiles[2] *
      (in_planes ? pass.images() : ceil_div(pass.channel_planes, spec.channel_planes_per_tile));
  const std::int64_t wanted = std::int64_t{workgroups_each} * task.limits.multiprocessors;
  const std::int64_t parts =
      std::max(ceil_div(sharing, most), std::min(sharing, ceil_div(wanted, tiles)));
  (in_planes ? spec.channel_planes_per_tile : spec.images_per_tile) = ceil_div(sharing, parts);
}

KernelSpec each_pixel(const Task& task, const TileShape& shape, int most_images) {
  KernelSpec spec{.memory = for_single_pixels(task.memory, task.pass)};
  cover(spec, task, largest_target(task.pass), shape);
  // Finding a gather's taps costs as much as reading several images.
  share_taps(spec, task, most_images,
             std::holds_alternative<plan::Gather>(task.pass.taps) ? 32 : 64);
  return spec;
}

}  // namespace texloom::gpu

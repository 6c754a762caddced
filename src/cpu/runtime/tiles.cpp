#include "cpu/runtime/tiles.h"

#include <cstdlib>

#include "core/arithmetic.h"

namespace texloom::cpu {
namespace {

bool interleaves_channel_planes(const plan::Surface& surface) {
  return std::abs(surface.channel_plane) < std::abs(surface.x);
}

/// Splits the fastest digit off a mixed-radix number.
std::int64_t next_digit(std::int64_t& number, std::int64_t radix) {
  if (radix == 1) return 0;
  const std::int64_t digit = number % radix;
  number /= radix;
  return digit;
}

}  // namespace

bool is_flat(const plan::Surface& surface, const plan::Int3& size) {
  return (size[1] == 1 || surface.y == surface.x * size[0]) &&
         (size[2] == 1 || surface.z == surface.x * size[0] * size[1]);
}

bool has_flat_target(const plan::Pass& pass, const plan::Binding& binding) {
  const plan::Geometry& geometry = pass.geometry[0];
  return pass.geometry.size() == 1 && geometry.placement == plan::Region{.size = geometry.target} &&
         is_flat(plan::surface_of(binding.target, pass.target), geometry.target);
}

bool packs_channel_planes(const TextureView& view, const plan::Access& access,
                          std::int64_t channel_planes) {
  const plan::Surface surface = plan::surface_of(view, access);
  const std::int64_t texel = std::int64_t{size_of(access.type)} * access.channels;
  return surface.channel_plane == texel && surface.slice == 4 * texel &&
         surface.x == channel_planes * texel;
}

int channels_in_plane(const TextureView& view, const plan::Access& access) {
  const PixelShape shape =
      shape_of({plan::surface_of(view, access), 0, 0}, access.type, access.channels);
  return shape.is_packed() ? access.channels : shape.is_planar() ? 1 : 0;
}

int shared_channels_in_plane(const plan::Pass& pass) {
  const int channels = channels_in_plane(dense_view(pass.source), pass.source);
  return channels == channels_in_plane(dense_view(pass.target), pass.target) ? channels : 0;
}

bool has_channels_in_plane(const plan::Pass& pass, const plan::Binding& binding, int channels) {
  return channels_in_plane(binding.target, pass.target) == channels &&
         std::all_of(binding.sources.begin(), binding.sources.end(), [&](const TextureView& view) {
           return channels_in_plane(view, pass.source) == channels;
         });
}

bool is_flat_point(const PassCode& code, const plan::Binding& binding) {
  const plan::Pass& pass = code.pass;
  if (pass.source.texture.format.is_decoded() || code.ops.is_positional() ||
      (code.decode && code.decode->is_positional()) || !has_flat_target(pass, binding)) {
    return false;
  }
  return std::all_of(binding.sources.begin(), binding.sources.end(), [&](const TextureView& view) {
    return is_flat(plan::surface_of(view, pass.source), pass.geometry[0].target);
  });
}

Tiling::Tiling(const plan::Pass& pass, const plan::Binding& binding, const TileShape& shape)
    : pass_(pass), flat_(shape.flat) {
  if (pass.channel_planes > 1 && !shape.joins_channel_planes) {
    const bool inside =
        interleaves_channel_planes(plan::surface_of(binding.sources[0], pass.source)) ||
        interleaves_channel_planes(plan::surface_of(binding.target, pass.target));
    (inside ? inner_channel_planes_ : outer_channel_planes_) = pass.channel_planes;
  }
  plan::Int3 size{1, 1, 1};
  for (const plan::Geometry& geometry : pass.geometry) {
    for (int axis = 0; axis < 3; ++axis) size[axis] = std::max(size[axis], size_of(geometry)[axis]);
  }
  const std::int64_t pixels = std::max<std::int64_t>(shape.pixels / inner_channel_planes_, 1);
  step_[0] =
      shape.whole_rows ? size[0] : std::min({size[0], shape.max_width, round_up(pixels, max_run)});
  step_[1] = std::min(size[1], std::max(pixels / step_[0], shape.min_height));
  count_ = pass.images() * outer_channel_planes_ * inner_channel_planes_;
  for (int axis = 0; axis < 3; ++axis) {
    tiles_[axis] = ceil_div(size[axis], step_[axis]);
    count_ *= tiles_[axis];
  }
}

plan::Int3 Tiling::size_of(const plan::Geometry& geometry) const {
  const plan::Int3& size = geometry.target;
  return flat_ ? plan::Int3{size[0] * size[1] * size[2], 1, 1} : size;
}

Tile Tiling::operator[](std::int64_t index) const {
  Tile tile;
  tile.channel_plane = next_digit(index, inner_channel_planes_);
  for (const int axis : {1, 2, 0}) tile.start[axis] = next_digit(index, tiles_[axis]) * step_[axis];
  tile.channel_plane += next_digit(index, outer_channel_planes_);
  tile.image = index;

  const plan::Geometry& geometry = pass_.geometry_of(tile.image);
  const plan::Int3 size = size_of(geometry);
  tile.width = tile.start[2] < size[2] ? std::min(step_[0], size[0] - tile.start[0]) : 0;
  tile.height = std::min(step_[1], size[1] - tile.start[1]);
  tile.placement = flat_ ? plan::Region{.size = size} : geometry.placement;
  return tile;
}

}  // namespace texloom::cpu

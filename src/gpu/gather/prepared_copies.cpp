#include "gpu/gather/prepared_copies.h"

#include <bit>

#include "core/samples.h"

namespace texloom::gpu {
namespace {

/// Beyond this, the texels of a dense row fill their sectors as well as a cell would.
constexpr int max_cell_bytes = 64;

bool is_sampled_whole(const TextureDescription& texture) {
  return !texture.format.is_decoded() && !texture.layout.is_slices4() &&
         texture.extent.channels <= 4 && texture.layout.spatial_rank() > 1 &&
         texture.extent.samples() > 0;
}

int padded_channels(const TextureDescription& texture) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(texture.extent.channels)));
}

}  // namespace

std::optional<NativeShape> image_shape(const TextureDescription& texture) {
  const Type type = texture.format.type;
  const Extent& extent = texture.extent;
  const bool is_volume = texture.layout.spatial_rank() == 3;
  const bool is_filtered =
      type == Type::uint8 || type == Type::uint16 || type == Type::float16 || type == Type::float32;
  // A float32 coordinate has 8 fractional bits only below 2^16.
  if (!is_sampled_whole(texture) || !is_filtered || (is_volume && extent.batch > 1) ||
      extent.width > PitchedImage::max_side || extent.height > PitchedImage::max_side) {
    return std::nullopt;
  }
  return NativeShape{
      is_volume ? NativeKind::volume : NativeKind::array,
      {type, is_float(type) ? Encoding::plain : Encoding::unorm, padded_channels(texture)},
      extent.width,
      extent.height,
      is_volume ? extent.depth : extent.batch};
}

std::optional<PitchedImage> pitched_image(const TextureView& view) {
  std::optional<NativeShape> shape = image_shape(view.description());
  if (!shape || is_native(view) || shape->kind == NativeKind::volume ||
      shape->texel.components != view.description().extent.channels) {
    return std::nullopt;
  }
  const Strides& strides = view.strides();
  const TexelFormat& texel = shape->texel;
  const bool is_packed = strides.x == texel.bytes() &&
                         (texel.components == 1 || strides.channel == size_of(texel.type));
  if (!is_packed || strides.y < shape->row_bytes() || strides.y > PitchedImage::max_pitch ||
      strides.y % PitchedImage::pitch_alignment != 0 ||
      reinterpret_cast<std::uintptr_t>(view.data()) % PitchedImage::address_alignment != 0) {
    return std::nullopt;
  }
  if (shape->layers > 1) {
    if (strides.image < 0 || strides.image % strides.y != 0) return std::nullopt;
    shape->height += (shape->layers - 1) * (strides.image / strides.y);
    shape->layers = 1;
  }
  if (shape->height > PitchedImage::max_side) return std::nullopt;
  return PitchedImage{*shape, view.data(), strides.y};
}

int cell_bytes(const TextureDescription& texture) {
  const Extent& extent = texture.extent;
  const int rank = texture.layout.spatial_rank();
  if (!is_sampled_whole(texture) || size_of(texture.format.type) > 4 || extent.width < 2 ||
      extent.height < 2 || (rank == 3 && extent.depth < 2)) {
    return 0;
  }
  const int bytes = padded_channels(texture) * size_of(texture.format.type) << rank;
  return bytes <= max_cell_bytes ? bytes : 0;
}

}  // namespace texloom::gpu

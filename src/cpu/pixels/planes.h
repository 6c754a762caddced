#pragma once

// Where the pixels of one image lie, and moving runs of them to and from rows of f32.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "cpu/pixels/interleave.h"
#include "plan/binding.h"

namespace texloom::cpu {

/// One image and channel plane of a plane.
struct Pixels {
  /// Channel 0 of pixel (0, 0, 0).
  std::byte* data = nullptr;
  /// Bytes along x, y and z, and from channel to channel.
  plan::Int3 strides{};
  std::int64_t channel = 0;

  Pixels() = default;
  Pixels(const plan::Surface& surface, std::int64_t image, std::int64_t channel_plane)
      : data(static_cast<std::byte*>(surface.data) + surface.start(image, channel_plane)),
        strides{surface.x, surface.y, surface.z},
        channel(surface.channel) {}

  std::int64_t offset(const plan::Int3& p) const {
    return p[0] * strides[0] + p[1] * strides[1] + p[2] * strides[2];
  }
  std::byte* at(const plan::Int3& p) const { return data + offset(p); }
  /// The least and the greatest offset of a pixel in an image of this size.
  std::int64_t lowest(const plan::Int3& size) const { return corner(size, -1); }
  std::int64_t highest(const plan::Int3& size) const { return corner(size, 1); }

 private:
  std::int64_t corner(const plan::Int3& size, int sign) const {
    plan::Int3 p{};
    for (int axis = 0; axis < 3; ++axis) p[axis] = strides[axis] * sign > 0 ? size[axis] - 1 : 0;
    return offset(p);
  }
};

/// The view that image `image` of the target reads.
const TextureView& source_view(const plan::Pass& pass, const plan::Binding& binding,
                               std::int64_t image);
/// A view with the strides of a dense texture, for choosing a method. It has no memory.
inline TextureView dense_view(const plan::Access& access) { return {&access, access.texture}; }
/// What that image reads, from the origin of `Geometry::source`. Not for one that is decoded.
Pixels source_pixels(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image,
                     std::int64_t channel_plane);
Pixels target_pixels(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image,
                     std::int64_t channel_plane);

inline std::byte* bytes_of(float* row) { return reinterpret_cast<std::byte*>(row); }

inline PixelShape shape_of(const Pixels& pixels, Type type, int channels) {
  return {size_of(type), channels, pixels.strides[0], pixels.channel};
}

/// Loads `count <= max_run` pixels into `rows`, by way of as many `staging` rows.
void load_pixels(Type type, const std::byte* pixels, const PixelShape& shape,
                 const MutableChannels& staging, const MutableChannels& rows, int count);

/// The reverse. It writes no other byte.
void store_pixels(Type type, const Channels& channels, const MutableChannels& staging,
                  std::byte* pixels, const PixelShape& shape, int count);

/// The planes of one image of a YUV source, from the origin of the view.
struct YuvPlanes {
  Pixels luma;
  std::array<Pixels, 2> chroma;
  /// The last chroma column and row.
  std::int64_t last_x = 0;
  std::int64_t last_y = 0;
  /// 1 if two columns share their chroma, and two rows.
  int column_shift = 0;
  int row_shift = 0;
  /// Along x and y: what the sample on a pixel's side weighs, in an even and an odd pixel.
  std::array<std::array<float, 2>, 2> sides{};

  YuvPlanes() = default;
  YuvPlanes(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image);

  /// Whether U and V are two channels of one pixel, `chroma[0].channel` apart.
  bool chroma_is_paired() const {
    return chroma[0].strides == chroma[1].strides &&
           std::abs(chroma[0].channel) < chroma[0].strides[0];
  }
  bool interpolates() const { return sides[0][1] != 0; }
};

}  // namespace texloom::cpu

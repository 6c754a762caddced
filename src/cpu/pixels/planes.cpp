#include "cpu/pixels/planes.h"

#include "core/yuv.h"
#include "cpu/pixels/convert.h"

namespace texloom::cpu {

const TextureView& source_view(const plan::Pass& pass, const plan::Binding& binding,
                               std::int64_t image) {
  return binding.sources[pass.separate_sources ? static_cast<std::size_t>(image) : 0];
}

Pixels source_pixels(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image,
                     std::int64_t channel_plane) {
  Pixels pixels(plan::surface_of(source_view(pass, binding, image), pass.source),
                binding.source_image(pass, image), channel_plane);
  pixels.data = pixels.at(pass.geometry_of(image).source.origin);
  return pixels;
}

Pixels target_pixels(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image,
                     std::int64_t channel_plane) {
  return {plan::surface_of(binding.target, pass.target), image, channel_plane};
}

void load_pixels(Type type, const std::byte* pixels, const PixelShape& shape,
                 const MutableChannels& staging, const MutableChannels& rows, int count) {
  if (shape.is_planar()) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      widen(type, pixels + channel * shape.channel_stride, rows[channel], count);
    }
    return;
  }
  if (type == Type::uint8 && shape.is_packed() &&
      widen_byte_pixels(pixels, shape.channels, rows, count)) {
    return;
  }
  const MutableChannels& raw = type == Type::float32 ? rows : staging;
  deinterleave(pixels, shape,
               {bytes_of(raw[0]), bytes_of(raw[1]), bytes_of(raw[2]), bytes_of(raw[3])}, count);
  if (type == Type::float32) return;
  for (int channel = 0; channel < shape.channels; ++channel)
    widen(type, bytes_of(raw[channel]), rows[channel], count);
}

void store_pixels(Type type, const Channels& channels, const MutableChannels& staging,
                  std::byte* pixels, const PixelShape& shape, int count) {
  if (shape.is_planar()) {
    for (int channel = 0; channel < shape.channels; ++channel) {
      narrow(type, channels[channel], pixels + channel * shape.channel_stride, count);
    }
    return;
  }
  if (type == Type::uint8 && shape.is_packed() &&
      narrow_byte_pixels(channels, pixels, shape.channels, count)) {
    return;
  }
  ConstSampleRows rows{};
  for (int channel = 0; channel < shape.channels; ++channel) {
    if (type != Type::float32) narrow(type, channels[channel], bytes_of(staging[channel]), count);
    rows[channel] = reinterpret_cast<const std::byte*>(type == Type::float32 ? channels[channel]
                                                                             : staging[channel]);
  }
  interleave(rows, pixels, shape, count);
}

YuvPlanes::YuvPlanes(const plan::Pass& pass, const plan::Binding& binding, std::int64_t image) {
  const TextureView& view = source_view(pass, binding, image);
  const Yuv yuv = pass.source.texture.format.yuv.value_or(Yuv{});
  const Extent& extent = view.description().extent;
  const auto plane = [&](int index) {
    return Pixels(plan::surface_of(view, pass.source, index), binding.source_image(pass, image), 0);
  };
  luma = plane(0);
  chroma = {plane(1), plane(2)};
  // The planes may be separate allocations, between which pointers have no difference.
  chroma[0].channel = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(chroma[1].data) -
                                                reinterpret_cast<std::uintptr_t>(chroma[0].data));
  const std::array<int, 2> shifts = storage_of(yuv).shifts;
  column_shift = shifts[0];
  row_shift = shifts[1];
  last_x = (extent.width - 1) >> column_shift;
  last_y = (extent.height - 1) >> row_shift;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (shifts[axis] == 0 || yuv.chroma == Yuv::Chroma::nearest) continue;
    sides[axis] = is_cosited(yuv, axis) ? std::array{0.0F, 0.5F} : std::array{0.25F, 0.25F};
  }
}

}  // namespace texloom::cpu

#include "cpu/pixels/texel_reader.h"

#include <algorithm>
#include <cstring>

namespace texloom::cpu {
namespace {

template <int bytes>
void pick(const std::byte* base, const std::int64_t* offsets, std::byte* packed, int count) {
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i, packed += bytes) std::memcpy(packed, base + offsets[i], bytes);
}

void pick(int bytes, const std::byte* base, const std::int64_t* offsets, std::byte* packed,
          int count) {
  switch (bytes) {
    // clang-format off
    case 1: return pick<1>(base, offsets, packed, count);
    case 2: return pick<2>(base, offsets, packed, count);
    case 3: return pick<3>(base, offsets, packed, count);
    case 4: return pick<4>(base, offsets, packed, count);
    case 6: return pick<6>(base, offsets, packed, count);
    case 8: return pick<8>(base, offsets, packed, count);
    case 12: return pick<12>(base, offsets, packed, count);
    default: return pick<16>(base, offsets, packed, count);
      // clang-format on
  }
}

void add_axis(const std::int32_t* indices, std::int64_t stride, std::int64_t* offsets, int count) {
  if (indices == nullptr || stride == 0) return;
  for (int i = 0; i < count; ++i) offsets[i] += indices[i] * stride;
}

/// The chroma sample under each pixel, or the neighbour on the side where the pixel lies.
void chroma_indices(const std::int32_t* pixels, std::int64_t origin, int shift, bool neighbour,
                    std::int64_t last, std::int32_t* indices, int count) {
  for (int i = 0; i < count; ++i) {
    const std::int64_t pixel = origin + pixels[i];
    const std::int64_t side = neighbour ? 2 * (pixel & 1) - 1 : 0;
    indices[i] =
        static_cast<std::int32_t>(std::clamp<std::int64_t>((pixel >> shift) + side, 0, last));
  }
}

}  // namespace

TexelReader::TexelReader(const PassCode& code, const plan::Binding& binding, Arena& arena)
    : pass_(code.pass),
      binding_(binding),
      layered_(std::get<plan::Gather>(pass_.taps).layered),
      offsets_(arena.take<std::int64_t>(max_run)),
      packed_(arena.take<std::byte>(sizeof(float) * max_channels * max_run)),
      loaded_(take_channels(arena, pass_.source.channels)),
      staging_(take_channels(arena, pass_.source.channels)) {
  if (code.decode) decode_.emplace(*code.decode, arena);
  if (pass_.source.texture.format.sensor) sensor_.emplace(pass_, binding, arena);
  if (pass_.source.texture.format.yuv) {
    chroma_ = take_channels(arena, 2);
    chroma_indices_ = {take_row<std::int32_t>(arena), take_row<std::int32_t>(arena)};
  }
}

void TexelReader::select(std::int64_t image, std::int64_t channel_plane) {
  if (decode_) decode_->select(pass_, &binding_, image, channel_plane);
  origin_ = pass_.geometry_of(image).source.origin;
  const std::int64_t first = layered_ ? 0 : image;
  if (sensor_) return sensor_->select(image, first);
  const TextureView& view = source_view(pass_, binding_, first);
  pixels_ = Pixels(plan::surface_of(view, pass_.source), binding_.source_image(pass_, first),
                   channel_plane);
  pixels_.data = pixels_.at(origin_);
  for (int plane = 0; plane < std::ssize(view.planes()); ++plane) {
    layer_strides_[plane] = plan::surface_of(view, pass_.source, plane).image;
  }
  if (pass_.source.texture.format.yuv) yuv_ = YuvPlanes(pass_, binding_, first);
}

Channels TexelReader::read(const Indices& indices, int count) {
  if (sensor_) {
    sensor_->load(indices[0], indices[1], indices[3], count, loaded_);
  } else if (pass_.source.texture.format.yuv) {
    load_yuv(indices, count);
  } else {
    load(pixels_, layer_strides_[0], pass_.source.channels, indices, loaded_, count);
  }
  if (!decode_) return read_only(loaded_);
  return decode_->run_at(read_only(loaded_), {indices[0], indices[1], indices[2]}, count);
}

void TexelReader::load(const Pixels& pixels, std::int64_t layer_stride, int channels,
                       const Indices& indices, const MutableChannels& rows, int count) {
  const auto [x, y, z, layer] = indices;
  const auto [x_stride, y_stride, z_stride] = pixels.strides;
  std::int64_t* offsets = offsets_;
  for (int i = 0; i < count; ++i) offsets[i] = x[i] * x_stride + y[i] * y_stride;
  add_axis(z, z_stride, offsets, count);
  add_axis(layer, layer_stride, offsets, count);

  const Type type = pass_.source.type;
  const int size = size_of(type);
  if (pixels.channel == size) {
    pick(size * channels, pixels.data, offsets, packed_, count);
    load_pixels(type, packed_, {size, channels, std::int64_t{size} * channels, size}, staging_,
                rows, count);
    return;
  }
  for (int channel = 0; channel < channels; ++channel) {
    pick(size, pixels.data + channel * pixels.channel, offsets, packed_, count);
    widen(type, packed_, rows[channel], count);
  }
}

void TexelReader::load_yuv(const Indices& indices, int count) {
  load(pixels_, layer_strides_[0], 1, indices, loaded_, count);
  const auto [x, y, z, layer] = indices;
  const auto [columns, rows] = chroma_indices_;
  const auto load_corner = [&](bool other_column, bool other_row, const MutableChannels& to) {
    chroma_indices(x, origin_[0], yuv_.column_shift, other_column, yuv_.last_x, columns, count);
    chroma_indices(y, origin_[1], yuv_.row_shift, other_row, yuv_.last_y, rows, count);
    load_chroma({columns, rows, nullptr, layer}, to, count);
  };
  if (!yuv_.interpolates()) {
    load_corner(false, false, {loaded_[1], loaded_[2]});
    return;
  }

  // The weights are sixteenths, so the sums are exact in any order.
  for (int plane = 1; plane < 3; ++plane) fill_row(0, loaded_[plane], count);
  for (int corner = 0; corner < (yuv_.row_shift == 0 ? 2 : 4); ++corner) {
    const bool other_column = corner % 2 == 1;
    load_corner(other_column, corner >= 2, chroma_);
    for (int i = 0; i < count; ++i) {
      const float across = yuv_.sides[0][(origin_[0] + x[i]) & 1];
      const float down = yuv_.sides[1][(origin_[1] + y[i]) & 1];
      const float weight = (other_column ? across : 1 - across) * (corner >= 2 ? down : 1 - down);
      loaded_[1][i] += weight * chroma_[0][i];
      loaded_[2][i] += weight * chroma_[1][i];
    }
  }
}

void TexelReader::load_chroma(const Indices& indices, const MutableChannels& rows, int count) {
  if (yuv_.chroma_is_paired() && layer_strides_[1] == layer_strides_[2]) {
    load(yuv_.chroma[0], layer_strides_[1], 2, indices, rows, count);
    return;
  }
  for (int plane = 0; plane < 2; ++plane) {
    load(yuv_.chroma[plane], layer_strides_[1 + plane], 1, indices, {rows[plane]}, count);
  }
}

}  // namespace texloom::cpu

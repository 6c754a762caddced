#include "core/native.h"

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "core/refuse.h"

namespace texloom {

std::optional<NativeShape> NativeShape::holding(const TextureDescription& array) {
  const auto& [type, encoding, order, yuv, sensor, big_endian] = array.format;
  const Extent& extent = array.extent;
  const std::int64_t layers = extent.batch * ceil_div(extent.channels, 4);
  const bool is_volume = array.layout.has('d');
  if (yuv || sensor || type == Type::bfloat16 || size_of(type) == 8 || (is_volume && layers > 1)) {
    return std::nullopt;
  }
  const bool is_unorm = encoding == Encoding::unorm || encoding == Encoding::srgb;
  return NativeShape{
      is_volume    ? NativeKind::volume
      : layers > 1 ? NativeKind::array
                   : NativeKind::image,
      {type == Type::boolean ? Type::uint8 : type, is_unorm ? Encoding::unorm : Encoding::plain,
       extent.channels > 2 ? 4 : static_cast<int>(extent.channels),
       is_unorm && type == Type::uint8 && order == Order::bgra},
      extent.width,
      extent.height,
      extent.depth * layers};
}

namespace detail {

int Native::row_bits() const {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape.row_bytes() - 1) | 15));
}

int Native::layer_bits() const {
  return row_bits() +
         static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape.height - 1)));
}

std::int64_t Native::spread(std::int64_t bytes) const {
  const std::int64_t rows = bytes / shape.row_bytes();
  return (rows / shape.height << layer_bits()) + (rows % shape.height << row_bits()) +
         bytes % shape.row_bytes();
}

}  // namespace detail

Format colour_format(const TexelFormat& texel) {
  const Order order = texel.is_bgra           ? Order::bgra
                      : texel.components == 4 ? Order::rgba
                      : texel.components == 2 ? Order::rg
                                              : Order::gray;
  return {texel.type, texel.encoding, order};
}

TextureView whole_view(detail::Native native, std::int64_t channels, const Device& device) {
  const NativeShape& shape = native.shape;
  const int components = shape.texel.components;
  const bool is_volume = shape.kind == NativeKind::volume;
  native.channels = channels == 0 ? components : channels;
  const bool is_sliced = native.channels > components;
  if (channels < 0 || channels > max_axis_length ||
      (is_sliced && (components < 4 || is_volume || shape.layers % ceil_div(channels, 4) != 0))) {
    refuse("texture",
           "channels must be up to the {} of a texel, or fill the slices of an array of four, got "
           "{} for {} {}",
           components, channels, shape.layers, is_volume ? "planes" : "slices");
  }

  TextureDescription description{native.format,
                                 is_sliced                         ? "slices4"
                                 : is_volume                       ? "dhwc"
                                 : shape.kind == NativeKind::array ? "nhwc"
                                                                   : "hwc",
                                 {shape.width, shape.height, 1, is_sliced ? channels : components}};
  description.extent[is_volume ? 'd' : 'n'] = shape.layers / ceil_div(native.channels, 4);
  Plane plane{native.object, 0, description.dense_strides()};
  description.extent.channels = native.channels;
  if (Order& order = description.format.order; native.channels != components) {
    const bool is_colour = native.channels == 3 && order != Order::unknown;
    order = !is_colour ? Order::unknown : order == Order::bgra ? Order::bgr : Order::rgb;
  }
  plane.native = std::make_shared<const detail::Native>(std::move(native));
  return {{&plane, 1}, description, device};
}

bool is_native(const TextureView& view) {
  return std::ranges::any_of(view.planes(),
                             [](const Plane& plane) { return plane.native != nullptr; });
}

}  // namespace texloom

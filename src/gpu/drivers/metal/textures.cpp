#include "gpu/drivers/metal/textures.h"

#include <algorithm>
#include <array>

namespace texloom::gpu::metal {
namespace {

struct PixelFormat {
  UInt value;
  const char* name;

  TexelFormat texel() const {
    const Format format(name);
    return {format.type, format.encoding, channels_of(format.order), format.order == Order::bgra};
  }
};

#define TEXLOOM_LIST(theirs, value, name) {value, name},
constexpr auto pixel_formats =
    std::to_array<PixelFormat>({TEXLOOM_METAL_PIXEL_FORMATS(TEXLOOM_LIST)});
#undef TEXLOOM_LIST

/// In the order of `NativeKind`.
constexpr std::array texture_types = {texture_2d, texture_2d_array, texture_3d};

constexpr std::uint32_t no_swizzle =
    swizzle_red | swizzle_green << 8 | swizzle_blue << 16 | swizzle_alpha << 24;

UInt unsigned_of(std::int64_t value) { return static_cast<UInt>(value); }

}  // namespace

detail::Native describe_texture(Id texture) {
  const Api& mtl = api();
  const auto require = [](bool holds, std::string_view expected, std::string_view got) {
    if (!holds) refuse("metal", "expected {}, got {}", expected, got);
  };
  require(mtl.knows(texture, mtl.texture_type), "an MTLTexture", "something else");
  const auto* kind = std::ranges::find(texture_types, mtl.texture_type(texture));
  require(kind != texture_types.end(), "a 2D texture, an array of them or a 3D texture",
          "a 1D, cube or multisample one");
  require(!mtl.is_framebuffer_only(texture), "a texture that kernels may use",
          "one that is framebufferOnly");
  require(mtl.storage_mode(texture) != storage_memoryless, "a texture with memory",
          "a memoryless one");
  require(!mtl.knows(texture, mtl.swizzle) || mtl.swizzle(texture) == no_swizzle,
          "a texture whose channels are in their own order", "a view with a swizzle");
  const auto* format =
      std::ranges::find(pixel_formats, mtl.pixel_format(texture), &PixelFormat::value);
  if (format == pixel_formats.end()) {
    refuse("metal", "Texloom has no format for a texture of MTLPixelFormat {}",
           mtl.pixel_format(texture));
  }

  const auto length = [&](const Message<UInt()>& message) {
    return static_cast<std::int64_t>(message(texture));
  };
  const NativeShape shape{static_cast<NativeKind>(kind - texture_types.begin()), format->texel(),
                          length(mtl.width), length(mtl.height),
                          length(mtl.depth) * length(mtl.array_length)};
  const auto allows = [usage = mtl.usage(texture)](UInt use) {
    return usage == usage_any || (usage & use) != 0;
  };
  // A kernel sees sRGB as linear light, and the lowest snorm code as the one above it.
  const bool is_exact =
      shape.texel.encoding == Encoding::plain || shape.texel.encoding == Encoding::unorm;
  // Not every GPU lets kernels write sRGB, so such a texture may be unable to ask for that.
  const bool is_writable = allows(usage_write) || shape.texel.encoding == Encoding::srgb;
  return {.object = texture,
          .shape = shape,
          .format = colour_format(shape.texel),
          .is_read_by_kernels = is_exact && allows(usage_read),
          .is_written_by_kernels = is_exact && is_writable,
          .protection = is_writable ? "" : "its usage lacks shaderWrite"};
}

Owned make_texture(Id device, const NativeShape& shape) {
  constexpr std::int64_t max_layers = 2048;
  const bool is_volume = shape.kind == NativeKind::volume;
  const auto* format = std::ranges::find(pixel_formats, shape.texel, &PixelFormat::texel);
  if (format == pixel_formats.end() || shape.layers > max_layers ||
      std::max(shape.width, shape.height) > (is_volume ? max_layers : 16384)) {
    return nullptr;
  }
  const Api& mtl = api();
  const Owned wanted = make_object("MTLTextureDescriptor");
  mtl.set_texture_type(wanted.get(), texture_types[static_cast<std::size_t>(shape.kind)]);
  mtl.set_pixel_format(wanted.get(), format->value);
  mtl.set_width(wanted.get(), unsigned_of(shape.width));
  mtl.set_height(wanted.get(), unsigned_of(shape.height));
  (is_volume ? mtl.set_depth : mtl.set_array_length)(wanted.get(), unsigned_of(shape.layers));
  mtl.set_usage(wanted.get(), usage_read | usage_write);
  mtl.set_storage_mode(wanted.get(), storage_private);
  return Owned(mtl.new_texture(device, wanted.get()));
}

void encode_copy(Id commands, Id texture, const NativeShape& shape, detail::Address texels,
                 detail::Towards direction) {
  const Api& mtl = api();
  const bool is_volume = shape.kind == NativeKind::volume;
  const Triple size{unsigned_of(shape.width), unsigned_of(shape.height),
                    is_volume ? unsigned_of(shape.layers) : 1};
  const UInt row = unsigned_of(shape.row_bytes());
  const UInt plane = size.z > 1 ? unsigned_of(shape.layer_bytes()) : 0;
  Id encoder = mtl.blit_encoder(commands);
  for (std::int64_t slice = 0; slice < (is_volume ? 1 : shape.layers); ++slice) {
    const UInt offset = unsigned_of(texels.offset + slice * shape.layer_bytes());
    if (direction == detail::Towards::texture) {
      mtl.copy_to_texture(encoder, texels.data, offset, row, plane, size, texture,
                          unsigned_of(slice), 0, {});
    } else {
      mtl.copy_to_buffer(encoder, texture, unsigned_of(slice), 0, {}, size, texels.data, offset,
                         row, plane);
    }
  }
  mtl.end_encoding(encoder);
}

}  // namespace texloom::gpu::metal

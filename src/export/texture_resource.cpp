#include "export/texture_resource.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/refuse.h"
#include "core/samples.h"
#include "gpu/codegen/emit.h"

namespace texloom::exports {
namespace {

constexpr std::int64_t max_image_side = 16384;
/// Also the most slices that an array may have.
constexpr std::int64_t max_volume_side = 2048;

std::string components_of(const TexelFormat& texel) {
  return std::string(texel.is_bgra ? "bgra" : "rgba", static_cast<std::size_t>(texel.components));
}

std::string integers_of(Type type) {
  return fmt::format("{}SIGNED_INT{}", lowest(type) < 0 ? "" : "UN", 8 * size_of(type));
}

}  // namespace

// A GPU reads the lowest snorm code as the one above it, and not every one writes sRGB. Both are
// therefore left to the kernel. A CUDA array says neither, nor what order its channels have.
TextureResource::TextureResource(gpu::Language language, std::string_view role,
                                 const TextureDescription& array)
    : extent(array.extent) {
  const auto require = [&](bool holds, std::string_view what) {
    if (holds) return;
    refuse("export", "textures {}, got the {} {}; use the buffer form", what, role,
           array.to_string());
  };
  const Type type = array.format.type;
  require(type != Type::bfloat16 && size_of(type) < 8, "hold no " + std::string(name_of(type)));
  const std::optional<NativeShape> shape = holding(array);
  require(shape.has_value(), "in 3D hold one volume of up to 4 channels");
  NativeShape::operator=(shape.value_or(NativeShape()));
  if (language == gpu::Language::cuda) texel = {texel.type, Encoding::plain, texel.components};
  const std::int64_t side = kind == NativeKind::volume ? max_volume_side : max_image_side;
  require(width <= side && height <= side && layers <= max_volume_side,
          fmt::format("have up to {} texels a side and {} slices", side, max_volume_side));
}

std::string_view TextureResource::type_name() const {
  constexpr std::array names = {"texture2d", "texture2d_array", "texture3d"};
  return names[static_cast<std::size_t>(kind)];
}

std::string TextureResource::pixel_format() const {
  const std::string_view numbers = is_unorm()               ? "Unorm"
                                   : is_float(texel.type)   ? "Float"
                                   : lowest(texel.type) < 0 ? "Sint"
                                                            : "Uint";
  return fmt::format("{}{}{}", components_of(texel), 8 * size_of(texel.type), numbers);
}

std::string TextureResource::channel_order() const {
  return "CL_" + gpu::upper_case(components_of(texel));
}

std::string TextureResource::channel_type() const {
  if (is_unorm()) return fmt::format("CL_UNORM_INT{}", 8 * size_of(texel.type));
  if (!is_float(texel.type)) return "CL_" + integers_of(texel.type);
  return texel.type == Type::float16 ? "CL_HALF_FLOAT" : "CL_FLOAT";
}

std::string TextureResource::array_format() const {
  if (!is_float(texel.type)) return "CU_AD_FORMAT_" + integers_of(texel.type);
  return texel.type == Type::float16 ? "CU_AD_FORMAT_HALF" : "CU_AD_FORMAT_FLOAT";
}

std::string TextureResource::to_string() const {
  const std::array lengths = size();
  return fmt::format(
      "{} {} {}", type_name(), pixel_format(),
      fmt::join(lengths.begin(), lengths.end() - (kind == NativeKind::image ? 1 : 0), "x"));
}

}  // namespace texloom::exports

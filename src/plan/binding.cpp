#include "plan/binding.h"

#include <bit>

#include "core/native.h"

namespace texloom::plan {

Surface surface_of(const TextureView& view, const Access& access, int plane) {
  const Plane& memory = view.planes()[plane];
  const TextureDescription& texture = view.description();
  const Extent& extent = texture.extent;
  const Strides& strides = memory.strides;
  const int size = size_of(access.type);
  const bool splits_samples = size_of(texture.format.type) > size;
  const bool one_channel = extent.channels == 1 && !texture.layout.is_slices4();

  Surface surface{.data = memory.data, .offset = memory.offset};
  surface.channel = splits_samples || one_channel || access.channels == 1 ? size : strides.channel;
  surface.x = extent.width == 1 && !texture.format.is_decoded()
                  ? std::int64_t{size} * access.channels
                  : strides.x;
  surface.y = extent.height == 1 ? 0 : strides.y;
  surface.z = extent.depth == 1 ? 0 : strides.z;
  surface.image = extent.batch == 1 ? 0 : strides.image;
  if (splits_samples || extent.channels > access.channels) {
    surface.channel_plane = strides.channel;
    surface.slice = texture.layout.is_slices4() ? strides.slice : 4 * strides.channel;
  }
  if (memory.native) {
    surface.data = nullptr;
    for (std::int64_t* bytes :
         {&surface.offset, &surface.y, &surface.z, &surface.image, &surface.slice}) {
      *bytes = memory.native->spread(*bytes);
    }
  }
  return surface;
}

Surface list_surface(const TextureView& list) {
  const TextureDescription& texture = list.description();
  return surface_of(list,
                    {texture, texture.format.type, static_cast<int>(texture.extent.channels)});
}

Surface image_surface(const TextureView& image) {
  return surface_of(image, {image.description(), image.description().format.type});
}

Surface array_surface(const TextureView& array, const Operand& operand, std::int64_t first_image) {
  const TextureDescription& description = array.description();
  std::string_view axes = description.layout.axes();
  const auto next_stride = [&](bool has_axis) -> std::int64_t {
    if (!has_axis || axes.empty()) return 0;
    const char axis = axes.back();
    axes.remove_suffix(1);
    return description.extent[axis] == 1 ? 0 : array.strides()[axis];
  };
  Surface surface{.data = array.planes()[0].data};
  surface.x = next_stride(operand.entry_rank > 0);
  surface.y = next_stride(operand.entry_rank > 1);
  surface.image = next_stride(true);
  surface.offset = array.planes()[0].offset + first_image * surface.image;
  return surface;
}

std::uint32_t Binding::word(const ir::Parameter& parameter, std::int64_t image,
                            std::int64_t channel_plane) const {
  if (!parameter.name.empty()) {
    if (const auto given = parameters.find(parameter.name); given != parameters.end()) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(given->second));
    }
  }
  if (!parameter.cell) return parameter.word(image, channel_plane);
  const auto [slot, column, by_channel_plane] = *parameter.cell;
  return slots[slot].word(first_image + image, column + (by_channel_plane ? channel_plane : 0));
}

}  // namespace texloom::plan

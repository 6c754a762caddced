#pragma once

// Which texture holds an array in an export, and what each API calls it.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/drivers/driver.h"

namespace texloom::exports {

struct TextureResource : NativeShape {
  /// Refuses what no texture can hold. `role` names the array in the message.
  TextureResource(gpu::Language language, std::string_view role, const TextureDescription& array);

  Extent extent;

  bool is_unorm() const { return texel.encoding == Encoding::unorm; }
  /// Of one image.
  std::int64_t slices() const { return (extent.channels + 3) / 4; }
  std::array<std::int64_t, 3> size() const { return {width, height, layers}; }

  /// `"texture2d"`, `"texture2d_array"` or `"texture3d"`.
  std::string_view type_name() const;
  /// As Swift's `MTLPixelFormat` spells it.
  std::string pixel_format() const;
  std::string channel_order() const;
  std::string channel_type() const;
  std::string array_format() const;
  std::string to_string() const;
};

}  // namespace texloom::exports

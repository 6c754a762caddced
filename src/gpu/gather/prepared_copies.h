#pragma once

// The copies and views of a texture that repeated sampling and the texture unit read.

#include <cstdint>
#include <optional>

#include "core/native.h"

namespace texloom::gpu {

/// One image in memory that the texture unit does not own.
struct PitchedImage {
  static constexpr std::int64_t address_alignment = 512;
  static constexpr std::int64_t pitch_alignment = 32;
  static constexpr std::int64_t max_side = 65000;
  static constexpr std::int64_t max_pitch = (1 << 20) - pitch_alignment;

  NativeShape shape;
  void* data = nullptr;
  std::int64_t pitch = 0;

  bool operator==(const PitchedImage&) const = default;
};

/// The shape of `Prepared::image`, an array or a volume whose integers read as 0 to 1. Empty if no
/// texture unit filters such a texture.
std::optional<NativeShape> image_shape(const TextureDescription& texture);

/// All images of a view as one tall image, if its memory allows that.
std::optional<PitchedImage> pitched_image(const TextureView& view);

/// `Prepared::cells` has a cell for each texel that has a next one on every axis, x fastest. A cell
/// holds the packed texels of that block of 2x2 or 2x2x2, x fastest, and is padded to this size. 0
/// if the texture has no cells.
int cell_bytes(const TextureDescription& texture);

}  // namespace texloom::gpu

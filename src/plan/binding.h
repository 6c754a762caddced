#pragma once

// The memory of one run of one pass.

#include <cstdint>
#include <span>

#include "plan/values.h"
#include "texloom/texture.h"

namespace texloom::plan {

/// A plane as a pass addresses it. Strides are in bytes.
struct Surface {
  /// As `Plane::data`. Null for a native texture, whose bytes count as in `Native::spread`.
  void* data = nullptr;
  std::int64_t offset = 0;
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t z = 0;
  std::int64_t channel = 0;
  /// 0 for a batch of 1.
  std::int64_t image = 0;
  std::int64_t channel_plane = 0;
  /// From one run of four channel planes to the next: `4 * channel_plane`, except in `slices4`.
  std::int64_t slice = 0;

  /// Bytes from `data` to pixel (0, 0, 0) of one image and channel plane.
  std::int64_t start(std::int64_t image_index, std::int64_t plane_index) const {
    return offset + image_index * image + (plane_index >> 2) * slice +
           (plane_index & 3) * channel_plane;
  }
};

/// Plane `plane` of `view`, which matches `access.texture`. The x and channel strides of an axis of
/// length 1 are those of a dense texture.
Surface surface_of(const TextureView& view, const Access& access, int plane = 0);
/// A list of points or layers.
Surface list_surface(const TextureView& list);
/// An image beside the source. Each of its channels is a channel plane.
Surface image_surface(const TextureView& image);
/// An array of numbers, from the row of `first_image` on. `x` and `y` lead through one row.
Surface array_surface(const TextureView& array, const Operand& operand, std::int64_t first_image);

struct Binding {
  /// One view, or one for each image if `Pass::separate_sources`.
  std::span<const TextureView> sources;
  const TextureView& target;
  /// One for each of `Pass::operands`. Null for an array that comes as a slot.
  std::span<const TextureView* const> operands;
  std::span<const Slot> slots;
  /// Where the target's first image lies in the rows of slots and arrays.
  std::int64_t first_image = 0;
  /// New values for named parameters.
  const Parameters& parameters;
  /// `Kernel::scratch_bytes()` of memory, at an offset that is a multiple of 256.
  void* scratch = nullptr;
  std::int64_t scratch_offset = 0;
  void* stream = nullptr;

  /// Null without an operand.
  const TextureView* list(std::optional<int> operand) const {
    return operand ? operands[static_cast<std::size_t>(*operand)] : nullptr;
  }
  /// The image of its source that image `image` of the target reads. The host has read its layer.
  std::int64_t source_image(const Pass& pass, std::int64_t image) const {
    return pass.layer ? word(pass.parameters[*pass.layer], image, 0) : image;
  }

  /// The bits of a parameter in this run, unless its array lies on the device.
  std::uint32_t word(const ir::Parameter& parameter, std::int64_t image,
                     std::int64_t channel_plane) const;
};

}  // namespace texloom::plan

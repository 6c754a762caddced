// The copies that a prepared texture keeps on a GPU. One that does not fit there is left out.

#include "gpu/drivers/driver.h"
#include "texloom/error.h"

namespace texloom::gpu {
namespace {

using Copy = std::shared_ptr<detail::Allocation>;

/// Kernels count cells in 32 bits.
constexpr std::int64_t max_cells_bytes = std::int64_t{4} << 30;

Copy allocate_if_room(const Device& device, std::int64_t bytes) {
  try {
    return device.backend().allocate(bytes, detail::Use::caller);
  } catch (const Error&) {
    return nullptr;
  }
}

/// Packed pixels that lie `step` bytes apart, with no other gaps.
TextureView spaced(const Copy& memory, std::int64_t offset, std::int64_t step,
                   const TextureDescription& texture, const Device& device) {
  Plane plane{memory->data(), offset};
  plane.strides.channel = size_of(texture.format.type);
  plane.strides.x = step;
  plane.strides.y = plane.strides.x * texture.extent.width;
  plane.strides.z = plane.strides.y * texture.extent.height;
  plane.strides.image = plane.strides.z * texture.extent.depth;
  return {{&plane, 1}, texture, device};
}

Copy make_cells(const TextureView& dense, const Stream& stream) {
  TextureDescription corners = dense.description();
  const int cell = cell_bytes(corners);
  if (cell == 0) return nullptr;
  const int rank = corners.layout.spatial_rank();
  Extent& extent = corners.extent;
  for (int axis = 0; axis < rank; ++axis) --extent["whd"[axis]];
  const std::int64_t bytes = extent.samples() / extent.channels * cell;
  Copy cells = bytes <= max_cells_bytes ? allocate_if_room(dense.device(), bytes) : nullptr;
  if (!cells) return nullptr;

  const std::int64_t pixel = extent.channels * size_of(corners.format.type);
  for (int tap = 0; tap < 1 << rank; ++tap) {
    Plane from = dense.planes()[0];
    for (int axis = 0; axis < rank; ++axis) {
      from.offset += (tap >> axis & 1) * from.strides["whd"[axis]];
    }
    copy({{&from, 1}, corners, dense.device()},
         spaced(cells, tap * pixel, cell, corners, dense.device()), stream);
  }
  return cells;
}

Copy make_unit_image(Driver& driver, const TextureView& dense, const Stream& stream) {
  const std::optional<NativeShape> shape = image_shape(dense.description());
  if (!shape || !driver.limits().has_texture_unit()) return nullptr;
  const Device& device = dense.device();
  const Copy packed = allocate_if_room(device, shape->bytes());
  if (!packed) return nullptr;
  copy(dense, spaced(packed, 0, shape->texel.bytes(), dense.description(), device), stream);
  Copy image = driver.make_native(*shape);
  if (!image) return nullptr;
  try {
    driver.copy_native(image->data(), *shape, {packed->data()}, detail::Towards::texture,
                       stream.handle());
  } catch (const Error&) {
    // Some drivers allocate on first use.
    return nullptr;
  }
  driver.wait(stream.handle());
  return driver.for_texture_unit(std::move(image));
}

}  // namespace

detail::Prepared Driver::prepare_copies(const TextureView& dense, const Stream& stream) {
  wait(stream.handle());
  detail::Prepared prepared{.image = make_unit_image(*this, dense, stream)};
  prepared.cells = make_cells(dense, stream);
  wait(stream.handle());
  return prepared;
}

}  // namespace texloom::gpu

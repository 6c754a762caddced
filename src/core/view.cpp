#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"
#include "core/planes.h"
#include "core/refuse.h"
#include "texloom/texture.h"

namespace texloom {
namespace {

void* writable(const void* data) { return const_cast<void*>(data); }

void check_plane(const Plane& plane, const TextureDescription& description) {
  if (plane.data == nullptr && description.extent.samples() != 0) {
    refuse("texture", "expected memory for {}, got a null pointer", description.to_string());
  }
  double reach = std::fabs(static_cast<double>(plane.offset));
  for (const char axis : description.layout.axes()) {
    reach += std::fabs(static_cast<double>(plane.strides[axis])) *
             static_cast<double>(description.extent[axis] - 1);
  }
  if (reach > 0x1p60)
    refuse("texture", "the strides of {} reach past any memory", description.to_string());
}

}  // namespace

TextureView::TextureView(const void* data, const TextureDescription& description, Device device)
    : description_(description), device_(std::move(device)) {
  description_.validate();
  planes_[0] = {writable(data), 0, description_.dense_strides()};
  check_plane(planes_[0], description_);
  if (!description_.format.is_decoded()) return;
  Strides& strides = planes_[0].strides;
  strides.y = dense_pitch(description_);
  strides.image = description_.dense_bytes() / std::max<std::int64_t>(description_.extent.batch, 1);
  planes_ = contiguous_planes(description_.format, planes_[0], description_.extent.height);
}

TextureView::TextureView(std::span<const Plane> planes, const TextureDescription& description,
                         Device device)
    : description_(description), device_(std::move(device)) {
  description_.validate();
  if (planes.size() != this->planes().size()) {
    refuse("texture", "{} has {} planes, got {}", description_.format.name(), this->planes().size(),
           planes.size());
  }
  for (const Plane& plane : planes) check_plane(plane, description_);
  std::copy(planes.begin(), planes.end(), planes_.begin());
}

template <class>
TextureView TextureView::image(const ImageMemory& memory) {
  const Extent extent{memory.width, memory.height, 1,
                      std::max(channels_of(memory.format.order), 1)};
  TextureView view(memory.data, {memory.format, "hwc", extent}, memory.device);
  Plane first{writable(memory.data), memory.offset, view.strides()};
  const std::int64_t row_bytes = plane_extent(view.description(), 0).width * first.strides.x;
  if (memory.pitch != 0 && std::abs(memory.pitch) < row_bytes) {
    refuse("texture", "the pitch must be at least the {} bytes of a row, got {}", row_bytes,
           memory.pitch);
  }
  if (memory.pitch != 0) first.strides.y = memory.pitch;
  if (!memory.format.yuv) return {{&first, 1}, view.description(), memory.device};
  return {contiguous_planes(memory.format, first, memory.height), view.description(),
          memory.device};
}

template TextureView TextureView::image<>(const ImageMemory& memory);

TextureView TextureView::image(const detail::ImageBraces& memory) {
  return image(ImageMemory{memory.data, memory.width.value, memory.height.value, memory.pitch.value,
                           memory.format, memory.device, memory.offset.value});
}

TextureView TextureView::array(const ArrayMemory& memory) {
  if (memory.format.yuv) refuse("texture", "a YUV frame is made of arrays by TextureView::yuv");
  if (memory.format.sensor)
    refuse("texture", "a raw frame is made of an array by TextureView::sensor");
  const auto description =
      TextureDescription::from_shape(memory.format, memory.layout, memory.shape, memory.channels);
  Plane plane{writable(memory.data), memory.offset, description.dense_strides()};
  if (!memory.strides.empty()) {
    if (memory.strides.size() != memory.shape.size()) {
      refuse("texture", "expected {} strides, got {}", memory.shape.size(), memory.strides.size());
    }
    const std::string_view axes = memory.layout.axes();
    for (std::size_t i = 0; i < axes.size(); ++i) plane.strides[axes[i]] = memory.strides[i];
    if (memory.layout.is_slices4()) {
      plane.strides.slice = plane.strides.image;
      plane.strides.image *= ceil_div(description.extent.channels, 4);
    }
  }
  return {{&plane, 1}, description, memory.device};
}

void* TextureView::data() const {
  const std::optional<Yuv>& yuv = description_.format.yuv;
  const Plane& first = planes_[yuv && yuv->packing == Yuv::Packing::uyvy ? 1 : 0];
  return static_cast<char*>(first.data) + first.offset;
}

TextureView TextureView::as(const Format& format) const {
  const Format& own = description_.format;
  if (format.sensor && !own.is_decoded()) return sensor(format, *this);
  const TextureDescription other{format, description_.layout, description_.extent};
  if (size_of(format.type) != size_of(own.type) || format.yuv.has_value() != own.yuv.has_value() ||
      plane_extent(other, 1) != plane_extent(description_, 1) ||
      format.sensor.has_value() != own.sensor.has_value()) {
    refuse("texture", "{} cannot be read as {}", description_.format.name(), format.name());
  }
  return {planes(), other, device_};
}

}  // namespace texloom

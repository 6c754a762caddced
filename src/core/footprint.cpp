#include "core/footprint.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"

namespace texloom {

Footprint::Footprint(const TextureView& view, int plane)
    : sample_bytes_(size_of(plane_type(view.description().format))) {
  const Plane& memory = view.planes()[plane];
  const Strides& strides = memory.strides;
  const Extent extent = plane_extent(view.description(), plane);
  const bool is_sliced = view.description().layout.is_slices4();
  dimensions_ = {{{is_sliced ? 4 : extent.channels, strides.channel},
                  {extent.width, strides.x},
                  {extent.height, strides.y},
                  {extent.depth, strides.z},
                  {is_sliced ? ceil_div(extent.channels, 4) : 1, strides.slice},
                  {extent.batch, strides.image}}};
  place(memory.data, view.device(), memory.native != nullptr);
  begin_ = memory.offset;
  end_ = memory.offset + sample_bytes_;
  for (Dimension& dimension : dimensions_) {
    if (dimension.length <= 1) dimension.stride = 0;
    (dimension.stride < 0 ? begin_ : end_) += (dimension.length - 1) * dimension.stride;
    dimension.stride = std::abs(dimension.stride);
  }
  if (extent.samples() == 0) end_ = begin_;
}

Footprint::Footprint(const void* data, std::int64_t bytes, const Device& device)
    : dimensions_{{{bytes, 1}}}, end_(bytes) {
  place(data, device, false);
}

void Footprint::place(const void* data, const Device& device, bool is_native) {
  if (is_native || device.kind() == Device::Kind::opencl || device.kind() == Device::Kind::metal) {
    buffer_ = data;
  } else {
    base_ = reinterpret_cast<std::intptr_t>(data);
  }
}

bool Footprint::has_aligned_strides() const {
  std::int64_t bits = 0;
  for (const Dimension& dimension : dimensions_) bits |= dimension.stride;
  return (bits & (sample_bytes_ - 1)) == 0;
}

bool Footprint::is_sample_aligned() const {
  return has_aligned_strides() && ((base_ + begin_) & (sample_bytes_ - 1)) == 0;
}

bool Footprint::is_distinct() const {
  std::array sorted = dimensions_;
  std::sort(sorted.begin(), sorted.end(),
            [](const Dimension& a, const Dimension& b) { return a.stride < b.stride; });
  std::int64_t reach = sample_bytes_;
  for (const Dimension& dimension : sorted) {
    if (dimension.length > 1 && dimension.stride < reach) return false;
    reach += (dimension.length - 1) * dimension.stride;
  }
  return true;
}

bool Footprint::is_compact() const {
  std::int64_t bytes = sample_bytes_;
  for (const Dimension& dimension : dimensions_) bytes *= dimension.length;
  return bytes == end_ - begin_ && is_distinct();
}

/// Where the bytes start, and how far they reach, once whole periods are taken out.
std::pair<std::int64_t, std::int64_t> Footprint::within_period(std::int64_t period) const {
  std::int64_t reach = sample_bytes_;
  for (const Dimension& dimension : dimensions_) {
    if (dimension.stride % period != 0) reach += (dimension.length - 1) * dimension.stride;
  }
  return {(base_ + begin_) % period, reach};
}

bool Footprint::overlaps(const Footprint& other) const {
  if (buffer_ != other.buffer_ || base_ + end_ <= other.base_ + other.begin_ ||
      other.base_ + other.end_ <= base_ + begin_) {
    return false;
  }
  // Two crops side by side, or two channels of one image, lie apart within each row or pixel.
  return std::none_of(dimensions_.begin(), dimensions_.end(), [&](const Dimension& dimension) {
    const std::int64_t period = dimension.stride;
    if (period == 0) return false;
    const auto [start, reach] = within_period(period);
    const auto [other_start, other_reach] = other.within_period(period);
    const std::int64_t gap = (other_start - start + period) % period;
    return gap >= reach && gap + other_reach <= period;
  });
}

}  // namespace texloom

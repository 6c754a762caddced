#include "reference/image.h"

#include <memory>

#include "reference/numbers.h"
#include "reference/sensor.h"
#include "reference/yuv.h"

namespace texloom::reference {
namespace {

/// Images up to this many samples are remembered in full.
constexpr std::int64_t small_image = 1 << 18;

}  // namespace

std::int64_t number_of(const Position& position, const Extent& extent) {
  const auto [x, y, z] = position.texel;
  const std::int64_t row = (position.image * extent.depth + z) * extent.height + y;
  return (row * extent.width + x) * extent.channels + position.channel;
}

Position position_of(std::int64_t number, const Extent& extent) {
  const auto take = [&number](std::int64_t length) {
    const std::int64_t digit = number % length;
    number /= length;
    return digit;
  };
  const std::int64_t channel = take(extent.channels);
  const Index texel = {take(extent.width), take(extent.height), take(extent.depth)};
  return {texel, channel, number};
}

std::byte* address_of(const TextureView& view, const Position& position, int plane) {
  const auto& [data, offset, strides, native] = view.planes()[plane];
  const auto [x, y, z] = position.texel;
  const std::int64_t c = position.channel;
  const std::int64_t to_channel = view.description().layout.is_slices4()
                                      ? c / 4 * strides.slice + c % 4 * strides.channel
                                      : c * strides.channel;
  return static_cast<std::byte*>(data) + (offset + position.image * strides.image + z * strides.z +
                                          y * strides.y + x * strides.x + to_channel);
}

Index Grid::samples(Index pixels) const {
  for (int axis = 0; axis < 2; ++axis) {
    if (pixels[axis] % steps[axis] != 0) throw OffGrid();
    pixels[axis] /= steps[axis];
  }
  return pixels;
}

void Image::set_size(const Index& size) {
  extent.width = size[0];
  extent.height = size[1];
  extent.depth = size[2];
}

void Image::set_channels(std::int64_t channels) {
  extent.channels = channels;
  if (channels != 1 && !layout.has('c')) layout = std::string(layout.axes()) + "c";
}

Image read_texture(const TextureView& view) {
  Image image{view.description()};
  image.normalised = image.format.encoding != Encoding::plain;
  if (image.format.yuv) return decoded_yuv(view);
  if (image.format.sensor) return decoded_sensor(view);
  image.at = [view, format = image.format](const Position& at) {
    const std::byte* address = address_of(view, at);
    Sample stored = Sample::exactly(load(format.type, address));
    stored.untouched = true;
    stored.origin = address;
    return Coding::of(format, at.channel).decode(stored);
  };
  return image;
}

Image rounded(const Image& image) {
  Image result = image;
  result.at = [image](const Position& at) {
    const Sample sample = image.at(at);
    const Coding coding = Coding::of(image.format, at.channel);
    return sample.origin ? sample : coding.decode(coding.encode(sample));
  };
  return result;
}

Image remembered(const Image& image) {
  Image result = image;
  const std::int64_t slots = std::min(image.extent.samples(), small_image);
  // A larger image shares slots, and a sample that has lost its slot is computed again.
  auto memory = std::make_shared<std::vector<std::pair<std::int64_t, Sample>>>(
      slots, std::pair<std::int64_t, Sample>{-1, {}});
  result.at = [image, memory, slots](const Position& at) {
    const std::int64_t number = number_of(at, image.extent);
    auto& slot = (*memory)[number < slots ? number : number % (slots - 5)];
    if (slot.first != number) slot = {number, image.at(at)};
    return slot.second;
  };
  return result;
}

}  // namespace texloom::reference

#include "reference/image.h"

#include <memory>

#include "reference/numbers.h"

namespace texloom::reference {
namespace {

/// Images up to this many samples are remembered in full.
constexpr std::int64_t small_image = 1 << 18;

/// The code of one Y, U or V sample.
double yuv_code(const TextureView& view, int plane, std::int64_t x, std::int64_t y,
                std::int64_t image) {
  const Type type = view.description().format.type;
  const double stored = load(type, address_of(view, {{x, y, 0}, 0, image}, plane));
  return type == Type::uint16 ? stored / 64 : stored;
}

double chroma_code(const TextureView& view, int plane, const Position& at) {
  const Yuv& yuv = *view.description().format.yuv;
  const Extent& extent = view.description().extent;
  const auto [x, y, z] = at.texel;
  const bool halved = yuv.halves_rows();
  if (yuv.chroma == Yuv::Chroma::nearest) {
    return yuv_code(view, plane, x / 2, halved ? y / 2 : y, at.image);
  }
  const double u = yuv.chroma == Yuv::Chroma::left ? x / 2.0 : (x + 0.5) / 2 - 0.5;
  const double v = halved ? (y + 0.5) / 2 - 0.5 : y;
  const std::int64_t last_column = (extent.width - 1) / 2;
  const std::int64_t last_row = halved ? (extent.height - 1) / 2 : extent.height - 1;
  double sum = 0;
  for (const double row : {std::floor(v), std::floor(v) + 1}) {
    for (const double column : {std::floor(u), std::floor(u) + 1}) {
      sum += (1 - std::abs(u - column)) * (1 - std::abs(v - row)) *
             yuv_code(view, plane, std::clamp<std::int64_t>(column, 0, last_column),
                      std::clamp<std::int64_t>(row, 0, last_row), at.image);
    }
  }
  return sum;
}

Sample decode_yuv(const TextureView& view, const Position& at) {
  constexpr double kr_of[] = {0.299, 0.2126, 0.2627};
  constexpr double kb_of[] = {0.114, 0.0722, 0.0593};
  const Format& format = view.description().format;
  const double kr = kr_of[static_cast<int>(format.yuv->matrix)];
  const double kb = kb_of[static_cast<int>(format.yuv->matrix)];
  const double k = format.type == Type::uint16 ? 4 : 1;
  const bool limited = format.yuv->range == Yuv::Range::limited;

  const double luma = yuv_code(view, 0, at.texel[0], at.texel[1], at.image);
  const double y = limited ? (luma - 16 * k) / (219 * k) : luma / (256 * k - 1);
  const double chroma_range = limited ? 224 * k : 256 * k - 1;
  const double red = y + 2 * (1 - kr) * (chroma_code(view, 2, at) - 128 * k) / chroma_range;
  const double blue = y + 2 * (1 - kb) * (chroma_code(view, 1, at) - 128 * k) / chroma_range;
  const double green = (y - kr * red - kb * blue) / (1 - kr - kb);

  const double top = highest(format.type);
  const double value = std::array{red, green, blue}[at.channel] * top;
  return Sample::exactly(value).widened(k == 1 ? filter_steps : arithmetic_tolerance * top);
}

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
  if (image.format.yuv) {
    image.format.yuv.reset();
    image.at = [view](const Position& at) { return decode_yuv(view, at); };
    return rounded(image);
  }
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

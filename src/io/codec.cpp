#include "io/codec.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/refuse.h"

namespace texloom::io {
namespace {

static_assert(std::endian::native == std::endian::little, "the codecs assume a little-endian host");

template <class Word, class Swap>
void swap_words(char* data, std::int64_t bytes, Swap swap) {
  for (const char* end = data + bytes; data < end; data += sizeof(Word)) {
    Word word;
    std::memcpy(&word, data, sizeof word);
    word = swap(word);
    std::memcpy(data, &word, sizeof word);
  }
}

}  // namespace

void check_size(const os::InputFile& file, const TextureDescription& description,
                const ReadOptions& options) {
  const Extent& extent = description.extent;
  std::string size = fmt::format("{}x{}", extent.width, extent.height);
  if (extent.depth > 1) size += fmt::format("x{}", extent.depth);
  if (extent.batch > 1) size += fmt::format("x{}", extent.batch);
  double bytes = size_of(description.format.type);
  for (const char axis : {'w', 'h', 'd', 'c', 'n'}) {
    if (extent[axis] < 1 || extent[axis] > max_axis_length) {
      fail(file.name(), "the header claims {} pixels of {} channels; each length must be 1 to {}",
           size, extent.channels, max_axis_length);
    }
    bytes *= static_cast<double>(extent[axis]);
  }
  if (bytes > static_cast<double>(options.max_bytes)) {
    throw FileError(
        fmt::format("[{}] the header claims {} pixels, which take {:.0f} MiB; the limit is {} MiB",
                    file.name(), size, std::ceil(bytes / 0x1p20), options.max_bytes >> 20),
        std::errc::value_too_large);
  }
}

Texture allocate_picture(const os::InputFile& file, Type type, const Extent& extent,
                         const ReadOptions& options) {
  const Format format(type, Encoding::plain, picture_order(extent.channels));
  const TextureDescription description{format, extent.channels > 1 ? "hwc" : "hw", extent};
  check_size(file, description, options);
  return Texture(description);
}

Order picture_order(std::int64_t channels) {
  if (channels == 1) return Order::gray;
  if (channels == 3) return Order::rgb;
  return channels == 4 ? Order::rgba : Order::unknown;
}

void refuse_frames(const os::InputFile& file, std::string_view kind) {
  fail(file.name(),
       "this is {}, and all frames but the first would be lost; save them as separate files, or as "
       "one TIFF or .npy file",
       kind);
}

std::uint64_t integer_at(std::string_view bytes, std::size_t offset, std::size_t size,
                         ByteOrder order) {
  if (offset > bytes.size() || size > bytes.size() - offset) return 0;
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const char byte = bytes[offset + (order == ByteOrder::big ? i : size - 1 - i)];
    value = value << 8 | static_cast<std::uint8_t>(byte);
  }
  return value;
}

std::optional<double> parse_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

void swap_bytes(const TextureView& texture) {
  char* const data = static_cast<char*>(texture.data());
  const std::int64_t bytes = texture.description().dense_bytes();
  const int size = size_of(texture.description().format.type);
  if (size == 2) {
    swap_words<std::uint16_t>(data, bytes, [](auto word) { return __builtin_bswap16(word); });
  } else if (size == 4) {
    swap_words<std::uint32_t>(data, bytes, [](auto word) { return __builtin_bswap32(word); });
  } else if (size == 8) {
    swap_words<std::uint64_t>(data, bytes, [](auto word) { return __builtin_bswap64(word); });
  }
}

}  // namespace texloom::io

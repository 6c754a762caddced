#include "core/npy.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "io/codec.h"

namespace texloom::io {
namespace {

TextureDescription describe(const os::InputFile& file, const NpyHeader& header) {
  const std::optional<Layout> layout = usual_layout(header.shape.size());
  if (!layout) fail(file.name(), "the array must have 1 to 5 axes, got {}", header.shape.size());
  if (const std::int64_t longest = std::ranges::max(header.shape); longest > max_axis_length) {
    fail(file.name(), "an axis may have {} elements, got {}", max_axis_length, longest);
  }
  return TextureDescription::from_shape(header.type, *layout, header.shape);
}

Texture from_fortran_order(const Texture& stored) {
  const TextureDescription& description = stored.description();
  Plane plane{stored.data()};
  std::int64_t stride = size_of(description.format.type);
  for (const char axis : description.layout.axes()) {
    plane.strides[axis] = stride;
    stride *= description.extent[axis];
  }
  Texture texture(description);
  copy(TextureView({&plane, 1}, description, {}), texture);
  return texture;
}

/// NumPy's kind letter is the first of the type's name.
std::string dtype(const Format& format) {
  const int size = size_of(format.type);
  return fmt::format("{}{}{}",
                     size == 1           ? '|'
                     : format.big_endian ? '>'
                                         : '<',
                     name_of(format.type)[0], size);
}

}  // namespace

Decoded decode_npy(const os::InputFile& file, const ReadOptions& /*options*/) {
  const NpyHeader header = parse_npy_header(file.name(), file.head(max_npy_header_bytes));
  const std::int64_t end = header.data_offset + header.data_bytes;
  file.require(end);
  if (file.part(end, std::ssize(npy_magic)) == npy_magic) {
    refuse_frames(file, "a .npy file of several arrays");
  }
  const Texture texture(describe(file, header));
  file.read(header.data_offset, texture.data(), header.data_bytes);
  if (header.big_endian) swap_bytes(texture);
  return {.texture = header.fortran_order ? from_fortran_order(texture) : texture,
          .guessed_layout = true};
}

void encode_npy(os::OutputFile& file, const TextureView& texture, const WriteOptions& /*options*/) {
  const TextureDescription& description = texture.description();
  std::string shape;
  for (const std::int64_t length : description.shape()) shape += fmt::format("{}, ", length);
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}",
                                 dtype(description.format), shape);
  // The magic, the version and the length take 10 bytes, and the samples start at a multiple of 64.
  const auto length = static_cast<std::size_t>(round_up(10 + std::ssize(dict) + 1, 64) - 10);
  dict.resize(length - 1, ' ');
  const std::string prefix{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)};
  file.write(fmt::format("{}{}{}\n", npy_magic, prefix, dict));
  file.write(texture.data(), description.dense_bytes());
}

}  // namespace texloom::io

#pragma once

// One decoder and one encoder for each file format.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "os/files.h"
#include "texloom/io.h"

namespace texloom::io {

/// Pixels in the order in which a file stores them.
struct Decoded {
  Texture texture;
  ImageMetadata metadata;
  /// As EXIF and TIFF number them: 1 is upright.
  int orientation = 1;
  bool guessed_layout = false;
};

/// Refuses an empty texture, and one over the limit.
void check_size(const os::InputFile& file, const TextureDescription& description,
                const ReadOptions& options);
/// After that check, a texture in layout `hw` or `hwc`, and grey, RGB or RGBA if it has as many
/// channels.
Texture allocate_picture(const os::InputFile& file, Type type, const Extent& extent,
                         const ReadOptions& options);

/// Grey, RGB or RGBA, for 1, 3 or 4 channels.
Order picture_order(std::int64_t channels);

/// Refuses a file of several frames, of which a texture would hold the first.
[[noreturn]] void refuse_frames(const os::InputFile& file, std::string_view kind);

/// Reverses the bytes of every sample of a dense texture.
void swap_bytes(const TextureView& texture);

/// Sample `index` of a row that packs samples of up to 16 `bits`, the highest bit first.
inline std::uint16_t packed_sample(const std::uint8_t* row, std::int64_t index, int bits) {
  const std::int64_t end = (index + 1) * bits;
  std::uint32_t word = 0;
  for (std::int64_t byte = index * bits / 8; byte * 8 < end; ++byte) word = word << 8 | row[byte];
  return static_cast<std::uint16_t>((word >> (-end & 7)) & ((1U << bits) - 1));
}

enum class ByteOrder : std::uint8_t { little, big };

/// The unsigned integer of `size` bytes at `offset`; 0 if it lies outside.
std::uint64_t integer_at(std::string_view bytes, std::size_t offset, std::size_t size,
                         ByteOrder order);

/// A finite number that is the whole of `text`.
std::optional<double> parse_real(std::string_view text);

Decoded decode_bmp(const os::InputFile& file, const ReadOptions& options);
Decoded decode_jpeg(const os::InputFile& file, const ReadOptions& options);
Decoded decode_npy(const os::InputFile& file, const ReadOptions& options);
Decoded decode_pfm(const os::InputFile& file, const ReadOptions& options);
Decoded decode_png(const os::InputFile& file, const ReadOptions& options);
Decoded decode_pnm(const os::InputFile& file, const ReadOptions& options);
Decoded decode_tiff(const os::InputFile& file, const ReadOptions& options);
Decoded decode_webp(const os::InputFile& file, const ReadOptions& options);

// An encoder gets metadata and a dense host texture that its format can hold. The texture is `hwc`
// and RGB, except that a TIFF's is in the order of `metadata.stack.axes`, and a .npy's is any.
void encode_bmp(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_jpeg(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_npy(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_pfm(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_png(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_pnm(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_tiff(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);
void encode_webp(os::OutputFile& file, const TextureView& texture, const WriteOptions& options);

}  // namespace texloom::io

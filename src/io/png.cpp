#include <spng.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "io/codec.h"
#include "io/exif.h"
#include "io/metadata.h"

namespace texloom::io {
namespace {

constexpr std::size_t max_metadata_bytes = std::size_t{64} << 20;

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Context make_context(int flags) {
  Context context(spng_ctx_new(flags), spng_ctx_free);
  if (!context) throw std::bad_alloc();
  return context;
}

void check(const os::InputFile& file, int status) {
  if (status == SPNG_IO_EOF) fail(file.name(), "the PNG file is truncated");
  if (status != 0) fail(file.name(), "the PNG file is damaged: {}", spng_strerror(status));
}

void check(const os::OutputFile& file, int status) {
  if (status != 0) fail(file.name(), "cannot encode PNG: {}", spng_strerror(status));
}

/// Palettes become RGB, and any transparency makes RGBA, unless the samples are kept.
std::int64_t decoded_channels(spng_ctx* context, const spng_ihdr& header, bool keep_samples) {
  spng_trns transparency{};
  if (!keep_samples && spng_get_trns(context, &transparency) == 0) return 4;
  if (header.color_type == SPNG_COLOR_TYPE_GRAYSCALE) return 1;
  if (header.color_type == SPNG_COLOR_TYPE_INDEXED && keep_samples) return 1;
  const bool has_alpha = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
                         header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
  return has_alpha ? 4 : 3;
}

spng_format decoded_format(std::int64_t channels, bool wide) {
  if (channels == 4) return wide ? SPNG_FMT_RGBA16 : SPNG_FMT_RGBA8;
  if (wide) return SPNG_FMT_PNG;
  return channels == 1 ? SPNG_FMT_G8 : SPNG_FMT_RGB8;
}

/// Reads grey levels or palette indices of up to 8 bits into a byte each.
void read_png_indices(const os::InputFile& file, spng_ctx* context, int bits,
                      const Texture& texture) {
  const Extent& extent = texture.description().extent;
  const std::int64_t pitch = ceil_div(extent.width * bits, 8);
  std::vector<std::uint8_t> rows(static_cast<std::size_t>(pitch * extent.height));
  check(file, spng_decode_image(context, rows.data(), rows.size(), SPNG_FMT_PNG, 0));
  auto* sample = static_cast<std::uint8_t*>(texture.data());
  for (std::int64_t y = 0; y < extent.height; ++y) {
    for (std::int64_t x = 0; x < extent.width; ++x) {
      *sample++ = static_cast<std::uint8_t>(packed_sample(rows.data() + y * pitch, x, bits));
    }
  }
}

/// Refuses an animation, and removes and names the optional chunks that are not kept. spng refuses
/// a file with over 1000 of those, and its option to allow more does not work.
ImageMetadata sift_chunks(const os::InputFile& file, std::string& bytes, bool keep_samples) {
  constexpr auto kept =
      std::to_array<std::string_view>({"tRNS", "eXIf", "iCCP", "pHYs", "gAMA", "cHRM", "sRGB"});
  constexpr auto needless = std::to_array<std::string_view>({"acTL", "fcTL", "tIME", "iDOT"});
  constexpr std::size_t frame_bytes = 12;
  ImageMetadata metadata;
  std::size_t at = std::min<std::size_t>(8, bytes.size());
  std::size_t end = at;
  while (true) {
    const std::size_t size = frame_bytes + integer_at(bytes, at, 4, ByteOrder::big);
    if (size > bytes.size() - at) break;
    const std::string type = bytes.substr(at + 4, 4);
    if (type == "IEND") break;
    if (type == "fdAT" || (type == "acTL" && integer_at(bytes, at + 8, 4, ByteOrder::big) > 1)) {
      refuse_frames(file, "an animated PNG");
    }
    if (keep_samples && (type == "PLTE" || type == "tRNS")) {
      note_dropped(metadata, type == "PLTE" ? "the palette" : "transparency");
    }
    const bool is_optional = type[0] >= 'a' && type[0] <= 'z';
    if (!is_optional || std::ranges::count(kept, type) != 0) {
      if (end != at) std::memmove(&bytes[end], &bytes[at], size);
      end += size;
    } else if (std::ranges::count(needless, type) == 0) {
      note_dropped(metadata, type == "tEXt" || type == "zTXt" || type == "iTXt"
                                 ? "PNG text"
                                 : "other PNG chunks");
    }
    at += size;
  }
  bytes.erase(end, at - end);
  return metadata;
}

void read_png_metadata(spng_ctx* context, ImageMetadata& metadata) {
  if (spng_exif exif{}; spng_get_exif(context, &exif) == 0) {
    metadata.exif.assign(exif.data, exif.length);
  }
  if (spng_iccp profile{}; spng_get_iccp(context, &profile) == 0) {
    metadata.profile.assign(profile.profile, profile.profile_len);
  }
  if (spng_phys size{}; spng_get_phys(context, &size) == 0) {
    metadata.resolution = from_density({size.ppu_x, size.ppu_y, size.unit_specifier * metre});
  }
  if (std::uint32_t gamma = 0; spng_get_gama_int(context, &gamma) == 0) metadata.gamma = gamma;
  if (spng_chrm_int primaries{}; spng_get_chrm_int(context, &primaries) == 0) {
    metadata.chromaticities = std::bit_cast<std::array<std::uint32_t, 8>>(primaries);
  }
  if (std::uint8_t intent = 0; spng_get_srgb(context, &intent) == 0) metadata.srgb_intent = intent;
}

spng_color_type colour_type(std::int64_t channels) {
  if (channels == 1) return SPNG_COLOR_TYPE_GRAYSCALE;
  if (channels == 2) return SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  return channels == 3 ? SPNG_COLOR_TYPE_TRUECOLOR : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
}

/// The context borrows the bytes. It declines malformed metadata, which is then left out.
void write_png_metadata(spng_ctx* context, ImageMetadata& metadata) {
  spng_exif exif{metadata.exif.size(), metadata.exif.data()};
  if (exif.length > 0) spng_set_exif(context, &exif);
  spng_iccp profile{"ICC profile", metadata.profile.size(), metadata.profile.data()};
  if (profile.profile_len > 0) spng_set_iccp(context, &profile);
  if (const auto density = png_density(metadata.resolution)) {
    spng_phys size{density->x, density->y, density->centimetres != 0};
    spng_set_phys(context, &size);
  }
  if (metadata.gamma) spng_set_gama_int(context, *metadata.gamma);
  if (metadata.chromaticities) {
    auto primaries = std::bit_cast<spng_chrm_int>(*metadata.chromaticities);
    spng_set_chrm_int(context, &primaries);
  }
  if (metadata.srgb_intent) spng_set_srgb(context, *metadata.srgb_intent);
}

}  // namespace

Decoded decode_png(const os::InputFile& file, const ReadOptions& options) {
  std::string bytes = file.contents();
  ImageMetadata metadata = sift_chunks(file, bytes, options.keep_samples);
  const Context context = make_context(0);
  check(file, spng_set_chunk_limits(context.get(), max_metadata_bytes, max_metadata_bytes));
  check(file, spng_set_png_buffer(context.get(), bytes.data(), bytes.size()));
  spng_ihdr header{};
  check(file, spng_get_ihdr(context.get(), &header));
  check(file, spng_decode_chunks(context.get()));

  const bool wide = header.bit_depth == 16;
  const std::int64_t channels = decoded_channels(context.get(), header, options.keep_samples);
  const Texture texture = allocate_picture(
      file, wide ? Type::uint16 : Type::uint8,
      {.width = header.width, .height = header.height, .channels = channels}, options);
  if (options.keep_samples && channels == 1 && !wide) {
    read_png_indices(file, context.get(), header.bit_depth, texture);
  } else {
    check(file, spng_decode_image(context.get(), texture.data(),
                                  static_cast<std::size_t>(texture.description().dense_bytes()),
                                  decoded_format(channels, wide),
                                  options.keep_samples ? 0 : SPNG_DECODE_TRNS));
  }
  // The last pixels' checksum, and perhaps EXIF, follow them.
  check(file, spng_decode_chunks(context.get()));
  read_png_metadata(context.get(), metadata);
  return {texture, metadata, exif_orientation(metadata.exif)};
}

void encode_png(os::OutputFile& file, const TextureView& texture, const WriteOptions& options) {
  const TextureDescription& description = texture.description();
  ImageMetadata metadata = options.metadata;
  const Context context = make_context(SPNG_CTX_ENCODER);
  spng_ihdr header{
      .width = static_cast<std::uint32_t>(description.extent.width),
      .height = static_cast<std::uint32_t>(description.extent.height),
      .bit_depth = static_cast<std::uint8_t>(8 * size_of(description.format.type)),
      .color_type = static_cast<std::uint8_t>(colour_type(description.extent.channels))};
  check(file, spng_set_ihdr(context.get(), &header));
  check(file, spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1));
  // Compression takes most of a run's time, and higher levels save little on camera frames.
  check(file, spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 1));
  check(file, spng_set_option(context.get(), SPNG_FILTER_CHOICE, SPNG_FILTER_CHOICE_UP));
  write_png_metadata(context.get(), metadata);
  check(file, spng_encode_image(context.get(), texture.data(),
                                static_cast<std::size_t>(description.dense_bytes()), SPNG_FMT_PNG,
                                SPNG_ENCODE_FINALIZE));
  std::size_t size = 0;
  int status = 0;
  const std::unique_ptr<void, decltype(&std::free)> bytes(
      spng_get_png_buffer(context.get(), &size, &status), std::free);
  check(file, status);
  file.write(bytes.get(), static_cast<std::int64_t>(size));
}

}  // namespace texloom::io

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

// libjpeg's headers need <cstdio>, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/exif.h"
#include "io/metadata.h"

namespace texloom::io {
namespace {

constexpr int exif_marker = JPEG_APP0 + 1;
constexpr int profile_marker = JPEG_APP0 + 2;
constexpr int photoshop_marker = JPEG_APP0 + 13;
constexpr int adobe_marker = JPEG_APP0 + 14;
constexpr std::string_view multi_picture_prefix{"MPF\0", 4};

/// Turns libjpeg's errors, and its warnings of lost pixels, into exceptions.
class Errors : public jpeg_error_mgr {
 public:
  Errors(std::string_view name, std::string_view action) : name_(name), action_(action) {
    jpeg_std_error(this);
    error_exit = leave;
    emit_message = warn;
  }

  /// An error leaves `calls` by longjmp, so it must hold nothing that has a destructor.
  template <class Calls>
  void guard(const Calls& calls) {
    if (setjmp(exit_) != 0) raise();  // NOLINT(cert-err52-cpp): libjpeg has no other way out.
    calls();
  }

  /// Whether libjpeg came to the end of the file, and made up an end marker.
  bool ran_out() const { return ran_out_; }

  [[noreturn]] void raise() const {
    if (ran_out_) fail(name_, "the JPEG file is truncated");
    fail(name_, "cannot {} JPEG: {}", action_, message_.data());
  }

 private:
  [[noreturn]] static void leave(j_common_ptr info) {
    auto& self = *static_cast<Errors*>(info->err);
    self.format_message(info, self.message_.data());
    std::longjmp(self.exit_, 1);  // NOLINT(cert-err52-cpp)
  }

  /// Cameras write stray bytes and odd markers, or no end marker, into files whose pixels are
  /// whole.
  static void warn(j_common_ptr info, int level) {
    constexpr std::array harmless = {JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                     JWRN_NOT_SEQUENTIAL,  JWRN_BOGUS_ICC,  JWRN_JPEG_EOF};
    auto& self = *static_cast<Errors*>(info->err);
    if (self.msg_code == JWRN_JPEG_EOF) self.ran_out_ = true;
    if (level < 0 && std::ranges::count(harmless, self.msg_code) == 0) leave(info);
  }

  std::string_view name_;
  std::string_view action_;
  bool ran_out_ = false;
  std::jmp_buf exit_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

/// libjpeg's state for one file.
template <class Info>
struct Session : Info {
  explicit Session(Errors& errors) : Info{} { this->err = &errors; }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Info*>(this))); }
};

/// Hands the compressed bytes to a file a block at a time.
class Destination : public jpeg_destination_mgr {
 public:
  explicit Destination(os::OutputFile& file) : jpeg_destination_mgr{}, file_(file) {
    init_destination = [](j_compress_ptr info) { of(info).rewind(); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      of(info).flush(block_bytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr info) {
      of(info).flush(block_bytes - info->dest->free_in_buffer);
    };
  }

  /// Raises the first failed write, since no exception may pass through libjpeg.
  void finish() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::size_t block_bytes = 1 << 18;

  static Destination& of(j_compress_ptr info) { return *static_cast<Destination*>(info->dest); }

  void rewind() {
    next_output_byte = block_.data();
    free_in_buffer = block_bytes;
  }

  void flush(std::size_t bytes) {
    try {
      if (!failure_) file_.write(block_.data(), static_cast<std::int64_t>(bytes));
    } catch (...) {
      failure_ = std::current_exception();
    }
    rewind();
  }

  os::OutputFile& file_;
  std::vector<JOCTET> block_ = std::vector<JOCTET>(block_bytes);
  std::exception_ptr failure_;
};

const JOCTET* octets(std::string_view bytes) {
  return reinterpret_cast<const JOCTET*>(bytes.data());
}

std::vector<JSAMPROW> row_pointers(const TextureView& texture) {
  std::vector<JSAMPROW> rows;
  for (std::int64_t y = 0; y < texture.description().extent.height; ++y) {
    rows.push_back(static_cast<JSAMPROW>(texture.data()) + y * texture.strides().y);
  }
  return rows;
}

std::string_view marker_data(const jpeg_marker_struct& marker) {
  return {reinterpret_cast<const char*>(marker.data), marker.data_length};
}

/// The name of a marker that is not kept; empty for one that only describes the coding.
std::string_view dropped_marker(const jpeg_marker_struct& marker) {
  const std::string_view data = marker_data(marker);
  if (marker.marker == JPEG_APP0 || marker.marker == adobe_marker) return {};
  if (marker.marker == JPEG_COM) return "JPEG comments";
  if (marker.marker == photoshop_marker) return "IPTC data";
  if (data.starts_with("ICC_PROFILE") || data.starts_with(multi_picture_prefix)) return {};
  return data.starts_with("http://ns.adobe.com/") ? "XMP data" : "other JPEG markers";
}

ImageMetadata read_jpeg_metadata(Errors& errors, jpeg_decompress_struct& info) {
  ImageMetadata metadata;
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = marker_data(*marker);
    if (marker->marker == exif_marker && data.starts_with(exif_prefix) && metadata.exif.empty()) {
      metadata.exif = data.substr(exif_prefix.size());
    } else if (const std::string_view name = dropped_marker(*marker); !name.empty()) {
      note_dropped(metadata, name);
    }
  }
  if (info.density_unit <= 2) {
    constexpr std::array<double, 3> units = {0, inch, 1};
    metadata.resolution = from_density({info.X_density, info.Y_density, units[info.density_unit]});
  }
  JOCTET* profile = nullptr;
  unsigned size = 0;
  errors.guard([&] { jpeg_read_icc_profile(&info, &profile, &size); });
  const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
  metadata.profile.assign(profile, profile + size);
  return metadata;
}

/// Whether the scans so far gave all of every channel. libjpeg warns of a scan that is cut short,
/// but not of one that is missing, and not under arithmetic coding.
bool has_every_scan(const jpeg_decompress_struct& info) {
  for (int c = 0; c < info.num_components; ++c) {
    if (info.comp_info[c].quant_table == nullptr) return false;
    if (info.progressive_mode && std::ranges::count(info.coef_bits[c], 0) != DCTSIZE2) return false;
  }
  return !info.arith_code;
}

/// Whether the picture at `next` in the file, or one after it, is a frame in its own right. Phones
/// and cameras also append previews, gain maps and depth maps.
bool has_more_frames(const jpeg_decompress_struct& info, std::string_view bytes, std::size_t next) {
  const bool is_auxiliary = std::ranges::any_of(
      std::array{"hdrgm", "iso:ts:21496", "AuxiliaryImage"},
      [&](const char* word) { return bytes.find(word, next) != std::string_view::npos; });
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data = marker_data(*marker);
    if (marker->marker != profile_marker || !data.starts_with(multi_picture_prefix)) continue;
    const auto types = multi_picture_types(std::string(data.substr(multi_picture_prefix.size())));
    // The classes are: 0 undefined, 1 preview, 2 one of several views, 3 primary, 5 gain map.
    return !types.empty() && std::any_of(types.begin() + 1, types.end(), [&](std::uint32_t type) {
      return type >> 16 == 2 || type >> 16 == 3 || (type == 0 && !is_auxiliary);
    });
  }
  // Motion JPEG.
  return !is_auxiliary && bytes.substr(0, next).ends_with("\xFF\xD9");
}

/// JPEG stores inks inverted, as Photoshop does: 255 is none.
void inks_to_rgb(const Texture& inks, const Texture& rgb) {
  const auto* from = static_cast<const std::uint8_t*>(inks.data());
  auto* to = static_cast<std::uint8_t*>(rgb.data());
  for (const auto* end = from + inks.description().dense_bytes(); from < end; from += 4) {
    for (int c = 0; c < 3; ++c) *to++ = static_cast<std::uint8_t>((from[c] * from[3] + 127) / 255);
  }
}

}  // namespace

Decoded decode_jpeg(const os::InputFile& file, const ReadOptions& options) {
  const std::string bytes = file.contents();
  Errors errors(file.name(), "decode");
  Session<jpeg_decompress_struct> info(errors);
  errors.guard([&] {
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, octets(bytes), bytes.size());
    for (int i = 0; i < 16; ++i) jpeg_save_markers(&info, JPEG_APP0 + i, 0xFFFF);
    jpeg_save_markers(&info, JPEG_COM, 0xFFFF);
    jpeg_read_header(&info, TRUE);
  });
  if (info.out_color_space == JCS_UNKNOWN) {
    fail(file.name(), "a JPEG file must be grey, RGB or CMYK, got {} channels",
         info.num_components);
  }
  ImageMetadata metadata = read_jpeg_metadata(errors, info);
  const auto picture = [&](std::int64_t channels) {
    return allocate_picture(
        file, Type::uint8,
        {.width = info.image_width, .height = info.image_height, .channels = channels}, options);
  };

  Texture texture = picture(info.num_components);
  std::vector<JSAMPROW> rows = row_pointers(texture);
  errors.guard([&] {
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      jpeg_read_scanlines(&info, &rows[info.output_scanline],
                          info.output_height - info.output_scanline);
    }
  });
  if (errors.ran_out() && !has_every_scan(info)) errors.raise();
  const std::size_t next =
      errors.ran_out() ? std::string::npos
                       : bytes.find("\xFF\xD8\xFF", bytes.size() - info.src->bytes_in_buffer);
  if (next != std::string::npos) {
    if (has_more_frames(info, bytes, next))
      refuse_frames(file, "a JPEG file of several pictures, such as MPO");
    note_dropped(metadata, "embedded pictures");
  }
  if (info.out_color_space == JCS_CMYK) {
    const Texture inks = std::exchange(texture, picture(3));
    inks_to_rgb(inks, texture);
  }
  return {texture, metadata, exif_orientation(metadata.exif)};
}

void encode_jpeg(os::OutputFile& file, const TextureView& texture, const WriteOptions& options) {
  const Extent& extent = texture.description().extent;
  const std::string exif = std::string(exif_prefix) + options.metadata.exif;
  const std::string& profile = options.metadata.profile;
  const std::optional<Density> density = jpeg_density(options.metadata.resolution);
  std::vector<JSAMPROW> rows = row_pointers(texture);
  Destination destination(file);
  Errors errors(file.name(), "encode");
  Session<jpeg_compress_struct> info(errors);
  errors.guard([&] {
    jpeg_create_compress(&info);
    info.dest = &destination;
    info.image_width = static_cast<JDIMENSION>(extent.width);
    info.image_height = static_cast<JDIMENSION>(extent.height);
    info.input_components = static_cast<int>(extent.channels);
    info.in_color_space = extent.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, options.quality, TRUE);
    if (density) {
      info.density_unit = density->centimetres == 0 ? 0 : density->centimetres == inch ? 1 : 2;
      info.X_density = static_cast<UINT16>(density->x);
      info.Y_density = static_cast<UINT16>(density->y);
    }
    jpeg_start_compress(&info, TRUE);
    if (exif.size() > exif_prefix.size()) {
      jpeg_write_marker(&info, exif_marker, octets(exif), static_cast<unsigned>(exif.size()));
    }
    if (!profile.empty()) {
      jpeg_write_icc_profile(&info, octets(profile), static_cast<unsigned>(profile.size()));
    }
    jpeg_write_scanlines(&info, rows.data(), info.image_height);
    jpeg_finish_compress(&info);
  });
  destination.finish();
}

}  // namespace texloom::io

// stb would serve the plain colour kinds, but it fills a file that is cut short with zeros, gives
// neither grey nor a palette's indices, and lacks run lengths.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"

namespace texloom::io {
namespace {

constexpr std::size_t bmp_file_header_bytes = 14;
constexpr std::uint32_t os2_header_bytes = 12;
constexpr std::uint32_t info_header_bytes = 40;
constexpr std::uint32_t v4_header_bytes = 108;

enum class BmpCoding : std::uint32_t {
  plain = 0,
  runs8 = 1,
  runs4 = 2,
  masks = 3,
  alpha_masks = 6
};

using Colour = std::array<std::uint8_t, 3>;

std::int64_t bmp_pitch(std::int64_t width, int bits) { return 4 * ceil_div(width * bits, 32); }

class BmpReader {
 public:
  BmpReader(const os::InputFile& file, const ReadOptions& options)
      : file_(file), options_(options), bytes_(file.contents()) {
    constexpr std::array<std::uint32_t, 6> sizes = {12, 40, 52, 56, 108, 124};
    if (std::ranges::count(sizes, header_bytes_) == 0) {
      fail(file.name(), "this kind of BMP is not supported: a header of {} bytes", header_bytes_);
    }
    const bool os2 = header_bytes_ == os2_header_bytes;
    const std::int64_t height = static_cast<std::int32_t>(os2 ? field(20, 2) : field(22));
    extent_ = {os2 ? field(18, 2) : field(18), std::abs(height)};
    top_first_ = height < 0;
    bits_ = static_cast<int>(field(os2 ? 24 : 28, 2));
    if (!os2) coding_ = static_cast<BmpCoding>(field(30));
    if (!is_supported()) {
      fail(file.name(), "this kind of BMP is not supported: {}-bit pixels, compression {}", bits_,
           static_cast<std::uint32_t>(coding_));
    }
    if (start_ < bmp_file_header_bytes + header_bytes_)
      fail(file.name(), "the BMP file is damaged: its pixels start in its header");
  }

  Decoded read() const {
    Decoded decoded{bits_ <= 8 ? read_indices() : read_colours()};
    if (header_bytes_ >= info_header_bytes) {
      decoded.metadata.resolution = from_density({field(38), field(42), metre});
    }
    if (header_bytes_ > v4_header_bytes && bytes_.substr(70, 4) == "DEBM") {
      decoded.metadata.profile =
          file_.part(std::int64_t{bmp_file_header_bytes} + field(126), field(130));
    }
    if (bits_ <= 8 && options_.keep_samples) {
      note_dropped(decoded.metadata, "the palette");
    } else if (bits_ <= 8) {
      decoded.texture = look_up(decoded.texture);
    }
    return decoded;
  }

 private:
  std::uint32_t field(std::size_t offset, std::size_t size = 4) const {
    file_.require(static_cast<std::int64_t>(offset + size));
    return static_cast<std::uint32_t>(integer_at(bytes_, offset, size, ByteOrder::little));
  }

  bool is_supported() const {
    if (coding_ == BmpCoding::runs8) return bits_ == 8;
    if (coding_ == BmpCoding::runs4) return bits_ == 4;
    if (coding_ == BmpCoding::masks || coding_ == BmpCoding::alpha_masks)
      return bits_ == 16 || bits_ == 32;
    return coding_ == BmpCoding::plain &&
           (bits_ == 24 || (bits_ <= 32 && std::has_single_bit(static_cast<unsigned>(bits_))));
  }

  Texture picture(std::int64_t channels) const {
    return allocate_picture(
        file_, Type::uint8,
        {.width = extent_.width, .height = extent_.height, .channels = channels}, options_);
  }

  /// Where row `y` of the file goes.
  std::uint8_t* target_row(const Texture& texture, std::int64_t y) const {
    return static_cast<std::uint8_t*>(texture.data()) +
           (top_first_ ? y : extent_.height - 1 - y) * texture.strides().y;
  }

  /// Raises unless the file holds `size` bytes there.
  const std::uint8_t* stored(std::int64_t offset, std::int64_t size) const {
    file_.require(offset + size);
    return reinterpret_cast<const std::uint8_t*>(bytes_.data()) + offset;
  }

  const std::uint8_t* stored_row(std::int64_t y) const {
    return stored(start_ + y * bmp_pitch(extent_.width, bits_), ceil_div(extent_.width * bits_, 8));
  }

  Texture read_indices() const {
    Texture indices = picture(1);
    if (coding_ != BmpCoding::plain) {
      read_runs(indices);
      return indices;
    }
    for (std::int64_t y = 0; y < extent_.height; ++y) {
      const std::uint8_t* const from = stored_row(y);
      std::uint8_t* const to = target_row(indices, y);
      for (std::int64_t x = 0; x < extent_.width; ++x) {
        to[x] = bits_ == 8 ? from[x] : static_cast<std::uint8_t>(packed_sample(from, x, bits_));
      }
    }
    return indices;
  }

  /// Pixels that the runs skip have index 0.
  void read_runs(const Texture& indices) const {
    enum Escape : std::uint8_t { end_of_row, end_of_picture, jump };
    std::fill_n(static_cast<std::uint8_t*>(indices.data()), extent_.samples(), 0);
    std::int64_t at = start_;
    const auto take = [&](std::int64_t size) { return stored(std::exchange(at, at + size), size); };
    for (std::int64_t x = 0, y = 0; y < extent_.height;) {
      const std::uint8_t* const pair = take(2);
      const bool repeats = pair[0] != 0;
      if (!repeats && pair[1] == end_of_picture) return;
      if (!repeats && pair[1] == end_of_row) {
        x = 0;
        ++y;
      } else if (!repeats && pair[1] == jump) {
        x += *take(1);
        y += *take(1);
      } else {
        const std::int64_t count = repeats ? pair[0] : pair[1];
        const std::uint8_t* const from = repeats ? pair + 1 : take(2 * ceil_div(count * bits_, 16));
        // Some writers code the padding of a row too.
        if (x + count > bmp_pitch(extent_.width, bits_) * 8 / bits_)
          fail(file_.name(), "the BMP file is damaged: a run passes the end of its row");
        std::uint8_t* const to = target_row(indices, y);
        for (std::int64_t i = 0; i < count && x + i < extent_.width; ++i) {
          to[x + i] =
              static_cast<std::uint8_t>(packed_sample(from, repeats ? i % (8 / bits_) : i, bits_));
        }
        x += count;
      }
    }
  }

  /// BMP stores grey as a palette of greys.
  Texture look_up(const Texture& indices) const {
    const std::size_t entry = header_bytes_ == os2_header_bytes ? 3 : 4;
    std::vector<Colour> palette;
    for (std::size_t at = bmp_file_header_bytes + header_bytes_;
         at + entry <= start_ && palette.size() < 1U << bits_; at += entry) {
      const std::uint8_t* const bgr = stored(static_cast<std::int64_t>(at), 3);
      palette.push_back({bgr[2], bgr[1], bgr[0]});
    }
    const bool grey =
        std::ranges::all_of(palette, [](Colour c) { return c[0] == c[1] && c[1] == c[2]; });
    Texture texture = grey ? indices : picture(3);
    auto* to = static_cast<std::uint8_t*>(texture.data());
    for (const std::uint8_t index : std::span(static_cast<const std::uint8_t*>(indices.data()),
                                              static_cast<std::size_t>(extent_.samples()))) {
      if (index >= palette.size()) {
        fail(file_.name(), "the BMP file is damaged: a pixel has colour {} of {}", index,
             palette.size());
      }
      to = grey ? std::copy_n(palette[index].begin(), 1, to)
                : std::copy_n(palette[index].begin(), 3, to);
    }
    return texture;
  }

  /// Of red, green, blue and perhaps alpha.
  std::vector<std::uint32_t> channel_masks() const {
    if (coding_ == BmpCoding::plain && bits_ == 16) return {0x7C00, 0x3E0, 0x1F};
    if (coding_ == BmpCoding::plain && bits_ == 24) return {0xFF0000, 0xFF00, 0xFF};
    if (coding_ == BmpCoding::plain) {
      // The fourth byte is meant to be 0, but many writers put alpha there.
      for (std::int64_t at = start_ + 3, left = extent_.samples(); at < file_.size() && left-- > 0;
           at += 4) {
        if (bytes_[static_cast<std::size_t>(at)] != 0) return {0xFF0000, 0xFF00, 0xFF, 0xFF000000};
      }
      return {0xFF0000, 0xFF00, 0xFF};
    }
    std::vector masks = {field(54), field(58), field(62)};
    if ((coding_ == BmpCoding::alpha_masks || header_bytes_ >= 56) && field(66) != 0)
      masks.push_back(field(66));
    for (const std::uint32_t mask : masks) {
      if (mask == 0 || mask >> std::countr_zero(mask) > 255) {
        fail(file_.name(), "a BMP channel must have 1 to 8 bits, got the mask {:#x}", mask);
      }
    }
    return masks;
  }

  Texture read_colours() const {
    const std::vector<std::uint32_t> masks = channel_masks();
    const std::int64_t channels = std::ssize(masks);
    const int size = bits_ / 8;
    Texture texture = picture(channels);
    for (std::int64_t y = 0; y < extent_.height; ++y) {
      for (std::int64_t c = 0; c < channels; ++c) {
        const int shift = std::countr_zero(masks[c]);
        const std::uint32_t white = masks[c] >> shift;
        const std::uint8_t* from = stored_row(y);
        std::uint8_t* const to = target_row(texture, y) + c;
        const bool is_byte = white == 255 && shift % 8 == 0 && shift < bits_;
        for (std::int64_t x = 0; x < extent_.width; ++x, from += size) {
          if (is_byte) {
            to[x * channels] = from[shift / 8];
            continue;
          }
          std::uint32_t pixel = 0;
          std::memcpy(&pixel, from, static_cast<std::size_t>(size));
          to[x * channels] =
              static_cast<std::uint8_t>(((pixel >> shift & white) * 255 + white / 2) / white);
        }
      }
    }
    return texture;
  }

  const os::InputFile& file_;
  const ReadOptions& options_;
  std::string bytes_;
  std::uint32_t start_ = field(10);
  std::uint32_t header_bytes_ = field(14);
  Extent extent_;
  bool top_first_ = false;
  int bits_ = 0;
  BmpCoding coding_ = BmpCoding::plain;
};

}  // namespace

Decoded decode_bmp(const os::InputFile& file, const ReadOptions& options) {
  return BmpReader(file, options).read();
}

void encode_bmp(os::OutputFile& file, const TextureView& texture, const WriteOptions& options) {
  const auto [width, height, depth, channels, batch] = texture.description().extent;
  const int bits = 8 * static_cast<int>(channels);
  const std::int64_t pitch = bmp_pitch(width, bits);
  const std::int64_t header = channels == 4 ? v4_header_bytes : info_header_bytes;
  const std::int64_t colours = channels == 1 ? 256 : 0;
  const std::int64_t start = std::int64_t{bmp_file_header_bytes} + header + 4 * colours;
  const Density density = bmp_density(options.metadata.resolution).value_or(Density{});
  std::string bytes = "BM";
  const auto add = [&](std::initializer_list<std::int64_t> words) {
    for (const std::int64_t word : words) bytes.append(reinterpret_cast<const char*>(&word), 4);
  };
  const auto coding =
      static_cast<std::int64_t>(channels == 4 ? BmpCoding::masks : BmpCoding::plain);
  add({start + pitch * height, 0, start});
  add({header, width, height, 1 | bits << 16, coding, pitch * height, density.x, density.y, colours,
       0});
  if (channels == 4) {
    add({0xFF0000, 0xFF00, 0xFF, 0xFF000000});
    bytes += "BGRs";
  }
  for (std::int64_t grey = 0; grey < colours; ++grey) add({grey * 0x010101});
  bytes.resize(static_cast<std::size_t>(start + pitch * height));
  for (std::int64_t y = 0; y < height; ++y) {
    char* const row = bytes.data() + start + (height - 1 - y) * pitch;
    std::copy_n(static_cast<const char*>(texture.data()) + y * texture.strides().y,
                width * channels, row);
    if (channels == 1) continue;
    for (std::int64_t x = 0; x < width; ++x) std::swap(row[x * channels], row[x * channels + 2]);
  }
  file.write(bytes);
}

}  // namespace texloom::io

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <span>
#include <string_view>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"

namespace texloom::io {
namespace {

constexpr std::string_view blanks = " \t\r\n\v\f";

/// The text of a header or a plain raster: numbers between blanks and comments.
class Scanner {
 public:
  Scanner(const os::InputFile& file, std::string_view text) : file_(file), text_(text) {}

  std::int64_t next(std::string_view what) {
    skip_before(what);
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), value);
    if (error != std::errc()) fail(file_.name(), "expected {}, a whole number below 2^32", what);
    skip_to(static_cast<std::size_t>(end - text_.data()));
    return value;
  }

  double next_real(std::string_view what) {
    skip_before(what);
    const std::size_t end = text_.find_first_of(blanks);
    const std::optional<double> value = parse_real(text_.substr(0, end));
    if (!value) fail(file_.name(), "expected {}, a number", what);
    skip_to(end);
    return *value;
  }

  /// The binary samples. One blank precedes them, or comments and a line's end. They may begin with
  /// bytes that look like more of these, so the file's length decides where it can.
  std::string_view raster(std::int64_t bytes) {
    file_.require(file_.size() - std::ssize(text_) + 1 + bytes);
    const std::string_view spare = text_.substr(0, text_.size() - static_cast<std::size_t>(bytes));
    const std::size_t mark = spare.find_first_not_of(" \t");
    std::size_t gap = 1;
    if (spare == "\r\n" || (is_padding(spare) && spare.find('#') != std::string_view::npos)) {
      gap = spare.size();
    } else if (mark != std::string_view::npos && spare[mark] == '#') {
      gap = std::min(text_.find('\n', mark), text_.size()) + 1;
      file_.require(file_.size() - std::ssize(text_) + static_cast<std::int64_t>(gap) + bytes);
    }
    if (blanks.find(text_[gap - 1]) == std::string_view::npos) {
      fail(file_.name(), "expected a blank after the header");
    }
    const std::string_view samples = text_.substr(gap, static_cast<std::size_t>(bytes));
    skip_to(gap + samples.size());
    return samples;
  }

  /// Netpbm's tools write a sequence of pictures one after another.
  void refuse_more_pictures() {
    text_ = after_comments(text_);
    if (text_.size() > 2 && text_[0] == 'P' &&
        std::string_view("1234567Ff").find(text_[1]) != std::string_view::npos) {
      refuse_frames(file_, "a sequence of Netpbm pictures");
    }
  }

 private:
  static std::string_view after_comments(std::string_view text) {
    const auto from = [&](std::size_t position) {
      text.remove_prefix(std::min(position, text.size()));
    };
    for (from(text.find_first_not_of(blanks)); text.starts_with('#');) {
      from(text.find_first_not_of(blanks, text.find_first_of("\r\n")));
    }
    return text;
  }

  /// Whether it is whole lines of blanks and comments.
  static bool is_padding(std::string_view text) {
    return after_comments(text).empty() && (text.ends_with('\n') || text.ends_with('\r'));
  }

  void skip_to(std::size_t position) { text_.remove_prefix(std::min(position, text_.size())); }

  void skip_before(std::string_view what) {
    text_ = after_comments(text_);
    if (text_.empty()) fail(file_.name(), "the file is truncated: it ends before {}", what);
  }

  const os::InputFile& file_;
  std::string_view text_;
};

/// `white` is the header's largest value, which becomes the type's if `scaled`.
template <class Sample>
void read_samples(const os::InputFile& file, Scanner& scanner, bool binary, std::int64_t white,
                  bool scaled, const Texture& texture) {
  constexpr std::int64_t highest = std::numeric_limits<Sample>::max();
  const std::span samples(static_cast<Sample*>(texture.data()),
                          static_cast<std::size_t>(texture.description().extent.samples()));
  if (binary) {
    std::memcpy(samples.data(), scanner.raster(texture.description().dense_bytes()).data(),
                samples.size_bytes());
    swap_bytes(texture);
    if (white == highest) return;
  }
  for (Sample& sample : samples) {
    const std::int64_t value = binary ? sample : scanner.next("a sample");
    if (value > white) {
      fail(file.name(), "a sample is {}, above the largest value {}", value, white);
    }
    const auto count = static_cast<double>(value);
    sample = static_cast<Sample>(
        scaled ? std::nearbyint(count / static_cast<double>(white) * highest) : count);
  }
}

}  // namespace

Decoded decode_pnm(const os::InputFile& file, const ReadOptions& options) {
  const std::string bytes = file.contents();
  const bool binary = bytes[1] == '5' || bytes[1] == '6';
  Scanner scanner(file, std::string_view(bytes).substr(2));
  const Extent extent{.width = scanner.next("the width"),
                      .height = scanner.next("the height"),
                      .channels = bytes[1] == '3' || bytes[1] == '6' ? 3 : 1};
  const std::int64_t white = scanner.next("the largest value");
  if (white < 1 || white > 65535) {
    fail(file.name(), "the largest value must be 1 to 65535, got {}", white);
  }
  const Type type = white > 255 ? Type::uint16 : Type::uint8;
  const Texture texture = allocate_picture(file, type, extent, options);
  const auto read = type == Type::uint8 ? read_samples<std::uint8_t> : read_samples<std::uint16_t>;
  read(file, scanner, binary, white, !options.keep_samples, texture);
  scanner.refuse_more_pictures();
  Decoded decoded{texture};
  if (options.keep_samples && white != 255 && white != 65535) {
    note_dropped(decoded.metadata, "the largest value");
  }
  return decoded;
}

Decoded decode_pfm(const os::InputFile& file, const ReadOptions& options) {
  const std::string bytes = file.contents();
  Scanner scanner(file, std::string_view(bytes).substr(2));
  const Extent extent{.width = scanner.next("the width"),
                      .height = scanner.next("the height"),
                      .channels = bytes[1] == 'F' ? 3 : 1};
  const double scale = scanner.next_real("the scale");
  if (scale == 0) fail(file.name(), "the scale's sign must give the byte order, got 0");
  Decoded decoded{allocate_picture(file, Type::float32, extent, options)};
  const std::int64_t pitch = decoded.texture.strides().y;
  const char* const rows = scanner.raster(extent.height * pitch).data();
  scanner.refuse_more_pictures();
  // The bottom row comes first.
  for (std::int64_t y = 0; y < extent.height; ++y) {
    std::copy_n(rows + (extent.height - 1 - y) * pitch, pitch,
                static_cast<char*>(decoded.texture.data()) + y * pitch);
  }
  if (scale > 0) swap_bytes(decoded.texture);
  if (std::abs(scale) != 1) note_dropped(decoded.metadata, "the PFM scale");
  return decoded;
}

void encode_pfm(os::OutputFile& file, const TextureView& texture, const WriteOptions& /*options*/) {
  const Extent& extent = texture.description().extent;
  file.write(fmt::format("P{}\n{} {}\n-1.0\n", extent.channels == 1 ? 'f' : 'F', extent.width,
                         extent.height));
  const std::int64_t pitch = texture.strides().y;
  for (std::int64_t y = extent.height - 1; y >= 0; --y) {
    file.write(static_cast<const char*>(texture.data()) + y * pitch, pitch);
  }
}

void encode_pnm(os::OutputFile& file, const TextureView& texture, const WriteOptions& /*options*/) {
  const TextureDescription& description = texture.description();
  const Extent& extent = description.extent;
  file.write(fmt::format("P{}\n{} {}\n{}\n", extent.channels == 1 ? 5 : 6, extent.width,
                         extent.height, description.format.type == Type::uint8 ? 255 : 65535));
  const Texture big_endian(description);
  copy(texture, big_endian);
  swap_bytes(big_endian);
  file.write(big_endian.data(), description.dense_bytes());
}

}  // namespace texloom::io

#include "io/tiff_page.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "io/metadata.h"
#include "io/tiff_tags.h"

namespace texloom::io {
namespace {

/// The samples of one pixel.
struct Pixel {
  char* first;
  std::int64_t step;

  template <class Sample>
  Sample& at(std::int64_t channel) const {
    return *reinterpret_cast<Sample*>(first + channel * step);
  }
};

Pixel pixel_of(const TextureView& page, std::int64_t x, std::int64_t y) {
  const Strides& strides = page.strides();
  return {static_cast<char*>(page.data()) + y * strides.y + x * strides.x, strides.channel};
}

template <class Visit>
void for_each_pixel(const TextureView& page, const Visit& visit) {
  const Extent& extent = page.description().extent;
  for (std::int64_t y = 0; y < extent.height; ++y) {
    for (std::int64_t x = 0; x < extent.width; ++x) visit(pixel_of(page, x, y), x, y);
  }
}

/// Rows of samples, as a strip or a tile holds them.
struct Block {
  const char* data;
  std::int64_t pitch;
  std::int64_t channels;
  int bits;
};

/// Copies `extent` from the top left of a block to the sample `start` of the page. A file may have
/// a strip for each row, and `copy` would plan a pass for each.
void place(const Block& block, const TextureView& page, const Extent& start, const Extent& extent) {
  const Strides& to = page.strides();
  const std::int64_t size = size_of(page.description().format.type);
  const bool packed = block.bits != 8 * size;
  const bool same_rows = !packed && to.x == block.channels * size &&
                         block.channels == extent.channels &&
                         (extent.channels == 1 || to.channel == size);
  for (std::int64_t y = 0; y < extent.height; ++y) {
    const char* const from = block.data + y * block.pitch;
    char* const row =
        pixel_of(page, start.width, start.height + y).first + start.channels * to.channel;
    if (same_rows) {
      std::copy_n(from, extent.width * to.x, row);
      continue;
    }
    for (std::int64_t x = 0; x < extent.width; ++x) {
      for (std::int64_t c = 0; c < extent.channels; ++c) {
        const std::int64_t index = x * block.channels + c;
        const std::uint16_t value =
            packed ? packed_sample(reinterpret_cast<const std::uint8_t*>(from), index, block.bits)
                   : 0;
        const char* const sample =
            packed ? reinterpret_cast<const char*>(&value) : from + index * size;
        std::copy_n(sample, size, row + x * to.x + c * to.channel);
      }
    }
  }
}

double real_sample(const Pixel& pixel, std::int64_t channel, Type type) {
  switch (type) {
    case Type::uint8:
      return pixel.at<std::uint8_t>(channel);
    case Type::uint16:
      return pixel.at<std::uint16_t>(channel);
    case Type::float16:
      return from_float16(pixel.at<std::uint16_t>(channel));
    default:
      return pixel.at<float>(channel);
  }
}

bool can_unpremultiply(Type type) {
  return type == Type::uint8 || type == Type::uint16 || type == Type::float16 ||
         type == Type::float32;
}

/// Divides the first `colours` samples by the share that `alpha` has of `white`.
void unpremultiply(const TextureView& page, std::int64_t colours, std::int64_t alpha,
                   double white) {
  const Type type = page.description().format.type;
  const double limit = is_float(type) ? std::numeric_limits<double>::infinity() : white;
  for_each_pixel(page, [&](const Pixel& pixel, auto...) {
    const double cover = real_sample(pixel, alpha, type);
    if (cover == 0 || cover == white) return;
    for (std::int64_t c = 0; c < colours; ++c) {
      const std::uint64_t bits =
          stored_bits(std::min(real_sample(pixel, c, type) * white / cover, limit), type);
      std::memcpy(&pixel.at<char>(c), &bits, static_cast<std::size_t>(size_of(type)));
    }
  });
}

/// Red, green and blue for each index.
template <class Sample>
std::vector<std::array<Sample, 3>> read_palette(const Tiff& tiff, int bits) {
  std::array<const std::uint16_t*, 3> tables{};
  tiff.check(TIFFGetField(tiff.get(), TIFFTAG_COLORMAP, &tables[0], &tables[1], &tables[2]) == 1);
  std::vector<std::array<Sample, 3>> palette(std::size_t{1} << bits);
  // Some writers store 8 bits, and not 16.
  const bool wide = std::ranges::any_of(tables, [&](const std::uint16_t* table) {
    return *std::max_element(table, table + palette.size()) > 255;
  });
  const int shift = wide && sizeof(Sample) == 1 ? 8 : 0;
  for (std::size_t i = 0; i < palette.size(); ++i) {
    for (std::size_t c = 0; c < 3; ++c) palette[i][c] = static_cast<Sample>(tables[c][i] >> shift);
  }
  return palette;
}

}  // namespace

Order PageResult::order() const {
  using enum Band;
  const bool named = bands == std::vector{gray} || bands == std::vector{red, green, blue} ||
                     bands == std::vector{red, green, blue, alpha};
  return named ? picture_order(extent.channels) : Order::unknown;
}

std::string PageResult::to_string() const {
  constexpr std::array names = {
      "other", "grey", "red", "green", "blue", "alpha", "premultiplied alpha"};
  std::string text = fmt::format("{}x{} {}", extent.width, extent.height,
                                 Format(type, Encoding::plain, order()).name());
  if (order() != Order::unknown) return text;
  std::string meanings;
  for (std::size_t c = 0; c < bands.size(); ++c) {
    if (c >= 8 && bands[c] == Band::other) continue;
    meanings += fmt::format("{}{}", c == 0 ? "" : ", ", names[static_cast<std::size_t>(bands[c])]);
  }
  return fmt::format("{} of {} channels ({})", text, extent.channels, meanings);
}

Page::Page(const os::InputFile& file, const Tiff& tiff, const ReadOptions& options)
    : file_(file),
      tiff_(tiff),
      options_(options),
      bits_(tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      photometric_(tiff.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)),
      planar_(tiff.field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    fail(file.name(), "a TIFF volume must have one page a slice, not an ImageDepth tag");
  }
  stored_.extent = {.width = tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                    .height = tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                    .channels = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL)};
  choose_model();
  stored_.bands = stored_bands();
  result_ = stored_;
  std::vector<Band>& bands = result_.bands;
  if (is_converted()) {
    bands.erase(bands.begin(), bands.begin() + colours_);
    bands.insert(bands.begin(), {Band::red, Band::green, Band::blue});
    result_.extent.channels = std::ssize(bands);
  }
  const auto alpha = std::ranges::find(bands, Band::premultiplied_alpha);
  if (alpha != bands.end() && (!options.keep_samples || is_converted())) {
    if (!can_unpremultiply(stored_.type) || has_palette()) {
      fail(file.name(),
           "premultiplied alpha needs colours of uint8, uint16, float16 or float32, got {}",
           has_palette() ? "a palette" : name_of(stored_.type));
    }
    *alpha = Band::alpha;
  }
}

void Page::choose_model() {
  const auto sample_format = tiff_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_short = sample_format == SAMPLEFORMAT_UINT && bits_ >= 1 && bits_ <= 16;
  const auto type =
      find_tiff_type(sample_format, is_short ? static_cast<int>(round_up(bits_, 8)) : bits_);
  const std::int64_t samples = stored_.extent.channels;
  stored_.type = type.value_or(Type::uint8);
  bool supported = type.has_value();
  if (photometric_ == PHOTOMETRIC_RGB) {
    colours_ = samples >= 3 ? 3 : 1;
  } else if (has_palette() && !options_.keep_samples) {
    model_ = Model::palette;
    supported = is_short;
  } else if (photometric_ == PHOTOMETRIC_SEPARATED) {
    model_ = Model::inks;
    colours_ = 4;
    supported = is_short && bits_ % 8 == 0 && samples >= 4 &&
                tiff_.field<std::uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK;
  } else if (photometric_ > PHOTOMETRIC_PALETTE) {
    std::array<char, 1024> reason{};
    model_ = Model::libtiff;
    colours_ = samples;
    stored_.type = Type::uint8;
    supported = bits_ <= 8 && samples <= 3 && TIFFRGBAImageOK(tiff_.get(), reason.data()) != 0;
  }
  if (!supported) {
    fail(file_.name(),
         "this kind of TIFF is not supported: {} {}-bit samples of format {}, photometric type {}",
         samples, bits_, sample_format, photometric_);
  }
}

std::vector<Band> Page::stored_bands() const {
  const std::int64_t samples = stored_.extent.channels;
  std::vector<Band> bands =
      colours_ == 3 ? std::vector{Band::red, Band::green, Band::blue} : std::vector{Band::gray};
  bands.resize(static_cast<std::size_t>(samples), Band::other);
  std::uint16_t count = 0;
  const std::uint16_t* meanings = nullptr;
  TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &meanings);
  for (std::int64_t c = std::max(colours_, samples - count); c < samples; ++c) {
    const std::uint16_t meaning = meanings[c - (samples - count)];
    if (meaning == EXTRASAMPLE_ASSOCALPHA) bands[c] = Band::premultiplied_alpha;
    if (meaning == EXTRASAMPLE_UNASSALPHA) bands[c] = Band::alpha;
  }
  // OpenCV writes RGBA without the tag.
  if (colours_ == 3 && samples == 4 && TiffTags(file_, tiff_).count(TIFFTAG_EXTRASAMPLES) == 0)
    bands[3] = Band::alpha;
  return bands;
}

bool Page::inverts() const {
  return photometric_ == PHOTOMETRIC_MINISWHITE && !options_.keep_samples &&
         tiff_sample_format(stored_.type) == SAMPLEFORMAT_UINT;
}

void Page::note_losses(ImageMetadata& metadata) const {
  if (has_palette() && !is_converted()) note_dropped(metadata, "the palette");
  if (photometric_ == PHOTOMETRIC_MINISWHITE && !inverts())
    note_dropped(metadata, "the mark that 0 is white");
}

Texture Page::allocate_stored() const {
  const TextureDescription description{stored_.type, planar_ ? "chw" : "hwc", stored_.extent};
  check_size(file_, description, options_);
  return Texture(description);
}

void Page::read_blocks(const TextureView& samples) const {
  const Extent& extent = stored_.extent;
  const bool tiled = TIFFIsTiled(tiff_.get()) != 0;
  Extent step{.width = extent.width, .channels = planar_ ? 1 : extent.channels};
  if (tiled) step.width = tiff_.field<std::uint32_t>(TIFFTAG_TILEWIDTH);
  step.height = tiled ? tiff_.field<std::uint32_t>(TIFFTAG_TILELENGTH)
                      : std::min<std::int64_t>(tiff_.field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP),
                                               extent.height);
  const Texture memory = allocate_picture(file_, stored_.type, step, options_);
  const Block block{static_cast<const char*>(memory.data()),
                    ceil_div(step.width * step.channels * bits_, 8), step.channels, bits_};
  const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  std::uint32_t index = 0;
  for (std::int64_t c = 0; c < extent.channels; c += step.channels) {
    for (std::int64_t y = 0; y < extent.height; y += step.height) {
      for (std::int64_t x = 0; x < extent.width; x += step.width) {
        const Extent inside{.width = std::min(step.width, extent.width - x),
                            .height = std::min(step.height, extent.height - y),
                            .channels = step.channels};
        const std::int64_t bytes = (tiled ? step.height : inside.height) * block.pitch;
        tiff_.check(read(tiff_.get(), index++, memory.data(), bytes) == bytes);
        place(block, samples, {x, y, 0, c}, inside);
      }
    }
  }
}

/// YCbCr and Lab.
void Page::read_through_libtiff(const TextureView& target) const {
  const Extent& extent = result_.extent;
  const Texture rgba =
      allocate_picture(file_, Type::uint8,
                       {.width = extent.width, .height = extent.height, .channels = 4}, options_);
  // Asking for the file's own orientation keeps the stored order.
  tiff_.check(TIFFReadRGBAImageOriented(tiff_.get(), static_cast<std::uint32_t>(extent.width),
                                        static_cast<std::uint32_t>(extent.height),
                                        static_cast<std::uint32_t*>(rgba.data()),
                                        tiff_.field<std::uint16_t>(TIFFTAG_ORIENTATION), 1) == 1);
  place({static_cast<const char*>(rgba.data()), rgba.strides().y, 4, 8}, target, {0, 0, 0, 0},
        extent);
}

template <class Sample>
void Page::develop_unsigned(const TextureView& samples, const TextureView& target) const {
  constexpr Sample full = std::numeric_limits<Sample>::max();
  const auto white = static_cast<Sample>(full >> (8 * sizeof(Sample) - bits_));
  if (inverts())
    for_each_pixel(samples, [&](const Pixel& pixel, auto...) { pixel.at<Sample>(0) ^= white; });
  // Samples of 9 to 15 bits are a sensor's counts, but alpha is always a share.
  for (std::int64_t c = model_ == Model::palette ? 1 : 0; c < stored_.extent.channels; ++c) {
    const Band band = stored_.bands[c];
    const bool is_share = bits_ < 8 || band == Band::alpha || band == Band::premultiplied_alpha;
    if (white == full || !is_share || options_.keep_samples) continue;
    for_each_pixel(samples, [&](const Pixel& pixel, auto...) {
      pixel.at<Sample>(c) =
          static_cast<Sample>((std::uint32_t{full} * pixel.at<Sample>(c) + white / 2) / white);
    });
  }
  if (!is_converted()) return;
  const auto palette = model_ == Model::palette ? read_palette<Sample>(tiff_, bits_)
                                                : std::vector<std::array<Sample, 3>>();
  for_each_pixel(samples, [&](const Pixel& from, std::int64_t x, std::int64_t y) {
    const Pixel to = pixel_of(target, x, y);
    const auto light = [&](std::int64_t ink) { return std::uint64_t{full} - from.at<Sample>(ink); };
    for (std::int64_t c = 0; c < 3; ++c) {
      to.at<Sample>(c) = palette.empty() ? static_cast<Sample>(light(c) * light(3) / full)
                                         : palette[from.at<Sample>(0)][c];
    }
    for (std::int64_t c = 3; c < result_.extent.channels; ++c)
      to.at<Sample>(c) = from.at<Sample>(c - 3 + colours_);
  });
}

/// Gives the stored samples their meaning. They lie in `target` unless the page is converted.
void Page::develop(const TextureView& samples, const TextureView& target) const {
  const std::int64_t alpha =
      std::ranges::find(stored_.bands, Band::premultiplied_alpha) - stored_.bands.begin();
  if (alpha < stored_.extent.channels && (!options_.keep_samples || is_converted())) {
    unpremultiply(samples, colours_, alpha, is_float(stored_.type) ? 1 : (1 << bits_) - 1);
  }
  if (stored_.type == Type::uint8) develop_unsigned<std::uint8_t>(samples, target);
  if (stored_.type == Type::uint16) develop_unsigned<std::uint16_t>(samples, target);
  if (bits_ > 16 && inverts()) {
    for_each_pixel(samples, [&](const Pixel& pixel, auto...) {
      std::for_each_n(pixel.first, bits_ / 8, [](char& byte) { byte = static_cast<char>(~byte); });
    });
  }
}

void Page::read(const TextureView& target) const {
  if (model_ == Model::libtiff) return read_through_libtiff(target);
  const std::optional<Texture> unconverted =
      is_converted() ? std::optional(allocate_stored()) : std::nullopt;
  const TextureView& samples = unconverted ? static_cast<const TextureView&>(*unconverted) : target;
  read_blocks(samples);
  develop(samples, target);
}

void Page::read_following(std::int64_t index, const TextureView& target) const {
  if (tiff_.field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      TIFFIsTiled(tiff_.get()) != 0 || bits_ % 8 != 0 || model_ == Model::libtiff) {
    fail(file_.name(),
         "the stack has one TIFF page for several images, so it must be uncompressed");
  }
  const Texture samples = allocate_stored();
  const std::int64_t bytes = samples.description().dense_bytes();
  const auto first = static_cast<std::int64_t>(
      std::min<std::uint64_t>(TIFFGetStrileOffset(tiff_.get(), 0), file_.size()));
  file_.read(first + index * bytes, samples.data(), bytes);
  if (TIFFIsByteSwapped(tiff_.get()) != 0) swap_bytes(samples);
  develop(samples, target);
  if (!is_converted()) copy(samples, target);
}

}  // namespace texloom::io

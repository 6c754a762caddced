#include "io/tiff_tags.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "io/metadata.h"

namespace texloom::io {
namespace {

struct TagRange {
  std::uint16_t first;
  std::uint16_t last;
  /// Empty for tags that are read, or that only describe the coding.
  std::string_view name;
};

/// The first match counts.
constexpr auto tag_names = std::to_array<TagRange>({
    {TIFFTAG_DOCUMENTNAME, TIFFTAG_DOCUMENTNAME, "other TIFF tags"},
    {TIFFTAG_MAKE, TIFFTAG_MODEL, "other TIFF tags"},
    {TIFFTAG_PAGENAME, TIFFTAG_YPOSITION, "other TIFF tags"},
    {TIFFTAG_SUBFILETYPE, TIFFTAG_PAGENUMBER, ""},
    {TIFFTAG_SOFTWARE, TIFFTAG_SOFTWARE, ""},
    {TIFFTAG_PREDICTOR, TIFFTAG_PREDICTOR, ""},
    {TIFFTAG_WHITEPOINT, TIFFTAG_PRIMARYCHROMATICITIES, "chromaticities"},
    {TIFFTAG_SUBIFD, TIFFTAG_SUBIFD, "embedded pictures"},
    {TIFFTAG_COLORMAP, TIFFTAG_JPEGTABLES, ""},
    {TIFFTAG_JPEGPROC, TIFFTAG_REFERENCEBLACKWHITE, ""},
    {TIFFTAG_XMLPACKET, TIFFTAG_XMLPACKET, "XMP data"},
    {TIFFTAG_MATTEING, TIFFTAG_TILEDEPTH, ""},
    {33550, 33550, "GeoTIFF tags"},
    {33920, 33922, "GeoTIFF tags"},
    {34264, 34264, "GeoTIFF tags"},
    {34735, 34737, "GeoTIFF tags"},
    {42112, 42113, "GDAL's metadata and no-data value"},
    {TIFFTAG_RICHTIFFIPTC, TIFFTAG_RICHTIFFIPTC, "IPTC data"},
    {TIFFTAG_EXIFIFD, TIFFTAG_EXIFIFD, "EXIF data"},
    {TIFFTAG_GPSIFD, TIFFTAG_GPSIFD, "EXIF data"},
    {TIFFTAG_ICCPROFILE, TIFFTAG_ICCPROFILE, ""},
    {50838, 50839, "ImageJ's labels, colour tables and overlays"},
    {0, 65535, "other TIFF tags"},
});

}  // namespace

TiffTags::TiffTags(const os::InputFile& file, const Tiff& tiff)
    : file_(file),
      tiff_(tiff),
      order_(TIFFIsBigEndian(tiff.get()) != 0 ? ByteOrder::big : ByteOrder::little) {
  const bool big = TIFFIsBigTIFF(tiff.get()) != 0;
  const std::size_t word = big ? 8 : 4;
  const std::size_t prefix = big ? 8 : 2;
  const std::size_t entry_size = 4 + 2 * word;
  const auto start = static_cast<std::int64_t>(TIFFCurrentDirOffset(tiff.get()));
  const std::uint64_t count = integer_at(file.part(start, 8), 0, prefix, order_);
  const std::string bytes =
      file.part(start, static_cast<std::int64_t>(prefix + count * entry_size));
  for (std::size_t at = prefix; at + entry_size <= bytes.size(); at += entry_size) {
    entries_.push_back({static_cast<std::uint16_t>(integer_at(bytes, at, 2, order_)),
                        integer_at(bytes, at + 4, word, order_),
                        bytes.substr(at + 4 + word, word)});
  }
}

std::uint64_t TiffTags::count(std::uint16_t tag) const {
  const auto entry = std::ranges::find(entries_, tag, &Entry::tag);
  return entry == entries_.end() ? 0 : entry->count;
}

std::vector<std::string> TiffTags::descriptions() const {
  constexpr std::size_t most = 4;
  std::vector<std::string> texts;
  for (const auto& [tag, count, field] : entries_) {
    if (tag != TIFFTAG_IMAGEDESCRIPTION || texts.size() == most) continue;
    const auto offset = static_cast<std::int64_t>(integer_at(field, 0, field.size(), order_));
    std::string text = count <= field.size() ? field.substr(0, count)
                                             : file_.part(offset, static_cast<std::int64_t>(count));
    text.resize(std::min(text.find('\0'), text.size()));
    if (!text.empty()) texts.push_back(std::move(text));
  }
  return texts;
}

std::optional<Resolution> TiffTags::resolution() const {
  const double x = tiff_.field<float>(TIFFTAG_XRESOLUTION);
  const double y = tiff_.field<float>(TIFFTAG_YRESOLUTION);
  const auto entry = std::ranges::find(entries_, TIFFTAG_RESOLUTIONUNIT, &Entry::tag);
  const std::uint64_t unit =
      entry == entries_.end() ? RESUNIT_INCH : integer_at(entry->field, 0, 2, order_);
  const bool is_placeholder = x == 1 && y == 1 && (entry == entries_.end() || unit == RESUNIT_NONE);
  if (!std::isnormal(x) || !std::isnormal(y) || is_placeholder) return std::nullopt;
  if (unit == RESUNIT_INCH) return Resolution{x, y, Resolution::Unit::inch};
  // DNG and tifffile add millimetres and micrometres.
  const double per_centimetre = unit == RESUNIT_CENTIMETER ? 1
                                : unit == 4                ? 10
                                : unit == 5                ? 1e4
                                                           : 0;
  if (per_centimetre == 0) return Resolution{x, y};
  return Resolution{x * per_centimetre, y * per_centimetre, Resolution::Unit::centimetre};
}

ImageMetadata TiffTags::metadata() const {
  ImageMetadata metadata{.resolution = resolution()};
  std::uint32_t size = 0;
  const char* profile = nullptr;
  if (TIFFGetField(tiff_.get(), TIFFTAG_ICCPROFILE, &size, &profile) == 1) {
    metadata.profile.assign(profile, size);
  }
  for (const Entry& entry : entries_) {
    const std::string_view name = std::ranges::find_if(tag_names, [&](const TagRange& range) {
                                    return range.first <= entry.tag && entry.tag <= range.last;
                                  })->name;
    if (!name.empty()) note_dropped(metadata, name);
  }
  return metadata;
}

}  // namespace texloom::io

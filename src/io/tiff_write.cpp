#include <algorithm>
#include <cerrno>
#include <vector>

#include "io/codec.h"
#include "io/exif.h"
#include "io/stack.h"
#include "io/tiff.h"

namespace texloom::io {
namespace {

constexpr std::int64_t strip_bytes = 1 << 20;
/// Classic TIFF, which more programs read, has 32-bit offsets.
constexpr std::int64_t classic_bytes = 4'000'000'000;

/// How the samples of a dense texture are cut into pages.
struct Paging {
  Extent page;
  bool planar = false;
  std::int64_t count = 1;
  /// Of one row, in one plane.
  std::int64_t pitch = 0;

  std::int64_t planes() const { return planar ? page.channels : 1; }
  std::int64_t bytes() const { return planes() * page.height * pitch; }
};

/// A page is the last two axes, with the channels that follow them or the samples that precede.
Paging cut_into_pages(Axes axes, Type type) {
  std::erase_if(axes, [](const Stack::Axis& axis) { return !is_in_texture(axis); });
  const auto take_last = [&] {
    const std::int64_t length = axes.back().length;
    axes.pop_back();
    return length;
  };
  Paging paging;
  if (layout_axis(axes.back().letter) == 'c') paging.page.channels = take_last();
  paging.page.width = take_last();
  paging.page.height = take_last();
  paging.pitch = paging.page.width * paging.page.channels * size_of(type);
  paging.planar = !axes.empty() && axes.back().letter == 'S';
  if (paging.planar) paging.page.channels = take_last();
  paging.count = element_count(axes);
  return paging;
}

void describe_samples(const Tiff& tiff, const Paging& paging, Type type,
                      const std::vector<Band>& bands) {
  const auto channels = static_cast<int>(paging.page.channels);
  const bool colour = channels >= 3 && (bands.empty() ? channels <= 4 : bands[0] == Band::red);
  tiff.set(TIFFTAG_SAMPLESPERPIXEL, channels);
  tiff.set(TIFFTAG_BITSPERSAMPLE, 8 * size_of(type));
  tiff.set(TIFFTAG_SAMPLEFORMAT, int{tiff_sample_format(type)});
  tiff.set(TIFFTAG_PLANARCONFIG, paging.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
  tiff.set(TIFFTAG_PHOTOMETRIC, colour ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  std::vector<std::uint16_t> meanings;
  for (int c = colour ? 3 : 1; c < channels; ++c) {
    const Band band = !bands.empty() ? bands[c] : colour ? Band::alpha : Band::other;
    meanings.push_back(band == Band::alpha                 ? EXTRASAMPLE_UNASSALPHA
                       : band == Band::premultiplied_alpha ? EXTRASAMPLE_ASSOCALPHA
                                                           : EXTRASAMPLE_UNSPECIFIED);
  }
  if (!meanings.empty())
    tiff.set(TIFFTAG_EXTRASAMPLES, static_cast<int>(meanings.size()), meanings.data());
}

std::string stack_description(const Stack& stack, Type type) {
  if (stack.kind == Stack::Kind::ome) return ome_description(stack, type);
  if (stack.kind == Stack::Kind::imagej) return imagej_description(stack);
  return stack.kind == Stack::Kind::shaped ? shaped_description(stack) : "";
}

class TiffWriter {
 public:
  TiffWriter(os::OutputFile& file, const TextureView& texture, const ImageMetadata& metadata)
      : file_(file), texture_(texture), metadata_(metadata) {}

  void write() const {
    const std::int64_t directories = paging_.count * (1024 + 24 * paging_.page.channels);
    const bool big = texture_.description().dense_bytes() + directories > classic_bytes;
    const bool imagej = metadata_.stack.kind == Stack::Kind::imagej && paging_.count > 1;
    const Tiff tiff(file_.descriptor(), file_.name(), big && !imagej ? "w8" : "w");
    if (big && imagej) {
      // ImageJ reads no BigTIFF. Its own big files have one directory.
      write_end_to_end(tiff, 1);
      file_.seek_to_end();
      file_.write(page_data(1), (paging_.count - 1) * paging_.bytes());
    } else if (metadata_.stack.kind != Stack::Kind::none && paging_.count > 1) {
      write_end_to_end(tiff, paging_.count);
    } else {
      write_in_turn(tiff);
    }
  }

 private:
  char* page_data(std::int64_t page) const {
    return static_cast<char*>(texture_.data()) + page * paging_.bytes();
  }

  void describe_page(const Tiff& tiff, std::int64_t page, std::int64_t rows) const {
    tiff.set(TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(paging_.page.width));
    tiff.set(TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(paging_.page.height));
    tiff.set(TIFFTAG_ROWSPERSTRIP, static_cast<std::uint32_t>(rows));
    tiff.set(TIFFTAG_ORIENTATION, exif_orientation(metadata_.exif));
    describe_samples(tiff, paging_, type_, metadata_.bands);
    if (const std::optional<Resolution>& resolution = metadata_.resolution) {
      tiff.set(TIFFTAG_XRESOLUTION, resolution->x);
      tiff.set(TIFFTAG_YRESOLUTION, resolution->y);
      tiff.set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE + static_cast<int>(resolution->unit));
    }
    if (page > 0) return;
    if (const std::string text = stack_description(metadata_.stack, type_); !text.empty()) {
      tiff.set(TIFFTAG_IMAGEDESCRIPTION, text.c_str());
    }
    if (const std::string& profile = metadata_.profile; !profile.empty()) {
      tiff.set(TIFFTAG_ICCPROFILE, static_cast<std::uint32_t>(profile.size()), profile.data());
    }
  }

  void write_strips(const Tiff& tiff, std::int64_t page, std::int64_t rows) const {
    const std::int64_t height = paging_.page.height;
    std::uint32_t strip = 0;
    for (std::int64_t plane = 0; plane < paging_.planes(); ++plane) {
      for (std::int64_t y = 0; y < height; y += rows) {
        tiff.check(TIFFWriteRawStrip(tiff.get(), strip++,
                                     page_data(page) + (plane * height + y) * paging_.pitch,
                                     std::min(rows, height - y) * paging_.pitch) >= 0);
      }
    }
  }

  void write_in_turn(const Tiff& tiff) const {
    const std::int64_t rows =
        std::clamp<std::int64_t>(strip_bytes / paging_.pitch, 1, paging_.page.height);
    for (std::int64_t page = 0; page < paging_.count; ++page) {
      describe_page(tiff, page, rows);
      write_strips(tiff, page, rows);
      tiff.check(TIFFWriteDirectory(tiff.get()) == 1);
    }
  }

  /// ImageJ and tifffile may read a stack from its first strip on, so the directories go before.
  void write_end_to_end(const Tiff& tiff, std::int64_t pages) const {
    const auto for_each_directory = [&](const auto& visit) {
      tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
      for (std::int64_t page = 0; page < pages; ++page) {
        if (page > 0) tiff.check(TIFFReadDirectory(tiff.get()) == 1);
        visit(page);
        tiff.check(TIFFForceStrileArrayWriting(tiff.get()) == 1);
      }
    };
    for (std::int64_t page = 0; page < pages; ++page) {
      describe_page(tiff, page, paging_.page.height);
      tiff.check(TIFFDeferStrileArrayWriting(tiff.get()) == 1 &&
                 TIFFWriteCheck(tiff.get(), 0, "write") == 1 &&
                 TIFFWriteDirectory(tiff.get()) == 1);
    }
    // The first round makes room for the lists of strips.
    for_each_directory([](std::int64_t) {});
    for_each_directory([&](std::int64_t page) { write_strips(tiff, page, paging_.page.height); });
  }

  os::OutputFile& file_;
  const TextureView& texture_;
  const ImageMetadata& metadata_;
  Type type_ = texture_.description().format.type;
  Paging paging_ = cut_into_pages(metadata_.stack.axes, type_);
};

}  // namespace

void encode_tiff(os::OutputFile& file, const TextureView& texture, const WriteOptions& options) {
  TiffWriter(file, texture, options.metadata).write();
}

}  // namespace texloom::io

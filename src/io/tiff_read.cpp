#include <algorithm>

#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"
#include "io/stack.h"
#include "io/tiff_page.h"
#include "io/tiff_tags.h"

namespace texloom::io {
namespace {

constexpr std::uint16_t metamorph_planes_tag = 33629;
constexpr std::string_view shaped_prefix = R"({"shape":)";

bool is_reduced(const Tiff& tiff) {
  return (tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
          (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

/// Calls `visit` on each page but the reduced copies and masks that follow a picture. Returns
/// whether there were any of those.
template <class Visit>
bool for_each_page(const Tiff& tiff, const Visit& visit) {
  tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
  bool skipped = false;
  std::int64_t index = 0;
  visit(index);
  while (tiff.next_page()) {
    if (is_reduced(tiff)) {
      skipped = true;
    } else {
      visit(++index);
    }
  }
  return skipped;
}

/// Refuses kinds of TIFF whose pages are not their pictures.
void refuse_hidden_pictures(const os::InputFile& file, const Tiff& tiff, const TiffTags& tags) {
  if (tags.count(metamorph_planes_tag) > 1) refuse_frames(file, "a MetaMorph stack");
  if (is_reduced(tiff) && tags.count(TIFFTAG_SUBIFD) > 0) {
    fail(file.name(),
         "the first page is a thumbnail of a picture in a SubIFD, as in DNG, which is not "
         "supported");
  }
}

Axes page_axes(const Extent& extent, bool planar) {
  Axes axes = {{'Y', extent.height}, {'X', extent.width}};
  if (extent.channels > 1) axes.insert(planar ? axes.begin() : axes.end(), {'S', extent.channels});
  return axes;
}

/// What the pages of a file make together.
struct Series {
  ImageMetadata metadata;
  std::int64_t pages = 0;
  /// As many as the pages, unless one page stands for all.
  std::int64_t planes = 0;
  /// The plane of each page; empty if they are in order.
  std::vector<std::int64_t> places;
};

struct Survey {
  std::int64_t pages = 0;
  /// The first page that is unlike page 1, in words.
  std::string odd_page;
  /// Whether tifffile described some page unlike page 1.
  bool mixed_shapes = false;
  bool has_reduced = false;
};

Survey survey_pages(const os::InputFile& file, const Tiff& tiff, const ReadOptions& options) {
  const PageResult first = Page(file, tiff, options).result();
  const auto shape = [&] {
    const std::string_view text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    return std::string(text.starts_with(shaped_prefix) ? text.substr(0, text.find(']')) : "");
  };
  const std::string first_shape = shape();
  Survey survey;
  survey.has_reduced = for_each_page(tiff, [&](std::int64_t index) {
    survey.pages = index + 1;
    if (const PageResult page = Page(file, tiff, options).result();
        page != first && survey.odd_page.empty()) {
      survey.odd_page = fmt::format("page 1 is {} and page {} is {}", first.to_string(),
                                    survey.pages, page.to_string());
    }
    if (shape() != first_shape) survey.mixed_shapes = true;
  });
  tiff.check(TIFFSetDirectory(tiff.get(), 0) == 1);
  return survey;
}

Series describe_series(const os::InputFile& file, const Tiff& tiff, const ReadOptions& options) {
  const TiffTags tags(file, tiff);
  refuse_hidden_pictures(file, tiff, tags);
  const Survey survey = survey_pages(file, tiff, options);
  Series series{tags.metadata(), survey.pages};
  ImageMetadata& metadata = series.metadata;
  Stack& stack = metadata.stack;
  if (survey.has_reduced) note_dropped(metadata, "embedded pictures");
  const Page page(file, tiff, options);
  const Pages pages{series.pages, page_axes(page.stored().extent, page.is_planar())};
  for (const std::string& text : tags.descriptions()) {
    const auto is_open = [&] { return stack.kind == Stack::Kind::none; };
    const bool was_open = is_open();
    if (is_open()) series.places = read_ome(file, text, pages, metadata);
    if (is_open()) read_imagej(file, text, pages, metadata);
    if (is_open()) read_shaped(file, text, pages, metadata);
    if (was_open == is_open() && !text.starts_with(shaped_prefix))
      note_dropped(metadata, "the TIFF description");
  }
  if (!survey.odd_page.empty())
    fail(file.name(), "the pages of a stack must agree, but {}", survey.odd_page);
  if (stack.kind == Stack::Kind::none) stack.axes = pages.axes;
  series.planes = element_count(stack.axes) / std::max<std::int64_t>(element_count(pages.axes), 1);
  if (series.planes == series.pages || series.pages == 1) return series;

  // Pictures that tifffile appended one at a time are plain pages too.
  if (stack.kind == Stack::Kind::none ||
      (stack.kind == Stack::Kind::shaped && series.planes == 1 && !survey.mixed_shapes)) {
    stack.axes.insert(stack.axes.begin(), {'Q', series.pages});
    series.planes = series.pages;
    return series;
  }
  fail(file.name(), "the description states {}, which is {} images, but the file has {} pages; {}",
       to_string(stack.axes), series.planes, series.pages,
       series.pages > series.planes ? "it holds several series, so save each as a file of its own"
                                    : "it may be cut short");
}

/// The axes once the pages have become RGB.
Axes converted_axes(Axes axes, std::int64_t planes, const Extent& page) {
  while (!axes.empty() &&
         (element_count(axes) > planes ||
          std::string_view("YXS").find(axes.back().letter) != std::string_view::npos)) {
    axes.pop_back();
  }
  for (const Stack::Axis& axis : page_axes(page, false)) axes.push_back(axis);
  return axes;
}

/// The layout of the axes that are longer than 1, and of Y and X. It names an unknown axis in
/// `axes` if the caller does.
TextureDescription describe_axes(const os::InputFile& file, Type type, std::int64_t planes,
                                 const ReadOptions& options, Axes& axes) {
  Axes kept;
  std::string layout;
  for (const Stack::Axis& axis : axes) {
    if (!is_in_texture(axis)) continue;
    kept.push_back(axis);
    const bool is_sequence = (axis.letter == 'Q' || axis.letter == 'I') && axis.length == planes;
    layout += is_sequence ? 'd' : layout_axis(axis.letter);
  }
  const auto count = [&](char axis) { return std::ranges::count(layout, axis); };
  const bool known = count('\0') == 0 && count('h') == 1 && count('w') == 1 && count('d') <= 1 &&
                     count('c') <= 1 && count('n') <= 1;
  if (!known) {
    if (!options.layout || options.layout->axes().size() != kept.size() ||
        !options.layout->has('h')) {
      throw FileError(fmt::format("[{}] the stack has the axes {}, and only T, Z, Y, X and one of "
                                  "C and S have a meaning",
                                  file.name(), to_string(kept)),
                      std::errc::argument_out_of_domain);
    }
    layout = options.layout->axes();
    auto named = layout.begin();
    for (Stack::Axis& axis : axes) {
      if (!is_in_texture(axis)) continue;
      const char letter = *named++;
      if (layout_axis(axis.letter) != letter)
        axis.letter = "TZYXC"[std::string_view("ndhwc").find(letter)];
    }
  }
  TextureDescription description{type, layout, {}};
  for (std::size_t i = 0; i < kept.size(); ++i) description.extent[layout[i]] = kept[i].length;
  return description;
}

/// Gives the channels the page's meaning if they are its samples. tifffile takes any axis of 3 or 4
/// for colours, but a fourth channel of a stack is not alpha.
void name_channels(const Page& page, TextureDescription& description, ImageMetadata& metadata) {
  const PageResult& result = page.result();
  const std::int64_t channels = description.extent.channels;
  const bool planar = page.is_planar() && !page.is_converted();
  const std::int64_t step = planar ? result.extent.width * result.extent.height : 1;
  const bool are_samples =
      channels == result.extent.channels &&
      (channels == 1 || description.dense_strides().channel == step * size_of(result.type)) &&
      !(planar && channels == 4 && length_of(metadata.stack.axes, 'C') == 4);
  description.format.order = are_samples     ? result.order()
                             : channels == 1 ? Order::gray
                                             : Order::unknown;
  if (description.format.order != Order::unknown) return;
  metadata.bands =
      are_samples ? result.bands : std::vector(static_cast<std::size_t>(channels), Band::other);
}

/// The part of a texture that one page fills.
TextureView plane_view(const Texture& texture, const Page& first, std::int64_t plane) {
  const bool planar = first.is_planar() && !first.is_converted();
  const TextureDescription page{first.result().type, planar ? "chw" : "hwc", first.result().extent};
  return {static_cast<char*>(texture.data()) + plane * page.dense_bytes(), page};
}

/// A picture's samples come last, however they are stored.
Texture with_samples_last(const Texture& stored, const Axes& axes) {
  TextureDescription description = stored.description();
  std::string layout(description.layout.axes());
  if (length_of(axes, 'S') == 1 || length_of(axes, 'S') != description.extent.channels ||
      layout.back() == 'c')
    return stored;
  std::erase(layout, 'c');
  description.layout = layout + 'c';
  Texture texture(description);
  copy(stored, texture);
  return texture;
}

}  // namespace

Decoded decode_tiff(const os::InputFile& file, const ReadOptions& given) {
  // "m" keeps the file out of memory maps, which crash if it shrinks.
  const Tiff tiff(file.descriptor(), file.name(), "rm", std::max(given.max_bytes, file.size()));
  const int orientation = tiff.field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  Series series = describe_series(file, tiff, given);
  Axes& axes = series.metadata.stack.axes;
  ReadOptions options = given;
  // The palette of a stack with channels only says how to show them.
  if (length_of(axes, 'C') > 1 && Page(file, tiff, given).has_palette())
    options.keep_samples = true;

  const Page first(file, tiff, options);
  first.note_losses(series.metadata);
  if (first.is_converted()) axes = converted_axes(axes, series.planes, first.result().extent);
  TextureDescription description =
      describe_axes(file, first.result().type, series.planes, options, axes);
  check_size(file, description, options);
  if (description.extent.samples() != series.planes * first.result().extent.samples()) {
    fail(file.name(), "the description states {}, which does not fit pages of {}", to_string(axes),
         first.result().to_string());
  }
  name_channels(first, description, series.metadata);
  const Texture texture(description);

  if (series.planes > series.pages) {
    for (std::int64_t plane = 0; plane < series.planes; ++plane)
      first.read_following(plane, plane_view(texture, first, plane));
  } else {
    for_each_page(tiff, [&](std::int64_t index) {
      const Page page(file, tiff, options);
      if (index >= series.pages || page.result() != first.result())
        fail(file.name(), "the file changed while it was read");
      page.read(plane_view(texture, first, series.places.empty() ? index : series.places[index]));
    });
  }
  return {with_samples_last(texture, axes), series.metadata, orientation};
}

}  // namespace texloom::io

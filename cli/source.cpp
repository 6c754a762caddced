#include "source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "messages.h"
#include "values.h"

namespace texloom::cli {
namespace {

std::optional<Format> parse_format(const SourceRequest& request) {
  const std::string_view name = request.format ? std::string_view(*request.format) : "";
  if ((request.packing || request.demosaic) && (!request.format || Yuv::is_packing(name))) {
    wrong_call("--packing and --demosaic need a sensor's --format, such as rggb16 or r16");
  }
  if (Yuv::is_packing(name)) {
    if (!request.matrix) {
      wrong_call("--format {} needs --matrix bt601, bt709 or bt2020, before the steps", name);
    }
    return Yuv::parse(name, *request.matrix, request.range.value_or(""),
                      request.chroma.value_or("nearest"));
  }
  if (request.matrix || request.range || request.chroma) {
    wrong_call("--matrix, --range and --chroma need a YUV --format, such as nv12");
  }
  if (!request.format) return std::nullopt;
  return Format::of_sensor(name, request.packing.value_or(""), request.demosaic.value_or(""));
}

}  // namespace

Source::Source(const SourceRequest& request)
    : format_(parse_format(request)),
      layout_(request.layout),
      channels_(request.channels.value_or(0)),
      frame_width_(request.frame_width.value_or(0)) {
  if (layout_ && format_ && format_->is_decoded())
    wrong_call("--layout does not apply to --format {}", format_->name());
  if (request.frame_width && !(format_ && format_->sensor))
    wrong_call("--frame-width needs a Bayer --format or a --packing");
  if (request.channels.has_value() != (layout_ && layout_->is_slices4())) {
    wrong_call("--channels and --layout slices4 go together");
  }
  if (request.shape && request.raw) wrong_call("give --shape or --raw, not both");
  if (request.shape) stated_ = from_shape(parse_lengths("--shape", *request.shape));
  if (request.raw) {
    const auto size = parse_lengths("--raw", *request.raw);
    if (size.size() != 2) wrong_call("--raw must be WIDTHxHEIGHT, got '{}'", *request.raw);
    if (!format_) wrong_call("--raw needs --format, such as rgb8, r16 or nv12");
    stated_ = from_size(size);
  }
  if (stated_ && request.frame_width)
    wrong_call("--frame-width is for files; give --raw the padded width, and crop");
}

TextureDescription Source::describe(const Format& format, const std::vector<std::int64_t>& shape,
                                    const Layout& usual, bool guessed) const {
  if (guessed && !layout_ && usual.has('c') && shape.back() > 4) {
    constexpr std::array others = {"dhw, chw", "nchw, cdhw", "ncdhw"};
    wrong_call("the shape ({}) ends in more than 4 channels; name its axes with --layout {} or {}",
               fmt::join(shape, ", "), others.at(shape.size() - 3), usual.name());
  }
  return TextureDescription::from_shape(format, layout_.value_or(usual), shape, channels_);
}

TextureDescription Source::from_shape(std::vector<std::int64_t> shape) const {
  const Format format = format_.value_or(Type::uint8);
  const int channels = channels_of(format.order);
  if (shape.size() == 2 && channels > 1 && !layout_) shape.push_back(channels);
  const std::optional<Layout> usual = usual_layout(shape.size());
  if (!usual) wrong_call("--shape must have 1 to 5 lengths, got {}", shape.size());
  return describe(format, shape, *usual, true);
}

TextureDescription Source::from_size(const std::vector<std::int64_t>& size) const {
  const TextureDescription frame{
      *format_,
      layout_.value_or("hwc"),
      {.width = size[0], .height = size[1], .channels = std::max(channels_of(format_->order), 1)}};
  frame.validate();
  return frame;
}

Image Source::read(const std::string& path, ReadOptions options) const {
  options.layout = layout_;
  return read_image(path, options);
}

TextureView Source::view(const Image& image) const {
  const Texture& file = image.texture;
  const TextureDescription& stored = file.description();
  Format format = format_.value_or(stored.format);
  if (format.sensor) return TextureView::sensor(format, file, frame_width_);
  if (format.type != stored.format.type) {
    wrong_call("--format {} has {} samples, but the file has {}; the convert step changes types",
               format.name(), name_of(format.type), name_of(stored.format.type));
  }
  if (format.big_endian)
    wrong_call("--format {} is for --raw; a file states its own byte order", format.name());
  if (format.yuv) return TextureView::yuv(*format.yuv, std::array<TextureView, 1>{file});
  if (format.order == Order::unknown) format.order = stored.format.order;
  // A picture's channels may be named as another axis.
  if (!format_ && layout_ && *layout_ != stored.layout && layout_->axes().back() != 'c') {
    format.order = Order::unknown;
  }
  return {file.data(), describe(format, stored.shape(), stored.layout, image.guessed_layout)};
}

}  // namespace texloom::cli

#include "texloom/description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/arithmetic.h"
#include "core/names.h"
#include "core/planes.h"
#include "core/refuse.h"

namespace texloom {
namespace {

constexpr std::string_view all_axes = "whdcn";
constexpr std::array extent_members = {&Extent::width, &Extent::height, &Extent::depth,
                                       &Extent::channels, &Extent::batch};
constexpr std::array stride_members = {&Strides::x, &Strides::y, &Strides::z, &Strides::channel,
                                       &Strides::image};

std::size_t position(char axis) {
  switch (axis) {
    // clang-format off
    case 'w': return 0;
    case 'h': return 1;
    case 'd': return 2;
    case 'c': return 3;
    case 'n': return 4;
    default: refuse("layout", "axes are n, d, h, w and c, got '{}'", axis);
      // clang-format on
  }
}

void validate_encoding(const Format& format) {
  const bool is_unsigned = format.type == Type::uint8 || format.type == Type::uint16;
  const bool is_signed = format.type == Type::int8 || format.type == Type::int16;
  if (format.encoding == Encoding::plain) return;
  if (format.encoding == Encoding::snorm ? is_signed : is_unsigned) return;
  refuse("texture", "unorm needs uint8 or uint16 and snorm needs int8 or int16, got {}",
         name_of(format.type));
}

}  // namespace

Layout::Layout(std::string_view name) {
  std::string letters = lower_case(name);
  slices4_ = letters == "slices4";
  if (slices4_) letters = "nhwc";
  for (const char axis : letters) {
    if (all_axes.find(axis) == std::string_view::npos || has(axis)) {
      refuse("layout",
             "expected slices4, or the letters n, d, h, w and c at most once each, got '{}'", name);
    }
    letters_[rank_++] = axis;
  }
  if (!has('w') || (has('d') && !has('h'))) {
    refuse("layout", "the spatial axes must be w, hw or dhw, got '{}'", name);
  }
}

std::int64_t& Extent::operator[](char axis) { return this->*extent_members[position(axis)]; }
std::int64_t Extent::operator[](char axis) const { return this->*extent_members[position(axis)]; }
std::int64_t& Strides::operator[](char axis) { return this->*stride_members[position(axis)]; }
std::int64_t Strides::operator[](char axis) const { return this->*stride_members[position(axis)]; }

TextureDescription TextureDescription::from_shape(const Format& format, const Layout& layout,
                                                  std::span<const std::int64_t> shape,
                                                  std::int64_t channels) {
  const std::string_view axes = layout.axes();
  if (shape.size() != axes.size()) {
    refuse("texture", "layout {} needs {} axes, got the shape ({})", layout.name(), axes.size(),
           fmt::join(shape, ", "));
  }
  TextureDescription description{format, layout, {}};
  Extent& extent = description.extent;
  for (std::size_t i = 0; i < axes.size(); ++i) extent[axes[i]] = shape[i];
  if (layout.is_slices4()) {
    if (channels <= 0 || channels > max_axis_length) {
      refuse("texture", "slices4 needs the number of channels, got {}", channels);
    }
    const std::int64_t slices = ceil_div(channels, 4);
    if (extent.channels != 4 || extent.batch % slices != 0) {
      refuse("texture", "{} channels in slices4 need the shape (n * {}, h, w, 4), got ({})",
             channels, slices, fmt::join(shape, ", "));
    }
    extent.batch /= slices;
    extent.channels = channels;
  }
  description.validate();
  return description;
}

std::vector<std::int64_t> TextureDescription::shape() const {
  if (layout.is_slices4()) {
    return {extent.batch * ceil_div(extent.channels, 4), extent.height, extent.width, 4};
  }
  std::vector<std::int64_t> lengths;
  for (const char axis : layout.axes()) lengths.push_back(extent[axis]);
  return lengths;
}

Strides TextureDescription::dense_strides() const {
  Strides strides;
  std::int64_t step = size_of(format.type);
  const std::string_view axes = layout.axes();
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    strides[*axis] = step;
    step *= layout.is_slices4() && *axis == 'c' ? 4 : extent[*axis];
  }
  if (layout.is_slices4()) {
    strides.slice = strides.image;
    strides.image *= ceil_div(extent.channels, 4);
  }
  return strides;
}

std::int64_t TextureDescription::dense_bytes() const {
  if (format.is_decoded()) return array().dense_bytes();
  Extent stored = extent;
  if (layout.is_slices4()) stored.channels = round_up(extent.channels, 4);
  return stored.samples() * size_of(format.type);
}

std::string TextureDescription::to_string() const {
  return fmt::format("{} {} ({})", format.name(), layout.name(), fmt::join(shape(), ", "));
}

void TextureDescription::validate() const {
  double samples = 1;
  for (const char axis : all_axes) {
    const std::int64_t length = extent[axis];
    if (length < 0 || length > max_axis_length) {
      refuse("texture", "axis {} must have a length from 0 to {}, got {}", axis, max_axis_length,
             length);
    }
    if (length != 1 && !layout.has(axis)) {
      refuse("texture", "layout {} has no axis {}, so its length must be 1, got {}", layout.name(),
             axis, length);
    }
    samples *= static_cast<double>(std::max<std::int64_t>(length, 1));
  }
  if (samples > 0x1p56) refuse("texture", "at most 2^56 samples fit, got {}", to_string());
  if (format.order != Order::unknown && channels_of(format.order) != extent.channels) {
    refuse("texture", "format {} has {} channels, got {} in layout {} ({})", format.name(),
           channels_of(format.order), extent.channels, layout.name(), fmt::join(shape(), ", "));
  }
  if (format.is_decoded()) validate_frame(*this);
  if (format.big_endian && (format.is_decoded() || size_of(format.type) == 1)) {
    refuse("texture", "only plain samples of several bytes have a byte order, got {}",
           format.name());
  }
  validate_encoding(format);
}

}  // namespace texloom

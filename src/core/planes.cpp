// Kernels know every YUV packing as three strided planes, and a sensor's frame as one.

#include "core/planes.h"

#include "core/arithmetic.h"
#include "core/names.h"
#include "core/refuse.h"
#include "core/yuv.h"

namespace texloom {
namespace {

using Arrangement = YuvStorage::Arrangement;
using Planes = std::array<Plane, 3>;

Plane shifted(Plane plane, std::int64_t bytes, std::int64_t x_stride) {
  plane.offset += bytes;
  plane.strides.x = x_stride;
  return plane;
}

/// `pairs` holds two samples at each position.
Planes with_paired_chroma(const YuvStorage& storage, const Plane& luma, const Plane& pairs) {
  const Plane second = shifted(pairs, pairs.strides.channel, pairs.strides.x);
  return storage.is_swapped ? Planes{luma, second, pairs} : Planes{luma, pairs, second};
}

/// Each pixel of `pixels` holds its luma, and U and V in turn.
Planes interleaved_planes(const YuvStorage& storage, const Plane& pixels) {
  const std::int64_t x = pixels.strides.x;
  const std::int64_t chroma = storage.is_swapped ? 0 : pixels.strides.channel;
  return {shifted(pixels, pixels.strides.channel - chroma, x), shifted(pixels, chroma, 2 * x),
          shifted(pixels, chroma + x, 2 * x)};
}

/// The rows of one array for every two of luma.
std::int64_t rows_for_two(const YuvStorage& storage) {
  return 2 + (4 >> storage.shifts[0] >> storage.shifts[1]);
}

void check_array(const Format& format, const TextureView& array, const TextureView& first,
                 std::string_view part, const Extent& expected) {
  const TextureDescription& got = array.description();
  const Type type = plane_type(format);
  if (got.format.type != type || got.format.is_decoded() || got.extent != expected ||
      array.device() != first.device()) {
    refuse("texture",
           "{} of {} must be {} with {} rows of {} x {}, on one device and with one batch size, "
           "got {}",
           part, format.name(), name_of(type), expected.height, expected.width, expected.channels,
           got.to_string());
  }
}

/// Sets the height of `picture`, which has the extent of the array.
Planes from_one_array(const Yuv& yuv, const TextureView& array, Extent& picture) {
  const YuvStorage& storage = storage_of(yuv);
  const std::int64_t rows = picture.height;
  const std::int64_t share = rows_for_two(storage);
  const Plane& block = array.planes()[0];
  check_array(yuv, array, array, "the array", picture);
  picture.height = 2 * rows / share;
  if ((yuv.halves_columns() && picture.width % 2 != 0) ||
      ceil_div(picture.height * share, 2) != rows) {
    refuse("texture", "one array of {} has {}{} rows, got {}; give odd sizes as planes",
           storage.name, yuv.halves_columns() ? "an even width and " : "",
           share == 3 ? "3h / 2" : fmt::format("{}h", share / 2), array.description().to_string());
  }
  const std::int64_t size = size_of(array.description().format.type);
  const bool splits_rows = storage.arrangement == Arrangement::planar && yuv.halves_columns();
  if (block.strides.x != size || (splits_rows && block.strides.y != picture.width * size)) {
    refuse("texture", "one array of {} must have no gaps in its rows; give other memory as planes",
           storage.name);
  }
  return contiguous_planes(yuv, block, picture.height);
}

Planes from_planes(const Yuv& yuv, std::span<const TextureView> arrays, const Extent& picture) {
  const YuvStorage& storage = storage_of(yuv);
  const bool is_planar = storage.arrangement == Arrangement::planar;
  if (arrays.size() != (is_planar ? 3U : 2U)) {
    refuse("texture", "{} takes one array or the planes {}, got {} arrays", storage.name,
           is_planar ? "(y, u, v)" : "(y, uv)", arrays.size());
  }
  const Extent chroma = TextureDescription{yuv, "nhwc", picture}.arrays()[1].extent;
  check_array(yuv, arrays[0], arrays[0], "the luma plane", picture);
  for (const TextureView& array : arrays.subspan(1))
    check_array(yuv, array, arrays[0], "a chroma plane", chroma);
  const auto plane = [&](std::size_t index) { return arrays[index].planes()[0]; };
  return is_planar ? Planes{plane(0), plane(1), plane(2)}
                   : with_paired_chroma(storage, plane(0), plane(1));
}

/// The pixels of the shortest run that fills whole bytes.
std::int64_t packed_group(const Sensor& sensor) { return sensor.packed_bits() == 10 ? 4 : 2; }

/// An array of a frame's samples, with its batch.
TextureDescription samples_of(const TextureDescription& frame, const Extent& extent) {
  return {plane_type(frame.format),
          fmt::format("{}hw{}", frame.layout.has('n') ? "n" : "", extent.channels > 1 ? "c" : ""),
          extent};
}

}  // namespace

Extent plane_extent(const TextureDescription& description, int plane) {
  const Format& format = description.format;
  Extent extent = description.extent;
  if (format.is_decoded()) extent.channels = 1;
  if (format.sensor && format.sensor->packed_bits() > 0) {
    extent.width = extent.width * format.sensor->packed_bits() / 8;
  }
  if (format.yuv && plane > 0) {
    if (format.yuv->halves_columns()) extent.width = ceil_div(extent.width, 2);
    if (format.yuv->halves_rows()) extent.height = ceil_div(extent.height, 2);
  }
  return extent;
}

Type plane_type(const Format& format) {
  return format.sensor && format.sensor->packed_bits() > 0 ? Type::uint8 : format.type;
}

TextureView plane_view(const TextureView& view, int plane) {
  const TextureDescription& whole = view.description();
  if (!whole.format.is_decoded()) return view;
  return {view.planes().subspan(static_cast<std::size_t>(plane), 1),
          {plane_type(whole.format), "nhw", plane_extent(whole, plane)},
          view.device()};
}

TextureView planes_as_channels(const TextureView& view, std::span<const int> planes) {
  Plane first = view.planes()[planes.front()];
  const Plane& last = view.planes()[planes.back()];
  if (first.data != last.data || first.strides != last.strides) {
    refuse("texture", "U and V of {} must lie in one array, got two",
           view.description().format.name());
  }
  first.strides.channel = last.offset - first.offset;
  Extent extent = plane_extent(view.description(), planes.front());
  extent.channels = std::ssize(planes);
  return {{&first, 1}, {view.description().format.type, "nhwc", extent}, view.device()};
}

TextureView some_images(const TextureView& view, std::int64_t first, std::int64_t count) {
  std::array<Plane, 3> planes;
  std::ranges::copy(view.planes(), planes.begin());
  for (Plane& plane : planes) plane.offset += first * plane.strides.image;
  TextureDescription description = view.description();
  description.extent.batch = count;
  return {std::span(planes).first(view.planes().size()), description, view.device()};
}

std::int64_t dense_pitch(const TextureDescription& frame) {
  const TextureDescription array = frame.array();
  return array.extent.width * array.extent.channels * size_of(array.format.type);
}

Planes contiguous_planes(const Format& format, const Plane& block, std::int64_t rows) {
  const std::int64_t size = size_of(plane_type(format));
  const std::int64_t pitch = block.strides.y;
  Plane luma = shifted(block, 0, size);
  luma.strides.channel = size;
  if (!format.yuv) return {luma};
  const YuvStorage& storage = storage_of(*format.yuv);
  if (storage.arrangement == Arrangement::interleaved) {
    return interleaved_planes(storage, shifted(luma, 0, 2));
  }
  if (storage.arrangement == Arrangement::paired) {
    return with_paired_chroma(storage, luma, shifted(luma, rows * pitch, 2 * size));
  }
  Plane u = shifted(luma, rows * pitch, size);
  if (format.yuv->halves_columns()) u.strides.y = ceil_div(pitch / size, 2) * size;
  return {luma, u, shifted(u, ceil_div(rows, 1 << storage.shifts[1]) * u.strides.y, size)};
}

std::optional<std::int64_t> dense_yuv_start(const TextureView& view) {
  const TextureDescription& frame = view.description();
  if (!frame.format.yuv || frame.array().extent.width != frame.extent.width) return std::nullopt;
  const Plane& luma = view.planes()[0];
  const TextureView dense(luma.data, frame, view.device());
  const std::int64_t start = luma.offset - dense.planes()[0].offset;
  for (int index = 0; index < 3; ++index) {
    const Plane& plane = view.planes()[index];
    const Plane& usual = dense.planes()[index];
    const auto agrees = [&, extent = plane_extent(frame, index)](char axis) {
      return extent[axis] == 1 || plane.strides[axis] == usual.strides[axis];
    };
    if (plane.data != luma.data || plane.offset != start + usual.offset || !agrees('w') ||
        !agrees('h') || !agrees('n')) {
      return std::nullopt;
    }
  }
  return start;
}

void validate_frame(const TextureDescription& frame) {
  const Format& format = frame.format;
  const std::string_view layout = frame.layout.name();
  const bool lacks_channels = format.order == Order::gray && (layout == "hw" || layout == "nhw");
  if (layout != "hwc" && layout != "nhwc" && !lacks_channels) {
    refuse("texture", "a {} frame has layout hwc or nhwc, got {}", format.yuv ? "YUV" : "raw",
           layout);
  }
  if (!format.sensor) return;
  const Sensor& sensor = *format.sensor;
  const Extent& extent = frame.extent;
  if (sensor.pattern != Sensor::Pattern::gray && std::min(extent.width, extent.height) < 2) {
    refuse("texture", "a Bayer frame such as {} has at least 2x2 pixels, got {}x{}", format.name(),
           extent.width, extent.height);
  }
  if (sensor.packed_bits() == 0) return;
  if (format.type != Type::uint16) {
    refuse("texture", "packing {} needs a format of 16 bits, such as rggb16 or r16, got {}",
           name_of(sensor.packing), format.name());
  }
  if (extent.width % packed_group(sensor) != 0) {
    refuse("texture", "packing {} needs a width that is a multiple of {}, got {}",
           name_of(sensor.packing), packed_group(sensor), extent.width);
  }
}

TextureDescription TextureDescription::array() const {
  if (!format.is_decoded()) return *this;
  Extent whole = plane_extent(*this, 0);
  if (!format.yuv) return samples_of(*this, whole);
  const YuvStorage& storage = storage_of(*format.yuv);
  whole.width = round_up(whole.width, 1 << storage.shifts[0]);
  if (storage.arrangement == Arrangement::interleaved) {
    whole.channels = 2;
  } else {
    whole.height = ceil_div(whole.height * rows_for_two(storage), 2);
  }
  return samples_of(*this, whole);
}

std::vector<TextureDescription> TextureDescription::arrays() const {
  if (!format.yuv) return {array()};
  const Arrangement arrangement = storage_of(*format.yuv).arrangement;
  if (arrangement == Arrangement::interleaved) return {array()};
  const TextureDescription luma = samples_of(*this, plane_extent(*this, 0));
  Extent chroma = plane_extent(*this, 1);
  if (arrangement == Arrangement::planar) {
    return {luma, samples_of(*this, chroma), samples_of(*this, chroma)};
  }
  chroma.channels = 2;
  return {luma, samples_of(*this, chroma)};
}

TextureView TextureView::yuv(const Yuv& yuv, std::span<const TextureView> arrays,
                             std::int64_t height) {
  const YuvStorage& storage = storage_of(yuv);
  if (arrays.empty()) refuse("texture", "{} needs at least one array, got none", storage.name);
  const TextureDescription& first = arrays[0].description();
  const bool is_interleaved = storage.arrangement == Arrangement::interleaved;
  Extent picture{first.extent.width, first.extent.height, 1, is_interleaved ? 2 : 1,
                 first.extent.batch};
  Planes planes;
  if (is_interleaved) {
    check_array(yuv, arrays[0], arrays[0], "the array", picture);
    if (arrays.size() != 1 || picture.width % 2 != 0) {
      refuse("texture", "{} is one array of even width, got {} of {}", storage.name, arrays.size(),
             first.to_string());
    }
    planes = interleaved_planes(storage, arrays[0].planes()[0]);
  } else {
    planes = arrays.size() == 1 ? from_one_array(yuv, arrays[0], picture)
                                : from_planes(yuv, arrays, picture);
  }
  if (height < 0 || height > picture.height) {
    refuse("texture", "height must be from 1 to the {} rows of luma, got {}", picture.height,
           height);
  }
  if (height != 0) picture.height = height;
  picture.channels = 3;
  return {planes, {yuv, first.layout.has('n') ? "nhwc" : "hwc", picture}, arrays[0].device()};
}

TextureView TextureView::sensor(const Format& format, const TextureView& array,
                                std::int64_t width) {
  if (!format.sensor) {
    refuse("texture", "expected a Bayer format or a packed one, got {}", format.name());
  }
  const TextureDescription& rows = array.description();
  Extent picture{rows.extent.width, rows.extent.height, 1, 1, rows.extent.batch};
  check_array(format, array, array, "the array", picture);
  const int bits = format.sensor->packed_bits();
  const std::string_view packing = name_of(format.sensor->packing);
  if (bits > 0) {
    if (array.strides().x != 1 && picture.width > 1) {
      refuse("texture", "rows of {} must have no gaps between their bytes", packing);
    }
    if (width == 0 && 8 * picture.width % (bits * packed_group(*format.sensor)) != 0) {
      refuse("texture",
             "packing {} does not fit rows of {} bytes; if they are padded, give the width",
             packing, picture.width);
    }
    picture.width = 8 * picture.width / bits;
  }
  if (width < 0 || width > picture.width) {
    refuse("texture", "width must be from 1 to the {} pixels that a row {}holds, got {}",
           picture.width, bits > 0 ? fmt::format("of {} ", packing) : "", width);
  }
  if (width != 0) picture.width = width;
  picture.channels = channels_of(format.order);
  const bool has_channels = picture.channels > 1 || rows.layout.has('c');
  const Layout layout =
      fmt::format("{}hw{}", rows.layout.has('n') ? "n" : "", has_channels ? "c" : "");
  return {array.planes(), {format, layout, picture}, array.device()};
}

}  // namespace texloom

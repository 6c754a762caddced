#include "texloom/format.h"

#include <array>

#include "core/names.h"
#include "core/refuse.h"
#include "core/yuv.h"

namespace texloom {
namespace {

/// What follows the channel order in a format name. The first row for a kind is its usual name.
struct Kind {
  std::string_view suffix;
  Type type;
  Encoding encoding;
};

constexpr auto kinds = std::to_array<Kind>({
    {"8", Type::uint8, Encoding::plain},
    {"8uint", Type::uint8, Encoding::plain},
    {"8sint", Type::int8, Encoding::plain},
    {"8unorm", Type::uint8, Encoding::unorm},
    {"8snorm", Type::int8, Encoding::snorm},
    {"8unorm-srgb", Type::uint8, Encoding::srgb},
    {"8-srgb", Type::uint8, Encoding::srgb},
    {"16", Type::uint16, Encoding::plain},
    {"16uint", Type::uint16, Encoding::plain},
    {"16sint", Type::int16, Encoding::plain},
    {"16unorm", Type::uint16, Encoding::unorm},
    {"16snorm", Type::int16, Encoding::snorm},
    {"16unorm-srgb", Type::uint16, Encoding::srgb},
    {"16float", Type::float16, Encoding::plain},
    {"16bfloat", Type::bfloat16, Encoding::plain},
    {"32sint", Type::int32, Encoding::plain},
    {"32uint", Type::uint32, Encoding::plain},
    {"32float", Type::float32, Encoding::plain},
});

constexpr auto ffmpeg_names = std::to_array<Alias>({{"gray", "r8"},
                                                    {"gray16le", "r16"},
                                                    {"grayf32le", "r32float"},
                                                    {"rgb24", "rgb8"},
                                                    {"bgr24", "bgr8"},
                                                    {"rgba", "rgba8"},
                                                    {"bgra", "bgra8"},
                                                    {"rgb48le", "rgb16"},
                                                    {"bgr48le", "bgr16"},
                                                    {"rgba64le", "rgba16"},
                                                    {"bgra64le", "bgra16"}});

/// `rggb8`, or as ffmpeg and ROS have it, `bayer_rggb16le` and `bayer_rggb16`.
std::optional<Format> find_bayer(std::string_view name) {
  if (name.starts_with("bayer_")) name.remove_prefix(6);
  const auto pattern = find_value<Sensor::Pattern>(name.substr(0, 4));
  if (!pattern || *pattern == Sensor::Pattern::gray) return std::nullopt;
  const std::string_view bits = name.substr(4);
  if (bits != "8" && bits != "16" && bits != "16le") return std::nullopt;
  Format format(bits == "8" ? Type::uint8 : Type::uint16, Encoding::plain, Order::rgb);
  format.sensor = {*pattern};
  return format;
}

std::optional<Format> find_format(const std::string& name) {
  if (const auto bayer = find_bayer(name)) return bayer;
  if (const auto type = find_value<Type>(name)) return Format(*type);
  const std::size_t digits = name.find_first_of("0123456789");
  if (digits == std::string::npos) return std::nullopt;
  const std::string letters = name.substr(0, digits);
  const auto order = letters == "r" || letters == "grey" ? Order::gray : find_value<Order>(letters);
  if (!order || *order == Order::unknown) return std::nullopt;
  for (const Kind& kind : kinds) {
    if (kind.suffix == name.substr(digits)) return Format(kind.type, kind.encoding, *order);
  }
  return std::nullopt;
}

/// `uint16be`, or as ffmpeg has it, `rgb48be`.
std::optional<Format> find_big_endian(std::string_view name) {
  if (!name.ends_with("be")) return std::nullopt;
  const std::string stem(name.substr(0, name.size() - 2));
  std::optional<Format> format = find_format(stem);
  if (!format) format = find_format(unaliased(ffmpeg_names, stem + "le"));
  if (!format || format->sensor || size_of(format->type) == 1) return std::nullopt;
  format->big_endian = true;
  return format;
}

}  // namespace

int Sensor::packed_bits() const {
  if (packing == Packing::none) return 0;
  return packing == Packing::mipi10 || packing == Packing::genicam10p ? 10 : 12;
}

Format::Format(const Yuv& yuv)
    : type(storage_of(yuv).bits > 8 ? Type::uint16 : Type::uint8), order(Order::rgb), yuv(yuv) {}

Format::Format(std::string_view name) {
  if (Yuv::is_packing(name)) {
    refuse("format", "{} needs a matrix: {}", name, alternatives(names(Yuv::Matrix{})));
  }
  std::optional<Format> format = find_format(unaliased(ffmpeg_names, lower_case(name)));
  if (!format) format = find_big_endian(lower_case(name));
  if (!format) {
    refuse("format",
           "expected a type such as uint8 or float32, or a format such as rgb8, r16, "
           "bgra8unorm-srgb, rg16snorm, rgba16float, rggb8 or nv12, got '{}'",
           name);
  }
  *this = *format;
}

Format Format::of_sensor(std::string_view name, std::string_view packing,
                         std::string_view demosaic) {
  Format format(name);
  Sensor sensor = format.sensor.value_or(Sensor());
  if (!demosaic.empty()) {
    if (!format.sensor)
      refuse("format", "demosaic needs a Bayer format, such as rggb8, got {}", name);
    sensor.demosaic = choose<Sensor::Demosaic>("format", "demosaic", demosaic);
  }
  if (!packing.empty()) sensor.packing = choose<Sensor::Packing>("format", "packing", packing);
  if (sensor.packed_bits() > 0 && format != "r16" &&
      !(format.sensor && format.type == Type::uint16)) {
    refuse("format", "packing {} needs r16, or a Bayer format of 16 bits such as rggb16, got {}",
           packing, name);
  }
  if (sensor != Sensor()) format.sensor = sensor;
  return format;
}

std::string Format::name() const {
  if (big_endian) return Format(type, encoding, order).name() + "be";
  if (sensor && sensor->pattern != Sensor::Pattern::gray) {
    return fmt::format("{}{}", name_of(sensor->pattern), 8 * size_of(type));
  }
  if (yuv) return std::string(name_of(yuv->packing));
  for (const Kind& kind : kinds) {
    if (kind.type != type || kind.encoding != encoding) continue;
    if (order != Order::unknown) {
      return fmt::format("{}{}", order == Order::gray ? "r" : name_of(order), kind.suffix);
    }
    if (encoding != Encoding::plain) {
      return fmt::format("{} {}", name_of(type), kind.suffix.substr(size_of(type) == 1 ? 1 : 2));
    }
  }
  return std::string(name_of(type));
}

std::string_view name_of(Type type) { return name_of<Type>(type); }

int size_of(Type type) {
  constexpr std::array sizes = {1, 1, 2, 2, 4, 2, 2, 4, 4, 8, 8, 8, 1};
  return sizes[static_cast<std::size_t>(type)];
}

int channels_of(Order order) {
  constexpr std::array counts = {0, 1, 2, 3, 3, 4, 4};
  return counts[static_cast<std::size_t>(order)];
}

}  // namespace texloom

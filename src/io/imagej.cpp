#include <algorithm>
#include <cmath>

#include "core/names.h"
#include "core/refuse.h"
#include "io/codec.h"
#include "io/metadata.h"
#include "io/stack.h"

namespace texloom::io {
namespace {

Properties imagej_properties(std::string_view text) {
  Properties properties;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
      properties.emplace_back(line.substr(0, equals), line.substr(equals + 1));
    }
  }
  return properties;
}

std::int64_t take_count(const os::InputFile& file, Properties& properties, std::string_view key) {
  const std::string text = take(properties, key);
  const double count = text.empty() ? 1 : parse_real(text).value_or(0);
  if (count < 1 || count > max_axis_length || count != std::floor(count)) {
    fail(file.name(), "ImageJ's {} must be a whole number from 1 to {}, got '{:.20}'", key,
         max_axis_length, text);
  }
  return static_cast<std::int64_t>(count);
}

}  // namespace

std::string take(Properties& properties, std::string_view key) {
  const auto found = std::ranges::find(properties, key, &Properties::value_type::first);
  if (found == properties.end()) return {};
  std::string value = std::move(found->second);
  properties.erase(found);
  return value;
}

void read_calibration(Properties& properties, ImageMetadata& metadata) {
  Stack& stack = metadata.stack;
  auto& [x, y, z] = stack.voxel_size;
  const auto take_real = [&](std::string_view key, std::string_view name) {
    const std::string text = take(properties, key);
    if (!text.empty() && !parse_real(text)) note_dropped(metadata, name);
    return parse_real(text).value_or(0);
  };
  stack.interval = {take_real("finterval", "the frame interval"), take(properties, "tunit")};
  z.value = take_real("spacing", "the voxel size");
  x.unit = take(properties, "unit");
  if (x.unit.empty() && z.value == 0 && stack.kind != Stack::Kind::imagej) return;

  const std::optional<Resolution> resolution = std::exchange(metadata.resolution, std::nullopt);
  if (x.unit.empty() && resolution && resolution->unit != Resolution::Unit::none) {
    x.unit = resolution->unit == Resolution::Unit::inch ? "inch" : "cm";
  }
  if (!resolution && x.unit.empty() && z.value == 0) return;
  // As in ImageJ, the tags count in the description's unit unless they say centimetres.
  const std::string_view unit = ome_unit(x.unit);
  const bool metric = resolution && resolution->unit == Resolution::Unit::centimetre;
  const double length = !metric        ? 1
                        : unit == "mm" ? 10
                        : unit == "µm" ? 1e4
                        : unit == "nm" ? 1e7
                                       : 1;
  x.value = resolution ? length / resolution->x : 1;
  y = {resolution ? length / resolution->y : 1, take(properties, "yunit")};
  z.unit = take(properties, "zunit");
  // ImageJ leaves out a spacing of 1.
  if (z.value == 0 && length_of(stack.axes, 'Z') > 1 && stack.kind == Stack::Kind::imagej)
    z.value = 1;
  if (y.unit.empty()) y.unit = x.unit;
  if (z.unit.empty()) z.unit = x.unit;
}

Properties calibration_properties(const Stack& stack) {
  const auto& [x, y, z] = stack.voxel_size;
  Properties properties;
  if (!x.unit.empty()) properties.emplace_back("unit", x.unit);
  if (y.unit != x.unit && y.value != 0) properties.emplace_back("yunit", y.unit);
  if (z.unit != x.unit && z.value != 0) properties.emplace_back("zunit", z.unit);
  if (z.value != 0) properties.emplace_back("spacing", fmt::format("{}", z.value));
  if (stack.interval.value != 0)
    properties.emplace_back("finterval", fmt::format("{}", stack.interval.value));
  if (!stack.interval.unit.empty()) properties.emplace_back("tunit", stack.interval.unit);
  return properties;
}

std::optional<Resolution> calibration_resolution(const Stack& stack) {
  const auto& [x, y, z] = stack.voxel_size;
  if (!(x.value > 0 && y.value > 0)) return std::nullopt;
  using Unit = Resolution::Unit;
  return Resolution{1 / x.value, 1 / y.value,
                    x.unit == "inch" ? Unit::inch
                    : x.unit == "cm" ? Unit::centimetre
                                     : Unit::none};
}

void read_imagej(const os::InputFile& file, std::string_view text, const Pages& pages,
                 ImageMetadata& metadata) {
  if (!text.starts_with("ImageJ=") && !text.starts_with("SCIFIO=")) return;
  Properties properties = imagej_properties(text);
  const std::int64_t images = take_count(file, properties, "images");
  std::int64_t channels = take_count(file, properties, "channels");
  std::int64_t slices = take_count(file, properties, "slices");
  const std::int64_t frames = take_count(file, properties, "frames");
  // Bio-Formats counts the samples of a pixel as channels.
  const std::int64_t planes = pages.count > 1 ? pages.count : images;
  if (channels == length_of(pages.axes, 'S') && planes == slices * frames) channels = 1;
  if (channels == 1 && slices == 1 && frames == 1) slices = std::max(images, pages.count);

  std::string order = lower_case(take(properties, "order"));
  if (order.empty() || order == "default") order = "czt";
  if (!std::ranges::is_permutation(order, std::string_view("czt"))) {
    fail(file.name(), "ImageJ's order must have the letters c, z and t, got '{:.20}'", order);
  }
  Stack& stack = metadata.stack;
  stack.kind = Stack::Kind::imagej;
  stack.axes = pages.axes;
  for (const char letter : order) {
    const Stack::Axis axis = letter == 'c'   ? Stack::Axis{'C', channels}
                             : letter == 'z' ? Stack::Axis{'Z', slices}
                                             : Stack::Axis{'T', frames};
    stack.axes.insert(stack.axes.begin(), axis);
  }
  stack.display_mode = take(properties, "mode");
  read_calibration(properties, metadata);
  for (const char* key : {"ImageJ", "SCIFIO", "hyperstack", "loop"}) take(properties, key);
  for (const auto& [key, value] : properties) {
    note_dropped(metadata, key == "min" || key == "max" ? "ImageJ's display range"
                                                        : "ImageJ's other settings");
  }
}

bool imagej_holds(Type type) {
  return type == Type::uint8 || type == Type::uint16 || type == Type::int16 ||
         type == Type::float32;
}

std::string imagej_description(const Stack& stack) {
  const std::int64_t channels = length_of(stack.axes, 'C');
  const std::int64_t slices = length_of(stack.axes, 'Z');
  const std::int64_t frames = length_of(stack.axes, 'T');
  // Readers need a version, and this is the one that other programs state.
  std::string text = fmt::format("ImageJ=1.11a\nimages={}\n", channels * slices * frames);
  if (channels > 1) text += fmt::format("channels={}\n", channels);
  if (slices > 1) text += fmt::format("slices={}\n", slices);
  if (frames > 1) text += fmt::format("frames={}\n", frames);
  text += "hyperstack=true\n";
  Properties properties = calibration_properties(stack);
  if (channels > 1)
    properties.emplace_back("mode", stack.display_mode.empty() ? "composite" : stack.display_mode);
  for (const auto& [key, value] : properties) {
    text += fmt::format("{}={}\n", key, value.substr(0, value.find_first_of("\r\n")));
  }
  return text;
}

}  // namespace texloom::io

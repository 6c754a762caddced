// COLMAP's cameras.txt and cameras.bin: `ID MODEL WIDTH HEIGHT PARAMETERS...` for each camera.

#include <bit>
#include <numbers>

#include "camera/fault.h"
#include "camera/files/families.h"

namespace texloom::camera {
namespace {

struct ColmapModel {
  std::string_view name;
  /// Nothing where we have no such model.
  std::optional<Model> model;
  std::size_t parameters;
  std::size_t focal_lengths;
};

/// In the order of their numbers in a cameras.bin.
constexpr std::array<ColmapModel, 18> colmap_models{{
    {"SIMPLE_PINHOLE", Model::radtan, 3, 1},
    {"PINHOLE", Model::radtan, 4, 2},
    {"SIMPLE_RADIAL", Model::radtan, 4, 1},
    {"RADIAL", Model::radtan, 5, 1},
    {"OPENCV", Model::radtan, 8, 2},
    {"OPENCV_FISHEYE", Model::equidistant, 8, 2},
    {"FULL_OPENCV", Model::radtan, 12, 2},
    {"FOV", Model::fov, 5, 2},
    {"SIMPLE_RADIAL_FISHEYE", Model::equidistant, 4, 1},
    {"RADIAL_FISHEYE", Model::equidistant, 5, 1},
    {"THIN_PRISM_FISHEYE", Model::thin_prism_fisheye, 12, 2},
    {"RAD_TAN_THIN_PRISM_FISHEYE", std::nullopt, 16, 2},
    {"SIMPLE_DIVISION", std::nullopt, 4, 1},
    {"DIVISION", std::nullopt, 5, 2},
    {"SIMPLE_FISHEYE", Model::equidistant, 3, 1},
    {"FISHEYE", Model::equidistant, 4, 2},
    {"EUCM", Model::eucm, 6, 2},
    {"EQUIRECTANGULAR", Model::equirectangular, 2, 0},
}};

/// `v` is the width, the height and the parameters.
Statement colmap_camera(std::string_view name, std::span<const double> v) {
  const auto found = std::ranges::find_if(
      colmap_models, [&](const ColmapModel& model) { return fold(model.name) == fold(name); });
  if (found == colmap_models.end() || !found->model) {
    reject("COLMAP's camera model '{:.60}' is not supported", name);
  }
  if (v.size() != 2 + found->parameters) {
    reject("{} takes a width, a height and {} parameters, got {} numbers in all", found->name,
           found->parameters, v.size());
  }
  const std::size_t centre = 2 + found->focal_lengths;
  // COLMAP puts the first pixel's centre at 0.5. A panorama states the size of the whole sphere.
  const std::array intrinsics =
      found->focal_lengths == 0
          ? std::array{v[2] / 2 / std::numbers::pi, v[3] / std::numbers::pi, (v[2] - 1) / 2,
                       (v[3] - 1) / 2}
          : std::array{v[2], v[centre - 1], v[centre] - 0.5, v[centre + 1] - 0.5};
  const std::span coefficients = v.subspan(centre + 2);
  Calibration calibration =
      calibration_of(*found->model, intrinsics, {coefficients.begin(), coefficients.end()});
  calibration.width = whole_pixels("the width", v[0]);
  calibration.height = whole_pixels("the height", v[1]);
  return {calibration};
}

bool is_camera_line(const std::vector<std::string_view>& words) {
  const auto is_whole = [](std::string_view word) {
    return word.find_first_not_of("0123456789") == std::string_view::npos;
  };
  return words.size() >= 2 && is_whole(words[0]) && words[1].front() >= 'A' &&
         words[1].front() <= 'z';
}

Statement colmap_line(std::string_view line) {
  const std::vector<std::string_view> words = split(line);
  std::vector<double> values;
  for (const std::string_view word : std::span(words).subspan(2)) {
    values.push_back(parse_number("the camera's line", word));
  }
  return colmap_camera(words[1], values);
}

std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (bytes.size() < count) reject("the cameras.bin is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_little_endian(std::string_view& bytes, std::size_t size) {
  const std::string_view taken = take_bytes(bytes, size);
  std::uint64_t value = 0;
  for (std::size_t i = size; i-- > 0;) value = value << 8 | static_cast<std::uint8_t>(taken[i]);
  return value;
}

Statement colmap_record(std::string_view name, std::string_view bytes) {
  std::vector<double> values;
  while (!bytes.empty()) {
    const std::uint64_t bits = take_little_endian(bytes, 8);
    values.push_back(values.size() < 2 ? static_cast<double>(bits) : std::bit_cast<double>(bits));
  }
  return colmap_camera(name, values);
}

}  // namespace

Entries read_colmap_binary(std::string_view bytes) {
  // The format has no signature, but its first count, width and height are small 64-bit numbers.
  const auto is_small = [&](std::size_t at) {
    std::string_view field = bytes.substr(at);
    const std::uint64_t value = take_little_endian(field, 8);
    return value > 0 && value <= static_cast<std::uint64_t>(max_frame_side);
  };
  if (bytes.size() < 32 || !is_small(0) || !is_small(16) || !is_small(24)) return {};
  Entries entries;
  for (std::uint64_t count = take_little_endian(bytes, 8); count > 0; --count) {
    const std::uint64_t id = take_little_endian(bytes, 4);
    const std::uint64_t number = take_little_endian(bytes, 4);
    if (number >= colmap_models.size()) {
      reject("COLMAP's camera model number {} is not supported", number);
    }
    const ColmapModel& model = colmap_models[number];
    const std::string_view record = take_bytes(bytes, 8 * (2 + model.parameters));
    entries.push_back(
        {std::to_string(id), [&model, record] { return colmap_record(model.name, record); }});
  }
  if (!bytes.empty()) reject("the cameras.bin has {} bytes after its last camera", bytes.size());
  return entries;
}

Entries read_colmap(std::string_view text) {
  Entries entries;
  for (std::string_view line : split(text, "\r\n")) {
    line = line.substr(0, line.find('#'));
    const std::vector<std::string_view> words = split(line);
    if (words.empty()) continue;
    if (!is_camera_line(words)) {
      if (entries.empty()) return {};
      reject("each line must be ID MODEL WIDTH HEIGHT PARAMETERS, got '{:.60}'", line);
    }
    entries.push_back({std::string(words[0]), [line] { return colmap_line(line); }});
  }
  return entries;
}

}  // namespace texloom::camera

#include "camera/files/save.h"

#include <system_error>

#include "camera/calibration.h"
#include "camera/text.h"
#include "core/refuse.h"
#include "os/files.h"
#include "texloom/io.h"

namespace texloom {
namespace camera {
namespace {

namespace fs = std::filesystem;

std::string ros_matrix(std::string_view key, std::size_t rows, std::span<const double> values) {
  return fmt::format("{}:\n  rows: {}\n  cols: {}\n  data: {}\n", key, rows, values.size() / rows,
                     list_text(values));
}

std::string ros_yaml(const Calibration& c, Model model) {
  std::vector<double> coefficients = all_coefficients(c);
  std::string_view name = "equidistant";
  if (model == Model::radtan) {
    // The shortest of the lengths that ROS and OpenCV take.
    for (const std::size_t length : {5U, 8U, 12U}) {
      if (c.coefficients.size() <= length)
        coefficients.resize(std::min(length, coefficients.size()));
    }
    name = coefficients.size() == 5 ? "plumb_bob" : "rational_polynomial";
  }
  return fmt::format(
      "image_width: {}\nimage_height: {}\ncamera_name: camera\n{}distortion_model: {}\n{}{}{}",
      c.width.value_or(0), c.height.value_or(0), ros_matrix("camera_matrix", 3, camera_matrix(c)),
      name, ros_matrix("distortion_coefficients", 1, coefficients),
      ros_matrix("rectification_matrix", 3, c.rectification.value_or(identity)),
      ros_matrix("projection_matrix", 3, projection_matrix(c)));
}

std::string kalibr_yaml(const Calibration& c, Model model) {
  std::string_view camera_model = model == Model::double_sphere ? "ds" : model_name(model);
  std::string_view distortion_model = "none";
  std::vector<double> intrinsics = all_coefficients(c);
  std::vector<double> distortion;
  if (model == Model::fov) {
    camera_model = "pinhole";
    distortion_model = "fov";
    distortion.swap(intrinsics);
  } else if (model == Model::omni) {
    distortion_model = "radtan";
    distortion.assign(intrinsics.begin() + 1, intrinsics.end());
    intrinsics.resize(1);
  }
  intrinsics.insert(intrinsics.end(), {c.fx, c.fy, c.cx, c.cy});
  std::string yaml = fmt::format(
      "cam0:\n  camera_model: {}\n  intrinsics: {}\n  distortion_model: {}\n  distortion_coeffs: "
      "{}\n",
      camera_model, list_text(intrinsics), distortion_model, list_text(distortion));
  if (c.width && c.height) yaml += fmt::format("  resolution: [{}, {}]\n", *c.width, *c.height);
  // Kalibr has no keys for these, and passes over keys that it does not know.
  if (c.skew != 0) yaml += fmt::format("  skew: {}\n", number_text(c.skew));
  if (c.rectification)
    yaml += fmt::format("  rectification_matrix: {}\n", list_text(*c.rectification));
  if (c.projection) yaml += fmt::format("  projection_matrix: {}\n", list_text(*c.projection));
  return yaml;
}

/// Keeps a link that leads to the file, and the file's permissions.
void replace_file(const fs::path& path, std::string_view text) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    fail(path.string(), "cannot write the calibration: this is not a regular file");
  }
  try {
    os::OutputFile file(fs::exists(old) ? fs::canonical(path, ignored) : path);
    file.write(text);
    file.commit(true);
  } catch (const FileError& error) {
    fail(path.string(), "cannot write the calibration: {}",
         std::make_error_code(error.code()).message());
  }
}

}  // namespace

std::string saved_text(const Calibration& calibration) {
  const Model model = model_named(calibration.model);
  const bool fits_ros = model == Model::radtan || model == Model::equidistant;
  std::string text = fits_ros ? ros_yaml(calibration, model) : kalibr_yaml(calibration, model);
  if (is_far_off_centre(calibration))
    text += fmt::format("{}{}: true\n", fits_ros ? "" : "  ", cropped_key);
  return text;
}

}  // namespace camera

void Camera::save(const std::filesystem::path& path) const {
  camera::replace_file(path, camera::saved_text(calibration_));
}

}  // namespace texloom

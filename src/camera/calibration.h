#pragma once

// The rules of a Calibration, and the matrices that it implies.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "camera/matrix.h"
#include "texloom/camera.h"

namespace texloom::camera {

enum class Model : std::uint8_t {
  radtan,
  equidistant,
  fov,
  omni,
  eucm,
  double_sphere,
  thin_prism_fisheye,
  equirectangular,
  cylindrical
};

inline bool is_panorama(Model model) { return model >= Model::equirectangular; }

inline constexpr std::int64_t max_frame_side = std::int64_t{1} << 30;

std::string_view model_name(Model model);
/// From a model's own name or ROS's, in any letter case.
std::optional<Model> find_model(std::string_view name);
/// As `find_model`, but an unknown name is a `Fault`.
Model model_named(std::string_view name);

/// With the model under its own name. An impossible calibration is a `Fault`.
Calibration validated(Calibration calibration);

/// The coefficients, with zeros for those that the list leaves out.
std::vector<double> all_coefficients(const Calibration& calibration);
/// Whether the lens bends no ray.
bool is_pinhole(const Calibration& calibration);
/// Whether it is a panorama whose left edge meets its right one.
bool wraps(const Calibration& calibration);

/// A centre of distortion far outside the frame means a crop, or else a size or an order of numbers
/// that is wrong. A pinhole camera has no such centre.
bool is_far_off_centre(const Calibration& calibration);
/// Whether the aspect ratios agree, up to the rounding of one side to whole pixels.
bool is_scaled_copy(const ImageSize& original, const ImageSize& copy);

/// The pixels of one axis that a camera keeps, and how many of them it joins. A `length` of 0 is
/// unknown.
struct WindowAxis {
  std::int64_t offset = 0;
  std::int64_t length = 0;
  std::int64_t binning = 1;
};

/// As ROS's image_geometry, which divides the principal point itself, with no half pixel.
void move_to_window(Calibration& calibration, const WindowAxis& x, const WindowAxis& y);

Matrix camera_matrix(const Calibration& calibration);
/// The stated projection, or else the camera matrix beside a column of zeros.
std::array<double, 12> projection_matrix(const Calibration& calibration);
/// Whether its left 3x3 is a camera matrix.
bool is_rectified_projection(const std::array<double, 12>& projection);

}  // namespace texloom::camera

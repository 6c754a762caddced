#include "camera/calibration.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "camera/fault.h"
#include "core/names.h"

namespace texloom::camera {
namespace {

constexpr auto model_names = std::to_array<std::string_view>(
    {"radtan", "equidistant", "fov", "omni", "eucm", "double_sphere", "thin_prism_fisheye",
     "equirectangular", "cylindrical"});
constexpr auto coefficient_names = std::to_array<std::string_view>(
    {"k1 k2 p1 p2 k3 k4 k5 k6 s1 s2 s3 s4 tx ty", "k1 k2 k3 k4", "w", "xi k1 k2 p1 p2",
     "alpha beta", "xi alpha", "k1 k2 p1 p2 k3 k4 sx1 sy1", "", ""});

// Kernels compute in float32, and products of two calibration values must fit.
constexpr double max_magnitude = 1e15;
constexpr double min_focal_length = 1e-15;

std::size_t coefficient_count(Model model) {
  const std::string_view list = coefficient_names[static_cast<std::size_t>(model)];
  return list.empty() ? 0 : static_cast<std::size_t>(std::count(list.begin(), list.end(), ' ')) + 1;
}

void check_finite(std::string_view name, std::span<const double> values) {
  for (const double value : values) {
    if (!(std::abs(value) <= max_magnitude)) {
      reject("{} must be finite and within {:g} of zero, got {}", name, max_magnitude, value);
    }
  }
}

void check_intrinsics(const Calibration& c) {
  check_finite("the focal length", std::array{c.fx, c.fy});
  check_finite("the principal point", std::array{c.cx, c.cy});
  check_finite("skew", std::array{c.skew});
  if (std::min(c.fx, c.fy) < min_focal_length) {
    reject("the focal length must be positive, got fx={} and fy={}", c.fx, c.fy);
  }
}

void check_size(const Calibration& c) {
  if (c.width.has_value() != c.height.has_value()) {
    reject("width and height go together, got only {}", c.width ? "width" : "height");
  }
  if (!c.width || !c.height) return;
  if (std::min(*c.width, *c.height) < 1 || std::max(*c.width, *c.height) > max_frame_side) {
    reject("width and height must be 1 to {}, got {}x{}", max_frame_side, *c.width, *c.height);
  }
}

void check_ranges(Model model, const std::vector<double>& c) {
  const auto require = [&](bool holds, std::string_view name, std::string_view range, double got) {
    if (!holds) reject("{} of {} must be {}, got {}", name, model_name(model), range, got);
  };
  switch (model) {
    case Model::radtan:
      require(std::abs(c[12]) < 1.5, "the tilt tx", "under 1.5 radians", c[12]);
      require(std::abs(c[13]) < 1.5, "the tilt ty", "under 1.5 radians", c[13]);
      break;
    case Model::equidistant:
    case Model::thin_prism_fisheye:
    case Model::equirectangular:
    case Model::cylindrical:
      break;
    case Model::fov:
      require(std::abs(c[0]) < std::numbers::pi, "w", "under pi radians", c[0]);
      break;
    case Model::omni:
      require(c[0] > -1, "xi", "above -1", c[0]);
      break;
    case Model::eucm:
      require(c[0] >= 0 && c[0] <= 1, "alpha", "0 to 1", c[0]);
      require(c[1] >= 0, "beta", "0 or more", c[1]);
      break;
    case Model::double_sphere:
      require(c[0] > -1, "xi", "above -1", c[0]);
      require(c[1] >= 0 && c[1] <= 1, "alpha", "0 to 1", c[1]);
      break;
  }
}

void check_rectification(const Calibration& c) {
  if (c.rectification && !is_rotation(*c.rectification)) {
    reject("rectification must be a rotation matrix, got one that stretches or mirrors");
  }
  if (!c.projection) return;
  check_finite("projection", *c.projection);
  if (!is_rectified_projection(*c.projection)) {
    reject("projection must be [fx s cx tx; 0 fy cy ty; 0 0 1 tz] with positive fx and fy");
  }
}

}  // namespace

std::string_view model_name(Model model) { return model_names[static_cast<std::size_t>(model)]; }

std::optional<Model> find_model(std::string_view name) {
  const std::string lower = lower_case(name);
  if (lower == "plumb_bob" || lower == "rational_polynomial") return Model::radtan;
  if (lower == "fisheye") return Model::equidistant;
  const auto index = find_name(model_names, lower);
  return index ? std::optional(static_cast<Model>(*index)) : std::nullopt;
}

Model model_named(std::string_view name) {
  if (const auto model = find_model(name)) return *model;
  reject("model must be {}, got '{:.60}'", alternatives(model_names), name);
}

Calibration validated(Calibration calibration) {
  const Model model = model_named(calibration.model);
  calibration.model = model_name(model);
  check_intrinsics(calibration);
  check_size(calibration);
  if (is_panorama(model) && !calibration.coefficients.empty()) {
    reject("{} takes no coefficients, got {}", calibration.model, calibration.coefficients.size());
  }
  if (calibration.coefficients.size() > coefficient_count(model)) {
    reject("{} takes at most {} coefficients ({}), got {}", calibration.model,
           coefficient_count(model), coefficient_names[static_cast<std::size_t>(model)],
           calibration.coefficients.size());
  }
  check_finite("the coefficients", calibration.coefficients);
  check_ranges(model, all_coefficients(calibration));
  check_rectification(calibration);
  return calibration;
}

std::vector<double> all_coefficients(const Calibration& calibration) {
  std::vector<double> all = calibration.coefficients;
  all.resize(coefficient_count(model_named(calibration.model)));
  return all;
}

bool is_pinhole(const Calibration& calibration) {
  const Model model = model_named(calibration.model);
  const std::vector<double> c = all_coefficients(calibration);
  if (model == Model::equidistant || model >= Model::thin_prism_fisheye) return false;
  if (model == Model::eucm) return c[0] == 0 || c[1] == 0;
  return std::all_of(c.begin(), c.end(), [](double value) { return value == 0; });
}

bool wraps(const Calibration& calibration) {
  const auto width = static_cast<double>(calibration.width.value_or(-1));
  return is_panorama(model_named(calibration.model)) && calibration.skew == 0 &&
         std::abs(2 * std::numbers::pi * calibration.fx - width) <= 0.5;
}

bool is_far_off_centre(const Calibration& calibration) {
  const Calibration& c = calibration;
  if (!c.width || !c.height || is_pinhole(c) || is_panorama(model_named(c.model))) return false;
  const auto far_outside = [](double centre, std::int64_t side) {
    return std::abs(centre / static_cast<double>(side) - 0.5) > 0.6;
  };
  return far_outside(c.cx, *c.width) || far_outside(c.cy, *c.height);
}

bool is_scaled_copy(const ImageSize& original, const ImageSize& copy) {
  const double sx = static_cast<double>(copy.width) / static_cast<double>(original.width);
  const double sy = static_cast<double>(copy.height) / static_cast<double>(original.height);
  const auto shorter = static_cast<double>(std::min(original.width, original.height));
  return std::abs(sx - sy) * shorter <= 0.5 + 1e-9;
}

void move_to_window(Calibration& calibration, const WindowAxis& x, const WindowAxis& y) {
  // Takes an entry of K or P, whose last row has `depth` below it, to the pixels of the window.
  const auto move = [](double& entry, double depth, const WindowAxis& axis) {
    entry = (entry - static_cast<double>(axis.offset) * depth) / static_cast<double>(axis.binning);
  };
  Calibration& c = calibration;
  if (x.length > 0) {
    c.width = x.length / x.binning;
    c.height = y.length / y.binning;
  }
  move(c.fx, 0, x);
  move(c.skew, 0, x);
  move(c.cx, 1, x);
  move(c.fy, 0, y);
  move(c.cy, 1, y);
  if (!c.projection) return;
  std::array<double, 12>& p = *c.projection;
  for (std::size_t i = 0; i < 8; ++i) move(p[i], p[8 + i % 4], i < 4 ? x : y);
}

Matrix camera_matrix(const Calibration& calibration) {
  const Calibration& c = calibration;
  return {c.fx, c.skew, c.cx, 0, c.fy, c.cy, 0, 0, 1};
}

std::array<double, 12> projection_matrix(const Calibration& calibration) {
  const Calibration& c = calibration;
  return c.projection.value_or(
      std::array<double, 12>{c.fx, c.skew, c.cx, 0, 0, c.fy, c.cy, 0, 0, 0, 1, 0});
}

bool is_rectified_projection(const std::array<double, 12>& projection) {
  const std::array<double, 12>& p = projection;
  return std::min(p[0], p[5]) >= min_focal_length && p[4] == 0 && p[8] == 0 && p[9] == 0 &&
         p[10] == 1;
}

}  // namespace texloom::camera

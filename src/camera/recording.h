#pragma once

// Undistortions as IR. Calibration values are parameters, so that other calibrations of the same
// form record the same code.

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "camera/undistortion.h"
#include "ir/value.h"

namespace texloom::camera {

/// All that the code for a batch depends on.
struct Form {
  enum class Rays : std::uint8_t { upright, on_plane, any };

  std::vector<std::pair<Model, Terms>> lenses;
  Rays rays = Rays::upright;
  bool is_rectified = false;

  bool operator==(const Form&) const = default;
};

Form form_of(std::span<const Undistortion> images);

/// A row of `number_count` for each image.
std::vector<double> numbers_of(std::span<const Undistortion> images);
inline constexpr int number_count =
    4 * 9 + lens_numbers<double>.size() + 3 * dipole_numbers<double>.size() + 1;

/// A row of `numbers` that are known, as parameters whose names start with `prefix`. What follows
/// from other numbers is computed from them, so that a caller can fill them from a calibration.
std::vector<ir::Value> named_numbers(const Form& form, std::span<const ir::Value> numbers,
                                     std::string_view prefix);

/// Records `source_position`, which is NaN outside the valid field. `numbers` stand for a row of
/// `numbers_of`. `rotation` is empty, or the nine numbers by which the view is `turned`.
std::array<ir::Value, 2> record_source_position(const Form& form,
                                                std::span<const ir::Value> numbers,
                                                std::span<const ir::Value> rotation,
                                                const ir::Value& x, const ir::Value& y);

}  // namespace texloom::camera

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
  /// Absent for a pinhole target.
  std::optional<std::pair<Model, Terms>> target;

  bool operator==(const Form&) const = default;
};

Form form_of(std::span<const Undistortion> images);

/// A row of `number_count` for each image.
std::vector<double> numbers_of(std::span<const Undistortion> images);
inline constexpr int number_count =
    4 * 9 + lens_numbers<double>.size() + 3 * dipole_numbers<double>.size() + 1;

/// One such row, of which only the lens counts, for a target that has one.
std::vector<double> target_numbers_of(const Undistortion& image);

/// A row of `numbers` that are known, as parameters whose names start with `prefix`. What follows
/// from other numbers is computed from them, so that a caller can fill them from a calibration.
std::vector<ir::Value> named_numbers(const Form& form, std::span<const ir::Value> numbers,
                                     std::string_view prefix);

struct RecordedNumbers {
  /// These stand for a row of `numbers_of`, and for `target_numbers_of` if the form has a target.
  std::vector<ir::Value> source;
  std::vector<ir::Value> target;
  /// Empty, or the nine numbers by which the view is `turned`.
  std::vector<ir::Value> rotation;
};

/// Records `source_position`, which is NaN outside the valid fields.
std::array<ir::Value, 2> record_source_position(const Form& form, const RecordedNumbers& numbers,
                                                const ir::Value& x, const ir::Value& y);

}  // namespace texloom::camera

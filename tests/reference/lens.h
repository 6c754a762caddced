#pragma once

#include <complex>
#include <memory>

#include "reference/image.h"

namespace texloom::reference {

/// Where a pixel comes from.
struct Lookup {
  Point position{};
  /// Whether the pixel has a source. It is `maybe` within the slack of the valid field's edge.
  Match valid = Match::yes;
  /// Whether the position is the caller's own float32 number, which has no slack.
  bool given = false;
  std::int64_t image = 0;
  /// What a map that magnifies errors adds to the slack of each coordinate.
  Point slack{};
  /// Whether x repeats.
  bool wraps = false;
};

/// A 3x3 matrix, row by row.
using Matrix = std::array<double, 9>;

/// The radial factor N(q) / D(q) of `radtan`, where q is the squared radius.
class RadialFactor {
 public:
  RadialFactor() = default;
  /// `k` is k1 k2 p1 p2 k3 k4 k5 k6.
  explicit RadialFactor(const double* k);

  /// Without the cancelled poles and their zeros. NaN where the denominator is not positive.
  double reduced(double q) const;
  double whole(double q) const;

 private:
  using Complex = std::complex<double>;

  std::vector<Complex> zeros_;
  std::vector<Complex> poles_;
  /// Each pole with its zero. Of two conjugate pairs, only the upper one is listed.
  std::vector<std::array<Complex, 2>> cancelled_;
  std::array<double, 6> k_{};
};

/// The map from an undistorted image to the raw frame.
class Lens {
 public:
  /// `options` are those of `undistort`.
  Lens(const Calibration& calibration, const Index& frame, const Options& options);

  const Index& output_size() const { return output_size_; }
  bool is_identity() const;
  Lookup source(double u, double v) const;

 private:
  /// Onto the plane that K scales. It is NaN where a denominator is not positive.
  /// `radial_only` gives the curve that the valid field is found on.
  Point project(const Point& ray, bool radial_only = false) const;
  Point distort(double x, double y, std::size_t first, bool radial_only) const;
  double find_valid_angle() const;
  /// The position, on the rectified plane z = 1, of a pixel of the frame.
  Point undistort(double u, double v) const;
  /// The ray of a pixel of the frame; NaN without one.
  Point ray_of(double u, double v) const;
  Lookup exact_source(double u, double v) const;
  bool is_panorama() const;
  Matrix camera_for_alpha(double alpha) const;

  Calibration calibration_;
  std::vector<double> k_;
  RadialFactor radial_;
  Index frame_;
  Index output_size_;
  Matrix rectification_;
  double valid_angle_;
  Matrix target_{};
  Matrix to_ray_{};
  /// A target that is no pinhole.
  std::shared_ptr<const Lens> view_;
};

}  // namespace texloom::reference

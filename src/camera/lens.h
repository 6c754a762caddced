#pragma once

// A calibration in the form that the lens formulas use.

#include <array>
#include <cstddef>

#include "camera/calibration.h"

namespace texloom::camera {

/// Which groups of terms a lens has. Kernels leave out the others.
struct Terms {
  bool rational = false;
  bool prism = false;
  bool tilt = false;
  bool skew = false;
  std::size_t dipoles = 0;

  bool operator==(const Terms&) const = default;
};

/// A pole of the rational model and the zero that all but cancels it, or a conjugate pair of each.
/// With `s = scale q` and `u = s - centre`, their ratio is `1 + s (bias + gain u) / (u^2 +
/// offset)`. Holding that divisor at `floor` or above bridges the pole, and changes nothing
/// elsewhere.
template <class T>
struct Dipole {
  T scale{}, centre{}, offset{}, bias{}, gain{}, floor{1};
};

template <class T, class D = Dipole<T>>
inline constexpr std::array dipole_numbers{&D::scale, &D::centre, &D::offset,
                                           &D::bias,  &D::gain,   &D::floor};
inline constexpr std::array dipole_names{"scale", "centre", "offset", "bias", "gain", "floor"};

/// `T` is `double`, or `ir::Value` while a kernel is recorded.
template <class T>
struct Lens {
  Model model = Model::radtan;
  Terms terms;

  T fx{}, fy{}, cx{}, cy{}, skew{};
  /// Without the factors that the dipoles hold.
  T k1{}, k2{}, k3{}, k4{}, k5{}, k6{};
  T p1{}, p2{}, twice_p1{}, twice_p2{};
  T s1{}, s2{}, s3{}, s4{};
  /// Where the radial polynomial's field ends: a squared radius, or an angle for `equidistant`.
  T limit{};
  /// Each edge is minus the cosine of the angle at which that stage's field ends.
  T xi{}, xi_edge{};
  T alpha{}, one_minus_alpha{}, beta{}, alpha_edge{};
  /// `2 tan(w / 2)` and `w`.
  T slope{}, w{};
  /// The longitude of the middle of a panorama's frame.
  T middle{};
  std::array<T, 9> tilt{};
  std::array<Dipole<T>, 3> dipoles{};
};

/// Every number of a `Lens` but the tilt and the dipoles. The last three follow from others.
template <class T, class L = Lens<T>>
inline constexpr std::array lens_numbers{&L::fx,
                                         &L::fy,
                                         &L::cx,
                                         &L::cy,
                                         &L::skew,
                                         &L::k1,
                                         &L::k2,
                                         &L::k3,
                                         &L::k4,
                                         &L::k5,
                                         &L::k6,
                                         &L::p1,
                                         &L::p2,
                                         &L::s1,
                                         &L::s2,
                                         &L::s3,
                                         &L::s4,
                                         &L::limit,
                                         &L::xi,
                                         &L::xi_edge,
                                         &L::alpha,
                                         &L::beta,
                                         &L::alpha_edge,
                                         &L::slope,
                                         &L::w,
                                         &L::middle,
                                         &L::twice_p1,
                                         &L::twice_p2,
                                         &L::one_minus_alpha};
inline constexpr std::array lens_names{
    "fx", "fy",      "cx",    "cy",   "skew",       "k1",    "k2", "k3",    "k4",
    "k5", "k6",      "p1",    "p2",   "s1",         "s2",    "s3", "s4",    "limit",
    "xi", "xi_edge", "alpha", "beta", "alpha_edge", "slope", "w",  "middle"};

Lens<double> make_lens(const Calibration& calibration);

/// The pixel of a ray of any length; NaN outside the valid field.
Pixel project(const Lens<double>& lens, const Ray& ray);
/// The unit ray in the valid field that projects to within 1e-6 px of `pixel`; NaN without one.
Ray unproject(const Lens<double>& lens, const Pixel& pixel);

ValidField valid_field(const Lens<double>& lens);

}  // namespace texloom::camera

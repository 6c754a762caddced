#include "camera/lens.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "camera/models.h"
#include "camera/polynomial.h"

namespace texloom::camera {
namespace {

/// The first `q = r^2` at which `r N(q) / D(q)` stops growing or `D` reaches 0.
double end_of_growth(const Polynomial& numerator, const Polynomial& denominator) {
  constexpr double horizon = 1e18;
  // The derivative by r is this polynomial over D^2.
  Polynomial growth(numerator.size() + denominator.size() - 1);
  for (std::size_t i = 0; i < numerator.size(); ++i) {
    for (std::size_t j = 0; j < denominator.size(); ++j) {
      const double weight = 1 + 2 * (static_cast<double>(i) - static_cast<double>(j));
      growth[i + j] += weight * numerator[i] * denominator[j];
    }
  }
  double end = infinity;
  for (const Polynomial& polynomial : {growth, denominator}) {
    const std::vector<double> changes = sign_changes(polynomial, horizon);
    if (!changes.empty()) end = std::min(end, changes.front());
  }
  return end;
}

/// From the factors `1 - t q` of the pole and of the zero.
Dipole<double> dipole_of(std::complex<double> pole, std::complex<double> zero) {
  const double scale = std::abs(pole);
  Dipole<double> dipole{.scale = scale,
                        .centre = pole.real() / scale,
                        .offset = std::pow(pole.imag() / scale, 2),
                        .gain = zero.real() / scale - 1};
  if (pole.imag() != 0) {
    dipole.gain = std::norm(zero) / std::norm(pole) - 1;
    dipole.bias = 2 * (pole.real() - zero.real()) / scale + dipole.gain * dipole.centre;
  }
  // Neither term then adds more than about 1/8 to the slope of log(radius) against log(r).
  dipole.floor =
      std::max({16 * std::abs(dipole.gain), std::pow(32 * std::abs(dipole.bias), 2.0 / 3), 1e-30});
  return dipole;
}

/// Moves each pole that a zero all but cancels from the lens's polynomials to its dipoles. Fits of
/// the rational model often have one, in whose neighbourhood the formula means nothing.
void divide_out_dipoles(Lens<double>& lens) {
  constexpr double max_gap = 0.001;
  Factors zeros = factors_of(lens.k1, lens.k2, lens.k3);
  Factors poles;
  for (const std::complex<double> pole : factors_of(lens.k4, lens.k5, lens.k6)) {
    const auto gap = [&](std::complex<double> zero) {
      const bool alike = zero.real() > 0 && (zero.imag() == 0) == (pole.imag() == 0);
      return alike ? std::abs(1.0 / std::sqrt(zero) - 1.0 / std::sqrt(pole)) : infinity;
    };
    // Far from the real radii, a pole does no harm.
    const auto zero =
        pole.real() > pole.imag() ? std::ranges::min_element(zeros, {}, gap) : zeros.end();
    if (zero != zeros.end() && gap(*zero) <= max_gap) {
      lens.dipoles.at(lens.terms.dipoles++) = dipole_of(pole, *zero);
      zeros.erase(zero);
    } else {
      poles.push_back(pole);
    }
  }
  if (lens.terms.dipoles == 0) return;
  const Polynomial n = expanded(zeros);
  const Polynomial d = expanded(poles);
  std::tie(lens.k1, lens.k2, lens.k3) = std::tie(n[1], n[2], n[3]);
  std::tie(lens.k4, lens.k5, lens.k6) = std::tie(d[1], d[2], d[3]);
}

/// OpenCV's model of a sensor that is turned about x and then about y.
Matrix tilt_matrix(double tx, double ty) {
  const Matrix about_x{1, 0, 0, 0, std::cos(tx), std::sin(tx), 0, -std::sin(tx), std::cos(tx)};
  const Matrix about_y{std::cos(ty), 0, -std::sin(ty), 0, 1, 0, std::sin(ty), 0, std::cos(ty)};
  const Matrix turn = product(about_y, about_x);
  return product({turn[8], 0, -turn[2], 0, turn[8], -turn[5], 0, 0, 1}, turn);
}

void set_radtan(Lens<double>& lens, std::vector<double> c) {
  c.resize(14);
  lens.k1 = c[0];
  lens.k2 = c[1];
  lens.p1 = c[2];
  lens.p2 = c[3];
  lens.k3 = c[4];
  lens.k4 = c[5];
  lens.k5 = c[6];
  lens.k6 = c[7];
  lens.s1 = c[8];
  lens.s2 = c[9];
  lens.s3 = c[10];
  lens.s4 = c[11];
  lens.twice_p1 = 2 * lens.p1;
  lens.twice_p2 = 2 * lens.p2;
  lens.tilt = tilt_matrix(c[12], c[13]);
  lens.terms.rational = lens.k4 != 0 || lens.k5 != 0 || lens.k6 != 0;
  lens.terms.prism = lens.s1 != 0 || lens.s2 != 0 || lens.s3 != 0 || lens.s4 != 0;
  lens.terms.tilt = c[12] != 0 || c[13] != 0;
  if (lens.terms.rational) divide_out_dipoles(lens);
  lens.limit = end_of_growth({1, lens.k1, lens.k2, lens.k3}, {1, lens.k4, lens.k5, lens.k6});
}

void set_equidistant(Lens<double>& lens, const std::vector<double>& c) {
  lens.k1 = c[0];
  lens.k2 = c[1];
  lens.k3 = c[2];
  lens.k4 = c[3];
  // The ray straight back has a whole circle for its image. Float32 still resolves this margin.
  constexpr double almost_pi = pi - 5e-7;
  lens.limit = std::min(almost_pi, std::sqrt(end_of_growth({1, c[0], c[1], c[2], c[3]}, {1})));
}

void set_thin_prism(Lens<double>& lens, const std::vector<double>& c) {
  set_radtan(lens, {0, 0, c[2], c[3], 0, 0, 0, 0, c[6], 0, c[7]});
  set_equidistant(lens, {c[0], c[1], c[4], c[5]});
  lens.limit *= lens.limit;
}

void set_fov(Lens<double>& lens, double w) {
  // The formula is even in w and tends to a pinhole at 0, which this floor matches to every digit.
  lens.w = std::max(std::abs(w), 1e-12);
  lens.slope = 2 * std::tan(lens.w / 2);
}

void set_xi(Lens<double>& lens, double xi) {
  lens.xi = xi;
  // From outside the sphere, only its far side is one-to-one.
  lens.xi_edge = xi > 1 ? 1 / xi : 1;
}

void set_eucm(Lens<double>& lens, double alpha, double beta) {
  lens.alpha = alpha;
  lens.one_minus_alpha = 1 - alpha;
  lens.beta = beta;
  lens.alpha_edge = std::min(alpha, 1 - alpha) / std::max(alpha, 1 - alpha);
}

/// The lens without the terms that break its symmetry about the axis.
Lens<double> radial_part(Lens<double> lens) {
  lens.p1 = lens.p2 = lens.twice_p1 = lens.twice_p2 = 0;
  lens.middle = 0;
  lens.terms.prism = lens.terms.tilt = false;
  return lens;
}

}  // namespace

Lens<double> make_lens(const Calibration& calibration) {
  Lens<double> lens{.model = model_named(calibration.model),
                    .terms = {.skew = calibration.skew != 0},
                    .fx = calibration.fx,
                    .fy = calibration.fy,
                    .cx = calibration.cx,
                    .cy = calibration.cy,
                    .skew = calibration.skew};
  const std::vector<double> c = all_coefficients(calibration);
  switch (lens.model) {
    case Model::radtan:
      set_radtan(lens, c);
      break;
    case Model::equidistant:
      set_equidistant(lens, c);
      break;
    case Model::fov:
      set_fov(lens, c[0]);
      break;
    case Model::omni:
      set_xi(lens, c[0]);
      set_radtan(lens, {c.begin() + 1, c.end()});
      break;
    case Model::eucm:
      set_eucm(lens, c[0], c[1]);
      break;
    case Model::double_sphere:
      set_xi(lens, c[0]);
      set_eucm(lens, c[1], 1);
      break;
    case Model::thin_prism_fisheye:
      set_thin_prism(lens, c);
      break;
    case Model::equirectangular:
    case Model::cylindrical:
      if (const std::optional<std::int64_t>& width = calibration.width) {
        lens.middle = (static_cast<double>(*width - 1) / 2 - lens.cx) / lens.fx;
      }
      break;
  }
  return lens;
}

Pixel project(const Lens<double>& lens, const Ray& ray) {
  const auto [x, y, z] = unit(ray);
  const Point<double> pixel = to_pixel(lens, {{x, y}, z});
  if (!std::isfinite(pixel.x) || !std::isfinite(pixel.y)) return {nan, nan};
  return {pixel.x, pixel.y};
}

ValidField valid_field(const Lens<double>& lens) {
  const Lens<double> radial = radial_part(lens);
  const auto radius = [&](double angle) {
    return bend(radial, {{std::sin(angle), 0}, std::cos(angle)}).x;
  };
  const double edge = bisect(0, pi, [&](double angle) { return std::isfinite(radius(angle)); });
  // At a vanishing denominator, only rounding keeps the radius finite.
  constexpr double unbounded = 1e6;
  return {.angle = edge * 180 / pi,
          .radius = std::abs(radius(edge)) < unbounded ? lens.fx * radius(edge) : infinity};
}

}  // namespace texloom::camera

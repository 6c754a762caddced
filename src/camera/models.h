#pragma once

// The lens models, from a ray to a pixel. Each formula serves `double` for points and `ir::Value`
// for kernels, and gives NaN outside its valid field.

#include <cmath>
#include <limits>
#include <numbers>

#include "camera/lens.h"

namespace texloom::camera {

using std::atan2;
using std::cos;
using std::floor;
using std::sin;
using std::sqrt;
inline double fma(double a, double b, double c) { return a * b + c; }
inline double max(double a, double b) { return a < b ? b : a; }
inline double select(bool condition, double a, double b) { return condition ? a : b; }

inline constexpr double pi = std::numbers::pi;
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
struct Point {
  T x, y;

  Point operator*(const T& scale) const { return {x * scale, y * scale}; }
  T squared() const { return fma(x, x, y * y); }
};

template <class T>
struct Direction {
  Point<T> xy;
  T z;
  /// Whether `z` is known to be 1, which saves a division.
  bool on_plane = false;
};

template <class Condition, class T>
T only_if(const Condition& condition, const T& value) {
  return select(condition, value, T(nan));
}

template <class T>
Point<T> pinhole(const Direction<T>& ray) {
  return ray.on_plane ? ray.xy : ray.xy * (1 / only_if(ray.z > 0, ray.z));
}

template <class T>
Direction<T> transformed(const std::array<T, 9>& m, const Point<T>& p) {
  const auto row = [&](std::size_t i) { return fma(m[i], p.x, fma(m[i + 1], p.y, m[i + 2])); };
  return {{row(0), row(3)}, row(6)};
}

/// The distance from the axis, kept just above 0 so that an angle can be divided by it.
template <class T>
T off_axis(const Point<T>& p) {
  return sqrt(fma(p.x, p.x, fma(p.y, p.y, 1e-30)));
}

template <class T>
T dipole_excess(const Dipole<T>& d, const T& q) {
  const T s = d.scale * q;
  const T u = s - d.centre;
  return s * (fma(d.gain, u, d.bias) / max(fma(u, u, d.offset), d.floor));
}

template <class T>
T radial_factor(const Lens<T>& c, const T& q) {
  const bool is_fisheye = c.model == Model::equidistant || c.model == Model::thin_prism_fisheye;
  T factor = fma(q, fma(q, fma(q, is_fisheye ? fma(q, c.k4, c.k3) : c.k3, c.k2), c.k1), 1);
  if (is_fisheye) return factor;
  if (c.terms.rational) factor = factor / fma(q, fma(q, fma(q, c.k6, c.k5), c.k4), 1);
  for (std::size_t i = 0; i < c.terms.dipoles; ++i) {
    factor = fma(factor, dipole_excess(c.dipoles[i], q), factor);
  }
  return factor;
}

template <class T>
Point<T> radtan(const Lens<T>& c, const Point<T>& p) {
  const T squared = p.squared();
  const T q = only_if(squared < c.limit, squared);
  // The tangential terms are (x, y) (2 p2 x + 2 p1 y) + (p2, p1) q.
  const T factor = fma(c.twice_p2, p.x, fma(c.twice_p1, p.y, radial_factor(c, q)));
  Point<T> shift{c.p2, c.p1};
  if (c.terms.prism) shift = {fma(c.s2, q, c.s1) + c.p2, fma(c.s4, q, c.s3) + c.p1};
  const Point<T> bent{fma(p.x, factor, shift.x * q), fma(p.y, factor, shift.y * q)};
  return c.terms.tilt ? pinhole(transformed(c.tilt, bent)) : bent;
}

template <class T>
T equidistant_radius(const Lens<T>& c, const T& t) {
  const T s = t * t;
  return fma(t * s, fma(s, fma(s, fma(s, c.k4, c.k3), c.k2), c.k1), t);
}

template <class T>
Point<T> equidistant(const Lens<T>& c, const Direction<T>& ray) {
  const T r = off_axis(ray.xy);
  const T t = atan2(r, ray.z);
  return ray.xy * only_if(t < c.limit, equidistant_radius(c, t) / r);
}

template <class T>
Point<T> thin_prism_fisheye(const Lens<T>& c, const Direction<T>& ray) {
  const T r = off_axis(ray.xy);
  return radtan(c, ray.xy * (atan2(r, ray.z) / r));
}

/// Its longitude lies within half a turn of the frame's middle.
template <class T>
Point<T> panorama(const Lens<T>& c, const Direction<T>& ray) {
  const T longitude = atan2(ray.xy.x, ray.z);
  const T turns = floor(fma(c.middle - longitude, 1 / (2 * pi), 0.5));
  const T reach = sqrt(Point<T>{ray.xy.x, ray.z}.squared());
  return {fma(turns, 2 * pi, longitude),
          c.model == Model::cylindrical ? ray.xy.y / reach : atan2(ray.xy.y, reach)};
}

template <class T>
Point<T> fov(const Lens<T>& c, const Point<T>& p) {
  const T r = off_axis(p);
  return p * (atan2(c.slope * r, T(1)) / (c.w * r));
}

/// The ray as it is seen from `xi` radii behind the centre of the sphere that it lies on.
template <class T>
Direction<T> from_behind(const Lens<T>& c, const Direction<T>& ray) {
  const T rho = sqrt(fma(ray.z, ray.z, ray.xy.squared()));
  return {ray.xy, only_if(fma(c.xi_edge, rho, ray.z) > 0, fma(c.xi, rho, ray.z))};
}

template <class T>
Point<T> eucm(const Lens<T>& c, const Direction<T>& ray) {
  const T d = sqrt(fma(c.beta, ray.xy.squared(), ray.z * ray.z));
  const T depth = fma(c.alpha, d, c.one_minus_alpha * ray.z);
  return ray.xy * (1 / only_if(fma(c.alpha_edge, d, ray.z) > 0, depth));
}

/// Where a ray meets the sensor, in focal lengths from the principal point.
template <class T>
Point<T> bend(const Lens<T>& c, const Direction<T>& ray) {
  switch (c.model) {
    case Model::equidistant:
      return equidistant(c, ray);
    case Model::fov:
      return fov(c, pinhole(ray));
    case Model::omni:
      return radtan(c, pinhole(from_behind(c, ray)));
    case Model::eucm:
      return eucm(c, ray);
    case Model::double_sphere:
      return eucm(c, from_behind(c, ray));
    case Model::thin_prism_fisheye:
      return thin_prism_fisheye(c, ray);
    case Model::equirectangular:
    case Model::cylindrical:
      return panorama(c, ray);
    case Model::radtan:
      break;
  }
  return radtan(c, pinhole(ray));
}

template <class T>
Point<T> to_pixel(const Lens<T>& c, const Direction<T>& ray) {
  const Point<T> p = bend(c, ray);
  return {fma(c.fx, p.x, c.terms.skew ? fma(c.skew, p.y, c.cx) : c.cx), fma(c.fy, p.y, c.cy)};
}

}  // namespace texloom::camera

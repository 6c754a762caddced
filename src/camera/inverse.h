#pragma once

// The lens models backwards, from a pixel to a ray, for `double` and for `ir::Value`. Each only
// proposes a ray: the forward model has the last word.

#include "camera/models.h"

namespace texloom::camera {

template <class T>
T squared_distance(const Point<T>& a, const Point<T>& b) {
  return Point<T>{a.x - b.x, a.y - b.y}.squared();
}

/// The move from `p`, whose image is `image`, that would reach `goal` if radtan were linear.
/// `probe` is the relative size of the steps that estimate its derivatives.
template <class T>
Point<T> newton_step(const Lens<T>& c, const Point<T>& p, const Point<T>& image,
                     const Point<T>& goal, double probe) {
  using std::abs;
  // Probing towards the axis stays inside the valid field.
  const T size = probe * (abs(p.x) + abs(p.y) + probe);
  const Point<T> h{select(p.x > 0, -size, size), select(p.y > 0, -size, size)};
  const Point<T> by_x = radtan(c, {p.x + h.x, p.y});
  const Point<T> by_y = radtan(c, {p.x, p.y + h.y});
  const Point<T> u{by_x.x - image.x, by_x.y - image.y};
  const Point<T> v{by_y.x - image.x, by_y.y - image.y};
  const Point<T> miss{goal.x - image.x, goal.y - image.y};
  const T area = u.x * v.y - u.y * v.x;
  return {h.x * (miss.x * v.y - miss.y * v.x) / area, h.y * (u.x * miss.y - u.y * miss.x) / area};
}

/// The ray at `angle` from the axis, on the side of `p`. Its tangent is divided by `slope`.
template <class T>
Direction<T> at_angle(const Point<T>& p, const T& angle, const T& slope) {
  return {p * (sin(angle) / (slope * off_axis(p))), cos(angle)};
}

/// The far point at which `seen`, starting `xi` behind the centre, meets the unit sphere.
template <class T>
Direction<T> onto_sphere(const Lens<T>& c, const Direction<T>& seen) {
  const T scale = 1 / sqrt(fma(seen.z, seen.z, seen.xy.squared()));
  const Point<T> xy = seen.xy * scale;
  const T z = seen.z * scale;
  const T reach = c.xi * z + sqrt(1 - c.xi * c.xi * xy.squared());
  return {xy * reach, reach * z - c.xi};
}

template <class T>
Direction<T> invert_eucm(const Lens<T>& c, const Point<T>& p) {
  const T q = c.beta * p.squared();
  const T root = sqrt(1 - (2 * c.alpha - 1) * q);
  return {p, (1 - c.alpha * c.alpha * q) / (c.alpha * root + c.one_minus_alpha)};
}

/// `solve(lens, goal)` gives the point that `radtan` takes to `goal`, which has no closed form.
template <class T, class Solve>
Direction<T> from_pixel(Lens<T> c, const Point<T>& pixel, const Solve& solve) {
  using std::abs;
  const T y = (pixel.y - c.cy) / c.fy;
  const Point<T> p{(c.terms.skew ? pixel.x - c.cx - c.skew * y : pixel.x - c.cx) / c.fx, y};
  switch (c.model) {
    case Model::equidistant:
      c.limit = c.limit * c.limit;
      [[fallthrough]];
    case Model::thin_prism_fisheye: {
      const Point<T> angles = solve(c, p);
      return at_angle(angles, off_axis(angles), T(1));
    }
    case Model::fov:
      return at_angle(p, c.w * off_axis(p), c.slope);
    case Model::omni:
      return onto_sphere(c, {solve(c, p), T(1)});
    case Model::eucm:
      return invert_eucm(c, p);
    case Model::double_sphere:
      return onto_sphere(c, invert_eucm(c, p));
    case Model::equirectangular: {
      // A row on a pole may round to just beyond it.
      const T reach = only_if(abs(y) < pi / 2 + 1e-6, max(cos(y), T(1e-9)));
      return {{sin(p.x) * reach, sin(y)}, cos(p.x) * reach};
    }
    case Model::cylindrical:
      return {{sin(p.x), y}, cos(p.x)};
    case Model::radtan:
      break;
  }
  return {solve(c, p), T(1)};
}

}  // namespace texloom::camera

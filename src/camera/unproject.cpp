// From pixels to rays in float64, where a search can go on until it has settled.

#include <algorithm>
#include <cmath>

#include "camera/inverse.h"

namespace texloom::camera {
namespace {

using Plane = Point<double>;

constexpr double tolerance_in_pixels = 1e-6;
/// The relative size of a step that estimates a derivative, and of an error that ends a search.
constexpr double probe = 1e-7;
constexpr double settled = 1e-14;
constexpr int max_steps = 200;
constexpr int max_halvings = 30;

/// Solves `f(x) = y` where `f` rises from 0 on `[0, high)`, by Newton's method within a bracket.
/// If `f` stays below `y`, the result lies at `high`.
template <class Function>
double solve_rising(const Function& f, double y, double high) {
  double low = 0;
  double x = std::min(y, high / 2);
  for (int step = 0; step < max_steps && high - low > settled * x; ++step) {
    const double value = f(x);
    if (std::abs(value - y) <= settled * y) break;
    (value < y ? low : high) = x;
    const double next = x - (value - y) * x * probe / (value - f(x - x * probe));
    const double fallback = std::isinf(high) ? 2 * x : (low + high) / 2;
    x = next > low && next < high ? next : fallback;
  }
  return x;
}

/// Newton's method on the whole radtan model. Steps shrink until they come closer to `goal`, which
/// also keeps them in the valid field.
Plane refine(const Lens<double>& lens, Plane p, const Plane& goal) {
  Plane image = radtan(lens, p);
  for (int step = 0; step < max_steps; ++step) {
    const double miss = squared_distance(image, goal);
    if (!(miss > settled * settled * goal.squared())) break;
    Plane move = newton_step(lens, p, image, goal, probe);
    for (int halvings = 0;; ++halvings, move = move * 0.5) {
      if (halvings == max_halvings) return p;
      image = radtan(lens, {p.x + move.x, p.y + move.y});
      if (squared_distance(image, goal) < miss) break;
    }
    p = {p.x + move.x, p.y + move.y};
  }
  return p;
}

Plane invert_radtan(const Lens<double>& lens, const Plane& goal) {
  const double distance = off_axis(goal);
  const double edge = std::sqrt(lens.limit);
  const double radius =
      solve_rising([&](double r) { return r * radial_factor(lens, r * r); }, distance, edge);
  // At the edge the model is flat, and gives Newton's method no direction.
  return refine(lens, goal * (std::min(radius, 0.9 * edge) / distance), goal);
}

}  // namespace

Ray unproject(const Lens<double>& lens, const Pixel& pixel) {
  constexpr Ray none{nan, nan, nan};
  if (!std::isfinite(pixel[0]) || !std::isfinite(pixel[1])) return none;
  const auto [xy, z, on_plane] = from_pixel(lens, {pixel[0], pixel[1]}, invert_radtan);
  const Ray ray = unit({xy.x, xy.y, z});
  // Several pixels of a panorama may share a ray.
  if (is_panorama(lens.model)) return ray;
  const Pixel back = project(lens, ray);
  const double miss = squared_distance(Plane{back[0], back[1]}, {pixel[0], pixel[1]});
  return miss <= tolerance_in_pixels * tolerance_in_pixels ? ray : none;
}

}  // namespace texloom::camera

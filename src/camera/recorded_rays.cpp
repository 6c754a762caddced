#include "camera/recorded_rays.h"

#include "camera/inverse.h"

namespace texloom::camera {
namespace {

using ir::Value;

constexpr int radial_steps = 12;
constexpr int planar_steps = 4;
/// The relative size of a step that estimates a derivative in float32.
constexpr double coarse_probe = 1.0 / 1024;
/// A ray whose image misses its pixel by more is none.
constexpr double most_miss = 0.02;

/// Newton's method within a bracket.
Value solve_radius(const Lens<Value>& lens, const Value& goal) {
  const auto image_of = [&](const Value& r) { return r * radial_factor(lens, r * r); };
  Value low = 0;
  Value high = sqrt(lens.limit);
  Value r = min(goal, high * 0.5);
  for (int step = 0; step < radial_steps; ++step) {
    const Value image = image_of(r);
    low = select(image < goal, r, low);
    high = select(image < goal, high, r);
    const Value nearer = r * (1 - coarse_probe);
    const Value next = fma(goal - image, (r - nearer) / (image - image_of(nearer)), r);
    r = select(low <= next && next <= high, next, min(2 * r, (low + high) * 0.5));
  }
  return r;
}

Point<Value> solve_radtan(const Lens<Value>& lens, const Point<Value>& goal) {
  const Value distance = off_axis(goal);
  Point<Value> p = goal * (solve_radius(lens, distance) / distance);
  if (lens.model == Model::equidistant) return p;
  // Near the field's edge, the other terms may bring a pixel within reach of a ray further in.
  p = p * min(Value(1), 0.97 * sqrt(lens.limit) / off_axis(p));
  for (int step = 0; step < planar_steps + (lens.terms.tilt ? 2 : 0); ++step) {
    const Point<Value> move = newton_step(lens, p, radtan(lens, p), goal, coarse_probe);
    p = {p.x + move.x, p.y + move.y};
  }
  return p;
}

}  // namespace

Direction<Value> record_unproject(const Lens<Value>& lens, const Point<Value>& pixel) {
  Direction<Value> ray = from_pixel(lens, pixel, solve_radtan);
  if (is_panorama(lens.model)) return ray;
  ray.z = only_if(squared_distance(to_pixel(lens, ray), pixel) < most_miss * most_miss, ray.z);
  return ray;
}

}  // namespace texloom::camera

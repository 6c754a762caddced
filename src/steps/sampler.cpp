#include "steps/sampler.h"

#include "core/samples.h"

namespace texloom::steps {
namespace {

/// From `units` to index units, on an axis of `n` texels.
plan::AxisMap to_index(Units units, double n) {
  switch (units) {
    case Units::index:
      break;
    case Units::texel:
      return {1, -0.5};
    case Units::normalized:
      return {n, -0.5};
    case Units::grid:
      return {n / 2, (n - 1) / 2};
    case Units::grid_corners:
      return {(n - 1) / 2, (n - 1) / 2};
  }
  return {1, 0};
}

}  // namespace

void Sampler::check() const {
  if (ignore && filter != Filter::nearest && filter != Filter::linear) {
    refuse(step, "ignore needs filter nearest or linear, got {}", name_of(filter));
  }
  if (like && filter == Filter::spline)
    refuse(step, "like {} has no filter spline", name_of(*like));
  check_weighting(step, premultiply, ignore);
  check_cubic_a(step, filter, cubic_a, like, sharp_cubic_a);
}

void Sampler::lower(plan::Planner& planner, const std::function<void(const Sampler&)>& add) const {
  filter_by_alpha(planner, step, premultiply, fill, [&](const Numbers& its_fill) {
    Sampler plain = *this;
    plain.fill = its_fill;
    add(plain);
  });
}

plan::Lookup Sampler::lookup(const plan::Planner& planner) const {
  if (filter != Filter::nearest) (void)planner.values();
  return {.gather = {.filter = filter,
                     .border = border,
                     .ties_to_even = like && ignore && filter == Filter::linear,
                     .allows_hardware = precision == Precision::fast},
          .fill = planner.per_channel("fill", fill),
          .ignore = ignore,
          .cubic_a = cubic_a.value_or(like ? sharp_cubic_a : keys_cubic_a)};
}

// The filter itself breaks ties upwards.
ir::Value Sampler::with_ties_broken(const ir::Value& position) const {
  return like && filter == Filter::nearest ? round(position) : position;
}

plan::Channels Sampler::listed_positions(plan::Planner& planner, Type type) const {
  const auto maps = [in = units](const plan::Binder& binder) {
    const std::vector<plan::Int3> sizes = binder.sizes();
    return plan::for_images(6 * sizes.size(), [&](auto i) {
      const plan::AxisMap map = to_index(in, static_cast<double>(sizes[i / 6][i % 3]));
      return i % 6 < 3 ? map.scale : map.offset;
    });
  };
  const plan::Channels map =
      units == Units::index ? plan::Channels() : planner.size_numbers(6, maps);
  plan::Channels positions;
  for (int axis = 0; axis < planner.layout().spatial_rank(); ++axis) {
    const ir::Value point =
        is_float(type) ? ir::input(axis) : to_float(ir::input(axis, ir::Kind::i32));
    positions.push_back(
        with_ties_broken(map.empty() ? point : scaled(point, map[axis], map[axis + 3])));
  }
  return positions;
}

}  // namespace texloom::steps

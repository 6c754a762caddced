#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/supplied.h"

namespace texloom::steps {
namespace {

void check_map_shape(const Shape& shape) {
  if (shape.size() < 2 || shape.size() > 4 || shape.back() != std::ssize(shape) - 1) {
    refuse("remap", "points must have the shape (w, 1), (h, w, 2) or (d, h, w, 3), got {}",
           shape_text(shape));
  }
}

/// A map that the step holds is float32.
TextureDescription map_of(const Remap& remap, const plan::Binder& binder) {
  const Shape shape = binder.entries(remap.points).shape;
  check_map_shape(shape);
  const std::int64_t rank = shape.back();
  if (rank != binder.layout().spatial_rank()) {
    refuse("remap", "points of shape {} need a {}D texture, got layout {}", shape_text(shape), rank,
           binder.layout().name());
  }
  const Layout layout(std::string_view("dhwc").substr(3 - rank));
  const plan::Argument* given = binder.run().find("@" + remap.points.parameter());
  if (given == nullptr) return TextureDescription::from_shape(Type::float32, layout, shape);
  const TextureDescription& map = given->description;
  if (map.layout != layout || map.format.type == Type::boolean) {
    refuse("remap", "points must be numbers in layout {}, got {}", layout.name(), map.to_string());
  }
  return map;
}

std::vector<plan::Int3> remapped_sizes(const Remap& remap, const plan::Binder& binder) {
  const Extent extent = map_of(remap, binder).extent;
  return {{extent.width, extent.height, extent.depth}};
}

}  // namespace

Declaration Remap::declare() {
  return Declaration{
      "remap",
      "Sample at a map of source positions",
      {or_parameter({"points", &points, "a source position (x, y) for each output pixel",
                     any_number, Need::positional})}}
      .plus(sampler_options(*this))
      .plus({premultiply_option(premultiply)});
}

void Remap::check() const {
  if (points.parameter().empty()) check_map_shape(points.shape());
  Sampler::of("remap", *this).check();
}

void Remap::lower(plan::Planner& planner) const {
  require_array("remap", points, planner);
  plan::Operand list{.texture = planner.example(rule(map_of))};
  if (points.parameter().empty()) {
    list.held = points;
  } else {
    planner.take_list(list.argument = "@" + points.parameter());
  }

  Sampler::of("remap", *this).lower(planner, [&](const Sampler& sampler) {
    plan::Lookup lookup = planner.enter_look_up(sampler.lookup(planner));
    lookup.gather.points = 0;
    lookup.lists = {list};
    lookup.coordinates = [positions = sampler.listed_positions(planner, list.texture.format.type)](
                             const plan::Channels&) { return positions; };
    planner.bind(
        [](plan::Binder& binder) { binder.set_list(rule(map_of)(binder).extent, binder.batch()); });
    planner.look_up(std::move(lookup), rule(remapped_sizes), {},
                    fmt::format("map, {} units", name_of(units)));
  });
}

}  // namespace texloom::steps

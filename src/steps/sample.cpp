// sample and fetch: the steps that read the point list of a run.

#include <algorithm>
#include <cmath>

#include "core/samples.h"
#include "steps/sampler.h"
#include "steps/steps.h"

namespace texloom::steps {
namespace {

Option layer_option(std::optional<Array>& layer) {
  return {"layer", &layer, "the image of a batch that the points read: one index, or one for each"};
}

void check_layer(std::string_view step, const std::optional<Array>& layer) {
  if (!layer) return;
  for (const double index : layer->values()) {
    if (index != std::floor(index)) refuse(step, "layer must hold whole numbers, got {}", index);
  }
}

bool holds_plain_numbers(const TextureDescription& list) {
  return list.format.encoding == Encoding::plain && !list.format.is_decoded() &&
         list.format.type != Type::boolean && !list.layout.is_slices4();
}

TextureDescription checked_points(const plan::Binder& binder) {
  const plan::Argument* given = binder.run().find("points");
  const TextureDescription& points = given->description;
  const int rank = binder.layout().spatial_rank();
  if (!holds_plain_numbers(points) || points.extent.channels != rank) {
    refuse(binder.subject(), "a texture of layout {} needs points of {} plain numbers each, got {}",
           binder.layout().name(), rank, points.to_string());
  }
  return points;
}

/// The list that has one layer for each of `points`.
TextureDescription layers_for(TextureDescription points) {
  points.format = Type::int32;
  points.extent.channels = 1;
  return points;
}

void check_layer_list(std::string_view step, const TextureDescription& layers,
                      const TextureDescription& points) {
  if (!holds_plain_numbers(layers) || is_float(layers.format.type) ||
      layers.extent != layers_for(points).extent) {
    refuse(step, "layer must hold one integer for each of the points {}, got {}",
           points.to_string(), layers.to_string());
  }
}

void check_layer_array(std::string_view step, const Array& layer,
                       const TextureDescription& points) {
  const TextureDescription list = layers_for(points);
  std::vector<std::int64_t> expected = list.shape();
  std::vector<std::int64_t> given = layer.shape();
  std::erase(expected, 1);
  std::erase(given, 1);
  // A flat list of points may stand for an array of any shape.
  if (std::ssize(layer.values()) != list.extent.samples() ||
      (expected.size() > 1 && given.size() > 1 && given != expected)) {
    refuse(step, "layer must be one index, or one for each of the points {}, got the shape {}",
           points.to_string(), shape_text(layer.shape()));
  }
}

/// The image that each point reads. Nothing if each image of the source has its own result.
std::optional<ir::Value> record_layer(std::string_view step, const std::optional<Array>& layer,
                                      plan::Planner& planner, plan::Lookup& lookup) {
  const TextureDescription points = lookup.lists[0].texture;
  const TextureDescription* layers = planner.take_list("layers");
  if (layer && layers != nullptr) refuse(step, "give layer to the step or to the run, got both");
  if (layers != nullptr) {
    planner.bind([](const plan::Binder& binder) {
      check_layer_list(binder.subject(), binder.run().find("layers")->description,
                       checked_points(binder));
    });
    lookup.lists.push_back({"layers", *layers});
  } else if (!layer) {
    return std::nullopt;
  } else if (layer->values().size() == 1) {
    return ir::parameter(stored_value(layer->values()[0], Type::int32), ir::Kind::i32);
  } else {
    planner.classify([layer](const plan::Binder& binder) {
      check_layer_array(binder.subject(), *layer, checked_points(binder));
      return checked_points(binder).extent;
    });
    lookup.lists.push_back({.texture = layers_for(points), .held = layer});
  }
  lookup.gather.layers = 1;
  return ir::input(static_cast<int>(points.extent.channels), ir::Kind::i32);
}

/// The axes of the points, with the texture's channels in place of their coordinates.
Layout result_layout(const plan::Planner& planner, const Layout& points, bool is_batch) {
  std::string axes(points.axes());
  if (!planner.layout().has('c')) std::erase(axes, 'c');
  if (planner.channels() > 1 && !points.has('c')) axes += 'c';
  return is_batch && !points.has('n') ? "n" + axes : axes;
}

std::int64_t result_batch(const plan::Binder& binder, bool is_layered) {
  const std::int64_t lists = checked_points(binder).extent.batch;
  if (!is_layered && lists != 1 && lists != binder.batch()) {
    refuse(
        binder.subject(),
        "expected one list of points, or one for each of the {} images, or a layer, got {} lists",
        binder.batch(), lists);
  }
  return is_layered ? lists : binder.batch();
}

std::vector<plan::Int3> sampled_sizes(const plan::Binder& binder) {
  const Extent extent = checked_points(binder).extent;
  return {{extent.width, extent.height, extent.depth}};
}

void read_points(plan::Planner& planner, const Sampler& sampler, const std::optional<Array>& layer,
                 bool integer) {
  const std::string_view step = sampler.step;
  if (planner.reads_list()) refuse(step, "expected one texture, got a list of frames");
  if (planner.take_list("points") == nullptr) {
    refuse(step, "expected points, which serve one sample or fetch step, got none");
  }
  const TextureDescription points = planner.example(checked_points);
  if (integer && is_float(points.format.type)) {
    refuse(step, "points must be integers, got {}; sample takes fractions",
           name_of(points.format.type));
  }

  plan::Lookup lookup = planner.enter_look_up(sampler.lookup(planner));
  plan::Channels coordinates = sampler.listed_positions(planner, points.format.type);
  for (int axis = 0; integer && axis < points.extent.channels; ++axis) {
    coordinates[axis] = ir::input(axis, ir::Kind::i32);
  }
  lookup.gather.points = 0;
  lookup.lists = {{"points", points}};
  const std::optional<ir::Value> image = record_layer(step, layer, planner, lookup);
  if (image) coordinates.push_back(*image);
  const bool is_layered = lookup.gather.layered = image.has_value();
  lookup.gather.integer = integer;
  lookup.coordinates = [coordinates](const plan::Channels&) { return coordinates; };

  const bool gains_axis =
      !points.layout.has('n') && planner.classify([=](const plan::Binder& binder) {
        return result_batch(binder, is_layered) != 1;
      });
  planner.look_up(std::move(lookup), sampled_sizes, {},
                  fmt::format("list, {} units{}", name_of(sampler.units), image ? ", layers" : ""));
  planner.bind([=](plan::Binder& binder) {
    binder.set_list(checked_points(binder).extent, result_batch(binder, is_layered));
  });
  planner.set_layout(result_layout(planner, points.layout, gains_axis));
}

}  // namespace

Declaration Sample::declare() {
  return Declaration{"sample", "Sample at a list of points", sampler_options(*this)}.plus(
      {layer_option(layer), premultiply_option(premultiply)});
}

void Sample::check() const {
  Sampler::of("sample", *this).check();
  check_layer("sample", layer);
}

void Sample::lower(plan::Planner& planner) const {
  Sampler::of("sample", *this).lower(planner, [&](const Sampler& sampler) {
    read_points(planner, sampler, layer, /*integer=*/false);
  });
}

Declaration Fetch::declare() {
  return {"fetch",
          "Read the texels at a list of integer points, bit for bit",
          {border_option(border), fill_option(fill), layer_option(layer)}};
}

void Fetch::check() const { check_layer("fetch", layer); }

void Fetch::lower(plan::Planner& planner) const {
  read_points(planner, {.step = "fetch", .border = border, .fill = fill}, layer, /*integer=*/true);
}

}  // namespace texloom::steps

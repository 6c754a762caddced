#include "call.h"

#include <nanobind/stl/string.h>

#include <algorithm>

namespace texloom::python {
namespace {

/// Short lists of numbers may be written in Python. An empty one has rows of `columns`, if given.
Borrowed borrow_numbers(nb::handle values, std::string_view role, std::span<const Borrowed> earlier,
                        int columns = 0) {
  if (!is_sequence(values)) return borrow(values, role, earlier);
  const nb::module_ numpy = nb::module_::import_("numpy");
  if (nb::len(values) == 0) {
    const nb::tuple shape = columns > 0 ? nb::make_tuple(0, columns) : nb::make_tuple(0);
    return borrow(numpy.attr("empty")(shape, "int64"), role);
  }
  nb::object array;
  try {
    array = numpy.attr("asarray")(values);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    refuse(role, "expected rows of equal length");
  }
  return borrow(array, role);
}

/// One number on a GPU stays there.
bool is_array(nb::handle value) {
  if (PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr())) return false;
  if (is_sequence(value)) return true;
  const nb::object rank = nb::getattr(value, "ndim", nb::none());
  return (!rank.is_none() && nb::cast<int>(rank) > 0) ||
         nb::hasattr(value, "__cuda_array_interface__");
}

/// With an axis of images, which no bare array has.
TextureView as_image(const TextureView& view) {
  TextureDescription description = view.description();
  if (description.layout.has('n')) return view;
  description.layout = "n" + std::string(description.layout.axes());
  return {view.planes(), description, view.device()};
}

bool are_alike(const TextureDescription& a, const TextureDescription& b) {
  return a.format == b.format && a.layout == b.layout && a.extent.channels == b.extent.channels;
}

}  // namespace

bool Signature::differs_only_in_sizes(const Signature& other) const {
  const auto lists_are_alike = [](const auto& a, const auto& b) {
    return a && b ? are_alike(*a, *b) : !a && !b;
  };
  const auto arrays_are_alike = [](const auto& a, const auto& b) {
    return a.first == b.first && are_alike(a.second, b.second);
  };
  const auto is_like_first = [&](const TextureDescription& frame) {
    return are_alike(frame, frames[0]);
  };
  return device == other.device && is_list == other.is_list &&
         lists_are_alike(points, other.points) && lists_are_alike(layers, other.layers) &&
         lists_are_alike(boxes, other.boxes) &&
         std::ranges::equal(arrays, other.arrays, arrays_are_alike) &&
         std::ranges::all_of(other.frames, is_like_first);
}

std::size_t Signature::hash() const {
  std::size_t hash = 0;
  const auto add = [&](const TextureDescription& array) {
    for (const char axis : {'w', 'h', 'd', 'n'}) hash = hash * 1000003 + array.extent[axis];
  };
  std::ranges::for_each(frames, add);
  if (points) add(*points);
  for (const auto& [name, array] : arrays) add(array);
  return hash;
}

Call::Call(const Arguments& arguments, const Meaning& bare, bool has_layer,
           const Signature* compiled) {
  add_frames(arguments.source, bare);
  if (!arguments.points.is_none()) {
    add_points(arguments.points, arguments.layer, has_layer);
  } else if (!arguments.layer.is_none()) {
    add_layers(arguments.layer);
  }
  if (!arguments.boxes.is_none()) add_boxes(arguments.boxes);
  if (!arguments.parameters.is_none()) add_parameters(arguments.parameters, compiled);
  if (arguments.out.is_none()) return;
  out_meaning = meaning_of(arguments.out, {});
  if (out_meaning.prepared) refuse("out", "a prepared texture is read-only");
  out = unwrap(arguments.out);
  for (const nb::handle array : planes_of(out))
    outs.push_back(borrow(array, "out", inputs, Access::write));
  if (outs.empty()) refuse_type("out", "expected an array", out);
}

void Call::add_frames(nb::handle source, const Meaning& bare) {
  // A tuple that is expected to be YUV holds the planes of one frame.
  is_list = is_sequence(source) && !(bare.is_yuv() && nb::isinstance<nb::tuple>(source));
  if (!is_list) {
    meaning = meaning_of(source, bare);
    frames.push_back(view_of(source, bare, inputs));
    return;
  }
  const nb::tuple list(source);
  if (list.size() == 0) refuse("texture", "expected at least one frame, got an empty list");
  meaning = meaning_of(list[0], bare);
  frames.reserve(list.size());
  inputs.reserve(list.size());
  for (const nb::handle frame : list) frames.push_back(view_of(frame, bare, inputs));
}

void Call::add_points(nb::handle points, nb::handle layer, bool has_layer) {
  const Layout& source = frames.front().description().layout;
  const bool per_image = (is_list || source.has('n')) && !has_layer && layer.is_none();
  const std::size_t first = per_image ? 1 : 0;
  const Borrowed list = borrow_numbers(points, "points", inputs, source.spatial_rank());
  const std::span<const std::int64_t> shape = list.shape();
  if (shape.size() <= first || shape.back() != source.spatial_rank()) {
    refuse("points", "a texture of layout {} needs points of shape ({}..., {}), got {}",
           source.name(), per_image ? "n, " : "", source.spatial_rank(), to_string(shape));
  }

  const std::span<const std::int64_t> lengths = shape.subspan(first, shape.size() - first - 1);
  const bool fits = !lengths.empty() && lengths.size() <= 3;
  if (!fits) folded.emplace(lengths.begin(), lengths.end());
  const Fold fold = fits ? Fold{} : Fold{first, lengths.size()};
  const std::string axes =
      (per_image ? "n" : "") + std::string("dhw").substr(fits ? 3 - lengths.size() : 2);
  options.points = list.view(list.format(), axes + 'c', 0, fold);
  inputs.push_back(list);

  if (layer.is_none()) return;
  const Borrowed& layers = inputs.emplace_back(borrow_numbers(layer, "layer", inputs));
  if (!std::ranges::equal(layers.shape(), lengths)) {
    refuse("layer", "expected one index for each point, in the shape {}, got {}",
           to_string(lengths), to_string(layers.shape()));
  }
  options.layers = layers.view(layers.format(), axes, 0, fold);
}

void Call::add_boxes(nb::handle given) {
  const Borrowed& boxes = numbers.emplace_back(borrow_numbers(given, "boxes", inputs, 4));
  const std::span<const std::int64_t> shape = boxes.shape();
  if (shape.size() != 2 || shape[1] != 4) {
    refuse("boxes", "expected rows of (x0, y0, x1, y1), in the shape (n, 4), got {}",
           to_string(shape));
  }
  options.boxes = boxes.view(boxes.format(), "wc");
}

void Call::add_layers(nb::handle given) {
  const Borrowed& layers = numbers.emplace_back(borrow_numbers(given, "layer", inputs));
  if (layers.shape().size() != 1) {
    refuse("layer", "without points, expected one index for each box or matrix, got the shape {}",
           to_string(layers.shape()));
  }
  options.layers = layers.view(layers.format(), "w");
}

void Call::add_parameters(nb::handle mapping, const Signature* compiled) {
  static const std::array<Layout, 5> layouts = {"w", "w", "wc", "hwc", "dhwc"};
  for_each_named(mapping, "parameters", [&](std::string name, nb::handle value) {
    if (is_texture(value)) {
      options.arrays.emplace(std::move(name), as_image(view_of(value, {}, numbers)));
      return;
    }
    const bool may_be_array = compiled == nullptr || compiled->arrays.contains(name);
    const bool is_numbers = is_array(value);
    if (double number = 0; !(is_numbers && may_be_array) && nb::try_cast(value, number)) {
      options.parameters.emplace(std::move(name), number);
      return;
    }
    if (!is_numbers) refuse_type("parameters", name + " must be a number or an array", value);
    const Borrowed& array = numbers.emplace_back(borrow_numbers(value, "parameters", inputs));
    const std::size_t rank = array.shape().size();
    if (rank >= layouts.size()) {
      refuse("parameters", "{} may have up to 4 axes, got the shape {}", name,
             to_string(array.shape()));
    }
    options.arrays.emplace(std::move(name),
                           array.view(array.format(), layouts[rank], 0, {0, rank == 0 ? 0U : 1U}));
  });
}

const Borrowed* Call::first_on_device() const {
  for (const std::vector<Borrowed>* arrays : {&outs, &inputs, &numbers}) {
    for (const Borrowed& array : *arrays) {
      if (!is_host(array.device)) return &array;
    }
  }
  return nullptr;
}

const Borrowed& Call::model() const {
  const bool follows_points = meaning.prepared && is_host(inputs.front().device);
  return follows_points && options.points ? inputs.back() : inputs.front();
}

bool Call::lies_on(const Device& device) const {
  const auto is_there = [&](const TextureView& view) { return view.device() == device; };
  if (!std::ranges::all_of(frames, is_there)) return false;
  return !options.points ||
         (is_there(*options.points) && (!options.layers || is_there(*options.layers)));
}

Signature Call::signature(nb::handle device) const {
  Signature signature{.is_list = is_list, .folded = folded};
  if (!device.is_none()) {
    signature.device = open_device(device);
  } else if (meaning.prepared) {
    signature.device = meaning.prepared->device();
  } else if (const Borrowed* array = first_on_device()) {
    signature.device = array->device;
  }
  signature.frames.reserve(frames.size());
  for (const TextureView& frame : frames) signature.frames.push_back(frame.description());
  if (options.points) signature.points = options.points->description();
  if (options.layers) signature.layers = options.layers->description();
  if (options.boxes) signature.boxes = options.boxes->description();
  for (const auto& [name, array] : options.arrays)
    signature.arrays.emplace(name, array.description());
  return signature;
}

bool has_layer(const Pipeline& pipeline) {
  for (const StepValues& step : pipeline.steps()) {
    for (const auto& [name, value] : step.options) {
      if (name == "layer" && value.index() != 0) return true;
    }
  }
  return false;
}

}  // namespace texloom::python

#include "reference/batch.h"

#include <algorithm>
#include <cmath>

#include "reference/numbers.h"

namespace texloom::reference {
namespace {

Array array_of(const TextureView& view, bool may_be_image = false) {
  const Image image = read_texture(view);
  std::vector<double> values;
  for (std::int64_t i = 0; i < image.extent.samples(); ++i) {
    values.push_back(image.at(position_of(i, image.extent)).value);
  }
  if (!may_be_image || (!image.layout.has('n') && !image.layout.has('h')))
    return {image.shape(), values};
  TextureDescription packed = image;
  packed.layout = image.layout.has('n') ? "ndhwc" : "dhwc";
  return Array(packed.shape(), values).as_image(packed.layout.axes());
}

/// Calls `visit(array, rank)` for each option that may have an axis of images. `rank` is that of
/// what one image takes, or above that of the array.
template <class Visit>
void for_each_array(StepValues& step, const Visit& visit) {
  for (auto& [name, value] : step.options) {
    if (auto* array = std::get_if<Array>(&value); array != nullptr && name != "layer") {
      const bool is_matrix = name == "matrix" || name == "rotation";
      visit(*array, step.name == "flip" ? 0 : name == "sigma" ? 1 : is_matrix ? 2 : 4);
    }
    if (auto* arrays = std::get_if<Arrays>(&value)) {
      for (auto& [key, array] : *arrays) {
        const std::size_t axes = array.shape().size();
        visit(array, array.layout().empty() ? axes == 2 : axes - array.layout().starts_with('n'));
      }
    }
  }
}

std::vector<StepValues> with_values(std::span<const StepValues> given, const Inputs& inputs) {
  std::vector<StepValues> steps(given.begin(), given.end());
  for (StepValues& step : steps) {
    for_each_array(step, [&](Array& array, std::size_t) {
      const std::string name = array.parameter();
      if (name.empty()) return;
      array = inputs.arrays.contains(name) ? array_of(inputs.arrays.at(name), step.name == "map")
                                           : inputs.parameters.at(name);
      const bool is_batch = inputs.frames[0].description().layout.has('n');
      if (step.name == "blur" && is_batch && array.shape().size() == 1) {
        array = Array({array.shape()[0], 1}, array.values());
      }
    });
  }
  return steps;
}

/// The length of its axis of images; nothing without one.
std::optional<std::int64_t> count_of(StepValues step) {
  std::optional<std::int64_t> count;
  for_each_array(step, [&](const Array& array, std::size_t rank) {
    if (array.shape().size() > rank) count = std::max(count.value_or(0), array.shape()[0]);
  });
  const auto cameras = Options(step).find<std::vector<Camera>>("camera");
  return cameras && cameras->size() > 1 ? std::ssize(*cameras) : count;
}

void keep_row(StepValues& step, std::int64_t image) {
  for_each_array(step, [&](Array& array, std::size_t rank) {
    if (array.shape().size() <= rank) return;
    const std::int64_t length = std::ssize(array.values()) / array.shape()[0];
    const auto row = array.values().begin() + (array.shape()[0] == 1 ? 0 : image * length);
    const Array own({array.shape().begin() + 1, array.shape().end()}, {row, row + length});
    array = array.layout().empty() ? own : own.as_image(array.layout().substr(1));
  });
  for (auto& [name, value] : step.options) {
    auto* cameras = std::get_if<std::vector<Camera>>(&value);
    if (cameras != nullptr && cameras->size() > 1) *cameras = {Camera(cameras->at(image))};
  }
}

/// A box's edges are rounded, and keep at least one pixel between them.
std::optional<StepValues> crop_of_box(const Array& boxes, std::int64_t box) {
  std::array<double, 4> edges{};
  for (int i = 0; i < 4; ++i) {
    edges[i] = round_to(Type::float32, boxes.values()[4 * (boxes.shape()[0] == 1 ? 0 : box) + i]);
    if (!std::isfinite(edges[i])) return std::nullopt;
    edges[i] = round_to(Type::int32, edges[i]);
  }
  return StepValues{"crop",
                    {{"x", edges[0]},
                     {"y", edges[1]},
                     {"width", std::max(edges[2] - edges[0], 1.0)},
                     {"height", std::max(edges[3] - edges[1], 1.0)}}};
}

std::vector<Image> single_images(const Inputs& inputs, const ReadFrame& read) {
  std::vector<Image> images;
  for (const TextureView& frame : inputs.frames) {
    const Image batch = read(frame);
    for (std::int64_t index = 0; index < batch.extent.batch; ++index) {
      Image& image = images.emplace_back(batch);
      image.extent.batch = 1;
      image.at = [batch, index](const Position& at) {
        return batch.at({at.texel, at.channel, index});
      };
    }
  }
  return images;
}

}  // namespace

Parts parts_of(std::span<const StepValues> given, const Inputs& inputs, const ReadFrame& read) {
  const std::vector<StepValues> steps = with_values(given, inputs);
  const auto has_axis = [](const StepValues& step) { return count_of(step).has_value(); };
  if (inputs.frames.size() == 1 && !inputs.boxes && std::ranges::none_of(steps, has_axis)) {
    return {{{read(inputs.frames[0]), steps}}};
  }

  // The step at which layers choose among the images.
  std::size_t choice = 0;
  for (std::size_t i = 0; inputs.boxes && i < steps.size(); ++i) {
    if (steps[i].name == "undistort") choice = i + 1;
  }
  while (!inputs.boxes && inputs.layers &&
         !(steps.at(choice).name == "warp" && has_axis(steps[choice]))) {
    ++choice;
  }
  const std::vector<Image> sources = single_images(inputs, read);
  const Array boxes = inputs.boxes ? array_of(*inputs.boxes) : Array();
  const Array layers = inputs.layers ? array_of(*inputs.layers) : Array();
  std::int64_t count = inputs.layers ? layers.shape()[0] : std::ssize(sources);
  if (count == 1 && inputs.boxes) count = boxes.shape()[0];
  for (const StepValues& step : steps) count = count == 1 ? count_of(step).value_or(1) : count;

  Parts all{.are_images = true};
  for (std::int64_t image = 0; image < count; ++image) {
    const double named = inputs.layers         ? layers.values().at(image)
                         : sources.size() == 1 ? 0
                                               : image;
    const bool has_source = named >= 0 && named < static_cast<double>(sources.size());
    const std::int64_t layer = has_source ? static_cast<std::int64_t>(named) : 0;
    Part& part = all.parts.emplace_back(Part{sources.at(layer), steps});
    for (std::size_t i = 0; i < steps.size(); ++i) {
      keep_row(part.steps[i], inputs.layers && i < choice ? layer : image);
    }
    const std::optional<StepValues> crop = inputs.boxes ? crop_of_box(boxes, image) : std::nullopt;
    if (!has_source || (inputs.boxes && !crop)) {
      part.absent_from = choice;
    } else if (crop) {
      part.steps.insert(part.steps.begin() + static_cast<std::ptrdiff_t>(choice), *crop);
    }
  }
  return all;
}

}  // namespace texloom::reference

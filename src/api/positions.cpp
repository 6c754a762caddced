// What a Program says of where its pixels come from.

#include "api/executable.h"
#include "core/refuse.h"
#include "texloom/interrupt.h"
#include "texloom/program.h"

namespace texloom {
namespace {

/// `least_images` counts where the output is empty.
void check_image(const TextureDescription& output, std::string_view subject, std::int64_t image,
                 std::int64_t least_images = 0) {
  if (output.layout.spatial_rank() != 2) {
    refuse(subject, "expected a 2D output, got layout {}", output.layout.name());
  }
  if (image < 0 || image >= std::max(output.extent.batch, least_images)) {
    refuse(subject, "the output has {} images, got image {}", output.extent.batch, image);
  }
}

/// Applies `carry` to each of `items`, with the trace of its image.
template <class Item, class Carry>
std::vector<Item> carried(const detail::Executable& executable, std::string_view subject,
                          std::span<const Item> items, const ToSourceOptions& options,
                          Carry carry) {
  const plan::Argument* boxes = executable.inputs().run().find("boxes");
  if (options.box && boxes == nullptr) {
    refuse(subject, "a program without boxes needs no box that the image was cut from, got one");
  }
  if (!options.box && boxes != nullptr && !boxes->numbers && !boxes->view) {
    refuse(subject,
           "a program with boxes needs the box that the image was cut from, got none; give it, or "
           "bind the boxes");
  }
  if (!options.images.empty() && options.images.size() != items.size()) {
    refuse(subject, "expected one image, or one for each of the {} positions, got {}", items.size(),
           options.images.size());
  }
  const plan::Way way = executable.way(options.box);
  const auto trace_of = [&](std::int64_t image) {
    check_image(executable.output(), subject, image, options.box ? 1 : 0);
    const plan::Trace trace(way, image, subject);
    return options.to == Frame::undistorted ? trace.after_lens() : trace;
  };
  if (options.images.empty()) trace_of(options.image);
  std::vector<Item> results;
  results.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const plan::Trace trace = trace_of(options.images.empty() ? options.image : options.images[i]);
    results.push_back((trace.*carry)(items[i]));
  }
  return results;
}

}  // namespace

std::vector<std::array<double, 2>> Program::to_source_points(
    std::span<const std::array<double, 2>> points, const ToSourceOptions& options) const {
  return carried(*executable_, "to_source", points, options, &plan::Trace::source_point);
}

std::vector<std::array<double, 4>> Program::to_source_boxes(
    std::span<const std::array<double, 4>> boxes, const ToSourceOptions& options) const {
  return carried(*executable_, "to_source", boxes, options, &plan::Trace::source_box);
}

std::vector<std::array<double, 2>> Program::from_source_points(
    std::span<const std::array<double, 2>> points, const ToSourceOptions& options) const {
  return carried(*executable_, "from_source", points, options, &plan::Trace::output_point);
}

std::vector<std::array<double, 4>> Program::from_source_boxes(
    std::span<const std::array<double, 4>> boxes, const ToSourceOptions& options) const {
  return carried(*executable_, "from_source", boxes, options, &plan::Trace::output_box);
}

std::optional<Camera> Program::camera(std::int64_t image) const {
  const TextureDescription& output = output_description();
  if (output.layout.spatial_rank() != 2 || output.extent.samples() == 0) return std::nullopt;
  check_image(output, "camera", image);
  const plan::Way way = executable_->way();
  return plan::Trace(way, image, "camera").camera({output.extent.width, output.extent.height, 1});
}

Texture Program::valid_mask(std::int64_t image) const {
  check_image(output_description(), "valid_mask", image);
  const plan::Way way = executable_->way();
  const plan::Trace trace(way, image, "valid_mask");
  const Extent& extent = output_description().extent;
  Texture mask({Type::boolean, "hw", {extent.width, extent.height}});
  auto* pixel = static_cast<bool*>(mask.data());
  for (std::int64_t y = 0; y < extent.height; ++y) {
    InterruptCheck::poll();
    for (std::int64_t x = 0; x < extent.width; ++x) {
      *pixel++ = trace.came_from_source({static_cast<double>(x), static_cast<double>(y)});
    }
  }
  return mask;
}

}  // namespace texloom

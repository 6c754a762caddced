#include "plan/sizing.h"

#include <algorithm>

#include "plan/binder.h"
#include "plan/resampling.h"

namespace texloom::plan {
namespace {

/// One entry for each of `images`, and at least one.
template <class T>
std::vector<T> entries_of(const std::vector<T>& all, Images images) {
  if (all.size() == 1 || images.count == 0) {
    return std::vector<T>(std::max<std::int64_t>(images.count, 1), all[0]);
  }
  return {all.begin() + images.first, all.begin() + images.first + images.count};
}

double pixels_of(const Int3& size) {
  return static_cast<double>(size[0]) * static_cast<double>(size[1]) * static_cast<double>(size[2]);
}

}  // namespace

TextureDescription resized(TextureDescription texture, const Extent& extent) {
  texture.extent = {extent.width, extent.height, extent.depth, texture.extent.channels,
                    extent.batch};
  return texture;
}

Pass sized(const Pass& structure, const PassSizes& sizes, Images images) {
  Pass pass = structure;
  pass.geometry =
      pass.geometry_by_image ? entries_of(sizes.geometry, images) : std::vector{sizes.geometry[0]};
  Extent source = sizes.source;
  Extent target = sizes.target;
  if (pass.separate_sources) source.batch = images.count;
  if (images.count != target.batch) {
    std::vector<Int3> all;
    for (const Geometry& image : pass.geometry) all.push_back(image.target);
    if (!pass.layer && source.batch == target.batch) source.batch = images.count;
    target = bounding_extent(all, images.count);
    for (ir::Parameter& parameter : pass.parameters) {
      if (parameter.varies == ir::Varies::by_image)
        parameter.words = entries_of(parameter.words, images);
    }
  }
  pass.source.texture = resized(pass.source.texture, source);
  pass.target.texture = resized(pass.target.texture, target);
  for (Operand& operand : pass.operands) {
    if (!operand.slot && !operand.held && !operand.image)
      operand.texture = resized(operand.texture, sizes.list);
  }

  auto* separable = std::get_if<Separable>(&pass.taps);
  if (separable == nullptr) return pass;
  if (!sizes.boxes.empty()) separable->boxes = entries_of(sizes.boxes, images);
  check_result_pixels(pass);
  return pass.any_size ? pass : with_tables(std::move(pass));
}

std::vector<Images> similar_images(std::span<const PassSizes> passes) {
  constexpr double most_waste = 2;
  constexpr double pixels_worth_a_launch = 1 << 21;
  const std::int64_t batch = passes.back().target.batch;
  // The last target is the output, whose images have one size.
  passes = passes.first(passes.size() - 1);
  if (std::ranges::all_of(passes, [](const PassSizes& p) { return p.geometry.size() == 1; })) {
    return {{0, batch}};
  }

  std::vector<Images> parts{{}};
  std::vector<Int3> bounds(passes.size());
  double used = 0;
  for (std::int64_t image = 0; image < batch;) {
    double padded = 0;
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Int3& size = of_image(passes[i].geometry, image).target;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        bounds[i][axis] = std::max(bounds[i][axis], size[axis]);
      }
      used += pixels_of(size);
      padded += pixels_of(bounds[i]) * static_cast<double>(parts.back().count + 1);
    }
    if (padded <= most_waste * used + pixels_worth_a_launch) {
      ++parts.back().count;
      ++image;
    } else {
      parts.push_back({image, 0});
      std::ranges::fill(bounds, Int3{});
      used = 0;
    }
  }
  return parts;
}

}  // namespace texloom::plan

// What steps do to the metadata of their source.

#include <algorithm>
#include <array>
#include <cmath>

#include "io/metadata.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

/// Nothing unless the steps can be followed back, and are affine.
std::optional<io::Geometry> picture_geometry(const Program& program) {
  const Extent& extent = program.output_description().extent;
  // Powers of two divide exactly.
  const double w = std::exp2(std::ceil(std::log2(static_cast<double>(extent.width))));
  const double h = std::exp2(std::ceil(std::log2(static_cast<double>(extent.height))));
  const std::vector<std::array<double, 2>> points = {
      {0, 0}, {w, 0}, {0, h}, {w, h}, {w / 4, h / 2}};
  std::vector<std::array<double, 2>> sources;
  try {
    sources = program.to_source_points(points);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
  io::Geometry geometry;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double origin = sources[0][axis];
    const double x = geometry.along_x[axis] = (sources[1][axis] - origin) / w;
    const double y = geometry.along_y[axis] = (sources[2][axis] - origin) / h;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double expected = origin + x * points[i][0] + y * points[i][1];
      if (!(std::abs(sources[i][axis] - expected) < 1e-3)) return std::nullopt;
    }
  }
  return geometry;
}

/// A Program does not carry 3D positions back, so this goes by the steps' names.
std::optional<io::Geometry> volume_geometry(const Pipeline& pipeline,
                                            const TextureDescription& source) {
  constexpr auto keeping = std::to_array<std::string_view>(
      {"convert", "normalize", "map", "layout", "crop", "flip", "median"});
  constexpr auto scaling = std::to_array<std::string_view>({"resize", "upsample"});
  std::array<double, 3> scale = {1, 1, 1};
  Pipeline done;
  const auto extent = [&] { return done.compile(source).output_description().extent; };
  for (const StepValues& step : pipeline.steps()) {
    const bool scales = std::ranges::count(scaling, step.name) != 0;
    if (!scales && std::ranges::count(keeping, step.name) == 0) return std::nullopt;
    const Extent before = scales ? extent() : Extent{};
    done = done.append(step.name, step.options);
    if (!scales) continue;
    const Extent after = extent();
    const std::int64_t shared = std::ranges::count_if(step.options, [](const auto& option) {
      const auto* choice = std::get_if<std::string>(&option.second);
      return option.first == "align" && choice != nullptr && *choice == "corners";
    });
    for (std::size_t i = 0; i < scale.size(); ++i) {
      const char axis = "whd"[i];
      if (before[axis] == after[axis]) continue;
      if (std::min(before[axis], after[axis]) == shared) return std::nullopt;
      scale[i] *=
          static_cast<double>(before[axis] - shared) / static_cast<double>(after[axis] - shared);
    }
  }
  return io::Geometry{{scale[0], 0}, {0, scale[1]}, scale[2]};
}

}  // namespace

ImageMetadata carry_metadata(ImageMetadata metadata, const Pipeline& pipeline,
                             const TextureDescription& source, const Program& program) {
  const TextureDescription& result = program.output_description();
  // Decoding sRGB, or encoding it, changes what the numbers mean.
  if ((source.format.encoding == Encoding::srgb) != (result.format.encoding == Encoding::srgb)) {
    io::drop_profile(metadata);
    io::drop_gamma(metadata);
  }
  Stack& stack = metadata.stack;
  if (metadata.resolution || stack.kind != Stack::Kind::none) {
    const Extent measured = stack.measured.value_or(source.extent);
    std::optional<io::Geometry> geometry;
    if (measured.width == source.extent.width && measured.height == source.extent.height) {
      geometry =
          source.layout.has('d') ? volume_geometry(pipeline, source) : picture_geometry(program);
    }
    if (geometry) {
      io::follow_geometry(metadata, *geometry);
    } else {
      io::drop_voxel_size(metadata);
    }
  }
  stack.measured = result.extent;
  return metadata;
}

}  // namespace texloom

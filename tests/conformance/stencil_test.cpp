// blur, correlate and downsample.

#include <algorithm>
#include <cmath>

#include "reference/numbers.h"
#include "support/choices.h"

namespace texloom::test {
namespace {

/// The reference sums each window anew.
Case stencil_case(const Input& source, const Pipeline& pipeline, double taps, Row& row) {
  return {.source = source,
          .pipeline = pipeline,
          .pixels = static_cast<std::int64_t>(std::clamp(60'000 / taps, 30.0, 3000.0)),
          .fast_paths = !row.one_in(6)};
}

Input any_stencil_source(Row& row, int rank) {
  const Type type = row.among({Type::uint8, Type::float32, row.any(computed_types)});
  Input source = any_source(row, sometimes_normalised(type, row),
                            row.among({1, 3, row.any({2, 4, 5})}), row.one_in(3), rank);
  if (reference::is_float(type) && row.one_in(3)) source.content = noise_with({NAN, INFINITY}, 900);
  return source;
}

MATRIX(Gaussians) {
  const int rank = row.among({1, 2, 2, 3});
  Input source = any_stencil_source(row, rank);
  const double most = row.among({1.0, 3.0, 12.0}) / (rank == 3 ? 3 : 1);
  std::vector<double> sigmas(row.one_in(2) ? 1 : rank);
  for (double& sigma : sigmas) sigma = row.one_in(6) ? 0 : row.real(0.3, most + 0.3);
  BlurOptions options{.sigma = Array({std::ssize(sigmas)}, sigmas),
                      .border = row.among(borders),
                      .fill = any_fill(source.description, row)};
  if (row.one_in(3)) options.size = row.any({3, 5, 15});
  const double side = options.size ? static_cast<double>(*options.size) : 8 * most;
  return stencil_case(source, Pipeline().blur(options), std::pow(side, rank), row);
}

MATRIX(WindowMeans) {
  const int rank = row.among({1, 2, 2, 3});
  Input source = any_stencil_source(row, rank);
  const std::int64_t most = row.among({4, 16, rank == 3 ? 20 : 130});
  BlurOptions options{.width = row.integer(1, most),
                      .border = row.among(borders),
                      .fill = any_fill(source.description, row)};
  if (rank >= 2) options.height = row.integer(1, most);
  if (rank == 3) options.depth = row.integer(1, most);
  if (row.one_in(4)) {
    options.ignore = 0;
    source.content = noise_with({0}, row.any({1, 2, 10}));
  }
  const std::int64_t taps = *options.width * options.height.value_or(1) * options.depth.value_or(1);
  return stencil_case(source, Pipeline().blur(options), static_cast<double>(taps), row);
}

MATRIX(ShortBlursOfBytes) {
  Input source = any_source(row, Type::uint8, row.among({1, 2, 3, 4}), row.one_in(4));
  source.description.extent.width += 32;
  if (row.among({false, true})) source.content = noise_with({0, 255}, 1);
  BlurOptions options{.width = row.integer(0, 7) * 2 + 1,
                      .height = row.integer(0, 7) * 2 + 1,
                      .border = row.among(borders),
                      .fill = any_fill(source.description, row)};
  if (!row.one_in(4)) options.sigma = row.any({0.0, 0.3, 1.0, 2.6, 40.0});
  return {.source = source,
          .pipeline = Pipeline().blur(options),
          .unbiased = true,
          .pixels = 800,
          .fast_paths = true};
}

MATRIX(SigmaWithTheRun) {
  Input source = any_source(row, row.among({Type::uint8, Type::float32}), row.any({1, 3}));
  source.description.layout = "nhwc";
  const std::int64_t images = source.description.extent.batch;
  BlurOptions options{.sigma = Parameter("s"), .border = row.any(borders)};
  if (row.among({false, true})) options.size = 7;
  Case c = stencil_case(source, Pipeline().blur(options), 400, row);
  const std::int64_t columns = row.among({0, 1, 2});
  if (columns == 0) {
    c.parameters = {{"s", row.real(0, 3)}};
    return c;
  }
  c.arrays["s"] = {
      describe(Type::float32, columns == 1 ? "w" : "wc", {.width = images, .channels = columns}),
      [](Type, const Position&, Random& random) { return random.real(0, 3); }};
  c.numbers_on_device = options.size && row.one_in(2);
  return c;
}

MATRIX(Correlations) {
  const int rank = row.among({1, 2, 2, 3});
  const Input source = any_stencil_source(row, rank);
  const std::int64_t most = row.among({3, 7, rank == 3 ? 9 : 40});
  std::vector<std::int64_t> shape(row.one_in(4) ? row.integer(1, rank) : rank);
  std::int64_t taps = 1;
  for (std::int64_t& length : shape) taps *= length = row.integer(1, most);
  std::vector<double> weights(taps);
  for (double& weight : weights) weight = row.one_in(4) ? 0 : row.real(-1, 1);
  const CorrelateOptions options{row.among(borders), any_fill(source.description, row)};
  return stencil_case(source, Pipeline().correlate({shape, weights}, options), taps, row);
}

MATRIX(StencilsFused) {
  const Pipeline start;
  const Pipeline stencil =
      row.among({start.blur({.sigma = 1.2, .border = row.any(borders)}), start.blur({.size = 4}),
                 start.correlate({{1, 0, -1}, {2, 0, -2}}), start.maximum({.size = 5})});
  const int steps = row.among({0, 1, 2, 3, 4, 5, 6});
  const Format format = steps == 5 ? Format(Yuv::parse(row.any({"nv12", "yuyv"}), "bt709"))
                                   : row.any({"bgr8", "rgba8unorm-srgb", "rgb16", "r8"});
  const Input source = any_source(row, format, 0, row.one_in(4));
  const Extent& extent = source.description.extent;
  const CropOptions crop{row.integer(1, extent.width), row.integer(1, extent.height)};
  const std::array pipelines{
      stencil.normalize({.mean = 0.5, .scale = 0.25}).convert("float16").layout("chw"),
      start.convert("gray").append(stencil),
      start.map("2 * c + x").append(stencil).map("c - y"),
      row.one_in(2) ? start.crop(crop).append(stencil) : stencil.crop(crop).flip({.x = true}),
      start.keep("raw").append(stencil).map("raw - c"),
      stencil.letterbox({.width = extent.width + 5, .height = extent.height}),
      start.map("c / 3").keep("first").append(stencil).keep("second").median().map(
          "c + first - second")};
  return stencil_case(source, pipelines[steps], 200, row);
}

MATRIX(Downsamples) {
  const int rank = row.among({1, 2, 2, 3});
  DownsampleOptions options{
      .reduce = row.among({Reduce::mean, Reduce::minimum, Reduce::maximum, Reduce::mode})};
  const bool is_mode = options.reduce == Reduce::mode;
  const Type type = is_mode && row.one_in(2) ? row.any({Type::uint32, Type::int64, Type::float64})
                                             : row.any(computed_types);
  Input source = any_source(row, type, row.among({1, 3, 5}), row.one_in(3), rank);
  std::vector<double> factors(rank);
  for (double& factor : factors) factor = row.any({1, 2, 3, 4, 7});
  if (row.among({false, true})) options.factors = factors;
  if (row.one_in(3)) options.ignore = 0;
  if (is_mode || options.ignore) source.content = noise_with({0, 1, 2, 90}, 1);
  return stencil_case(source, Pipeline().downsample(options), 30, row);
}

DEVICE_TEST(Stencils, CoverImagesOfManyTiles) {
  const Pipeline start;
  for (const auto& [format, pipeline] :
       {std::pair{Format("rgb8"), start.blur({.sigma = 1, .size = 5})},
        {"rgb8", start.blur({.sigma = 2.5, .size = 15, .border = Border::mirror101})},
        {"r32float", start.blur({.sigma = 4})},
        {"r16", start.blur({.size = 21})},
        {"r32float", start.correlate({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})}}) {
    check({.source = {describe(format, "hwc", {.width = 2304, .height = 300})},
           .pipeline = pipeline,
           .unbiased = true,
           .pixels = 1500,
           .fast_paths = true},
          device);
  }
}

DEVICE_TEST(Stencils, AHugeSampleLeavesNoTraceBeyondItsWindow) {
  const Content content = [](Type, const Position& at, Random& random) {
    return at.texel[0] == 20 && at.texel[1] == 20 ? 1e30 : random.real(1, 2);
  };
  check({.source = {describe(Type::float32, "hw", {.width = 200, .height = 200}), content},
         .pipeline = Pipeline().blur({.width = 41, .height = 37}),
         .pixels = 200},
        device);
}

}  // namespace
}  // namespace texloom::test

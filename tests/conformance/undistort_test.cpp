// undistort, alone and composed with crop and letterbox.

#include <gmock/gmock.h>

#include <numbers>

#include "support/choices.h"

namespace texloom::test {
namespace {

using testing::Each;

std::array<double, 9> small_turn(Random& random) {
  const double a = random.real(-0.1, 0.1);
  const double b = random.real(-0.1, 0.1);
  const double ca = std::cos(a), sa = std::sin(a), cb = std::cos(b), sb = std::sin(b);
  return {cb, 0, sb, sa * sb, ca, -sa * cb, -ca * sb, sa, ca * cb};
}

/// A target that sees past the frame, so that the border shows.
Camera wide_target(const Calibration& lens, Random& random) {
  const std::int64_t width = *lens.width + random.integer(0, 5);
  const std::int64_t height = *lens.height + random.integer(0, 5);
  const double zoom = random.real(0.5, 0.9);
  return Camera({.fx = lens.fx * zoom,
                 .fy = lens.fy * zoom,
                 .cx = width / 2.0,
                 .cy = height / 2.0,
                 .width = width,
                 .height = height});
}

/// A 401x401 frame whose value is its x.
Input ramp_in_x() {
  return {describe(Type::float32, "hw", {.width = 401, .height = 401}),
          [](Type, const Position& at, Random&) { return static_cast<double>(at.texel[0]); }};
}

MATRIX(Undistort) {
  const Type type = row.among(common_types);
  const std::int64_t channels = row.among({1, 2, 3, 4});
  const Input source =
      any_source(row, sometimes_normalised(type, row), channels, row.among({0, 1}));
  const Calibration lens = any_lens(source.description.extent, row);
  UndistortOptions options{.filter = row.among(sampler_filters),
                           .border = row.among(borders),
                           .fill = any_fill(source.description, row)};
  if (!row.one_in(3)) options.target = wide_target(lens, row);
  return {
      .source = source, .pipeline = Pipeline().undistort(Camera(lens), options), .unbiased = true};
}

/// The class of inputs that the integer paths serve.
MATRIX(UndistortBytes) {
  const char* format = row.among({"r8", "rgb8", "rgba8"});
  const Placement placement =
      row.among({Placement::dense, Placement::pitched, Placement::unaligned});
  const bool blends_fill = row.among({true, false});
  Extent extent{
      .width = 4 * row.integer(33, 80), .height = row.integer(33, 70), .batch = row.any({1, 3, 9})};
  if (row.one_in(3)) extent.width += row.integer(1, 3);
  const Input source{describe(format, "nhwc", extent), noise, placement};
  const Calibration lens = any_lens(extent, row);
  UndistortOptions options{.border = blends_fill ? Border::constant : Border::clamp,
                           .fill = any_fill(source.description, row)};
  if (row.one_in(2)) options.target = wide_target(lens, row);
  return {.source = source,
          .pipeline = Pipeline().undistort(Camera(lens), options),
          .output = placement,
          .unbiased = true,
          .pixels = 20000};
}

MATRIX(LensModels) {
  const std::string model = row.among(lens_models);
  const bool camera_each = row.among({false, true});
  const Input source = any_source(row, row.any({"r8", "rgb8", "r32float"}), 0);
  const Extent& extent = source.description.extent;
  const int view = static_cast<int>(row.integer(0, 3));
  std::vector<Camera> cameras;
  for (std::int64_t image = 0; image < (camera_each ? extent.batch : 1); ++image) {
    Calibration lens = any_lens(extent, row, model);
    if (view % 2 == 1) lens.rectification = small_turn(row);
    if (view == 1)
      lens.projection = {lens.fx * 0.7, 0, lens.cx, -40, 0, lens.fx * 0.7,
                         lens.cy + 1,   0, 0,       0,   1, 0};
    if (view == 2) lens.skew = lens.fx / 100;
    cameras.emplace_back(lens);
  }
  UndistortOptions options{.border = row.any({Border::constant, Border::clamp}), .fill = 9};
  if (view == 3) {
    // So wide that most lenses' valid fields end inside it.
    options.target =
        Camera({.fx = 14, .fy = 14, .cx = 45.3, .cy = 20.1, .width = 90, .height = 41});
  }
  return {source, Pipeline().undistort(cameras, options)};
}

MATRIX(AnyView) {
  const std::string model = row.among(lens_models);
  const Input source = any_source(row, row.any({"r8", "rgb8", "r32float"}), 0);
  Calibration view = any_lens({70, 45}, row, model);
  // A wide view, whose valid field may end inside it.
  if (row.among({false, true})) view.fx = view.fy = row.real(12, 25);
  if (row.one_in(3)) view.rectification = small_turn(row);
  UndistortOptions options{.target = Camera(view), .filter = row.any(sampler_filters), .fill = 9};
  Case c{source};
  if (const std::array<double, 9> turn = small_turn(row); row.one_in(3)) {
    options.rotation = Parameter("turn");
    c.arrays.emplace("turn",
                     holding(Type::float32, "wc", {3, 1, 1, 3}, {turn.begin(), turn.end()}));
  }
  c.pipeline = Pipeline().undistort(
      Camera(any_lens(source.description.extent, row, row.any(lens_models))), options);
  c.pixels = 1500;
  return c;
}

// The view looks at the seam, and past a pole.
MATRIX(WrappingPanoramas) {
  const Filter filter = row.among(sampler_filters);
  const Border border = row.among({Border::constant, Border::clamp, Border::mirror});
  const Input source = any_source(row, row.among({"r8", "rgb8", "r32float"}), 0);
  const Extent& extent = source.description.extent;
  const auto width = static_cast<double>(extent.width);
  const auto height = static_cast<double>(extent.height);
  const Camera panorama({.fx = (width + row.real(-0.45, 0.45)) / (2 * std::numbers::pi),
                         .fy = height / 3,
                         .cx = row.any({(width - 1) / 2, -0.5}),
                         .cy = (height - 1) / 2,
                         .model = row.any({"equirectangular", "cylindrical"})});
  const Camera view({.fx = 13,
                     .fy = 13,
                     .cx = 40.3,
                     .cy = 20.1,
                     .model = "equidistant",
                     .width = 80,
                     .height = 41});
  return {.source = source,
          .pipeline = Pipeline().undistort(
              panorama, {.target = view, .filter = filter, .border = border, .fill = 9}),
          .pixels = 1500};
}

MATRIX(FrameToTensor) {
  const Input source = any_source(row, row.among({"r8", "bgr8", "rgba8unorm", "rgb16"}), 0);
  const char* type = row.among({"float16", "float32", "uint8"});
  const int steps = row.among({0, 1, 2});
  const Filter filter = row.any({Filter::linear, Filter::linear, Filter::nearest, Filter::cubic});
  const Extent& extent = source.description.extent;
  Pipeline pipeline;
  if (steps > 0) pipeline = pipeline.undistort(Camera(any_lens(extent, row)), {.filter = filter});
  if (steps == 2)
    pipeline = pipeline.crop({(extent.width + 1) / 2, extent.height - extent.height / 3});
  pipeline = pipeline.letterbox(
      {.width = row.any({40, 64, 133}), .height = row.any({33, 64}), .filter = filter});
  if (extent.channels > 1) pipeline = pipeline.convert("rgb");
  pipeline =
      pipeline.normalize({.mean = row.any({0.0, 0.4}), .scale = type[0] == 'u' ? 0.9 : 1 / 255.0});
  return {source, pipeline.convert(type).layout(row.one_in(4) ? "hwc" : "chw")};
}

DEVICE_TEST(Undistort, EverySmallSizeAndTileEdge) {
  Random random(base_seed());
  for (const char* format : {"r8", "rgb8", "rgba8"}) {
    for (const std::int64_t width :
         {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 127, 128, 129, 257}) {
      const Extent extent{.width = width,
                          .height = random.any({1, 2, 3, 9, 31, 32, 33}),
                          .batch = random.any({1, 2, 7, 8, 9})};
      check({.source = {describe(format, "nhwc", extent), noise, Placement::pitched},
             .pipeline = Pipeline().undistort(Camera(any_lens(extent, random))),
             .output = Placement::pitched,
             .pixels = 1500,
             .fast_paths = true,
             .seed = random.bits()},
            device);
    }
  }
}

DEVICE_TEST(Undistort, HoldsItsCoordinatesInLargeFrames) {
  for (const std::int64_t width : {4096, 8192}) {
    const Extent extent{.width = width, .height = 24};
    for (const std::string model : lens_models) {
      Random random(base_seed());
      check({.source = {describe("r32float", "hw", extent)},
             .pipeline = Pipeline().undistort(Camera(any_lens(extent, random, model))),
             .pixels = 3000,
             .fast_paths = true},
            device);
    }
  }
}

DEVICE_TEST(Undistort, AlphaChoosesTheTarget) {
  for (const double alpha : {0.0, 0.4, 1.0}) {
    check({.source = {describe("r8", "hw", {.width = 96, .height = 64})},
           .pipeline = Pipeline().undistort(barrel_camera(96, 64), {.alpha = alpha}),
           .fast_paths = true},
          device);
  }
}

DEVICE_TEST(Recipes, ZeroCoefficientsReturnTheInput) {
  std::vector<double> codes(256);
  for (int i = 0; i < 256; ++i) codes[i] = i * 37 % 256;
  const Camera camera(
      {.fx = 21.7, .fy = 22.3, .cx = 15.1, .cy = 3.9, .coefficients = {0, 0, 0, 0}});
  const Case c{holding("r8unorm", "hw", {.width = 32, .height = 8}, codes),
               Pipeline().undistort(camera)};
  EXPECT_EQ(result_of(c, device), codes);
}

DEVICE_TEST(Undistort, StrongBarrelDoesNotFoldBack) {
  const Camera camera({.fx = 100, .fy = 100, .cx = 200, .cy = 200, .coefficients = {-0.25}});
  const auto image = result_of({ramp_in_x(), Pipeline().undistort(camera, {.fill = -1})}, device);
  const std::span row(&image[200 * 401], 401);
  EXPECT_NEAR(row[300], 275, 0.002);
  EXPECT_GT(row[315], 276);
  EXPECT_EQ(std::count(row.begin() + 316, row.end(), -1), 85);
}

DEVICE_TEST(Undistort, SeesPastAPoleThatAZeroCancels) {
  const Camera camera(
      {.fx = 100, .fy = 100, .cx = 200, .cy = 200, .coefficients = {-4.00001, 0, 0, 0, 0, -4}});
  const auto image = result_of({ramp_in_x(), Pipeline().undistort(camera, {.fill = -1})}, device);
  const std::span row(&image[200 * 401], 401);
  EXPECT_NEAR(row[280], 280.0003, 0.0001);
  EXPECT_NEAR(row[250], 250, 0.0001);
  for (int x = 1; x < 400; ++x) EXPECT_NEAR(row[x], x, 0.01);
}

DEVICE_TEST(Undistort, HoldsItsCoordinatesAroundCancelledPoles) {
  const Extent extent{.width = 4096, .height = 3, .batch = 4};
  std::vector<Camera> cameras;
  // No pole, one with a wide gap, two real ones, and a conjugate pair.
  for (const std::vector<double>& k : {std::vector<double>{-0.2, 0.05, 0, 0, 0, 0.1},
                                       {-4.21, 0.802, 1e-3, 0, 0, -4},
                                       {-6.1001, 8.6003, 0, 1e-3, -0.80002, -6, 8},
                                       {-8.1001, 16.8104, 0, 0, -1.60104, -8, 16.01}}) {
    cameras.emplace_back(
        Calibration{.fx = 2000, .fy = 2000, .cx = 2040.3, .cy = 1.2, .coefficients = k});
  }
  check({.source = {describe("r32float", "nhw", extent)},
         .pipeline = Pipeline().undistort(cameras),
         .pixels = 50000},
        device);
}

DEVICE_TEST(Undistort, EquidistantRadiusIsTheAngle) {
  const Camera camera({.fx = 100, .fy = 100, .cx = 200, .cy = 200, .model = "equidistant"});
  const auto image = result_of({ramp_in_x(), Pipeline().undistort(camera)}, device);
  EXPECT_NEAR(image[200 * 401 + 300], 278.5398, 0.002);
}

DEVICE_TEST(Undistort, AResizeAfterItDarkensNoRim) {
  const Input flat = holding("r8", "hw", {.width = 64, .height = 48}, {200});
  const auto pipeline = Pipeline().undistort(barrel_camera(64, 48)).resize({.scale = 2});
  EXPECT_THAT(result_of({flat, pipeline}, device), Each(200));
}

}  // namespace
}  // namespace texloom::test

// sample, fetch, remap and warp.

#include <gmock/gmock.h>

#include "support/choices.h"

namespace texloom::test {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;

constexpr std::array all_units = {Units::index, Units::texel, Units::normalized, Units::grid,
                                  Units::grid_corners};

/// Mostly inside or just outside, often on a tie, sometimes far away or not finite.
double any_coordinate(std::int64_t length, Units units, Random& random) {
  if (random.one_in(40))
    return random.any({std::nan(""), HUGE_VAL, -HUGE_VAL, -1e20, 3e9, -70000.25, 16777216.0});
  const auto n = static_cast<double>(length);
  double p = random.one_in(6) ? random.real(-3 * n - 2, 4 * n + 2) : random.real(-2.5, n + 1.5);
  if (random.one_in(5)) p = std::round(2 * p) / 2;
  if (units == Units::texel) p += 0.5;
  if (units == Units::normalized) p = (p + 0.5) / n;
  if (units == Units::grid) p = 2 * (p + 0.5) / n - 1;
  if (units == Units::grid_corners) p = 2 * p / std::max(n - 1, 1.0) - 1;
  return p;
}

/// A list or a grid of points, for each image of the source or for all.
Input any_points(const TextureDescription& source, Type type, Units units, Random& random) {
  const std::string axes = random.any({"wc", "hwc"});
  const Extent extent{.width = random.any({1, 37, 130, 259}),
                      .height = random.integer(1, 4),
                      .channels = source.layout.spatial_rank(),
                      .batch = random.one_in(2) ? source.extent.batch : 1};
  const auto content = [size = source.extent, units](Type type, const Position& at, Random& draw) {
    const double p = any_coordinate(size["whd"[at.channel]], units, draw);
    return type == Type::float64 ? static_cast<float>(p) : p;
  };
  return {describe(type, source.layout.has('n') ? "n" + axes : axes, extent), content,
          any_placement(random)};
}

Input line_of(Type type, const std::vector<double>& values, const char* layout = "w") {
  return holding(type, layout, {.width = std::ssize(values)}, values);
}

std::vector<double> sample_line(const Input& source, const SampleOptions& options,
                                const std::vector<double>& points, const Device& device) {
  return result_of({.source = source,
                    .pipeline = Pipeline().sample(options),
                    .points = line_of(Type::float32, points, "wc")},
                   device);
}

MATRIX(SamplePoints) {
  const int rank = row.among({1, 2, 3});
  const Filter filter = row.among(sampler_filters);
  const Border border = row.among(borders);
  const Units units = row.among(all_units);
  const Format format = sometimes_normalised(row.any(computed_types), row);
  const Input source = any_source(row, format, row.any({1, 1, 2, 3, 4, 6}), row.one_in(3), rank);
  SampleOptions options{.filter = filter,
                        .border = border,
                        .fill = any_fill(source.description, row),
                        .units = units};
  if (row.among({false, true})) options.like = row.any({Like::torch, Like::opencv});
  if (!options.like && filter == Filter::cubic && row.one_in(2)) options.cubic_a = -0.6;
  const Type type = row.any({Type::float32, Type::float32, Type::float64});
  return {.source = source,
          .pipeline = Pipeline().sample(options),
          .points = any_points(source.description, type, units, row)};
}

MATRIX(FetchPoints) {
  const int rank = row.among({1, 2, 3});
  const Border border = row.among(borders);
  const Type type =
      row.any({Type::uint8, Type::float16, Type::float32, Type::int32, Type::float64});
  Input source = any_source(row, type, row.any({1, 3, 4, 9}), row.one_in(3), rank);
  source.content = random_bits;
  const Type index_type =
      row.among({Type::int32, row.any({Type::int64, Type::int64, Type::uint32})});
  return {
      .source = source,
      .pipeline = Pipeline().fetch({.border = border, .fill = any_fill(source.description, row)}),
      .points = any_points(source.description, index_type, Units::index, row)};
}

MATRIX(Layers) {
  const bool fetches = row.among({false, true});
  const int given = row.among({0, 1, 2});
  const Extent extent{.width = 19, .height = 7, .channels = row.integer(1, 4), .batch = 4};
  Case c{{describe(row.any(common_types), "nhwc", extent)}};
  c.points = any_points(describe(Type::uint8, "hw", extent), fetches ? Type::int32 : Type::float32,
                        Units::index, row);
  TextureDescription list = c.points->description;
  list.format = row.any({Type::int32, Type::int64});
  list.extent.channels = 1;
  std::vector<double> layers(list.extent.samples());
  for (double& layer : layers) layer = static_cast<double>(row.integer(-1, 4));
  std::vector<std::int64_t> shape = list.shape();
  shape.pop_back();
  std::optional<Array> layer;
  if (given == 0) layer = Array(2.0);
  if (given == 1) layer = Array(shape, layers);
  if (given == 2) c.layers = {list, listed(layers, list.extent)};
  c.pipeline = fetches ? Pipeline().fetch({.border = Border::clamp, .fill = 5, .layer = layer})
                       : Pipeline().sample({.border = Border::clamp, .fill = 5, .layer = layer});
  return c;
}

MATRIX(Warp) {
  const int kind = row.among({0, 1, 2});
  const int rank = kind == 2 ? 3 : 2;
  const Filter filter = row.among(sampler_filters);
  const Type type = row.among({Type::uint8, Type::int16, Type::float32});
  const Input source = any_source(row, type, row.any({1, 2, 3, 4, 5}), row.one_in(3), rank);
  const Extent& extent = source.description.extent;
  WarpOptions options{
      .filter = filter, .border = row.any(borders), .fill = any_fill(source.description, row)};
  if (row.one_in(2)) options.width = row.integer(1, 140);
  if (extent.width % 5 == 0) options.like = extent.height % 2 == 0 ? Like::opencv : Like::torch;
  Pipeline pipeline = Pipeline().warp(any_warp(extent, rank, kind == 1, row), options);
  if (row.among({false, true})) {
    pipeline = pipeline.resize({.width = row.integer(1, 140),
                                .height = row.integer(1, 20),
                                .filter = filter,
                                .align = row.any({Align::center, Align::corners, Align::origin})});
  }
  return {.source = source, .pipeline = pipeline, .unbiased = true};
}

MATRIX(Remap) {
  const Filter filter = row.among(sampler_filters);
  const Type type = row.among({Type::uint8, Type::float32});
  const int rank = row.any({1, 2, 2, 2, 3});
  const Border border = row.any(borders);
  const Units units = row.any(all_units);
  const Input source = any_source(row, type, row.among({1, 3, 4}), row.one_in(4), rank);
  std::vector<std::int64_t> shape = {2, 9, row.any({3, 64, 131}), rank};
  shape.erase(shape.begin(), shape.end() - rank - 1);
  std::int64_t count = 1;
  for (const std::int64_t length : shape) count *= length;
  std::vector<double> points(count);
  for (std::int64_t i = 0; i < count; ++i) {
    points[i] =
        static_cast<float>(any_coordinate(source.description.extent["whd"[i % rank]], units, row));
  }
  return {source, Pipeline().remap({shape, points}, {.filter = filter,
                                                     .border = border,
                                                     .fill = any_fill(source.description, row),
                                                     .units = units})};
}

MATRIX(IgnoredTaps) {
  const Type type = row.among({Type::uint8, Type::uint16, Type::float32});
  const int step = row.among({0, 1, 2});
  const int rank = step == 0 ? static_cast<int>(row.integer(1, 3)) : 2;
  const double hole = type == Type::float32 && row.one_in(2) ? std::nan("") : 0;
  const Border border = row.any(borders);
  Case c{any_source(row, type, row.among({1, 3}), false, rank)};
  c.source.content = noise_with({hole}, 3);
  const Extent& extent = c.source.description.extent;
  if (step == 0) {
    c.pipeline = Pipeline().sample({.border = border,
                                    .ignore = hole,
                                    .like = row.any<std::optional<Like>>({{}, Like::torch})});
    c.points = any_points(c.source.description, Type::float32, Units::index, row);
  } else if (step == 1) {
    c.pipeline = Pipeline().warp(any_warp(extent, 2, false, row),
                                 {.border = border, .fill = 7, .ignore = hole});
  } else {
    c.pipeline =
        Pipeline().undistort(Camera(any_lens(extent, row)), {.border = border, .ignore = hole});
  }
  return c;
}

MATRIX(TextureUnit) {
  const char* format =
      row.among({"r8", "rg8unorm", "rgba8", "rgb8", "r16", "rgba16float", "r32float"});
  const Border border = row.among(borders);
  Case c{any_source(row, format, 0)};
  c.source.placement = row.one_in(5) ? Placement::unaligned : Placement::pitched;
  c.prepared = row.among({false, true});
  const Extent& extent = c.source.description.extent;
  const Numbers fill = any_fill(c.source.description, row);
  const Filter filter = row.one_in(8) ? Filter::nearest : Filter::linear;
  if (row.among({false, true})) {
    c.pipeline = Pipeline().undistort(
        Camera(any_lens(extent, row)),
        {.filter = filter, .border = border, .fill = fill, .precision = Precision::fast});
    if (row.one_in(3)) c.pipeline = c.pipeline.letterbox({.width = 45, .height = 30});
  } else {
    c.pipeline = Pipeline().sample(
        {.filter = filter, .border = border, .fill = fill, .precision = Precision::fast});
    c.points = any_points(c.source.description, Type::float32, Units::index, row);
  }
  c.fast_paths = true;
  return c;
}

MATRIX(PreparedSources) {
  const int rank = row.among({2, 3});
  const Precision precision = row.among({Precision::exact, Precision::fast});
  const Format format = sometimes_normalised(row.among(common_types), row);
  Case c{any_source(row, format, row.among({1, 3, 4}), row.one_in(3), rank)};
  c.prepared = true;
  TextureDescription seen = c.source.description;
  if (rank == 2 && seen.extent.width > 3 && seen.extent.height > 2 && row.one_in(3)) {
    seen.extent.width -= 3;
    seen.extent.height -= 2;
    c.pipeline = c.pipeline.crop({seen.extent.width, seen.extent.height, 2, 1});
  }
  SampleOptions options{
      .border = row.any(borders), .fill = any_fill(seen, row), .precision = precision};
  if (seen.layout.has('n') && row.one_in(3)) {
    options.layer = Array(static_cast<double>(seen.extent.batch - 1));
    seen = describe(format, rank == 2 ? "hw" : "dhw", seen.extent);
  }
  c.pipeline = c.pipeline.sample(options);
  c.points = any_points(seen, Type::float32, Units::index, row);
  // Cells serve points whose taps all lie inside.
  c.points->content = [size = seen.extent, anywhere = c.points->content](
                          Type type, const Position& at, Random& draw) {
    const auto last = static_cast<double>(size["whd"[at.channel]] - 1);
    return draw.one_in(10) ? anywhere(type, at, draw) : draw.real(0, last);
  };
  c.fast_paths = true;
  return c;
}

DEVICE_TEST(Sample, GivesTheSameBitsFromAPreparedTexture) {
  Case c{.source = {describe("rg32float", "dhwc", {.width = 40, .height = 21, .depth = 12})},
         .pipeline = Pipeline().sample(),
         .points = Input{describe(Type::float32, "wc", {.width = 3000, .channels = 3}),
                         [](Type, const Position&, Random& draw) { return draw.real(-1, 14); }}};
  const std::vector<double> dense = result_of(c, device);
  c.prepared = true;
  EXPECT_TRUE(result_of(c, device) == dense);
}

// Rounded weights show most between black and white.
DEVICE_TEST(Sample, StaysWithinTwoStepsOnTheTextureUnit) {
  for (const char* layout : {"hw", "dhw"}) {
    const Input source{describe("r8", layout, {.width = 32, .height = 16, .depth = 16}),
                       noise_with({0, 255}, 1)};
    const Extent list{.width = 100000, .channels = source.description.layout.spatial_rank()};
    Case c{.source = source,
           .pipeline = Pipeline().sample(),
           .points = Input{describe(Type::float32, "wc", list),
                           [](Type, const Position&, Random& draw) { return draw.real(0, 15); }}};
    const std::vector<double> exact = result_of(c, device);
    c.pipeline = Pipeline().sample({.precision = Precision::fast});
    c.prepared = true;
    EXPECT_TRUE(std::ranges::equal(result_of(c, device), exact, [](double a, double b) {
      return std::fabs(a - b) <= 2;
    })) << layout;
  }
}

// Weights of 8 bits turn 1/1024 into 0 and 3/1024 into 4/1024, which shows which path ran.
DEVICE_TEST(Sample, UsesTheTextureUnitWhereItSaysSo) {
  if (device.kind() == Device::Kind::cpu) GTEST_SKIP() << "a CPU has no texture unit";
  const Pipeline fast = Pipeline().sample({.precision = Precision::fast});
  Case c{.source = holding("r32float", "hw", {.width = 8, .height = 2}, {0, 1024}),
         .pipeline = fast,
         .points =
             holding(Type::float32, "wc", {.width = 2, .channels = 2}, {0x1p-10, 0, 0x3p-10, 0})};
  const auto explain = [&](const TextureDescription& source) {
    return fast.compile(source, device, {.points = c.points->description}).explain();
  };
  // A native source would need it too.
  c.natives = Natives::output;
  const bool needs_prepare = device.kind() != Device::Kind::cuda;
  EXPECT_THAT(result_of(c, device), needs_prepare ? ElementsAre(1, 3) : ElementsAre(0, 4));
  EXPECT_EQ(explain(c.source.description).find("no texture unit") != std::string::npos,
            needs_prepare);
  const bool is_metal = device.kind() == Device::Kind::metal;
  EXPECT_THAT(explain(describe("rgba8unorm-srgb", "hwc", {.width = 8, .height = 2})),
              testing::HasSubstr(is_metal ? "no texture unit: it is not used on Metal"
                                          : "no texture unit: texels are decoded"));
  c.prepared = true;
  EXPECT_THAT(result_of(c, device), is_metal ? ElementsAre(1, 3) : ElementsAre(0, 4));
}

DEVICE_TEST(Sample, HasNoLimitAt32767) {
  std::vector<double> ramp(40000);
  for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<double>(i);
  const Input source = line_of(Type::float32, ramp);
  EXPECT_THAT(sample_line(source, {}, {39998.5}, device), ElementsAre(39998.5));
  EXPECT_TRUE(sample_line(source, {}, ramp, device) == ramp);
}

DEVICE_TEST(Sample, WeightsHaveMoreThanEightBits) {
  EXPECT_THAT(sample_line(line_of(Type::float32, {0, 1024}), {}, {1 / 1024.0, 0.01}, device),
              ElementsAre(1, DoubleNear(10.24, 1e-5)));
}

DEVICE_TEST(Sample, WildCoordinatesGiveTheFill) {
  const Input source = line_of(Type::float32, {10, 20});
  EXPECT_THAT(sample_line(source, {.fill = 7}, {std::nan(""), HUGE_VAL, -1e20, 3e9}, device),
              ElementsAre(7, 7, 7, 7));
}

DEVICE_TEST(Sample, DepthHolesDoNotBlendIn) {
  EXPECT_THAT(sample_line(line_of(Type::uint16, {2000, 0}), {.ignore = 0}, {0.25, 0.75}, device),
              ElementsAre(2000, 0));
}

DEVICE_TEST(Sample, AnEmptyListGivesAnEmptyResult) {
  EXPECT_THAT(sample_line(line_of(Type::float32, {1, 2}), {}, {}, device), testing::IsEmpty());
}

DEVICE_TEST(Sample, BordersContinueAsTheTableSays) {
  const auto left_of = [&](Border border) {
    return sample_line(line_of(Type::float32, {1, 2, 3, 4}), {.border = border, .fill = 9},
                       {-3, -2, -1}, device);
  };
  EXPECT_THAT(left_of(Border::clamp), ElementsAre(1, 1, 1));
  EXPECT_THAT(left_of(Border::constant), ElementsAre(9, 9, 9));
  EXPECT_THAT(left_of(Border::repeat), ElementsAre(2, 3, 4));
  EXPECT_THAT(left_of(Border::mirror), ElementsAre(3, 2, 1));
  EXPECT_THAT(left_of(Border::mirror101), ElementsAre(4, 3, 2));
}

DEVICE_TEST(Sample, ReadsAFlippedViewWithGaps) {
  const Extent extent{.width = 6, .height = 4};
  Memory whole(describe(Type::float32, "hw", extent));
  whole.fill([](Type, const Position& at, Random&) { return 6.0 * at.texel[1] + at.texel[0]; });
  const TextureView view = TextureView::array({.data = whole.host().data(),
                                               .format = Type::float32,
                                               .layout = "hw",
                                               .shape = std::array<std::int64_t, 2>{4, 3},
                                               .strides = std::array<std::int64_t, 2>{-24, 8},
                                               .offset = 76});
  const std::array point = {0.5F, 0.5F};
  const TextureView points(point.data(), describe(Type::float32, "wc", {.channels = 2}));
  const Program program =
      Pipeline().sample().compile(view.description(), device, {.points = points.description()});
  const Memory output(program.output_description());
  program.run_from_host(view, output.host(), {.points = points});
  EXPECT_THAT(output.values(), ElementsAre(17));
}

DEVICE_TEST(Warp, DrawsABirdsEyeViewAtAnyScaleAndSign) {
  const Input flat = holding("r8", "hw", {.width = 100, .height = 100}, {200});
  // The inverse of OpenCV's matrix from (40, 60), (60, 60), (90, 90), (10, 90) to a 10x10 square.
  const std::vector<double> inverse = {20.0 / 9, -25.0 / 6, 40, 0, -25.0 / 6, 60, 0, -1.0 / 12, 1};
  for (const double scale : {-0.2, 1.0, -1e-50, 1e45}) {
    std::vector<double> matrix = inverse;
    for (double& entry : matrix) entry *= scale;
    const Pipeline view = Pipeline().warp({{3, 3}, matrix}, {.width = 10, .height = 10});
    EXPECT_THAT(result_of({flat, view}, device), Each(200)) << scale;
  }
}

DEVICE_TEST(Warp, HidesWhatLiesBehindACameraUnlessLikeOpenCv) {
  const Input flat = holding("r8", "hw", {.width = 100, .height = 100}, {200});
  const auto row = [&](double x_scale, std::optional<Like> like) {
    const WarpOptions options{
        .width = 5, .height = 1, .border = Border::clamp, .fill = 7, .like = like};
    return result_of({flat, Pipeline().warp({{x_scale, 0, 0}, {0, 1, 0}, {-1, 0, 2}}, options)},
                     device);
  };
  EXPECT_THAT(row(1, {}), ElementsAre(200, 200, 7, 7, 7));
  EXPECT_THAT(row(-1, {}), ElementsAre(200, 200, 7, 200, 200));
  EXPECT_THAT(row(1, Like::opencv), ElementsAre(200, 200, 7, 200, 200));
}

DEVICE_TEST(Sample, KeepsTheUndershootOfSnormUntilItIsStored) {
  const Case c{
      .source = holding("r8snorm", "w", {.width = 4}, {-127, -127, 127, 127}),
      .pipeline =
          Pipeline().sample({.filter = Filter::cubic, .border = Border::clamp}).convert("float32"),
      .points = line_of(Type::float32, {0.5, 2.5}, "wc")};
  EXPECT_THAT(result_of(c, device), ElementsAre(DoubleNear(-1.125, 1e-6), DoubleNear(1.125, 1e-6)));
}

DEVICE_TEST(Sample, FindsTheNearestHoleByTheTieRuleOfLike) {
  const Input line = line_of(Type::uint8, {0, 200, 0, 100});
  EXPECT_THAT(sample_line(line, {.ignore = 0, .like = Like::torch}, {0.5, 1.5, 2.5, 0.75}, device),
              ElementsAre(0, 0, 0, 200));
}

}  // namespace
}  // namespace texloom::test

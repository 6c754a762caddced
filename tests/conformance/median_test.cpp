// median, minimum, maximum and percentile.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "support/choices.h"

namespace texloom::test {
namespace {

/// Each kind holds windows that the devices serve in different ways.
enum class MedianKind { common, small, medium, large, volume };

struct MedianShape {
  int rank;
  std::int64_t width;
  std::int64_t height = 1;
  std::int64_t depth = 1;

  MedianOptions options() const {
    MedianOptions options{.width = width};
    if (rank >= 2) options.height = height;
    if (rank == 3) options.depth = depth;
    return options;
  }
  /// The reference sorts each window anew.
  std::int64_t checked_pixels() const {
    return std::clamp<std::int64_t>(60'000 / (width * height * depth), 40, 3000);
  }
};

MedianShape any_median_shape(MedianKind kind, Random& random) {
  const auto square = [](std::int64_t side) { return MedianShape{2, side, side}; };
  switch (kind) {
    case MedianKind::common:
      return square(random.any({3, 3, 5, 5, 7}));
    case MedianKind::small:
      return random.any<MedianShape>({square(random.any({1, 2, 4, 6, 9})),
                                      {1, random.integer(1, 9)},
                                      {2, 1, random.integer(2, 9)},
                                      {2, random.integer(1, 7), random.integer(1, 7)}});
    case MedianKind::medium:
      return random.any<MedianShape>({square(random.any({11, 15, 16, 31})),
                                      {1, random.integer(30, 300)},
                                      {2, random.integer(1, 40), random.integer(12, 40)}});
    case MedianKind::large:
      return random.any<MedianShape>({square(random.integer(50, 70)),
                                      {1, random.integer(3000, 4000)},
                                      {2, random.integer(90, 150), random.integer(30, 40)}});
    default:
      return random.any<MedianShape>(
          {{3, 3, 3, 3},
           {3, 1, 1, random.integer(2, 9)},
           {3, random.integer(1, 5), random.integer(1, 5), random.integer(1, 5)},
           {3, random.integer(5, 9), random.integer(5, 9), random.integer(5, 16)}});
  }
}

/// One path a row, since a GPU builds a kernel for each.
Case median_case(const Input& source, const Pipeline& pipeline, const MedianShape& shape,
                 Row& row) {
  return {.source = source,
          .pipeline = pipeline,
          .pixels = shape.checked_pixels(),
          .fast_paths = !row.one_in(6)};
}

Type any_median_type(int size, Random& random) {
  if (size == 1) return random.any({Type::uint8, Type::uint8, Type::int8});
  if (size == 2) return random.any({Type::uint16, Type::int16, Type::float16, Type::bfloat16});
  return random.any({Type::float32, Type::float32, Type::int32});
}

MATRIX(MedianWindows) {
  using enum MedianKind;
  const MedianShape shape =
      any_median_shape(row.among({common, small, medium, large, volume}), row);
  const Type type = any_median_type(row.among({1, 2, 4}), row);
  const std::int64_t channels = row.among({1, 3, row.any({2, 4, 5})});
  const bool planar = row.among({false, true});
  Input source = any_source(row, sometimes_normalised(type, row), channels, planar, shape.rank);
  if (row.among({false, true})) source.content = noise_with({0, -0.0, 1, 2}, 2);
  MedianOptions options = shape.options();
  options.border = row.any(borders);
  options.fill = any_fill(source.description, row);
  return median_case(source, Pipeline().median(options), shape, row);
}

MATRIX(MedianRules) {
  using enum MedianKind;
  const MedianShape shape = any_median_shape(
      row.among({row.any({common, small}), row.any({medium, volume}), large}), row);
  const char rule = row.among({'n', 'i', 't'});
  const int size = row.among({1, 2, 4});
  const bool has_nans = size > 1 && (rule == 'n' || row.one_in(3));
  const Type type = !has_nans   ? any_median_type(size, row)
                    : size == 2 ? row.any({Type::float16, Type::bfloat16})
                                : Type::float32;
  Input source =
      any_source(row, type, row.among({1, row.any({2, 3, 5})}), row.one_in(3), shape.rank);
  MedianOptions options = shape.options();
  options.border = row.among({Border::constant, row.any(borders)});
  if (rule == 'i' || row.one_in(4)) options.ignore = has_nans && row.one_in(2) ? NAN : 0;
  if (rule == 't' || row.one_in(4)) options.threshold = row.any({0.0, 40.0, 99.5, 20000.0, 1e9});

  // Holes are dense enough to empty a small window, and NaNs rare enough to spare some large ones.
  const auto samples = static_cast<int>(shape.width * shape.height * shape.depth);
  const Content holes =
      noise_with({options.ignore.value_or(0), -options.ignore.value_or(0)}, row.any({1, 2, 2, 10}));
  source.content = [=](Type stored, const Position& at, Random& random) -> double {
    if (has_nans && random.one_in(2 * samples + 5)) return random.any({NAN, -NAN, INFINITY});
    return random.one_in(6) ? noise(stored, at, random) : holes(stored, at, random);
  };
  return median_case(source, Pipeline().median(options), shape, row);
}

MATRIX(RankFilters) {
  using enum MedianKind;
  MedianShape shape =
      any_median_shape(row.among({row.any({common, small}), medium, large, volume}), row);
  const char step = row.among({'<', '>', '%'});
  const Type type = any_median_type(row.among({1, 2, 4}), row);
  const char footprint = row.among({' ', 'd', 'a'});
  Input source = any_source(row, sometimes_normalised(type, row), row.any({1, 1, 3, 4, 5}),
                            row.one_in(3), shape.rank);
  if (footprint == 'd') shape = {shape.rank, shape.width | 1, shape.height | 1, shape.depth | 1};
  RankOptions options = shape.options();
  if (footprint == 'd') options.footprint = "disk";
  if (footprint == 'a') {
    const std::vector lengths{shape.depth, shape.height, shape.width};
    std::vector<double> flags(shape.depth * shape.height * shape.width);
    for (double& flag : flags) flag = row.one_in(3) ? 0 : 1;
    flags[row.integer(0, std::ssize(flags) - 1)] = 1;
    options = {.footprint = Array({lengths.end() - shape.rank, lengths.end()}, flags)};
  }
  options.border = row.any(borders);
  options.fill = any_fill(source.description, row);
  if (row.one_in(5)) options.ignore = 0;
  if (row.one_in(5) && source.description.format.encoding == Encoding::plain)
    options.threshold = 40;
  if (options.ignore) source.content = noise_with({0, -0.0, 1}, row.any({1, 3}));
  if (type == Type::float32 && row.one_in(3)) source.content = noise_with({NAN, -0.0, 0}, 300);
  const Pipeline start;
  const double q = row.any({0.0, 10.0, 33.3, 75.0, 99.0, 100.0});
  return median_case(source,
                     step == '<'   ? start.minimum(options)
                     : step == '>' ? start.maximum(options)
                                   : start.percentile(q, options),
                     shape, row);
}

MATRIX(MedianFused) {
  using enum MedianKind;
  const MedianShape shape = any_median_shape(row.among({common, row.any({medium, large})}), row);
  MedianOptions options{.width = shape.width, .height = shape.height, .border = row.any(borders)};
  const int steps = row.among({0, 1, 2, 3, 4, 5});
  const Format format = steps == 5 ? Format(Yuv::parse(row.any({"nv12", "yuyv"}), "bt709"))
                                   : row.any({"bgr8", "rgba8unorm", "rgb16", "r8"});
  const Input source = any_source(row, format, 0, row.one_in(4));
  const Extent& extent = source.description.extent;
  const CropOptions crop{row.integer(1, extent.width), row.integer(1, extent.height)};
  const Pipeline median = Pipeline().median(options);
  const std::array pipelines{
      median.normalize({.mean = 0.5, .scale = 0.25}).convert("float16").layout("chw"),
      Pipeline().convert("gray").append(median),
      Pipeline().normalize({.scale = -2}).append(median).convert("bgra"),
      row.one_in(2) ? Pipeline().crop(crop).append(median) : median.crop(crop),
      median.undistort(barrel_camera(extent.width, extent.height)),
      median.letterbox({.width = extent.width + 5, .height = extent.height})};
  Case fused = median_case(source, pipelines[steps], shape, row);
  fused.pixels = std::min<std::int64_t>(fused.pixels, 500);
  return fused;
}

MATRIX(MedianUnevenRows) {
  const int size = row.among({1, 2});
  const std::int64_t channels = row.among({1, 3});
  Input source = any_source(row, any_median_type(size, row), channels, row.one_in(3));
  Extent& extent = source.description.extent;
  extent.width = row.integer(1030, 1100) / size;
  extent.height = row.integer(17, 20);
  extent.batch = 1;
  const Pipeline median = Pipeline().median({.size = row.any({3, 4}), .border = row.any(borders)});
  const CropOptions crop{extent.width - row.integer(1, 40), extent.height};
  return {.source = source,
          .pipeline = row.among({false, true}) ? median.crop(crop) : median,
          .pixels = extent.width * extent.height,
          .fast_paths = true};
}

MATRIX(MedianHistograms) {
  const MedianShape shape = row.among<MedianShape>(
      {{2, row.integer(20, 50), row.integer(25, 50)}, {3, row.integer(3, 9), 24, 7}});
  MedianOptions options = shape.options();
  options.border = row.any(borders);
  if (row.one_in(3)) options.threshold = 30;
  Input source =
      any_source(row, any_median_type(1, row), row.any({1, 2, 5}), row.one_in(2), shape.rank);
  // Medians fall on both sides of the ignored value.
  if (row.among({false, true})) options.ignore = 100;
  source.content = [](Type, const Position& at, Random& random) {
    return static_cast<double>(random.integer(96, 102) + at.texel[1] / 2 % 3);
  };
  return {.source = source,
          .pipeline = Pipeline().median(options),
          .pixels = 2 * shape.checked_pixels(),
          .fast_paths = true};
}

DEVICE_TEST(Median, CoversImagesOfManyTiles) {
  const bool is_cpu = device.kind() == Device::Kind::cpu;
  for (const auto& [type, side, channels] : {std::tuple{Type::uint8, 3, 1},
                                             {Type::float32, 3, 1},
                                             {Type::uint16, 5, 3},
                                             {Type::uint8, 15, 1}}) {
    const Extent extent{.width = 4800 / size_of(type) / channels,
                        .height = is_cpu && side == 15 ? 400 : 140,
                        .channels = channels};
    // Some tiles of floats are plain, and others hold a NaN or a negative zero.
    const Content content = type == Type::float32 ? noise_with({NAN, -0.0}, 60'000) : noise;
    check({.source = {describe(type, "hwc", extent), content},
           .pipeline = Pipeline().median({.size = side}),
           .pixels = 150'000 / side / side,
           .fast_paths = true},
          device);
    check({.source = {describe(type, "hwc", extent), content},
           .pipeline = Pipeline().minimum({.size = side}),
           .pixels = 150'000 / side / side,
           .fast_paths = true},
          device);
  }
}

// Each has a network of its own, or without vectors a stand-in.
[[maybe_unused]] const bool squares_added = for_each_device([](const Device& device) {
  if (device.kind() != Device::Kind::cpu) return;
  add_test(device, "Median", "TakesEverySmallSquare", [device] {
    for (const Type type : {Type::uint8, Type::uint16, Type::float32}) {
      for (std::int64_t side = 2; side <= 18; ++side) {
        check_each_instruction_set({.source = {describe(type, "hw", {.width = 21, .height = 9})},
                                    .pipeline = Pipeline().median({.size = side}),
                                    .pixels = 60,
                                    .fast_paths = true},
                                   device);
      }
    }
  });
});

DEVICE_TEST(Recipes, MedianKeepsAFlatImageFlat) {
  const bool is_cpu = device.kind() == Device::Kind::cpu;
  for (std::int64_t width = 1; width <= 35; ++width) {
    for (std::int64_t height = 1 + (is_cpu ? 0 : width % 17); height <= 35;
         height += is_cpu ? 1 : 17) {
      const Input flat = holding(Type::uint8, "hw", {.width = width, .height = height}, {200});
      ASSERT_THAT(result_of({flat, Pipeline().median()}, device), testing::Each(200))
          << width << " x " << height;
    }
  }
}

DEVICE_TEST(Median, TakesSixteenBitsInLargeWindows) {
  for (const std::int64_t channels : {1, 5}) {
    const Input ramp{describe(Type::uint16, "hwc", {.width = 7, .height = 7, .channels = channels}),
                     [](Type, const Position& at, Random&) {
                       return 1000.0 * static_cast<double>(7 * at.texel[1] + at.texel[0]);
                     }};
    const std::vector<double> result = result_of({ramp, Pipeline().median({.size = 7})}, device);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      EXPECT_EQ(result[channel], 3000);
      EXPECT_EQ(result[24 * channels + channel], 24000);
    }
  }
}

DEVICE_TEST(Median, KeepsARampUnderAHugeWindow) {
  if (depth(device) == Depth::smoke) GTEST_SKIP() << "too slow for a simulator";
  const Input ramp{
      describe(Type::uint16, "hw", {.width = 600, .height = 600}),
      [](Type, const Position& at, Random&) { return static_cast<double>(at.texel[0]); }};
  const Pipeline pipeline = Pipeline().median({.size = 513});
  const std::vector<double> result = result_of({ramp, pipeline}, device);
  for (std::size_t i = 0; i < result.size(); ++i) ASSERT_EQ(result[i], i % 600) << i;
  EXPECT_LT(pipeline.compile(ramp.description, device).workspace_bytes(), 100 << 20);
}

DEVICE_TEST(Median, SpreadsOrIgnoresNans) {
  const auto expect = [&](const MedianOptions& options, std::vector<double> expected) {
    std::vector<double> values{1, 9, NAN, 3, 5, 7};
    for (int turn = 0; turn < 2; ++turn) {
      const Case c{holding(Type::float32, "w", {.width = 6}, values), Pipeline().median(options)};
      EXPECT_THAT(result_of(c, device),
                  testing::Pointwise(testing::NanSensitiveDoubleEq(), expected));
      std::ranges::reverse(values);
      std::ranges::reverse(expected);
    }
  };
  expect({}, {1, NAN, NAN, NAN, 5, 7});
  expect({.ignore = NAN}, {1, 9, 9, 5, 5, 7});
}

DEVICE_TEST(Median, TakesAWindowLargerThanTheImage) {
  const Input source = holding(Type::float32, "w", {.width = 3}, {1, 5, 9});
  EXPECT_THAT(result_of({source, Pipeline().median({.size = 9})}, device),
              testing::ElementsAre(1, 5, 9));
  EXPECT_THAT(result_of({source, Pipeline().median({.size = 9, .border = Border::mirror})}, device),
              testing::Each(5));
}

DEVICE_TEST(Median, SortsNegativeZeroBelowZero) {
  // Wide enough for the CPU to read it in place.
  check({.source = {describe(Type::float32, "hw", {.width = 96, .height = 20}),
                    noise_with({0.0, -0.0, 1e-45, -1e-45}, 1)},
         .pipeline = Pipeline().median(),
         .fast_paths = true},
        device);
}

// The CPU compares floats in place until it meets a NaN, which may lie just outside a tile.
TEST(Median, FindsALoneNanInAnyColumn) {
  for (const auto& [width, height, channels] : {std::tuple{3, 3, 1}, {4, 4, 1}, {7, 1, 4}}) {
    for (std::int64_t x = 0; x < 66; ++x) {
      const Content content = [x](Type, const Position& at, Random& random) -> double {
        return at.texel[0] == x && at.texel[1] == 3 + x % 10 ? NAN : random.real(1, 2);
      };
      const Extent extent{.width = 66, .height = 16, .channels = channels};
      check({.source = {describe(Type::float32, "hwc", extent), content},
             .pipeline = Pipeline().median({.width = width, .height = height}),
             .fast_paths = true},
            Device::open("cpu"));
    }
  }
}

TEST(Median, RefusesAWindowPastTheLimitAtOnce) {
  const auto image = describe(Type::uint8, "hw", {.width = 8, .height = 8});
  const auto volume = describe(Type::uint8, "dhw", {.width = 8, .height = 8, .depth = 8});
  const auto compile = [](std::int64_t size, const TextureDescription& source) {
    return [=] { Pipeline().median({.size = size}).compile(source); };
  };
  const auto is_refused =
      testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("1048576"));
  EXPECT_NO_THROW(compile(1024, image)());
  EXPECT_NO_THROW(compile(101, volume)());
  EXPECT_THAT(compile(1025, image), is_refused);
  EXPECT_THAT(compile(102, volume), is_refused);
  EXPECT_THAT(compile(std::int64_t{1} << 22, volume), is_refused);
}

DEVICE_TEST(Median, FillsAHoleWhateverTheThreshold) {
  for (const Type type : {Type::uint16, Type::float32}) {
    const Input line = holding(type, "w", {.width = 5}, {10, 20, 0, 40, 500});
    EXPECT_THAT(result_of({line, Pipeline().median({.ignore = 0, .threshold = 1e5})}, device),
                testing::ElementsAre(10, 20, 40, 40, 500));
  }
}

}  // namespace
}  // namespace texloom::test

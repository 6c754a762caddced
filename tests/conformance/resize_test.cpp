// upsample, resize and letterbox, and lists of frames and of boxes.

#include <gmock/gmock.h>

#include "support/choices.h"

namespace texloom::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

/// Often the same, half or double; else from an eighth to three times.
std::int64_t any_new_length(std::int64_t length, Random& random) {
  const double factor =
      random.any({1.0, 0.5, 2.0, random.real(0.12, 1), random.real(0.12, 1), random.real(1, 3)});
  return std::max<std::int64_t>(1, std::llround(factor * static_cast<double>(length)));
}

ResizeOptions any_new_size(const TextureDescription& source, Random& random) {
  ResizeOptions options{.width = any_new_length(source.extent.width, random)};
  if (source.layout.has('h')) options.height = any_new_length(source.extent.height, random);
  if (source.layout.has('d')) options.depth = any_new_length(source.extent.depth, random);
  return options;
}

std::vector<double> resize_line(Type type, const std::vector<double>& values,
                                const ResizeOptions& options, const Device& device) {
  return result_of(
      {holding(type, "w", {.width = std::ssize(values)}, values), Pipeline().resize(options)},
      device);
}

MATRIX(Upsample) {
  const Type type = row.among({Type::uint8, Type::float16, Type::float32, Type::float64});
  const std::int64_t channels = row.among({1, 3, 4, 5, 64});
  const char* layout = row.among({"nhwc", "nchw", "slices4", "ncdhw"});
  const Extent extent{.width = row.any({1, 7, 16, 20, 33}),
                      .height = row.integer(1, 6),
                      .depth = 2,
                      .channels = channels,
                      .batch = row.any({1, 3})};
  return {.source = {describe(type, layout, extent), random_bits},
          .pipeline = Pipeline().upsample({.factor = row.among({2, 3})}),
          .pixels = 30000 / channels};
}

/// Long rows of packed pixels, with every alignment.
MATRIX(UpsampleRows) {
  const Format format = row.among({Format("r8"), Format("rgb8"), Format("rgb16")});
  const Extent extent{.width = row.integer(65, 110), .height = 3, .depth = 2, .batch = 2};
  return {.source = {describe(format, row.any({"nhwc", "ndhwc", "wc"}), extent), random_bits},
          .pipeline = Pipeline().upsample({.factor = row.any({2, 3})}),
          .output = row.among({Placement::pitched, Placement::unaligned}),
          .pixels = 10000,
          .fast_paths = true};
}

MATRIX(Resize) {
  const Filter filter = row.among(resize_filters);
  const Type type = row.among(common_types);
  const int rank = row.among({1, 2, 3});
  const Input source = any_source(row, sometimes_normalised(type, row), row.any({1, 2, 3, 4, 5}),
                                  row.one_in(3), rank);
  ResizeOptions options = any_new_size(source.description, row);
  options.filter = filter;
  options.align = row.among({Align::center, Align::corners, Align::origin});
  if (row.among({false, true}) && filter != Filter::nearest && filter != Filter::area)
    options.antialias = true;
  if (filter == Filter::cubic && row.one_in(3)) options.cubic_a = -1;
  return {.source = source,
          .pipeline = Pipeline().resize(options),
          .unbiased = true,
          .pixels = rank == 3 ? 300 : 2000};
}

/// The class of inputs that the integer paths serve.
MATRIX(ResizeBytes) {
  const char* format = row.among({"r8", "rgb8", "rgba8"});
  const Filter filter = row.among({Filter::linear, Filter::cubic, Filter::area});
  const double scale = row.among({0.11, 0.5, 1.7});
  const Extent extent{.width = 4 * row.integer(40, 100) + row.one_in(3),
                      .height = row.integer(40, 130),
                      .batch = row.any({1, 2})};
  ResizeOptions options{.scale = scale, .filter = filter};
  if (row.among({false, true}) && filter != Filter::area) options.antialias = true;
  Pipeline pipeline = Pipeline().resize(options);
  if (row.one_in(3)) pipeline = pipeline.normalize({.scale = 1 / 255.0}).layout("chw");
  return {.source = {describe(format, "nhwc", extent)},
          .pipeline = pipeline,
          .unbiased = true,
          .pixels = 3000};
}

MATRIX(ResizeLike) {
  using enum Filter;
  const auto [like, filter] = row.among<std::pair<Like, Filter>>({{Like::opencv, nearest},
                                                                  {Like::opencv, linear},
                                                                  {Like::opencv, cubic},
                                                                  {Like::opencv, area},
                                                                  {Like::torch, nearest},
                                                                  {Like::torch, linear},
                                                                  {Like::torch, cubic},
                                                                  {Like::pillow, nearest},
                                                                  {Like::pillow, linear},
                                                                  {Like::pillow, cubic},
                                                                  {Like::pillow, lanczos3}});
  const Input source =
      any_source(row, row.any({Type::uint8, Type::uint8, Type::float32}), row.any({1, 3}));
  ResizeOptions options = any_new_size(source.description, row);
  options.filter = filter;
  options.like = like;
  if (like == Like::torch && filter != nearest) options.antialias = row.one_in(2);
  if (filter == area) {
    options.width = std::min(*options.width, source.description.extent.width);
    options.height = std::min(*options.height, source.description.extent.height);
  }
  return {source, Pipeline().resize(options).normalize({.scale = 0.5})};
}

MATRIX(Letterbox) {
  const Filter filter = row.among(resize_filters);
  const Input source = any_source(row, row.any({"r8", "rgb8", "rgba8unorm", "rg16", "rgb32float"}),
                                  0, row.one_in(4));
  LetterboxOptions options{
      .width = row.integer(1, 140), .height = row.integer(1, 40), .filter = filter};
  if (row.among({false, true})) options.fill = any_fill(source.description, row);
  if (filter != Filter::nearest && filter != Filter::area) options.antialias = row.one_in(2);
  options.anchor = row.any({Anchor::center, Anchor::start});
  return {.source = source, .pipeline = Pipeline().letterbox(options), .pixels = 3000};
}

MATRIX(FramesOfSeveralSizes) {
  const Pipeline pipelines[] = {
      Pipeline().letterbox({.width = 48, .height = 40}),
      Pipeline().resize({.width = 35, .height = 9, .filter = Filter::nearest}),
      Pipeline()
          .resize({.shorter = 24, .like = Like::pillow})
          .crop({21, 20})
          .normalize({.mean = 0.4, .scale = 1 / 255.0})
          .layout("chw"),
      Pipeline().resize({.width = 20, .height = 12, .filter = Filter::cubic, .antialias = true}),
      Pipeline().crop({17, 11}).convert("float16")};
  const Format format = row.among({Format("rgb8"), Format("r32float")});
  const auto frame = [&] {
    return Input{
        describe(format, "hwc", {.width = row.integer(17, 140), .height = row.integer(11, 70)}),
        noise, any_placement(row)};
  };
  return {.source = frame(),
          .pipeline = row.among(pipelines),
          .more_frames = {frame(), frame(), frame()}};
}

// The longer list is more than one launch takes on any GPU.
DEVICE_TEST(Resize, TakesLongListsOfFrames) {
  for (const int count : {100, 400}) {
    const auto frame = [](int index) {
      return Input{describe("rgb8", "hwc", {.width = 3 + index % 7, .height = 2 + index % 5})};
    };
    Case c{.source = frame(0),
           .pipeline = Pipeline().letterbox({.width = 4, .height = 3}),
           .fast_paths = true};
    for (int index = 1; index < count; ++index) c.more_frames.push_back(frame(index));
    check(c, device);
  }
}

/// Bytes that a step has widened may not be blended with the weights of 8-bit data.
MATRIX(WidenedBytes) {
  const Format format = row.any<Format>({"r8", "rgb8", "rgba8", Yuv::parse("nv12", "bt601")});
  const Extent extent{.width = 2 * row.integer(60, 90),
                      .height = 2 * row.integer(30, 40),
                      .channels = 3,
                      .batch = 2};
  const Pipeline start;
  const Pipeline widened[] = {start.convert("float32"), start.normalize({.mean = 100, .std = 60})};
  const Pipeline filters[] = {start.resize({.width = 23, .height = 9, .antialias = true}),
                              start.resize({.width = 141, .height = 53}),
                              start.warp({{1, 0, 0.3125}, {0, 1, 0.40625}})};
  return {{describe(format, "nhwc", extent)}, row.among(widened).append(row.among(filters))};
}

MATRIX(AlphaLikePillow) {
  const Input source = any_source(row, row.any<Format>({"rgba8", "bgra8unorm"}), 4, row.one_in(3));
  const Filter filter = row.any({Filter::linear, Filter::cubic, Filter::lanczos3});
  const Pipeline pipelines[] = {
      Pipeline().resize({.width = 7, .height = 5, .filter = filter, .like = Like::pillow}),
      Pipeline().resize({.width = 150, .filter = filter, .like = Like::pillow}),
      Pipeline().letterbox({.width = 40, .height = 40, .filter = filter, .like = Like::pillow})};
  return {source, row.among(pipelines)};
}

MATRIX(BoxesOfOneFrame) {
  const Pipeline pipelines[] = {
      Pipeline().resize({.width = 33,
                         .height = 20,
                         .align = row.any({Align::center, Align::corners, Align::origin})}),
      Pipeline().resize({.width = 16, .height = 16}).normalize({.scale = 1 / 255.0}).layout("chw"),
      Pipeline().resize({.width = 9, .height = 14, .filter = row.any(resize_filters)}),
      Pipeline().letterbox({.width = 24, .height = 24, .antialias = row.one_in(2)}),
      Pipeline().resize({.shorter = 12, .like = Like::pillow}).crop({12, 12})};
  const Format format = row.any<Format>({"r8", "rgb8", "rgb32float", Yuv::parse("nv12", "bt601")});
  const Extent extent{.width = row.integer(30, 140), .height = row.integer(20, 70), .channels = 3};
  const std::int64_t reach = row.among({0, 25});
  std::vector<double> edges;
  for (std::int64_t box = row.integer(1, 9); box > 0; --box) {
    const double left = row.real(-reach, extent.width - 3);
    const double top = row.real(-reach, extent.height - 3);
    edges.insert(edges.end(), {left, top, row.real(left + 2, extent.width + reach),
                               row.real(top + 2, extent.height + reach)});
  }
  const Type type = row.any({Type::float32, Type::float32, Type::int32});
  if (type == Type::float32 && row.one_in(2))
    edges[row.integer(0, std::ssize(edges) - 1)] = row.any({std::nan(""), HUGE_VAL, -HUGE_VAL});
  return {.source = {describe(format, "hwc", extent)},
          .pipeline = row.among(pipelines),
          .boxes = holding(type, "wc", {.width = std::ssize(edges) / 4, .channels = 4}, edges),
          .pixels = 1500};
}

DEVICE_TEST(Resize, NearestFollowsTheAlignment) {
  const std::vector<double> line = {10, 20, 30, 40, 50, 60, 70};
  ResizeOptions options{.width = 3, .filter = Filter::nearest};
  EXPECT_THAT(resize_line(Type::float32, line, options, device), ElementsAre(20, 40, 60));
  options.align = Align::origin;
  EXPECT_THAT(resize_line(Type::float32, line, options, device), ElementsAre(10, 30, 50));
}

DEVICE_TEST(Resize, LinearClampsAtTheEdges) {
  EXPECT_THAT(resize_line(Type::uint8, {0, 80}, {.width = 4}, device), ElementsAre(0, 20, 60, 80));
}

DEVICE_TEST(Resize, OnlyAntialiasSeesEveryTexel) {
  const std::vector<double> line = {0, 0, 0, 240, 0, 0, 0, 0};
  EXPECT_THAT(resize_line(Type::float32, line, {.width = 2, .antialias = true}, device),
              ElementsAre(DoubleNear(42.857143, 1e-4), DoubleNear(25.714286, 1e-4)));
  EXPECT_THAT(resize_line(Type::float32, line, {.width = 2}, device), ElementsAre(0, 0));
}

DEVICE_TEST(Resize, ShrinksAndGrowsByLargeFactors) {
  const Input wide{describe("rgb8", "hwc", {.width = 3001, .height = 203}), noise,
                   Placement::pitched};
  for (const Filter filter : {Filter::lanczos3, Filter::area}) {
    ResizeOptions options{.width = 3, .height = 2, .filter = filter};
    if (filter != Filter::area) options.antialias = true;
    check({.source = wide, .pipeline = Pipeline().resize(options), .pixels = 2, .fast_paths = true},
          device);
  }
  check({.source = {describe("rgb8", "hwc", {.width = 3, .height = 2})},
         .pipeline = Pipeline().resize({.width = 3001, .height = 70}),
         .fast_paths = true},
        device);
}

DEVICE_TEST(Resize, WeightsColoursByAlphaLikePillow) {
  const auto halved = [&](const Format& format) {
    const Input pair =
        holding(format, "hwc", {.width = 2, .channels = 4}, {200, 100, 50, 255, 0, 0, 0, 0});
    return result_of({pair, Pipeline().resize({.width = 1, .like = Like::pillow})}, device);
  };
  EXPECT_THAT(halved("rgba8"), ElementsAre(199, 99, 49, 128));
  EXPECT_THAT(halved(Type::uint8), ElementsAre(100, 50, 25, 128));
}

DEVICE_TEST(Boxes, GiveFillIfNotFiniteAndOnePixelIfInverted) {
  const auto cut = [&](const Pipeline& pipeline) {
    const std::vector<double> edges = {0, 0, 2, 1, std::nan(""), 0, 2, 1, 0, 0, 2, HUGE_VAL,
                                       2, 0, 0, 1};
    return result_of({.source = holding("r8", "hw", {.width = 3}, {10, 20, 30}),
                      .pipeline = pipeline,
                      .boxes = holding(Type::float32, "wc", {.width = 4, .channels = 4}, edges)},
                     device);
  };
  EXPECT_THAT(cut(Pipeline().resize({.width = 2, .height = 1})),
              ElementsAre(10, 20, 0, 0, 0, 0, 30, 30));
  EXPECT_THAT(cut(Pipeline().letterbox({.width = 2, .height = 1, .fill = 9})),
              ElementsAre(10, 20, 9, 9, 9, 9, 30, 9));
}

}  // namespace
}  // namespace texloom::test

// Numbers that come with a run, that each image has of its own, and Programs for any size.

#include <gmock/gmock.h>

#include <cmath>

#include "support/choices.h"

namespace texloom::test {
namespace {

Input numbers(const Array& array, Type type = Type::float32) {
  constexpr std::array layouts = {"w", "wc", "hwc"};
  const auto description =
      TextureDescription::from_shape(type, layouts.at(array.shape().size() - 1), array.shape());
  return {description, listed(array.values(), description.extent)};
}

/// `make()` for each of `count`, along a new first axis.
template <class Make>
Array stacked(std::int64_t count, const Make& make) {
  std::vector<std::int64_t> shape;
  std::vector<double> values;
  for (std::int64_t i = 0; i < count; ++i) {
    const Array entry = make();
    shape = entry.shape();
    for (const double value : entry.values()) values.push_back(static_cast<float>(value));
  }
  shape.insert(shape.begin(), count);
  return {shape, values};
}

/// The array itself, or a Parameter that the case gives it for.
Array supplied(const char* name, const Array& array, bool as_parameter, Case& c, Random& random,
               Type type = Type::float32) {
  if (!as_parameter) return array;
  c.arrays[name] = numbers(array, type);
  c.arrays[name].placement = random.any({Placement::dense, Placement::sparse, Placement::reversed});
  return Parameter(name);
}

enum class Frames { one, batch, list, batch_with_layers, list_with_layers };
constexpr std::array all_frames = {Frames::one, Frames::batch, Frames::list,
                                   Frames::batch_with_layers, Frames::list_with_layers};

/// Sets the case's frames and layers. Returns how many images the output has.
std::int64_t set_frames(Case& c, Frames frames, const Format& format, Row& row) {
  const bool is_list = frames == Frames::list || frames == Frames::list_with_layers;
  const auto frame = [&] {
    const Extent extent{2 * row.integer(8, 40), 2 * row.integer(6, 20), 1, 1, 3};
    return Input{describe(format, is_list || frames == Frames::one ? "hwc" : "nhwc", extent)};
  };
  c.source = frame();
  if (is_list) c.more_frames = {frame(), frame()};
  c.any_size = row.one_in(3);
  if (frames < Frames::batch_with_layers) return 3;
  c.layers = numbers(Array({5}, {2, 0, 2, 1, 0}), row.any({Type::int32, Type::int64, Type::uint8}));
  return 5;
}

Format any_format(Row& row) {
  return row.any({Format("rgb8"), Format("r8"), Format("rgba16"), Format("rg32float"),
                  Format(Yuv::parse("nv12", "bt601"))});
}

Array any_box(const Extent& frame, Random& random) {
  const double left = random.real(-8, frame.width);
  const double top = random.real(-8, frame.height);
  return Array({4}, {left, top, left + random.real(0, 70), top + random.real(0, 40)});
}

Array any_rotation(Random& random) {
  const double a = random.real(-0.2, 0.2);
  const double b = random.real(-0.2, 0.2);
  return {{std::cos(a) * std::cos(b), -std::sin(a), std::cos(a) * std::sin(b)},
          {std::sin(a) * std::cos(b), std::cos(a), std::sin(a) * std::sin(b)},
          {-std::sin(b), 0, std::cos(b)}};
}

Array any_flags(std::int64_t count, Random& random) {
  return stacked(count, [&] { return Array(random.integer(0, 1)); });
}

MATRIX(MatrixForEachImage) {
  Case c;
  const std::int64_t count = set_frames(c, row.among(all_frames), any_format(row), row);
  const bool as_parameter = row.among({true, false});
  const Filter filter = row.among(sampler_filters);
  const bool perspective = row.one_in(2);
  const Array matrices =
      stacked(count, [&] { return any_warp(c.source.description.extent, 2, perspective, row); });
  const Type type = row.any({Type::float32, Type::float64});
  c.pipeline = Pipeline().warp(
      supplied("m", matrices, as_parameter, c, row, type),
      {.width = 37, .height = 18, .filter = filter, .border = row.any(borders), .fill = 9});
  if (row.one_in(2)) c.pipeline = c.pipeline.flip({.x = any_flags(count, row)});
  if (row.one_in(2)) c.pipeline = c.pipeline.resize({.width = 20, .height = 9, .filter = filter});
  return c;
}

MATRIX(AntialiasedWarp) {
  Case c;
  const std::int64_t count = set_frames(c, row.any(all_frames), any_format(row), row);
  const Filter filter = row.among(sampler_filters);
  const bool perspective = row.among({false, true});
  const Array matrices = stacked(count, [&] {
    std::vector m = {row.real(0.5, 4), row.real(-1, 1),  row.real(-3, 9),
                     row.real(-1, 1),  row.real(0.5, 3), row.real(-3, 9)};
    if (perspective) m.insert(m.end(), {row.real(-0.01, 0.01), row.real(-0.01, 0.01), 1});
    return Array({perspective ? 3 : 2, 3}, m);
  });
  c.pipeline = Pipeline().warp(
      supplied("m", matrices, row.one_in(2), c, row),
      {.width = 13, .height = 9, .filter = filter, .border = row.any(borders), .antialias = true});
  if (row.one_in(2)) c.pipeline = c.pipeline.crop({.width = 9, .height = 8}).flip({.y = true});
  return c;
}

MATRIX(BoxesOfManyFrames) {
  Case c;
  const std::int64_t count = set_frames(c, row.among(all_frames), any_format(row), row);
  c.boxes = numbers(stacked(count, [&] { return any_box(c.source.description.extent, row); }));
  const Pipeline start;
  const Filter filter = row.any(resize_filters);
  const Pipeline resize = start.resize({.width = 21, .height = 17});
  c.pipeline = row.among(
      {resize, start.resize({.width = 9, .height = 6, .filter = filter, .antialias = true}),
       start.resize({.width = 18, .height = 10, .filter = filter}),
       start.resize({.width = 12, .height = 7, .filter = Filter::cubic, .like = Like::pillow}),
       start.letterbox({.width = 24, .height = 16}), start.median().append(resize),
       start.flip({.x = any_flags(count, row)}).append(resize)});
  return c;
}

MATRIX(BoxesAfterALens) {
  Case c;
  const Frames frames = row.among({Frames::one, Frames::batch, Frames::batch_with_layers});
  const std::int64_t count = set_frames(c, frames, any_format(row), row);
  const Extent& extent = c.source.description.extent;
  c.boxes = numbers(stacked(count, [&] { return any_box(extent, row); }));
  std::vector<Camera> cameras;
  for (std::int64_t left = row.one_in(2) ? extent.batch : 1; left > 0; --left) {
    cameras.emplace_back(any_lens(extent, row));
  }
  const Pipeline lens = Pipeline().undistort(cameras);
  c.pipeline = row.among({lens.resize({.width = 21, .height = 17}),
                          lens.letterbox({.width = 24, .height = 16}),
                          lens.resize({.width = 9, .height = 6, .antialias = true})});
  return c;
}

MATRIX(TurnedView) {
  Case c;
  set_frames(c, row.among({Frames::one, Frames::batch}), any_format(row), row);
  const Camera camera(any_lens(c.source.description.extent, row, row.any(lens_models)));
  const bool as_parameter = row.among({true, false});
  const Array rotation =
      row.among({true, false}) ? stacked(3, [&] { return any_rotation(row); }) : any_rotation(row);
  UndistortOptions options{.rotation =
                               supplied("r", rotation, as_parameter, c, row, Type::float64)};
  const Extent& extent = c.source.description.extent;
  const double right = extent.width - 1.0;
  const double bottom = extent.height - 1.0;
  const std::vector<Pixel> corners{{0, 0}, {right, 0}, {0, bottom}, {right, bottom}};
  const bool can_be_framed = std::ranges::count(camera.unproject(corners).valid, 0) == 0;
  if (camera.calibration().model == "radtan" && can_be_framed) options.alpha = 0.5;
  c.pipeline = Pipeline().undistort(camera, options);
  return c;
}

MATRIX(Flips) {
  const int rank = row.among({1, 2, 3});
  const std::int64_t channels = row.any({1, 3, 4, 6});
  const int before = row.among({0, 1, 2, 3});
  const Type type = before > 0 ? row.any(common_types)
                               : row.any({Type::uint8, Type::int16, Type::float32, Type::int64});
  Case c{any_source(row, type, channels, row.one_in(2), rank)};
  const Extent& extent = c.source.description.extent;
  const auto flags = [&](const char* name, int axis) -> Flags {
    const std::int64_t kind = axis < rank ? row.integer(0, 4) : 0;
    if (kind < 2) return kind == 1;
    if (kind == 2) c.parameters[name] = static_cast<double>(row.integer(0, 1));
    if (kind == 2) return Parameter(name);
    return supplied(name, any_flags(extent.batch, row), kind == 3, c, row,
                    row.any({Type::boolean, Type::int64, Type::float32}));
  };
  const Pipeline start;
  c.pipeline =
      std::array{start, start.median(), start.resize({.width = 41}), start.upsample()}[before].flip(
          {flags("fx", 0), flags("fy", 1), flags("fz", 2)});
  if (before == 0) return c;
  c.pipeline =
      c.pipeline.append(row.any({start, start.map("c + x - 2 * y"), start.flip({.x = true}),
                                 start.crop({.width = 1, .height = 1, .x = 0, .y = 0})}));
  return c;
}

MATRIX(MapNumbersForEachImage) {
  const std::int64_t channels = row.among({1, 3, 6});
  Case c{any_source(row, row.any(common_types), channels, row.one_in(2))};
  const std::int64_t batch = c.source.description.extent.batch;
  const auto row_of = [&] { return stacked(channels, [&] { return Array(row.integer(-4, 9)); }); };
  const Array gains = row.among({stacked(batch, [&] { return Array(row.integer(-4, 9)); }),
                                 stacked(batch, row_of), stacked(1, row_of)});
  const Type type = row.any({Type::float32, Type::float16, Type::int8, Type::float64});
  const bool as_parameter = row.among({true, false});
  c.parameters["lift"] = 2.5;
  c.any_size = row.one_in(3);
  c.pipeline = Pipeline().map(
      "c * gain + offset", {},
      {{"gain", supplied("g", gains, as_parameter, c, row, type)}, {"offset", Parameter("lift")}});
  if (row.one_in(2)) c.pipeline = c.pipeline.resize({.width = 9, .height = 5});
  return c;
}

MATRIX(ResizeOfAnySize) {
  const Filter filter = row.among(resize_filters);
  const Type type = row.among({Type::uint8, Type::float32});
  const int rank = row.any({1, 2, 2, 2, 3});
  Case c{any_source(row, type, row.any({1, 3, 4, 5}), row.one_in(4), rank)};
  ResizeOptions options{.width = row.integer(1, 90), .filter = filter};
  if (rank > 1) options.height = row.integer(1, 40);
  if (rank > 2) options.depth = row.integer(1, 5);
  const int way = row.among({0, 1, 2});
  if (way == 2 && filter != Filter::area) {
    options.like = Like::pillow;
  } else {
    options.antialias = way > 0;
    options.align = row.any({Align::center, Align::corners, Align::origin});
  }
  c.pipeline = Pipeline().resize(options);
  c.any_size = true;
  return c;
}

DEVICE_TEST(Layers, OutOfRangeAreRefusedOnTheHostAndGiveFillOnADevice) {
  const Input batch{describe("rgb8", "nhwc", {.width = 20, .height = 12, .batch = 2})};
  const Input layers = numbers(Array({4}, {1, -1, 2, 3e9}), Type::int64);
  const Array matrices = stacked(4, [] { return Array{{1, 0, 0.5}, {0, 1, 2}}; });
  const Input boxes = numbers(stacked(4, [] { return Array({4}, {1, 2, 9, 9}); }));
  for (Case c : {Case{.pipeline = Pipeline().warp(matrices, {.fill = 7})},
                 Case{.pipeline = Pipeline().resize({.width = 5, .height = 4}), .boxes = boxes}}) {
    c.source = batch;
    c.layers = layers;
    c.numbers_on_device = true;
    if (device != Device()) check(c, device);
    c.numbers_on_device = false;
    EXPECT_THAT([&] { result_of(c, device); },
                testing::ThrowsMessage<std::invalid_argument>(
                    testing::HasSubstr("the source has 2 images, got layer -1 at index 1")));
  }
}

DEVICE_TEST(Matrices, ThatAreNotFiniteGiveFill) {
  const Case c{
      .source = {describe("rgb8", "hwc", {20, 12})},
      .pipeline = Pipeline().warp(Parameter("m"), {.border = Border::clamp, .fill = 7}),
      .arrays = {{"m", numbers(Array({2, 2, 3}, {NAN, 0, 0, 0, 1, 0, 1, 0, INFINITY, 0, 1, 0}))}},
      .numbers_on_device = true};
  EXPECT_THAT(result_of(c, device), testing::Each(7));
}

DEVICE_TEST(Pillow, HasTheSameBytesForAnySize) {
  Random random(5);
  for (const Filter filter : {Filter::linear, Filter::cubic, Filter::lanczos3}) {
    for (const std::int64_t width : {16, 97, 700}) {
      Case c{{describe("rgb8", "hwc", {512, 131})},
             Pipeline().resize({.width = width,
                                .height = random.integer(20, 150),
                                .filter = filter,
                                .like = Like::pillow})};
      const std::vector<double> expected = result_of(c, Device());
      c.any_size = true;
      for (const bool fast_paths : {true, false}) {
        c.fast_paths = fast_paths;
        EXPECT_TRUE(result_of(c, device) == expected) << c.pipeline.to_string();
      }
    }
  }
}

DEVICE_TEST(MixedSizes, RunInPartsThatWasteLittleMemory) {
  Case c{.source = {describe("r8", "hw", {1500, 1000})},
         .pipeline = Pipeline()
                         .median()
                         .map("c * k", {}, {{"k", Array({9}, {1, 2, 3, 4, 5, 6, 7, 8, 9})}})
                         .resize({.width = 8, .height = 8})};
  for (int i = 0; i < 8; ++i) c.more_frames.push_back({describe("r8", "hw", {20 + i, 30})});
  for (const bool any_size : {false, true}) {
    c.any_size = any_size;
    c.fast_paths = true;
    check(c, device);
  }
}

}  // namespace
}  // namespace texloom::test

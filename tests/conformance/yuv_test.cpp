#include <gmock/gmock.h>

#include "support/choices.h"

namespace texloom::test {
namespace {

using testing::ElementsAre;

/// The first pixel of a 2x2 frame given as one array of bytes.
std::vector<double> first_pixel(const Yuv& yuv, const Extent& extent,
                                const std::vector<double>& stored, const Device& device) {
  const Input input =
      holding(Format(yuv).type, extent.channels == 1 ? "hw" : "hwc", extent, stored);
  Memory memory(input.description);
  memory.fill(input.content);
  const TextureView frame = TextureView::yuv(yuv, {&memory.host(), 1});
  const Program program = Pipeline().compile(frame.description(), device);
  const Memory output(program.output_description());
  program.run_from_host(frame, output.host());
  std::vector<double> values = output.values();
  values.resize(3);
  return values;
}

constexpr std::array packings = {"nv12",        "nv21",        "i420",        "p010",
                                 "yuyv",        "uyvy",        "yuv422p",     "yuv444p",
                                 "yuv420p10le", "yuv422p10le", "yuv444p10le", "yuv420p12le",
                                 "yuv422p12le", "yuv444p12le"};
constexpr std::array sitings = {"nearest", "center", "left", "topleft"};

Yuv any_yuv(Row& row, const char* packing, const char* chroma) {
  return Yuv::parse(packing, row.any({"bt601", "bt709", "bt2020"}), row.any({"limited", "full"}),
                    chroma);
}

/// A planar format of 10 or 12 bits has no more than those.
Input any_frame(Row& row, const Yuv& yuv) {
  Input source = any_source(row, yuv, 3);
  const std::string name = Format(yuv).name();
  if (!name.ends_with("le")) return source;
  source.content = [top = name.ends_with("12le") ? 4095 : 1023](Type, const Position&,
                                                                Random& random) {
    return static_cast<double>(random.integer(0, top));
  };
  return source;
}

void make_even(Input& source) {
  Extent& extent = source.description.extent;
  extent.width += extent.width % 2;
  extent.height += extent.height % 2;
}

MATRIX(YuvFrames) {
  const char* packing = row.among(packings);
  const Input source = any_frame(row, any_yuv(row, packing, row.among_in_full(sitings)));
  const Pipeline undistort = Pipeline().undistort(Camera(any_lens(source.description.extent, row)));
  const Pipeline pipelines[] = {
      row.one_in(2) ? Pipeline().convert("bgra") : Pipeline().normalize().layout("chw"),
      row.one_in(3) ? undistort
                    : undistort.letterbox({.width = 64, .height = 40})
                          .normalize({.scale = 1 / 255.0})
                          .convert("float16")
                          .layout("chw"),
      row.one_in(3) ? Pipeline().median()
                    : Pipeline().resize({.width = 37, .height = 11, .antialias = row.one_in(2)})};
  return {source, row.among(pipelines)};
}

MATRIX(ToYuv) {
  const char* packing = row.among(packings);
  const Yuv yuv = any_yuv(row, packing, row.among(sitings));
  const Format formats[] = {"rgb8",
                            "bgra8",
                            "rgb8",
                            "r8",
                            "rgb16",
                            "rgba8unorm",
                            "rgb8unorm-srgb",
                            "grbg8",
                            Yuv::parse("nv12", "bt601")};
  const Format format = row.any(formats);
  Input source = any_source(row, format, 3, row.one_in(5));
  make_even(source);
  const Pipeline pipelines[] = {{},
                                {},
                                Pipeline().letterbox({.width = 40, .height = 18}),
                                Pipeline().map("c * 0.5 + x").convert("uint8"),
                                Pipeline().flip({.x = true})};
  return {source, row.any(pipelines).convert(packing, {yuv.matrix, yuv.range, yuv.chroma})};
}

MATRIX(YuvToYuv) {
  const char* packing = row.any(packings);
  Input source = any_frame(row, any_yuv(row, packing, row.among(sitings)));
  make_even(source);
  const Extent& extent = source.description.extent;
  const Numbers fill = row.one_in(3) ? Numbers(0) : Numbers({200, 30, 90});
  const Pipeline start;
  const Camera lens(any_lens(extent, row));
  const std::int64_t shift = row.integer(0, 2);
  const Pipeline larger = start.pad({.width = extent.width + 4,
                                     .height = extent.height + 8,
                                     .border = row.any(borders),
                                     .fill = fill,
                                     .anchor = Anchor::center});
  const Pipeline pipelines[] = {
      start,
      start.undistort(
          lens, {.filter = row.any(sampler_filters), .border = row.any(borders), .fill = fill}),
      start.undistort(lens).flip({.y = row.one_in(2)}).letterbox({.width = 64, .height = 40}),
      start.resize({.width = 38,
                    .height = 12,
                    .filter = row.any(resize_filters),
                    .antialias = row.one_in(2)}),
      start.letterbox({.width = 48, .height = 48, .fill = fill}),
      larger.crop({.width = extent.width, .height = extent.height, .x = shift, .y = 2}),
      start.warp(any_warp(extent, 2, row.one_in(2), row),
                 {.fill = fill, .antialias = row.one_in(4)}),
      start.flip({.x = true}).upsample()};
  const Pipeline pipeline = row.among(pipelines);
  return {source, pipeline.convert(row.one_in(2) ? packing : row.any(packings))};
}

DEVICE_TEST(Yuv, ListsAndBoxesBecomeOneBatch) {
  const Yuv nv12 = Yuv::parse("nv12", "bt709");
  const Pipeline pipeline =
      Pipeline().resize({.width = 16, .height = 8}).convert("nv12", {.matrix = Yuv::Matrix::bt709});
  for (const Format& format : {Format(nv12), Format("rgb8")}) {
    const Input frame{describe(format, "hwc", {30, 20})};
    for (const std::int64_t width : {12, 13}) {
      check({.source = frame,
             .pipeline = pipeline,
             .more_frames = {{describe(format, "hwc", {width, 26})}}},
            device);
    }
    check({.source = frame,
           .pipeline = pipeline,
           .boxes = holding(Type::float32, "wc", {.width = 2, .channels = 4},
                            {1, 2, 20, 11, NAN, 0, 4, 4})},
          device);
  }
}

DEVICE_TEST(Yuv, ColoursBecomeKnownCodes) {
  const auto codes = [&](const char* packing, Yuv::Range range, const std::vector<double>& rgb) {
    return result_of({holding("rgb8", "hwc", {2, 2}, rgb),
                      Pipeline().convert(packing, {Yuv::Matrix::bt709, range})},
                     device);
  };
  using enum Yuv::Range;
  EXPECT_THAT(codes("nv12", limited, {255, 0, 0}), ElementsAre(63, 63, 63, 63, 102, 240));
  EXPECT_THAT(codes("nv21", full, {0, 0, 255}), ElementsAre(18, 18, 18, 18, 116, 255));
  EXPECT_THAT(codes("uyvy", limited, {255, 0, 0}), ElementsAre(102, 63, 240, 63, 102, 63, 240, 63));
  EXPECT_THAT(codes("yuv420p10le", limited, {0, 255, 0}),
              ElementsAre(691, 691, 691, 691, 167, 105));
  EXPECT_THAT(codes("p010", limited, {255}),
              ElementsAre(940 * 64, 940 * 64, 940 * 64, 940 * 64, 512 * 64, 512 * 64));
}

TEST(YuvView, TheDataOfAFrameIsItsFirstByte) {
  const std::array<std::uint8_t, 6> bytes{};
  for (const char* packing : {"yuyv", "uyvy", "nv21"}) {
    EXPECT_EQ(
        TextureView(bytes.data(), describe(Yuv::parse(packing, "bt601"), "hwc", {2, 1})).data(),
        bytes.data());
  }
}

// The lens's field ends inside the output, so any row of a tile may reach furthest.
DEVICE_TEST(Yuv, ATileHoldsTheTapsOfEveryRow) {
  const Camera lens({.fx = 15.5, .fy = 15.5, .cx = 8, .cy = 14.6, .coefficients = {0, -0.08}});
  for (double cy = 16; cy < 48; cy += 4) {
    const Camera view({.fx = 10.7, .fy = 10.7, .cx = 16, .cy = cy, .width = 32, .height = 64});
    check({.source = {describe(Yuv::parse("nv12", "bt709"), "hwc", {18, 34, 1, 3})},
           .pipeline = Pipeline().undistort(lens, {.target = view}),
           .fast_paths = true},
          device);
  }
}

DEVICE_TEST(Yuv, MatricesAndRangesGiveKnownColours) {
  const auto colour = [&](const char* matrix, const char* range) {
    return first_pixel(Yuv::parse("nv12", matrix, range), {2, 3}, {120, 120, 120, 120, 90, 180},
                       device);
  };
  EXPECT_THAT(colour("bt601", "limited"), ElementsAre(204, 94, 44));
  EXPECT_THAT(colour("bt601", "full"), ElementsAre(193, 96, 53));
  EXPECT_THAT(colour("bt709", "limited"), ElementsAre(214, 101, 41));
  EXPECT_THAT(colour("bt709", "full"), ElementsAre(202, 103, 49));
}

DEVICE_TEST(Yuv, EachPackingHasItsByteOrder) {
  const auto colour = [&](const char* packing, const Extent& extent,
                          const std::vector<double>& bytes) {
    return first_pixel(Yuv::parse(packing, "bt601"), extent, bytes, device);
  };
  const auto orange = ElementsAre(204, 94, 44);
  const Extent pairs{.width = 2, .height = 2, .channels = 2};
  EXPECT_THAT(colour("nv21", {2, 3}, {120, 0, 0, 0, 180, 90}), orange);
  EXPECT_THAT(colour("i420", {2, 3}, {120, 0, 0, 0, 90, 180}), orange);
  EXPECT_THAT(colour("yuyv", pairs, {120, 90, 0, 180}), orange);
  EXPECT_THAT(colour("uyvy", pairs, {90, 120, 180, 0}), orange);
  EXPECT_THAT(colour("p010", {2, 3}, {940 * 64, 0, 0, 0, 512 * 64, 512 * 64}),
              ElementsAre(65535, 65535, 65535));
}

}  // namespace
}  // namespace texloom::test

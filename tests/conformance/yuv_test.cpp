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

MATRIX(YuvFrames) {
  const char* packing = row.among({"nv12", "nv21", "i420", "p010", "yuyv", "uyvy"});
  const char* chroma = row.among({"nearest", "center", "left"});
  const Yuv yuv = Yuv::parse(packing, row.any({"bt601", "bt709", "bt2020"}),
                             row.any({"limited", "full"}), chroma);
  const Input source = any_source(row, yuv, 3);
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

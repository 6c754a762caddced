#include <gmock/gmock.h>

#include "support/choices.h"

namespace texloom::test {
namespace {

MATRIX(RawFrames) {
  const std::string pattern = row.any({"rggb", "grbg", "gbrg", "bggr"});
  const char* demosaic = row.among({"bilinear", "malvar"});
  const char* packing = row.any({"mipi10", "mipi12", "genicam10p", "genicam12p"});
  const Format formats[] = {Format::of_sensor(pattern + "8", "", demosaic),
                            Format::of_sensor(pattern + "16", "", demosaic),
                            Format::of_sensor(pattern + "16", packing, demosaic),
                            Format::of_sensor("r16", packing)};
  const Format format = row.among(formats);
  Case c{any_source(row, format, 3)};
  const Extent& extent = c.source.description.extent;
  const Pipeline start;
  const Pipeline undistort =
      start.undistort(Camera(any_lens(extent, row)), {.border = row.any(borders), .fill = 9});
  const Pipeline part = start.crop({.width = extent.width - 1,
                                    .height = extent.height - 1,
                                    .x = row.integer(0, 1),
                                    .y = row.integer(0, 1)});
  const Pipeline pipelines[] = {
      start,
      part.append(row.one_in(2) ? start.convert("bgra") : start.normalize().layout("chw")),
      row.one_in(2)
          ? undistort
          : part.warp(any_warp(extent, 2, false, row), {.filter = row.any(sampler_filters)}),
      undistort.letterbox({.width = 9, .height = 6})
          .normalize({.scale = 1 / 255.0})
          .convert("float16")
          .layout("chw"),
      start.resize({.width = row.any({37, 300}),
                    .height = 11,
                    .filter = row.any({Filter::linear, Filter::cubic}),
                    .antialias = row.one_in(2)}),
      row.one_in(2) ? start.median() : start.map("c * 2").upsample()};
  c.pipeline = row.among(pipelines);
  if (format.sensor->packed_bits() > 0)
    c.source.placement = row.any({Placement::pitched, Placement::unaligned, Placement::flipped});
  return c;
}

// Four pixels of V4L2's Y10P and Y12P, and of GenICam's Mono10p and Mono12p.
DEVICE_TEST(Sensor, EachPackingHasItsBitOrder) {
  const auto counts = [&](const char* packing, const std::vector<double>& bytes) {
    const TextureDescription frame = describe(Format::of_sensor("r16", packing), "hw", {4, 1});
    return result_of({{frame, listed(bytes, frame.array().extent)}}, device);
  };
  const auto ten = testing::ElementsAre(0x3FF, 0x001, 0x202, 0x154);
  EXPECT_THAT(counts("mipi10", {0xFF, 0x00, 0x80, 0x55, 0b00'10'01'11}), ten);
  EXPECT_THAT(counts("genicam10p", {0xFF, 0b000001'11, 0b0010'0000, 0b00'100000, 0x55}), ten);
  const auto twelve = testing::ElementsAre(0xABC, 0x123, 0x00F, 0xF00);
  EXPECT_THAT(counts("mipi12", {0xAB, 0x12, 0x3C, 0x00, 0xF0, 0x0F}), twelve);
  EXPECT_THAT(counts("genicam12p", {0xBC, 0x3A, 0x12, 0x0F, 0x00, 0xF0}), twelve);
}

DEVICE_TEST(Sensor, APatternNamesItsTopLeftPixels) {
  const auto colour = [&](const char* format) {
    const TextureDescription frame = describe(format, "hwc", {2, 2});
    std::vector<double> values =
        result_of({{frame, listed({10, 20, 40, 80}, frame.array().extent)}}, device);
    values.resize(3);
    return values;
  };
  EXPECT_THAT(colour("rggb8"), testing::ElementsAre(10, 30, 80));
  EXPECT_THAT(colour("bayer_bggr16le"), testing::ElementsAre(80, 30, 10));
  EXPECT_THAT(colour("grbg8"), testing::ElementsAre(20, 10, 40));
  EXPECT_THAT(colour("gbrg16"), testing::ElementsAre(40, 10, 20));
}

}  // namespace
}  // namespace texloom::test

#include <gmock/gmock.h>

#include "support/choices.h"

namespace texloom::test {
namespace {

using testing::ElementsAre;

MATRIX(Pad) {
  const Border border = row.among(borders);
  const int rank = row.among({1, 2, 3});
  const Type type = row.among({Type::uint8, Type::float16, Type::int32, Type::float64});
  const Input source = any_source(row, type, row.any({1, 3, 4, 5}), row.one_in(3), rank);
  PadOptions options{.border = border,
                     .fill = any_fill(source.description, row),
                     .anchor = row.any({Anchor::start, Anchor::center})};
  if (row.one_in(2)) {
    options.multiple = row.any({1, 4, 32});
  } else {
    options.width = source.description.extent.width + row.integer(0, 70);
  }
  return {source, Pipeline().pad(options)};
}

MATRIX(PadAmongSteps) {
  const Input source = any_source(row, row.any({"r8", "rgb8", "rgba8unorm", "r32float"}), 0);
  const Extent& extent = source.description.extent;
  const Pipeline resize = Pipeline().resize({.width = 23, .height = 11});
  const Pipeline before[] = {
      resize,
      Pipeline().resize({.like = Like::pillow, .longer = 30}).normalize({.mean = 3, .std = 2}),
      resize.crop({.width = 9, .height = 8, .anchor = Anchor::floor}),
      resize.flip({.x = true}),
      resize.map("c + x * y"),
      Pipeline().map("c + x * y"),
      Pipeline().letterbox({.width = 20, .height = 21}),
      Pipeline().undistort(Camera(any_lens(extent, row))),
      Pipeline().median()};
  const Pipeline after[] = {Pipeline(), Pipeline().normalize({.mean = 1}).layout("chw"),
                            Pipeline().crop({.width = 15, .height = 14}).flip({.y = true})};
  const PadOptions options{.multiple = 16,
                           .border = row.one_in(4) ? Border::mirror : Border::constant,
                           .fill = any_fill(source.description, row),
                           .anchor = row.any({Anchor::start, Anchor::center})};
  return {source, row.among(before).pad(options).append(row.among(after))};
}

MATRIX(PadToTheLargest) {
  const Pipeline before[] = {Pipeline(), Pipeline().resize({.shorter = 20, .longer = 45}),
                             Pipeline().resize({.scale = 0.7, .multiple = 6})};
  const auto frame = [&] {
    return Input{
        describe("rgb8", "hwc", {.width = row.integer(9, 90), .height = row.integer(9, 40)})};
  };
  PadOptions options{.multiple = 8,
                     .border = row.among({Border::constant, Border::clamp}),
                     .fill = 7,
                     .anchor = row.any({Anchor::start, Anchor::center})};
  const bool has_boxes = row.among({false, true});
  if (has_boxes) options.width = options.height = 48;
  Case c{frame(), row.among(before).pad(options)};
  if (has_boxes) {
    c.boxes = holding(Type::float32, "wc", {2, 1, 1, 4}, {1, 2, 9, 7, -3, 0, 20, 30});
  } else {
    c.more_frames = {frame(), frame()};
  }
  return c;
}

DEVICE_TEST(Pad, BoxesMustFitAndTheirFrameNeedNot) {
  for (const bool on_device : {false, true}) {
    for (const Border border : {Border::constant, Border::clamp}) {
      Case c{.source = {describe("rgb8", "hwc", {78, 60})},
             .pipeline = Pipeline().pad(
                 {.width = 48, .height = 48, .border = border, .anchor = Anchor::center}),
             .boxes = holding(Type::float32, "wc", {2, 1, 1, 4}, {1, 2, 9, 7, 40, 0, 78, 30}),
             .numbers_on_device = on_device};
      check(c, device);
      c.boxes = holding(Type::float32, "wc", {1, 1, 1, 4}, {0, 0, 50, 7});
      EXPECT_THAT([&] { result_of(c, device); },
                  testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("image's 50")));
    }
  }
}

DEVICE_TEST(Pad, EachBorderAndAnchor) {
  const auto padded = [&](Border border, Anchor anchor) {
    const PadOptions options{.width = 6, .border = border, .fill = 9, .anchor = anchor};
    return result_of({holding(Type::uint8, "hw", {3}, {1, 2, 3}), Pipeline().pad(options)}, device);
  };
  EXPECT_THAT(padded(Border::constant, Anchor::start), ElementsAre(1, 2, 3, 9, 9, 9));
  EXPECT_THAT(padded(Border::constant, Anchor::center), ElementsAre(9, 1, 2, 3, 9, 9));
  EXPECT_THAT(padded(Border::mirror101, Anchor::center), ElementsAre(2, 1, 2, 3, 2, 1));
}

}  // namespace
}  // namespace texloom::test

#include <algorithm>
#include <cmath>
#include <limits>

#include "unit/api_textures.h"

namespace texloom::api_test {
namespace {

using Box = std::array<float, 4>;
using testing::DoubleNear;
using testing::Pointwise;

class Boxes : public OnEachDevice {
 protected:
  static constexpr int width = 40;
  static constexpr int height = 30;

  static TextureView list_of(const std::vector<Box>& boxes) {
    return {boxes.data(), shaped("float32", "wc", {std::ssize(boxes), 4})};
  }

  Program compile(const Pipeline& steps, std::int64_t count) const {
    return steps.compile(frame_.description(), GetParam(),
                         {.boxes = shaped("float32", "wc", {count, 4})});
  }

  /// Cuts each box, of whole pixels, by hand, and sends it through the steps on its own.
  Bytes one_by_one(const Pipeline& steps, const std::vector<Box>& boxes) const {
    Bytes all;
    for (const Box& box : boxes) {
      const auto [left, top, right, bottom] = std::array{std::lrint(box[0]), std::lrint(box[1]),
                                                         std::lrint(box[2]), std::lrint(box[3])};
      Bytes cut;
      for (long y = top; y < bottom; ++y) {
        for (long x = left; x < right; ++x) {
          const long pixel =
              std::clamp<long>(y, 0, height - 1) * width + std::clamp<long>(x, 0, width - 1);
          cut.insert(cut.end(), &pixels_[pixel * 3], &pixels_[pixel * 3] + 3);
        }
      }
      const TextureView view(cut.data(), shaped("rgb8", "hwc", {bottom - top, right - left, 3}));
      const Bytes image = output_of(steps.compile(view.description()), view);
      all.insert(all.end(), image.begin(), image.end());
    }
    return all;
  }

  const Bytes pixels_ = random_bytes(std::int64_t{width} * height * 3);
  const TextureView frame_{pixels_.data(), shaped("rgb8", "hwc", {height, width, 3})};
};

MATCHER_P(IsWithinSteps, steps, "") {
  return std::abs(std::get<0>(arg) - std::get<1>(arg)) <= steps;
}

TEST_P(Boxes, MayChangeFromRunToRunAndLiveOnEitherSide) {
  const std::vector<Box> inside = {{3, 4, 30, 20}, {0, 0, 40, 30}, {39, 29, 40, 30}};
  const std::vector<Box> outside = {{-6, -2, 9, 8}, {30, 20, 50, 45}, {90, 3, 99, 9}};
  for (const Filter filter : {Filter::linear, Filter::nearest}) {
    const Pipeline steps = Pipeline().resize({.width = 12, .height = 9, .filter = filter});
    const Program program = compile(steps, 3);
    for (const std::vector<Box>& boxes : {inside, outside}) {
      const Bytes result = output_of(program, frame_, {.boxes = list_of(boxes)});
      EXPECT_THAT(result, Pointwise(IsWithinSteps(1), one_by_one(steps, boxes)));
      const Texture on_device(list_of(boxes).description(), GetParam());
      copy(list_of(boxes), on_device);
      EXPECT_EQ(output_of(program, frame_, {.boxes = on_device}), result);
    }
  }
}

TEST_P(Boxes, AreRoundedToAtLeastOnePixel) {
  const float far = 1e30F;
  const std::vector<Box> given = {
      {2.5, 3.5, 9.4, 9.6}, {7, 7, 7, 7}, {9, 9, 2, 20}, {far, 0, far, 5}};
  const std::vector<Box> meant = {{2, 4, 9, 10}, {7, 7, 8, 8}, {9, 9, 10, 20}, {39, 0, 40, 5}};
  for (const Filter filter : {Filter::linear, Filter::nearest}) {
    const Pipeline steps = Pipeline().resize({.width = 12, .height = 9, .filter = filter});
    EXPECT_THAT(output_of(compile(steps, 4), frame_, {.boxes = list_of(given)}),
                Pointwise(IsWithinSteps(1), one_by_one(steps, meant)));
  }
}

TEST_P(Boxes, MayBeIntegers) {
  const std::array<std::int64_t, 4> box = {-3, 4, 30, 20};
  const TextureView list(box.data(), shaped("int64", "wc", {1, 4}));
  for (const Filter filter : {Filter::linear, Filter::nearest}) {
    const Pipeline steps = Pipeline().resize({.width = 12, .height = 9, .filter = filter});
    const Program program =
        steps.compile(frame_.description(), GetParam(), {.boxes = list.description()});
    EXPECT_THAT(output_of(program, frame_, {.boxes = list}),
                Pointwise(IsWithinSteps(1), one_by_one(steps, {{-3, 4, 30, 20}})));
  }
}

TEST_P(Boxes, NoneGiveAnEmptyBatch) {
  const Program program = compile(Pipeline().letterbox({.width = 8, .height = 6}), 0);
  EXPECT_THAT(program.output_description().shape(), testing::ElementsAre(0, 6, 8, 3));
  EXPECT_THAT(output_of(program, frame_, {.boxes = list_of({})}), testing::IsEmpty());
}

TEST_P(Boxes, CarryPositionsBack) {
  const std::array<double, 4> placement = {0, 2, 8, 6};
  const Program program = compile(Pipeline().letterbox({.width = 8, .height = 8}), 2);
  for (const std::array<double, 4>& box : {std::array{4., 6., 36., 22.}, {-8., 20., 24., 36.}}) {
    EXPECT_THAT(program.to_source_boxes({&placement, 1}, {.box = box})[0],
                Pointwise(DoubleNear(1e-9), box));
  }
  EXPECT_THAT([&] { program.to_source_boxes({&placement, 1}); }, is_refused_with("needs the box"));
}

TEST_P(Boxes, RefuseWhatCannotFormABatch) {
  const Pipeline resize = Pipeline().resize({.width = 8, .height = 8});
  EXPECT_THAT([&] { compile(Pipeline().resize({.width = 8}), 2); },
              is_refused_with("one size whatever the box"));
  EXPECT_THAT([&] { output_of(compile(resize, 2), frame_); }, is_refused_with("[boxes]"));
  EXPECT_THAT(
      [&] {
        resize.compile(frame_.description(), {}, {.boxes = shaped("int32", "wc", {2, 5})});
      },
      is_refused_with("shape (n, 4)"));
  EXPECT_THAT(
      [&] {
        resize.compile(shaped("r8", "nhw", {3, 9, 9}), {},
                       {.boxes = shaped("int32", "wc", {2, 4})});
      },
      is_refused_with("one for each of the 3 images, or a layer"));
}

INSTANTIATE_TEST_SUITE_P(, Boxes, testing::ValuesIn(Device::all()), device_label);

}  // namespace
}  // namespace texloom::api_test

// One Program for many sizes and values, and the Programs that are bound from it.

#include <cmath>
#include <functional>

#include "api/executable.h"
#include "api/staging.h"
#include "gpu/backends.h"
#include "steps/steps.h"
#include "unit/api_textures.h"

namespace texloom::api_test {
namespace {

/// The steps, the frames and the numbers of one run.
struct Draw {
  Pipeline steps;
  std::vector<TextureDescription> frames;
  bool is_list = false;
  std::vector<float> boxes;
};

class AnySize : public OnEachDevice {
 protected:
  std::int64_t integer(std::int64_t least, std::int64_t most) {
    return std::uniform_int_distribution(least, most)(random_);
  }
  double real(double least, double most) {
    return std::uniform_real_distribution(least, most)(random_);
  }
  TextureDescription any_frame() {
    return shaped("rgb8", "hwc", {integer(4, 40), integer(4, 40), 3});
  }

  /// Holds each of 250 runs to a Program of its own on the CPU. Both are within a step of exact.
  void expect_one_plan(std::size_t most_kernels, const std::function<Draw()>& draw) {
    const auto compiled = std::make_shared<detail::Compiled>(detail::Target{GetParam(), true});
    const gpu::MethodLog log;
    for (int run = 0; run < 250; ++run) {
      const Draw drawn = draw();
      detail::Inputs inputs{.sources = drawn.frames, .is_list = drawn.is_list};
      for (const auto& [name, options] : drawn.steps.steps()) {
        inputs.steps.push_back(steps::make_step(name, options));
      }
      RunOptions options;
      CompileOptions fixed;
      if (!drawn.boxes.empty()) {
        fixed.boxes = shaped("float32", "wc", {std::ssize(drawn.boxes) / 4, 4});
        options.boxes = TextureView(drawn.boxes.data(), *fixed.boxes);
        inputs.arguments.push_back({"boxes", *fixed.boxes, options.boxes});
      }
      std::vector<TextureView> frames;
      for (const TextureDescription& frame : drawn.frames)
        frames.emplace_back(pixels_.data(), frame);

      const detail::Executable executable(compiled, inputs);
      Bytes result(static_cast<std::size_t>(executable.output().dense_bytes()));
      const TextureView target(result.data(), executable.output());
      run_staged(executable, executable.call_of(frames, target, options, options.parameters));

      const Program own = drawn.is_list ? drawn.steps.compile(drawn.frames, {}, fixed)
                                        : drawn.steps.compile(drawn.frames[0], {}, fixed);
      const auto is_near = [](int a, int b) { return std::abs(a - b) <= 1; };
      ASSERT_TRUE(std::ranges::equal(result, output_of(own, frames, options), is_near))
          << drawn.steps.to_string() << " on " << drawn.frames[0].to_string();
    }
    EXPECT_EQ(compiled->plans(), 1);
    EXPECT_LE(log.kernels.size(), most_kernels);
  }

  std::mt19937 random_{7};
  const Bytes pixels_ = random_bytes(std::int64_t{40} * 40 * 3);
};

// Outputs with a side below 16 have a kernel of their own, and so have a warp's rows of whole
// words.
TEST_P(AnySize, NewMatricesAndSizesNeedFourKernels) {
  expect_one_plan(4, [&] {
    const Array matrix{{real(0.5, 1.5), real(-0.5, 0.5), real(-5, 5)},
                       {real(-0.5, 0.5), real(0.5, 1.5), real(-5, 5)}};
    return Draw{Pipeline().warp(matrix), {any_frame()}};
  });
}

TEST_P(AnySize, NewSizesOfAResizeNeedTwoKernels) {
  expect_one_plan(2, [&] {
    return Draw{Pipeline().resize({.width = integer(2, 40), .height = integer(2, 40)}),
                {any_frame()}};
  });
}

TEST_P(AnySize, NewListsNeedOneKernel) {
  const Pipeline steps =
      Pipeline().resize({.shorter = 10, .like = Like::pillow}).crop({.width = 8, .height = 8});
  expect_one_plan(1, [&] {
    Draw draw{steps, {}, true};
    for (std::int64_t left = integer(1, 5); left > 0; --left) draw.frames.push_back(any_frame());
    return draw;
  });
}

TEST_P(AnySize, NewBoxCountsNeedOneKernel) {
  const Pipeline steps = Pipeline().letterbox({.width = 9, .height = 7});
  expect_one_plan(1, [&] {
    Draw draw{steps, {any_frame()}};
    for (std::int64_t left = 4 * integer(1, 9); left > 0; --left) {
      draw.boxes.push_back(static_cast<float>(real(-9, 50)));
    }
    return draw;
  });
}

TEST_P(AnySize, RefusesAnotherFormatOrStructure) {
  const Pipeline steps = Pipeline().resize({.width = 8});
  const TextureDescription frame = any_frame();
  const Program program = steps.compile(frame, GetParam(), {.any_size = true});
  EXPECT_THAT(
      [&] {
        program.bind(shaped("rgba8", "hwc", {4, 4, 4}));
      },
      is_refused_with("[source]"));
  EXPECT_THAT([&] { steps.median().bind(program, {&frame, 1}); }, is_refused_with("may differ"));
  EXPECT_THAT([&] { steps.bind(steps.compile(frame), {&frame, 1}); }, is_refused_with("any_size"));
  EXPECT_EQ(
      Pipeline().resize({.width = 5}).bind(program, {&frame, 1}).output_description().extent.width,
      5);
}

INSTANTIATE_TEST_SUITE_P(, AnySize, testing::ValuesIn(Device::all()), device_label);

TEST(Workspace, FollowsThePixelsThatAreRead) {
  const TextureDescription frame = shaped("rgb8", "hwc", {1080, 1920, 3});
  std::vector frames(99, shaped("rgb8", "hwc", {64, 64, 3}));
  frames.insert(frames.begin() + 40, frame);
  const Pipeline shrink = Pipeline().resize({.width = 32, .height = 32, .filter = Filter::cubic});
  EXPECT_LT(Pipeline().median().append(shrink).compile(frames).workspace_bytes(),
            4 * frame.dense_bytes());

  std::vector<std::array<float, 4>> boxes(99, {10, 10, 60, 60});
  boxes.push_back({-100, -100, 30000, 30000});
  const TextureView list(boxes.data(), shaped("float32", "wc", {100, 4}));
  for (const Pipeline& steps : {shrink, Pipeline().letterbox({.width = 64, .height = 64})}) {
    const Program bound =
        steps.compile(frame, {}, {.boxes = list.description()}).bind(frame, {.boxes = list});
    EXPECT_EQ(bound.workspace_bytes(), 0);
    EXPECT_LT(bound.held_bytes(), frame.dense_bytes());
  }
}

}  // namespace
}  // namespace texloom::api_test

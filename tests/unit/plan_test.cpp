// Which steps share a pass, as explain() prints it.

#include <sstream>

#include "unit/api_textures.h"

namespace texloom::api_test {
namespace {

/// Without the methods, which are each back end's own.
std::string plan_text(const Program& program) {
  std::istringstream lines(program.explain());
  std::string text = "\n";
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  method")) text += line + "\n";
  }
  return text;
}

const TextureDescription vga = shaped("bgr8", "hwc", {480, 640, 3});

Camera vga_lens(double k1 = -0.2) {
  return Camera({.fx = 500, .fy = 500, .cx = 319.5, .cy = 239.5, .coefficients = {k1, 0, 0, 0}});
}

Pipeline frame_to_tensor() {
  return Pipeline()
      .undistort(vga_lens())
      .letterbox({.width = 320, .height = 320})
      .convert("rgb")
      .normalize({.scale = 1 / 255.0})
      .convert("float16")
      .layout("chw");
}

TEST(Plan, FrameToTensorIsOneGather) {
  EXPECT_EQ(plan_text(frame_to_tensor().compile(vga)), R"(
pass 0  gather  640x480 -> 320x320  cpu
  load    uint8 x3 packed
  points  letterbox, radtan
  taps    linear, constant border
  ops     affine
  store   float16 x3 planar
)");
}

TEST(Plan, YuvIsDecodedByThePassThatReadsIt) {
  const TextureDescription nv12 = shaped(Yuv::parse("nv12", "bt709"), "nhwc", {4, 480, 640, 3});
  EXPECT_EQ(plan_text(frame_to_tensor().compile(nv12)), R"(
pass 0  gather  4 x 640x480 -> 320x320  cpu
  load    nv12
  points  letterbox, radtan
  taps    linear, constant border
  ops     affine
  store   float16 x3 planar
)");
}

TEST(Plan, StepsThatCancelLeaveACopy) {
  const Pipeline steps = Pipeline()
                             .undistort(vga_lens(0))
                             .convert("rgb")
                             .resize({.width = 640})
                             .normalize({.scale = 255})
                             .normalize({.std = 255})
                             .convert("bgr8");
  EXPECT_EQ(plan_text(steps.compile(vga)), R"(
pass 0  point  640x480 -> 640x480  cpu
  load    uint8 x3 packed
  store   uint8 x3 packed
)");
}

TEST(Plan, AnAntialiasedResizeDoesNotCompose) {
  const Pipeline steps =
      Pipeline().median().undistort(vga_lens()).resize({.scale = 0.5, .antialias = true});
  EXPECT_EQ(plan_text(steps.compile(vga)), R"(
pass 0  stencil  640x480 -> 640x480  cpu
  load    uint8 x3 packed
  taps    median 3x3, clamp border
  store   uint8 x3 packed
pass 1  gather  640x480 -> 640x480  cpu
  load    uint8 x3 packed
  points  radtan
  taps    linear, constant border
  store   uint8 x3 packed
pass 2  separable  640x480 -> 320x240  cpu
  load    uint8 x3 packed
  taps    linear, antialias
  store   uint8 x3 packed
)");
}

TEST(Plan, OnlyWhatIsNotAffineRunsBeforeTheTaps) {
  const ResizeOptions half{.scale = 0.5};
  EXPECT_EQ(plan_text(Pipeline().normalize({.mean = 3}).resize(half).compile(vga)), R"(
pass 0  separable  640x480 -> 320x240  cpu
  load    uint8 x3 packed
  taps    linear
  ops     affine
  store   float32 x3 packed
)");
  EXPECT_EQ(plan_text(Pipeline().map("sqrt(c)").resize(half).compile(vga)), R"(
pass 0  separable  640x480 -> 320x240  cpu
  load    uint8 x3 packed
  decode  map
  taps    linear
  store   float32 x3 packed
)");
}

TEST(Plan, FramesOfSeveralSizesShareAPass) {
  const std::vector frames = {vga, shaped("bgr8", "hwc", {500, 375, 3})};
  const Pipeline steps = Pipeline()
                             .resize({.shorter = 256, .like = Like::pillow})
                             .crop({.width = 224, .height = 224})
                             .normalize({.mean = 0.5, .scale = 1 / 255.0})
                             .layout("chw");
  EXPECT_EQ(plan_text(steps.compile(frames)), R"(
pass 0  separable  2 x mixed sizes -> 224x224  cpu
  load    uint8 x3 packed
  taps    linear, antialias, like pillow
  ops     affine
  store   float32 x3 planar
)");
}

TEST(Plan, TheKernelReadsBoxesForAResize) {
  const Pipeline steps = Pipeline().convert("rgb").resize({.width = 64, .height = 128});
  EXPECT_EQ(plan_text(steps.compile(vga, {}, {.boxes = shaped("float32", "wc", {9, 4})})), R"(
pass 0  separable  9 x 640x480 -> 64x128  cpu
  load    uint8 x3 packed
  points  boxes
  taps    linear
  ops     shuffle
  store   uint8 x3 packed
)");
}

TEST(Plan, TwoImagesServeAnyNumberOfPasses) {
  const auto workspace_for = [](int passes) {
    Pipeline steps;
    for (int i = 0; i < passes; ++i) steps = steps.warp({{1, 0, 0.5}, {0, 1, 0}});
    return steps.compile(vga).workspace_bytes();
  };
  EXPECT_EQ(workspace_for(1), 0);
  EXPECT_EQ(workspace_for(2), vga.dense_bytes());
  EXPECT_EQ(workspace_for(3), 2 * vga.dense_bytes());
  EXPECT_EQ(workspace_for(9), 2 * vga.dense_bytes());
}

TEST(Plan, RefusesAResizeThatNoMemoryHoldsUnlessItIsCropped) {
  const TextureDescription source{Type::uint8, "hw", {.width = 4, .height = 4}};
  const auto zoom = [](std::int64_t width, std::int64_t height, Filter filter) {
    return Pipeline().resize({.width = width, .height = height, .filter = filter});
  };
  EXPECT_THAT([&] { zoom(1 << 24, 1 << 24, Filter::lanczos3).compile(source, Device()); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("2^40 pixels")));
  const Pipeline cropped = zoom(1 << 21, 1 << 20, Filter::nearest).crop({.width = 8, .height = 8});
  EXPECT_EQ(cropped.compile(source, Device()).output_description().extent.width, 8);
}

}  // namespace
}  // namespace texloom::api_test

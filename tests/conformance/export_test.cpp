// The pipelines that people export most. With TEXLOOM_TEST_EXPORT they run without the library.

#include <bit>
#include <nlohmann/json.hpp>

#include "support/choices.h"
#include "support/exported.h"

namespace texloom::test {
namespace {

std::vector<std::pair<std::string, Case>> exported_pipelines() {
  const auto frame = [](const Format& format) {
    return Input{describe(format, "hwc", {.width = 67, .height = 45})};
  };
  const auto features = [](std::int64_t channels, std::int64_t batch) {
    const Extent extent{.width = 13, .height = 9, .channels = channels, .batch = batch};
    return Input{describe(Type::float16, "slices4", extent), random_bits};
  };
  const Input volume{describe("rgba32float", "dhwc", {.width = 9, .height = 5, .depth = 4})};
  const Input points{
      describe(Type::int32, "hwc", {.width = 11, .height = 10, .channels = 3}),
      [](Type, const Position&, Random& random) { return std::floor(random.real(-1, 6)); }};
  const Camera lens(
      {.fx = 60, .fy = 61, .cx = 33, .cy = 21, .coefficients = {-0.25, 0.06, 0.001, -0.002}});
  const Pipeline start;
  const Pipeline to_tensor = start.undistort(lens)
                                 .letterbox({.width = 32, .height = 32})
                                 .convert("rgb")
                                 .normalize({.scale = 1 / 255.0})
                                 .convert("float16")
                                 .layout("chw");
  const Pipeline mean = start.normalize({.mean = 128, .scale = 255}).convert("rgba16float");
  const Pipeline passes =
      start.median().map("c * gain + lift", {{"gain", 2}, {"lift", 1}}).resize({.width = 20});
  return {
      {"UpsampleOneImage", {features(3, 1), start.upsample()}},
      {"UpsampleSlices", {features(5, 3), start.upsample()}},
      {"SubtractMean", {frame("bgra8unorm"), mean}},
      {"FetchVolume", {.source = volume, .pipeline = start.fetch(), .points = points}},
      {"Median", {frame("r8unorm"), start.median()}},
      {"Undistort", {frame("r8unorm"), start.undistort(lens)}},
      {"FrameToTensor", {frame("bgr8"), to_tensor}},
      {"YuvToTensor", {frame(Yuv::parse("nv12", "bt709")), to_tensor}},
      {"TwoPassesWithParameters",
       {.source = frame("rgba8"), .pipeline = passes, .parameters = {{"lift", -7}}}},
  };
}

Camera camera_with(double focal, double k1) {
  return Camera(
      {.fx = focal, .fy = 61, .cx = 33, .cy = 21, .coefficients = {k1, 0.06, 0.001, -0.002}});
}

void takes_the_callers_lens() {
  if (!runs_texture_exports()) GTEST_SKIP() << "for the texture form";
  Memory frame(describe("rgba8unorm", "hwc", {.width = 67, .height = 45}));
  frame.fill(noise);
  Export kernels = Pipeline()
                       .undistort(camera_with(60, -0.25))
                       .compile(frame.host().description())
                       .export_kernels(export_under_test());
  nlohmann::json manifest = nlohmann::json::parse(kernels.manifest);
  nlohmann::json& launch = manifest["launches"][0];
  const nlohmann::json lens = launch["lens"];
  launch["entry"] = lens["entry"];
  launch["arguments"] = lens["words"];
  for (const auto& [member, value] : {std::pair("fx", 52.0F), {"view_fx", 52.0F}, {"k1", 0.1F}}) {
    const auto place =
        std::find(lens["members"].begin(), lens["members"].end(), member) - lens["members"].begin();
    launch["arguments"].at(place) = std::bit_cast<std::uint32_t>(value);
  }
  kernels.manifest = manifest.dump();
  const Memory output(frame.host().description());
  run_export(kernels, {&frame.host(), 1}, output.host(), {});
  EXPECT_EQ(faults(Pipeline().undistort(camera_with(52, 0.1)), frame.host(), output), "");
}

/// A kernel that takes the lens on the left half of the frame, and the sampler on the right.
void serves_a_kernel_of_ones_own() {
  if (!runs_texture_exports()) GTEST_SKIP() << "for the function form";
  const std::string language = export_under_test().language;
  Memory frame(describe("r32float", "hw", {.width = 64, .height = 48}));
  frame.fill(noise);
  const TextureDescription& source = frame.host().description();
  const Pipeline undistort = Pipeline().undistort(camera_with(60, -0.25));
  const Program sampler = Pipeline().sample().compile(
      source, {}, {.points = describe(Type::float32, "wc", {1, 1, 1, 2})});
  const std::string pixel =
      "x < 32 ? flat(source, x, y, flat_lens) : between(source, (float)x - 0.5f, (float)y)";
  const std::map<std::string, std::string> own = {
      {"cuda",
       "extern \"C\" __global__ void texloom(cudaTextureObject_t source, cudaSurfaceObject_t "
       "target) {\n"
       "  const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;\n"
       "  surf2Dwrite((" +
           pixel + ").x, target, 4 * x, y);\n}\n"},
      {"opencl",
       "kernel void texloom(read_only image2d_t source, write_only image2d_t target) {\n"
       "  const int x = get_global_id(0), y = get_global_id(1);\n"
       "  write_imagef(target, (int2)(x, y), " +
           pixel + ");\n}\n"},
      {"metal",
       "kernel void texloom(texture2d<float, access::read> source [[texture(0)]],\n"
       "    texture2d<float, access::write> target [[texture(1)]], uint3 id "
       "[[thread_position_in_grid]]) {\n"
       "  const int x = id.x, y = id.y;\n  target.write(" +
           pixel + ", uint2(x, y));\n}\n"}};
  const Export kernels{
      undistort.compile(source).export_kernels({language, "function", "flat"}).source +
          sampler.export_kernels({language, "function", "between"}).source + own.at(language),
      Pipeline().compile(source).export_kernels(export_under_test()).manifest};
  const Memory output(source);
  run_export(kernels, {&frame.host(), 1}, output.host(), {});

  const auto half_is = [&](std::int64_t x, const Pipeline& steps) {
    const Pipeline crop = Pipeline().crop({32, 48, x, 0});
    const Memory half(describe("r32float", "hw", {.width = 32, .height = 48}));
    crop.compile(source).run(output.host(), half.host());
    EXPECT_EQ(faults(steps.append(crop), frame.host(), half), "");
  };
  half_is(0, undistort);
  half_is(32, Pipeline().warp({{1, 0, -0.5}, {0, 1, 0}}));
}

[[maybe_unused]] const bool exported_added = for_each_device([](const Device& device) {
  if (!runs_exports()) return;
  for (const auto& [name, c] : exported_pipelines()) {
    add_test(device, "Exported", name, [c = c, device] {
      check(c, device);
      // Only the stand-in for Metal sees an access outside a texture.
      if (setting("TEXLOOM_TEST_EXPORT") != "metal-texture") return;
      CompileOptions options;
      if (c.points) options.points = c.points->description;
      const Program program = c.pipeline.compile(c.source.description, device, options);
      Random random(base_seed());
      for (int round = 0; round < 2; ++round) {
        EXPECT_NO_THROW(run_on_textures_of_any_size(program, random));
      }
    });
  }
  add_test(device, "Exported", "TakesTheCallersLens", takes_the_callers_lens);
  add_test(device, "Exported", "ServesAKernelOfOnesOwn", serves_a_kernel_of_ones_own);
  // Two images of 7 channels and one of 16 are the same four slices.
  add_test(device, "Exported", "AnyNumberOfSlices", [] {
    if (!runs_texture_exports()) GTEST_SKIP() << "for the texture form";
    const auto features = [](std::int64_t side, std::int64_t channels, std::int64_t batch) {
      return describe(Type::float16, "slices4", {side, side, 1, channels, batch});
    };
    const Pipeline upsample = Pipeline().upsample();
    Memory source(features(3, 16, 1));
    source.fill(noise);
    const Memory output(features(6, 16, 1));
    run_export(upsample.compile(features(3, 7, 2)), {&source.host(), 1}, output.host(), {});
    EXPECT_EQ(faults(upsample, source.host(), output), "");
  });
  add_test(device, "Exported", "Boxes", [] {
    Memory frame(describe("rgb8", "hwc", {.width = 40, .height = 30}));
    frame.fill(noise);
    const std::array<float, 8> edges = {0, 0, 40, 30, 3, 4, 30, 20};
    const TextureView boxes(edges.data(), describe(Type::float32, "wc", {2, 1, 1, 4}));
    const Pipeline resize = Pipeline().resize({.width = 12, .height = 9});
    const Program program =
        resize.compile(frame.host().description(), {}, {.boxes = boxes.description()});
    const Memory output(program.output_description());
    run_export(program, {&frame.host(), 1}, output.host(), {.boxes = boxes});

    const Pipeline alone[] = {resize, Pipeline().crop({27, 16, 3, 4}).append(resize)};
    for (int box = 0; box < 2; ++box) {
      const Memory image(describe("rgb8", "hwc", {.width = 12, .height = 9}));
      const auto* first = static_cast<const char*>(output.host().data());
      copy({first + box * output.host().strides().image, image.host().description()}, image.host());
      EXPECT_EQ(faults(alone[box], frame.host(), image), "");
    }
  });
});

}  // namespace
}  // namespace texloom::test

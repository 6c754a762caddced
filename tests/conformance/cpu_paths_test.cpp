// Each fast path of the CPU, on frames large enough to reach it. A case is held to the reference
// with and without the fast paths, and must take the path that it is meant for.

#include <cmath>
#include <numbers>

#include "support/choices.h"
#include "support/random.h"

namespace texloom::test {
namespace {

/// Longer than a run of results, and no multiple of a vector.
constexpr Extent frame{.width = 301, .height = 43, .batch = 2};
constexpr Extent even_frame{.width = 302, .height = 42, .batch = 2};

struct PathCase {
  std::string method;
  Format format;
  Layout layout;
  Pipeline pipeline;
  Extent extent = frame;
};

Pipeline lens(double k1, Border border = Border::constant, Filter filter = Filter::linear) {
  const Camera camera({.fx = 260, .fy = 260, .cx = 149, .cy = 23, .coefficients = {k1, 0.05}});
  return Pipeline().undistort(camera, {.filter = filter, .border = border, .fill = 7});
}

Pipeline turn(double degrees, Filter filter = Filter::linear) {
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  return Pipeline().warp({{cosine, -sine, 150 - 150 * cosine + 21 * sine},
                          {sine, cosine, 21.25 - 150 * sine - 21 * cosine}},
                         {.filter = filter});
}

Pipeline resized(int width, int height, Filter filter = Filter::linear) {
  return Pipeline().resize({.width = width, .height = height, .filter = filter});
}

using PathCases = std::vector<std::pair<std::string, PathCase>>;

Pipeline scaled() { return Pipeline().normalize({.mean = {0.5, 0.4, 0.3}, .scale = 1 / 255.0}); }
Pipeline part() { return Pipeline().crop({.width = 70, .height = 9, .x = 6, .y = 3}); }

PathCase decoded(const char* format, const Pipeline& pipeline,
                 const char* method = "direct decode") {
  return {method, Yuv::parse(format, "bt601"), "nhwc", pipeline, even_frame};
}

PathCases point_and_gather_cases() {
  const Pipeline start;
  const Yuv nv12 = Yuv::parse("nv12", "bt709");
  const auto encoded = [&](const char* format, const char* to) {
    return PathCase{"direct encode", format, "nhwc",
                    start.convert(to, {.matrix = Yuv::Matrix::bt601}), even_frame};
  };
  return {
      {"SwapColours", {"direct copy", "rgb8", "nhwc", start.convert("bgr")}},
      {"AddAlpha", {"direct copy", "rgb8", "nhwc", start.convert("bgra")}},
      {"DropAlpha", {"direct copy", "bgra8", "nhwc", start.convert("rgb")}},
      {"ToHalfPlanes",
       {"direct affine", "rgb8", "nhwc", scaled().convert("float16").layout("chw")}},
      {"ToFloatPlanes",
       {"direct affine", "bgra8", "nhwc", start.convert("rgb").append(scaled()).layout("chw")}},
      {"Grey", {"direct grey", "rgb8", "nhwc", start.convert("gray")}},
      {"GreyCrop",
       {"direct grey", "bgra8", "nhwc", start.crop({.width = 99, .height = 9}).convert("gray")}},
      {"FromYuv", {"yuv rows", nv12, "nhwc", start.convert("bgr")}},
      {"FromSwappedYuv", {"yuv rows", Yuv::parse("nv21", "bt601"), "nhwc", start.convert("rgb")}},
      {"DecodePairs", decoded("nv12", start.convert("rgb"))},
      {"DecodeSwappedPairs", decoded("nv21", start.convert("bgra"))},
      {"DecodePlanes", decoded("i420", start.convert("bgr"))},
      {"DecodePlanesCrop", decoded("i420", part().convert("rgba"))},
      {"DecodePacked", decoded("yuyv", start.convert("rgba"))},
      {"DecodePackedCrop", decoded("uyvy", part().convert("rgb"))},
      {"WindowsGrey", {"8-bit windows", "r8", "nhw", lens(-0.28)}},
      {"WindowsPlanar", {"8-bit windows", "rgb8", "nchw", lens(0.1)}},
      {"WindowsTwo", {"8-bit windows", "rg8", "nhwc", lens(0.1, Border::mirror)}},
      {"WindowsThree", {"8-bit windows", "rgb8", "nhwc", lens(0.3)}},
      {"WindowsFour", {"8-bit windows", "rgba8", "nhwc", lens(0.01, Border::clamp)}},
      {"TurnGrey", {"8-bit pixels", "r8", "nhw", turn(20)}},
      {"TurnThree", {"8-bit pixels", "rgb8", "nhwc", turn(3)}},
      {"TurnFour", {"8-bit pixels", "rgba8", "nhwc", turn(180)}},
      {"TurnNearest", {"texel moves", "rgb16", "nhwc", turn(10, Filter::nearest)}},
      {"TurnWide", {"straight rows", "r16", "nhw", turn(-4)}},
      {"TurnFloats", {"straight rows", "rgb32float", "nhwc", turn(7)}},
      {"TurnCubic", {"straight rows", "rgb8", "nchw", turn(184, Filter::cubic)}},
      {"LensNearest", {"texel moves", "r8", "nhw", lens(0.3, Border::repeat, Filter::nearest)}},
      {"LensWide", {"tap sums, coordinate table", "rgb16", "nhwc", lens(0.3)}},
      {"LensCubic", {"tap sums", "r32float", "nhw", lens(-0.28, Border::clamp, Filter::cubic)}},
      {"LensYuv", {"decoded first, then 8-bit windows", nv12, "nhwc", lens(0.3)}},
      {"LensYuvSparse", {"yuv taps", nv12, "nhwc", lens(0.3).append(resized(99, 14))}},
      {"LensBayer",
       {"decoded first", Format::of_sensor("bggr16", "", "malvar"), "nhwc", lens(0.3)}},
      {"DemosaicBytes", {"direct decode", "rggb8", "nhwc", start.convert("rgb")}},
      {"DemosaicCrop",
       {"direct decode", "gbrg8", "nhwc",
        start.crop({.width = 171, .height = 9, .x = 5, .y = 3}).convert("bgra")}},
      {"EncodePairs", encoded("rgb8", "nv12")},
      {"EncodeSwappedPairs", encoded("bgra8", "nv21")},
      {"EncodePlanes", encoded("bgr8", "i420")},
      {"EncodeFullRows", encoded("rgba8", "yuvj422p")},
  };
}

PathCases resize_cases() {
  const Pipeline start;
  const Pipeline shrink = start.resize({.width = 24, .height = 5, .antialias = true});
  const auto halved = [](Format format, Layout layout, const Pipeline& then = {}) {
    return PathCase{"means of squares", format, layout, resized(151, 21).append(then), even_frame};
  };
  const auto quartered = [](Format format) {
    return PathCase{"means of squares",
                    format,
                    "nhwc",
                    resized(75, 10, Filter::area),
                    {.width = 300, .height = 40}};
  };
  const auto smoothed = [&](int width, int height, Filter filter = Filter::linear) {
    return start.resize({.width = width, .height = height, .filter = filter, .antialias = true});
  };
  return {
      {"HalveGrey", halved("r8", "nhw")},
      {"HalvePlanar", halved("rgb8", "nchw")},
      {"HalveTwo", halved("rg8", "nhwc")},
      {"HalveThree", halved("rgb8", "nhwc")},
      {"HalveFour", halved("rgba8", "nhwc")},
      {"HalveWide", halved("r16", "nhw")},
      {"HalveFloats", halved("rgb32float", "nchw")},
      {"HalveCrop", halved("r8", "nhw", part())},
      {"QuarterGrey", quartered("r8")},
      {"QuarterTwo", quartered("rg8")},
      {"QuarterFour", quartered("rgba8")},
      {"DoubleHalves", {"byte moves", "rg16float", "nchw", start.upsample()}},
      {"Double", {"byte moves", "rgb8", "nhwc", start.upsample()}},
      {"Triple", {"byte moves", "rg16float", "nchw", start.upsample({.factor = 3})}},
      {"ShrinkBayer", {"packed rows", "grbg8", "nhwc", resized(120, 17)}},
      {"Enlarge", {"packed rows", "rgb8", "nhwc", resized(450, 60)}},
      {"EnlargeCubic", {"packed rows", "rgba16", "nhwc", resized(340, 50, Filter::cubic)}},
      {"EnlargeFloats", {"packed rows", "r32float", "nhw", resized(700, 50)}},
      {"Shrink", {"packed rows", "rgb8", "nchw", resized(120, 17)}},
      {"ShrinkFar", {"packed rows", "rgb8", "nhwc", resized(45, 8)}},
      {"ShrinkGreyFar", {"packed rows", "r8", "nhw", resized(40, 8)}},
      {"ShrinkFour", {"packed rows", "rgba8", "nhwc", resized(70, 17)}},
      {"DoubleLinear", {"packed rows", "rg8", "nhwc", resized(602, 86)}},
      {"ShrinkToPlanes",
       {"packed rows", "rgb8", "nhwc", resized(120, 17).append(scaled()).layout("chw")}},
      {"EnlargeToHalfPlanes",
       {"packed rows", "bgra8", "nhwc",
        resized(450, 60).convert("rgb").append(scaled()).convert("float16").layout("chw")}},
      {"PlanesToPlanes",
       {"packed rows", "rgb8", "nchw", resized(450, 60).convert("bgr").append(scaled())}},
      {"ShrinkToGrey", {"packed rows", "rgb8", "nhwc", resized(280, 17).convert("gray")}},
      {"ShrinkFloats", {"packed rows", "rgb32float", "nhwc", resized(120, 17)}},
      {"ShrinkWide", {"packed rows", "r16", "nhw", resized(90, 17)}},
      {"ShrinkWideCubic", {"packed rows", "rg16", "nhwc", resized(250, 30, Filter::cubic)}},
      {"ShrinkArea", {"bands", "rgba8", "nhwc", resized(90, 13, Filter::area)}},
      {"Letterbox", {"packed rows", "rgb8", "nhwc", start.letterbox({.width = 128, .height = 40})}},
      {"ShrinkYuv", decoded("nv12", resized(120, 17), "packed rows")},
      {"ThirdYuv", decoded("nv21", start.crop({.width = 294, .height = 42}).append(resized(98, 14)),
                           "packed rows")},
      {"EnlargeYuv",
       decoded("yuyv", part().append(resized(99, 20, Filter::cubic)).convert("bgra"), "bands")},
      {"LetterboxYuv",
       decoded("i420",
               start.letterbox({.width = 200, .height = 40, .fill = {{1, 2, 3}}}).convert("bgr"),
               "packed rows")},
      {"Antialias", {"bands", "rgb8", "nhwc", shrink}},
      {"AntialiasFar",
       {"bands",
        "rgb8",
        "nhwc",
        start.resize({.width = 24, .height = 4, .filter = Filter::cubic, .antialias = true}),
        {.width = 301, .height = 200}}},
      {"AntialiasHalf", {"bands", "r8", "nhw", smoothed(151, 21), even_frame}},
      {"QuarterThree",
       {"bands", "rgb8", "nhwc", resized(75, 10, Filter::area), {.width = 300, .height = 40}}},
      {"EnlargeLanczos", {"bands", "rg8", "nhwc", resized(450, 70, Filter::lanczos3)}},
      {"AntialiasToPlanes",
       {"bands", "rgb8", "nhwc", smoothed(200, 35).append(scaled()).layout("chw")}},
      {"AntialiasFromPlanes", {"bands", "rgb8", "nchw", smoothed(200, 35).layout("hwc")}},
      {"AntialiasToFloats", {"bands", "rgba8", "nhwc", smoothed(200, 35).convert("float32")}},
      {"AntialiasAsFloats",
       {"bands", "rgb8", "nhwc", start.convert("float32").append(smoothed(90, 20))}},
      {"AntialiasHalves", {"bands", "rgb16float", "nchw", smoothed(90, 20, Filter::cubic)}},
      {"AntialiasFloats", {"bands", "rgb32float", "nhwc", smoothed(100, 14, Filter::cubic)}},
      {"AntialiasYuv", decoded("nv12", smoothed(60, 19), "bands")},
      {"AntialiasVolume",
       {"bands",
        "r8",
        "dhw",
        start.resize({.width = 70, .height = 19, .depth = 3, .antialias = true}),
        {.width = 151, .height = 43, .depth = 7}}},
      {"AntialiasWide", {"bands", "r16", "nhw", shrink}},
  };
}

void check_path(const PathCase& path, const Device& device) {
  const TextureDescription source = describe(path.format, path.layout, path.extent);
  for (const InstructionSet& set : instruction_sets(device)) {
    if (set.name == "scalar") continue;
    const Using chosen(set);
    const std::string plan = path.pipeline.compile(source, device).explain();
    EXPECT_NE(plan.find(path.method), std::string::npos) << set.name << "\n" << plan;
  }
  std::uint64_t seed = base_seed();
  for (const Placement placement : {Placement::dense, Placement::flipped, Placement::unaligned}) {
    check_each_instruction_set({.source = {source, noise, placement},
                                .pipeline = path.pipeline,
                                .output = placement,
                                .pixels = 30000,
                                .seed = ++seed},
                               device);
  }
}

/// A pitch beyond 16 bits, and pixels of several cache lines.
void check_wide_strides(const Device& device) {
  const Camera camera({.fx = 9000, .fy = 9000, .cx = 4100, .cy = 9, .coefficients = {-0.2}});
  for (const Placement placement : {Placement::dense, Placement::flipped}) {
    const Input wide{describe("rgba8", "hwc", {.width = 8200, .height = 20}), noise, placement};
    check_each_instruction_set(
        {wide, Pipeline().warp({{1, 0, 7900.25}, {0, 1, 0.75}}, {.width = 310})}, device);
    check_each_instruction_set(
        {wide, Pipeline().undistort(camera).crop({.width = 300, .height = 20})}, device);
    const Extent features{.width = 5, .height = 3, .channels = 75};
    check_each_instruction_set({{describe(Type::float16, "hwc", features), noise, placement},
                                Pipeline().upsample({.factor = 3})},
                               device);
  }
}

/// Half a pixel's shift makes every other result a tie, and halving one in four.
void check_ties(const Device& device) {
  for (const auto [x, y] : {std::array{0.5, 0.0}, std::array{0.0, 0.5}, std::array{-0.5, 1.5}}) {
    for (const Format format : {"r8", "rgb8"}) {
      check_each_instruction_set({.source = {describe(format, "nhwc", frame)},
                                  .pipeline = Pipeline().warp({{1, 0, x}, {0, 1, y}}),
                                  .unbiased = true,
                                  .pixels = 30000},
                                 device);
    }
  }
  check_each_instruction_set({.source = {describe("r8", "nhw", even_frame)},
                              .pipeline = resized(151, 21),
                              .unbiased = true,
                              .pixels = 30000},
                             device);
}

/// Rows that enter and leave the source anywhere, in every direction and at the limits of a patch.
void check_affine_maps(const Device& device) {
  Random random(base_seed());
  for (int trial = 0; trial < 150; ++trial) {
    const auto slope = [&] {
      return random.one_in(3)
                 ? random.any({0.0, 1e-9, 0.2, 0.5, 1.0, 1.93, 2.0}) * random.any({-1, 1})
                 : random.real(-1, 1) * random.any({0.1, 0.8, 2.1});
    };
    const double a = slope(), c = slope();
    // It keeps the map from collapsing.
    const double b = -c + (a == 0 && c == 0 ? 1 : 0), d = a + 0.25;
    if (std::fabs(a * d - b * c) < 0.01) continue;
    const Extent extent{.width = random.any({31, 32, 33, 90}), .height = random.any({4, 9, 60})};
    const double x = static_cast<double>(random.integer(-8, 2 * extent.width + 8)) / 2 - 40 * a;
    const double y = static_cast<double>(random.integer(-8, 2 * extent.height + 8)) / 2 - 40 * c;
    const Format format = random.any<Format>({"r8", "r16", "r32float", "rg8", "rgb8", "rgba8"});
    const Placement placement =
        random.any({Placement::dense, Placement::flipped, Placement::unaligned});
    const Pipeline warp =
        Pipeline().warp({{a, b, x}, {c, d, y}},
                        {.width = 83,
                         .height = 19,
                         .filter = random.any({Filter::nearest, Filter::linear, Filter::cubic}),
                         .border = random.any({Border::constant, Border::constant, Border::clamp,
                                               Border::repeat, Border::mirror}),
                         .fill = 7});
    check_each_instruction_set(
        {.source = {describe(format, random.any({"hwc", "chw"}), extent), noise, placement},
         .pipeline = warp,
         .output = placement,
         .fast_paths = true,
         .seed = random.bits()},
        device);
  }
}

/// The lanes after the last result lie left of the source.
void check_rows_that_end_at_an_edge(const Device& device) {
  for (const Format format : {"r8", "rg8", "r16"}) {
    for (const int width : {81, 82, 83}) {
      const Pipeline warp =
          Pipeline().warp({{-1, 0, width - 0.75}, {-0.3, 1, 30}}, {.width = width, .height = 12});
      for (const Pipeline& pipeline : {warp, warp.convert("float32")})
        check_each_instruction_set({{describe(format, "nhwc", frame)}, pipeline}, device);
    }
  }
}

/// A tap of weight 0 spreads no NaN.
void check_weightless_taps(const Device& device) {
  const Input holes{describe("r32float", "nhw", frame), noise_with({NAN, INFINITY}, 400)};
  for (const Filter filter : {Filter::linear, Filter::cubic}) {
    for (const Pipeline& pipeline : {Pipeline().warp({{1, 0, 2}, {0, 1, 0.5}}, {.filter = filter}),
                                     resized(903, 43, filter)}) {
      check_each_instruction_set({.source = holes, .pipeline = pipeline, .pixels = 80000}, device);
    }
  }
}

[[maybe_unused]] const bool paths_added = for_each_device([](const Device& device) {
  if (device.kind() != Device::Kind::cpu) return;
  for (const PathCases& cases : {point_and_gather_cases(), resize_cases()}) {
    for (const auto& [name, path] : cases)
      add_test(device, "FastPaths", name, [path = path, device] { check_path(path, device); });
  }
  add_test(device, "FastPaths", "AffineMaps", [device] { check_affine_maps(device); });
  add_test(device, "FastPaths", "WeightlessTaps", [device] { check_weightless_taps(device); });
  add_test(device, "FastPaths", "RowsThatEndAtAnEdge",
           [device] { check_rows_that_end_at_an_edge(device); });
  add_test(device, "FastPaths", "Ties", [device] { check_ties(device); });
  add_test(device, "FastPaths", "WideStrides", [device] { check_wide_strides(device); });
});

}  // namespace
}  // namespace texloom::test

// What an export says and refuses. The conformance suite runs the exports.

#include "export/link.h"
#include "gpu/codegen/c_text.h"
#include "unit/api_textures.h"

namespace texloom::api_test {
namespace {

using testing::HasSubstr;
using testing::Not;

const TextureDescription small_frame = shaped("rgba8unorm", "hwc", {48, 64, 4});

std::string texture_source(const Pipeline& steps, const TextureDescription& source,
                           const CompileOptions& options = {}) {
  return steps.compile(source, {}, options).export_kernels({"metal", "texture"}).source;
}

std::string without_heading(const std::string& source) {
  return source.substr(source.find("#include"));
}

TEST(Export, NamesItsEntryPoints) {
  const Program one = Pipeline().upsample().compile(small_frame);
  const Program two = Pipeline().warp({{1, 0, 1}, {0, 1, 0}}).upsample().compile(small_frame);
  for (const auto& [language, form] : {std::pair("cuda", "buffer"),
                                       {"opencl", "buffer"},
                                       {"Metal", "buffer"},
                                       {"metal", "Texture"},
                                       {"opencl", "texture"},
                                       {"cuda", "texture"}}) {
    const Export single = one.export_kernels({language, form, "grow"});
    EXPECT_THAT(single.source, HasSubstr("void grow("));
    EXPECT_THAT(single.manifest, HasSubstr(R"("entry":"grow")"));
    EXPECT_THAT(two.export_kernels({language, form, "grow"}).source,
                AllOf(HasSubstr("void grow_0("), HasSubstr("void grow_1(")));
  }
}

TEST(Export, MayBeNamedAfterItsStep) {
  const std::pair<const char*, Pipeline> cases[] = {{"median", Pipeline().median()},
                                                    {"upsample", Pipeline().upsample()},
                                                    {"resize", Pipeline().resize({.width = 9})}};
  for (const auto& [name, steps] : cases) {
    const Program program = steps.compile(small_frame);
    EXPECT_THAT(program.export_kernels({"cuda", "buffer", name}).source,
                HasSubstr(std::string("void ") + name + "("));
    EXPECT_NO_THROW(program.export_kernels({"metal", "texture", name}));
  }
}

TEST(Export, IsTheSameFromEveryDevice) {
  const Pipeline steps = Pipeline().median().resize({.width = 20});
  const Export expected = steps.compile(small_frame).export_kernels({"cuda"});
  for (const Device& device : Device::all()) {
    const Export kernels = steps.compile(small_frame, device).export_kernels({"cuda"});
    EXPECT_EQ(kernels.source, expected.source);
    EXPECT_EQ(kernels.manifest, expected.manifest);
  }
}

TEST(Export, HasOneCudaLaunchForFramesOfSeveralSizes) {
  std::vector<TextureDescription> frames;
  for (int i = 0; i < 32; ++i) frames.push_back(shaped("rgb8", "hwc", {20 + i, 60 - i, 3}));
  const Program program = Pipeline().letterbox({.width = 16, .height = 16}).compile(frames);
  const std::string manifest = program.export_kernels({"cuda"}).manifest;
  EXPECT_THAT(manifest, HasSubstr("entry"));
  EXPECT_EQ(manifest.find("entry"), manifest.rfind("entry"));
}

TEST(Export, StopsABuildWithFastMath) {
  const Program program = Pipeline().upsample().compile(small_frame);
  const std::pair<ExportOptions, std::string> cases[] = {{{"metal"}, "__FAST_MATH__"},
                                                         {{"metal", "texture"}, "__FAST_MATH__"},
                                                         {{"opencl"}, "__FAST_RELAXED_MATH__"},
                                                         {{"cuda"}, "__USE_FAST_MATH__"}};
  for (const auto& [options, macro] : cases) {
    EXPECT_THAT(program.export_kernels(options).source,
                testing::ContainsRegex("\n#if (defined.)?" + macro + "[^\n]*\n#error"));
  }
}

TEST(Export, RefusesWrongOptions) {
  const Program program = Pipeline().upsample().compile(small_frame);
  const std::pair<ExportOptions, const char*> cases[] = {
      {{"hlsl"}, "cuda, opencl or metal, got 'hlsl'"},
      {{"metal", "image"}, "buffer, texture or function"},
      {{"cuda", "buffer", ""}, "start with a letter"},
      {{"cuda", "buffer", "2x"}, "start with a letter"},
      {{"cuda", "buffer", "f(){} void g"}, "letters, digits and underscores"},
      {{"metal", "buffer", "kernel"}, "a word of CUDA, OpenCL or Metal"},
      {{"metal", "texture", "quad"}, "a word of CUDA, OpenCL or Metal"},
      {{"metal", "texture", "float16"}, "a word of CUDA, OpenCL or Metal"},
      {{"opencl", "buffer", "uint8"}, "a word of CUDA, OpenCL or Metal"},
      {{"cuda", "buffer", "threadIdx"}, "a word that the kernel does not use"},
      {{"opencl", "buffer", "run"}, "a word that the kernel does not use"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { program.export_kernels(each.first); }, is_refused_with(each.second));
  }
}

TEST(Export, RefusesWhatHasNoFixedKernels) {
  const Program empty = Pipeline().compile(shaped("r8", "nhw", {0, 4, 4}));
  EXPECT_THAT([&] { empty.source("cuda"); }, is_refused_with("an output with texels"));
  const Program boxes = Pipeline()
                            .letterbox({.width = 8, .height = 8})
                            .compile(small_frame, {}, {.boxes = shaped("int32", "wc", {2, 4})});
  EXPECT_THAT([&] { boxes.source("cuda"); }, is_refused_with("the numbers of 'boxes' on the host"));
}

TEST(TextureForm, TakesTheTextureThatTheDataNeeds) {
  const auto features = [](std::int64_t channels, std::int64_t batch) {
    return TextureDescription{Type::float16, "slices4", {8, 6, 1, channels, batch}};
  };
  const std::pair<TextureDescription, const char*> cases[] = {
      {features(1, 1), "texture2d r16Float 8x6\n"},
      {features(2, 3), "texture2d_array rg16Float 8x6x3\n"},
      {features(3, 1), "texture2d rgba16Float 8x6\n"},
      {features(4, 1), "texture2d rgba16Float 8x6\n"},
      {features(5, 1), "texture2d_array rgba16Float 8x6x2\n"},
      {features(64, 3), "texture2d_array rgba16Float 8x6x48\n"},
      {shaped("bgra8unorm-srgb", "hwc", {6, 8, 4}), "texture2d bgra8Unorm 8x6\n"},
      {shaped("int16", "dhw", {4, 6, 8}), "texture3d r16Sint 8x6x4\n"}};
  for (const auto& [source, texture] : cases) {
    EXPECT_THAT(texture_source(Pipeline().upsample(), source), HasSubstr(texture));
  }
}

TEST(TextureForm, ReadsSizesAtRunTime) {
  const Pipeline start;
  const TextureDescription other = shaped("rgba8unorm", "hwc", {33, 90, 4});
  for (const Pipeline& steps :
       {start.upsample(), start.normalize({.mean = 0.5}), start.median(),
        start.resize({.scale = 1 / 3.0}), start.resize({.width = 7, .filter = Filter::nearest})}) {
    EXPECT_EQ(without_heading(texture_source(steps, small_frame)),
              without_heading(texture_source(steps, other)));
  }
}

TEST(TextureForm, LeavesSwizzlingAndScalingToMetal) {
  const std::string source =
      texture_source(Pipeline().upsample().convert("rgba"), shaped("bgra8unorm", "hwc", {6, 8, 4}));
  EXPECT_THAT(source, AllOf(Not(HasSubstr("taps.x")), Not(HasSubstr("255"))));
  EXPECT_THAT(source, HasSubstr("without fast math"));
}

/// Without the lines that hold only a comment.
int lines_in(const std::string& source) {
  const auto is_code = [](std::string_view line) { return !line.starts_with("//"); };
  const std::string code = source.substr(source.find("#if"));
  return static_cast<int>(std::ranges::count_if(gpu::lines_of(code), is_code));
}

TEST(TextureForm, SubtractsAMeanInAFewLines) {
  const Program program = Pipeline().normalize({.mean = 128, .scale = 255}).compile(small_frame);
  const std::string metal = program.export_kernels({"metal", "texture"}).source;
  EXPECT_THAT(metal, HasSubstr("rint(stored.x * 255.0f) - 128.0f"));
  EXPECT_LE(lines_in(metal), 25);
  EXPECT_LE(lines_in(program.export_kernels({"opencl", "texture"}).source), 25);
  const Program halves = Pipeline()
                             .normalize({.mean = 128, .scale = 255})
                             .convert("rgba16float")
                             .compile(shaped("bgra8unorm", "hwc", {48, 64, 4}));
  EXPECT_LE(lines_in(halves.export_kernels({"metal", "texture"}).source), 25);
}

TEST(TextureForm, NamesWhatEachApiNeeds) {
  const Program program =
      Pipeline().convert("rgba16float").compile(shaped("bgra8unorm", "hwc", {6, 8, 4}));
  EXPECT_THAT(program.export_kernels({"opencl", "texture"}).manifest,
              AllOf(HasSubstr(R"("channel_order":"CL_BGRA","channel_type":"CL_UNORM_INT8")"),
                    HasSubstr("CL_HALF_FLOAT")));
  EXPECT_THAT(program.export_kernels({"cuda", "texture"}).manifest,
              HasSubstr(R"("array_format":"CU_AD_FORMAT_UNSIGNED_INT8","components":4)"));
}

TEST(FunctionForm, FetchesInAFewLinesWithIntegerCoordinates) {
  for (const char* language : {"cuda", "opencl", "metal"}) {
    for (const auto& [layout, shape] :
         {std::pair("hwc", std::vector<std::int64_t>{6, 8, 4}), {"dhwc", {4, 6, 8, 4}}}) {
      const auto source = [&, layout = layout, shape = shape](const char* format) {
        return Pipeline()
            .fetch()
            .compile(TextureDescription::from_shape(format, layout, shape), {},
                     {.points = shaped("int32", "wc", {9, std::ssize(shape) - 1})})
            .export_kernels({language, "function"})
            .source;
      };
      EXPECT_LE(lines_in(source("rgba32float")), 30) << language;
      EXPECT_THAT(source("rgba32sint"), Not(testing::ContainsRegex("float|f32"))) << language;
    }
  }
}

TEST(FunctionForm, StatesWhatItTakes) {
  const Camera camera(
      {.fx = 60, .fy = 61, .cx = 33, .cy = 21, .coefficients = {-0.25, 0.06, 0, 0}});
  const Export function = Pipeline()
                              .undistort(camera)
                              .map("c * gain", {{"gain", 2}})
                              .compile(small_frame)
                              .export_kernels({"opencl", "function", "flat"});
  EXPECT_THAT(function.source, Not(HasSubstr("kernel void")));
  EXPECT_THAT(
      function.manifest,
      AllOf(
          HasSubstr(
              R"("returns":"float4","takes":[{"name":"source","type":"read_only image2d_t"},)"
              R"({"name":"x","type":"int"},{"name":"y","type":"int"},)"
              R"({"name":"parameters","type":"flat_Parameters"},{"name":"lens","type":"flat_Lens"}])"),
          HasSubstr(R"("members":["cx","cy","fx","fy","k1",)")));
}

TEST(FunctionForm, RefusesSeveralPassesAndListsOfItsOwn) {
  const auto export_of = [](const Pipeline& steps) {
    steps.compile(small_frame).export_kernels({"cuda", "function"});
  };
  EXPECT_THAT([&] { export_of(Pipeline().median().upsample()); },
              is_refused_with("one pass, got 2"));
  EXPECT_THAT(
      [&] {
        export_of(Pipeline().remap(Array({1, 1, 2}, {0, 0})));
      },
      is_refused_with("takes its points from its caller"));
}

TEST(TextureForm, FetchesWithoutFloats) {
  const std::string source = texture_source(Pipeline().fetch(), shaped("int32", "dhw", {4, 6, 8}),
                                            {.points = shaped("int32", "wc", {9, 3})});
  EXPECT_THAT(without_heading(source), Not(HasSubstr("float")));
}

TEST(TextureForm, RefusesTheRestByName) {
  const Pipeline start;
  const std::tuple<Pipeline, TextureDescription, const char*> cases[] = {
      {start.resize({.width = 9, .antialias = true}), small_frame, "a resize with antialias"},
      {start.median({.size = 7}), small_frame, "median 7x7"},
      {start.convert("bfloat16"), small_frame, "hold no bfloat16"},
      {start, shaped(Yuv::parse("yuyv", "bt601"), "hwc", {4, 4, 3}), "yuyv"},
      {start, shaped("r8", "ndhw", {2, 4, 4, 4}), "one volume"},
      {start, shaped("r8", "w", {16385}), "16384 texels a side"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { texture_source(std::get<0>(each), std::get<1>(each)); },
                AllOf(is_refused_with(std::get<2>(each)), is_refused_with("use the buffer form")));
  }
}

TEST(KernelText, KeepsOnlyLiveBranches) {
  EXPECT_EQ(gpu::resolve_conditionals("#if A * 2 == 4 && !B\na\n#elif B\nb\n#else\nc\n#endif\n",
                                      {{"A", "2"}, {"B", "1"}}),
            "b\n");
  const std::string undecided = "#if __CUDA_ARCH__ >= 800\na\n#else\nb\n#endif\n";
  EXPECT_EQ(gpu::resolve_conditionals(undecided), undecided);
}

TEST(KernelText, LinksKernelsThatDifferInAMacro) {
  const auto kernel = [](const std::string& size) {
    return "#define fixed_size " + size +
           "\n"
           "int shared() { return 1; }\nint unused() { return 2; }\n"
           "int texloom_entry() { return shared() + fixed_size; }\n";
  };
  EXPECT_EQ(exports::link_kernels(std::array{kernel("3"), kernel("4")},
                                  std::array<std::string, 2>{"a", "b"}),
            "#define fixed_size 3\nint shared() { return 1; }\n"
            "int a() { return shared() + fixed_size; }\n\n"
            "#define fixed_size_1 4\nint b() { return shared() + fixed_size_1; }\n");
}

}  // namespace
}  // namespace texloom::api_test

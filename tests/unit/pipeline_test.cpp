// Pipelines as values: equality, printing and JSON.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "texloom/texloom.h"

namespace texloom {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Every release must read this text as `pipeline_of_version_1()`. Never edit either.
constexpr std::string_view json_of_version_1 = R"json({"version": 1, "steps": [
  {"step": "sample", "filter": "cubic", "border": "mirror", "fill": [1, "nan", -0.0], "cubic_a": -0.75, "precision": "fast", "units": "grid", "like": "torch", "layer": [0, 1]},
  {"step": "fetch", "border": "repeat", "fill": "-inf", "layer": 2},
  {"step": "undistort", "camera": {"model": "equidistant", "width": 640, "height": 480, "fx": 500.25, "fy": 501.0, "cx": 319.5, "cy": 0.1, "coefficients": [-0.02, 1.0e-05], "skew": 0.5, "rectification": null, "projection": null}, "target": {"model": "radtan", "width": null, "height": null, "fx": 3.0, "fy": 4.0, "cx": 1.0, "cy": 2.0, "coefficients": [], "skew": 0.0, "rectification": null, "projection": null}, "ignore": 0},
  {"step": "undistort", "camera": [{"model": "radtan", "width": null, "height": null, "fx": 3.0, "fy": 4.0, "cx": 1.0, "cy": 2.0, "coefficients": [], "skew": 0.0, "rectification": null, "projection": null}, {"model": "radtan", "width": null, "height": null, "fx": 3.0, "fy": 4.0, "cx": 1.0, "cy": 2.0, "coefficients": [], "skew": 0.0, "rectification": null, "projection": null}], "alpha": 0.5, "filter": "nearest"},
  {"step": "warp", "matrix": [[1, 0.5, 0], [0, 1, 1e+20]], "width": 30, "height": 20, "depth": 1, "border": "mirror101"},
  {"step": "remap", "points": [[[0.25, 1], ["inf", 3]]], "ignore": "nan", "units": "normalized"},
  {"step": "remap", "points": {"shape": [0, 3, 2], "values": []}},
  {"step": "median", "size": 5},
  {"step": "median", "width": 5, "height": 3, "depth": 1, "border": "constant", "fill": 9, "ignore": 0, "threshold": 2.5},
  {"step": "upsample", "factor": 3},
  {"step": "resize", "width": 8, "height": 6, "depth": 4, "filter": "cubic", "align": "corners", "cubic_a": -1},
  {"step": "resize", "scale": [0.5, 2], "filter": "lanczos3", "antialias": true},
  {"step": "resize", "shorter": 256, "antialias": false, "like": "torch"},
  {"step": "crop", "width": 4, "height": 2, "x": 1, "y": 0},
  {"step": "letterbox", "width": 640, "height": 384, "fill": [1, 2, 3], "filter": "area", "like": "opencv"},
  {"step": "convert", "to": "rgba16float"},
  {"step": "normalize", "mean": [0.485, 0.456, 0.406], "std": 0.25, "scale": 0.00392156862745098},
  {"step": "map", "expression": "c * Gain +\n\tbias", "parameters": {"Gain": 0.1, "bias": -2}},
  {"step": "layout", "order": "chw"}
]})json";

Pipeline pipeline_of_version_1() {
  const Camera fisheye({500.25, 501, 319.5, 0.1, {-0.02, 1e-5}, "equidistant", 640, 480, 0.5});
  const Camera pinhole({3, 4, 1, 2});
  return Pipeline()
      .sample({.filter = Filter::cubic,
               .border = Border::mirror,
               .fill = {1, NAN, -0.0},
               .cubic_a = -0.75,
               .precision = Precision::fast,
               .units = Units::grid,
               .like = Like::torch,
               .layer = Array({2}, {0, 1})})
      .fetch({.border = Border::repeat, .fill = -HUGE_VAL, .layer = 2})
      .undistort(fisheye, {.target = pinhole, .ignore = 0})
      .undistort({pinhole, pinhole}, {.alpha = 0.5, .filter = Filter::nearest})
      .warp({{1, 0.5, 0}, {0, 1, 1e20}},
            {.width = 30, .height = 20, .depth = 1, .border = Border::mirror101})
      .remap(Array({1, 2, 2}, {0.25, 1, HUGE_VAL, 3}), {.ignore = NAN, .units = Units::normalized})
      .remap(Array({0, 3, 2}, {}))
      .median({.size = 5})
      .median({.width = 5,
               .height = 3,
               .depth = 1,
               .border = Border::constant,
               .fill = 9,
               .ignore = 0,
               .threshold = 2.5})
      .upsample({.factor = 3})
      .resize({.width = 8,
               .height = 6,
               .depth = 4,
               .filter = Filter::cubic,
               .align = Align::corners,
               .cubic_a = -1})
      .resize({.scale = Numbers{0.5, 2}, .filter = Filter::lanczos3, .antialias = true})
      .resize({.shorter = 256, .antialias = false, .like = Like::torch})
      .crop({.width = 4, .height = 2, .x = 1, .y = 0})
      .letterbox({.width = 640,
                  .height = 384,
                  .fill = Numbers{1, 2, 3},
                  .filter = Filter::area,
                  .like = Like::opencv})
      .convert("rgba16float")
      .normalize({.mean = {0.485, 0.456, 0.406}, .std = 0.25, .scale = 1 / 255.0})
      .map("c * Gain +\n\tbias", {{"Gain", 0.1}, {"bias", -2}})
      .layout("chw");
}

TEST(PipelineJson, VersionOneKeepsItsMeaning) {
  EXPECT_EQ(Pipeline::from_json(json_of_version_1).to_json(), pipeline_of_version_1().to_json());
  EXPECT_TRUE(Pipeline::from_json(json_of_version_1) == pipeline_of_version_1());
  EXPECT_EQ(pipeline_of_version_1().to_json(), json_of_version_1);
}

// JSON leaves defaults out, so they are a part of the stored form.
TEST(PipelineJson, VersionOneKeepsItsDefaults) {
  const std::string sampler = R"("filter": "linear", "border": "constant", "fill": 0,
                                 "precision": "exact")";
  const std::string resizing = R"("filter": "linear", "align": "center")";
  const std::vector<std::pair<std::string, std::string>> steps = {
      {R"("normalize")", R"("mean": 0, "std": 1, "scale": 1)"},
      {R"("upsample")", R"("factor": 2)"},
      {R"("resize", "width": 2)", resizing},
      {R"("letterbox", "width": 2, "height": 2)", resizing},
      {R"("warp", "matrix": [[1, 0, 0], [0, 1, 0]])", sampler},
      {R"("remap", "points": [[0]])", sampler + R"(, "units": "index")"},
      {R"("sample")", sampler + R"(, "units": "index")"},
      {R"("fetch")", R"("border": "constant", "fill": 0)"},
      {R"("undistort", "camera": {"fx": 1, "fy": 1, "cx": 0, "cy": 0})", sampler},
      {R"("median")", R"("border": "clamp", "fill": 0)"}};
  for (const auto& [step, defaults] : steps) {
    const std::string start = R"({"version": 1, "steps": [{"step": )" + step;
    EXPECT_EQ(Pipeline::from_json(start + "}]}").to_json(),
              Pipeline::from_json(start + ", " + defaults + "}]}").to_json());
  }
}

TEST(PipelineJson, NumbersKeepEveryBit) {
  std::mt19937_64 random(1);
  std::vector<double> values(2000);
  for (double& value : values) value = std::bit_cast<double>(random());
  values[0] = 0x1p63;
  values[1] = 5e-324;
  values[2] = 123456789012345680.0;
  const Pipeline pipeline = Pipeline().remap(Array({10, 100, 2}, values));
  EXPECT_TRUE(Pipeline::from_json(pipeline.to_json()) == pipeline);
  EXPECT_EQ(pipeline.to_string(), "Pipeline().remap(<array (10, 100, 2)>)");
}

TEST(PipelineJson, ReadsFilesAsPeopleSaveThem) {
  const std::string text =
      "\xEF\xBB\xBF// For the detector\r\n{\r\n\t\"Steps\": [\r\n\r\n"
      R"({"Width": 6.0, "HEIGHT": 4e0, "Step": "Letterbox", "filter": "NEAREST", "like": null},)"
      R"(/* depth */ {"step": "median", "ignore": "NaN", "fill": [7]}], "Version": 1.0})"
      "\r\n";
  EXPECT_TRUE(Pipeline::from_json(text) ==
              Pipeline()
                  .letterbox({.width = 6, .height = 4, .filter = Filter::nearest})
                  .median({.fill = 7, .ignore = NAN}));
  EXPECT_TRUE(Pipeline::from_json(Pipeline().to_json()) == Pipeline());
}

TEST(PipelineJson, ReadsNumbersThatAreNotFiniteAsPythonWritesThem) {
  EXPECT_EQ(Pipeline::from_json(R"({"version": 1, "steps": [{"step": "sample", "ignore": NaN, )"
                                R"("fill": [Infinity, -Infinity]}]})"),
            Pipeline().sample({.fill = {HUGE_VAL, -HUGE_VAL}, .ignore = NAN}));
}

TEST(PipelineJson, SaysWhatIsWrong) {
  const auto with = [](const std::string& step) {
    return R"({"version": 1, "steps": [)" + step + "]}";
  };
  std::string many = R"({"step": "median"})";
  for (std::size_t i = 0; i < max_steps; ++i) many += R"(, {"step": "median"})";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "[pipeline] this is not valid JSON"},
      {"{\n\"version\": 1,}", "line 2"},
      {with("1e999"), "not valid JSON"},
      {with("") + "x", "not valid JSON"},
      {"\xFF\xFE{", "UTF-16"},
      {"[]", "got a list"},
      {R"({"version": 1})", "no list of steps"},
      {R"({"steps": []})", "got the version null"},
      {R"({"version": 2, "passes": {}})", "got the newer version 2"},
      {R"({"version": 1, "steps": [], "name": 0})", "got 'name'"},
      {R"({"version": 1, "steps": [], "steps": []})", "'steps' is given twice"},
      {R"({"version": 1, "steps": [], "Steps": []})", "'steps' is given twice"},
      {std::string(1000000, '['), "nest 32 deep"},
      {with(many), "up to 256 steps"},
      {with(R"("median")"), R"(got "median")"},
      {with(R"({"size": 3})"), "got one that does not"},
      {with(R"({"step": "sharpen"})"), "keep or downsample, got 'sharpen'"},
      {with(R"({"step": "median", "radius": 1})"), "[median] an option must be size, "},
      {with(R"({"step": "median", "size": 3, "SIZE": 5})"), "size is given twice"},
      {with(R"({"step": "median", "size": "3"})"), R"(size must be a whole number, got "3")"},
      {with(R"({"step": "resize", "width": 2, "antialias": 1})"), "true or false, got 1"},
      {with(R"({"step": "undistort", "camera": "left.yaml"})"), "must be a camera"},
      {with(R"({"step": "undistort", "camera": {"fx": 1}})"), "[camera]"},
      {with(R"({"step": "warp", "matrix": [[1, 0, 0], [0, 1]]})"), "rows of equal length"},
      {with(R"({"step": "warp", "matrix": {"shape": [2, 3], "values": [1]}})"), "holds 6 values"},
      {with(R"({"step": "warp", "matrix": {"shape": [1e30], "values": []}})"), "whole numbers"},
      {with(R"({"step": "map", "expression": "k", "parameters": [1]})"), "named numbers"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&text = text] { (void)Pipeline::from_json(text); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(message)));
  }
}

TEST(PipelineValue, PrintsAsPythonCalls) {
  EXPECT_EQ(Pipeline()
                .convert("rgb")
                .resize({.width = 8, .antialias = false})
                .warp({{1, 0, 0.5}, {0, 1, 0}}, {.ignore = NAN})
                .map("c * k", {{"k", 2}})
                .median()
                .to_string(),
            "Pipeline().convert('rgb').resize(width=8, antialias=False)"
            ".warp([[1, 0, 0.5], [0, 1, 0]], ignore=float('nan')).map('c * k', k=2).median()");
}

TEST(PipelineValue, StepsByNameRebuildIt) {
  const Pipeline pipeline = pipeline_of_version_1();
  Pipeline rebuilt;
  for (const StepValues& step : pipeline.steps()) {
    EXPECT_FALSE(rebuilt == pipeline);
    rebuilt = rebuilt.append(step.name, step.options);
  }
  EXPECT_TRUE(rebuilt == pipeline);
  EXPECT_TRUE(Pipeline().median().append(Pipeline().upsample()) == Pipeline().median().upsample());
}

// Caches of Programs rely on this.
TEST(PipelineValue, AnyDifferenceMakesItUnequal) {
  const std::vector<Pipeline> all = {Pipeline().sample(),
                                     Pipeline().fetch(),
                                     Pipeline().sample({.fill = -0.0}),
                                     Pipeline().sample({.fill = {0, 0}}),
                                     Pipeline().sample({.ignore = 0}),
                                     Pipeline().sample({.ignore = NAN}),
                                     Pipeline().sample({.layer = Array({1, 2}, {0, 1})}),
                                     Pipeline().sample({.layer = Array({2, 1}, {0, 1})}),
                                     Pipeline().sample({.layer = Array({2, 1}, {0, 2})}),
                                     Pipeline().map("c", {{"k", 1}}),
                                     Pipeline().map("c", {{"k", 2}}),
                                     Pipeline().map("c", {{"q", 2}}),
                                     Pipeline().undistort(Camera({3, 4, 1, 2})),
                                     Pipeline().undistort(Camera({3, 4, 1, 2, {0.1}}))};
  for (const Pipeline& a : all) {
    for (const Pipeline& b : all) {
      EXPECT_EQ(a == Pipeline::from_json(b.to_json()), &a == &b) << a.to_string() << b.to_string();
    }
  }
}

TEST(PipelineValue, DeclarationsDescribeEveryOption) {
  ASSERT_EQ(known_steps().size(), 23U);
  for (const StepInfo& step : known_steps()) {
    for (const OptionInfo& option : step.options) {
      EXPECT_FALSE(option.help.empty()) << option.name;
      EXPECT_EQ(option.choices.empty(), option.kind != OptionKind::choice) << option.name;
      EXPECT_TRUE(!option.positional || &option == step.options.data()) << option.name;
      EXPECT_TRUE(!option.required || option.default_value.index() == 0) << option.name;
    }
  }
}

}  // namespace
}  // namespace texloom

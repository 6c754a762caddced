// What each step refuses, and the shape of what it accepts. tests/conformance checks the values.

#include <gmock/gmock.h>

#include "texloom/texloom.h"

namespace texloom {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// `steps` has the members of each step's JSON after `"step": `, with `|` between steps.
Pipeline parse_steps(std::string_view steps) {
  std::string json = R"({"version": 1, "steps": [{"step": )";
  for (const char letter : steps) json += letter == '|' ? R"(}, {"step": )" : std::string{letter};
  return Pipeline::from_json(json + "}]}");
}

TextureDescription shaped(const Format& format, const Layout& layout,
                          const std::vector<std::int64_t>& shape) {
  return TextureDescription::from_shape(format, layout, shape);
}

TEST(Steps, RefuseWrongOptionsAtOnce) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"("convert")", "[convert] to must be a string, got none"},
      {R"("convert", "to": "hsv")", "got 'hsv'"},
      {R"("convert", "to": "unknown")", "got 'unknown'"},
      {R"("convert", "to": "rggb8")", "read but not written"},
      {R"("convert", "to": "rgb8", "matrix": "bt709")", "need a YUV format"},
      {R"("normalize", "std": [1, 0, 1])", "cannot be 0"},
      {R"("normalize", "mean": "nan")", "mean must be finite, got nan"},
      {R"("normalize", "scale": [])", "got an empty list"},
      {R"("layout", "order": "hhw")", "[layout]"},
      {R"("crop", "width": 2)", "height must be a whole number, got none"},
      {R"("crop", "width": 2.5, "height": 2)", "a whole number from 1 to 1073741824, got 2.5"},
      {R"("crop", "width": 1e30, "height": 2)", "got 1e+30"},
      {R"("crop", "width": 2, "height": 2, "x": -1)", "x must be a whole number from 0"},
      {R"("upsample", "factor": 0)", "factor must be"},
      {R"("resize")", "got none"},
      {R"("resize", "width": 2, "scale": 2)", "more than one"},
      {R"("resize", "scale": [1, -1])", "above 0"},
      {R"("resize", "scale": 2, "like": "opencv")", "got scale"},
      {R"("resize", "width": 2, "filter": "best")", "area or spline, got 'best'"},
      {R"("resize", "width": 2, "cubic_a": -0.5)", "needs filter cubic, got linear"},
      {R"("resize", "width": 2, "filter": "cubic", "cubic_a": 0.5)", "from -3 to 0"},
      {R"("resize", "width": 2, "filter": "lanczos3", "like": "opencv")", "or area, got lanczos3"},
      {R"("resize", "width": 2, "filter": "area", "like": "torch")", "or cubic, got area"},
      {R"("resize", "width": 2, "filter": "area", "like": "pillow")", "got area"},
      {R"("resize", "width": 2, "antialias": true, "like": "opencv")", "never antialiases"},
      {R"("resize", "width": 2, "antialias": false, "like": "pillow")", "always antialiases"},
      {R"("resize", "width": 2, "align": "corners", "like": "opencv")", "needs align center"},
      {R"("resize", "width": 2, "align": "corners", "like": "torch", "antialias": true)",
       "no antialias"},
      {R"("resize", "width": 2, "filter": "cubic", "cubic_a": -0.75, "like": "pillow")",
       "has cubic_a -0.5"},
      {R"("letterbox", "width": 2, "height": 2, "align": "origin", "like": "torch")",
       "[letterbox] like torch"},
      {R"("warp", "matrix": [[1, 0], [0, 1]])", "got (2, 2)"},
      {R"("warp", "matrix": [[1, 0, "inf"], [0, 1, 0]])", "matrix must be finite"},
      {R"("remap", "points": [[1, 2], [3, 4]])", "got (2, 2)"},
      {R"("sample", "filter": "area")", "linear, cubic or spline, got 'area'"},
      {R"("sample", "like": "pillow")", "opencv or torch, got 'pillow'"},
      {R"("sample", "filter": "cubic", "ignore": 0)", "ignore needs filter"},
      {R"("sample", "filter": "cubic", "cubic_a": -0.5, "like": "torch")", "has cubic_a -0.75"},
      {R"("fetch", "layer": 0.5)", "whole numbers, got 0.5"},
      {R"("undistort", "camera": [])", "got an empty list"},
      {R"("undistort", "camera": {"fx": 1, "fy": 1, "cx": 0, "cy": 0}, "alpha": 2)", "0 to 1"},
      {R"("undistort", "camera": {"fx": 1, "fy": 1, "cx": 0, "cy": 0}, "alpha": 1,
          "target": {"fx": 1, "fy": 1, "cx": 0, "cy": 0})",
       "got both"},
      {R"("median", "size": 3, "width": 3)", "got both"},
      {R"("median", "threshold": -1)", "at least 0"}};
  for (const auto& [steps, message] : cases) {
    EXPECT_THAT([steps = steps] { (void)parse_steps(steps); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(message)))
        << steps;
  }
}

TEST(Steps, CheckOptionStructsToo) {
  EXPECT_THAT([] { (void)Pipeline().crop({}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("width must be a whole number")));
  EXPECT_THAT([] { (void)Pipeline().sample({.filter = Filter::area}); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("got 'area'")));
  EXPECT_THAT(
      [] {
        (void)Pipeline().append("median", {{"size", std::string("3")}});
      },
      ThrowsMessage<std::invalid_argument>(HasSubstr("a whole number, got a string")));
}

struct SourceCase {
  TextureDescription source;
  const char* steps;
  /// A part of the refusal, or the output's description.
  const char* expected;
  CompileOptions lists;
};

class StepsOnSources : public testing::Test {
 protected:
  const TextureDescription gray_ = shaped("uint8", "hw", {4, 6});
  const TextureDescription bare_ = shaped("uint8", "hwc", {4, 6, 3});
  const TextureDescription rgb_ = shaped("rgb8", "hwc", {4, 6, 3});
  const TextureDescription unorm_ = shaped("rgba8unorm", "hwc", {4, 6, 4});
  const TextureDescription features_ = shaped("float32", "nchw", {2, 5, 4, 6});
  const TextureDescription volume_ = shaped("uint16", "dhw", {3, 4, 6});
  const TextureDescription doubles_ = shaped("float64", "hw", {4, 6});
  const TextureDescription empty_ = shaped("uint8", "hw", {0, 6});
  const TextureDescription points_ = shaped("float32", "hwc", {7, 9, 2});
};

TEST_F(StepsOnSources, RefuseThoseTheyCannotServe) {
  const std::vector<SourceCase> cases = {
      {bare_, R"("convert", "to": "gray")", R"(Texture(array, format="rgb8"))"},
      {features_, R"("convert", "to": "rgb")", "at most 4 channels, got 5"},
      {rgb_, R"("convert", "to": "rg" | "convert", "to": "gray")", "got the channels rg"},
      {unorm_, R"("convert", "to": "uint8")", "black image"},
      {unorm_, R"("convert", "to": "float32" | "convert", "to": "rgba8")", "black image"},
      {rgb_, R"("convert", "to": "rgb8unorm")", "white image"},
      {doubles_, R"("blur")", "[blur] float64"},
      {doubles_, R"("resize", "width": 6)", "[resize] float64"},
      {doubles_, R"("map", "expression": "x")", "[map] float64"},
      {rgb_, R"("normalize", "mean": [1, 2])", "each of the 3 channels, got 2"},
      {rgb_, R"("map", "expression": "a")", "a needs a texture with that channel, got rgb"},
      {rgb_, R"("map", "expression": "c, c, c, c")", "entry 4"},
      {features_, R"("map", "expression": "c + r")", "r needs at most 4 channels"},
      {features_, R"("map", "expression": "x")", "one expression that reads c"},
      {rgb_, R"("layout", "order": "hw")", "3 channels need an order with c"},
      {volume_, R"("layout", "order": "slices4")", "keep the spatial axes"},
      {gray_, R"("crop", "width": 7, "height": 1)", "fit in the 6x4 image"},
      {gray_, R"("crop", "width": 2, "height": 2, "y": 3)", "inside the 6x4 image"},
      {gray_, R"("upsample", "factor": 1073741824)", "[upsample] an axis may have"},
      {gray_, R"("resize", "depth": 2)", "depth needs a texture with that axis"},
      {gray_, R"("resize", "scale": 0.1)", "got 0.1 times 6"},
      {gray_, R"("resize", "scale": 1e300)", "scale must leave"},
      {gray_, R"("resize", "scale": [1, 1, 1])", "each of the 2 spatial axes"},
      {gray_, R"("resize", "width": 3, "like": "torch")", "needs antialias to be given"},
      {gray_, R"("resize", "width": 9, "filter": "area", "like": "opencv")", "no axis grows"},
      {empty_, R"("resize", "shorter": 3)", "length 0"},
      {empty_, R"("letterbox", "width": 3, "height": 3)", "length 0"},
      {volume_, R"("letterbox", "width": 3, "height": 3)", "expected a 2D texture"},
      {gray_, R"("letterbox", "width": 6, "height": 4, "fill": [1, 2])", "fill must be one"},
      {volume_, R"("warp", "matrix": [[1, 0, 0], [0, 1, 0]])", "needs a 2D texture"},
      {gray_, R"("remap", "points": [[1]])", "need a 1D texture"},
      {gray_, R"("median", "size": 1025)", "got 1025x1025"},
      {gray_, R"("median", "depth": 3)", "depth needs"},
      {gray_, R"("undistort", "camera": [{"fx": 1, "fy": 1, "cx": 0, "cy": 0},
                                         {"fx": 1, "fy": 1, "cx": 0, "cy": 0}])",
       "each of the 1 images, got 2"},
      {gray_, R"("sample")", "expected points"},
      {gray_, R"("sample" | "sample")", "serve one sample or fetch step", {points_}},
      {volume_, R"("sample")", "points of 3 plain numbers", {points_}},
      {gray_, R"("fetch")", "must be integers", {points_}},
      {features_, R"("sample")", "got 3 lists", {shaped("float32", "nwc", {3, 9, 2})}},
      {features_, R"("sample", "layer": [0, 1])", "got the shape (2)", {points_}},
      {features_, R"("sample", "layer": 0)", "got both", {points_, shaped("int32", "hw", {7, 9})}},
      {features_, R"("sample")", "one integer for each", {points_, shaped("int32", "hw", {9, 7})}},
      {features_, R"("sample")", "one integer", {points_, shaped("float32", "hw", {7, 9})}}};
  for (const SourceCase& c : cases) {
    const Pipeline pipeline = parse_steps(c.steps);
    EXPECT_THAT([&] { pipeline.compile(c.source, {}, c.lists); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(c.expected)))
        << c.steps;
  }
}

TEST_F(StepsOnSources, GiveTheStatedOutput) {
  const std::vector<SourceCase> cases = {
      {gray_, R"("convert", "to": "BGRA")", "bgra8 hwc (4, 6, 4)"},
      {rgb_, R"("convert", "to": "grey")", "r8 hwc (4, 6, 1)"},
      {bare_, R"("convert", "to": "float16")", "float16 hwc (4, 6, 3)"},
      {unorm_, R"("normalize", "scale": 255 | "convert", "to": "uint8")", "rgba8 hwc (4, 6, 4)"},
      {unorm_, R"("normalize", "mean": [1, 2, 3])", "rgba32float hwc (4, 6, 4)"},
      {rgb_, R"("map", "expression": "r - b" | "layout", "order": "hw")", "float32 hw (4, 6)"},
      {gray_, R"("map", "expression": "c, x, y")", "float32 hwc (4, 6, 3)"},
      {gray_, R"("layout", "order": "nchw")", "uint8 nchw (1, 1, 4, 6)"},
      {features_, R"("layout", "order": "hwc")", "float32 nhwc (2, 4, 6, 5)"},
      {features_, R"("layout", "order": "slices4")", "float32 slices4 (4, 4, 6, 4)"},
      {doubles_, R"("upsample" | "crop", "width": 3, "height": 2)", "float64 hw (2, 3)"},
      {volume_, R"("upsample", "factor": 3)", "uint16 dhw (9, 12, 18)"},
      {volume_, R"("resize", "scale": [0.5, 1, 2])", "uint16 dhw (6, 4, 3)"},
      {gray_, R"("resize", "shorter": 5)", "uint8 hw (5, 7)"},
      {shaped("uint8", "w", {100}), R"("resize", "scale": 0.29)", "uint8 w (29)"},
      {gray_, R"("median", "size": 1023)", "uint8 hw (4, 6)"},
      {volume_, R"("median", "size": 63)", "uint16 dhw (3, 4, 6)"},
      {features_, R"("remap", "points": [[[0, 0]]])", "float32 nchw (2, 5, 1, 1)"},
      {gray_, R"("sample")", "uint8 hw (7, 9)", {points_}},
      {rgb_, R"("convert", "to": "gray" | "sample")", "r8 hwc (7, 9, 1)", {points_}},
      {features_, R"("sample")", "float32 nhwc (2, 7, 9, 5)", {points_}},
      {features_, R"("sample", "layer": 1)", "float32 hwc (7, 9, 5)", {points_}}};
  for (const SourceCase& c : cases) {
    EXPECT_EQ(parse_steps(c.steps).compile(c.source, {}, c.lists).output_description().to_string(),
              c.expected)
        << c.steps;
  }
}

}  // namespace
}  // namespace texloom

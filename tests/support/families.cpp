#include "support/families.h"

#include "support/choices.h"

namespace texloom::test {
namespace {

Input image(const Format& format, Placement placement = Placement::dense) {
  return {describe(format, "nhwc", {.width = 36, .height = 10, .batch = 2}), noise, placement};
}

Input points(Type type) {
  return holding(type, "wc", {.width = 5, .channels = 3},
                 {0, 0, 0, 8, 4, 3, -1.5, 2.25, 9, 7.5, 3.5, 2.5});
}

Case general(const Pipeline& pipeline) {
  return {.source = image("rgb8"), .pipeline = pipeline, .fast_paths = false};
}

Case of_any_size(const Format& format, const Pipeline& pipeline) {
  return {.source = image(format), .pipeline = pipeline, .any_size = true};
}

std::vector<Family> with_upsamples(std::vector<Family> families) {
  const Pipeline start;
  const Input features{describe(Type::float16, "hwc", {.width = 9, .height = 5, .channels = 24})};
  families.insert(
      families.end(),
      {
          {"Upsample", "resize/upsample_runs", {image("rg16float"), start.upsample()}},
          {"UpsampleUnaligned",
           "resize/upsample_pieces",
           {image("rgb8"), start.upsample(), Placement::unaligned}},
          {"UpsampleRgb", "resize/upsample_runs", {image("rgb8"), start.upsample()}},
          {"UpsampleChannels", "resize/upsample_channels", {features, start.upsample()}},
      });
  return families;
}

std::vector<Family> with_frames(std::vector<Family> families) {
  const Pipeline start;
  const Pipeline to_nv12 = start.convert("nv12", {.matrix = Yuv::Matrix::bt709});
  families.insert(families.end(),
                  {
                      {"PointBayer", "point/runs", {image("rggb8"), start.convert("rgb")}},
                      {"ToYuvGeneral", "blocks/general",
                       general(start.crop({.width = 34, .height = 8}).append(to_nv12))},
                      {"ToYuv",
                       "blocks/runs",
                       {image("rgb8", Placement::pitched),
                        start.crop({.width = 32, .height = 8}).append(to_nv12)}},
                  });
  return families;
}

std::vector<Family> with_windows(std::vector<Family> families) {
  const Pipeline start;
  const Pipeline blur = start.blur({.sigma = 1});
  const Pipeline sharpen = start.keep("sharp").append(blur).map("2 * sharp - c");
  const Input turned{describe(Type::uint16, "wh", {.width = 260, .height = 130})};
  families.insert(
      families.end(),
      {
          {"BlurGeneral", "stencil/general", general(blur)},
          {"Blur", "stencil/separable", {image("rgb8"), blur}},
          {"Sharpen", "stencil/separable", {image("r32float"), sharpen}},
          {"Minimum", "stencil/separable", {image("r8"), start.minimum({.size = 15})}},
          {"LongMean", "stencil/lines", {image("r16"), start.blur({.height = 101})}},
          {"Correlate",
           "stencil/dense",
           {image("r32float"), start.correlate({{1, 2, 1}, {0, 0, 3}})}},
          {"Mode", "stencil/blocks", {image("r16"), start.downsample({.reduce = Reduce::mode})}},
          {"MedianSmall", "median/network", {image("r8"), start.median()}},
          {"MedianSmallFloats", "median/network", {image("r32float"), start.median({.size = 5})}},
          {"MedianLarge", "median/bit_planes", {image("r8"), start.median({.size = 17})}},
          {"MedianLargeWords", "median/bit_planes", {image("r16"), start.median({.size = 17})}},
          {"MedianHistograms", "median/histogram", {image("r8"), start.median({.size = 23})}},
          {"MedianHuge", "median/ranks", {image("r16"), start.median({.size = 70})}},
          {"MedianVolume",
           "median/network",
           {{describe("r32float", "dhw", {.width = 9, .height = 5, .depth = 4})}, start.median()}},
          {"PercentileOfDisk",
           "median/bit_planes",
           {image("r16"), start.percentile(10, {.size = 17, .footprint = "disk"})}},
          {"Transposed", "point/transposing", {turned, start.layout("hw")}},
      });
  return families;
}

}  // namespace

std::vector<Family> kernel_families() {
  const Input volume{describe("r32float", "dhw", {.width = 9, .height = 5, .depth = 4})};
  const Camera lens({.fx = 30, .fy = 30, .cx = 17, .cy = 4, .coefficients = {0.3, 0.01, 0.001, 0}});
  const Pipeline start;
  const Pipeline undistort = start.undistort(lens);
  const Pipeline to_tensor = start.normalize({.scale = 1 / 255.0}).convert("float16").layout("chw");
  const Pipeline letterbox = start.letterbox({.width = 16, .height = 8});
  const Pipeline shrink = start.resize({.width = 12, .height = 4, .antialias = true});
  const Yuv nv12 = Yuv::parse("nv12", "bt709");
  const Pipeline lanczos =
      start.resize({.width = 12, .height = 4, .filter = Filter::lanczos3, .like = Like::pillow});
  return with_windows(with_frames(with_upsamples({
      {"PointGeneral", "point/general", general(to_tensor)},
      {"Point", "point/runs", {image("rgb8"), to_tensor}},
      {"PointUnaligned",
       "point/general",
       {image("rgb8", Placement::unaligned), to_tensor, Placement::unaligned}},
      {"PointYuv", "point/runs", {image(nv12), start.convert("rgba")}},
      {"GatherGeneral", "gather/general", general(undistort)},
      {"GatherGrey", "gather/bytes_shared_block", {image("r8"), undistort}},
      {"GatherRgb", "gather/bytes", {image("rgb8"), undistort}},
      {"GatherFeatures",
       "gather/general",
       {{describe(Type::float32, "chw", {.width = 35, .height = 9, .channels = 11})}, undistort}},
      {"GatherRgba", "gather/bytes", {image("rgba8"), undistort}},
      {"GatherCubic",
       "gather/bytes",
       {image("rgb8"), start.undistort(lens, {.filter = Filter::cubic})}},
      {"GatherFlipped",
       "gather/general",
       {image("r32float", Placement::flipped), undistort, Placement::flipped}},
      {"GatherFast",
       "gather/texture_unit",
       {image("rgba8", Placement::pitched), start.undistort(lens, {.precision = Precision::fast})}},
      {"FrameToTensor",
       "gather/bytes",
       {image("rgb8"), undistort.append(letterbox).append(to_tensor)}},
      {"GatherYuv", "gather/decoded_tile", {image(nv12), undistort}},
      {"BayerToTensor",
       "gather/sensor_block",
       {image("rggb8"), undistort.append(letterbox).append(to_tensor)}},
      {"YuvToTensor",
       "gather/general",
       {image(nv12), undistort.append(letterbox).append(to_tensor)}},
      {"Sample",
       "gather/interior_first",
       {.source = volume, .pipeline = start.sample(), .points = points(Type::float32)}},
      {"SamplePrepared",
       "gather/cells",
       {.source = volume,
        .pipeline = start.sample(),
        .points = points(Type::float32),
        .prepared = true}},
      {"SamplePreparedFast",
       "gather/texture_unit",
       {.source = volume,
        .pipeline = start.sample({.precision = Precision::fast}),
        .points = points(Type::float32),
        .prepared = true}},
      {"Fetch",
       "gather/general",
       {.source = volume, .pipeline = start.fetch(), .points = points(Type::int32)}},
      {"ResizeGeneral", "resize/general", general(shrink)},
      {"Letterbox", "resize/general", {image("r16"), letterbox}},
      {"ResizeStrips", "resize/strips", {image("rgb8"), start.resize({.width = 40, .height = 7})}},
      {"ShrinkInBlocks",
       "resize/byte_blocks",
       {image("rgb8"), start.resize({.width = 13, .height = 3})}},
      {"ShrinkGreyInBlocks",
       "resize/byte_blocks",
       {image("r8"), start.resize({.width = 13, .height = 3})}},
      {"ResizeStripsLikePillow",
       "resize/strips",
       {image("rgb8"),
        start.resize({.width = 40, .height = 7, .filter = Filter::cubic, .like = Like::pillow})}},
      {"ResizeStripsYuv",
       "resize/strips",
       {image(nv12), start.resize({.width = 40, .height = 14})}},
      {"ShrinkBytes", "resize/vertical_first", {image("rgb8"), shrink}},
      {"ShrinkFloats", "resize/vertical_first", {image("r32float"), shrink}},
      {"ShrinkLikePillow",
       "resize/horizontal_first",
       {image("rgb8"), start.resize({.width = 12, .height = 4, .like = Like::pillow})}},
      {"AnySize", "resize/byte_blocks", of_any_size("rgb8", letterbox.append(to_tensor))},
      {"AnySizeFloats", "resize/computed", of_any_size("r32float", letterbox)},
      {"AnySizeShrink", "resize/vertical_first", of_any_size("rgb8", shrink)},
      {"AnySizeLikePillow", "resize/horizontal_first", of_any_size("rgb8", lanczos)},
      {"AnySizeWarp", "gather/bytes",
       of_any_size("rgb8",
                   start.warp(Array({2, 2, 3}, {1, 0.1, 2, 0, 1, 0, 0.9, 0, 1, 0.1, 1, -1})))},
      {"Supersampled",
       "gather/supersampled",
       {image("rgb8"), start.warp({{2.5, 0.2, 0}, {0, 1.5, 1}}, {.width = 12, .antialias = true})}},
      {"Flip", "point/general", {image("rgb8"), start.flip({.x = Array({2}, {1, 0}), .y = true})}},
  })));
}

}  // namespace texloom::test

#include "check/families.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace texloom::check {
namespace {

using Families = std::vector<Family>;

// Storing an integer moves it by up to 0.5. Floats span 256 too, and a lens errs by 0.002 px.
constexpr double byte_filter = 0.5 + 0.05;
constexpr double byte_resize = 0.5 + 0.25;
constexpr double one_step = 0.5 + 1;
constexpr double two_steps = 0.5 + 2;
constexpr double float_filter = 128 * 1e-5;
/// Half a step of a float16 below 1.
constexpr double half_unit = 1.0 / 4096;

/// Wider than a tile of most methods, and no multiple of one.
constexpr Extent frame{.width = 136, .height = 38, .batch = 2};
constexpr Extent single{.width = 136, .height = 38};
constexpr Extent block{.width = 19, .height = 10, .depth = 7};

struct Source {
  Source(const Format& format, Extent extent = frame) {
    extent.channels = std::max<std::int64_t>(extent.channels, channels_of(format.order));
    texture = {format, extent.depth > 1 ? "dhw" : "nhwc", extent};
    values = noise(format.type, extent);
    if (format.is_decoded()) values = format.yuv ? decoded(values) : demosaiced(values);
  }

  Extent sized(std::int64_t width, std::int64_t height, std::int64_t depth = 1) const {
    return {width, height, depth, texture.extent.channels, texture.extent.batch};
  }

  TextureDescription texture;
  Answer values;
};

Format nv12() { return Yuv::parse("nv12", "bt709"); }

Pipeline to_tensor() {
  return Pipeline().normalize({.scale = 1 / 255.0}).convert("float16").layout("chw");
}
double to_unit(double value) { return value / 255; }

double srgb_to_linear(double stored) {
  const double value = stored / 255;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

double linear_to_srgb(double stored) {
  const double value = stored / 65535;
  return 255 * (value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055);
}

void add_points(Families& all) {
  const Pipeline start;
  const Source rgb("rgb8");
  const Answer unit = each_value(rgb.values, to_unit);
  const double error = half_unit + 1e-5;
  all.push_back({"point/general", rgb.texture, to_tensor(), unit, error, Twist::general});
  all.push_back({"point/tensor", rgb.texture, to_tensor(), unit, error});
  all.push_back(
      {"point/unaligned", rgb.texture, start.layout("chw"), rgb.values, 0, Twist::unaligned});

  Answer grey{frame, [colour = rgb.values.at](Index i) {
                const auto at = [&](int channel) {
                  return colour({i.x, i.y, 0, channel, i.image});
                };
                return 0.299 * at(0) + 0.587 * at(1) + 0.114 * at(2);
              }};
  all.push_back({"point/grey", rgb.texture, start.convert("gray"), grey, byte_filter});

  const Source words("r16", {.width = 260, .height = 130});
  all.push_back({"point/transposed", words.texture, start.layout("cwh"), words.values});
  all.push_back({"cast/int64", words.texture, start.convert("int64"), words.values});

  const Source yuv(nv12());
  all.push_back({"point/yuv", yuv.texture, start.convert("rgb8"), yuv.values, 1});
  all.push_back({"point/yuv-map", yuv.texture, start.map("abs(c - 100)"),
                 each_value(yuv.values, [](double value) { return std::abs(value - 100); }), 1});
  const Source bayer("rggb8");
  all.push_back({"point/bayer", bayer.texture, start.convert("rgb8"), bayer.values});
  const Source srgb("rgb8unorm-srgb");
  all.push_back({"point/from-srgb", srgb.texture, start.convert("rgb32float"),
                 each_value(srgb.values, srgb_to_linear), 1e-5});
  const Source linear("rgb16unorm");
  all.push_back({"point/to-srgb", linear.texture, start.convert("rgb8unorm-srgb"),
                 each_value(linear.values, linear_to_srgb), byte_filter});

  const Source floats("r32float");
  all.push_back({"point/rounding", floats.texture, start.map("c * 512").convert("int16"),
                 each_value(floats.values, [](double value) { return value * 512; })});
  Answer formula{frame, [at = floats.values.at](Index i) {
                   const double c = at(i);
                   return c < 0 ? std::exp(c / 32) + static_cast<double>(i.x)
                                : 3 * std::sqrt(c) - std::log(static_cast<double>(i.y) + 1);
                 }};
  all.push_back({"point/map", floats.texture,
                 start.map("c < 0 ? exp(c / 32) + x : gain * sqrt(c) - log(y + 1)", {{"gain", 3}}),
                 formula, float_filter});
}

void add_blocks(Families& all) {
  const Source rgb("rgb8");
  const Pipeline to_nv12 = Pipeline().convert("nv12", {.matrix = Yuv::Matrix::bt709});
  all.push_back(
      {"blocks/general", rgb.texture, to_nv12, encoded(rgb.values), byte_filter, Twist::general});
  all.push_back({"blocks/nv12", rgb.texture, to_nv12, encoded(rgb.values), byte_filter});
}

void add_upsamples(Families& all) {
  const auto add = [&](const char* name, const Source& source, Twist twist = Twist::none) {
    const Extent& from = source.texture.extent;
    all.push_back({name, source.texture, Pipeline().upsample(),
                   nearest(source.values, source.sized(2 * from.width, 2 * from.height)), 0,
                   twist});
  };
  add("upsample/halves", Source("rg16float"));
  add("upsample/rgb", Source("rgb8"));
  add("upsample/unaligned", Source("rgb8"), Twist::unaligned);
  add("upsample/channels", Source(Type::float16, {.width = 19, .height = 10, .channels = 24}));
}

void add_resizes(Families& all) {
  const Pipeline start;
  const Source rgb("rgb8");
  const Source rgba("rgba8");
  const Source floats("r32float");
  const auto add = [&](const char* name, const Source& source, const Extent& to, bool antialias,
                       double tolerance, Twist twist = Twist::none) {
    ResizeOptions options{.width = to.width, .height = to.height, .antialias = antialias};
    if (to.depth > 1) options.depth = to.depth;
    all.push_back({name, source.texture, start.resize(options),
                   resized(source.values, to, antialias), tolerance, twist});
  };
  add("resize/general", rgb, rgb.sized(23, 7), true, byte_resize, Twist::general);
  add("resize/bytes", rgb, rgb.sized(150, 29), false, byte_resize);
  add("resize/floats", floats, floats.sized(150, 45), false, float_filter);
  add("resize/yuv", Source(nv12()), rgb.sized(150, 45), false, byte_resize + 1);
  add("resize/halve", rgba, rgba.sized(68, 19), false, byte_resize);
  add("resize/sparse-bytes", rgb, rgb.sized(23, 7), false, byte_resize);
  add("resize/shrink-bytes", rgb, rgb.sized(23, 7), true, byte_resize);
  add("resize/shrink-floats", floats, floats.sized(23, 7), true, float_filter);
  add("resize/shrink-yuv", Source(nv12()), rgb.sized(23, 7), true, byte_resize + 1);
  add("resize/volume", Source("r32float", block), {11, 14, 4}, true, float_filter);
  add("resize/list", rgb, rgb.sized(100, 29), false, byte_resize, Twist::list);
  add("resize/any-size", rgb, rgb.sized(150, 29), false, byte_resize, Twist::any_size);
  add("resize/shrink-any-size", rgb, rgb.sized(23, 7), true, byte_resize, Twist::any_size);
  const Source yuv(nv12());
  all.push_back({"resize/yuv-to-planes", yuv.texture,
                 start.resize({.width = 60, .height = 20}).layout("chw"),
                 resized(yuv.values, rgb.sized(60, 20), false), byte_resize + 1});

  const auto add_like_pillow = [&](const char* name, const Extent& to, Twist twist = Twist::none) {
    const Answer rows = each_value(resized(rgb.values, rgb.sized(to.width, frame.height), true),
                                   [](double value) { return std::floor(value + 0.5); });
    all.push_back({name, rgb.texture,
                   start.resize({.width = to.width, .height = to.height, .like = Like::pillow}),
                   resized(rows, to, true), one_step, twist});
  };
  add_like_pillow("resize/pillow", rgb.sized(150, 29));
  add_like_pillow("resize/shrink-pillow", rgb.sized(23, 7));

  add_like_pillow("resize/pillow-any-size", rgb.sized(23, 7), Twist::any_size);
  all.push_back({"resize/nearest", rgb.texture,
                 start.resize({.width = 100, .height = 51, .filter = Filter::nearest}),
                 nearest(rgb.values, rgb.sized(100, 51))});
  all.push_back({"resize/letterbox", rgb.texture, start.letterbox({.width = 104, .height = 40}),
                 padded(resized(rgb.values, rgb.sized(104, 29)), rgb.sized(104, 40), 114),
                 byte_resize});
}

/// A pincushion, which looks beyond the frame's edges.
Position through_lens(Position pixel) {
  const double x = (pixel[0] - 67) / 120;
  const double y = (pixel[1] - 19) / 120;
  const double r2 = x * x + y * y;
  const double radial = 1 + 0.2 * r2 + 0.01 * r2 * r2;
  return {67 + 120 * (x * radial + 2 * 0.001 * x * y),
          19 + 120 * (y * radial + 0.001 * (r2 + 2 * y * y)), 0};
}

Position through_fisheye(Position pixel) {
  const double x = pixel[0] - 67.5;
  const double y = pixel[1] - 19;
  const double angle = std::atan(std::hypot(x, y) / 60);
  const double scale = 60 * angle * (1 + 0.05 * angle * angle) / std::hypot(x, y);
  return {67.5 + scale * x, 19 + scale * y, 0};
}

void add_lenses(Families& all) {
  const Camera lens(
      {.fx = 120, .fy = 120, .cx = 67, .cy = 19, .coefficients = {0.2, 0.01, 0.001, 0}});
  const Pipeline undistort = Pipeline().undistort(lens);
  const auto add = [&](const char* name, const Source& source, double tolerance = one_step,
                       Twist twist = Twist::none) {
    all.push_back({name, source.texture, undistort,
                   sampled(source.values, source.texture.extent, Filter::linear, through_lens),
                   tolerance, twist});
  };
  const Source rgb("rgb8");
  add("undistort/general", rgb, one_step, Twist::general);
  add("undistort/grey", Source("r8"));
  add("undistort/rgb", rgb);
  add("undistort/rgba", Source("rgba8"));
  add("undistort/yuv", Source(nv12()), two_steps);

  const Camera fisheye({.fx = 60,
                        .fy = 60,
                        .cx = 67.5,
                        .cy = 19,
                        .coefficients = {0.05, 0, 0, 0},
                        .model = "equidistant"});
  all.push_back({"undistort/fisheye", rgb.texture, Pipeline().undistort(fisheye),
                 sampled(rgb.values, rgb.texture.extent, Filter::linear, through_fisheye),
                 one_step});

  const auto add_tensor = [&](const char* name, const Source& source, double steps) {
    const Answer content =
        sampled(source.values, rgb.sized(68, 19), Filter::linear, [](Position p) {
          return through_lens({2 * p[0] + 0.5, 2 * p[1] + 0.5, 0});
        });
    all.push_back(
        {name, source.texture, undistort.letterbox({.width = 68, .height = 32}).append(to_tensor()),
         each_value(padded(content, rgb.sized(68, 32), 114), to_unit), steps / 255 + half_unit});
  };
  add_tensor("undistort/tensor", rgb, 1);
  add_tensor("undistort/yuv-tensor", Source(nv12()), 2);
  add_tensor("undistort/bayer-tensor", Source("rggb8"), 1);
}

/// Float32 holds these positions exactly, and so do weights of 8 bits.
Position turned(Position p) {
  return {0.9375 * p[0] + 0.125 * p[1] - 2.28125, 1.125 * p[1] - 0.0625 * p[0] + 1.53125, 0};
}

void add_warps(Families& all) {
  const auto add = [&](const char* name, const Source& source, const WarpOptions& options,
                       double tolerance, Twist twist = Twist::none) {
    const Array matrix{{0.9375, 0.125, -2.28125}, {-0.0625, 1.125, 1.53125}};
    all.push_back({name, source.texture, Pipeline().warp(matrix, options),
                   sampled(source.values, source.texture.extent, options.filter, turned), tolerance,
                   twist});
  };
  const Source rgb("rgb8");
  all.push_back(
      {"warp/antialias", rgb.texture,
       Pipeline().warp({{2, 0, 0.5}, {0, 2, 0.5}}, {.width = 68, .height = 19, .antialias = true}),
       resized(rgb.values, rgb.sized(68, 19), false), byte_filter});
  const Source yuv(nv12());
  all.push_back({"warp/yuv", yuv.texture,
                 Pipeline().warp({{4, 0, 0.25}, {0, 4, 0.5}}, {.width = 34, .height = 9}),
                 sampled(yuv.values, yuv.sized(34, 9), Filter::linear,
                         [](Position p) {
                           return Position{4 * p[0] + 0.25, 4 * p[1] + 0.5, 0};
                         }),
                 two_steps});
  add("warp/nearest", Source("rgb8"), {.filter = Filter::nearest}, 0);
  add("warp/cubic", Source("rgb8"), {.filter = Filter::cubic}, byte_filter);
  add("warp/words", Source("r16"), {}, 0.5 + 65535e-5);
  add("warp/floats", Source("r32float", single), {}, float_filter);
  add("warp/fast", Source("rgba8"), {.precision = Precision::fast}, two_steps);
  add("warp/prepared-fast", Source("rgb8"), {.precision = Precision::fast}, two_steps,
      Twist::prepared);
}

void add_samples(Families& all) {
  const Source volume("r32float", block);
  const auto add = [&](const char* name, const Pipeline& pipeline, double grid, double tolerance,
                       Twist twist = Twist::none) {
    constexpr std::int64_t count = 700;
    const Answer random = noise(Type::uint8, {});
    std::vector<Position> points(count);
    for (std::int64_t i = 0; i < count; ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        const auto span = static_cast<double>(block["whd"[axis]] + 2);
        points[i][axis] = std::floor(random.at({i, axis}) / 256 * span / grid) * grid - 1;
      }
    }
    const auto listed = [points](Position p) { return points[static_cast<std::size_t>(p[0])]; };
    all.push_back({name, volume.texture, pipeline,
                   sampled(volume.values, {count}, Filter::linear, listed), tolerance, twist,
                   points});
  };
  const Pipeline start;
  add("sample/volume", start.sample(), 0.125, float_filter);
  add("sample/prepared", start.sample(), 0.125, float_filter, Twist::prepared);
  add("sample/prepared-fast", start.sample({.precision = Precision::fast}), 0.125, 2,
      Twist::prepared);
  add("sample/fetch", start.fetch(), 1, 0);
}

void add_medians(Families& all) {
  const auto add = [&](const char* name, const Source& source, std::int64_t size) {
    all.push_back({name, source.texture, Pipeline().median({.size = size}),
                   windowed(source.values, size, median)});
  };
  add("median/3-bytes", Source("r8"), 3);
  add("median/3-rgb", Source("rgb8"), 3);
  add("median/3-volume", Source("r32float", block), 3);
  add("median/5-floats", Source("r32float"), 5);
  add("median/6-words", Source("r16"), 6);
  const Source floats("r32float");
  all.push_back({"median/ignoring", floats.texture, Pipeline().median({.ignore = NAN}),
                 windowed(floats.values, 3, median)});
  add("median/17-bytes", Source("r8", single), 17);
  add("median/17-words", Source("r16", single), 17);
  add("median/23-bytes", Source("r8", single), 23);
  add("median/70-words", Source("r16", {.width = 45, .height = 21}), 70);
}

double least(std::vector<double> window) { return std::ranges::min(window); }

double mean(std::vector<double> window) {
  return std::reduce(window.begin(), window.end()) / static_cast<double>(window.size());
}

/// Of 5 by 5 samples, with a sigma of 1.
double gaussian(std::vector<double> window) {
  double sum = 0;
  double total = 0;
  for (int i = 0; i < 25; ++i) {
    const double weight =
        std::exp(-0.5 * (std::pow(i % 5 - 2, 2) + std::pow((i - i % 5) / 5.0 - 2, 2)));
    sum += weight * window[i];
    total += weight;
  }
  return sum / total;
}

std::vector<double> two_corners(std::size_t side) {
  std::vector<double> flags(side * side);
  flags.front() = flags.back() = 1;
  return flags;
}

void add_windows(Families& all) {
  const auto add = [&](const char* name, const Source& source, const Pipeline& pipeline,
                       std::int64_t size, double (*reduce)(std::vector<double>),
                       double tolerance = 0, Twist twist = Twist::none) {
    all.push_back(
        {name, source.texture, pipeline, windowed(source.values, size, reduce), tolerance, twist});
  };
  const Pipeline start;
  const Source rgb("rgb8");
  const Source bytes("r8", single);
  const Source floats("r32float", single);
  const Pipeline blur = start.blur({.sigma = 1, .size = 5});
  add("sum/general", rgb, blur, 5, gaussian, byte_filter, Twist::general);
  add("sum/gaussian", rgb, blur, 5, gaussian, byte_filter);
  add("sum/mean", floats, start.blur({.size = 35}), 35, mean, float_filter);
  add(
      "sum/correlate", floats, start.correlate({{0, 2, 0}, {1, 0, 0}, {0, 0, -3}}), 3,
      [](std::vector<double> w) { return 2 * w[1] + w[3] - 3 * w[8]; }, 6 * float_filter);
  add("minimum/3-bytes", bytes, start.minimum(), 3, least);
  add("minimum/15-floats", floats, start.minimum({.size = 15}), 15, least);
  add("minimum/51-words", Source("r16", single), start.minimum({.size = 51}), 51, least);
  add("minimum/footprint", floats, start.minimum({.footprint = Array({11, 11}, two_corners(11))}),
      11, [](std::vector<double> w) { return std::min(w.front(), w.back()); });
  add("percentile/9-words", Source("r16", single), start.percentile(10, {.size = 9}), 9,
      [](std::vector<double> w) { return std::ranges::sort(w), w[8]; });

  const Answer pairs = windowed(bytes.values, 2, least);
  all.push_back({"downsample/minimum", bytes.texture, start.downsample({.reduce = Reduce::minimum}),
                 nearest(pairs, bytes.sized(68, 19))});
}

void add_natives(Families& all) {
  const Source colour("rgba8unorm");
  all.push_back({"native/halves", colour.texture, Pipeline().convert("rgba16float"),
                 each_value(colour.values, to_unit), half_unit + 1e-5, Twist::native});
  const Source grey("r8", single);
  all.push_back({"native/median", grey.texture, Pipeline().median(),
                 windowed(grey.values, 3, median), 0, Twist::native});
  const Source volume("r32float", block);
  all.push_back({"native/volume", volume.texture, Pipeline().median(),
                 windowed(volume.values, 3, median), 0, Twist::native});
}

}  // namespace

const Families& families() {
  static const Families* const kept = [] {
    auto* all = new Families;
    for (const auto add : {add_points, add_blocks, add_upsamples, add_resizes, add_lenses,
                           add_warps, add_samples, add_medians, add_windows, add_natives}) {
      add(*all);
    }
    return all;
  }();
  return *kept;
}

}  // namespace texloom::check

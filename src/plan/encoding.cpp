#include "plan/encoding.h"

#include <array>
#include <cmath>

#include "core/samples.h"
#include "core/yuv.h"

namespace texloom::plan {
namespace {

using ir::Value;

constexpr double srgb_slope = 12.92;
constexpr double srgb_gamma = 2.4;
constexpr double srgb_lift = 0.055;
constexpr double srgb_linear_knee = 0.0031308;

bool is_srgb(const Format& format, std::int64_t channel) {
  return format.encoding == Encoding::srgb && channel < 3;
}

Value srgb_to_linear(const Value& x) {
  const Value base = affine(x, 1 / (1 + srgb_lift), srgb_lift / (1 + srgb_lift));
  return select(x <= 0.04045, affine(x, 1 / srgb_slope), pow(base, srgb_gamma));
}

Value linear_to_srgb(const Value& x) {
  return select(x <= srgb_linear_knee, x * srgb_slope,
                fma(pow(x, 1 / srgb_gamma), 1 + srgb_lift, -srgb_lift));
}

/// What red and blue weigh in luma.
std::array<double, 2> luma_weights(const Yuv& yuv) {
  constexpr std::array<std::array<double, 2>, 3> weights = {
      {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}};
  return weights[static_cast<std::size_t>(yuv.matrix)];
}

}  // namespace

Channels decode(const Channels& codes, const Format& format) {
  if (format.encoding == Encoding::plain) return codes;
  Channels values;
  for (const Value& code : codes) {
    Value value = affine(code, 1 / highest(format.type));
    if (format.encoding == Encoding::snorm) value = max(value, -1);
    if (is_srgb(format, std::ssize(values))) value = srgb_to_linear(value);
    values.push_back(value);
  }
  return values;
}

Channels encode(const Channels& values, const Format& format) {
  if (format.encoding == Encoding::plain) return values;
  Channels codes;
  for (Value value : values) {
    if (format.encoding == Encoding::snorm) value = max(value, -1);
    if (is_srgb(format, std::ssize(codes))) value = linear_to_srgb(value);
    codes.push_back(affine(value, highest(format.type)));
  }
  return codes;
}

double encode(double value, const Format& format, std::int64_t channel) {
  if (format.encoding == Encoding::plain) return value;
  if (is_srgb(format, channel)) {
    value = value <= srgb_linear_knee
                ? value * srgb_slope
                : std::pow(value, 1 / srgb_gamma) * (1 + srgb_lift) - srgb_lift;
  }
  if (format.encoding == Encoding::snorm) value = std::max(value, -1.0);
  return value * highest(format.type);
}

Channels yuv_to_rgb(const Channels& yuv, const Format& format) {
  const YuvMatrix m = yuv_matrix(format);
  const Value luma = fma(yuv[0], ir::parameter(m.luma), ir::parameter(m.luma * -m.black));
  const Value u = yuv[1] - ir::parameter(m.grey);
  const Value v = yuv[2] - ir::parameter(m.grey);
  const Value green = fma(u, ir::parameter(m.green_u), fma(v, ir::parameter(m.green_v), luma));
  return {quantize(fma(v, ir::parameter(m.red_v), luma), format.type), quantize(green, format.type),
          quantize(fma(u, ir::parameter(m.blue_u), luma), format.type)};
}

YuvLevels yuv_levels(const Yuv& yuv) {
  const YuvStorage& storage = storage_of(yuv);
  // What one step of 8 bits is, and the highest code.
  const double step = 1 << (storage.bits + storage.padding_bits - 8);
  const double full = ((1 << storage.bits) - 1) << storage.padding_bits;
  if (yuv.range == Yuv::Range::full) return {0, 128 * step, full, full};
  return {16 * step, 128 * step, 219 * step, 224 * step};
}

RgbMatrix rgb_to_yuv(const Yuv& yuv, double white) {
  const auto [kr, kb] = luma_weights(yuv);
  const double kg = 1 - kr - kb;
  const YuvLevels levels = yuv_levels(yuv);
  const double y = levels.luma / white;
  const double u = levels.chroma / (2 * (1 - kb) * white);
  const double v = levels.chroma / (2 * (1 - kr) * white);
  return {{{y * kr, y * kg, y * kb, levels.black},
           {-u * kr, -u * kg, u * (1 - kb), levels.grey},
           {v * (1 - kr), -v * kg, -v * kb, levels.grey}}};
}

YuvMatrix yuv_matrix(const Format& format) {
  const Yuv yuv = format.yuv.value_or(Yuv{});
  const auto [kr, kb] = luma_weights(yuv);
  const YuvLevels levels = yuv_levels(yuv);
  const double chroma = highest(format.type) / levels.chroma;
  const double red_v = 2 * (1 - kr) * chroma;
  const double blue_u = 2 * (1 - kb) * chroma;
  return {.black = levels.black,
          .grey = levels.grey,
          .luma = highest(format.type) / levels.luma,
          .red_v = red_v,
          .green_u = -blue_u * kb / (1 - kr - kb),
          .green_v = -red_v * kr / (1 - kr - kb),
          .blue_u = blue_u};
}

}  // namespace texloom::plan

#pragma once

// Between the numbers that a format stores, its codes, and the values that they stand for.

#include <array>
#include <vector>

#include "ir/value.h"
#include "texloom/format.h"

namespace texloom::plan {

/// A pixel: one expression for each channel.
using Channels = std::vector<ir::Value>;

Channels decode(const Channels& codes, const Format& format);
/// The codes are not rounded.
Channels encode(const Channels& values, const Format& format);
double encode(double value, const Format& format, std::int64_t channel);

/// With `l = (y - black) * luma`, red is `l + (v - grey) * red_v`, and so on, in stored units.
struct YuvMatrix {
  double black, grey, luma, red_v, green_u, green_v, blue_u;
};
YuvMatrix yuv_matrix(const Format& format);

/// The stored numbers of black and of no colour, and how far luma and chroma reach.
struct YuvLevels {
  double black, grey, luma, chroma;
};
YuvLevels yuv_levels(const Yuv& yuv);

/// The rows for Y, U and V of a map from (R, G, B, 1), with that `white`, to stored numbers.
using RgbMatrix = std::array<std::array<double, 4>, 3>;
RgbMatrix rgb_to_yuv(const Yuv& yuv, double white);

/// The RGB codes of the stored Y, U and V of `format`.
Channels yuv_to_rgb(const Channels& yuv, const Format& format);

}  // namespace texloom::plan

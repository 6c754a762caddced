#include "check/answers.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/sensor.h"

namespace texloom::check {
namespace {

struct Tap {
  std::int64_t index;
  double weight;
};

using Taps = std::vector<Tap>;

double weighted_sum(const Answer& source, Index index, const std::array<Taps, 3>& taps) {
  double sum = 0;
  for (const Tap& z : taps[2]) {
    for (const Tap& y : taps[1]) {
      for (const Tap& x : taps[0]) {
        sum += x.weight * y.weight * z.weight *
               source.at({x.index, y.index, z.index, index.channel, index.image});
      }
    }
  }
  return sum;
}

double weight_at(double offset, Filter filter) {
  const double d = std::abs(offset);
  if (filter == Filter::nearest) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  if (filter == Filter::linear) return std::max(1 - d, 0.0);
  if (d < 1) return (1.5 * d - 2.5) * d * d + 1;
  return d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

/// Those that lie inside an axis of `length`, for a filter that is widened by `scale`.
Taps taps_around(double position, std::int64_t length, Filter filter, double scale = 1) {
  Taps taps;
  const auto first = static_cast<std::int64_t>(std::max(position - 2 * scale, 0.0));
  for (auto i = first; i < length && static_cast<double>(i) <= position + 2 * scale; ++i) {
    const double weight = weight_at((static_cast<double>(i) - position) / scale, filter);
    if (weight != 0) taps.push_back({i, weight});
  }
  return taps;
}

/// For a linear filter, clamping a tap is the same as leaving it out.
Taps resize_taps(std::int64_t index, std::int64_t from, std::int64_t to, bool antialias) {
  const double ratio = static_cast<double>(from) / static_cast<double>(to);
  Taps taps = taps_around((static_cast<double>(index) + 0.5) * ratio - 0.5, from, Filter::linear,
                          antialias ? std::max(ratio, 1.0) : 1);
  double sum = 0;
  for (const Tap& tap : taps) sum += tap.weight;
  for (Tap& tap : taps) tap.weight /= sum;
  return taps;
}

}  // namespace

Answer noise(Type type, const Extent& extent) {
  return {extent, [type](Index i) {
            auto bits = static_cast<std::uint64_t>(1 + i.x + (i.y << 12) + (i.z << 24) +
                                                   (i.channel << 36) + (i.image << 48));
            for (int round = 0; round < 3; ++round) {
              bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15U;
            }
            const auto byte = static_cast<double>(bits >> 56);
            const auto word = static_cast<double>(bits >> 48);
            if (type == Type::uint8) return byte;
            if (type == Type::uint16) return word;
            return type == Type::float32 ? word / 256 - 128 : byte - 128;
          }};
}

Answer decoded(const Answer& planes) {
  return {planes.extent, [planes](Index i) {
            const auto chroma = [&](int plane) {
              return (planes.at({i.x / 2, i.y / 2, 0, plane, i.image}) - 128) / 224;
            };
            const double luma = (planes.at({i.x, i.y, 0, 0, i.image}) - 16) / 219;
            const double red = luma + 2 * (1 - 0.2126) * chroma(2);
            const double blue = luma + 2 * (1 - 0.0722) * chroma(1);
            const std::array rgb{red, (luma - 0.2126 * red - 0.0722 * blue) / 0.7152, blue};
            return std::nearbyint(255 * std::clamp(rgb[i.channel], 0.0, 1.0));
          }};
}

Answer encoded(const Answer& rgb) {
  return {rgb.extent, [rgb](Index i) {
            const int side = i.channel == 0 ? 1 : 2;
            std::array<double, 3> mean{};
            for (int k = 0; k < 3 * side * side; ++k) {
              mean[k % 3] +=
                  rgb.at({side * i.x + k / 3 % 2, side * i.y + k / 6, 0, k % 3, i.image}) /
                  (255 * side * side);
            }
            const double luma = 0.2126 * mean[0] + 0.7152 * mean[1] + 0.0722 * mean[2];
            if (i.channel == 0) return 16 + 219 * luma;
            return 128 + 112 * (i.channel == 1 ? (mean[2] - luma) / (1 - 0.0722)
                                               : (mean[0] - luma) / (1 - 0.2126));
          }};
}

Answer demosaiced(const Answer& counts) {
  return {counts.extent, [counts](Index i) {
            const auto colour = [](std::int64_t x, std::int64_t y) { return (x & 1) + (y & 1); };
            if (colour(i.x, i.y) == i.channel) return counts.at({i.x, i.y, 0, 0, i.image});
            double sum = 0;
            int found = 0;
            for (int k = 0; k < 9; ++k) {
              const std::int64_t x = mirror_index(i.x + k % 3 - 1, counts.extent.width);
              const std::int64_t y = mirror_index(i.y + k / 3 - 1, counts.extent.height);
              if (colour(x, y) != i.channel) continue;
              sum += counts.at({x, y, 0, 0, i.image});
              ++found;
            }
            return std::nearbyint(sum / found);
          }};
}

Answer each_value(const Answer& source, double (*function)(double)) {
  return {source.extent, [=](Index i) { return function(source.at(i)); }};
}

Answer nearest(const Answer& source, const Extent& to) {
  return {to, [=](Index i) {
            i.x = (2 * i.x + 1) * source.extent.width / (2 * to.width);
            i.y = (2 * i.y + 1) * source.extent.height / (2 * to.height);
            return source.at(i);
          }};
}

Answer resized(const Answer& source, const Extent& to, bool antialias) {
  return {to, [=](Index i) {
            const Extent& from = source.extent;
            return weighted_sum(source, i,
                                {resize_taps(i.x, from.width, to.width, antialias),
                                 resize_taps(i.y, from.height, to.height, antialias),
                                 resize_taps(i.z, from.depth, to.depth, antialias)});
          }};
}

Answer padded(const Answer& content, const Extent& to, double fill) {
  return {to, [=](Index i) {
            const Extent& inner = content.extent;
            i.x -= (to.width - inner.width) / 2;
            i.y -= (to.height - inner.height) / 2;
            const bool is_inside = i.x >= 0 && i.x < inner.width && i.y >= 0 && i.y < inner.height;
            return is_inside ? content.at(i) : fill;
          }};
}

Answer sampled(const Answer& source, const Extent& to, Filter filter, Mapping mapping) {
  return {to, [=, mapping = std::move(mapping)](Index i) {
            const auto [x, y, z] = mapping(
                {static_cast<double>(i.x), static_cast<double>(i.y), static_cast<double>(i.z)});
            const Extent& from = source.extent;
            return weighted_sum(
                source, i,
                {taps_around(x, from.width, filter), taps_around(y, from.height, filter),
                 taps_around(z, from.depth, filter)});
          }};
}

Answer windowed(const Answer& source, std::int64_t size, double (*reduce)(std::vector<double>)) {
  return {source.extent, [=](Index i) {
            const Extent& extent = source.extent;
            const auto at = [&](std::int64_t centre, std::int64_t step, std::int64_t length) {
              return std::clamp<std::int64_t>(centre - size / 2 + step, 0, length - 1);
            };
            std::vector<double> window;
            for (std::int64_t z = 0; z < (extent.depth > 1 ? size : 1); ++z) {
              for (std::int64_t y = 0; y < size; ++y) {
                for (std::int64_t x = 0; x < size; ++x) {
                  window.push_back(source.at({at(i.x, x, extent.width), at(i.y, y, extent.height),
                                              at(i.z, z, extent.depth), i.channel, i.image}));
                }
              }
            }
            return reduce(std::move(window));
          }};
}

double median(std::vector<double> window) {
  const auto middle = window.begin() + std::ssize(window) / 2;
  std::nth_element(window.begin(), middle, window.end());
  return *middle;
}

}  // namespace texloom::check

#include "reference/sensor.h"

#include "reference/filter.h"
#include "reference/numbers.h"

namespace texloom::reference {
namespace {

using Weights = std::array<std::array<double, 5>, 5>;

// Figure 2 of Malvar, He and Cutler (2004), in eighths.
constexpr Weights green_at_others = {
    {{0, 0, -1, 0, 0}, {0, 0, 2, 0, 0}, {-1, 2, 4, 2, -1}, {0, 0, 2, 0, 0}, {0, 0, -1, 0, 0}}};
constexpr Weights of_row_at_green = {{{0, 0, 0.5, 0, 0},
                                      {0, -1, 0, -1, 0},
                                      {-1, 4, 5, 4, -1},
                                      {0, -1, 0, -1, 0},
                                      {0, 0, 0.5, 0, 0}}};
constexpr Weights red_at_blue = {{{0, 0, -1.5, 0, 0},
                                  {0, 2, 0, 2, 0},
                                  {-1.5, 0, 6, 0, -1.5},
                                  {0, 2, 0, 2, 0},
                                  {0, 0, -1.5, 0, 0}}};

double count_at(const TextureView& view, const Sensor& sensor, std::int64_t x, std::int64_t y,
                std::int64_t image) {
  using enum Sensor::Packing;
  if (sensor.packing == none)
    return load(view.description().format.type, address_of(view, {{x, y, 0}, 0, image}));
  const std::byte* row = address_of(view, {{0, y, 0}, 0, image});
  const int bits = sensor.packing == mipi10 || sensor.packing == genicam10p ? 10 : 12;
  const int group = bits == 10 ? 4 : 2;
  int count = 0;
  for (int bit = 0; bit < bits; ++bit) {
    std::int64_t place = x * bits + bit;
    if (sensor.packing == mipi10 || sensor.packing == mipi12) {
      const int low = bits - 8;
      place =
          x / group * group * bits +
          (bit < low ? std::int64_t{8} * group + x % group * low + bit : x % group * 8 + bit - low);
    }
    count |= (std::to_integer<int>(row[place / 8]) >> place % 8 & 1) << bit;
  }
  return count;
}

double demosaiced(const TextureView& view, const Sensor& sensor, const Position& at) {
  constexpr std::array<std::string_view, 5> patterns = {"", "rggb", "grbg", "gbrg", "bggr"};
  const Extent& extent = view.description().extent;
  const auto colour = [&](int dx, int dy) {
    return patterns[static_cast<int>(sensor.pattern)]
                   [2 * ((at.texel[1] + dy) & 1) + ((at.texel[0] + dx) & 1)];
  };
  const auto count = [&](int dx, int dy) {
    return count_at(view, sensor, apply_border(at.texel[0] + dx, extent.width, "mirror101"),
                    apply_border(at.texel[1] + dy, extent.height, "mirror101"), at.image);
  };
  const char wanted = "rgb"[at.channel];
  if (colour(0, 0) == wanted) return count(0, 0);
  double sum = 0;
  double total = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      double weight = std::max(std::abs(dx), std::abs(dy)) == 1 && colour(dx, dy) == wanted ? 1 : 0;
      if (sensor.demosaic == Sensor::Demosaic::malvar) {
        weight = wanted == 'g'            ? green_at_others[2 + dy][2 + dx]
                 : colour(0, 0) != 'g'    ? red_at_blue[2 + dy][2 + dx]
                 : colour(1, 0) == wanted ? of_row_at_green[2 + dy][2 + dx]
                                          : of_row_at_green[2 + dx][2 + dy];
      }
      if (weight != 0) sum += weight * count(dx, dy);
      total += weight;
    }
  }
  return sum / total;
}

}  // namespace

Image decoded_sensor(const TextureView& view) {
  Image image{view.description()};
  image.at = [view, sensor = image.format.sensor.value()](const Position& at) {
    return Sample::exactly(sensor.pattern == Sensor::Pattern::gray
                               ? count_at(view, sensor, at.texel[0], at.texel[1], at.image)
                               : demosaiced(view, sensor, at));
  };
  image.format.sensor.reset();
  return remembered(rounded(image));
}

}  // namespace texloom::reference

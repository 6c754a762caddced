#include "cpu/pixels/sensor.h"

#include <algorithm>
#include <cstdlib>

#include "core/sensor.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/sensor.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

/// Sums of counts in sixteenths are exact, so each is rounded once.
template <int reach>
void demosaic_as(float top, Window window, const std::int32_t* sites, MutableChannels rgb,
                 int count) {
  for (int i = 0; i < count; i += width) {
    const auto pair = [&](int dx, int dy) HWY_ATTR {
      return hn::Add(load(window[2 + dy][2 + dx] + i), load(window[2 - dy][2 - dx] + i));
    };
    const auto times = [](float weight, Floats v) HWY_ATTR { return hn::Mul(splat(weight), v); };
    const Ints site = load(sites + i);
    const Mask lacks_red = hn::RebindMask(df, hn::TestBit(site, splat(2)));
    const Mask is_green = hn::Xor(lacks_red, hn::RebindMask(df, hn::TestBit(site, splat(1))));
    const Floats own = load(window[2][2] + i);
    const Floats across = pair(1, 0);
    const Floats along = pair(0, 1);
    const Floats corners = hn::Add(pair(1, 1), pair(-1, 1));
    // In quarters: the other colour of its row, and the one that its row lacks.
    Floats first = hn::Add(across, hn::IfThenElse(is_green, across, along));
    Floats other = hn::IfThenElse(is_green, hn::Add(along, along), corners);
    if constexpr (reach == 2) {
      const Floats far_across = pair(2, 0);
      const Floats far_along = pair(0, 2);
      const Floats bend = hn::Sub(times(4, own), hn::Add(far_across, far_along));
      const Floats base = hn::Sub(times(2.5F, own), times(0.5F, corners));
      const auto at_green = [&](Floats with, Floats against) HWY_ATTR {
        return fused(splat(0.25F), against, fused(splat(-0.5F), with, base));
      };
      first = hn::Add(first,
                      hn::IfThenElse(is_green, at_green(far_across, far_along), times(0.5F, bend)));
      other = hn::Add(
          other, hn::IfThenElse(is_green, at_green(far_along, far_across), times(0.75F, bend)));
      first = hn::Clamp(first, hn::Zero(df), splat(4 * top));
      other = hn::Clamp(other, hn::Zero(df), splat(4 * top));
    }
    first = round_even(times(0.25F, first));
    other = round_even(times(0.25F, other));
    const Floats of_row = hn::IfThenElse(is_green, first, own);
    store(hn::IfThenElse(lacks_red, other, of_row), rgb[0] + i);
    store(hn::IfThenElse(is_green, own, first), rgb[1] + i);
    store(hn::IfThenElse(lacks_red, of_row, other), rgb[2] + i);
  }
}

void demosaic_run(const Sensor& sensor, float top, const Window& window, const std::int32_t* sites,
                  const MutableChannels& rgb, int count) {
  (reach_of(sensor) == 1 ? demosaic_as<1> : demosaic_as<2>)(top, window, sites, rgb, count);
}

#if HWY_TARGET == HWY_SCALAR

int unpack_vectors(const Sensor&, const std::byte*, std::int64_t, float*, int) { return 0; }
std::int64_t demosaic_vectors(const BayerBytes&, const ColourOrder&, std::int64_t, std::int64_t,
                              std::byte*) {
  return 0;
}

#else

/// From the start of a group, with so many `bytes` left in the row. Returns how many it wrote.
int unpack_vectors(const Sensor& sensor, const std::byte* packed, std::int64_t bytes, float* counts,
                   int count) {
  // A lane takes two bytes. Shifts and masks then give its high bits and its low bits.
  const int bits = sensor.packed_bits();
  const int low_bits = bits - 8;
  const int group = 8 / low_bits;
  std::array<std::int32_t, width> places{};
  std::array<std::int32_t, width> shifts{};
  std::array<std::int32_t, width / 4> offsets{};
  for (int i = 0; i < width; ++i) {
    const int x = i % 4;
    const int own = x + x / group;
    const int pair =
        is_mipi(sensor) ? own << 8 | (x / group * (group + 1) + group) : (own + 1) << 8 | own;
    places[i] = static_cast<std::int32_t>(0x80800000U | static_cast<unsigned>(pair));
    shifts[i] = x % group * low_bits;
    offsets[i / 4] = i / 4 * bits / 2;
  }
  const Bytes picks = hn::BitCast(d8, load(places.data()));
  const Words low_shifts = hn::BitCast(du, load(shifts.data()));
  const Words low_mask = hn::Set(du, (1U << (is_mipi(sensor) ? low_bits : bits)) - 1);
  const Words high_mask = hn::Set(du, is_mipi(sensor) ? 0xFFU << low_bits : 0);
  int i = 0;
  for (std::int64_t at = 0; i + width <= count && at + offsets.back() + 16 <= bytes;
       i += width, at += width * bits / 8) {
    const Words both = hn::BitCast(
        du, hn::TableLookupBytesOr0(load_blocks<1>(d8, packed + at, offsets.data()), picks));
    const Words whole = hn::Or(hn::And(hn::ShiftRightSame(both, 8 - low_bits), high_mask),
                               hn::And(hn::Shr(both, low_shifts), low_mask));
    store(hn::ConvertTo(df, hn::BitCast(di, whole)), counts + i);
  }
  return i;
}

template <int bits>
HWY_INLINE Shorts mean_to_even(Shorts sum) {
  const Shorts odd = hn::And(hn::ShiftRight<bits>(sum), hn::Set(d16, 1));
  return hn::ShiftRight<bits>(hn::Add(bits == 1 ? sum : hn::Add(sum, hn::Set(d16, 1)), odd));
}

/// A lane holds two pixels, of which the first is green or not. The last vector overlaps the one
/// before.
template <int size, bool starts_green>
void demosaic_bytes_as(std::array<const std::byte*, 3> rows, std::array<int, 4> inputs,
                       std::uint8_t constant, std::int64_t count, std::byte* pixels) {
  constexpr std::int64_t step = std::int64_t{4} * width;
  for (std::int64_t next = 0; next < count; next += step) {
    const std::int64_t i = std::min(next, count - step);
    // Columns -1 to 2 from the pair's first pixel.
    const auto at = [&](int row, int column) HWY_ATTR {
      const auto* start =
          reinterpret_cast<const std::uint8_t*>(rows[row]) + i + (column < 1 ? -1 : 1);
      const Shorts pair = hn::BitCast(d16, hn::LoadU(d8, start));
      return column % 2 == 0 ? hn::ShiftRight<8>(pair) : hn::And(pair, hn::Set(d16, 0xFF));
    };
    const auto along = [&](int column) HWY_ATTR { return hn::Add(at(0, column), at(2, column)); };
    const auto across = [&](int column)
                            HWY_ATTR { return hn::Add(at(1, column - 1), at(1, column + 1)); };
    constexpr int green = starts_green ? 0 : 1;
    constexpr int plain = 1 - green;
    const auto joined = [](Shorts at_green, Shorts at_plain) HWY_ATTR {
      return hn::BitCast(d8, starts_green ? hn::Or(at_green, hn::ShiftLeft<8>(at_plain))
                                          : hn::Or(at_plain, hn::ShiftLeft<8>(at_green)));
    };
    fetch_stream(rows[2] + i);
    const std::array colours = {
        joined(mean_to_even<1>(across(green)), at(1, plain)),
        joined(at(1, green), mean_to_even<2>(hn::Add(across(plain), along(plain)))),
        joined(mean_to_even<1>(along(green)),
               mean_to_even<2>(hn::Add(along(plain - 1), along(plain + 1)))),
        hn::Set(d8, constant)};
    auto* to = reinterpret_cast<std::uint8_t*>(pixels) + i * size;
    for (int line = 0; line < size * step; line += cache_line) fetch_stream(to + line);
    if constexpr (size == 3) {
      hn::StoreInterleaved3(colours[inputs[0]], colours[inputs[1]], colours[inputs[2]], d8, to);
    } else {
      hn::StoreInterleaved4(colours[inputs[0]], colours[inputs[1]], colours[inputs[2]],
                            colours[inputs[3]], d8, to);
    }
  }
}

/// Of pixels that have a neighbour on both sides. Returns how many it wrote.
std::int64_t demosaic_vectors(const BayerBytes& row, const ColourOrder& order, std::int64_t left,
                              std::int64_t count, std::byte* pixels) {
  if (count < std::int64_t{4} * width) return 0;
  std::array<int, 4> inputs = order.inputs;
  for (int& input : inputs) input = row.has_red || input % 2 == 1 ? input : 2 - input;
  static constexpr std::array by_size_and_start = {
      demosaic_bytes_as<3, false>, demosaic_bytes_as<3, true>, demosaic_bytes_as<4, false>,
      demosaic_bytes_as<4, true>};
  by_size_and_start[2 * (order.size - 3) + (row.starts_green == (left % 2 == 0) ? 1 : 0)](
      {row.rows[0] + left, row.rows[1] + left, row.rows[2] + left}, inputs, order.constant,
      count & ~1, pixels);
  return count & ~1;
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {
namespace {

void demosaic_pixel(const BayerBytes& row, const ColourOrder& order, std::int64_t x,
                    std::byte* pixel) {
  const auto at = [&](int y, std::int64_t column) {
    return std::to_integer<int>(row.rows[y][mirror_index(column, row.width)]);
  };
  const auto along = [&](std::int64_t column) { return at(0, column) + at(2, column); };
  const auto mean = [](int quarters) { return (quarters + 1 + (quarters >> 2 & 1)) >> 2; };
  const int across = at(1, x - 1) + at(1, x + 1);
  std::array<int, 4> colours{at(1, x), mean(across + along(x)), mean(along(x - 1) + along(x + 1)),
                             order.constant};
  if (row.starts_green == (x % 2 == 0))
    colours = {mean(2 * across), at(1, x), mean(2 * along(x)), order.constant};
  if (!row.has_red) std::swap(colours[0], colours[2]);
  for (int channel = 0; channel < order.size; ++channel)
    pixel[channel] = static_cast<std::byte>(colours[order.inputs[channel]]);
}

}  // namespace

HWY_EXPORT(demosaic_run);
HWY_EXPORT(unpack_vectors);
HWY_EXPORT(demosaic_vectors);

int unpack_count(const Sensor& sensor, const std::byte* row, std::int64_t x) {
  const int low_bits = sensor.packed_bits() - 8;
  const int group = 8 / low_bits;
  const auto place = static_cast<int>(x & (group - 1));
  const std::byte* own = row + x + (x >> (group / 2));
  const auto at = [&](int index) { return std::to_integer<int>(own[index]); };
  if (is_mipi(sensor))
    return at(0) << low_bits | (at(group - place) >> low_bits * place & ((1 << low_bits) - 1));
  return (at(0) | at(1) << 8) >> low_bits * place & ((256 << low_bits) - 1);
}

void unpack_counts(const Sensor& sensor, const std::byte* row, std::int64_t width, std::int64_t x,
                   float* counts, int count) {
  const int bits = sensor.packed_bits();
  int i = 0;
  for (; i < count && (x + i) % 4 != 0; ++i)
    counts[i] = static_cast<float>(unpack_count(sensor, row, x + i));
  i += HWY_DYNAMIC_DISPATCH(unpack_vectors)(sensor, row + (x + i) * bits / 8,
                                            (width - x - i) * bits / 8, counts + i, count - i);
  for (; i < count; ++i) counts[i] = static_cast<float>(unpack_count(sensor, row, x + i));
}

void demosaic(const Sensor& sensor, float top, const Window& window, const std::int32_t* sites,
              const MutableChannels& rgb, int count) {
  HWY_DYNAMIC_DISPATCH(demosaic_run)(sensor, top, window, sites, rgb, count);
}

void demosaic_bytes(const BayerBytes& row, const ColourOrder& order, std::int64_t left,
                    std::int64_t count, std::byte* pixels) {
  std::int64_t i = left == 0 ? 1 : 0;
  if (i == 1) demosaic_pixel(row, order, 0, pixels);
  i += HWY_DYNAMIC_DISPATCH(demosaic_vectors)(
      row, order, left + i, std::min(count, row.width - 1 - left) - i, pixels + i * order.size);
  for (; i < count; ++i) demosaic_pixel(row, order, left + i, pixels + i * order.size);
}

}  // namespace texloom::cpu
#endif

#include "cpu/gather/bilinear8.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/bilinear8.cpp"
#include <hwy/foreach_target.h>

#include "cpu/gather/cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void locate_run(const SpanGrid&, const Channels&, ByteTaps&, RunSet&, int) {}
void locate_windows(const WindowRow&, int, const SpanGrid&, ByteTaps&, int) {}
void blend_run(const ByteTaps&, const std::byte*, std::int32_t, int, Lookahead, std::byte*, int) {}
void sample_windows(const WindowRow&, const std::byte*, std::int32_t, std::byte*, int) {}

#else

// A byte is held in the high half of 16 bits, with a fraction below it.
HWY_INLINE Shorts low_bytes(Shorts pairs) { return hn::ShiftLeft<8>(pairs); }
HWY_INLINE Shorts high_bytes(Shorts pairs) { return hn::And(pairs, hn::Set(d16, 0xFF00)); }

/// The weights of the upper left, upper right, lower left and lower right taps. They sum to 65535.
using ByteWeights = std::array<Shorts, 4>;

HWY_INLINE ByteWeights byte_weights(Shorts across, Shorts down) {
  const Shorts both = hn::MulHigh(across, down);
  const Shorts lower_left = hn::Sub(down, both);
  return {hn::SaturatedSub(hn::Not(across), lower_left), hn::Sub(across, both), lower_left, both};
}

/// Leaves the byte, rounded half to even, in the high half. Where the exact sum is a tie, it comes
/// out one short, as the weights do.
HWY_INLINE Shorts weigh_bytes(const ByteWeights& weights, Shorts a, Shorts b, Shorts c, Shorts d) {
  const Shorts sum = hn::Add(hn::Add(hn::MulHigh(a, weights[0]), hn::MulHigh(b, weights[1])),
                             hn::Add(hn::MulHigh(c, weights[2]), hn::MulHigh(d, weights[3])));
  const Shorts odd = hn::And(hn::ShiftRight<8>(sum), hn::Set(d16, 1));
  return hn::Add(hn::Add(sum, hn::Set(d16, 128)), odd);
}

/// For a coordinate below 2^15: the texel in the high half, and the fraction below.
HWY_INLINE Words fixed_point(Floats coordinate) {
  return hn::BitCast(du, truncated(hn::Mul(coordinate, splat(65536.0F))));
}

/// A coordinate on the last texel gives the taps beyond it no weight. Pixels of one or two bytes
/// are loaded as cells of that size.
template <bool is_nearest, int cell_size = 0>
void locate_as(const SpanGrid& grid, const Channels& coordinates, ByteTaps& taps, RunSet& misses,
               int count) {
  const Addresses addresses(grid.strides[0], grid.strides[1]);
  const WindowFinder<std::max(cell_size, 1)> find_windows(grid);
  const Ints least = splat(grid.least_offset);
  const Ints greatest = splat(grid.greatest_offset);
  const float* xs = coordinates[0];
  const float* ys = coordinates[1];
  // Whole vectors of shorts are blended.
  const auto end = static_cast<int>(round_up(count, 2 * width));
  for (int i = 0; i < end; i += width) {
    Words x = fixed_point(load(xs + i));
    Words y = fixed_point(load(ys + i));
    if constexpr (is_nearest) {
      x = hn::Add(x, hn::Set(du, 0x8000));
      y = hn::Add(y, hn::Set(du, 0x8000));
    }
    const Ints places = join_halves(hn::ShiftRight<16>(x), y);
    if constexpr (!is_nearest) store(join_halves(x, hn::ShiftLeft<16>(y)), &taps.fractions[i]);
    if (cell_size > 0 && find_windows(places, taps, i)) continue;
    const Ints offset = addresses(places);
    const Ints readable = hn::Clamp(offset, least, greatest);
    store(readable, &taps.offsets[i]);
    const IntMask is_readable = hn::Eq(readable, offset);
    if (HWY_UNLIKELY(!hn::AllTrue(di, is_readable))) misses.add(mask_bits(hn::Not(is_readable)), i);
  }
}

void locate_run(const SpanGrid& grid, const Channels& coordinates, ByteTaps& taps, RunSet& misses,
                int count) {
  const auto linear = grid.strides[0] == 1   ? locate_as<false, 1>
                      : grid.strides[0] == 2 ? locate_as<false, 2>
                                             : locate_as<false>;
  (grid.rule.taps == 1 ? locate_as<true> : linear)(grid, coordinates, taps, misses, count);
}

void locate_windows(const WindowRow& row, int first, const SpanGrid& grid, ByteTaps& taps,
                    int count) {
  const Addresses addresses(grid.strides[0], grid.strides[1]);
  const WindowFinder<2> find_windows(grid);
  const bool has_cells = grid.strides[0] == 2;
  const Ints wholes = splat(0x000F000F);
  const std::int32_t* windows = row.windows + first / WindowRow::block;
  const std::uint16_t* places = row.xs + 2 * first;
  for (int i = 0; i < count; i += max_vector, windows += 2) {
    fetch_stream(places + 2 * i);
#pragma GCC unroll 4
    for (int k = 0; k < max_vector; k += width) {
      const Ints place = hn::BitCast(di, hn::LoadU(d16, places + 2 * (i + k)));
      Ints window = splat(windows[k / WindowRow::block]);
      if (width > WindowRow::block)
        window = hn::IfThenElse(hn::FirstN(di, WindowRow::block), window, splat(windows[1]));
      const Ints texels = hn::Add(window, hn::And(place, wholes));
      if (!has_cells || !find_windows(texels, taps, i + k))
        store(addresses(texels), &taps.offsets[i + k]);
      store(hn::AndNot(wholes, place), &taps.fractions[i + k]);
    }
  }
}

/// The picks that raise one pixel of each half of a block.
constexpr BytePicks raising(int first) {
  BytePicks picks{};
  for (int i = 0; i < 16; ++i) picks[i] = i % 2 == 0 ? no_byte : first + i / 8 * 8 + i % 8 / 2;
  return picks;
}

/// The picks that repeat one short of two neighbouring words, over a half of a block each.
constexpr BytePicks repeating(int first) {
  BytePicks picks{};
  for (int i = 0; i < 16; ++i) picks[i] = first + i / 8 * 4 + i % 2;
  return picks;
}

/// The picks that take results `2 * pair` and the next to their places among four.
constexpr BytePicks placing(int channels, int pair) {
  BytePicks picks{};
  picks.fill(no_byte);
  for (int i = 0; i < 2 * channels; ++i)
    picks[2 * channels * pair + i] = i / channels * 8 + i % channels * 2 + 1;
  return picks;
}

/// Results `2 * pair` and the next of each four.
template <int channels, int pair>
HWY_INLINE Shorts blend_pair(const std::byte* upper, const std::byte* lower,
                             const std::int32_t* all, Shorts fractions) {
  static constexpr auto left = raising(0), right = raising(channels),
                        placed = placing(channels, pair);
  static constexpr auto across = repeating(8 * pair), down = repeating(8 * pair + 2);
  const std::int32_t* offsets = afresh(all) + 2 * pair;
  const Shorts top = hn::BitCast(d16, load_half_blocks(upper, offsets));
  const Shorts bottom = hn::BitCast(d16, load_half_blocks(lower, offsets));
  const ByteWeights weights =
      byte_weights(pick_bytes(fractions, across), pick_bytes(fractions, down));
  return pick_bytes(weigh_bytes(weights, pick_bytes(top, left), pick_bytes(top, right),
                                pick_bytes(bottom, left), pick_bytes(bottom, right)),
                    placed);
}

/// `width` pixels of 3 or 4 channels, at the start of the vector.
template <int channels>
HWY_INLINE Bytes blend_colours(const std::byte* upper, const std::byte* lower, const ByteTaps& taps,
                               int i) {
  const Shorts fractions = hn::BitCast(d16, load(&taps.fractions[i]));
  const Shorts blocks = hn::Or(blend_pair<channels, 0>(upper, lower, &taps.offsets[i], fractions),
                               blend_pair<channels, 1>(upper, lower, &taps.offsets[i], fractions));
  return hn::BitCast(d8, join_blocks<channels>(hn::BitCast(du, blocks)));
}

/// The same for two channels.
HWY_INLINE Bytes blend_twos(const std::byte* upper, const std::byte* lower, const ByteTaps& taps,
                            int i) {
  static constexpr BytePicks left = {no_byte, 0, no_byte, 1, no_byte, 4,  no_byte, 5,
                                     no_byte, 8, no_byte, 9, no_byte, 12, no_byte, 13};
  static constexpr BytePicks across = {0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13};
  static constexpr BytePicks results = {1, 3, 5, 7, 9, 11, 13, 15};
  const auto half = [](Words words, bool is_high, const BytePicks& picks) HWY_ATTR {
    return hn::BitCast(d16, pick_bytes(is_high ? hn::ShiftRight<16>(words) : words, picks));
  };
  const auto [top, bottom] = load_cells<2>(taps, i, upper, lower - upper);
  const Words fractions = hn::BitCast(du, load(&taps.fractions[i]));
  const Shorts sums =
      weigh_bytes(byte_weights(half(fractions, false, across), half(fractions, true, across)),
                  half(top, false, left), half(top, true, left), half(bottom, false, left),
                  half(bottom, true, left));
  return hn::BitCast(d8, join_blocks<2>(hn::BitCast(du, pick_bytes(sums, results))));
}

/// `2 * width` pixels of one channel, likewise.
HWY_INLINE Bytes blend_greys(const std::byte* upper, const std::byte* lower, const ByteTaps& taps,
                             int i) {
  // Even shorts are the first `width` results, and odd shorts the rest.
  const auto zip = [](Words even, Words odd) HWY_ATTR {
    return hn::OddEven(hn::BitCast(d16, hn::ShiftLeft<16>(odd)), hn::BitCast(d16, even));
  };
  const Cells first = load_cells<1>(taps, i, upper, lower - upper);
  const Cells second = load_cells<1>(taps, i + width, upper, lower - upper);
  const Shorts top = zip(first.upper, second.upper);
  const Shorts bottom = zip(first.lower, second.lower);
  const Words even = hn::BitCast(du, load(&taps.fractions[i]));
  const Words odd = hn::BitCast(du, load(&taps.fractions[i + width]));
  const Shorts down =
      hn::OddEven(hn::BitCast(d16, odd), hn::BitCast(d16, hn::ShiftRight<16>(even)));
  const Shorts sums = weigh_bytes(byte_weights(zip(even, odd), down), low_bytes(top),
                                  high_bytes(top), low_bytes(bottom), high_bytes(bottom));
  static constexpr BytePicks sorted = {1, 5, 9, 13, 3, 7, 11, 15};
  return hn::BitCast(d8, sort_blocks(hn::BitCast(du, pick_bytes(sums, sorted))));
}

/// Whole steps, from result `first`. A call in the loop would cost it its registers.
template <int channels, int step>
HWY_NOINLINE void blend_steps(const ByteTaps& taps, const std::byte* upper, std::int32_t pitch,
                              Lookahead ahead, std::byte* pixels, int first, int end) {
  const std::byte* lower = afresh(upper + pitch);
  const std::int32_t* fetched = &taps.offsets[ahead.phase % std::min(step, 8)];
  for (int i = first; i < end; i += step, pixels += std::ptrdiff_t{step} * channels) {
#pragma GCC unroll 4
    for (int k = 0; k < step; k += 8) fetch(lower, fetched[i + k] + ahead.bytes);
    fetch_stream(pixels);
    if constexpr (channels == 1) {
      store_first(blend_greys(upper, lower, taps, i), pixels, step);
    } else if constexpr (channels == 2) {
      store_first(blend_twos(upper, lower, taps, i), pixels, step * channels);
    } else {
      store_first(blend_colours<channels>(upper, lower, taps, i), pixels, step * channels);
    }
  }
}

template <int channels>
void blend_pixels(const ByteTaps& taps, const std::byte* upper, std::int32_t pitch, Lookahead ahead,
                  std::byte* pixels, int count) {
  constexpr int step = channels == 1 ? 2 * width : width;
  const int whole = count / step * step;
  blend_steps<channels, step>(taps, upper, pitch, ahead, pixels, 0, whole);
  if (whole == count) return;
  std::array<std::byte, std::size_t{step} * channels> last;
  blend_steps<channels, step>(taps, upper, pitch, ahead, last.data(), whole, count);
  std::copy_n(last.data(), (count - whole) * channels, pixels + whole * channels);
}

void blend_run(const ByteTaps& taps, const std::byte* base, std::int32_t pitch, int channels,
               Lookahead ahead, std::byte* pixels, int count) {
  static constexpr std::array by_channels = {blend_pixels<1>, blend_pixels<2>, blend_pixels<3>,
                                             blend_pixels<4>};
  by_channels[channels - 1](taps, base, pitch, ahead, pixels, count);
}

/// `2 * width` results, in the high halves.
HWY_INLINE Shorts blend_windows(const std::uint16_t* xs, const std::uint16_t* ys,
                                const std::byte* base, std::int64_t pitch,
                                const std::int32_t* offsets) {
  const Shorts x = hn::LoadU(d16, xs);
  const Shorts y = hn::LoadU(d16, ys);
  const Shorts column = hn::And(x, hn::Set(d16, 15));
  const Shorts row = hn::And(y, hn::Set(d16, 1));
  static constexpr BytePicks twice = {0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14};
  const Bytes picks = hn::BitCast(d8, hn::Add(pick_bytes(column, twice), hn::Set(d16, 0x100)));
  const auto pairs = [&](int k) HWY_ATTR {
    return hn::BitCast(d16,
                       hn::TableLookupBytes(load_blocks<1>(d8, base + k * pitch, offsets), picks));
  };
  const Shorts middle = pairs(1);
  const Shorts upper = pairs(0);
  const Shorts lower = pairs(2);
  const Shorts outer = hn::IfThenElse(hn::Eq(row, hn::Zero(d16)), upper, lower);
  return weigh_bytes(byte_weights(hn::Xor(x, column), hn::Xor(y, row)), low_bytes(middle),
                     high_bytes(middle), low_bytes(outer), high_bytes(outer));
}

/// Writes `count` samples, rounded up to `WindowRow::padding`.
HWY_NOINLINE void sample_window_steps(const std::uint16_t* xs, const std::uint16_t* ys,
                                      const std::byte* base, std::int64_t pitch,
                                      const std::int32_t* offsets, std::byte* samples, int count) {
  const hn::Rebind<std::uint8_t, hn::ScalableTag<std::uint16_t> > narrow;
  const std::int64_t next_row = 2 * (ys - xs) * std::int64_t{sizeof(*xs)};
  for (int i = 0; i < count; i += WindowRow::padding) {
    fetch(xs + i, next_row);
    fetch(ys + i, next_row);
    fetch(base, offsets[0] + 3 * pitch);
    fetch_stream(samples + i);
#pragma GCC unroll 4
    for (int at = 0; at < WindowRow::padding; at += 2 * width) {
      const int k = i + at;
      const Shorts results = hn::ShiftRight<8>(blend_windows(xs + k, ys + k, base, pitch, offsets));
      hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(hn::ScalableTag<std::int16_t>(), results)),
                 narrow, reinterpret_cast<std::uint8_t*>(samples + k));
      offsets += 2 * width / WindowRow::block;
    }
  }
}

void sample_windows(const WindowRow& row, const std::byte* base, std::int32_t pitch,
                    std::byte* samples, int count) {
  constexpr int blocks = 256;
  const Addresses addresses(1, pitch);
  for (int start = 0; start < count; start += blocks * WindowRow::block) {
    const int length = std::min(count - start, blocks * WindowRow::block);
    const std::int32_t* windows = row.windows + start / WindowRow::block;
    std::array<std::int32_t, blocks> offsets;
    for (int block = 0; block * WindowRow::block < length; block += width) {
      fetch_stream(windows + block);
      store(addresses(load(windows + block)), &offsets[block]);
    }
    const auto sample = [&](int first, std::byte* to, int results) {
      sample_window_steps(row.xs + start + first, row.ys + start + first, base, pitch,
                          &offsets[first / WindowRow::block], to, results);
    };
    const int whole = length / WindowRow::padding * WindowRow::padding;
    sample(0, samples + start, whole);
    if (whole == length) continue;
    std::array<std::byte, WindowRow::padding> last;
    sample(whole, last.data(), length - whole);
    std::copy_n(last.data(), length - whole, samples + start + whole);
  }
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(locate_run);
HWY_EXPORT(locate_windows);
HWY_EXPORT(blend_run);
HWY_EXPORT(sample_windows);

bool has_small_coordinates(const plan::Pass& pass) {
  const auto* gather = std::get_if<plan::Gather>(&pass.taps);
  const auto is_small = [](const plan::Geometry& geometry) {
    return std::ranges::max(geometry.source.size) <= 1 << 15;
  };
  return gather != nullptr && !gather->integer && !gather->layered &&
         pass.source.texture.layout.spatial_rank() == 2 &&
         std::ranges::all_of(pass.geometry, is_small) && has_vectors();
}

bool is_byte_gather(const plan::Pass& pass) {
  if (!has_small_coordinates(pass)) return false;
  const auto& gather = std::get<plan::Gather>(pass.taps);
  return gather.filter == Filter::linear && !gather.ignore && !gather.samples &&
         pass.blends_bytes() && pass.target.type == Type::uint8 && pass.ops_are_identity();
}

void locate_bytes(const SpanGrid& grid, const Channels& coordinates, ByteTaps& taps, RunSet& misses,
                  int count) {
  HWY_DYNAMIC_DISPATCH(locate_run)(grid, coordinates, taps, misses, count);
}

void locate_in_windows(const WindowRow& row, int first, const SpanGrid& grid, ByteTaps& taps,
                       int count) {
  HWY_DYNAMIC_DISPATCH(locate_windows)(row, first, grid, taps, count);
}

void blend_bytes(const ByteTaps& taps, const std::byte* base, std::int32_t pitch, int channels,
                 Lookahead ahead, std::byte* pixels, int count) {
  HWY_DYNAMIC_DISPATCH(blend_run)(taps, base, pitch, channels, ahead, pixels, count);
}

void sample_byte_windows(const WindowRow& row, const std::byte* base, std::int32_t pitch,
                         std::byte* samples, int count) {
  HWY_DYNAMIC_DISPATCH(sample_windows)(row, base, pitch, samples, count);
}

}  // namespace texloom::cpu
#endif

#include "cpu/pixels/yuv.h"

#include <algorithm>

#include "cpu/simd/targets.h"
#include "plan/encoding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/yuv.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void decode_row(const YuvDecoding&, const std::array<const std::byte*, 3>&, const MutableChannels&,
                int) {}
void decode_paired_row(const YuvDecoding&, const std::byte*, const std::byte*, int,
                       const MutableChannels&, int) {}
void sample_run(const YuvDecoding&, const YuvGrid&, const Channels&, const MutableChannels&,
                RunSet&, int) {}

#else

using Rgb = std::array<Floats, 3>;

/// `u` and `v` are centred on 0.
HWY_INLINE Rgb apply_matrix(const YuvDecoding& m, Floats y, Floats u, Floats v) {
  const Floats luma = fused(y, splat(m.luma), splat(m.bias));
  return {fused(v, splat(m.red_v), luma),
          fused(u, splat(m.green_u), fused(v, splat(m.green_v), luma)),
          fused(u, splat(m.blue_u), luma)};
}

HWY_INLINE Rgb decode(const YuvDecoding& m, Floats y, Floats u, Floats v) {
  const auto stored = [&](Floats value) HWY_ATTR {
    return round_even(hn::Min(hn::Max(value, hn::Zero(df)), splat(m.top)));
  };
  const Rgb rgb = apply_matrix(m, y, u, v);
  return {stored(rgb[0]), stored(rgb[1]), stored(rgb[2])};
}

template <Type type>
HWY_INLINE Floats load_up_to(const std::byte* samples, int first, int count) {
  const std::byte* from = samples + first * sample_size<type>;
  return first + width <= count ? load_samples<type>(from)
                                : load_last_samples<type>(from, count - first);
}

template <Type type>
void decode_row_as(YuvDecoding m, std::array<const std::byte*, 3> samples, MutableChannels rgb,
                   int count) {
  for (int i = 0; i < count; i += 2 * width) {
    fetch_stream(samples[0] + i * sample_size<type>);
    const Floats u = hn::Sub(load_up_to<type>(samples[1], i / 2, (count + 1) / 2), splat(m.grey));
    const Floats v = hn::Sub(load_up_to<type>(samples[2], i / 2, (count + 1) / 2), splat(m.grey));
#pragma GCC unroll 2
    for (int half = 0; half < 2 * width; half += width) {
      if (i + half >= count) break;
      const auto doubled = hn::IndicesFromVec(df, hn::ShiftRight<1>(hn::Iota(di, half)));
      const Rgb pixels = decode(m, load_up_to<type>(samples[0], i + half, count),
                                hn::TableLookupLanes(u, doubled), hn::TableLookupLanes(v, doubled));
#pragma GCC unroll 3
      for (int channel = 0; channel < 3; ++channel) store(pixels[channel], rgb[channel] + i + half);
    }
  }
}

void decode_row(const YuvDecoding& decoding, const std::array<const std::byte*, 3>& samples,
                const MutableChannels& rgb, int count) {
  (decoding.type == Type::uint8 ? decode_row_as<Type::uint8>
                                : decode_row_as<Type::uint16>)(decoding, samples, rgb, count);
}

/// The last vector overlaps the one before.
void decode_paired_row(const YuvDecoding& decoding, const std::byte* luma, const std::byte* chroma,
                       int u_place, const MutableChannels& rows, int count) {
  const YuvDecoding m = decoding;
  const MutableChannels rgb = rows;
  const Ints pairs = hn::And(hn::Iota(di, 0), splat(~1));
  const auto us = hn::IndicesFromVec(df, hn::Add(pairs, splat(u_place)));
  const auto vs = hn::IndicesFromVec(df, hn::Add(pairs, splat(1 - u_place)));
  for (int next = 0; next < count; next += width) {
    const int i = std::min(next, count - width);
    fetch_stream(luma + i);
    fetch_stream(chroma + i);
    const Floats both = hn::Sub(load_samples<Type::uint8>(chroma + i), splat(m.grey));
    const Rgb pixels = decode(m, load_samples<Type::uint8>(luma + i),
                              hn::TableLookupLanes(both, us), hn::TableLookupLanes(both, vs));
#pragma GCC unroll 3
    for (int channel = 0; channel < 3; ++channel) store(pixels[channel], rgb[channel] + i);
  }
}

/// The shuffle that widens the samples at these places to words.
HWY_INLINE Bytes picks_of(const std::array<int, 4>& places, int size) {
  std::array<std::uint8_t, 16> bytes{};
  for (int i = 0; i < 16; ++i)
    bytes[i] = static_cast<std::uint8_t>(i % 4 < size ? places[i / 4] + i % 4 : 0x80);
  return hn::LoadDup128(d8, bytes.data());
}

HWY_INLINE std::array<Floats, 4> load_picked(const std::byte* base, const std::int32_t* offsets,
                                             Bytes picks) {
  const auto picked = [&](int k) HWY_ATTR {
    return hn::BitCast(du, hn::TableLookupBytesOr0(load_blocks<4>(d8, base, offsets + k), picks));
  };
  std::array<Words, 4> words;
  transpose_words(picked(0), picked(1), picked(2), picked(3), words.data());
  const auto value = [&](int k) HWY_ATTR { return hn::ConvertTo(df, hn::BitCast(di, words[k])); };
  return {value(0), value(1), value(2), value(3)};
}

/// For each plane, where the upper and the lower taps start.
using Offsets = std::array<std::array<std::array<std::int32_t, max_run>, 2>, 3>;

template <int planes>
void locate(const YuvGrid& shared, const Channels& coordinates, Offsets& offsets, RunSet& misses,
            int count) {
  const YuvGrid grid = shared;
  for (int i = 0; i < count; i += width) {
    const Ints x = small_index(round_down(load(coordinates[0] + i)));
    const Ints y = small_index(round_down(load(coordinates[1] + i)));
    IntMask missed = hn::Or(is_outside(x, grid.lengths[0] - 1), is_outside(y, grid.lengths[1] - 1));
    const Ints column = hn::Add(x, splat(grid.origin[0]));
#pragma GCC unroll 6
    for (int k = 0; k < 2 * planes; ++k) {
      const YuvGrid::Plane& plane = grid.planes[k / 2];
      const Ints row = hn::Add(y, splat(grid.origin[1] + k % 2));
      const Ints offset = hn::Add(
          wrapping_product(k < 2 ? column : hn::ShiftRight<1>(column), splat(plane.x_stride)),
          wrapping_product(k < 2 ? row : hn::ShiftRightSame(row, grid.row_shift),
                           splat(plane.y_stride)));
      missed = hn::Or(missed, hn::Gt(offset, splat(plane.greatest_offset)));
      store(hn::IfThenElse(missed, splat(plane.least_offset), offset), &offsets[k / 2][k % 2][i]);
    }
    if (!hn::AllFalse(di, missed)) misses.add(mask_bits(missed), i);
  }
}

/// The sums are associated as `add_tap` has them.
template <int planes>
void blend(YuvDecoding m, const YuvGrid& grid, const Channels& coordinates, const Offsets& offsets,
           MutableChannels rgb, int count) {
  const int size = m.type == Type::uint8 ? 1 : 2;
  const auto [luma, first, second] = grid.planes;
  const auto [u_place, v_place] = grid.places;
  const Bytes luma_picks = picks_of({0, luma.x_stride}, size);
  const Bytes first_picks =
      picks_of({u_place, u_place + first.x_stride, v_place, v_place + first.x_stride}, size);
  const Bytes second_picks = picks_of({0, 0, 0, second.x_stride}, size);
  for (int i = 0; i < count; i += width) {
    const Floats x = load(coordinates[0] + i);
    const Floats y = load(coordinates[1] + i);
    const Floats right = hn::Sub(x, round_down(x));
    const Floats below = hn::Sub(y, round_down(y));
    const Ints column = hn::Add(small_index(round_down(x)), splat(grid.origin[0]));
    const Mask is_odd = hn::RebindMask(df, hn::TestBit(column, splat(1)));
    Rgb sums = {hn::Zero(df), hn::Zero(df), hn::Zero(df)};
#pragma GCC unroll 2
    for (int row = 0; row < 2; ++row) {
      fetch_texels(luma.data + 4 * std::int64_t{luma.y_stride}, &offsets[0][row][i]);
      if (row == 0)
        fetch_texels(first.data + 2 * std::int64_t{first.y_stride}, &offsets[1][row][i]);
      const auto lumas = load_picked(luma.data, &offsets[0][row][i], luma_picks);
      const auto us = load_picked(first.data, &offsets[1][row][i], first_picks);
      const auto vs =
          planes == 2 ? us : load_picked(second.data, &offsets[2][row][i], second_picks);
      const Floats across = row == 0 ? hn::Sub(splat(1.0F), below) : below;
#pragma GCC unroll 2
      for (int k = 0; k < 2; ++k) {
        const Floats u = k == 0 ? us[0] : hn::IfThenElse(is_odd, us[1], us[0]);
        const Floats v = k == 0 ? vs[2] : hn::IfThenElse(is_odd, vs[3], vs[2]);
        const Rgb texels =
            decode(m, lumas[k], hn::Sub(u, splat(m.grey)), hn::Sub(v, splat(m.grey)));
        const Floats weight = hn::Mul(k == 0 ? hn::Sub(splat(1.0F), right) : right, across);
#pragma GCC unroll 3
        for (int channel = 0; channel < 3; ++channel)
          sums[channel] = fused(weight, texels[channel], sums[channel]);
      }
    }
#pragma GCC unroll 3
    for (int channel = 0; channel < 3; ++channel) store(sums[channel], rgb[channel] + i);
  }
}

void sample_run(const YuvDecoding& decoding, const YuvGrid& grid, const Channels& coordinates,
                const MutableChannels& rgb, RunSet& misses, int count) {
  Offsets offsets;
  (grid.is_paired ? locate<2> : locate<3>)(grid, coordinates, offsets, misses, count);
  (grid.is_paired ? blend<2> : blend<3>)(decoding, grid, coordinates, offsets, rgb, count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(decode_row);
HWY_EXPORT(decode_paired_row);
HWY_EXPORT(sample_run);

bool has_plain_yuv(const plan::Pass& pass) {
  const std::optional<Yuv>& yuv = pass.source.texture.format.yuv;
  return pass.decodes_format_only && yuv && yuv->chroma == Yuv::Chroma::nearest &&
         yuv->halves_columns() && has_vectors();
}

YuvDecoding::YuvDecoding(const Format& format) : type(format.type) {
  const plan::YuvMatrix matrix = plan::yuv_matrix(format);
  luma = static_cast<float>(matrix.luma);
  bias = static_cast<float>(matrix.luma * -matrix.black);
  grey = static_cast<float>(matrix.grey);
  red_v = static_cast<float>(matrix.red_v);
  green_u = static_cast<float>(matrix.green_u);
  green_v = static_cast<float>(matrix.green_v);
  blue_u = static_cast<float>(matrix.blue_u);
  top = static_cast<float>(highest(type));
}

void decode_yuv(const YuvDecoding& decoding, const std::array<const std::byte*, 3>& samples,
                const MutableChannels& rgb, int count) {
  HWY_DYNAMIC_DISPATCH(decode_row)(decoding, samples, rgb, count);
}

void decode_paired_yuv(const YuvDecoding& decoding, const std::byte* luma, const std::byte* chroma,
                       int u_place, const MutableChannels& rgb, int count) {
  HWY_DYNAMIC_DISPATCH(decode_paired_row)(decoding, luma, chroma, u_place, rgb, count);
}

void sample_yuv(const YuvDecoding& decoding, const YuvGrid& grid, const Channels& coordinates,
                const MutableChannels& rgb, RunSet& misses, int count) {
  HWY_DYNAMIC_DISPATCH(sample_run)(decoding, grid, coordinates, rgb, misses, count);
}

}  // namespace texloom::cpu
#endif

#include "cpu/pixels/yuv_bytes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cpu/simd/targets.h"
#include "plan/encoding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/yuv_bytes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void decode_byte_row(const ByteDecoding&, const YuvBytes&, std::byte*, std::int64_t) {}

#else

/// The lumas of a step, and for each two pixels U and V, in the high bytes of their lanes.
struct RaisedSamples {
  Shorts even;
  Shorts odd;
  Shorts first;
  Shorts second;
};

template <YuvBytes::Packing packing>
HWY_INLINE RaisedSamples load_raised(const std::array<const std::byte*, 3>& planes,
                                     bool luma_is_odd, std::size_t i) {
  const auto bytes = [](const std::byte* from) HWY_ATTR {
    return hn::LoadU(d8, reinterpret_cast<const std::uint8_t*>(from));
  };
  const auto low = [](Bytes v) HWY_ATTR { return hn::ShiftLeft<8>(hn::BitCast(d16, v)); };
  const auto high = [](Bytes v)
                        HWY_ATTR { return hn::And(hn::BitCast(d16, v), hn::Set(d16, 0xFF00)); };
  if constexpr (packing == YuvBytes::Packing::planar) {
    const hn::Rebind<std::uint8_t, hn::ScalableTag<std::uint16_t> > narrow;
    const auto chroma = [&](int plane) HWY_ATTR {
      const auto* samples = reinterpret_cast<const std::uint8_t*>(planes[plane] + i / 2);
      return hn::ShiftLeft<8>(hn::PromoteTo(d16, hn::LoadU(narrow, samples)));
    };
    const Bytes luma = bytes(planes[0] + i);
    return {low(luma), high(luma), chroma(1), chroma(2)};
  } else {
    constexpr bool is_paired = packing == YuvBytes::Packing::paired;
    Bytes luma = bytes(planes[0] + (is_paired ? i : 2 * i));
    Bytes chroma = bytes(is_paired ? planes[1] + i : planes[0] + 2 * i + 4 * width);
    if constexpr (!is_paired) {
      const Bytes even = hn::ConcatEven(d8, chroma, luma);
      const Bytes odd = hn::ConcatOdd(d8, chroma, luma);
      luma = luma_is_odd ? odd : even;
      chroma = luma_is_odd ? even : odd;
    }
    return {low(luma), high(luma), low(chroma), high(chroma)};
  }
}

/// Each block of a step is 16 pixels. The last step overlaps the one before.
template <YuvBytes::Packing packing, int size>
void decode_bytes_as(const ByteDecoding& m, const YuvBytes& row, std::byte* pixels,
                     std::int64_t count) {
  using enum YuvBytes::Packing;
  constexpr int step = 4 * width;
  const auto [y, u, v] = row.samples;
  const bool is_swapped = packing != planar && v < u;
  const std::array planes = {packing == packed ? std::min({y, u, v}) : y, is_swapped ? v : u, v};
  const Shorts luma = hn::Set(d16, m.luma);
  const std::array weights = {hn::Set(di16, m.red_v), hn::Set(di16, m.green_u),
                              hn::Set(di16, m.green_v), hn::Set(di16, m.blue_u)};
  const SignedShorts bias = hn::Set(di16, m.bias);
  for (std::int64_t next = 0; next < count; next += step) {
    const auto i = static_cast<std::size_t>(std::min(next, count - step));
    fetch_stream(planes[0] + (packing == packed ? 2 * i : i));
    for (int at = 0; at < step * size; at += cache_line) fetch_stream(pixels + i * size + at);
    const RaisedSamples raised = load_raised<packing>(planes, planes[0] != y, i);
    const auto centred = [](Shorts chroma) HWY_ATTR {
      return hn::BitCast(di16, hn::Xor(chroma, hn::Set(d16, 0x8000)));
    };
    SignedShorts blue = centred(raised.first);
    SignedShorts red = centred(raised.second);
    if (is_swapped) std::swap(blue, red);
    const SignedShorts even = hn::Add(hn::BitCast(di16, hn::MulHigh(raised.even, luma)), bias);
    const SignedShorts odd = hn::Add(hn::BitCast(di16, hn::MulHigh(raised.odd, luma)), bias);
    const auto colour = [&](SignedShorts term) HWY_ATTR {
      return pack_blocks(hn::ShiftRight<byte_fraction_bits>(hn::SaturatedAdd(even, term)),
                         hn::ShiftRight<byte_fraction_bits>(hn::SaturatedAdd(odd, term)));
    };
    const std::array colours = {colour(hn::MulFixedPoint15(red, weights[0])),
                                colour(hn::Add(hn::MulFixedPoint15(blue, weights[1]),
                                               hn::MulFixedPoint15(red, weights[2]))),
                                colour(hn::MulFixedPoint15(blue, weights[3]))};
#pragma GCC unroll 4
    for (int k = 0; k < size; ++k) {
      Bytes bytes = size == 4 ? hn::LoadDup128(d8, m.constants.data()) : hn::Zero(d8);
#pragma GCC unroll 3
      for (int c = 0; c < 3; ++c) bytes = hn::Or(bytes, pick_bytes(colours[c], m.picks[k][c]));
      store_blocks(bytes, pixels + i * size + 16 * k, 16 * size);
    }
  }
}

void decode_byte_row(const ByteDecoding& decoding, const YuvBytes& row, std::byte* pixels,
                     std::int64_t count) {
  using enum YuvBytes::Packing;
  static constexpr std::array by_packing_and_size = {
      decode_bytes_as<planar, 3>, decode_bytes_as<planar, 4>, decode_bytes_as<paired, 3>,
      decode_bytes_as<paired, 4>, decode_bytes_as<packed, 3>, decode_bytes_as<packed, 4>};
  by_packing_and_size[2 * static_cast<int>(row.packing) + decoding.size - 3](decoding, row, pixels,
                                                                             count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(decode_byte_row);

ByteDecoding::ByteDecoding(const Format& format, const ColourOrder& order) : size(order.size) {
  const plan::YuvMatrix matrix = plan::yuv_matrix(format);
  const auto fixed = [](double weight, int bits) {
    return static_cast<std::int16_t>(std::lround(std::ldexp(weight, bits)));
  };
  luma = static_cast<std::uint16_t>(fixed(matrix.luma, 14));
  red_v = fixed(matrix.red_v, 13);
  green_u = fixed(matrix.green_u, 13);
  green_v = fixed(matrix.green_v, 13);
  blue_u = fixed(matrix.blue_u, 13);
  // The product with luma is rounded down, and so is the sum.
  bias = fixed(0.5 - matrix.luma * matrix.black, byte_fraction_bits);
  for (int i = 0; i < 16 * size; ++i) {
    const int pixel = i / size;
    const int input = order.inputs[i % size];
    for (int colour = 0; colour < 3; ++colour)
      picks[i / 16][colour][i % 16] = input == colour ? pixel % 2 * 8 + pixel / 2 : 0x80;
    if (input == 3) constants[i % 16] = order.constant;
  }
}

void ByteDecoding::operator()(const YuvBytes& row, std::byte* pixels, std::int64_t count) const {
  HWY_DYNAMIC_DISPATCH(decode_byte_row)(*this, row, pixels, count);
}

}  // namespace texloom::cpu
#endif

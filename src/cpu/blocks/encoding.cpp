#include "cpu/blocks/encoding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/blocks/encoding.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

void add_weighted_row(const float* values, float weight, bool is_first, float* sums, int count) {
  for (int i = 0; i < count; i += width) {
    store(fused(splat(weight), load(values + i), is_first ? hn::Zero(df) : load(sums + i)),
          sums + i);
  }
}

void halve_chroma_row(const float* values, bool is_cosited, float* samples, int count) {
  for (int i = 0; i < count; i += width) {
    Floats before;
    Floats first;
    Floats second;
    hn::LoadInterleaved2(df, values + 2 * i - 1, before, first);
    hn::LoadInterleaved2(df, values + 2 * i, first, second);
    if (is_cosited) second = hn::Mul(hn::Add(before, second), splat(0.5F));
    store(hn::Mul(hn::Add(first, second), splat(0.5F)), samples + i);
  }
}

void align_code_row(const float* codes, int bits, int padding_bits, float* stored, int count) {
  const Floats top = splat(static_cast<float>((1 << bits) - 1));
  const Floats step = splat(static_cast<float>(1 << padding_bits));
  for (int i = 0; i < count; i += width)
    store(hn::Mul(hn::Min(round_even(load(codes + i)), top), step), stored + i);
}

#if HWY_TARGET == HWY_SCALAR

std::int64_t encoded_step() { return std::numeric_limits<std::int64_t>::max(); }
void encode_byte_rows(const ByteEncoding&, const std::array<const std::byte*, 2>&,
                      const std::array<std::byte*, 2>&, std::byte*, std::int64_t) {}

#else

/// They keep a code within 0.02 of its exact value.
constexpr int weight_bits = 15;

std::int64_t encoded_step() { return std::int64_t{4} * width; }

/// A lane holds red and green as two i16, or blue. Both lanes of a block get its sums, and weights
/// that alternate make U of one and V of the other. The last vectors overlap those before.
template <int size>
void encode_bytes_as(const ByteEncoding& encoding, std::array<const std::byte*, 2> pixels,
                     std::array<std::byte*, 2> luma, std::byte* chroma, std::int64_t count) {
  using Colours = std::array<Ints, 2>;
  using Weights = std::array<Ints, 3>;
  const auto weights_of = [&](int row, int sum_bits) HWY_ATTR {
    const auto [red, green, blue, offset] = encoding.matrix[row];
    const auto fixed = [](double weight) {
      return static_cast<std::int32_t>(std::lround(weight * (1 << weight_bits)));
    };
    return Weights{splat(fixed(green) * 65536 + (fixed(red) & 0xFFFF)), splat(fixed(blue) & 0xFFFF),
                   splat(fixed(offset + 0.5) << sum_bits)};
  };
  const Weights of_luma = weights_of(0, 0);
  Weights of_chroma = weights_of(1, 2);
  for (int k = 0; k < 3; ++k) of_chroma[k] = hn::OddEven(weights_of(2, 2)[k], of_chroma[k]);
  const auto [red, green, blue] = encoding.slots;
  const std::array picks = {
      hn::BitCast(
          d8,
          hn::OddEven(hn::BitCast(d16, hn::ShiftLeft<16>(hn::BitCast(du, slot_picks<size>(green)))),
                      hn::BitCast(d16, slot_picks<size>(red)))),
      slot_picks<size>(blue)};
  const auto weighed = [](const Weights& w, const Colours& c) HWY_ATTR {
    return hn::Add(hn::Add(multiply_pairs(c[0], w[0]), multiply_pairs(c[1], w[1])), w[2]);
  };
  for (std::int64_t next = 0; next < count; next += encoded_step()) {
    const std::int64_t i = std::min(next, count - encoded_step());
    std::array<std::array<Ints, 4>, 3> codes;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      std::array<Colours, 2> rows;
#pragma GCC unroll 2
      for (int row = 0; row < 2; ++row) {
        const std::byte* from = pixels[row] + (i + k * width) * size;
        if (k < size) fetch_stream(pixels[row] + i * size + k * cache_line);
        const Bytes blocks = hn::BitCast(d8, load_byte_pixels<size>(from));
        rows[row] = {hn::BitCast(di, hn::TableLookupBytesOr0(blocks, picks[0])),
                     hn::BitCast(di, hn::TableLookupBytesOr0(blocks, picks[1]))};
        codes[row][k] = hn::ShiftRight<weight_bits>(weighed(of_luma, rows[row]));
      }
      const auto sum = [&](int part) HWY_ATTR {
        const Ints column = hn::Add(rows[0][part], rows[1][part]);
        return hn::Add(column, hn::Reverse2(di, column));
      };
      codes[2][k] = hn::ShiftRight<weight_bits + 2>(weighed(of_chroma, {sum(0), sum(1)}));
    }
    const auto put = [&](const std::array<Ints, 4>& v, std::byte* to) HWY_ATTR {
      fetch_stream(to + i);
      store_first(
          hn::BitCast(d8, sort_blocks(hn::BitCast(du, pack_blocks(v[0], v[1], v[2], v[3])))),
          to + i, 4 * width);
    };
    put(codes[0], luma[0]);
    put(codes[1], luma[1]);
    put(codes[2], chroma);
  }
}

void encode_byte_rows(const ByteEncoding& encoding, const std::array<const std::byte*, 2>& pixels,
                      const std::array<std::byte*, 2>& luma, std::byte* chroma,
                      std::int64_t count) {
  (encoding.size == 3 ? encode_bytes_as<3> : encode_bytes_as<4>)(encoding, pixels, luma, chroma,
                                                                 count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(add_weighted_row);
HWY_EXPORT(halve_chroma_row);
HWY_EXPORT(align_code_row);
HWY_EXPORT(encoded_step);
HWY_EXPORT(encode_byte_rows);

void add_weighted(const float* values, float weight, bool is_first, float* sums, int count) {
  HWY_DYNAMIC_DISPATCH(add_weighted_row)(values, weight, is_first, sums, count);
}

void halve_chroma(const float* values, bool is_cosited, float* samples, int count) {
  HWY_DYNAMIC_DISPATCH(halve_chroma_row)(values, is_cosited, samples, count);
}

void align_codes(const float* codes, int bits, int padding_bits, float* stored, int count) {
  HWY_DYNAMIC_DISPATCH(align_code_row)(codes, bits, padding_bits, stored, count);
}

std::int64_t fewest_encoded_pixels() { return HWY_DYNAMIC_DISPATCH(encoded_step)(); }

void encode_bytes(const ByteEncoding& encoding, const std::array<const std::byte*, 2>& pixels,
                  const std::array<std::byte*, 2>& luma, std::byte* chroma, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(encode_byte_rows)(encoding, pixels, luma, chroma, count);
}

}  // namespace texloom::cpu
#endif

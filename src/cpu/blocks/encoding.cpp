#include "cpu/blocks/encoding.h"

#include <algorithm>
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

std::int64_t encoded_step() { return std::int64_t{4} * width; }

/// Both lanes of a block get its sums, and weights that alternate make U of one and V of the other.
/// The last vectors overlap those before.
template <int size>
void encode_bytes_as(const ByteEncoding& encoding, std::array<const std::byte*, 2> pixels,
                     std::array<std::byte*, 2> luma, std::byte* chroma, std::int64_t count) {
  using Weights = std::array<Floats, 4>;
  Weights of_luma;
  Weights of_chroma;
  std::array<Bytes, 3> picks;
  for (int k = 0; k < 4; ++k) {
    of_luma[k] = splat(encoding.matrix[0][k]);
    of_chroma[k] = hn::Mul(hn::OddEven(splat(encoding.matrix[2][k]), splat(encoding.matrix[1][k])),
                           splat(k < 3 ? 0.25F : 1));
    if (k < 3) picks[k] = slot_picks<size>(encoding.slots[k]);
  }
  const auto weighed = [](const Weights& w, const std::array<Floats, 3>& rgb) HWY_ATTR {
    return fused(rgb[0], w[0], fused(rgb[1], w[1], fused(rgb[2], w[2], w[3])));
  };
  for (std::int64_t next = 0; next < count; next += encoded_step()) {
    const std::int64_t i = std::min(next, count - encoded_step());
    std::array<Weights, 3> codes;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      std::array<std::array<Floats, 3>, 2> rgb;
#pragma GCC unroll 2
      for (int row = 0; row < 2; ++row) {
        const std::byte* from = pixels[row] + (i + k * width) * size;
        fetch_stream(from);
        const Words blocks = load_byte_pixels<size>(from);
        rgb[row] = {slot_values(blocks, picks[0]), slot_values(blocks, picks[1]),
                    slot_values(blocks, picks[2])};
        codes[row][k] = weighed(of_luma, rgb[row]);
      }
      const auto sum = [&](int colour) HWY_ATTR {
        const Floats column = hn::Add(rgb[0][colour], rgb[1][colour]);
        return hn::Add(column, hn::Reverse2(df, column));
      };
      codes[2][k] = weighed(of_chroma, {sum(0), sum(1), sum(2)});
    }
    const auto put = [&](const Weights& v, std::byte* to) HWY_ATTR {
      fetch_stream(to + i);
      store_first(
          hn::BitCast(d8, sort_blocks(hn::BitCast(du, pack_blocks<true>(v[0], v[1], v[2], v[3])))),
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

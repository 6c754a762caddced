// Arithmetic on 16-bit lanes, for each Highway target that has vectors.

#if defined(TEXLOOM_CPU_SHORTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXLOOM_CPU_SHORTS_INL_H
#undef TEXLOOM_CPU_SHORTS_INL_H
#else
#define TEXLOOM_CPU_SHORTS_INL_H
#endif

#include <array>
#include <cstdint>

#include "cpu/simd/vectors-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {

inline constexpr hn::ScalableTag<std::int16_t> di16;
using SignedShorts = hn::Vec<hn::ScalableTag<std::int16_t>>;

/// The same vector. GCC would else load it again for each use, or copy a sum in every round.
template <class Vector>
HWY_INLINE Vector in_register(Vector v) {
#if HWY_ARCH_X86 && !HWY_COMPILER_CLANG
  asm("" : "+v"(v.raw));
#endif
  return v;
}

/// Each lane holds two u8, and two i8 weights. Gives the sum of their products, which must fit.
HWY_INLINE SignedShorts multiply_byte_pairs(Bytes samples, Bytes weights) {
#if HWY_TARGET == HWY_AVX3
  return SignedShorts{_mm512_maddubs_epi16(samples.raw, weights.raw)};
#elif HWY_TARGET == HWY_AVX2
  return SignedShorts{_mm256_maddubs_epi16(samples.raw, weights.raw)};
#else
  const SignedShorts both = hn::BitCast(di16, weights);
  const Shorts pairs = hn::BitCast(d16, samples);
  return hn::Add(hn::Mul(hn::BitCast(di16, hn::And(pairs, hn::Set(d16, 0xFF))),
                         hn::ShiftRight<8>(hn::ShiftLeft<8>(both))),
                 hn::Mul(hn::BitCast(di16, hn::ShiftRight<8>(pairs)), hn::ShiftRight<8>(both)));
#endif
}

/// Block `b` of the result holds block `b` of `low` and then of `high`, saturated to uint8.
HWY_INLINE Bytes pack_blocks(SignedShorts low, SignedShorts high) {
#if HWY_TARGET == HWY_AVX3
  return Bytes{_mm512_packus_epi16(low.raw, high.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Bytes{_mm256_packus_epi16(low.raw, high.raw)};
#else
  const hn::Full64<std::uint8_t> half;
  return hn::Combine(d8, hn::DemoteTo(half, high), hn::DemoteTo(half, low));
#endif
}

/// Each lane of the result holds that lane of `even` and then of `odd`, saturated to uint8.
HWY_INLINE Bytes pack_pairs(SignedShorts even, SignedShorts odd) {
  static constexpr BytePicks in_turn = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
  return pick_bytes(pack_blocks(even, odd), in_turn);
}

/// The lanes of `low` and then of `high`, saturated to uint8.
HWY_INLINE Bytes pack_in_order(SignedShorts low, SignedShorts high) {
  return hn::BitCast(d8, sort_half_blocks(hn::BitCast(du, pack_blocks(low, high))));
}

/// Drops `byte_fraction_bits`, rounding half to even.
HWY_INLINE SignedShorts round_fraction(SignedShorts v) {
  const auto is_even = hn::Eq(hn::And(v, hn::Set(di16, 1 << byte_fraction_bits)), hn::Zero(di16));
  return hn::MulFixedPoint15(hn::Add(v, hn::VecFromMask(di16, is_even)),
                             hn::Set(di16, 1 << (15 - byte_fraction_bits)));
}

/// Transposes the 8 x 8 shorts of each block.
HWY_INLINE void transpose_shorts(std::array<Words, 8>& v) {
  std::array<Words, 4> low;
  std::array<Words, 4> high;
#pragma GCC unroll 4
  for (int k = 0; k < 4; ++k) {
    const Shorts a = hn::BitCast(d16, v[2 * k]);
    const Shorts b = hn::BitCast(d16, v[2 * k + 1]);
    low[k] = hn::BitCast(du, hn::InterleaveLower(d16, a, b));
    high[k] = hn::BitCast(du, hn::InterleaveUpper(d16, a, b));
  }
  transpose_words(low[0], low[1], low[2], low[3], v.data());
  transpose_words(high[0], high[1], high[2], high[3], v.data() + 4);
}

}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif

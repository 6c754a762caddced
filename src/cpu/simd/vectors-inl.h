// Vector types, and conversions of samples, for each Highway target.

#if defined(TEXLOOM_CPU_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXLOOM_CPU_VECTORS_INL_H
#undef TEXLOOM_CPU_VECTORS_INL_H
#else
#define TEXLOOM_CPU_VECTORS_INL_H
#endif

#include "cpu/simd/targets.h"

#include <hwy/highway.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>

#include "core/samples.h"
#include "cpu/simd/runs.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<std::int32_t>>;
using Words = hn::Vec<hn::ScalableTag<std::uint32_t>>;
using Mask = hn::Mask<hn::ScalableTag<float>>;
using IntMask = hn::Mask<hn::ScalableTag<std::int32_t>>;
inline constexpr hn::ScalableTag<float> df;
inline constexpr hn::ScalableTag<std::int32_t> di;
inline constexpr hn::ScalableTag<std::uint32_t> du;
/// The floats in a vector.
inline constexpr int width = static_cast<int>(hn::MaxLanes(df));
static_assert(max_vector % width == 0);

HWY_INLINE Floats load(const float* values) { return hn::LoadU(df, values); }
HWY_INLINE Ints load(const std::int32_t* values) { return hn::LoadU(di, values); }
HWY_INLINE void store(Floats v, float* values) { hn::StoreU(v, df, values); }
HWY_INLINE void store(Ints v, std::int32_t* values) { hn::StoreU(v, di, values); }
HWY_INLINE Floats splat(float value) { return hn::Set(df, value); }
HWY_INLINE Ints splat(std::int32_t value) { return hn::Set(di, value); }
HWY_INLINE Ints int_bits(Floats v) { return hn::BitCast(di, v); }
HWY_INLINE Floats float_bits(Ints v) { return hn::BitCast(df, v); }

#if HWY_TARGET == HWY_SCALAR
// Highway's one-lane forms of these do not round as the instructions do.
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) {
  return splat(static_cast<float>(double{hn::GetLane(a)} * hn::GetLane(b) + hn::GetLane(c)));
}
HWY_INLINE Floats round_down(Floats v) { return splat(std::floor(hn::GetLane(v))); }
HWY_INLINE Floats round_even(Floats v) { return splat(std::nearbyint(hn::GetLane(v))); }
HWY_INLINE Floats square_root(Floats v) { return splat(std::sqrt(hn::GetLane(v))); }
#else
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Floats round_down(Floats v) { return hn::Floor(v); }
HWY_INLINE Floats round_even(Floats v) { return hn::Round(v); }
HWY_INLINE Floats square_root(Floats v) { return hn::Sqrt(v); }
#endif

/// Adding a half first would round the float before 0.5 up.
HWY_INLINE Floats round_half_up(Floats v) {
  const Floats below = round_down(v);
  return hn::Add(below, hn::IfThenElseZero(hn::Ge(hn::Sub(v, below), splat(0.5F)), splat(1.0F)));
}

/// The same pointer, of which the compiler knows nothing. Left alone, it keeps all the offsets of
/// a vector for the next source row, runs out of registers, and spends more than it saves.
template <class T>
HWY_INLINE T* afresh(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

HWY_INLINE Ints wrapping_product(Ints a, Ints b) {
  return hn::BitCast(di, hn::Mul(hn::BitCast(du, a), hn::BitCast(du, b)));
}

/// Adding this leaves a float no fractional bits.
inline constexpr float rounding_bias = 0x1.8p23F;

/// Rounds half to even, for values within 2^22. The low 16 bits are those of the integer.
HWY_INLINE Words low_bits_rounded(Floats v) {
  return hn::BitCast(du, hn::Add(v, splat(rounding_bias)));
}

/// A whole number within 2^22 as an i32. Anything else, NaN too, gives an i32 that is negative or
/// at least 2^22.
HWY_INLINE Ints small_index(Floats whole) {
  return hn::Sub(int_bits(hn::Add(whole, splat(rounding_bias))), int_bits(splat(rounding_bias)));
}

HWY_INLINE IntMask is_outside(Ints index, std::int32_t length) {
  return hn::Or(hn::Lt(index, splat(0)), hn::Gt(index, splat(length - 1)));
}

/// Bit `i` is lane `i`.
HWY_INLINE std::uint32_t mask_bits(IntMask mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(di, mask, bytes.data());
  return bytes[0] | (width > 8 ? bytes[1] << 8U : 0U);
}

/// A fixed-point sum, rounded half up and clamped to 0..255.
HWY_INLINE Ints rounded_byte(Floats sum) {
  const Ints raised = hn::Add(int_bits(sum), splat(1 << (fixed_point_bits - 1)));
  return hn::Clamp(hn::ShiftRight<fixed_point_bits>(raised), splat(0), splat(255));
}

/// The C++ type that holds the bits of a sample.
template <Type type>
using Sample =
    std::tuple_element_t<static_cast<std::size_t>(type),
                         std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t,
                                    std::int32_t, std::uint16_t, std::uint16_t, float>>;
template <Type type>
inline constexpr int sample_size = sizeof(Sample<type>);

inline constexpr hn::Rebind<std::uint16_t, hn::ScalableTag<float>> d_half;
using Halves = hn::Vec<hn::Rebind<std::uint16_t, hn::ScalableTag<float>>>;

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE Floats from_halves(Halves v) { return splat(from_float16(hn::GetLane(v))); }
HWY_INLINE Halves to_halves(Floats v) { return hn::Set(d_half, to_float16(hn::GetLane(v))); }
#else
inline constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> d_float16;
HWY_INLINE Floats from_halves(Halves v) { return hn::PromoteTo(df, hn::BitCast(d_float16, v)); }
HWY_INLINE Halves to_halves(Floats v) { return hn::BitCast(d_half, hn::DemoteTo(d_float16, v)); }
#endif

/// `width` samples at any alignment.
template <Type type>
HWY_INLINE Floats load_samples(const std::byte* samples) {
  const hn::Rebind<Sample<type>, hn::ScalableTag<float>> d;
  const auto v = hn::LoadU(d, reinterpret_cast<const Sample<type>*>(samples));
  if constexpr (type == Type::float32) {
    return v;
  } else if constexpr (type == Type::int32) {
    return hn::ConvertTo(df, v);
  } else if constexpr (type == Type::float16) {
    return from_halves(v);
  } else if constexpr (type == Type::bfloat16) {
    return float_bits(hn::ShiftLeft<16>(hn::PromoteTo(di, v)));
  } else {
    return hn::ConvertTo(df, hn::PromoteTo(di, v));
  }
}

HWY_INLINE Words bfloat16_bits(Floats v) {
  const Words bits = hn::BitCast(du, v);
  const Words odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1));
  const Words rounded = hn::Add(bits, hn::Add(odd, hn::Set(du, 0x7FFF)));
  const Words quiet = hn::Or(bits, hn::Set(du, 0x400000));
  return hn::ShiftRight<16>(hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(v)), quiet, rounded));
}

template <class T>
HWY_INLINE Words small_integer_bits(Floats v) {
  const Floats top = splat(float{std::numeric_limits<T>::max()});
  if constexpr (std::is_signed_v<T>) {
    const Floats bottom = splat(float{std::numeric_limits<T>::min()});
    return low_bits_rounded(hn::Clamp(hn::IfThenZeroElse(hn::IsNaN(v), v), bottom, top));
  } else {
    return low_bits_rounded(hn::Min(hn::IfThenElseZero(hn::Gt(v, hn::Zero(df)), v), top));
  }
}

/// The bits that a store writes, as a vector of unsigned integers of the sample's size.
template <Type type>
HWY_INLINE auto sample_bits(Floats v) {
  if constexpr (type == Type::float32) {
    return hn::BitCast(du, v);
  } else if constexpr (type == Type::int32) {
    const Floats whole = round_even(hn::IfThenZeroElse(hn::IsNaN(v), v));
    const Ints inside = hn::ConvertTo(di, hn::Clamp(whole, splat(-0x1p31F), splat(0x1.fffffep30F)));
    return hn::BitCast(du, hn::IfThenElse(hn::RebindMask(di, hn::Ge(whole, splat(0x1p31F))),
                                          splat(std::numeric_limits<std::int32_t>::max()), inside));
  } else if constexpr (type == Type::float16) {
    return to_halves(v);
  } else if constexpr (type == Type::bfloat16) {
    return hn::TruncateTo(d_half, bfloat16_bits(v));
  } else {
    const hn::Rebind<std::make_unsigned_t<Sample<type>>, hn::ScalableTag<float>> d;
    return hn::TruncateTo(d, small_integer_bits<Sample<type>>(v));
  }
}

template <Type type>
HWY_INLINE void store_samples(Floats v, std::byte* samples) {
  using Bits = hwy::UnsignedFromSize<sample_size<type>>;
  const hn::Rebind<Bits, hn::ScalableTag<float>> d;
  hn::StoreU(sample_bits<type>(v), d, reinterpret_cast<Bits*>(samples));
}

/// At most `width` samples, touching no other memory.
template <Type type>
HWY_INLINE Floats load_last_samples(const std::byte* samples, int count) {
  std::array<std::byte, sizeof(float) * width> buffer{};
  std::memcpy(buffer.data(), samples, count * sizeof(Sample<type>));
  return load_samples<type>(buffer.data());
}

template <Type type>
HWY_INLINE void store_last_samples(Floats v, std::byte* samples, int count) {
  std::array<std::byte, sizeof(float) * width> buffer{};
  store_samples<type>(v, buffer.data());
  std::memcpy(samples, buffer.data(), count * sizeof(Sample<type>));
}

#if HWY_TARGET != HWY_SCALAR
/// Block `b` of the result is the 16 bytes at `base + offsets[b * step]`.
template <int step, class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* base, const std::int32_t* offsets) {
  const auto at = [&](int block) {
    return reinterpret_cast<const std::uint32_t*>(base + offsets[block * step]);
  };
#if HWY_TARGET == HWY_AVX3
  // A masked broadcast is one instruction, and needs no shuffle unit.
  Words blocks = hn::LoadDup128(du, at(3));
  blocks = hn::IfThenElse(hn::FirstN(du, 12), hn::LoadDup128(du, at(2)), blocks);
  blocks = hn::IfThenElse(hn::FirstN(du, 8), hn::LoadDup128(du, at(1)), blocks);
  return hn::BitCast(d, hn::IfThenElse(hn::FirstN(du, 4), hn::LoadDup128(du, at(0)), blocks));
#elif HWY_TARGET == HWY_AVX2
  const hn::Full128<std::uint32_t> block;
  return hn::BitCast(d, hn::Combine(du, hn::LoadU(block, at(1)), hn::LoadU(block, at(0))));
#else
  return hn::BitCast(d, hn::LoadU(du, at(0)));
#endif
}

/// Block `b` goes to `bytes + b * stride`.
template <class Vector>
HWY_INLINE void store_blocks(Vector v, std::byte* bytes, int stride) {
  const hn::DFromV<Vector> d;
  constexpr int blocks = sizeof(Vector) / 16;
  if constexpr (blocks == 1) {
    hn::StoreU(v, d, reinterpret_cast<hn::TFromV<Vector>*>(bytes));
  } else {
    const hn::Half<hn::DFromV<Vector>> half;
    store_blocks(hn::LowerHalf(half, v), bytes, stride);
    store_blocks(hn::UpperHalf(half, v), bytes + blocks / 2 * stride, stride);
  }
}

inline constexpr hn::ScalableTag<std::uint8_t> d8;
using Bytes = hn::Vec<hn::ScalableTag<std::uint8_t>>;
inline constexpr hn::ScalableTag<std::uint16_t> d16;
using Shorts = hn::Vec<hn::ScalableTag<std::uint16_t>>;

/// Rounds towards zero, for values that an i32 holds. Highway's conversion also saturates, which
/// takes three more instructions.
HWY_INLINE Ints truncated(Floats v) {
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvttps_epi32(v.raw)};
#elif HWY_TARGET == HWY_AVX2
  return Ints{_mm256_cvttps_epi32(v.raw)};
#else
  return hn::ConvertTo(di, v);
#endif
}

/// Each lane holds two i16. Gives the sum of their two products.
HWY_INLINE Ints multiply_pairs(Ints samples, Ints weights) {
  const hn::ScalableTag<std::int16_t> shorts;
  Ints rest = hn::Zero(di);
  const Ints first = hn::ReorderWidenMulAccumulate(
      di, hn::BitCast(shorts, samples), hn::BitCast(shorts, weights), hn::Zero(di), rest);
  return hn::RearrangeToOddPlusEven(first, rest);
}

/// Half `h` of block `b` of the result is the 8 bytes at `base + offsets[4 * b + h]`.
HWY_INLINE Bytes load_half_blocks(const std::byte* base, const std::int32_t* offsets) {
  const hn::ScalableTag<std::uint64_t> d64;
  const auto half = [&](int k) HWY_ATTR {
    std::uint64_t bits = 0;
    std::memcpy(&bits, base + offsets[k / 2 * 4 + k % 2], sizeof(bits));
    return hn::Set(d64, bits);
  };
#if HWY_TARGET == HWY_AVX3
  auto halves = half(7);
#pragma GCC unroll 7
  for (int k = 6; k >= 0; --k) halves = hn::IfThenElse(hn::FirstN(d64, k + 1), half(k), halves);
  return hn::BitCast(d8, halves);
#elif HWY_TARGET == HWY_AVX2
  return Bytes{_mm256_blend_epi32(hn::OddEven(half(1), half(0)).raw,
                                  hn::OddEven(half(3), half(2)).raw, 0xF0)};
#else
  return hn::BitCast(d8, hn::OddEven(half(1), half(0)));
#endif
}

/// Block `b` of the result holds block `b` of each argument in turn, saturated to uint8.
HWY_INLINE Bytes pack_blocks(Ints a, Ints b, Ints c, Ints d) {
#if HWY_TARGET == HWY_AVX3
  return Bytes{
      _mm512_packus_epi16(_mm512_packs_epi32(a.raw, b.raw), _mm512_packs_epi32(c.raw, d.raw))};
#elif HWY_TARGET == HWY_AVX2
  return Bytes{
      _mm256_packus_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, d.raw))};
#else
  const auto half = [](Ints low, Ints high) HWY_ATTR {
    const hn::Full64<std::int16_t> four;
    return hn::DemoteTo(hn::Full64<std::uint8_t>(),
                        hn::Combine(hn::Full128<std::int16_t>(), hn::DemoteTo(four, high),
                                    hn::DemoteTo(four, low)));
  };
  return hn::Combine(d8, half(c, d), half(a, b));
#endif
}

/// The same as a store of uint8 has them. With `fit`, every value is a number that an i32 holds.
template <bool fit = false>
HWY_INLINE Bytes pack_blocks(Floats a, Floats b, Floats c, Floats d) {
  // On x86 the minimum keeps a NaN, which converts to the least i32.
  const auto ints = [](Floats v) HWY_ATTR {
#if HWY_TARGET == HWY_AVX3
    return Ints{_mm512_cvtps_epi32(fit ? v.raw : _mm512_min_ps(splat(255.0F).raw, v.raw))};
#elif HWY_TARGET == HWY_AVX2
    return Ints{_mm256_cvtps_epi32(fit ? v.raw : _mm256_min_ps(splat(255.0F).raw, v.raw))};
#else
    return hn::NearestInt(v);
#endif
  };
  return pack_blocks(ints(a), ints(b), ints(c), ints(d));
}

/// Byte `i` of each block of the result is byte `picks[i]` of that block, or 0 for `no_byte`.
using BytePicks = std::array<std::uint8_t, 16>;
inline constexpr std::uint8_t no_byte = 0x80;
template <class Vector>
HWY_INLINE Vector pick_bytes(Vector v, const BytePicks& picks) {
  return hn::BitCast(hn::DFromV<Vector>(),
                     hn::TableLookupBytesOr0(hn::BitCast(d8, v), hn::LoadDup128(d8, picks.data())));
}

/// Word `i` of the result is word `source(i)`.
template <int (*source)(int)>
HWY_INLINE Words permute_words(Words words) {
  static constexpr auto order = [] {
    std::array<std::int32_t, width> indices{};
    for (int i = 0; i < width; ++i) indices[i] = source(i) % width;
    return indices;
  }();
  return width == 4 ? words
                    : hn::TableLookupLanes(words, hn::IndicesFromVec(du, load(order.data())));
}

template <int used>
constexpr int joined_word(int i) {
  return i / used * 4 + i % used;
}
template <int used>
constexpr int spread_word(int i) {
  return i / 4 * used + i % 4;
}
constexpr int sorted_word(int i) { return i % (width / 4) * 4 + i / (width / 4); }
constexpr int sorted_half_word(int i) {
  return i / 2 % (width / 4) * 4 + i / (width / 2) * 2 + i % 2;
}

/// The first `used` words of each block, without gaps.
template <int used>
HWY_INLINE Words join_blocks(Words words) {
  return used == 4 ? words : permute_words<joined_word<used>>(words);
}
/// The reverse.
template <int used>
HWY_INLINE Words spread_blocks(Words words) {
  return used == 4 ? words : permute_words<spread_word<used>>(words);
}
/// Word 0 of every block, then word 1 of every block, and so on.
HWY_INLINE Words sort_blocks(Words words) { return permute_words<sorted_word>(words); }
/// The first half of every block, and then the second.
HWY_INLINE Words sort_half_blocks(Words words) {
#if HWY_TARGET == HWY_AVX2
  return Words{_mm256_permute4x64_epi64(words.raw, 0xD8)};
#else
  return permute_words<sorted_half_word>(words);
#endif
}

/// Exactly `width` pixels of `size` bytes, four at the start of each block.
template <int size>
HWY_INLINE Words load_byte_pixels(const std::byte* pixels) {
  const auto* words = reinterpret_cast<const std::uint32_t*>(pixels);
  if constexpr (size == 4) return hn::LoadU(du, words);
#if HWY_TARGET == HWY_AVX3
  return spread_blocks<size>(hn::MaskedLoad(hn::FirstN(du, size * width / 4), du, words));
#elif HWY_TARGET == HWY_AVX2
  // AMD's masked loads and shuffles across blocks are slow.
  static_assert(size >= 2);
  static constexpr std::array<std::int32_t, 2> ends = {0, 8 * size - 16};
  static constexpr std::array<std::int32_t, 8> order = {0,        1,        2,        3,
                                                        4 - size, 5 - size, 6 - size, 3};
  return hn::BitCast(du, Floats{_mm256_permutevar_ps(load_blocks<1>(df, pixels, ends.data()).raw,
                                                     load(order.data()).raw)});
#else
  std::array<std::uint32_t, width> loaded{};
  std::memcpy(loaded.data(), pixels, std::size_t{size} * width);
  return hn::LoadU(du, loaded.data());
#endif
}

/// Stores the first `count` bytes of a vector.
HWY_INLINE void store_first(Bytes v, std::byte* to, int count) {
  auto* bytes = reinterpret_cast<std::uint8_t*>(to);
  if (count == 4 * width) return hn::StoreU(v, d8, bytes);
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(v, hn::FirstN(d8, count), d8, bytes);
#else
  const hn::Half<hn::ScalableTag<std::uint8_t>> half;
  const hn::Half<hn::Half<hn::ScalableTag<std::uint8_t>>> quarter;
  if (count == 2 * width || count == 3 * width) {
    hn::StoreU(hn::LowerHalf(half, v), half, bytes);
    if (count == 2 * width) return;
    return hn::StoreU(hn::LowerHalf(quarter, hn::UpperHalf(half, v)), quarter, bytes + 2 * width);
  }
  std::array<std::uint8_t, sizeof(float) * width> all;
  hn::StoreU(v, d8, all.data());
  std::memcpy(to, all.data(), count);
#endif
}

/// The reverse of `load_byte_pixels`.
template <int size>
HWY_INLINE void store_byte_pixels(Words blocks, std::byte* pixels) {
  store_first(hn::BitCast(d8, join_blocks<size>(blocks)), pixels, size * width);
}

/// For `slot_values`: byte `slot` of each pixel from `load_byte_pixels`.
template <int size>
HWY_INLINE Bytes slot_picks(int slot) {
  static constexpr auto by_slot = [] {
    std::array<BytePicks, size> picks{};
    for (int i = 0; i < 16 * size; ++i)
      picks[i / 16][i % 16] = i % 4 == 0 ? i % 16 / 4 * size + i / 16 : no_byte;
    return picks;
  }();
  return hn::LoadDup128(d8, by_slot[slot].data());
}

HWY_INLINE Floats slot_values(Words blocks, Bytes picks) {
  return hn::ConvertTo(df,
                       hn::BitCast(di, hn::TableLookupBytesOr0(hn::BitCast(d8, blocks), picks)));
}

/// Transposes the 4 x 4 words of each block.
HWY_INLINE void transpose_words(Words a, Words b, Words c, Words d, Words* words) {
  const hn::ScalableTag<std::uint64_t> pairs;
  const auto low_ab = hn::BitCast(pairs, hn::InterleaveLower(du, a, b));
  const auto low_cd = hn::BitCast(pairs, hn::InterleaveLower(du, c, d));
  const auto high_ab = hn::BitCast(pairs, hn::InterleaveUpper(du, a, b));
  const auto high_cd = hn::BitCast(pairs, hn::InterleaveUpper(du, c, d));
  words[0] = hn::BitCast(du, hn::InterleaveLower(pairs, low_ab, low_cd));
  words[1] = hn::BitCast(du, hn::InterleaveUpper(pairs, low_ab, low_cd));
  words[2] = hn::BitCast(du, hn::InterleaveLower(pairs, high_ab, high_cd));
  words[3] = hn::BitCast(du, hn::InterleaveUpper(pairs, high_ab, high_cd));
}
#endif

/// `2 * width` samples.
template <Type type>
HWY_INLINE void store_two(Floats low, Floats high, std::byte* samples) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (type == Type::uint16) {
    // The minimum keeps a NaN, which converts to the least i32.
    const Floats top = splat(65535.0F);
#if HWY_TARGET == HWY_AVX3
    const Words blocks{_mm512_packus_epi32(_mm512_cvtps_epi32(_mm512_min_ps(top.raw, low.raw)),
                                           _mm512_cvtps_epi32(_mm512_min_ps(top.raw, high.raw)))};
#else
    const Words blocks{_mm256_packus_epi32(_mm256_cvtps_epi32(_mm256_min_ps(top.raw, low.raw)),
                                           _mm256_cvtps_epi32(_mm256_min_ps(top.raw, high.raw)))};
#endif
    return hn::StoreU(sort_half_blocks(blocks), du, reinterpret_cast<std::uint32_t*>(samples));
  }
#endif
  store_samples<type>(low, samples);
  store_samples<type>(high, samples + width * sample_size<type>);
}

/// `4 * width` samples.
template <Type type>
HWY_INLINE void store_four(const std::array<Floats, 4>& v, std::byte* samples) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (type == Type::uint8) {
    fetch_stream(samples);
    const Words bytes = sort_blocks(hn::BitCast(du, pack_blocks(v[0], v[1], v[2], v[3])));
    return hn::StoreU(hn::BitCast(d8, bytes), d8, reinterpret_cast<std::uint8_t*>(samples));
  }
#endif
  constexpr int bytes = width * sample_size<type>;
  for (int at = 0; at < 4 * bytes; at += cache_line) fetch_stream(samples + at);
  store_two<type>(v[0], v[1], samples);
  store_two<type>(v[2], v[3], samples + 2 * bytes);
}

/// Asks for the texels of the vector of results at `offsets`. Every eighth stands for its
/// neighbours.
HWY_INLINE void fetch_texels(const std::byte* base, const std::int32_t* offsets) {
#pragma GCC unroll 2
  for (int i = 0; i < width; i += 8) fetch(base, offsets[i]);
}

/// Lane `i` of `words[k]` is word `k` of the 16 bytes at `base + offsets[i]`. Plain loads and a
/// transpose take a fraction of the time of four gather instructions.
HWY_INLINE void load_words(const std::byte* base, const std::int32_t* offsets, Words* words) {
#if HWY_TARGET == HWY_SCALAR
  std::array<std::uint32_t, 4> loaded{};
  std::memcpy(loaded.data(), base + offsets[0], sizeof(loaded));
  for (int k = 0; k < 4; ++k) words[k] = hn::Set(du, loaded[k]);
#else
  transpose_words(load_blocks<4>(du, base, offsets), load_blocks<4>(du, base, offsets + 1),
                  load_blocks<4>(du, base, offsets + 2), load_blocks<4>(du, base, offsets + 3),
                  words);
#endif
}

}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#include "cpu/gather/planar_taps.h"

#include <algorithm>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/planar_taps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/filter/span_fetcher.h"
#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

PlanarSum planar_sum_of(Type /*type*/, int /*taps*/, int /*rank*/) { return nullptr; }

#else

/// Each block gets the first four samples at the offset of its result `k`.
template <Type type, int k>
HWY_INLINE Floats load_row_taps(const std::byte* row, const std::int32_t* offsets) {
  static constexpr auto widened = [] {
    BytePicks picks{};
    for (int i = 0; i < 16; ++i)
      picks[i] = i % 4 < sample_size<type> ? i / 4 * sample_size<type> + i % 4 : no_byte;
    return picks;
  }();
  const Ints bits = load_blocks<4>(di, row, offsets + k);
  return type == Type::float32 ? float_bits(bits) : hn::ConvertTo(df, pick_bytes(bits, widened));
}

/// The weighted sum of the rows of one slice, for result `k` of each block.
template <Type type, int taps, int k>
HWY_INLINE Floats sum_slice(const std::byte* base, std::int64_t pitch, const std::int32_t* offsets,
                            const std::array<Floats, taps>& down) {
  Floats sum = hn::Mul(hn::Broadcast<k>(down[0]), load_row_taps<type, k>(base, offsets));
#pragma GCC unroll 3
  for (int j = 1; j < taps; ++j)
    sum = fused(hn::Broadcast<k>(down[j]), load_row_taps<type, k>(base + j * pitch, offsets), sum);
  return sum;
}

template <Type type, int taps, int rank>
void sum_planar(const Spans& shared, float* results, RunSet& misses, int count) {
  const Spans spans = shared;
  const SpanFetcher<width> fetcher(spans);
  const std::int64_t pitch = spans.steps[1];
  for (int i = 0; i < count; i += width) {
    const auto weight = [&](int axis, int k) HWY_ATTR {
      return load(spans.weights + (axis * taps + k) * spans.weight_stride + i);
    };
    for (const std::int64_t step : spans.steps) fetcher(spans.base + step, i);
    std::array<Floats, 4> sums;
    for (int slice = 0; slice < (rank == 3 ? taps : 1); ++slice) {
      std::array<Floats, taps> down;
#pragma GCC unroll 4
      for (int j = 0; j < taps; ++j)
        down[j] = rank == 3 ? hn::Mul(weight(1, j), weight(2, slice)) : weight(1, j);
      const std::byte* base = spans.base + spans.steps[slice * taps];
      const std::int32_t* offsets = afresh(spans.offsets + i);
      const std::array parts = {sum_slice<type, taps, 0>(base, pitch, offsets, down),
                                sum_slice<type, taps, 1>(base, pitch, offsets, down),
                                sum_slice<type, taps, 2>(base, pitch, offsets, down),
                                sum_slice<type, taps, 3>(base, pitch, offsets, down)};
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) sums[k] = slice == 0 ? parts[k] : hn::Add(sums[k], parts[k]);
    }
    std::array<Words, 4> columns;
    transpose_words(hn::BitCast(du, sums[0]), hn::BitCast(du, sums[1]), hn::BitCast(du, sums[2]),
                    hn::BitCast(du, sums[3]), columns.data());
    Floats sum = hn::Zero(df);
#pragma GCC unroll 4
    for (int k = 0; k < taps; ++k) sum = fused(weight(0, k), hn::BitCast(df, columns[k]), sum);
    store(sum, results + i);
    if (type == Type::float32 && HWY_UNLIKELY(!hn::AllFalse(df, hn::IsNaN(sum))))
      misses.add(mask_bits(hn::RebindMask(di, hn::IsNaN(sum))), i);
  }
}

template <Type type>
constexpr std::array planar_sums = {sum_planar<type, 2, 2>, sum_planar<type, 4, 2>,
                                    sum_planar<type, 2, 3>, sum_planar<type, 4, 3>};

PlanarSum planar_sum_of(Type type, int taps, int rank) {
  if (taps == 1 || rank == 1) return nullptr;
  const int index = 2 * (rank - 2) + taps / 4;
  if (type == Type::uint8) return planar_sums<Type::uint8>[index];
  if (type == Type::uint16) return planar_sums<Type::uint16>[index];
  return type == Type::float32 ? planar_sums<Type::float32>[index] : nullptr;
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(planar_sum_of);

PlanarSum find_planar_sum(Type type, int taps, int rank) {
  return HWY_DYNAMIC_DISPATCH(planar_sum_of)(type, taps, rank);
}

}  // namespace texloom::cpu
#endif

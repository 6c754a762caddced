#include "cpu/stencil/row_sums.h"

#include <algorithm>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/stencil/row_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

enum class Join : std::uint8_t { sum, minimum, maximum };

template <Join join, class Vector>
HWY_INLINE Vector joined(Vector a, Vector b) {
  if constexpr (join == Join::sum) return hn::Add(a, b);
  if constexpr (join == Join::minimum) return hn::Min(a, b);
  if constexpr (join == Join::maximum) return hn::Max(a, b);
}

/// `vectors` of them, from byte `at` of each row.
template <class T, Join join, int vectors>
HWY_INLINE void combine_vectors(const std::byte* const* rows, int count, std::byte* result,
                                std::int64_t at) {
  const hn::ScalableTag<T> d;
  constexpr int lanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> values[vectors];
#pragma GCC unroll 4
  for (int k = 0; k < vectors; ++k)
    values[k] = hn::LoadU(d, reinterpret_cast<const T*>(rows[0] + at) + k * lanes);
#pragma GCC unroll 2
  for (int i = 1; i < count; ++i) {
    const auto* const row = reinterpret_cast<const T*>(rows[i] + at);
#pragma GCC unroll 4
    for (int k = 0; k < vectors; ++k)
      values[k] = joined<join>(values[k], hn::LoadU(d, row + k * lanes));
  }
#pragma GCC unroll 4
  for (int k = 0; k < vectors; ++k)
    hn::StoreU(values[k], d, reinterpret_cast<T*>(result + at) + k * lanes);
}

/// The last vector overlaps the one before.
template <class T, Join join>
HWY_INLINE void combine_some(const std::byte* const* rows, int count, std::byte* result,
                             std::int64_t bytes) {
  constexpr std::int64_t vector = hn::MaxLanes(hn::ScalableTag<T>()) * sizeof(T);
  std::int64_t at = 0;
  for (; at + 4 * vector <= bytes; at += 4 * vector)
    combine_vectors<T, join, 4>(rows, count, result, at);
  for (; at < bytes; at += vector) {
    combine_vectors<T, join, 1>(rows, count, result, std::min(at, bytes - vector));
  }
}

/// A few rows keep their addresses in registers.
template <class T, Join join>
void combine_rows(const std::byte* const* rows, int count, std::byte* result, std::int64_t bytes) {
  if (count == 2)
    return combine_some<T, join>(std::array{rows[0], rows[1]}.data(), 2, result, bytes);
  if (count != 3) return combine_some<T, join>(rows, count, result, bytes);
  combine_some<T, join>(std::array{rows[0], rows[1], rows[2]}.data(), 3, result, bytes);
}

Combine find_sum() { return combine_rows<float, Join::sum>; }

template <Join join>
Combine find_extreme_of(int size) {
  return size == 1   ? combine_rows<std::uint8_t, join>
         : size == 2 ? combine_rows<std::uint16_t, join>
                     : combine_rows<std::uint32_t, join>;
}

Combine find_extreme(int size, bool is_maximum) {
  return is_maximum ? find_extreme_of<Join::maximum>(size) : find_extreme_of<Join::minimum>(size);
}

/// `at(j)` is where the first tap of result `j` lies.
template <int taps, class At>
HWY_INLINE void add_group(Floats* sums, const TapGroup& group, const At& at) {
  Floats weights[taps];
#pragma GCC unroll 6
  for (int k = 0; k < taps; ++k) weights[k] = splat(group.weights[k]);
#pragma GCC unroll 16
  for (int j = 0; j < joint_results + taps - 1; ++j) {
    Floats values = load(at(j));
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // Otherwise the compiler repeats the load for each use.
    if constexpr (taps > 1) asm("" : "+v"(values.raw));
#endif
#pragma GCC unroll 6
    for (int k = 0; k < taps; ++k) {
      if (j >= k && j - k < joint_results) sums[j - k] = fused(weights[k], values, sums[j - k]);
    }
  }
}

/// `at(group, j)` is as above. The results lie `pitch` floats apart.
template <class At>
HWY_INLINE void sum_groups(std::span<const TapGroup> groups, const At& at, float* results,
                           std::int64_t pitch) {
  Floats sums[joint_results];
#pragma GCC unroll 8
  for (Floats& sum : sums) sum = hn::Zero(df);
  for (const TapGroup& group : groups) {
    const auto own = [&](int j) { return at(group, j); };
    switch (group.count) {
      // clang-format off
      case 1: add_group<1>(sums, group, own); break;
      case 2: add_group<2>(sums, group, own); break;
      case 3: add_group<3>(sums, group, own); break;
      case 4: add_group<4>(sums, group, own); break;
      case 5: add_group<5>(sums, group, own); break;
      default: add_group<TapGroup::most>(sums, group, own);
        // clang-format on
    }
  }
#pragma GCC unroll 8
  for (int j = 0; j < joint_results; ++j) store(sums[j], results + j * pitch);
}

void sum_vectors_down(std::span<const TapGroup> groups, const float* const* rows, float* results,
                      std::int64_t pitch, std::int64_t count) {
  for (std::int64_t next = 0; next < count; next += width) {
    const std::int64_t x = std::max<std::int64_t>(std::min(next, count - width), 0);
    const auto at = [&](const TapGroup& group, int j) {
      return rows[group.row + j] + (group.offset + x);
    };
    sum_groups(groups, at, results + x, pitch);
  }
}

template <int step>
void sum_pixels_along(std::span<const TapGroup> groups, const float* row, float* results,
                      std::int64_t count) {
  constexpr std::int64_t pitch = std::int64_t{step} * width;
  for (std::int64_t block = 0; block < count; block += joint_results * pitch) {
    for (std::int64_t x = block; x < block + pitch; x += width) {
      const auto at = [&](const TapGroup& group, int j) {
        return row + x + group.offset + j * pitch;
      };
      sum_groups(groups, at, results + x, pitch);
    }
  }
}

void sum_vectors_along(std::span<const TapGroup> groups, const float* row, int step, float* results,
                       std::int64_t count) {
  static constexpr std::array by_step = {sum_pixels_along<1>, sum_pixels_along<2>,
                                         sum_pixels_along<3>, sum_pixels_along<4>};
  by_step[step - 1](groups, row, results, count);
}

constexpr hn::ScalableTag<std::uint16_t> d_sums;
constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<std::uint16_t>> d_summed;

/// Calls `put(sum, x)` with `start` plus the weighted `mean(pair, x)`, for vectors that cover
/// `count`. Each product is rounded down, by a half on average.
template <int pairs, class Mean, class Put>
HWY_INLINE void sum_pairs(const TapPairs& given, int start, std::int64_t count, const Mean& mean,
                          const Put& put) {
  constexpr std::int64_t lanes = hn::MaxLanes(d_sums);
  hn::Vec<decltype(d_sums)> weights[pairs];
  for (int k = 0; k < pairs; ++k) weights[k] = hn::Set(d_sums, given.weights[k]);
  const auto used = pairs - std::count(given.weights.begin(), given.weights.begin() + pairs, 0);
  const auto first = hn::Set(d_sums, static_cast<std::uint16_t>(start + used / 2));
  const auto at = [&](std::int64_t x) {
    auto sum = first;
#pragma GCC unroll 8
    for (int k = 0; k < pairs; ++k) sum = hn::Add(sum, hn::MulHigh(mean(k, x), weights[k]));
    put(sum, x);
  };
#pragma GCC unroll 2
  for (std::int64_t x = 0; x < count - lanes; x += lanes) at(x);
  at(count - lanes);
}

template <int pairs>
void pairs_down(const TapPairs& given, const std::uint8_t* const* rows, std::uint16_t* sums,
                std::int64_t count) {
  std::array<const std::uint8_t*, 2 * pairs - 1> own{};
  std::copy_n(rows - (pairs - 1), own.size(), own.begin());
  const auto mean = [own](int k, std::int64_t x) {
    const auto row = [&](int i) {
      return hn::PromoteTo(d_sums, hn::LoadU(d_summed, own[pairs - 1 + i] + x));
    };
    return k == 0 ? hn::ShiftLeft<8>(row(0)) : hn::ShiftLeft<7>(hn::Add(row(-k), row(k)));
  };
  sum_pairs<pairs>(given, 0, count, mean,
                   [sums](auto sum, std::int64_t x) { hn::StoreU(sum, d_sums, sums + x); });
}

template <int pairs>
void pairs_along(const TapPairs& given, const std::uint16_t* sums, int step, std::uint8_t* results,
                 std::int64_t count) {
  const auto mean = [=](std::int64_t k, std::int64_t x) {
    const auto before = hn::LoadU(d_sums, sums + x - k * step);
    return k == 0 ? before : hn::AverageRound(before, hn::LoadU(d_sums, sums + x + k * step));
  };
  sum_pairs<pairs>(given, 128, count, mean, [results](auto sum, std::int64_t x) {
    const auto whole = hn::BitCast(hn::RebindToSigned<decltype(d_sums)>(), hn::ShiftRight<8>(sum));
    hn::StoreU(hn::DemoteTo(d_summed, whole), d_summed, results + x);
  });
}

void any_pairs_down(const TapPairs& pairs, const std::uint8_t* const* rows, std::uint16_t* sums,
                    std::int64_t count) {
  static constexpr std::array by_count = {pairs_down<1>, pairs_down<2>, pairs_down<3>,
                                          pairs_down<4>, pairs_down<5>, pairs_down<6>,
                                          pairs_down<7>, pairs_down<8>};
  by_count[pairs.count - 1](pairs, rows, sums, count);
}

void any_pairs_along(const TapPairs& pairs, const std::uint16_t* sums, int step,
                     std::uint8_t* results, std::int64_t count) {
  static constexpr std::array by_count = {pairs_along<1>, pairs_along<2>, pairs_along<3>,
                                          pairs_along<4>, pairs_along<5>, pairs_along<6>,
                                          pairs_along<7>, pairs_along<8>};
  by_count[pairs.count - 1](pairs, sums, step, results, count);
}

int count_floats() { return width; }

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(find_sum);
HWY_EXPORT(find_extreme);
HWY_EXPORT(count_floats);
HWY_EXPORT(sum_vectors_down);
HWY_EXPORT(sum_vectors_along);
HWY_EXPORT(any_pairs_down);
HWY_EXPORT(any_pairs_along);

Combine sum_of_rows() { return HWY_DYNAMIC_DISPATCH(find_sum)(); }

Combine extreme_of_rows(int size, bool is_maximum) {
  return HWY_DYNAMIC_DISPATCH(find_extreme)(size, is_maximum);
}

int vector_floats() { return HWY_DYNAMIC_DISPATCH(count_floats)(); }

void sum_down(std::span<const TapGroup> groups, const float* const* rows, float* results,
              std::int64_t pitch, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(sum_vectors_down)(groups, rows, results, pitch, count);
}

void sum_along(std::span<const TapGroup> groups, const float* row, int step, float* results,
               std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(sum_vectors_along)(groups, row, step, results, count);
}

void sum_pairs_down(const TapPairs& pairs, const std::uint8_t* const* rows, std::uint16_t* sums,
                    std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(any_pairs_down)(pairs, rows, sums, count);
}

void sum_pairs_along(const TapPairs& pairs, const std::uint16_t* sums, int step,
                     std::uint8_t* results, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(any_pairs_along)(pairs, sums, step, results, count);
}

}  // namespace texloom::cpu
#endif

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
void combine_rows(const std::byte* const* rows, int count, std::byte* result, std::int64_t bytes) {
  constexpr std::int64_t vector = hn::MaxLanes(hn::ScalableTag<T>()) * sizeof(T);
  std::int64_t at = 0;
  for (; at + 4 * vector <= bytes; at += 4 * vector)
    combine_vectors<T, join, 4>(rows, count, result, at);
  for (; at < bytes; at += vector) {
    combine_vectors<T, join, 1>(rows, count, result, std::min(at, bytes - vector));
  }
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
  for (std::int64_t x = 0; x < count; x += width) {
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

}  // namespace texloom::cpu
#endif

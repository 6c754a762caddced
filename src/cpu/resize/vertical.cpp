#include "cpu/resize/vertical.h"

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/vertical.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

/// Several independent sums hide the latency of each addition.
template <bool fixed_point, int vectors>
HWY_INLINE void sum_columns(std::span<const WeightedRow> rows, bool continues, float* sum, int i) {
  std::array<Floats, vectors> sums;
#pragma GCC unroll 4
  for (int k = 0; k < vectors; ++k) sums[k] = continues ? load(sum + i + k * width) : hn::Zero(df);
  for (const WeightedRow& row : rows) {
    const Floats weight = splat(row.weight);
#pragma GCC unroll 4
    for (int k = 0; k < vectors; ++k) {
      const Floats value = load(row.values + i + k * width);
      sums[k] = fixed_point
                    ? float_bits(hn::Add(int_bits(sums[k]),
                                         wrapping_product(int_bits(value), int_bits(weight))))
                    : fused(weight, value, sums[k]);
    }
  }
#pragma GCC unroll 4
  for (int k = 0; k < vectors; ++k) store(sums[k], sum + i + k * width);
}

template <bool fixed_point>
void sum_rows_as(std::span<const WeightedRow> rows, bool continues, float* sum, int count) {
  int i = 0;
  for (; i + 4 * width <= count; i += 4 * width)
    sum_columns<fixed_point, 4>(rows, continues, sum, i);
  for (; i < count; i += width) sum_columns<fixed_point, 1>(rows, continues, sum, i);
}

void sum_weighted_rows(std::span<const WeightedRow> rows, bool continues, bool fixed_point,
                       float* sum, int count) {
  (fixed_point ? sum_rows_as<true> : sum_rows_as<false>)(rows, continues, sum, count);
}

void round_row(float* row, int count) {
  for (int i = 0; i < count; i += width)
    store(hn::ConvertTo(df, rounded_byte(load(row + i))), row + i);
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(sum_weighted_rows);
HWY_EXPORT(round_row);

void sum_rows(std::span<const WeightedRow> rows, bool continues, bool fixed_point, float* sum,
              int count) {
  HWY_DYNAMIC_DISPATCH(sum_weighted_rows)(rows, continues, fixed_point, sum, count);
}

void round_fixed_point(float* row, int count) { HWY_DYNAMIC_DISPATCH(round_row)(row, count); }

}  // namespace texloom::cpu
#endif

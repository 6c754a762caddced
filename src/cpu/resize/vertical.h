#pragma once

// Weighted sums of whole rows: the y and z axes of a separable filter.

#include <span>

namespace texloom::cpu {

template <class Value>
struct Weighted {
  const Value* values;
  float weight;
};

/// A row from `take_row`. In fixed point, values and weight are i32.
using WeightedRow = Weighted<float>;

/// Sets `sum` to the sum of `rows`, or with `continues` adds them to it.
void sum_rows(std::span<const WeightedRow> rows, bool continues, bool fixed_point, float* sum,
              int count);
/// Turns fixed-point sums into f32, rounded half up and clamped to 0..255.
void round_fixed_point(float* row, int count);

}  // namespace texloom::cpu

#pragma once

#include <numeric>
#include <span>

#include "cpu/pixels/row_io.h"

namespace texloom::cpu {

/// Of a `SeparableMean` along one axis, scaled to a sum of 1. `weigh` runs its function.
inline std::span<const float> mean_weights(Interpreter& weigh, int axis, std::int64_t length,
                                           Arena& arena) {
  const std::int64_t centre = length / 2;
  float* const weights = take_row(arena, length);
  std::iota(weights, weights + length + max_vector, static_cast<float>(-centre));
  for (std::int64_t done = 0; done < length; done += max_run) {
    const int count = run_length(length - done);
    std::copy_n(weigh.run({weights + done}, {}, count)[axis], count, weights + done);
  }
  const double total = std::accumulate(weights, weights + length, 0.0);
  for (float& weight : std::span(weights, length)) weight = static_cast<float>(weight / total);
  return {weights, static_cast<std::size_t>(length)};
}

}  // namespace texloom::cpu

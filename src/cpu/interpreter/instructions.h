#pragma once

// The vector loop of each IR operation.

#include <span>

#include "cpu/interpreter/interpreter.h"

namespace texloom::cpu {

/// Runs each step on `count` pixels. Constants, parameters and texels are the caller's to set.
void execute(std::span<const Bytecode::Step> steps, const Register* registers, int count);

/// Sets `row[i]` to `first + i * step`.
void count_from(std::int32_t first, std::int32_t step, std::int32_t* row, int count);
/// Sets `row[i]` to `slope * (first + i) + offset`, as `to_float` and `fma` would.
void draw_line(float slope, float offset, std::int32_t first, float* row, int count);

}  // namespace texloom::cpu

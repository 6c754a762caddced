#pragma once

#include <span>
#include <vector>

#include "ir/value.h"

namespace texloom::ir {

/// Turns expressions into straight-line code, sharing what is common. The parameters that they use
/// are appended to `parameters`.
Function compile(std::span<const Value> outputs, std::vector<Parameter>& parameters);

/// Appends a parameter and returns its index.
int add_parameter(const Node& number, std::vector<Parameter>& parameters);

/// A float64 scale as two floats. `fma(x, high, fma(x, low, offset))` gives the correctly rounded
/// result for an 8- or 16-bit integer `x`, so 1 / 255 acts as a division.
struct SplitScale {
  float high;
  float low;
};
SplitScale split_scale(double scale);

}  // namespace texloom::ir

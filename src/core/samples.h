#pragma once

// Single samples on the host: ranges, rounding and bit patterns.

#include <cstddef>
#include <cstdint>

#include "texloom/format.h"

namespace texloom {

bool is_float(Type type);
/// Whether steps can compute with the type, and not only move it.
inline bool is_arithmetic(Type type) { return type <= Type::float32; }

/// The same for samples of that format, which must also have the host's byte order.
inline bool is_arithmetic(const Format& format) {
  return is_arithmetic(format.type) && !format.big_endian;
}
/// The range of an integer type.
double lowest(Type type);
double highest(Type type);

/// Whether every value of `narrow` is also a value of `wide`.
bool holds(Type wide, Type narrow);

/// Rounds half to even.
std::uint16_t to_float16(float value);
std::uint16_t to_bfloat16(float value);
float from_float16(std::uint16_t bits);
float from_bfloat16(std::uint16_t bits);

/// The bits that a store of `value` writes: rounded, saturated, and 0 for NaN in an integer type.
std::uint64_t stored_bits(double value, Type type);
/// The reverse, for the sample at `address`.
double loaded_value(const std::byte* address, Type type);
/// What a store of `value` followed by a load gives.
double stored_value(double value, Type type);

}  // namespace texloom

#include "core/samples.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace texloom {
namespace {

bool is_signed_integer(Type type) {
  return type == Type::int8 || type == Type::int16 || type == Type::int32 || type == Type::int64;
}

int significant_bits(Type type) {
  switch (type) {
    case Type::float16:
      return 11;
    case Type::bfloat16:
      return 8;
    case Type::float32:
      return 24;
    case Type::float64:
      return 53;
    case Type::boolean:
      return 1;
    default:
      return 8 * size_of(type) - (is_signed_integer(type) ? 1 : 0);
  }
}

}  // namespace

bool is_float(Type type) {
  return type == Type::float16 || type == Type::bfloat16 || type == Type::float32 ||
         type == Type::float64;
}

double lowest(Type type) {
  return is_signed_integer(type) ? -std::ldexp(1.0, significant_bits(type)) : 0;
}

double highest(Type type) { return std::ldexp(1.0, significant_bits(type)) - 1; }

bool holds(Type wide, Type narrow) {
  if (wide == narrow) return true;
  if (is_float(narrow)) return is_float(wide) && size_of(wide) > size_of(narrow);
  if (is_float(wide)) return significant_bits(wide) >= significant_bits(narrow);
  return lowest(wide) <= lowest(narrow) && highest(wide) >= highest(narrow);
}

std::uint16_t to_float16(float value) {
  const auto sign = static_cast<std::uint16_t>(std::signbit(value) ? 0x8000 : 0);
  const float size = std::fabs(value);
  if (std::isnan(size)) return sign | 0x7E00;
  if (size >= 65520.0F) return sign | 0x7C00;
  if (size < 0x1p-14F) return sign | static_cast<std::uint16_t>(std::nearbyint(size * 0x1p24F));
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(size) - ((127U - 15U) << 23);
  return sign | static_cast<std::uint16_t>((bits + 0xFFF + ((bits >> 13) & 1)) >> 13);
}

std::uint16_t to_bfloat16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (std::isnan(value)) return static_cast<std::uint16_t>((bits >> 16) | 0x40);
  return static_cast<std::uint16_t>((bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

float from_float16(std::uint16_t bits) {
  const std::uint32_t shifted = (bits & 0x7FFFU) << 13;
  const float size = (bits & 0x7C00) == 0x7C00 ? std::bit_cast<float>(shifted | 0x7F800000U)
                                               : std::bit_cast<float>(shifted) * 0x1p112F;
  return (bits & 0x8000) != 0 ? -size : size;
}

float from_bfloat16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::uint64_t stored_bits(double value, Type type) {
  switch (type) {
    case Type::float16:
      return to_float16(static_cast<float>(value));
    case Type::bfloat16:
      return to_bfloat16(static_cast<float>(value));
    case Type::float32:
      return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    case Type::float64:
      return std::bit_cast<std::uint64_t>(value);
    default:
      break;
  }
  const double whole = stored_value(value, type);
  // The top of a 64-bit range is not a double, so it cannot be reached by a cast.
  if (whole >= highest(type)) return ~std::uint64_t{0} >> (64 - significant_bits(type));
  const std::uint64_t bits = whole < 0
                                 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(whole))
                                 : static_cast<std::uint64_t>(whole);
  return bits & (~std::uint64_t{0} >> (64 - 8 * size_of(type)));
}

double loaded_value(const std::byte* address, Type type) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, address, static_cast<std::size_t>(size_of(type)));
  if (type == Type::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (type == Type::float64) return std::bit_cast<double>(bits);
  if (type == Type::float16) return from_float16(static_cast<std::uint16_t>(bits));
  if (type == Type::bfloat16) return from_bfloat16(static_cast<std::uint16_t>(bits));
  if (lowest(type) == 0) return static_cast<double>(bits);
  const int unused = 64 - 8 * size_of(type);
  return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

double stored_value(double value, Type type) {
  switch (type) {
    case Type::float16:
      return from_float16(to_float16(static_cast<float>(value)));
    case Type::bfloat16:
      return from_bfloat16(to_bfloat16(static_cast<float>(value)));
    case Type::float32:
      return static_cast<float>(value);
    case Type::float64:
      return value;
    default:
      // Adding zero turns -0 into 0.
      return std::isnan(value)
                 ? 0
                 : std::clamp(std::nearbyint(value), lowest(type), highest(type)) + 0.0;
  }
}

}  // namespace texloom

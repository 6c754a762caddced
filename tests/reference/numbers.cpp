#include "reference/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace texloom::reference {
namespace {

template <class T>
double load_as(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return static_cast<double>(value);
}

template <class T>
void store_as(T value, std::byte* address) {
  std::memcpy(address, &value, sizeof value);
}

bool is_signed(Type type) {
  return type == Type::int8 || type == Type::int16 || type == Type::int32 || type == Type::int64;
}

double round_float(double value, int fraction_bits, int least_exponent, double largest) {
  if (value == 0 || !std::isfinite(value)) return value;
  const double unit = std::ldexp(1, std::max(std::ilogb(value), least_exponent) - fraction_bits);
  const double rounded = std::nearbyint(value / unit) * unit;
  return std::abs(rounded) > largest ? std::copysign(HUGE_VAL, value) : rounded;
}

double half_value(int bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = std::ldexp(exponent ? 1024 + fraction : fraction, std::max(exponent, 1) - 25);
  if (exponent == 31) magnitude = fraction ? std::nan("") : HUGE_VAL;
  return bits >> 15 ? -magnitude : magnitude;
}

/// `value` is one that float16 holds.
int half_bits(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  const auto units = static_cast<int>(std::ldexp(std::abs(value), 10 - exponent));
  return sign | (((exponent + 14) << 10) + units);
}

}  // namespace

bool is_float(Type type) {
  return type == Type::float16 || type == Type::bfloat16 || type == Type::float32 ||
         type == Type::float64;
}

double highest(Type type) {
  switch (type) {
    case Type::float16:
      return 65504;
    case Type::bfloat16:
      return 0x1.FEp127;
    case Type::float32:
      return std::numeric_limits<float>::max();
    case Type::float64:
      return std::numeric_limits<double>::max();
    case Type::boolean:
      return 1;
    default:
      const double count = static_cast<double>(std::uint64_t{1} << (8 * size_of(type) - 1));
      const double end = is_signed(type) ? count : 2 * count;
      return size_of(type) == 8 ? std::nextafter(end, 0) : end - 1;
  }
}

double lowest(Type type) {
  if (is_float(type)) return -highest(type);
  return is_signed(type) ? -std::ldexp(1, 8 * size_of(type) - 1) : 0;
}

double round_to(Type type, double value) {
  switch (type) {
    case Type::float16:
      return round_float(value, 10, -14, highest(type));
    case Type::bfloat16:
      return round_float(value, 7, -126, highest(type));
    case Type::float32:
      return static_cast<float>(value);
    case Type::float64:
      return value;
    case Type::boolean:
      return value != 0;
    default:
      if (std::isnan(value)) return 0;
      // Adding zero turns -0 into 0.
      return std::clamp(std::nearbyint(value), lowest(type), highest(type)) + 0.0;
  }
}

double load(Type type, const std::byte* address) {
  switch (type) {
    case Type::uint8:
    case Type::boolean:
      return load_as<std::uint8_t>(address);
    case Type::int8:
      return load_as<std::int8_t>(address);
    case Type::uint16:
      return load_as<std::uint16_t>(address);
    case Type::int16:
      return load_as<std::int16_t>(address);
    case Type::uint32:
      return load_as<std::uint32_t>(address);
    case Type::int32:
      return load_as<std::int32_t>(address);
    case Type::uint64:
      return load_as<std::uint64_t>(address);
    case Type::int64:
      return load_as<std::int64_t>(address);
    case Type::float16:
      return half_value(static_cast<int>(load_as<std::uint16_t>(address)));
    case Type::bfloat16:
      return std::bit_cast<float>(static_cast<std::uint32_t>(load_as<std::uint16_t>(address))
                                  << 16);
    case Type::float32:
      return load_as<float>(address);
    default:
      return load_as<double>(address);
  }
}

void store(Type type, double value, std::byte* address) {
  value = round_to(type, value);
  if (type == Type::float64) return store_as(value, address);
  std::uint64_t bits = 0;
  if (type == Type::float16) {
    bits = half_bits(value);
  } else if (is_float(type)) {
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> (32 - 8 * size_of(type));
  } else {
    bits = value < 0 ? static_cast<std::int64_t>(value) : static_cast<std::uint64_t>(value);
  }
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(address, &bits, size_of(type));
}

}  // namespace texloom::reference

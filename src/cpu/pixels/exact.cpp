#include "cpu/pixels/exact.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <tuple>
#include <utility>

#include "core/samples.h"
#include "cpu/simd/runs.h"

namespace texloom::cpu {
namespace {

constexpr std::size_t type_count = static_cast<std::size_t>(Type::boolean) + 1;

/// The C++ type that holds a sample, or its bits.
template <Type type>
using Stored = std::tuple_element_t<
    static_cast<std::size_t>(type),
    std::tuple<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::int32_t, std::uint16_t,
               std::uint16_t, float, std::uint32_t, std::int64_t, std::uint64_t, double,
               std::uint8_t>>;

// Both of these round to odd, after which a second rounding to fewer digits is the right one.

template <class Integer>
double to_odd_double(Integer whole) {
  const auto bits = static_cast<std::uint64_t>(whole);
  const std::uint64_t size = std::cmp_less(whole, 0) ? 0 - bits : bits;
  if (size >> 53 == 0) return static_cast<double>(whole);
  const auto odd = static_cast<double>((size >> 11 | ((size & 0x7FF) != 0 ? 1 : 0)) << 11);
  return std::cmp_less(whole, 0) ? -odd : odd;
}

float to_odd_float(double value) {
  const auto near = static_cast<float>(value);
  if (near == value || std::isnan(value)) return near;
  const std::uint32_t toward_zero =
      std::bit_cast<std::uint32_t>(near) - (std::fabs(near) > std::fabs(value) ? 1 : 0);
  return std::bit_cast<float>(toward_zero | 1);
}

template <Type type>
double value_of(Stored<type> sample) {
  if constexpr (type == Type::float16) return from_float16(sample);
  if constexpr (type == Type::bfloat16) return from_bfloat16(sample);
  if constexpr (type == Type::boolean) return sample != 0 ? 1 : 0;
  if constexpr (type == Type::int64 || type == Type::uint64) return to_odd_double(sample);
  return static_cast<double>(sample);
}

template <Type type>
Stored<type> sample_of(double value) {
  using Limits = std::numeric_limits<Stored<type>>;
  if constexpr (type == Type::float16) return to_float16(to_odd_float(value));
  if constexpr (type == Type::bfloat16) return to_bfloat16(to_odd_float(value));
  if constexpr (type == Type::boolean) return value != 0 ? 1 : 0;
  if constexpr (Limits::is_integer) {
    if (std::isnan(value)) return 0;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    // This rounds half to even. Larger numbers are whole already.
    const double bias = std::fabs(value) < 0x1p52 ? std::copysign(0x1p52, value) : 0;
    value = value + bias - bias;
  }
  return static_cast<Stored<type>>(value);
}

template <class From, class To, class Change>
void change_each(const std::byte* source, std::int64_t source_stride, std::byte* target,
                 std::int64_t target_stride, int count, const Change& change) {
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    From sample;
    std::memcpy(&sample, source + i * source_stride, sizeof(From));
    const To changed = change(sample);
    std::memcpy(target + i * target_stride, &changed, sizeof(To));
  }
}

using Step = void (*)(const std::byte*, std::int64_t, std::byte*, std::int64_t, int);

template <class From, class To, To (*change)(From)>
void step(const std::byte* source, std::int64_t source_stride, std::byte* target,
          std::int64_t target_stride, int count) {
  change_each<From, To>(source, source_stride, target, target_stride, count,
                        [](From v) { return change(v); });
}

template <class From, class To>
To nearest(From sample) {
  if constexpr (std::is_integral_v<To>) {
    if (!std::in_range<To>(sample))
      return std::cmp_less(sample, 0) ? 0 : std::numeric_limits<To>::max();
  }
  return static_cast<To>(sample);
}

template <class Bits>
Bits same_bits(Bits bits) {
  return bits;
}

template <class Bits>
Bits swapped(Bits bits) {
  return static_cast<Bits>(__builtin_bswap64(bits) >> (64 - 8 * sizeof(Bits)));
}

Step moving(int size, bool swaps) {
  const auto of = [swaps]<class Bits>(Bits) -> Step {
    return swaps ? step<Bits, Bits, swapped<Bits>> : step<Bits, Bits, same_bits<Bits>>;
  };
  if (size <= 2) return size == 1 ? of(std::uint8_t{}) : of(std::uint16_t{});
  return size == 4 ? of(std::uint32_t{}) : of(std::uint64_t{});
}

/// For each type: to float64, and from it.
constexpr auto by_way_of_float64 = []<std::size_t... i>(std::index_sequence<i...>) {
  return std::array{std::array<Step, 2>{step<Stored<Type{i}>, double, value_of<Type{i}>>,
                                        step<double, Stored<Type{i}>, sample_of<Type{i}>>}...};
}(std::make_index_sequence<type_count>());

/// Null unless one step does it. Between 64-bit types, a float64 on the way would lose digits.
Step direct_step(Type from, Type to) {
  using std::int64_t;
  using std::uint64_t;
  if (from == to) return moving(size_of(from), false);
  if (from == Type::float64) return by_way_of_float64[static_cast<std::size_t>(to)][1];
  if (size_of(to) < 8) return nullptr;
  if (from == Type::int64) {
    return to == Type::uint64 ? step<int64_t, uint64_t, nearest> : step<int64_t, double, nearest>;
  }
  if (from == Type::uint64) {
    return to == Type::int64 ? step<uint64_t, int64_t, nearest> : step<uint64_t, double, nearest>;
  }
  return to == Type::float64 ? by_way_of_float64[static_cast<std::size_t>(from)][0] : nullptr;
}

}  // namespace

void cast_samples(const Format& from, const std::byte* source, std::int64_t source_stride,
                  const Format& to, std::byte* target, std::int64_t target_stride, int count) {
  std::array<Step, 4> steps{};
  std::size_t size = 0;
  if (from.big_endian) steps[size++] = moving(size_of(from.type), true);
  if (const Step direct = direct_step(from.type, to.type); direct == nullptr) {
    steps[size++] = by_way_of_float64[static_cast<std::size_t>(from.type)][0];
    steps[size++] = by_way_of_float64[static_cast<std::size_t>(to.type)][1];
  } else if (from.type != to.type || !(from.big_endian || to.big_endian)) {
    steps[size++] = direct;
  }
  if (to.big_endian) steps[size++] = moving(size_of(to.type), true);

  constexpr std::int64_t slot = sizeof(double);
  std::array<std::byte, slot * max_run> between;
  for (int done = 0; done < count; done += max_run) {
    for (std::size_t i = 0; i < size; ++i) {
      const bool is_last = i + 1 == size;
      steps[i](i == 0 ? source + done * source_stride : between.data(),
               i == 0 ? source_stride : slot,
               is_last ? target + done * target_stride : between.data(),
               is_last ? target_stride : slot, run_length(count - done));
    }
  }
}

}  // namespace texloom::cpu

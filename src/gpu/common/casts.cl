// From a sample of any type to the nearest of any other, in integer arithmetic: many devices have
// no float64.

// `digits` times 2 to the power of `exponent`, unless it is not finite.
typedef struct {
  bool is_negative, is_infinite, is_nan;
  uint64 digits;
  int exponent;
} Exact;

// 0 for an integer.
INLINE int fraction_bits_of(int type) {
  return type == FLOAT16    ? 10
         : type == BFLOAT16 ? 7
         : type == FLOAT32  ? 23
         : type == FLOAT64  ? 52
                            : 0;
}

INLINE bool is_signed_integer(int type) {
  return type == INT8 || type == INT16 || type == INT32 || type == INT64;
}

INLINE uint64 sign_bit_of(int type) { return (uint64)1 << (8 * size_of(type) - 1); }

INLINE int highest_bit(uint64 digits) {
  const uint high = (uint)(digits >> 32);
  return high != 0 ? 63 - (int)clz(high) : 31 - (int)clz((uint)digits);
}

// Divides by 2 to that power, rounding half to even.
INLINE uint64 scaled_down(uint64 digits, int power) {
  if (power <= 0) return digits << -power;
  if (power > 64) return 0;
  const uint64 kept = digits >> 1 >> (power - 1), rest = digits << (64 - power);
  return kept + ((rest | (kept & 1)) > (uint64)1 << 63 ? 1 : 0);
}

INLINE Exact exact_of(uint64 bits, int type) {
  const uint64 sign = sign_bit_of(type);
  const int fraction = fraction_bits_of(type);
  Exact number = {(fraction > 0 || is_signed_integer(type)) && (bits & sign) != 0, false, false,
                  bits, 0};
  if (type == BOOL) number.digits = bits != 0 ? 1 : 0;
  if (fraction == 0) {
    if (number.is_negative) number.digits = 2 * sign - bits;
    return number;
  }
  const int highest = (int)((sign - 1) >> fraction), field = (int)((bits & (sign - 1)) >> fraction);
  const uint64 rest = bits & (((uint64)1 << fraction) - 1);
  number.is_infinite = field == highest && rest == 0;
  number.is_nan = field == highest && rest != 0;
  number.digits = field > 0 ? rest | (uint64)1 << fraction : rest;
  number.exponent = max(field, 1) - highest / 2 - fraction;
  return number;
}

INLINE uint64 float_of_exact(Exact number, int type) {
  const uint64 sign = sign_bit_of(type);
  const int fraction = fraction_bits_of(type), least = 1 - (int)((sign - 1) >> fraction) / 2;
  const uint64 infinity = (sign - 1) >> fraction << fraction;
  const int scale = max(highest_bit(number.digits) + number.exponent, least);
  // A carry out of the digits counts in the exponent, as their leading 1 does.
  uint64 bits = number.digits == 0
                    ? 0
                    : ((uint64)(scale - least) << fraction) +
                          scaled_down(number.digits, scale - fraction - number.exponent);
  if (bits > infinity || number.is_infinite) bits = infinity;
  if (number.is_nan) bits = infinity | (uint64)1 << (fraction - 1);
  return number.is_negative ? bits | sign : bits;
}

INLINE uint64 integer_of_exact(Exact number, int type) {
  const uint64 sign = sign_bit_of(type);
  const uint64 limit = is_signed_integer(type) ? (number.is_negative ? sign : sign - 1)
                                               : (number.is_negative ? 0 : 2 * sign - 1);
  const bool is_huge = number.is_infinite || highest_bit(number.digits) + number.exponent > 63;
  uint64 size = number.is_nan ? 0 : is_huge ? limit : scaled_down(number.digits, -number.exponent);
  if (size > limit) size = limit;
  return (number.is_negative ? 0 - size : size) & (2 * sign - 1);
}

INLINE uint64 cast_bits(uint64 bits, int from, int to) {
  if (from == to) return bits;
  const Exact number = exact_of(bits, from);
  if (to == BOOL) return number.digits != 0 ? 1 : 0;
  return fraction_bits_of(to) > 0 ? float_of_exact(number, to) : integer_of_exact(number, to);
}

#if COPIES_BITS
INLINE uint64 swapped_bytes(uint64 bits, int size) {
  const uint64 high = permute_bytes((uint)bits, 0, 0x0123);
  return (high << 32 | permute_bytes((uint)(bits >> 32), 0, 0x0123)) >> (64 - 8 * size);
}

// A sample of 8 bytes is two channels.
INLINE Pixel cast_pixel(Pixel pixel, int from, bool swaps_first, int to, bool swaps_last) {
  uint64 bits = pixel.channel[0];
  if (size_of(from) == 8) bits |= (uint64)pixel.channel[1] << 32;
  bits = cast_bits(swaps_first ? swapped_bytes(bits, size_of(from)) : bits, from, to);
  if (swaps_last) bits = swapped_bytes(bits, size_of(to));
  pixel.channel[0] = (uint)bits;
  pixel.channel[1] = (uint)(bits >> 32);
  return pixel;
}
#endif

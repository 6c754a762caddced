// The operands of a pass: lists of points and layers, and arrays of numbers.

// Integer arithmetic, since many devices have no float64. What is too small for a float becomes 0.
INLINE uint float_bits_of_double(uint low, uint high) {
  const int exponent = (int)(high >> 20 & 0x7FF) - (1023 - 127);
  const uint sign = high & 0x80000000u;
  if (exponent <= 0) return sign;
  if (exponent >= 255) return sign | 0x7F800000u;
  const uint bits = (uint)exponent << 23 | (high & 0xFFFFF) << 3 | low >> 29;
  return sign | (bits + (((low & 0x1FFFFFFF) + 0x0FFFFFFF + (bits & 1)) >> 29));
}

// An entry of a list as the bits of a float, or as a saturated int if the list holds integers.
INLINE uint load_listed(const GLOBAL uchar* address, int type) {
  if (size_of(type) == 8) {
    const uint2 halves = READ(uint2, address);
    if (type == FLOAT64) return float_bits_of_double(halves.x, halves.y);
    const bool is_negative = type == INT64 && (int)halves.y < 0;
    const bool fits = halves.y == (is_negative ? ~0u : 0u) && ((int)halves.x < 0) == is_negative;
    return fits ? halves.x : is_negative ? 0x80000000u : 0x7FFFFFFFu;
  }
  const uint bits = load_bits(address, size_of(type));
  if (type == FLOAT16 || type == BFLOAT16) return as_uint(value_in_word(bits, 0, type));
  if (type == INT8) return (bits ^ 0x80) - 0x80;
  if (type == INT16) return (bits ^ 0x8000) - 0x8000;
  return type == UINT32 ? min(bits, 0x7FFFFFFFu) : bits;
}

// A number of an array as the bits of a float.
INLINE uint load_number(const GLOBAL uchar* address, int type) {
  const bool is_float = type == FLOAT16 || type == BFLOAT16 || type == FLOAT32 || type == FLOAT64;
  const uint bits = load_listed(address, type);
  return is_float ? bits : as_uint((float)(int)bits);
}

INLINE const GLOBAL uchar* listed_at(const GLOBAL uchar* buffer, Surface list, int image, int x,
                                     int y, int z) {
  return buffer + list.offset + image * list.image +
         (x * (Offset)list.x + y * (Offset)list.y + z * (Offset)list.z);
}

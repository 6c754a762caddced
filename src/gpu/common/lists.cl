// The operands of a pass: lists of points and layers, arrays of numbers, and images.

#include "common/casts.cl"

// Quicker than a cast, for a coordinate. What is too small for a float becomes 0, and NaN infinite.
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
  if (type <= FLOAT32) return as_uint(value_in_word(load_bits(address, size_of(type)), 0, type));
  const uint64 bits =
      size_of(type) == 8 ? READ(uint64, address) : load_bits(address, size_of(type));
  return (uint)cast_bits(bits, type, FLOAT32);
}

#ifdef OPERANDS
// Kernels also run the ops on pixels past the edge, so the address is kept within the image.
INLINE float load_operand(const PRIVATE Image* image, int operand, int channel, int x, int y, int z,
                          int type) {
  const Surface surface = image->surfaces[operand];
  int64 at = surface.offset + image->index * surface.image + (channel >> 2) * surface.slice +
             (channel & 3) * surface.channel_plane +
             (x * (Offset)surface.x + y * (Offset)surface.y + z * (Offset)surface.z);
  if ((uint64)(at - surface.begin) >= (uint64)(surface.end - surface.begin)) at = surface.begin;
  return as_float(load_number(image->operands[operand] + at, type));
}
#endif

INLINE const GLOBAL uchar* listed_at(const GLOBAL uchar* buffer, Surface list, int image, int x,
                                     int y, int z) {
  return buffer + list.offset + image * list.image +
         (x * (Offset)list.x + y * (Offset)list.y + z * (Offset)list.z);
}

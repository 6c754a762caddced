// Single samples and runs of them. A `type` is one of these numbers, known when compiling.

#include "common/prelude_bits.cl"

#define UINT8 0
#define INT8 1
#define UINT16 2
#define INT16 3
#define INT32 4
#define FLOAT16 5
#define BFLOAT16 6
#define FLOAT32 7
#define UINT32 8
#define INT64 9
#define UINT64 10
#define FLOAT64 11
#define BOOL 12

// Near this float a unit is the last bit, so an addition rounds and converts at once.
#define MAGIC 12582912.0f
#define MAGIC_BITS 0x4B400000u

// What passes from load to store: a value, or a sample's bits if the pass only moves them.
#if COPIES_BITS
typedef uint Channel;
INLINE Channel channel_of_parameter(uint bits) { return bits; }
#else
typedef float Channel;
INLINE Channel channel_of_parameter(uint bits) { return as_float(bits); }
#endif

typedef struct {
  Channel channel[4];
} Pixel;

typedef struct {
  uint word[4];
} Words;

INLINE Pixel either(bool is_first, Pixel first, Pixel second) {
  UNROLL for (int l = 0; l < 4; ++l) second.channel[l] =
      is_first ? first.channel[l] : second.channel[l];
  return second;
}

// A tap with no weight adds nothing, even if it is NaN or infinite.
INLINE float counted(float weight, float value) {
  return TAPS_ARE_FINITE || weight != 0 ? value : 0.0f;
}

INLINE float weighted(float weight, float value) { return weight * counted(weight, value); }

INLINE float plus_weighted(float sum, float weight, float value) {
  return fma(weight, counted(weight, value), sum);
}

INLINE int size_of(int type) {
  if (type == UINT8 || type == INT8 || type == BOOL) return 1;
  if (type == INT32 || type == FLOAT32 || type == UINT32) return 4;
  return type >= INT64 ? 8 : 2;
}

// The largest power of two that divides both.
INLINE int common_alignment(int a, int b) { return (a | b) & -(a | b); }

// Sample `index` of a word, without the others.
INLINE uint bits_in_word(uint word, int index, int size) {
  return size == 4 ? word : word >> 8 * size * index & ((1u << 8 * size) - 1);
}

INLINE float value_in_word(uint word, int index, int type) {
  if (type == INT8) word ^= 0x80808080u;
  if (type == INT16) word ^= 0x80008000u;
  if (type == UINT8 || type == INT8) {
    return as_float(permute_bytes(word, MAGIC_BITS, 0x7640 + index)) -
           (type == INT8 ? MAGIC + 128 : MAGIC);
  }
  if (type == UINT16 || type == INT16) {
    return as_float(permute_bytes(word, MAGIC_BITS, 0x7610 + 0x22 * index)) -
           (type == INT16 ? MAGIC + 32768 : MAGIC);
  }
  if (type == FLOAT16) return from_half(word >> 16 * index);
  if (type == BFLOAT16) return as_float(index == 0 ? word << 16 : word & 0xFFFF0000u);
  return type == INT32 ? (float)(int)word : as_float(word);
}

// For the 8- and 16-bit integers: `MAGIC` plus what a store of `value` holds.
INLINE float rounded_plus_magic(float value, int type) {
#ifdef VALUES_ARE_IN_RANGE
  return value + MAGIC;
#endif
  const float highest = type == UINT8 ? 255 : type == INT8 ? 127 : type == UINT16 ? 65535 : 32767;
  if (type == UINT8 || type == UINT16) return fmin(fmax(value, 0.0f), highest) + MAGIC;
  return (value != value ? 0.0f : fmin(fmax(value, -1 - highest), highest)) + MAGIC;
}

// What a store writes, in the low bytes. The bytes above them mean nothing.
INLINE uint bits_of_value(float value, int type) {
  if (type == FLOAT32) return as_uint(value);
  if (type == FLOAT16) return to_half(value);
  if (type == BFLOAT16) return to_bfloat(value);
  if (type != INT32) return as_uint(rounded_plus_magic(value, type));
  if (value >= 2147483648.0f) return 0x7FFFFFFFu;
  return value != value ? 0u : (uint)(int)rint(fmax(value, -2147483648.0f));
}

// A store followed by a load. With STORES_QUANTIZE, all that follows is such a store.
INLINE float quantize(float value, int type) {
#ifdef STORES_QUANTIZE
  return value;
#endif
  if (type < INT32) return rounded_plus_magic(value, type) - MAGIC;
  return value_in_word(bits_of_value(value, type), 0, type);
}

INLINE Channel channel_in_word(uint word, int index, int type) {
#if COPIES_BITS
  return bits_in_word(word, index, size_of(type));
#else
  return value_in_word(word, index, type);
#endif
}

// Sample `index` of a run of words.
INLINE Channel channel_in_words(const PRIVATE uint* words, int index, int type) {
  const int per_word = 4 / size_of(type);
  return channel_in_word(words[index / per_word], index % per_word, type);
}

INLINE uint bits_of_channel(Channel channel, int type) {
#if COPIES_BITS
  return channel;
#else
  return bits_of_value(channel, type);
#endif
}

INLINE uint word_of_bytes(uint a, uint b, uint c, uint d) {
  return permute_bytes(permute_bytes(a, b, 0x0040), permute_bytes(c, d, 0x0040), 0x5410);
}

// One word from as many channels as it holds.
INLINE uint word_of_channels(const PRIVATE Channel* channels, int type) {
  const uint first = bits_of_channel(channels[0], type);
  if (size_of(type) == 4) return first;
#if !COPIES_BITS
  if (type == FLOAT16) return to_half_pair(channels[0], channels[1]);
#endif
  const uint second = bits_of_channel(channels[1], type);
  if (size_of(type) == 2) return permute_bytes(first, second, 0x5410);
  return word_of_bytes(first, second, bits_of_channel(channels[2], type),
                       bits_of_channel(channels[3], type));
}

INLINE uint load_bits(const GLOBAL uchar* address, int size) {
  if (size == 1) return READ(uchar, address);
  return size == 2 ? READ(ushort, address) : READ(uint, address);
}

// The words of the widest access that `count` of them and an `alignment` of 4 or more allow.
INLINE int words_at_once(int count, int alignment) {
  return common_alignment(alignment, 4 * count | 16) / 4;
}

INLINE void load_words(PRIVATE uint* words, const GLOBAL uchar* address, int count, int alignment) {
  const int width = words_at_once(count, alignment);
  UNROLL for (int i = 0; i < count; i += width) {
    if (width == 4) {
      const uint4 four = READ(uint4, address + 4 * i);
      words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
    } else if (width == 2) {
      const uint2 two = READ(uint2, address + 4 * i);
      words[i] = two.x, words[i + 1] = two.y;
    } else {
      words[i] = READ(uint, address + 4 * i);
    }
  }
}

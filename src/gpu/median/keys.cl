// The two ends of every rank filter: from texels to keys, and from keys to pixels. median/keys.h
// says what a key is. Positions here are the target's.

#include "stencil/site.cl"

#define KEY_BITS (8 * KEY_SIZE)
#define KEY_MASK (0xFFFFFFFFu >> (32 - KEY_BITS))
// Times a key, it gives a word full of them.
#define EACH_KEY (0xFFFFFFFFu / KEY_MASK)
#define SIGNS (EACH_KEY << (KEY_BITS - 1))
#define KEYS_ARE_FLOATS (KEY_TYPE >= FLOAT16)

#if KEY_SIZE == 1
typedef uchar Key;
#elif KEY_SIZE == 2
typedef ushort Key;
#else
typedef uint Key;
#endif

// The rank of the result among so many keys, as `KeyRules::rank_of` has it.
INLINE int rank_of(int count) {
  const uint64 fraction = (uint64)RANK_FRACTION_HIGH << 21 | RANK_FRACTION_LOW;
  return IS_MEDIAN ? count / 2 : min((int)((uint64)count * fraction >> 42), max(count - 1, 0));
}

// The bits below each sign that is set.
INLINE uint below_signs(uint word) {
  const uint signs = word & SIGNS;
  return KEY_SIZE == 4 ? (uint)((int)word >> 31) & ~SIGNS : signs - (signs >> (KEY_BITS - 1));
}

// Both convert all that a word holds.
INLINE uint keys_of_samples(uint word) {
  if (KEY_TYPE == UINT8 || KEY_TYPE == UINT16) return word;
  return word ^ SIGNS ^ (KEYS_ARE_FLOATS ? below_signs(word) : 0);
}

INLINE uint samples_of_keys(uint word) {
  if (KEY_TYPE == UINT8 || KEY_TYPE == UINT16) return word;
  return word ^ SIGNS ^ (KEYS_ARE_FLOATS ? below_signs(~word) : 0);
}

INLINE bool is_nan_key(uint key) {
  return SPREADS_NANS && ((key - (uint)FIRST_NAN) & KEY_MASK) < NAN_KEYS;
}

INLINE bool is_ignored_key(const PRIVATE Site* site, uint key) {
  UNIFORM Arguments* a = site->arguments;
  return IGNORES && ((key - (uint)a->first_ignored) & KEY_MASK) < (uint)a->ignored_keys;
}

INLINE PixelKeys load_keys(const PRIVATE Site* site, int x, int y, int z) {
  int at[3] = {x, y, z};
  const bool is_fill = find_texel(site, at);
  PixelKeys keys;
#if READS_SAMPLES
  const GLOBAL uchar* address = texel_address(site->image.source[0], at[0], at[1], at[2]);
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    keys.channel[l] = load_source_bits(address + l * site->image.source[0].channel, KEY_SIZE);
  }
#else
  const Pixel texel = read_texel(&site->image, at[0], at[1], at[2]);
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) keys.channel[l] =
      bits_of_channel(texel.channel[l], KEY_TYPE);
#endif
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    keys.channel[l] = is_fill ? site->fill.channel[l] : keys_of_samples(keys.channel[l]) & KEY_MASK;
  }
  return keys;
}

// A `channel` that is known only at run time would put the array in memory.
INLINE uint key_in_channel(PixelKeys keys, int channel) {
  uint key = keys.channel[0];
  UNROLL for (int l = 1; l < TAP_CHANNELS; ++l) key = l == channel ? keys.channel[l] : key;
  return key;
}

// A pixel's own key if it is within the threshold of its median, and else the median.
INLINE uint keep_if_close(const PRIVATE Site* site, uint own, uint median) {
  if (is_ignored_key(site, own)) return median;
  const uint threshold = (uint)site->arguments->threshold;
  if (!KEYS_ARE_FLOATS) return max(own, median) - min(own, median) <= threshold ? own : median;
  const float high = value_in_word(samples_of_keys(max(own, median)), 0, KEY_TYPE);
  const float low = value_in_word(samples_of_keys(min(own, median)), 0, KEY_TYPE);
  // The distance and the threshold are each a float and the error of rounding to it.
  const float distance = high - low;
  const float part = distance - high;
  const float error = (high - (distance - part)) - (low + part);
  const float limit = as_float(threshold);
  const float limit_error = as_float((uint)site->arguments->threshold_error);
  return distance < limit || (distance == limit && !(error > limit_error)) ? own : median;
}

// Runs the ops on the keys of a pixel that lies in the target, and stores it.
INLINE void store_keys(const PRIVATE Site* site, PixelKeys keys, int x, int y, int z) {
#if WRITES_SAMPLES
  GLOBAL uchar* address = pixel_address(site->image.target, x, y, z);
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    store_bits(address + l * site->image.target.channel, samples_of_keys(keys.channel[l]),
               KEY_SIZE);
  }
#else
  Pixel result = {{0}};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    result.channel[l] = channel_in_word(samples_of_keys(keys.channel[l]), 0, KEY_TYPE);
  }
  write_pixel(&site->image,
              either(is_padding(&site->image, x, y), padding_of(&site->image), result), x, y, z);
#endif
}

// The same for medians that have not met the threshold yet, anywhere.
INLINE void store_medians(const PRIVATE Site* site, PixelKeys medians, int x, int y, int z) {
  if (!is_in_target(&site->image, x, y, z)) return;
  if (HAS_THRESHOLD) {
    const PixelKeys own = load_keys(site, x, y, z);
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
      medians.channel[l] = keep_if_close(site, own.channel[l], medians.channel[l]);
    }
  }
  store_keys(site, medians, x, y, z);
}

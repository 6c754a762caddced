// What sums and extremes have in common: texels become values, values are combined, and the result
// becomes a pixel. For an extreme, `median/keys.cl` comes first.

#include "stencil/site.cl"

#define WINDOW_ALONG(axis) ((axis) == 0 ? WINDOW_X : (axis) == 1 ? WINDOW_Y : WINDOW_Z)
#define LEAD_ALONG(axis) ((axis) == 0 ? LEAD_X : (axis) == 1 ? LEAD_Y : LEAD_Z)

#if IS_EXTREME
// The least value wins: that of a NaN always, and that of an ignored key only if there is no other.
typedef uint Value;
#define NO_VALUE 0xFFFFFFFFu
#define TURNED (IS_MAXIMUM ? KEY_MASK : 0)

INLINE Value value_of_word(const PRIVATE Site* site, uint key) {
  return is_ignored_key(site, key) ? NO_VALUE : is_nan_key(key) ? 0 : key ^ TURNED;
}

INLINE Value value_of(const PRIVATE Site* site, Channel channel) {
  const uint key = keys_of_samples(bits_of_channel(channel, KEY_TYPE));
  return value_of_word(
      site, COPIES_BITS && KEY_TYPE <= UINT16 && KEY_TYPE != INT8 ? key : key & KEY_MASK);
}

INLINE Channel channel_of(const PRIVATE Site* site, Value value) {
  uint key = value ^ TURNED;
  if (SPREADS_NANS && value == 0) key = (uint)NAN_RESULT;
  if (IGNORES && value == NO_VALUE) key = (uint)site->arguments->empty_result;
  return channel_in_word(samples_of_keys(key), 0, KEY_TYPE);
}

INLINE Value value_of_bits(uint bits) { return bits; }
INLINE uint bits_in(Value value) { return value; }
INLINE Value combined(Value a, Value b) { return min(a, b); }
INLINE Value with_tap(Value result, float weight, Value value) {
  return weight != 0 ? min(result, value) : result;
}
#else
typedef float Value;
#define NO_VALUE 0.0f

INLINE Value value_of_word(const PRIVATE Site* site, uint bits) { return as_float(bits); }
INLINE Value value_of(const PRIVATE Site* site, Channel channel) { return channel; }
INLINE Channel channel_of(const PRIVATE Site* site, Value value) { return value; }
INLINE Value value_of_bits(uint bits) { return as_float(bits); }
INLINE uint bits_in(Value value) { return as_uint(value); }
INLINE Value combined(Value a, Value b) { return a + b; }
INLINE Value with_tap(Value result, float weight, Value value) {
  return !HAS_ZEROS || weight != 0 ? fma(weight, value, result) : result;
}
#endif

// From what was combined over a flat window to its result.
INLINE Value flat_result(Value value) {
#if IS_EXTREME
  return value;
#else
  return value * (1.0f / ((float)WINDOW_X * WINDOW_Y * WINDOW_Z));
#endif
}

// Of tap `k` along an axis of a mean, before the weights are scaled to a sum of 1.
INLINE float weight_of(const PRIVATE Site* site, int axis, int k) {
#if IS_MEAN
  const Pixel distance = {{(float)(k - WINDOW_ALONG(axis) / 2)}};
  return weigh_distance(&site->image, distance, 0, 0, 0).channel[axis];
#else
  return 1;
#endif
}

// The weight of a texel that has its own, with x innermost.
#define LISTED_WEIGHT(call, index) \
  READ(float, (call)->table + (call)->arguments->weights_at + 4 * (index))

// The values of the texel at a position of the target.
INLINE void load_values(const PRIVATE Site* site, PRIVATE Value* values, int x, int y, int z) {
  int at[3] = {x, y, z};
  const bool is_fill = find_texel(site, at);
  const Pixel texel = read_texel(&site->image, at[0], at[1], at[2]);
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    values[l] =
        is_fill ? value_of_word(site, site->fill.channel[l]) : value_of(site, texel.channel[l]);
  }
}

// What the ops make of a result, whose channels lie `stride` apart.
INLINE Pixel pixel_of(const PRIVATE Site* site, const PRIVATE Value* results, int stride, int x,
                      int y, int z) {
  Pixel pixel = {{0}};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) pixel.channel[l] =
      channel_of(site, results[l * stride]);
  return apply_ops(&site->image, pixel, x, y, z);
}

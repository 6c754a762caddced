// Blends a block of TAPS x TAPS 8-bit texels. Integer weights let a dot product take two taps at
// once.

#include "common/byte_pairs.cl"

typedef struct {
  int column, row;
  Offset offset;
  // Two weights each. Linear: of the upper and the lower row. Cubic: of any row's two halves.
  uint pair[2];
  // Cubic: the weight of each row.
  float down[TAPS];
  float fill;
} Taps;

// An integer weight of 1. A cubic's weights have a sign.
#define UNIT (TAPS == 2 ? 32768.0f : 16384.0f)
// The last bit of this float is worth 1 / UNIT, so integer sums on top of it need no conversion.
#define PEDESTAL (TAPS == 2 ? 256.0f : 640.0f)

// Running sums are rounded, not single weights, so that those of an inner block add up to 1.
INLINE Taps block_taps(const PRIVATE Image* image, int column, int row, const PRIVATE float* across,
                       const PRIVATE float* down) {
  Taps taps = {column, row, column * image->source[0].x + row * image->source[0].y, {0, 0}, {0}, 0};
  UNROLL for (int k = 0; k < TAPS; ++k) taps.down[k] = down[k];
  float sum = 0, rounded = MAGIC, sum_down = TAPS == 2 ? 1 : 0;
  UNROLL for (int k = 0; k < 4; ++k) {
    const uint before = as_uint(rounded);
    sum = fma(across[k % TAPS], TAPS == 2 ? taps.down[k / 2] : 1.0f, sum);
    rounded = fma(sum, UNIT, MAGIC);
    const uint weight = as_uint(rounded) - before;
    taps.pair[k / 2] += k % 2 == 1 ? weight << 16 : TAPS == 2 ? weight : weight & 0xFFFF;
    if (TAPS == 4) sum_down += taps.down[k % TAPS];
  }
  taps.fill = fma((MAGIC - rounded) * (1 / UNIT), sum_down, 1.0f);
  return taps;
}

INLINE Offset last_row_offset(SourcePlane plane, const PRIVATE Taps* taps) {
  return taps->offset + (TAPS - 1) * plane.y;
}

#if TAPS == 2
INLINE float blend_channel(const PRIVATE Taps* taps, const PRIVATE BytePairs* rows, int l) {
  uint sum = as_uint(PEDESTAL);
  UNROLL for (int j = 0; j < 2; ++j) {
    const uint bytes = rows[j].word[0][l / 2];
    sum = l % 2 == 0 ? dot_low_bytes(taps->pair[j], bytes, sum)
                     : dot_high_bytes(taps->pair[j], bytes, sum);
  }
  return as_float(sum) - PEDESTAL;
}
#else
INLINE float blend_channel(const PRIVATE Taps* taps, const PRIVATE BytePairs* rows, int l) {
  float value = 0;
  UNROLL for (int j = 0; j < 4; ++j) {
    int sum = (int)as_uint(PEDESTAL);
    UNROLL for (int p = 0; p < 2; ++p) {
      const uint bytes = rows[j].word[p][l / 2];
      sum = l % 2 == 0 ? signed_dot_low_bytes(taps->pair[p], bytes, sum)
                       : signed_dot_high_bytes(taps->pair[p], bytes, sum);
    }
    value = fma(taps->down[j], as_float((uint)sum) - PEDESTAL, value);
  }
  return value;
}
#endif

INLINE float with_fill(const PRIVATE Image* image, const PRIVATE Taps* taps, float value, int l) {
#if HAS_FILL
  return fma(taps->fill, fill_of(image).channel[l], value);
#else
  return value;
#endif
}

INLINE Pixel blend_block(const PRIVATE Image* image, const PRIVATE Taps* taps,
                         const PRIVATE BytePairs* rows) {
  Pixel result = {{0}};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    result.channel[l] = with_fill(image, taps, blend_channel(taps, rows, l), l);
  }
  return result;
}

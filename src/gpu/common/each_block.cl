// Reads the block of each result from an 8-bit source. A file that ends by including it gives
// `find_taps` for `common/byte_blocks.cl`.

#define APPLIES_ALL_TAPS
INLINE void apply_all_taps(const PRIVATE Call* call, const PRIVATE Image* image,
                           const PRIVATE Taps* taps, PRIVATE Pixel* results) {
  const SourcePlane plane = image->source[0];
  Offset lowest = taps[0].offset, highest = lowest;
  UNROLL for (int i = 1; i < ITEMS; ++i) {
    lowest = min(lowest, taps[i].offset);
    highest = max(highest, taps[i].offset);
  }
  BytePairs rows[ITEMS][TAPS];
  if (may_load_words(plane, lowest, highest)) {
    UNROLL for (int k = 0; k < ITEMS * TAPS; ++k) {
      rows[k / TAPS][k % TAPS] = load_pairs_by_words(plane, taps[k / TAPS].offset, k % TAPS);
    }
  } else {
    UNROLL for (int k = 0; k < ITEMS * TAPS; ++k) {
      rows[k / TAPS][k % TAPS] = load_pairs_by_bytes(plane, taps[k / TAPS].offset, k % TAPS);
    }
  }
  UNROLL for (int i = 0; i < ITEMS; ++i) results[i] = blend_block(image, &taps[i], rows[i]);
}

#include "common/each_pixel.cl"

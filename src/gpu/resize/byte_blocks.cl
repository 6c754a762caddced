// Reads the four taps of a linear resize of bytes as one block. It takes the place of
// `resize/texels.cl`.

#include "common/byte_blocks.cl"

// Returns the first of two texels. Where the taps are one texel, that may be the second.
INLINE int pair_of_taps(const PRIVATE Image* image, const PRIVATE ResizeTaps* taps, int axis,
                        PRIVATE float* weights) {
  const int first = tap_index(taps, axis, 0);
  const int start = min(first, image->geometry.source_size[axis] - 2);
  weights[1] = tap_index(taps, axis, 1) > first ? as_float(tap_weight(taps, axis, 1))
                                                : (float)(first - start);
  weights[0] = 1 - weights[1];
  return start;
}

INLINE Taps find_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y, int z) {
  const ResizeTaps taps = find_resize_taps(call, image, x, y, z);
  float across[2], down[2];
  const int column = pair_of_taps(image, &taps, 0, across);
  const int row = pair_of_taps(image, &taps, 1, down);
  return block_taps(image, column, row, across, down);
}

#include "common/each_block.cl"

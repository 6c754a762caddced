// The linear or cubic taps of a lookup on 8-bit texels.

#include "common/byte_blocks.cl"
#include "gather/folding.cl"

INLINE Taps find_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y, int z) {
  const Words position = coordinates_of(call, image, x, y, z);
  const PRIVATE int* size = image->geometry.source_size;
  float across[TAPS], down[TAPS];
  const int column = fold_axis(image, across, as_float(position.word[0]), size[0]);
  const int row = fold_axis(image, down, as_float(position.word[1]), size[1]);
  return block_taps(image, column, row, across, down);
}

// Any pass to YUV, one block at a time.

#include "blocks/one_block.cl"

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, 0);
  const Place p = place_of(call, 0);
  if (is_in_target(&image, p.x * BLOCK_WIDTH, p.y * BLOCK_HEIGHT, 0))
    write_block(call, &image, p.x, p.y);
}

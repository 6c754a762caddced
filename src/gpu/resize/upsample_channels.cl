// For channels that lie side by side. A piece is PIECE bytes of one pixel of a target row, so a
// warp's stores have no gaps, and is written to all the rows that repeat that one.

#define ROW_REPEATS (TARGET_RANK > 1 ? FACTOR : 1)
#define PLANE_REPEATS (TARGET_RANK > 2 ? FACTOR : 1)

INLINE void run(const PRIVATE Call* call) {
  UNIFORM Arguments* a = call->arguments;
  const int first = call->tile[0] * (ITEMS * THREADS) + call->thread_index;
  const uint parts = (uint)a->parts, width = (uint)a->geometry.target_size[0];
  const uint height = (uint)a->geometry.source_size[1];
  const uint depth = TARGET_RANK > 2 ? (uint)a->geometry.source_size[2] : 1;

  Words pieces[ITEMS];
  TargetPlane targets[ITEMS];
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    const uint index = (uint)min(first + i * THREADS, a->pieces - 1);
    const uint pixel = index / parts, row = pixel / width, plane = row / height;
    const uint slice = plane / depth;
    const int byte = (int)(index - pixel * parts) * PIECE;
    const int x = (int)(pixel - row * width), y = (int)(row - plane * height);
    const int z = (int)(plane - slice * depth);

    Image image;
    open_image(&image, call, call->image, 4 * (int)slice);
    const GLOBAL uchar* texel = texel_address(image.source[0], x / FACTOR, y, z) + byte;
    if (PIECE < 4) pieces[i].word[0] = load_source_bits(texel, PIECE);
    if (PIECE >= 4) load_source_words(pieces[i].word, texel, PIECE / 4, PIECE);
    targets[i] = image.target;
    targets[i].data = pixel_address(image.target, x, y * ROW_REPEATS, z * PLANE_REPEATS) + byte;
  }
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    if (first + i * THREADS >= a->pieces) return;
    for (int z = 0; z < PLANE_REPEATS; ++z) {
      UNROLL for (int y = 0; y < ROW_REPEATS; ++y) {
        GLOBAL uchar* pixel = pixel_address(targets[i], 0, y, z);
        if (PIECE < 4) store_bits(pixel, pieces[i].word[0], PIECE);
        if (PIECE >= 4) store_words(pixel, pieces[i].word, PIECE / 4, PIECE);
      }
    }
  }
}

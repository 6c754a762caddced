// Which pixels a thread takes: ITEMS of them, a tile's worth of threads apart.

// A SHAPE_ macro is a number for the usual shape of a tile, and an argument for a small target.

typedef struct {
  int x, y, z;
} Place;

INLINE int tile_width_of(const PRIVATE Call* call) { return SHAPE_TILE_WIDTH; }

// Neighbouring threads take neighbouring channels first, where those lie side by side.
INLINE int channel_plane_of_thread(const PRIVATE Call* call) {
  return HAS_CHANNEL_PLANES
             ? call->channel_plane + (call->thread_index & ((1 << SHAPE_CHANNEL_PLANE_BITS) - 1))
             : 0;
}

INLINE Place place_of(const PRIVATE Call* call, int item) {
  const int along_x =
      HAS_CHANNEL_PLANES ? call->thread_index >> SHAPE_CHANNEL_PLANE_BITS : call->thread_index;
  const int along_y = along_x >> SHAPE_X_BITS;
  Place place;
  place.x = call->tile[0] * SHAPE_TILE_WIDTH + (along_x & ((1 << SHAPE_X_BITS) - 1)) +
            item * SHAPE_ITEM_X;
  place.y = call->tile[1] * SHAPE_TILE_HEIGHT + (along_y & ((1 << SHAPE_Y_BITS) - 1)) +
            item * SHAPE_ITEM_Y;
  place.z = TARGET_RANK == 3 ? call->tile[2] * SHAPE_TILE_DEPTH + (along_y >> SHAPE_Y_BITS) : 0;
  return place;
}

// Taps from a table. It starts with two words for each geometry and axis: where that axis's entries
// start, and how long each is. An entry is the first texel, the count, and the weights.

typedef struct {
  const GLOBAL uint* entry[3];
} ResizeTaps;

INLINE ResizeTaps find_resize_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x,
                                   int y, int z) {
  const GLOBAL uint* table = (const GLOBAL uint*)call->table;
  const GLOBAL uint* axes = table + (GEOMETRY_BY_IMAGE ? 6 * (int64)image->index : 0);
  const int result[3] = {x, y, z};
  ResizeTaps taps = {{table, table, table}};
  UNROLL for (int axis = 0; axis < SOURCE_RANK; ++axis) {
    taps.entry[axis] +=
        READ(uint, axes + 2 * axis) + result[axis] * READ(uint, axes + 2 * axis + 1);
  }
  return taps;
}

INLINE int tap_count(const PRIVATE ResizeTaps* taps, int axis) {
  return axis >= SOURCE_RANK ? 1 : TAPS > 0 ? TAPS : (int)READ(uint, taps->entry[axis] + 1);
}

// Taps past an entry's count have no weight, and read its last texel again.
INLINE int tap_index(const PRIVATE ResizeTaps* taps, int axis, int k) {
  if (axis >= SOURCE_RANK) return 0;
  const int first = (int)READ(uint, taps->entry[axis]);
  return first + (TAPS > 0 && k > 0 ? min(k, (int)READ(uint, taps->entry[axis] + 1) - 1) : k);
}

INLINE uint tap_weight(const PRIVATE ResizeTaps* taps, int axis, int k) {
  return READ(uint, taps->entry[axis] + 2 + k);
}

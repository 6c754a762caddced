// Taps that each thread computes from the sizes.

#include "resize/footprints.cl"

typedef struct {
  Footprint axis[3];
} ResizeTaps;

INLINE ResizeTaps find_resize_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x,
                                   int y, int z) {
  const int result[3] = {x, y, z};
  ResizeTaps taps;
  UNROLL for (int axis = 0; axis < SOURCE_RANK; ++axis) {
    taps.axis[axis] = footprint_of(call, stretch_of(image, axis), result[axis]);
  }
  return taps;
}

INLINE int tap_count(const PRIVATE ResizeTaps* taps, int axis) {
  return axis >= SOURCE_RANK ? 1
         : TAPS > 0          ? TAPS
                             : taps->axis[axis].last - taps->axis[axis].first + 1;
}

INLINE int tap_index(const PRIVATE ResizeTaps* taps, int axis, int k) {
  if (axis >= SOURCE_RANK) return 0;
  return TAPS == 2 && k == 1 ? taps->axis[axis].last : taps->axis[axis].first + k;
}

INLINE uint tap_weight(const PRIVATE ResizeTaps* taps, int axis, int k) {
  const PRIVATE Footprint* footprint = &taps->axis[axis];
  if (TAPS != 2) return weight_of_texel(footprint, footprint->first + k);
  const float later = share_of_last(footprint);
  return as_uint(k == 1 ? later : 1 - later);
}

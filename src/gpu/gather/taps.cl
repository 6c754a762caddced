// TAPS taps on each axis around computed coordinates. Every index is within the source, so all
// taps are read, and what the border or a bad coordinate replaces is chosen afterwards.

#include "gather/coordinates.cl"

typedef struct {
  int index[3][TAPS];
  float weight[3][TAPS];
  // Bit 4 * axis + k is set where tap k takes the fill.
  uint outside;
  bool is_fill;
  int layer;
  Words coordinates;
} Taps;

INLINE int taps_on(int axis) { return axis < SOURCE_RANK ? TAPS : 1; }

// All that does not depend on the position.
INLINE Taps start_taps(const PRIVATE Call* call, Words coordinates) {
  Taps taps = {{{0}}, {{1}, {1}, {1}}, 0, false, 0, coordinates};
#if LAYERED
  const uint layer = coordinates.word[SOURCE_RANK];
  taps.is_fill = layer >= (uint)call->arguments->layer_count;
  taps.layer = taps.is_fill ? 0 : (int)layer;
#endif
  return taps;
}

INLINE Taps taps_at(const PRIVATE Call* call, const PRIVATE Image* image, Words coordinates) {
  Taps taps = start_taps(call, coordinates);
  UNROLL for (int axis = 0; axis < SOURCE_RANK; ++axis) {
    const int n = image->geometry.source_size[axis];
#if INTEGER_COORDINATES
    const int first = (int)coordinates.word[axis];
#else
    const float position = as_float(coordinates.word[axis]);
    const int first = find_weights(image, taps.weight[axis], position, n);
    taps.is_fill |= !is_finite(position);
#endif
    if (WRAPS && axis == 0) {
      UNROLL for (int k = 0; k < TAPS; ++k) taps.index[0][k] = (int)phase_of(first + k, (uint)n);
      continue;
    }
    if (BORDER_IS_CONSTANT) taps.is_fill |= first >= n || first <= -TAPS;
    UNROLL for (int k = 0; k < TAPS; ++k) {
      taps.index[axis][k] = border_index(first + k, n);
      // A tap with no weight keeps its texel, so a NaN fill stays off the last row and column.
      if (TAPS > 1 && BORDER_IS_CONSTANT && (uint)(first + k) >= (uint)n &&
          taps.weight[axis][k] != 0) {
        taps.outside |= 1u << (4 * axis + k);
      }
    }
  }
  return taps;
}

INLINE Taps find_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y, int z) {
  return taps_at(call, image, coordinates_of(call, image, x, y, z));
}

INLINE Offset last_row_offset(SourcePlane plane, const PRIVATE Taps* taps) {
  return taps->index[0][0] * plane.x + taps->index[1][taps_on(1) - 1] * plane.y +
         taps->index[2][taps_on(2) - 1] * plane.z;
}

INLINE Pixel read_tap(const PRIVATE Image* image, const PRIVATE Taps* taps, int i, int j, int k) {
  const int x = taps->index[0][i], y = taps->index[1][j], z = taps->index[2][k];
  const Pixel texel = decode(image, load_texel(image, x, y, z, taps->layer), x, y, z);
  return either((taps->outside & (1u << i | 16u << j | 256u << k)) != 0, fill_of(image), texel);
}

// A hasty blend multiplies by weights of 0 too, so it is right unless it gives NaN.

#if TAPS == 1

INLINE Pixel blend_taps(const PRIVATE Image* image, const PRIVATE Taps* taps, bool is_hasty) {
  return read_tap(image, taps, 0, 0, 0);
}

#elif defined(IGNORE_PARAMETER)

INLINE bool is_nearest_tap(const PRIVATE Taps* taps, int axis, int k) {
  return axis >= SOURCE_RANK || (taps->weight[axis][1] >= 0.5f) == (k == 1);
}

INLINE Pixel blend_taps(const PRIVATE Image* image, const PRIVATE Taps* taps, bool is_hasty) {
  const float ignored = as_float(image->parameters[IGNORE_PARAMETER]);
  Pixel sum = {{0}}, total = {{0}};
  bool is_hole[4] = {false};
  UNROLL for (int tap = 0; tap < 1 << SOURCE_RANK; ++tap) {
    const int i = tap & 1, j = tap >> 1 & 1, k = tap >> 2;
    const Pixel texel = read_tap(image, taps, i, j, k);
    const float weight = taps->weight[0][i] * taps->weight[1][j] * taps->weight[2][k];
    const bool is_nearest =
        is_nearest_tap(taps, 0, i) && is_nearest_tap(taps, 1, j) && is_nearest_tap(taps, 2, k);
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
      const float value = texel.channel[l];
      const bool is_ignored = value == ignored || (value != value && ignored != ignored);
      is_hole[l] |= is_ignored && is_nearest;
      sum.channel[l] = is_ignored ? sum.channel[l] : plus_weighted(sum.channel[l], weight, value);
      total.channel[l] += is_ignored ? 0.0f : weight;
    }
  }
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    sum.channel[l] = is_hole[l] ? ignored : sum.channel[l] / total.channel[l];
  }
  return sum;
}

#else

INLINE Pixel add_weighted(Pixel sum, const PRIVATE Taps* taps, int axis, int k, Pixel pixel,
                          bool is_hasty) {
  if (axis >= SOURCE_RANK) return pixel;
  const float weight = taps->weight[axis][k];
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    const float value = is_hasty ? pixel.channel[l] : counted(weight, pixel.channel[l]);
    sum.channel[l] = k == 0 ? weight * value : fma(weight, value, sum.channel[l]);
  }
  return sum;
}

// The 64 taps of a cubic in a volume take too long to compile in one piece.
#if TAPS == 4 && SOURCE_RANK == 3
#define EACH_PLANE DO_NOT_UNROLL
#else
#define EACH_PLANE UNROLL
#endif

INLINE Pixel blend_taps(const PRIVATE Image* image, const PRIVATE Taps* taps, bool is_hasty) {
  Pixel volume = {{0}};
  EACH_PLANE for (int k = 0; k < taps_on(2); ++k) {
    Pixel plane = {{0}};
    UNROLL for (int j = 0; j < taps_on(1); ++j) {
      Pixel row = {{0}};
      UNROLL for (int i = 0; i < TAPS; ++i) {
        row = add_weighted(row, taps, 0, i, read_tap(image, taps, i, j, k), is_hasty);
      }
      plane = add_weighted(plane, taps, 1, j, row, is_hasty);
    }
    volume = add_weighted(volume, taps, 2, k, plane, is_hasty);
  }
  return volume;
}

#endif

INLINE Pixel apply_taps(const PRIVATE Image* image, const PRIVATE Taps* taps) {
  return either(taps->is_fill, fill_of(image), blend_taps(image, taps, false));
}

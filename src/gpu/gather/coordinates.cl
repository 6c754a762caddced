// Where a result of a gather reads.

#include "common/borders.cl"
#include "common/cubic.cl"

#if INTEGER_COORDINATES && BORDER_IS_PERIODIC && (POINT_TYPE == UINT32 || POINT_TYPE >= INT64)
#define FOLDS_POINTS
// An integer too wide for an int, as the index that has the same texel under the border.
INLINE uint load_folded(const GLOBAL uchar* address, int n) {
  const uint period = border_period(n);
  const uint64 bits = POINT_TYPE == UINT32 ? READ(uint, address) : READ(uint64, address);
  const bool is_negative = POINT_TYPE == INT64 && (int64)bits < 0;
  const uint rest = (uint)((is_negative ? ~bits : bits) % period);
  return (uint)index_of_phase(is_negative ? period - 1 - rest : rest, n);
}
#endif

// The bits of one coordinate for each axis of the source, and then of the layer.
INLINE Words coordinates_of(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y,
                            int z) {
  Words listed = {{0}};
#if POINT_CHANNELS
  const Surface points = call->arguments->points;
  const GLOBAL uchar* point = listed_at(call->points, points, image->index, x, y, z);
  // Texels cannot be asked for until their point has come, so a later tile's is asked for now.
  const int ahead = 4 << 20;
  if (point - call->points < points.end - ahead) prefetch_line(point + ahead);
  UNROLL for (int l = 0; l < POINT_CHANNELS; ++l) {
    const GLOBAL uchar* entry = point + l * (Offset)points.channel;
    listed.word[l] = load_listed(entry, POINT_TYPE);
#ifdef FOLDS_POINTS
    if (listed.word[l] - 0x7FFFFFFFu < 2) {
      listed.word[l] = load_folded(entry, image->geometry.source_size[l]);
    }
#endif
  }
#endif
#ifdef LAYER_TYPE
  listed.word[POINT_CHANNELS] = load_listed(
      listed_at(call->layers, call->arguments->layers, image->index, x, y, z), LAYER_TYPE);
#endif
  return map_position(image, listed, x, y, z);
}

INLINE bool is_finite(float value) { return fabs(value) <= as_float(0x7F7FFFFFu); }

// A whole float, less `back`, as an index with the same texel under the border.
INLINE int index_of_whole(float whole, int back, int n) {
  const float limit = 1610612736.0f;
  if (!BORDER_IS_PERIODIC || !(fabs(whole) > limit)) {
    return (int)fmin(fmax(whole, -limit), limit) - back;
  }
  const uint period = border_period(n);
  uint phase = ((as_uint(whole) & 0x7FFFFF) | 0x800000) % period;
  DO_NOT_UNROLL for (int e = (int)(as_uint(whole) >> 23 & 0xFF); e > 150; --e) {
    phase = 2 * phase % period;
  }
  // One period is taken off a large phase, so that the taps after it stay within an int.
  const int index = (int)(phase > period / 2 ? phase - period : phase);
  return (whole < 0 ? -index : index) - back;
}

// The weights of TAPS taps around a coordinate that is `t` past a texel.
INLINE void weigh_taps(const PRIVATE Image* image, PRIVATE float* weights, float whole, float t) {
#if TAPS == 2
  weights[0] = 1 - t;
  weights[1] = t;
#elif TAPS == 4 && !defined(CUBIC_A_PARAMETER)
  const float s = 1 - t;
  weights[0] = outer_spline(s);
  weights[1] = inner_spline(t);
  weights[2] = inner_spline(s);
  weights[3] = outer_spline(t);
#elif TAPS == 4
  const float a = as_float(image->parameters[CUBIC_A_PARAMETER]);
  const float s = 1 - t;
  weights[0] = outer_cubic(a, t, s);
  weights[1] = inner_cubic(a, t, s);
  weights[2] = inner_cubic(a, s, t);
  weights[3] = outer_cubic(a, s, t);
#endif
#ifdef TIES_TO_EVEN
  // The later tap counts as the nearest if it has half of the weight.
  if (t == 0.5f && floor(whole * 0.5f) * 2.0f == whole) weights[1] = 0.49999997f;
#endif
}

// The first of TAPS taps around a coordinate, and their weights.
INLINE int find_weights(const PRIVATE Image* image, PRIVATE float* weights, float position, int n) {
  const float whole = floor(position);
  const float t = position - whole;
  weigh_taps(image, weights, whole, t);
  return index_of_whole(whole, TAPS > 1 ? TAPS / 2 - 1 : t >= 0.5f ? -1 : 0, n);
}

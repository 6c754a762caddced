// Folds the border into the weights of one block of texels that lies within the source.

#include "gather/coordinates.cl"

// The first of TAPS neighbours that hold all taps of an axis, and the weight of each.
INLINE int fold_axis(const PRIVATE Image* image, PRIVATE float* weights, float position, int n) {
  const int first = find_weights(image, weights, position, n);
  if ((uint)first <= (uint)(n - TAPS) && is_finite(position)) return first;
  int index[TAPS], start = n - TAPS;
  float kept[TAPS];
  UNROLL for (int k = 0; k < TAPS; ++k) {
    index[k] = border_index(first + k, n);
    start = min(start, index[k]);
    const bool is_fill = BORDER_IS_CONSTANT && index[k] != first + k;
    kept[k] = is_fill || !is_finite(position) ? 0.0f : weights[k];
  }
  UNROLL for (int j = 0; j < TAPS; ++j) {
    weights[j] = 0;
    UNROLL for (int k = 0; k < TAPS; ++k) weights[j] += index[k] == start + j ? kept[k] : 0.0f;
  }
  return start;
}

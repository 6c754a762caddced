// A mean or an extreme of a long window along axis ALONG. A workgroup takes a segment of LINES
// lines through shared memory. A thread takes STRETCH results of one channel; that is odd, which
// keeps neighbours in different banks. `call->tile` counts along x, y and z.

#include "stencil/values.cl"

#define ACROSS (ALONG == 0 ? 1 : 0)
#define TAPS WINDOW_ALONG(ALONG)
#define SEGMENT (STRETCHES * STRETCH)
#define READ_LENGTH (SEGMENT + TAPS - 1)

// Item `index` of LINES lines of `length`, with x innermost: its place in shared memory.
INLINE int place_in_lines(const PRIVATE Call* call, PRIVATE int* at, uint index, uint length) {
  const int line = (int)(ALONG == 0 ? index / length : index % LINES);
  const int along = (int)(ALONG == 0 ? index % length : index / LINES);
  at[ALONG] = call->tile[ALONG] * SEGMENT + along;
  at[ACROSS] = call->tile[ACROSS] * LINES + line;
  at[3 - ALONG - ACROSS] = call->tile[3 - ALONG - ACROSS];
  return line * PITCH + along;
}

// All of a thread's windows hold the middle.
INLINE void reduce_flat(PRIVATE Value* results, const SHARED Value* values) {
  Value middle = values[STRETCH - 1];
  UNROLL_FOUR_TIMES for (int j = STRETCH; j < TAPS; ++j) middle = combined(middle, values[j]);
  results[STRETCH - 1] = middle;
  UNROLL for (int i = STRETCH - 2; i >= 0; --i) results[i] = combined(values[i], results[i + 1]);
  Value tail = NO_VALUE;
  UNROLL for (int i = 0; i < STRETCH; ++i) {
    if (i > 0) tail = combined(tail, values[TAPS - 1 + i]);
    results[i] = flat_result(combined(results[i], tail));
  }
}

// The values under the present tap go round in registers.
INLINE void reduce_weighted(PRIVATE Value* results, const SHARED Value* values,
                            const SHARED float* weights) {
#if IS_MEAN
  Value ring[STRETCH];
  float total = 0;
  UNROLL for (int i = 0; i < STRETCH; ++i) ring[i] = values[i], results[i] = 0;
  DO_NOT_UNROLL for (int first = 0; first < TAPS; first += STRETCH) {
    UNROLL for (int k = 0; k < STRETCH; ++k) {
      if (k >= TAPS % STRETCH && first + STRETCH > TAPS) continue;
      const float weight = weights[first + k];
      UNROLL for (int i = 0; i < STRETCH; ++i) results[i] =
          with_tap(results[i], weight, ring[(i + k) % STRETCH]);
      ring[k] = values[first + k + STRETCH];
      total += weight;
    }
  }
  const float scale = 1 / total;
  UNROLL for (int i = 0; i < STRETCH; ++i) results[i] *= scale;
#endif
}

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  SHARED Value* lines = (SHARED Value*)call->shared;
  SHARED float* weights = (SHARED float*)(lines + TAP_CHANNELS * LINES * PITCH);
  for (int k = call->thread_index; !IS_FLAT && k < TAPS; k += THREADS)
    weights[k] = weight_of(&site, ALONG, k);

  // Loads come in fours, so that they are in flight together.
  DO_NOT_UNROLL for (uint first = (uint)call->thread_index; first < LINES * READ_LENGTH;
                     first += 4 * THREADS) {
    Value values[4][TAP_CHANNELS];
    int places[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      int at[3];
      places[i] = place_in_lines(
          call, at, min(first + i * THREADS, (uint)(LINES * READ_LENGTH - 1)), READ_LENGTH);
      load_values(&site, values[i], at[0] - LEAD_X, at[1] - LEAD_Y, at[2] - LEAD_Z);
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      if (first + i * THREADS >= LINES * READ_LENGTH) continue;
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) lines[l * LINES * PITCH + places[i]] =
          values[i][l];
    }
  }
  workgroup_barrier();

  const bool has_stretch = call->thread_index < TAP_CHANNELS * LINES * STRETCHES;
  SHARED Value* own =
      lines + call->thread_index / STRETCHES * PITCH + call->thread_index % STRETCHES * STRETCH;
  Value results[STRETCH];
  if (has_stretch && IS_FLAT) reduce_flat(results, own);
  if (has_stretch && !IS_FLAT) reduce_weighted(results, own, weights);
  workgroup_barrier();
  if (has_stretch) {
    UNROLL for (int i = 0; i < STRETCH; ++i) own[i] = results[i];
  }
  workgroup_barrier();

  DO_NOT_UNROLL for (uint index = (uint)call->thread_index; index < LINES * SEGMENT;
                     index += THREADS) {
    int at[3];
    const int place = place_in_lines(call, at, index, SEGMENT);
    if (!is_in_target(&site.image, at[0], at[1], at[2])) continue;
    Value values[TAP_CHANNELS];
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) values[l] = lines[l * LINES * PITCH + place];
    store_pixel(&site.image, pixel_of(&site, values, 1, at[0], at[1], at[2]), at[0], at[1], at[2]);
  }
}

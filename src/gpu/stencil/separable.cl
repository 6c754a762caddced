// A mean or an extreme of a short window: down on the way to shared memory, and then along x.

#include "stencil/staging.cl"

#define DOWN_WEIGHTS (DOWN_TAPS / 2 + 1)
#define ALONG_WEIGHTS (WINDOW_X / 2 + 1)

INLINE void load_weights(PRIVATE float* weights, const SHARED float* unscaled, int count) {
  float total = 0;
  UNROLL for (int k = count - 1; k >= 0; --k) {
    weights[k] = IS_FLAT ? 1 : unscaled[k];
    total = fma(weights[k], k > 0 ? 2.0f : 1.0f, total);
  }
  const float scale = 1 / total;
  UNROLL for (int k = 0; k < count; ++k) weights[k] *= scale;
}

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  SHARED float* unscaled = (SHARED float*)(row_indices(call) + READ_ROWS);
  find_rows(call, &site);
  for (int k = THREADS - 1 - call->thread_index; !IS_FLAT && k < DOWN_WEIGHTS + ALONG_WEIGHTS;
       k += THREADS) {
    unscaled[k] = k < DOWN_WEIGHTS ? weight_of(&site, DOWN, DOWN_TAPS / 2 + k)
                                   : weight_of(&site, 0, WINDOW_X / 2 + k - DOWN_WEIGHTS);
  }
  workgroup_barrier();

  float down_weights[DOWN_WEIGHTS], along_weights[ALONG_WEIGHTS];
  load_weights(down_weights, unscaled, DOWN_WEIGHTS);
  if (is_in_tile(call, &site, 0, 0)) stage_tile(call, &site, 0, down_weights);
  workgroup_barrier();

  load_weights(along_weights, unscaled + DOWN_WEIGHTS, ALONG_WEIGHTS);
  DO_NOT_UNROLL for (uint job = (uint)call->thread_index; job < TILE_HEIGHT * TILE_WIDTH / RUN;
                     job += THREADS) {
    const int column = (int)(job % (TILE_WIDTH / RUN)) * RUN, row = (int)(job / (TILE_WIDTH / RUN));
    if (!is_in_tile(call, &site, column, row)) continue;
    Value results[TAP_CHANNELS * RUN];
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
      Value values[SPAN], tail;
      load_span(call, values, l, row, column);
      UNROLL for (int j = 0; j < RUN + WINDOW_X - 1; ++j) {
        take_value(results + l * RUN, RUN, WINDOW_X, &tail, j, values[FIRST_TAP + j],
                   along_weights);
      }
    }
    UNROLL for (int i = 0; i < (IS_FLAT ? TAP_CHANNELS * RUN : 0); ++i) results[i] =
        flat_result(results[i]);
    finish_run(call, &site, results, column, row);
  }
}

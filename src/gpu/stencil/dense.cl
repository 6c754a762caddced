// A weighted sum, or an extreme of a footprint. The window's layers take turns in shared memory,
// and each thread keeps the results of RESULT_ROWS runs below one another.

#include "stencil/staging.cl"

#if WINDOW_X * WINDOW_Y <= 81
#define EACH_ROW UNROLL
#else
#define EACH_ROW DO_NOT_UNROLL
#endif

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  find_rows(call, &site);
  const int column = (int)((uint)call->thread_index % (TILE_WIDTH / RUN)) * RUN;
  const int top = (int)((uint)call->thread_index / (TILE_WIDTH / RUN)) * RESULT_ROWS;
  const float no_weights[1] = {1};
  Value results[RESULT_ROWS][TAP_CHANNELS * RUN];
  UNROLL for (int row = 0; row < RESULT_ROWS; ++row) {
    UNROLL for (int i = 0; i < TAP_CHANNELS * RUN; ++i) results[row][i] = NO_VALUE;
  }

  DO_NOT_UNROLL for (int layer = 0; layer < WINDOW_Z; ++layer) {
    workgroup_barrier();
    if (is_in_tile(call, &site, 0, 0)) stage_tile(call, &site, layer, no_weights);
    workgroup_barrier();
    EACH_ROW for (int j = 0; j < RESULT_ROWS + WINDOW_Y - 1; ++j) {
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
        Value values[SPAN];
        load_span(call, values, l, top + j, column);
        UNROLL for (int row = 0; row < RESULT_ROWS; ++row) {
          if ((uint)(j - row) >= WINDOW_Y) continue;
          UNROLL for (int k = 0; k < WINDOW_X; ++k) {
            const float weight = LISTED_WEIGHT(call, (layer * WINDOW_Y + j - row) * WINDOW_X + k);
            UNROLL for (int i = 0; i < RUN; ++i) {
              PRIVATE Value* result = &results[row][l * RUN + i];
              *result = with_tap(*result, weight, values[FIRST_TAP + k + i]);
            }
          }
        }
      }
    }
  }
  UNROLL for (int row = 0; row < RESULT_ROWS; ++row) {
    if (is_in_tile(call, &site, column, top + row))
      finish_run(call, &site, results[row], column, top + row);
  }
}

// Fills shared memory with a tile and its halo, on the way reducing it over DOWN_TAPS rows along
// axis DOWN. A thread takes THREAD_ROWS rows of a run of texels, or at the source's edge of a
// single one. `call->tile[1]` counts along DOWN, and `call->tile[2]` along the third axis.

#include "common/runs.cl"
#include "stencil/values.cl"

#define RUN 4
#define OTHER (3 - DOWN)
// The columns before the tile, and those of a row in all.
#define HALO ((LEAD_X + RUN - 1) / RUN * RUN)
#define COLUMNS (HALO + (TILE_WIDTH + WINDOW_X - 1 - LEAD_X + RUN - 1) / RUN * RUN)
#define STAGED_ROWS (ROW_GROUPS * THREAD_ROWS)
#define READ_ROWS (STAGED_ROWS + DOWN_TAPS - 1)
// The values that a run of results spans along x, from the start of a run on.
#define FIRST_TAP (HALO - LEAD_X)
#define SPAN ((FIRST_TAP + WINDOW_X + 2 * RUN - 2) / RUN * RUN)

// Shared memory holds the staged rows of each channel, the index of each row that is read, and
// more.
INLINE SHARED uint4* staged_run(const PRIVATE Call* call, int channel, int row, int column) {
  return call->shared +
         ((channel * STAGED_ROWS + row) * (COLUMNS / RUN) + (int)((uint)column / RUN));
}

INLINE SHARED int* row_indices(const PRIVATE Call* call) {
  return (SHARED int*)staged_run(call, TAP_CHANNELS, 0, 0);
}

// A row that takes the fill has the complement of one that can be read. A barrier must follow.
INLINE void find_rows(const PRIVATE Call* call, const PRIVATE Site* site) {
  const int first = texel_index(site, DOWN, call->tile[1] * TILE_HEIGHT - LEAD_ALONG(DOWN));
  const int length = site->image.geometry.source_size[DOWN];
  for (int j = call->thread_index; j < READ_ROWS; j += THREADS) {
    const int index = border_index(first + j, length);
    row_indices(call)[j] = BORDER_IS_CONSTANT && index != first + j ? ~index : index;
  }
}

// Takes value `j` of a line into `count` neighbouring windows of `taps`. A flat window shares the
// middle that all of them hold. `weights` are those from the centre outwards.
INLINE void take_value(PRIVATE Value* results, int count, int taps, PRIVATE Value* tail, int j,
                       Value value, const PRIVATE float* weights) {
  if (IS_FLAT && taps >= count) {
    if (j < taps)
      results[min(j, count - 1)] = j < count ? value : combined(results[count - 1], value);
    UNROLL for (int i = count - 2; i >= 0; --i) {
      if (j == taps - 1) results[i] = combined(results[i], results[i + 1]);
    }
    if (j < taps) return;
    *tail = j == taps ? value : combined(*tail, value);
    results[j - taps + 1] = combined(results[j - taps + 1], *tail);
    return;
  }
  UNROLL for (int i = 0; i < count; ++i) {
    const int k = j - i;
    if (k < 0 || k >= taps) continue;
    if (IS_FLAT || taps == 1) {
      results[i] = k == 0 ? value : combined(results[i], value);
    } else {
      results[i] =
          with_tap(k == 0 ? NO_VALUE : results[i], weights[max(k, taps - 1 - k) - taps / 2], value);
    }
  }
}

// `count` columns from texel `x`, which is in the source if they are a run. `other` is a texel too.
INLINE void stage_columns(const PRIVATE Call* call, const PRIVATE Site* site, int count, int column,
                          int group, int x, int other, const PRIVATE float* weights) {
  const PRIVATE Image* image = &site->image;
  const PRIVATE int* size = image->geometry.source_size;
  const bool is_outside = (uint)x >= (uint)size[0] || (uint)other >= (uint)size[OTHER];
  if (count == 1) x = border_index(x, size[0]);
  other = OTHER < TARGET_RANK ? border_index(other, size[OTHER]) : 0;
  Value results[RUN][TAP_CHANNELS][THREAD_ROWS], tails[RUN][TAP_CHANNELS];
  UNROLL for (int j = 0; j < THREAD_ROWS + DOWN_TAPS - 1; ++j) {
    const int index = row_indices(call)[group * THREAD_ROWS + j];
    const bool is_fill = BORDER_IS_CONSTANT && (is_outside || index < 0);
    const int row = BORDER_IS_CONSTANT ? max(index, ~index) : index;
    const int y = DOWN == 1 ? row : other, z = DOWN == 1 ? other : row;
    Pixel texels[RUN];
    if (count == 1) {
      texels[0] = load_texel(image, x, y, z, 0);
    } else {
      load_run(image, texels, RUN, x, y, z);
    }
    UNROLL for (int i = 0; i < count; ++i) {
      const Pixel texel = decode(image, texels[i], x + i, y, z);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
        const Value value =
            is_fill ? value_of_word(site, site->fill.channel[l]) : value_of(site, texel.channel[l]);
        take_value(results[i][l], THREAD_ROWS, DOWN_TAPS, &tails[i][l], j, value, weights);
      }
    }
  }
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    UNROLL for (int j = 0; j < THREAD_ROWS; ++j) {
      SHARED uint4* staged = staged_run(call, l, group * THREAD_ROWS + j, column);
      if (count == 1) {
        ((SHARED uint*)staged)[column & (RUN - 1)] = bits_in(results[0][l][j]);
      } else {
        uint4 four;
        four.x = bits_in(results[0][l][j]), four.y = bits_in(results[1][l][j]);
        four.z = bits_in(results[2][l][j]), four.w = bits_in(results[3][l][j]);
        *staged = four;
      }
    }
  }
}

// Layer `layer` of the windows. Columns that no result in the target needs are left as they are.
INLINE void stage_tile(const PRIVATE Call* call, const PRIVATE Site* site, int layer,
                       const PRIVATE float* weights) {
  const PRIVATE Geometry* geometry = &site->image.geometry;
  const int left = call->tile[0] * TILE_WIDTH, first = texel_index(site, 0, left - HALO);
  const int other = texel_index(site, OTHER, call->tile[2] + layer - LEAD_ALONG(OTHER));
  const int needed = FIRST_TAP + min(TILE_WIDTH, geometry->target_size[0] - left) + WINDOW_X - 1;
  // The columns of whole runs.
  int begin = 0, end = 0;
#if LOADS_RUNS
  if ((first & (RUN - 1)) == 0) {
    begin = min(max(-first, 0), COLUMNS);
    end = max(min((geometry->source_size[0] - first) & -RUN, (needed + RUN - 1) & -RUN), begin);
  }
  DO_NOT_UNROLL for (uint job = (uint)call->thread_index; job < ROW_GROUPS * (COLUMNS / RUN);
                     job += THREADS) {
    const int column = (int)(job % (COLUMNS / RUN)) * RUN, group = (int)(job / (COLUMNS / RUN));
    if (column >= begin && column < end)
      stage_columns(call, site, RUN, column, group, first + column, other, weights);
  }
#endif
  const int singles = begin + max(needed - end, 0);
  DO_NOT_UNROLL for (int job = THREADS - 1 - call->thread_index; job < ROW_GROUPS * singles;
                     job += THREADS) {
    const int single = job % singles, column = single < begin ? single : single - begin + end;
    stage_columns(call, site, 1, column, job / singles, first + column, other, weights);
  }
}

// The values that the windows of the run at `column` of the tile span.
INLINE void load_span(const PRIVATE Call* call, PRIVATE Value* values, int channel, int row,
                      int column) {
  UNROLL for (int i = 0; i < SPAN; i += RUN) {
    const uint4 four = staged_run(call, channel, row, column)[i / RUN];
    values[i] = value_of_bits(four.x), values[i + 1] = value_of_bits(four.y);
    values[i + 2] = value_of_bits(four.z), values[i + 3] = value_of_bits(four.w);
  }
}

INLINE bool is_in_tile(const PRIVATE Call* call, const PRIVATE Site* site, int column, int row) {
  const int down = call->tile[1] * TILE_HEIGHT + row;
  return is_in_target(&site->image, call->tile[0] * TILE_WIDTH + column,
                      DOWN == 1 ? down : call->tile[2], DOWN == 1 ? call->tile[2] : down);
}

// `results` has a run for each channel.
INLINE void finish_run(const PRIVATE Call* call, const PRIVATE Site* site,
                       const PRIVATE Value* results, int column, int row) {
  const int x = call->tile[0] * TILE_WIDTH + column, down = call->tile[1] * TILE_HEIGHT + row;
  const int y = DOWN == 1 ? down : call->tile[2], z = DOWN == 1 ? call->tile[2] : down;
  Pixel pixels[RUN];
  UNROLL for (int i = 0; i < RUN; ++i) pixels[i] = pixel_of(site, results + i, RUN, x + i, y, z);
  store_part_of_run(&site->image, pixels, RUN, x, y, z);
}

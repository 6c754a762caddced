// For each target row of a tile, the source's columns are summed into shared memory, in chunks of
// CHUNK samples on wide loads. Then each thread sums along one of those rows, for one pixel.

#include "common/runs.cl"
#include "resize/axes.cl"

INLINE void share_four(SHARED float* out, float a, float b, float c, float d) {
  uint4 four;
  four.x = as_uint(a), four.y = as_uint(b), four.z = as_uint(c), four.w = as_uint(d);
  *(SHARED uint4*)out = four;
}

// The source rows of one target row.
typedef struct {
  Axis axis;
  int result, first, count;
} Rows;

INLINE Rows rows_of(const PRIVATE Call* call, const PRIVATE Image* image, int axis, int position) {
  Rows rows = {open_axis(call, image, axis), result_index(image, axis, position), 0, 1};
  rows.first = first_tap(rows.axis, rows.result);
  rows.count = count_of_taps(rows.axis, rows.result);
  return rows;
}

#if BYTES

// Two rows at a time, with a pair of 16-bit weights.
INLINE void add_rows(PRIVATE int* sums, uint weights, const PRIVATE uint* upper,
                     const PRIVATE uint* lower) {
  UNROLL for (int i = 0; i < CHUNK / 2; ++i) {
    const uint bytes = permute_bytes(upper[i / 2], lower[i / 2], i % 2 == 0 ? 0x5140 : 0x7362);
    sums[2 * i] = signed_dot_low_bytes(weights, bytes, sums[2 * i]);
    sums[2 * i + 1] = signed_dot_high_bytes(weights, bytes, sums[2 * i + 1]);
  }
}

// Up to three bytes before `address` and four after the chunk may be read.
INLINE void load_chunk(PRIVATE uint* words, SourcePlane plane, const GLOBAL uchar* address) {
  if (SOURCE_ALIGNMENT >= 4) {
    load_source_words(words, address, CHUNK / 4, common_alignment(SOURCE_ALIGNMENT, CHUNK));
    return;
  }
  const int skew = (int)(address - plane.buffer) & 3;
  uint whole[CHUNK / 4 + 1];
  load_source_words(whole, address - skew, CHUNK / 4 + 1, 4);
  UNROLL for (int i = 0; i < CHUNK / 4; ++i) {
    words[i] = funnel_shift(whole[i], whole[i + 1], 8 * skew);
  }
}

INLINE bool may_load_chunk(SourcePlane plane, const GLOBAL uchar* address) {
  const int margin = SOURCE_ALIGNMENT >= 4 ? 0 : 4;
  return address - plane.begin >= margin && plane.end - address >= CHUNK + margin;
}

INLINE void sum_chunk(SHARED float* out, const PRIVATE Image* image, Rows rows, Rows planes,
                      int start) {
  const SourcePlane plane = image->source[0];
  const GLOBAL uchar* top = texel_address(plane, 0, rows.first, 0) + start;
  const int last = rows.count - 1;
  const float unit = weight_unit(rows.axis, rows.result);
  if (!may_load_chunk(plane, top) || !may_load_chunk(plane, top + last * plane.y)) {
    const int samples = min(CHUNK, image->geometry.source_size[0] * SOURCE_CHANNELS - start);
    DO_NOT_UNROLL for (int i = 0; i < samples; ++i) {
      int sum = 0;
      DO_NOT_UNROLL for (int k = 0; k <= last; ++k) {
        const short weight = (short)(weight_word(rows.axis, rows.result, k / 2) >> 16 * (k % 2));
        sum += weight * (int)load_source_bits(top + k * plane.y + i, 1);
      }
      out[i] = (float)sum * unit;
    }
    return;
  }

  int sums[CHUNK] = {0};
  const AXIS_MEMORY uint* weights = first_weight(rows.axis, rows.result);
  uint upper[CHUNK / 4], lower[CHUNK / 4];
  if (rows.count % 2 == 1) {
    load_chunk(upper, plane, top + last * plane.y);
    add_rows(sums, READ_AXIS(weights + last / 2 * rows.axis.results), upper, upper);
  }
  UNROLL_TWICE for (int left = rows.count >> 1; left > 0; --left) {
    load_chunk(upper, plane, top);
    load_chunk(lower, plane, top + plane.y);
    add_rows(sums, READ_AXIS(weights), upper, lower);
    top += 2 * plane.y;
    weights += rows.axis.results;
  }
  UNROLL for (int i = 0; i < CHUNK; i += 4) {
    share_four(out + i, (float)sums[i] * unit, (float)sums[i + 1] * unit, (float)sums[i + 2] * unit,
               (float)sums[i + 3] * unit);
  }
}

#else

// `count` is known when compiling.
INLINE void sum_texels(PRIVATE float* sums, const PRIVATE Image* image, Rows rows, Rows planes,
                       int x, int count) {
  UNROLL for (int i = 0; i < count * TAP_CHANNELS; ++i) sums[i] = 0;
  DO_NOT_UNROLL for (int p = 0; p < (SOURCE_RANK == 3 ? planes.count : 1); ++p) {
    const int z = SOURCE_RANK == 3 ? planes.first + p : 0;
    const float share = SOURCE_RANK == 3 ? as_float(weight_word(planes.axis, planes.result, p)) : 1;
    UNROLL_TWICE for (int k = 0; k < rows.count; ++k) {
      const float weight = share * as_float(weight_word(rows.axis, rows.result, k));
      Pixel texels[4];
      if (count == 1) texels[0] = load_texel(image, x, rows.first + k, z, 0);
      if (count > 1) load_run(image, texels, count, x, rows.first + k, z);
      UNROLL for (int i = 0; i < count; ++i) {
        const Pixel texel = decode(image, texels[i], x + i, rows.first + k, z);
        UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
          sums[i * TAP_CHANNELS + l] =
              plus_weighted(sums[i * TAP_CHANNELS + l], weight, texel.channel[l]);
        }
      }
    }
  }
}

INLINE void sum_chunk(SHARED float* out, const PRIVATE Image* image, Rows rows, Rows planes,
                      int start) {
  const int x = start / TAP_CHANNELS;
  const int texels = image->geometry.source_size[0] - x;
  float sums[CHUNK];
  if (texels >= 4) {
    sum_texels(sums, image, rows, planes, x, 4);
    UNROLL for (int i = 0; i < CHUNK; i += 4) {
      share_four(out + i, sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
    }
    return;
  }
  DO_NOT_UNROLL for (int i = 0; i < texels; ++i) {
    sum_texels(sums, image, rows, planes, x + i, 1);
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) out[i * TAP_CHANNELS + l] = sums[l];
  }
}

#endif

// `sums` starts at sample `start` of the source.
INLINE Pixel sum_along_row(const SHARED float* sums, int start, Axis axis, int result) {
  const SHARED float* tap = sums + (first_tap(axis, result) * TAP_CHANNELS - start);
  const int count = count_of_taps(axis, result);
  const AXIS_MEMORY uint* weights = first_weight(axis, result);
  Pixel sum = {{0}};
  UNROLL_FOUR_TIMES for (int k = 0; k < count; ++k) {
    const float weight = as_float(READ_AXIS(weights));
    weights += axis.results;
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
      sum.channel[l] = plus_weighted(sum.channel[l], weight, tap[k * TAP_CHANNELS + l]);
    }
  }
  return sum;
}

INLINE void run(const PRIVATE Call* call) {
  UNIFORM Arguments* a = call->arguments;
  Image image;
  open_image(&image, call, call->image, call->channel_plane);
  compute_axes(call, &image, BYTES);
  const Tile tile = open_tile(call, &image);
  const int z = call->tile[2];
  const bool is_in_image = is_in_target(&image, tile.x, tile.y, z);
  const bool reads = is_in_image && !tile.is_all_padding;
  const Axis across = open_axis(call, &image, 0);
  const int start = (int)((uint)first_tap(across, result_index(&image, 0, tile.x)) * TAP_CHANNELS /
                          CHUNK * CHUNK);
  SHARED float* sums = (SHARED float*)call->shared;

  const int row_threads = THREADS >> a->height_bits;
  const int row = (call->thread_index << a->height_bits) / THREADS;
  if (reads && row < tile.height) {
    const Rows rows = rows_of(call, &image, 1, tile.y + row);
    const Rows planes = SOURCE_RANK == 3 ? rows_of(call, &image, 2, z) : rows;
    const int end = end_of_taps(across, result_index(&image, 0, tile.x + tile.width - 1));
    DO_NOT_UNROLL for (int at = (call->thread_index & (row_threads - 1)) * CHUNK;
                       start + at < end * TAP_CHANNELS; at += row_threads * CHUNK) {
      sum_chunk(sums + row * a->pitch + at, &image, rows, planes, start + at);
    }
  }
  workgroup_barrier();

  const int pixels = is_in_image ? tile.height << a->width_bits : 0;
  DO_NOT_UNROLL for (int at = call->thread_index; at < pixels; at += THREADS) {
    const int column = at & ((1 << a->width_bits) - 1), line = at >> a->width_bits;
    if (column >= tile.width) continue;
    const int x = tile.x + column, y = tile.y + line;
    const Pixel result =
        is_padding(&image, x, y)
            ? padding_of(&image)
            : sum_along_row(sums + line * a->pitch, start, across, result_index(&image, 0, x));
    write_pixel(&image, result, x, y, z);
  }
}

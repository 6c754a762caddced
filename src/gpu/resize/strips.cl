// A thread walks down a strip of the target, in ITEMS columns. It filters each source row once
// along x, with TAPS weights that it keeps, and holds the last TAPS of those sums for the y axis.
//
// The table starts with two words for each geometry: where its columns' and its rows' entries lie.
// A column's entry is its first texel, its last, and its weights. A row's entry is the end of its
// source rows, and the weights of the TAPS before that.

#include "common/pixel_stores.cl"
#include "resize/sums.cl"

// The source rows that are asked for before they are read.
#define AHEAD 3
#define WEIGHT_WORDS (BYTES && !ROUNDS_EACH_AXIS ? TAPS / 2 : TAPS)
#define COLUMN_WORDS ((WEIGHT_WORDS + 5) / 4 * 4)
#define ENTRY_WORDS ((TAPS + 4) / 4 * 4)

typedef struct {
  int first, last;
  uint weights[WEIGHT_WORDS];
} Column;

#if BYTES

#include "common/byte_pairs.cl"

// A column has TAPS texels within the source, and signed weights of 16 bits. Pillow's weights have
// 22 fractional bits: those are their high parts, and their low 8 bits follow.

INLINE bool may_load_strip(SourcePlane plane, const PRIVATE Column* columns, int y) {
  const Offset row = y * plane.y;
  plane.y = 0;
  return may_load_words(plane, row + columns[0].first * plane.x,
                        row + columns[ITEMS - 1].first * plane.x);
}

INLINE int add_pairs(int sum, const PRIVATE uint* weights, BytePairs pairs, int l) {
  UNROLL for (int p = 0; p < TAPS / 2; ++p) {
    sum = l % 2 == 0 ? signed_dot_low_bytes(weights[p], pairs.word[p][l / 2], sum)
                     : signed_dot_high_bytes(weights[p], pairs.word[p][l / 2], sum);
  }
  return sum;
}

INLINE void filter_row(PRIVATE Sums* sums, const PRIVATE Image* image,
                       const PRIVATE Column* columns, int y, bool by_words) {
  const SourcePlane plane = image->source[0];
  BytePairs pairs[ITEMS];
  if (by_words) {
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      pairs[i] = load_pairs_by_words(plane, columns[i].first * plane.x, y);
    }
  } else {
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      pairs[i] = load_pairs_by_bytes(plane, columns[i].first * plane.x, y);
    }
  }
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) {
      int sum = add_pairs(0, columns[i].weights, pairs[i], l);
#if ROUNDS_EACH_AXIS
      sum = add_pairs(256 * sum + EMPTY_SUM, columns[i].weights + TAPS / 2, pairs[i], l);
#endif
      sums[i].channel[l] = finish_sum((Sum)sum);
    }
  }
}

#else

INLINE bool may_load_strip(SourcePlane plane, const PRIVATE Column* columns, int y) {
  return false;
}

// Taps past a column's last have no weight, and read that texel again.
INLINE void filter_row(PRIVATE Sums* sums, const PRIVATE Image* image,
                       const PRIVATE Column* columns, int y, bool by_words) {
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    UNROLL for (int k = 0; k < TAPS; ++k) {
      const Pixel texel = read_texel(image, min(columns[i].first + k, columns[i].last), y, 0);
      const float weight = as_float(columns[i].weights[k]);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
        sums[i].channel[l] = k == 0 ? weighted(weight, texel.channel[l])
                                    : plus_weighted(sums[i].channel[l], weight, texel.channel[l]);
      }
    }
  }
}

#endif

INLINE void prefetch_texel(SourcePlane plane, Offset offset) {
  UNROLL for (int l = 0; l < (SOURCE_FORM == PACKED ? 1 : PLANE_CHANNELS); ++l) {
    prefetch_line(plane.data + (offset + l * plane.channel));
  }
}

INLINE Pixel sum_rows(const PRIVATE Sums* rows, const PRIVATE uint* weights) {
  Pixel result = {{0}};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    Sum sum = EMPTY_SUM;
    UNROLL for (int k = 0; k < TAPS; ++k) sum = add_tap(sum, weights[k], rows[k].channel[l]);
    result.channel[l] = (float)finish_sum(sum);
  }
  return result;
}

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, call->channel_plane);
  const int top = call->tile[1] * call->arguments->strip_height;
  const int bottom = min(top + call->arguments->strip_height, image.geometry.target_size[1]);
  const int left = call->tile[0] * (ITEMS * THREADS) + (call->thread_index & ~31) * ITEMS;
  if (!is_in_target(&image, left, top, 0)) return;
  const int x = left + (call->thread_index & 31);

  const GLOBAL uint* table = (const GLOBAL uint*)call->table;
  const uint2 starts = READ(uint2, table + (GEOMETRY_BY_IMAGE ? 2 * image.index : 0));
  Column columns[ITEMS];
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    const GLOBAL uint* entry =
        table + starts.x + result_index(&image, 0, x + 32 * i) * COLUMN_WORDS;
    uint words[COLUMN_WORDS];
    load_words(words, (const GLOBAL uchar*)entry, COLUMN_WORDS, 16);
    columns[i].first = (int)words[0];
    columns[i].last = (int)words[1];
    UNROLL for (int k = 0; k < WEIGHT_WORDS; ++k) columns[i].weights[k] = words[2 + k];
  }

  const GLOBAL uint* rows = table + starts.y;
  int next = max((int)READ(uint, rows + result_index(&image, 1, top) * ENTRY_WORDS) - TAPS, 0);
  const int last = (int)READ(uint, rows + result_index(&image, 1, bottom - 1) * ENTRY_WORDS) - 1;
  const bool by_words = may_load_strip(image.source[0], columns, next) &&
                        may_load_strip(image.source[0], columns, last);

  // The threads of a warp prefetch evenly spaced texels of its columns.
  const int spaced = result_index(&image, 0, left + (call->thread_index & 31) * ITEMS);
  const int texel = (int)READ(uint, table + starts.x + spaced * COLUMN_WORDS);
  const Offset ahead = texel * image.source[0].x;
  const Offset pitch = image.source[0].y, target_pitch = image.target.y;
  UNROLL for (int k = 1; k < AHEAD; ++k) {
    prefetch_texel(image.source[0], ahead + min(next + k, last) * pitch);
  }
  // Both planes' `data` follow the rows, which spares the loop their products. A sensor's stays,
  // since each of its texels reads several rows.
  const Offset step = SOURCE_IS_SENSOR ? 0 : pitch;
  image.source[0].data += next * step;
  image.target.data += top * target_pitch;
  image.source[0].y -= step;
  image.target.y = 0;

  Sums held[ITEMS][TAPS] = {{{{0}}}};
  DO_NOT_UNROLL for (int y = top; y < bottom; ++y) {
    uint entry[ENTRY_WORDS];
    load_words(entry,
               step_from((const GLOBAL uchar*)rows, result_index(&image, 1, y) * 4 * ENTRY_WORDS),
               ENTRY_WORDS, 16);
    DO_NOT_UNROLL for (; next < (int)entry[0]; ++next) {
      if (next + AHEAD <= last)
        prefetch_texel(image.source[0], ahead + AHEAD * pitch + next * (pitch - step));
      Sums sums[ITEMS];
      filter_row(sums, &image, columns, next, by_words);
      image.source[0].data += step;
      UNROLL for (int i = 0; i < ITEMS; ++i) {
        UNROLL for (int k = 0; k < TAPS; ++k) held[i][k] = k + 1 < TAPS ? held[i][k + 1] : sums[i];
      }
    }
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      const int column = x + 32 * i;
      const Pixel result = sum_rows(held[i], entry + 1);
      finish_pixel(call, &image, either(is_padding(&image, column, y), padding_of(&image), result),
                   column, y, 0, 5);
    }
    image.target.data += target_pitch;
  }
}

// A linear gather from planes of bytes, in runs of four results. The blocks of a run nearly always
// lie in one window of 8 x 3 texels, which takes far fewer loads than they do one by one.

#include "common/prefetch.cl"
#include "common/runs.cl"
#include "common/tiling.cl"
#include "gather/byte_taps.cl"

typedef struct {
  // Of the aligned word in which the window's first row starts.
  Offset offset;
  int skew;
  // Which further words and rows hold taps.
  bool has_word[3], has_last_row;
  // Each picks the texels of two results from a row.
  uint selector[2];
  uint weights[4][3];
} Window;

// Whether the window holds all four blocks.
INLINE bool find_window(PRIVATE Window* window, SourcePlane plane, const PRIVATE Taps* taps) {
  int left = taps[0].column, right = left, top = taps[0].row, bottom = top;
  UNROLL for (int i = 1; i < 4; ++i) {
    left = min(left, taps[i].column), right = max(right, taps[i].column);
    top = min(top, taps[i].row), bottom = max(bottom, taps[i].row);
  }
  window->skew = left & 3;
  window->offset = left - window->skew + top * plane.y;
  UNROLL for (int w = 0; w < 3; ++w) window->has_word[w] = 4 * w <= window->skew + right + 1 - left;
  window->has_last_row = bottom > top;
  UNROLL for (int p = 0; p < 2; ++p) {
    window->selector[p] =
        0x1010 + 0x11 * (taps[2 * p].column - left) + 0x1100 * (taps[2 * p + 1].column - left);
  }
  UNROLL for (int i = 0; i < 4; ++i) {
    const bool is_high = taps[i].row == top;
    window->weights[i][0] = is_high ? taps[i].pair[0] : 0;
    window->weights[i][1] = is_high ? taps[i].pair[1] : taps[i].pair[0];
    window->weights[i][2] = is_high ? 0 : taps[i].pair[1];
  }
  return right - left < 7 && bottom - top < 2;
}

INLINE void blend_window(const PRIVATE Image* image, const PRIVATE Window* window,
                         const PRIVATE Taps* taps, PRIVATE Pixel* results) {
  const SourcePlane plane = image->source[0];
  UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) {
    uint sums[4];
    UNROLL for (int i = 0; i < 4; ++i) sums[i] = as_uint(PEDESTAL);
    UNROLL for (int j = 0; j < 3; ++j) {
      const GLOBAL uchar* row =
          step_from(plane.data + l * plane.channel + j * plane.y, window->offset);
      uint words[3];
      UNROLL for (int w = 0; w < 3; ++w) {
        const bool is_read = (w == 0 || window->has_word[w]) && (j < 2 || window->has_last_row);
        words[w] = is_read ? load_source_bits(row + 4 * w, 4) : 0;
      }
      const uint low = funnel_shift(words[0], words[1], 8 * window->skew);
      const uint high = funnel_shift(words[1], words[2], 8 * window->skew);
      UNROLL for (int i = 0; i < 4; i += 2) {
        const uint bytes = permute_bytes(low, high, window->selector[i / 2]);
        sums[i] = dot_low_bytes(window->weights[i][j], bytes, sums[i]);
        sums[i + 1] = dot_high_bytes(window->weights[i + 1][j], bytes, sums[i + 1]);
      }
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      results[i].channel[l] = with_fill(image, &taps[i], as_float(sums[i]) - PEDESTAL, l);
    }
  }
}

INLINE void finish_run(const PRIVATE Image* image, PRIVATE Pixel* results, int x, int y) {
  UNROLL for (int i = 0; i < 4; ++i) {
    const Pixel result = either(is_padding(image, x + i, y), padding_of(image), results[i]);
    results[i] = apply_ops(image, result, x + i, y, 0);
  }
  store_run(image, results, 4, x, y, 0);
}

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, 0);
  const Place p = place_of(call, 0);
  const int x = 4 * p.x;
  if (!is_in_target(&image, x, p.y, 0)) return;
  Taps taps[4];
  UNROLL for (int i = 0; i < 4; ++i) {
    taps[i] =
        find_taps(call, &image, result_index(&image, 0, x + i), result_index(&image, 1, p.y), 0);
  }

  Pixel results[4] = {{{0}}};
  int images = SHARES_TAPS ? images_of_tile(call) : 1;
  Window window;
  if (find_window(&window, image.source[0], taps)) {
    DO_NOT_UNROLL for (; images > 0; --images, next_image(&image)) {
      prefetch_texel(&image, window.offset + image.source[0].y, images);
      blend_window(&image, &window, taps, results);
      finish_run(&image, results, x, p.y);
    }
    return;
  }
  DO_NOT_UNROLL for (; images > 0; --images, next_image(&image)) {
    UNROLL for (int i = 0; i < 4; ++i) {
      const BytePairs rows[2] = {load_pairs_by_bytes(image.source[0], taps[i].offset, 0),
                                 load_pairs_by_bytes(image.source[0], taps[i].offset, 1)};
      results[i] = blend_block(&image, &taps[i], rows);
    }
    finish_run(&image, results, x, p.y);
  }
}

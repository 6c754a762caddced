// A gather from bytes that are costly to get: YUV, Bayer or a native texture. A tile decodes the
// box around its taps once into shared memory, a word a texel. A tile whose box is too large
// decodes each tap.

#include "common/pixel_stores.cl"
#include "common/runs.cl"
#include "common/tiling.cl"
#include "gather/byte_taps.cl"

typedef struct {
  int left, top, width, height;
} Box;

// Its columns start and end at multiples of four. Every thread of the tile must call this.
INLINE Box find_box(const PRIVATE Call* call, const PRIVATE Taps* taps) {
  SHARED int* least = (SHARED int*)(call->shared + BOX_TEXELS / 4);
  if (call->thread_index < 4) least[call->thread_index] = 0x7FFFFFFF;
  workgroup_barrier();
  int low[2] = {taps[0].column, taps[0].row}, high[2] = {low[0], low[1]};
  UNROLL for (int i = 1; i < ITEMS; ++i) {
    low[0] = min(low[0], taps[i].column), high[0] = max(high[0], taps[i].column);
    low[1] = min(low[1], taps[i].row), high[1] = max(high[1], taps[i].row);
  }
  // The sign comes last: in a minimum of three, CUDA 13.0's assembler loses one.
  UNROLL for (int k = 0; k < 4; ++k) shared_min(&least[k], k < 2 ? low[k % 2] : -high[k % 2]);
  workgroup_barrier();
  const int left = least[0] & ~3;
  const Box box = {left, least[1], (TAPS - least[2] - left + 3) & ~3, TAPS - least[3] - least[1]};
  return box;
}

INLINE uint word_of_texel(Pixel texel) {
  uint bytes[4] = {0};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) bytes[l] = as_uint(texel.channel[l] + MAGIC);
  return word_of_bytes(bytes[0], bytes[1], bytes[2], bytes[3]);
}

INLINE void decode_box(const PRIVATE Call* call, const PRIVATE Image* image, Box box, int runs) {
  const int width = image->geometry.source_size[0];
  const float per_row = 4.0f / (float)box.width;
  DO_NOT_UNROLL for (int index = call->thread_index; index < runs; index += THREADS) {
    const int row = (int)(((float)index + 0.5f) * per_row);
    const int x = box.left + 4 * index - row * box.width, y = box.top + row;
    if (x + 4 > width) {
      DO_NOT_UNROLL for (int k = 0; x + k < width; ++k) {
        ((SHARED uint*)call->shared)[4 * index + k] = word_of_texel(read_texel(image, x + k, y, 0));
      }
      continue;
    }
    Pixel texels[4] = {{{0}}};
    load_run(image, texels, 4, x, y, 0);
    uint words[4];
    UNROLL for (int k = 0; k < 4; ++k) words[k] =
        word_of_texel(decode(image, texels[k], x + k, y, 0));
    uint4 four;
    four.x = words[0], four.y = words[1], four.z = words[2], four.w = words[3];
    call->shared[index] = four;
  }
}

// `words` holds the texels of a block, row by row.
INLINE Pixel blend_words(const PRIVATE Image* image, const PRIVATE Taps* taps,
                         const PRIVATE uint* words) {
  BytePairs rows[TAPS];
  UNROLL for (int k = 0; k < TAPS * TAPS; k += 2) {
    rows[k / TAPS].word[k % TAPS / 2][0] = permute_bytes(words[k], words[k + 1], 0x5140);
    rows[k / TAPS].word[k % TAPS / 2][1] = permute_bytes(words[k], words[k + 1], 0x7362);
  }
  return blend_block(image, taps, rows);
}

INLINE Pixel blend_staged(const PRIVATE Call* call, const PRIVATE Image* image,
                          const PRIVATE Taps* taps, Box box) {
  const SHARED uint* first = (const SHARED uint*)call->shared + (taps->row - box.top) * box.width +
                             taps->column - box.left;
  uint words[TAPS * TAPS];
  UNROLL for (int k = 0; k < TAPS * TAPS; ++k) words[k] = first[k / TAPS * box.width + k % TAPS];
  return blend_words(image, taps, words);
}

// A loop that shifts the words along, since an array with a varying index leaves the registers.
INLINE Pixel blend_unstaged(const PRIVATE Image* image, const PRIVATE Taps* taps) {
  uint words[TAPS * TAPS] = {0};
  DO_NOT_UNROLL for (int tap = 0; tap < TAPS * TAPS; ++tap) {
    UNROLL for (int k = 1; k < TAPS * TAPS; ++k) words[k - 1] = words[k];
    words[TAPS * TAPS - 1] =
        word_of_texel(read_texel(image, taps->column + tap % TAPS, taps->row + tap / TAPS, 0));
  }
  return blend_words(image, taps, words);
}

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, 0);
  Taps taps[ITEMS];
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    const Place p = place_of(call, i);
    taps[i] =
        find_taps(call, &image, result_index(&image, 0, p.x), result_index(&image, 1, p.y), 0);
  }
  const Box box = find_box(call, taps);
  const bool is_staged = (int64)box.width * box.height <= BOX_TEXELS;

  const int images = SHARES_TAPS ? images_of_tile(call) : 1;
  DO_NOT_UNROLL for (int n = 0; n < images; ++n) {
    decode_box(call, &image, box, is_staged ? box.width / 4 * box.height : 0);
    workgroup_barrier();
    Pixel results[ITEMS];
    if (is_staged) {
      UNROLL for (int i = 0; i < ITEMS; ++i) results[i] = blend_staged(call, &image, &taps[i], box);
    } else {
      UNROLL for (int i = 0; i < ITEMS; ++i) results[i] = blend_unstaged(&image, &taps[i]);
    }
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      const Place p = place_of(call, i);
      finish_pixel(call, &image,
                   either(is_padding(&image, p.x, p.y), padding_of(&image), results[i]), p.x, p.y,
                   p.z, SHAPE_X_BITS);
    }
    next_image(&image);
    workgroup_barrier();
  }
}

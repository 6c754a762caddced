// A pass to YUV in runs of RUN pixels of a block's rows, which load and store whole words.

#include "blocks/one_block.cl"
#include "common/runs.cl"

#define BLOCKS (RUN / BLOCK_WIDTH)
#define ROWS (BLOCK_HEIGHT + TARGET_ROW_IS_COSITED)

INLINE void store_codes(GLOBAL uchar* address, PRIVATE float* codes, int count, int alignment) {
  uint words[RUN];
  UNROLL for (int i = 0; i < count; ++i) codes[i] = stored_code(codes[i]);
  UNROLL for (int w = 0; w < count * TARGET_SIZE / 4; ++w) words[w] =
      word_of_channels(codes + w * 4 / TARGET_SIZE, TARGET_TYPE);
  store_words(address, words, count * TARGET_SIZE / 4, alignment);
}

INLINE void store_chroma(const PRIVATE Call* call, PRIVATE float* sums, int column, int row) {
  if (!CHROMA_IS_PAIRED) {
    UNROLL for (int p = 0; p < 2; ++p) store_codes(chroma_address(call, p, column, row),
                                                   sums + p * BLOCKS, BLOCKS, CHROMA_ALIGNMENT);
    return;
  }
  float pairs[2 * BLOCKS];
  UNROLL for (int k = 0; k < 2 * BLOCKS; ++k) pairs[k] =
      sums[(k + CHROMA_IS_SWAPPED) % 2 * BLOCKS + k / 2];
  store_codes(chroma_address(call, CHROMA_IS_SWAPPED, column, row), pairs, 2 * BLOCKS,
              CHROMA_ALIGNMENT);
}

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, 0);
  const Place p = place_of(call, 0);
  const int x = p.x * RUN, top = p.y * BLOCK_HEIGHT - TARGET_ROW_IS_COSITED;
  const int width = image.geometry.target_size[0];
  if (!is_in_target(&image, x, p.y * BLOCK_HEIGHT, 0)) return;
  if (x + RUN > width) {
    DO_NOT_UNROLL for (int column = p.x * BLOCKS; column < width / BLOCK_WIDTH; ++column)
        write_block(call, &image, column, p.y);
    return;
  }

  // Each row starts with the pixel before the run.
  Pixel texels[ROWS][1 + RUN];
  UNROLL for (int j = 0; j < ROWS; ++j) {
    load_run(&image, texels[j] + 1, RUN, x, max(top + j, 0), 0);
    if (TARGET_COLUMN_IS_COSITED)
      texels[j][0] = load_texel(&image, max(x - 1, 0), max(top + j, 0), 0, 0);
  }
  float sums[2 * BLOCKS] = {0};
  UNROLL for (int j = 0; j < ROWS; ++j) {
    float luma[RUN];
    UNROLL for (int i = -TARGET_COLUMN_IS_COSITED; i < RUN; ++i) {
      const Pixel yuv = yuv_of(&image, texels[j][1 + i], max(x + i, 0), max(top + j, 0));
      if (i >= 0) luma[i] = yuv.channel[0];
      UNROLL for (int k = 0; k < 2 * BLOCKS; ++k) {
        const int offset = i - k % BLOCKS * BLOCK_WIDTH;
        if (offset < -TARGET_COLUMN_IS_COSITED || offset >= BLOCK_WIDTH) continue;
        sums[k] = fma(column_weight(offset) * row_weight(j - TARGET_ROW_IS_COSITED),
                      yuv.channel[1 + k / BLOCKS], sums[k]);
      }
    }
    if (j < TARGET_ROW_IS_COSITED) continue;
    store_codes(pixel_address(image.target, x, top + j, 0), luma, RUN, TARGET_ALIGNMENT);
  }
  store_chroma(call, sums, p.x * BLOCKS, p.y);
}

// The pixels of a YUV target that share a sample of chroma.

#include "common/tiling.cl"

#define BLOCK_WIDTH (1 << TARGET_COLUMN_SHIFT)
#define BLOCK_HEIGHT (1 << TARGET_ROW_SHIFT)

// What a pixel weighs along an axis, `offset` from the block's first.
INLINE float block_weight(int shift, bool is_cosited, int offset) {
  return shift == 0 ? 1.0f : is_cosited && offset != 0 ? 0.25f : 0.5f;
}

INLINE float column_weight(int offset) {
  return block_weight(TARGET_COLUMN_SHIFT, TARGET_COLUMN_IS_COSITED, offset);
}
INLINE float row_weight(int offset) {
  return block_weight(TARGET_ROW_SHIFT, TARGET_ROW_IS_COSITED, offset);
}

INLINE Pixel yuv_of(const PRIVATE Image* image, Pixel texel, int x, int y) {
  return apply_ops(image, decode(image, texel, x, y, 0), x, y, 0);
}

// From steps of the format's bits to what its type stores.
INLINE float stored_code(float code) {
  if (TARGET_SIZE == 1) return code;
  return fmin(quantize(code, UINT16), (float)((1 << TARGET_BITS) - 1)) * (1 << TARGET_PADDING_BITS);
}

// Plane 0 is U.
INLINE GLOBAL uchar* chroma_address(const PRIVATE Call* call, int plane, int column, int row) {
  const Surface surface = plane == 0 ? call->arguments->target_u : call->arguments->target_v;
  return (plane == 0 ? call->target_u : call->target_v) + start_of(surface, call->image, 0) +
         (column * (Offset)surface.x + row * (Offset)surface.y);
}

INLINE void store_code(GLOBAL uchar* address, float code) {
  store_bits(address, bits_of_value(stored_code(code), TARGET_TYPE), TARGET_SIZE);
}

INLINE void write_block(const PRIVATE Call* call, const PRIVATE Image* image, int column, int row) {
  float sums[2] = {0};
  DO_NOT_UNROLL for (int j = -TARGET_ROW_IS_COSITED; j < BLOCK_HEIGHT; ++j) {
    DO_NOT_UNROLL for (int i = -TARGET_COLUMN_IS_COSITED; i < BLOCK_WIDTH; ++i) {
      const int x = max(column * BLOCK_WIDTH + i, 0), y = max(row * BLOCK_HEIGHT + j, 0);
      const Pixel yuv = yuv_of(image, load_texel(image, x, y, 0, 0), x, y);
      if (i >= 0 && j >= 0) store_code(pixel_address(image->target, x, y, 0), yuv.channel[0]);
      UNROLL for (int p = 0; p < 2; ++p) sums[p] =
          fma(column_weight(i) * row_weight(j), yuv.channel[1 + p], sums[p]);
    }
  }
  UNROLL for (int p = 0; p < 2; ++p) store_code(chroma_address(call, p, column, row), sums[p]);
}

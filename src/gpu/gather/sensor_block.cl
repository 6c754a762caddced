// Linear taps on a Bayer frame. The four texels of a result are demosaiced from one window.

#include "gather/folding.cl"

typedef struct {
  int column, row;
  float across[2], down[2];
} Taps;

INLINE Taps find_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y, int z) {
  const Words position = coordinates_of(call, image, x, y, z);
  const PRIVATE int* size = image->geometry.source_size;
  Taps taps;
  taps.column = fold_axis(image, taps.across, as_float(position.word[0]), size[0]);
  taps.row = fold_axis(image, taps.down, as_float(position.word[1]), size[1]);
  return taps;
}

INLINE Offset last_row_offset(SourcePlane plane, const PRIVATE Taps* taps) {
  return taps->column * plane.x + taps->row * plane.y;
}

INLINE Pixel apply_taps(const PRIVATE Image* image, const PRIVATE Taps* taps) {
  Pixel texels[4], result = {{0}};
  load_sensor_block(image, texels, 2, 2, taps->column, taps->row, 0, false);
  const float fill = 1 - (taps->across[0] + taps->across[1]) * (taps->down[0] + taps->down[1]);
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    result.channel[l] = fill * fill_of(image).channel[l];
    UNROLL for (int k = 0; k < 4; ++k) {
      result.channel[l] =
          fma(taps->across[k % 2] * taps->down[k / 2], texels[k].channel[l], result.channel[l]);
    }
  }
  return result;
}

#include "common/each_pixel.cl"

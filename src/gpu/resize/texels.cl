// Any resize, one texel at a time. The file before it says what `ResizeTaps` are, and gives
// `find_resize_taps`, `tap_count`, `tap_index` and `tap_weight`. TAPS is the most that an axis has,
// or 0 if that is many.

#include "resize/sums.cl"

typedef ResizeTaps Taps;

INLINE Taps find_taps(const PRIVATE Call* call, const PRIVATE Image* image, int x, int y, int z) {
  return find_resize_taps(call, image, x, y, z);
}

#if TAPS == 1

INLINE Pixel apply_taps(const PRIVATE Image* image, const PRIVATE Taps* taps) {
  return read_texel(image, tap_index(taps, 0, 0), tap_index(taps, 1, 0), tap_index(taps, 2, 0));
}

#else

#if TAPS > 0
#define EACH_TAP(k, axis) UNROLL for (int k = 0; k < tap_count(taps, axis); ++k)
#else
#define EACH_TAP(k, axis) for (int k = 0, count = tap_count(taps, axis); k < count; ++k)
#endif

INLINE void add_pixel(PRIVATE Sums* sums, uint weight, Pixel pixel) {
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    sums->channel[l] = add_tap(sums->channel[l], weight, (Sum)pixel.channel[l]);
  }
}

INLINE Pixel finish_sums(Sums sums) {
  Pixel pixel = {{0}};
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) pixel.channel[l] =
      (float)finish_sum(sums.channel[l]);
  return pixel;
}

INLINE Pixel filter_row(const PRIVATE Image* image, const PRIVATE Taps* taps, int y, int z) {
  Sums sums = {{EMPTY_SUM, EMPTY_SUM, EMPTY_SUM, EMPTY_SUM}};
  EACH_TAP(k, 0)
  add_pixel(&sums, tap_weight(taps, 0, k), read_texel(image, tap_index(taps, 0, k), y, z));
  return finish_sums(sums);
}

INLINE Pixel filter_plane(const PRIVATE Image* image, const PRIVATE Taps* taps, int z) {
  if (SOURCE_RANK == 1) return filter_row(image, taps, 0, 0);
  Sums sums = {{EMPTY_SUM, EMPTY_SUM, EMPTY_SUM, EMPTY_SUM}};
  EACH_TAP(k, 1) {
    add_pixel(&sums, tap_weight(taps, 1, k), filter_row(image, taps, tap_index(taps, 1, k), z));
  }
  return finish_sums(sums);
}

INLINE Pixel apply_taps(const PRIVATE Image* image, const PRIVATE Taps* taps) {
  if (SOURCE_RANK < 3) return filter_plane(image, taps, 0);
  Sums sums = {{EMPTY_SUM, EMPTY_SUM, EMPTY_SUM, EMPTY_SUM}};
  DO_NOT_UNROLL for (int k = 0; k < tap_count(taps, 2); ++k) {
    add_pixel(&sums, tap_weight(taps, 2, k), filter_plane(image, taps, tap_index(taps, 2, k)));
  }
  return finish_sums(sums);
}

#endif

#include "common/each_pixel.cl"

// The general kernel. A file that ends by including it says what `Taps` are, how `find_taps` gives
// those of one result, and how `apply_taps` reads them. Images that share their taps find them
// once, and so do channel planes with PLANES_SHARE_TAPS.

#include "common/pixel_stores.cl"
#include "common/prefetch.cl"
#include "common/tiling.cl"

#ifndef APPLIES_ALL_TAPS
INLINE void apply_all_taps(const PRIVATE Call* call, const PRIVATE Image* image,
                           const PRIVATE Taps* taps, PRIVATE Pixel* results) {
  UNROLL for (int i = 0; i < ITEMS; ++i) results[i] = apply_taps(image, &taps[i]);
}
#endif

INLINE void run(const PRIVATE Call* call) {
  const int channel_plane = channel_plane_of_thread(call);
  if (HAS_CHANNEL_PLANES && channel_plane >= call->arguments->channel_planes) return;
  Image image;
  open_image(&image, call, call->image, channel_plane);
  const Place first = place_of(call, 0);
  if (!JOINS_TRIPLES && !is_in_target(&image, first.x, first.y, first.z)) return;

  // An item past the edge works on a result within it, so that no branch holds back the loads.
  Taps taps[ITEMS];
  bool reads = false;
  UNROLL for (int i = 0; i < ITEMS; ++i) {
    const Place p = place_of(call, i);
    reads |= !is_padding(&image, p.x, p.y);
    taps[i] = find_taps(call, &image, result_index(&image, 0, p.x), result_index(&image, 1, p.y),
                        result_index(&image, 2, p.z));
  }

#ifdef PLANES_SHARE_TAPS
  const int images = min(call->arguments->channel_planes_per_tile,
                         call->arguments->channel_planes - channel_plane);
  image.source[0].image = call->arguments->source[0].channel_plane;
  image.target.image = call->arguments->target.channel_plane;
#else
  const int images = SHARES_TAPS ? images_of_tile(call) : 1;
#endif
  DO_NOT_UNROLL for (int n = 0; n < images; ++n) {
    Pixel results[ITEMS];
    UNROLL for (int i = 0; i < ITEMS; ++i) results[i] = padding_of(&image);
    if (reads) {
#ifdef IMAGES_AHEAD
      UNROLL for (int i = 0; i < ITEMS; ++i) {
        prefetch_texel(&image, last_row_offset(image.source[0], &taps[i]), images - n);
      }
#endif
      apply_all_taps(call, &image, taps, results);
    }
    UNROLL for (int i = 0; i < ITEMS; ++i) {
      const Place p = place_of(call, i);
      finish_pixel(call, &image,
                   either(is_padding(&image, p.x, p.y), padding_of(&image), results[i]), p.x, p.y,
                   p.z, SHAPE_X_BITS);
    }
    next_image(&image);
  }
}

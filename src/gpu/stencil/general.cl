// Any mean or weighted sum, one result at a time.

#include "common/tiling.cl"
#include "stencil/values.cl"

INLINE void run(const PRIVATE Call* call) {
  const int channel_plane = channel_plane_of_thread(call);
  if (HAS_CHANNEL_PLANES && channel_plane >= call->arguments->channel_planes) return;
  Site site;
  open_site(&site, call, call->image, channel_plane);
  const Place p = place_of(call, 0);
  if (!is_in_target(&site.image, p.x, p.y, p.z)) return;

  // Each row is summed by itself, which keeps the errors small.
  Value sums[TAP_CHANNELS] = {0};
  float total = 0;
  DO_NOT_UNROLL for (int row = 0; row < WINDOW_Y * WINDOW_Z; ++row) {
    const int j = row % WINDOW_Y, k = row / WINDOW_Y;
    Value row_sums[TAP_CHANNELS] = {0};
    float row_total = 0;
    DO_NOT_UNROLL for (int i = 0; i < WINDOW_X; ++i) {
#if IS_MEAN
      const float weight = weight_of(&site, 0, i);
#else
      const float weight = LISTED_WEIGHT(call, row * WINDOW_X + i);
#endif
      Value values[TAP_CHANNELS];
      load_values(&site, values, p.x + i - LEAD_X, p.y + j - LEAD_Y, p.z + k - LEAD_Z);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) row_sums[l] =
          with_tap(row_sums[l], weight, values[l]);
      row_total += weight;
    }
    const float weight = weight_of(&site, 1, j) * weight_of(&site, 2, k);
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) sums[l] = with_tap(sums[l], weight, row_sums[l]);
    total += weight * row_total;
  }
  UNROLL for (int l = 0; l < (IS_MEAN ? TAP_CHANNELS : 0); ++l) sums[l] /= total;
  store_pixel(&site.image, pixel_of(&site, sums, 1, p.x, p.y, p.z), p.x, p.y, p.z);
}

// Each result is the mean of samples that are spread evenly over it.

#include "common/tiling.cl"
#include "gather/taps.cl"

// How far sample `k` of `count` lies from the result's centre.
INLINE uint offset_of_sample(int k, float count) {
  return as_uint(((float)k + 0.5f) / count - 0.5f);
}

INLINE void run(const PRIVATE Call* call) {
  const int channel_plane = channel_plane_of_thread(call);
  if (HAS_CHANNEL_PLANES && channel_plane >= call->arguments->channel_planes) return;
  Image image;
  open_image(&image, call, call->image, channel_plane);
  const Place p = place_of(call, 0);
  if (!is_in_target(&image, p.x, p.y, 0)) return;
  const int x = result_index(&image, 0, p.x), y = result_index(&image, 1, p.y);

  Words offsets = {{0}};
  const Words counts = count_samples(&image, offsets, 0, 0, 0);
  const float across = as_float(counts.word[0]), down = as_float(counts.word[1]);
  Pixel mean = {{0}};
  DO_NOT_UNROLL for (int j = 0; j < (int)down; ++j) {
    offsets.word[1] = offset_of_sample(j, down);
    Pixel row = {{0}};
    DO_NOT_UNROLL for (int i = 0; i < (int)across; ++i) {
      offsets.word[0] = offset_of_sample(i, across);
      const Taps taps = taps_at(call, &image, map_position(&image, offsets, x, y, 0));
      const Pixel value = apply_taps(&image, &taps);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) row.channel[l] += value.channel[l];
    }
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) mean.channel[l] += row.channel[l];
  }
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) mean.channel[l] /= across * down;
  write_pixel(&image, mean, p.x, p.y, 0);
}

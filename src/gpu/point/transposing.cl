// A point pass whose source lies along axis INNER. A workgroup reads a square along that axis, and
// writes it along x. `call->tile[1]` counts along INNER, and `call->tile[2]` along the third axis.

#include "common/runs.cl"

#define PITCH (SIDE + 1)
#define RUN 4

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, call->channel_plane);
  const PRIVATE int* size = image.geometry.target_size;
  const int left = call->tile[0] * SIDE, top = call->tile[1] * SIDE;
  const int other = min(call->tile[2], size[3 - INNER] - 1);
  SHARED Channel* square = (SHARED Channel*)call->shared;

  UNROLL for (int first = 0; first < SIDE * SIDE; first += THREADS) {
    const uint index = (uint)(first + call->thread_index);
    const int column = (int)(index / SIDE), row = (int)(index % SIDE);
    const int x = min(left + column, size[0] - 1), along = min(top + row, size[INNER] - 1);
    const Pixel texel =
        load_texel(&image, x, INNER == 1 ? along : other, INNER == 1 ? other : along, 0);
    UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) square[(l * SIDE + row) * PITCH + column] =
        texel.channel[l];
  }
  workgroup_barrier();

  DO_NOT_UNROLL for (uint index = (uint)call->thread_index; index < SIDE * SIDE / RUN;
                     index += THREADS) {
    const int column = (int)(index % (SIDE / RUN)) * RUN, row = (int)(index / (SIDE / RUN));
    const int x = left + column;
    const int y = INNER == 1 ? top + row : call->tile[2],
              z = INNER == 1 ? call->tile[2] : top + row;
    if (!is_in_target(&image, x, y, z)) continue;
    Pixel pixels[RUN];
    UNROLL for (int i = 0; i < RUN; ++i) {
      Pixel texel = {{0}};
      UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) texel.channel[l] =
          square[(l * SIDE + row) * PITCH + column + i];
      pixels[i] = apply_ops(&image, texel, x + i, y, z);
    }
    store_part_of_run(&image, pixels, RUN, x, y, z);
  }
}

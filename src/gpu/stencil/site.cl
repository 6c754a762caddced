// Where a stencil's texels lie. Positions here are the target's. The table starts with the fill.

#include "common/borders.cl"

// Keys, or the bits of floats.
typedef struct {
  uint channel[TAP_CHANNELS];
} PixelKeys;

// One image and what its stencil needs.
typedef struct {
  Image image;
  UNIFORM Arguments* arguments;
  PixelKeys fill;
} Site;

INLINE void open_site(PRIVATE Site* site, const PRIVATE Call* call, int image, int channel_plane) {
  open_image(&site->image, call, image, channel_plane);
  site->arguments = call->arguments;
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
#if BORDER_IS_CONSTANT
    site->fill.channel[l] = ((const GLOBAL uint*)call->table)[channel_plane * TAP_CHANNELS + l];
#else
    site->fill.channel[l] = 0;
#endif
  }
}

// The texel at a position on one axis, before borders.
INLINE int texel_index(const PRIVATE Site* site, int axis, int position) {
  return axis < TARGET_RANK ? position - site->image.geometry.placement_origin[axis] : 0;
}

// Moves a position to the texel that it reads. Returns whether it takes the fill instead.
INLINE bool find_texel(const PRIVATE Site* site, PRIVATE int* at) {
  bool is_fill = false;
  UNROLL for (int axis = 0; axis < 3; ++axis) {
    const int index = texel_index(site, axis, at[axis]);
    const int length = site->image.geometry.source_size[axis];
    is_fill |= BORDER_IS_CONSTANT && (uint)index >= (uint)length;
    at[axis] = axis < TARGET_RANK ? border_index(index, length) : 0;
  }
  return is_fill;
}

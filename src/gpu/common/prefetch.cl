// Asks for a texel of a later image of the tile. Between them, its threads ask for nearly all.
INLINE void prefetch_texel(const PRIVATE Image* image, Offset offset, int images_left) {
#ifdef IMAGES_AHEAD
  if (images_left <= IMAGES_AHEAD) return;
  const SourcePlane plane = image->source[0];
  UNROLL for (int l = 0; l < (SOURCE_FORM == PLANAR ? PLANE_CHANNELS : 1); ++l) {
    prefetch_line(step_from(plane.data + IMAGES_AHEAD * plane.image + l * plane.channel, offset));
  }
#endif
}

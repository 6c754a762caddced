// The chroma of a YUV source at each pixel.

INLINE float load_chroma(int p, SourcePlane plane, int x, int y, int layer) {
  return load_channel(p, texel_address(plane, x, y, 0) + layer * plane.image);
}

// What the sample on the pixel's side weighs along an axis.
INLINE float side_weight(bool is_cosited, int pixel) {
  return is_cosited ? 0.5f * (float)(pixel & 1) : 0.25f;
}

// U or V at pixel (x, y) of the frame. The weights are sixteenths, so the sums are exact.
INLINE float chroma_at(const PRIVATE Image* image, int p, int x, int y, int layer) {
  const SourcePlane plane = image->source[p];
  const int column = x >> SOURCE_COLUMN_SHIFT;
  const int row = y >> SOURCE_ROW_SHIFT;
  const float own = load_chroma(p, plane, column, row, layer);
  if (!CHROMA_IS_BLENDED) return own;
  const int other_column = min(max(column + 2 * (x & 1) - 1, 0), plane.width - 1);
  const float side = side_weight(SOURCE_COLUMN_IS_COSITED, x);
  const float near = fma(side, load_chroma(p, plane, other_column, row, layer) - own, own);
  if (SOURCE_ROW_SHIFT == 0) return near;
  const int other_row = min(max(row + 2 * (y & 1) - 1, 0), plane.height - 1);
  const float beside = load_chroma(p, plane, column, other_row, layer);
  const float far =
      fma(side, load_chroma(p, plane, other_column, other_row, layer) - beside, beside);
  return fma(side_weight(SOURCE_ROW_IS_COSITED, y), far - near, near);
}

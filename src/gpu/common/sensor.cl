// The pixels of a sensor's raw frame. They come from a window of its counts, mirrored about the
// frame's edge pixels, which keeps each count's colour. A block has at most 16 pixels.

#define WINDOW_WIDTH (16 + 2 * SENSOR_REACH)
#define WINDOW_HEIGHT (2 + 2 * SENSOR_REACH)

INLINE int mirror_index(int index, int n) {
  const int positive = max(index, -index), inside = min(positive, 2 * n - 2 - positive);
  return SENSOR_REACH > 1 ? max(inside, -inside) : inside;
}

INLINE float load_count(SourcePlane plane, const GLOBAL uchar* row, int x) {
#if SENSOR_BITS == 0
  return load_channel(0, row + x * plane.x);
#elif SENSOR_IS_MIPI
  const int low_bits = SENSOR_BITS - 8, group = 8 / low_bits;
  const int place = x & (group - 1);
  const GLOBAL uchar* first = row + (x - place + (int)((uint)x / group));
  const uint low = load_source_bits(first + group, 1) >> low_bits * place & ((1u << low_bits) - 1);
  return value_in_word(load_source_bits(first + place, 1) << low_bits | low, 0, UINT16);
#else
  const int low_bits = SENSOR_BITS - 8, group = 8 / low_bits;
  const GLOBAL uchar* first = row + (x + (int)((uint)x / group));
  const uint both = load_source_bits(first, 1) | load_source_bits(first + 1, 1) << 8;
  return value_in_word(both >> low_bits * (x & (group - 1)) & ((1u << SENSOR_BITS) - 1), 0, UINT16);
#endif
}

// For `columns` x `rows` pixels from (x, y) of the frame, whose first byte has that alignment.
INLINE void load_window(PRIVATE float* window, SourcePlane plane, int columns, int rows, int x,
                        int y, int alignment) {
  const int reach = SENSOR_REACH, count = columns + 2 * reach;
  const bool has_words = SENSOR_BITS == 0 && SOURCE_FORM == PACKED;
  const bool is_aligned = has_words && alignment >= 4;
  // Every word that holds one of its counts then lies within the row.
  if (has_words && !is_aligned && count * SOURCE_SIZE >= 4 && x >= reach + 3 &&
      x + count + 8 <= plane.width && y >= reach && y + rows + reach <= plane.height) {
    const GLOBAL uchar* corner =
        step_from(plane.data, (x - reach) * plane.x + (y - reach) * plane.y);
    UNROLL for (int j = 0; j < rows + 2 * reach; ++j) {
      uint words[WINDOW_WIDTH / 2];
      load_skewed_words(words, plane, corner + j * plane.y, (count * SOURCE_SIZE + 3) / 4);
      UNROLL for (int i = 0; i < count; ++i) window[j * WINDOW_WIDTH + i] =
          channel_in_words(words, i, SOURCE_TYPE);
    }
    return;
  }
  UNROLL for (int j = 0; j < rows + 2 * reach; ++j) {
    const bool is_beside = j < reach || j >= reach + rows;
    const GLOBAL uchar* row =
        plane.data +
        (is_beside ? mirror_index(y + j - reach, plane.height) : y + j - reach) * plane.y;
    uint words[8];
    if (is_aligned)
      load_source_words(words, row + x * plane.x, columns * SOURCE_SIZE / 4, alignment);
    UNROLL for (int i = 0; i < count; ++i) {
      const int k = i - reach;
      window[j * WINDOW_WIDTH + i] = k < 0 || k >= columns
                                         ? load_count(plane, row, mirror_index(x + k, plane.width))
                                     : is_aligned ? channel_in_words(words, k, SOURCE_TYPE)
                                                  : load_count(plane, row, x + k);
    }
  }
}

// Sums of counts in sixteenths are exact, so each is rounded once.
INLINE float rounded_share(float sum, float share) {
  if (SENSOR_REACH > 1)
    return fmin(fmax(fma(sum, share, MAGIC) - MAGIC, 0.0f), SOURCE_SIZE == 1 ? 255.0f : 65535.0f);
  return fma(sum, share, MAGIC) - MAGIC;
}

// The pixel whose count is `*own`.
INLINE Pixel demosaic(const PRIVATE float* own, bool is_green, bool is_red_row) {
  const float c = *own;
  Pixel pixel = {{c}};
#if SENSOR_REACH > 0
  const int down = WINDOW_WIDTH;
  const float across = own[-1] + own[1], along = own[-down] + own[down];
  const float corners = (own[-down - 1] + own[down - 1]) + (own[-down + 1] + own[down + 1]);
#if SENSOR_REACH == 1
  const float first = rounded_share(is_green ? across : across + along, is_green ? 0.5f : 0.25f);
  const float other = rounded_share(is_green ? along : corners, is_green ? 0.5f : 0.25f);
#else
  const float far_across = own[-2] + own[2], far_along = own[-2 * down] + own[2 * down];
  const float far = far_across + far_along, base = 5 * c - corners;
  const float first = rounded_share(is_green ? base + 4 * across - far_across + 0.5f * far_along
                                             : 4 * c + 2 * (across + along) - far,
                                    0.125f);
  const float other = rounded_share(is_green ? base + 4 * along - far_along + 0.5f * far_across
                                             : 6 * c + 2 * corners - 1.5f * far,
                                    0.125f);
#endif
  const float of_row = is_green ? first : c;
  pixel.channel[0] = is_red_row ? of_row : other;
  pixel.channel[1] = is_green ? c : first;
  pixel.channel[2] = is_red_row ? other : of_row;
#endif
  return pixel;
}

INLINE void demosaic_block(PRIVATE Pixel* texels, const PRIVATE float* window, int columns,
                           int rows, bool is_red_column, bool is_red_row) {
  UNROLL for (int k = 0; k < columns * rows; ++k) {
    const int i = k % columns, j = k / columns;
    const bool has_red = is_red_row != (j % 2 == 1);
    texels[k] = demosaic(window + (j + SENSOR_REACH) * WINDOW_WIDTH + i + SENSOR_REACH,
                         (is_red_column != (i % 2 == 1)) != has_red, has_red);
  }
}

// `columns` x `rows` texels from (x, y), row by row. With `is_run`, x is a multiple of `columns`.
INLINE void load_sensor_block(const PRIVATE Image* image, PRIVATE Pixel* texels, int columns,
                              int rows, int x, int y, int layer, bool is_run) {
  SourcePlane plane = image->source[0];
  plane.data += layer * plane.image;
  x += image->geometry.source_origin[0];
  y += image->geometry.source_origin[1];
  float window[WINDOW_WIDTH * WINDOW_HEIGHT];
  load_window(window, plane, columns, rows, x, y,
              is_run ? common_alignment(SOURCE_ALIGNMENT, columns * SOURCE_SIZE) : 1);
  const bool is_red_row = (y & 1) == RED_ROW;
  if (!is_run || !ORIGIN_IS_EVEN || columns % 2 != 0) {
    demosaic_block(texels, window, columns, rows, (x & 1) == RED_COLUMN, is_red_row);
  } else if (is_red_row) {
    // In each branch the compiler knows every colour.
    demosaic_block(texels, window, columns, rows, RED_COLUMN == 0, true);
  } else {
    demosaic_block(texels, window, columns, rows, RED_COLUMN == 0, false);
  }
}

// Neighbouring pixels of a row, moved as whole words. A run has `count` pixels, at most 16 and
// known when compiling, starts at a multiple of `count` and lies within the row.

// `count` words from any address; `alignment` is what is known of it.
INLINE void load_words_anywhere(PRIVATE uint* words, SourcePlane plane, const GLOBAL uchar* address,
                                int count, int alignment) {
  if (alignment >= 4) {
    load_source_words(words, address, count, alignment);
    return;
  }
  const int skew = (int)(address - plane.buffer) & 3;
  if (address - plane.begin >= skew && plane.end - address >= 4 * count + 4 - skew) {
    load_skewed_words(words, plane, address, count);
    return;
  }
  UNROLL for (int i = 0; i < count; ++i) {
    uint word = 0;
    DO_NOT_UNROLL for (int byte = 3; byte >= 0; --byte) {
      word = word << 8 | load_source_bits(address + 4 * i + byte, 1);
    }
    words[i] = word;
  }
}

// The stored channels of a run.
INLINE void load_run(const PRIVATE Image* image, PRIVATE Pixel* texels, int count, int x, int y,
                     int z) {
#if SOURCE_IS_SENSOR
  load_sensor_block(image, texels, count, 1, x, y, 0, true);
#else
  const int channels = PLANE_CHANNELS;
  const int together = SOURCE_FORM == PACKED ? channels : 1;
  const int bytes = count * together * SOURCE_SIZE;
  if (SOURCE_FORM == STRIDED || bytes % 4 != 0) {
    UNROLL for (int i = 0; i < count; ++i) texels[i] = load_texel(image, x + i, y, z, 0);
    return;
  }
  const SourcePlane plane = image->source[0];
  UNROLL for (int first = 0; first < channels; first += together) {
    uint words[64];
    load_words_anywhere(words, plane, texel_address(plane, x, y, z) + first * plane.channel,
                        bytes / 4, common_alignment(SOURCE_ALIGNMENT, bytes));
    UNROLL for (int i = 0; i < count * together; ++i) {
      texels[i / together].channel[first + i % together] = channel_in_words(words, i, SOURCE_TYPE);
    }
  }
#if SOURCE_PLANES == 3
  // From an even start the compiler sees that pairs of pixels share their chroma.
  const PRIVATE int* origin = image->geometry.source_origin;
  const int start = origin[0] + x;
  UNROLL for (int i = 0; i < count; ++i) {
    const int column = ORIGIN_IS_EVEN ? 2 * ((start >> 1) + (i >> 1)) + (i & 1) : start + i;
    texels[i].channel[1] = chroma_at(image, 1, column, origin[1] + y, 0);
    texels[i].channel[2] = chroma_at(image, 2, column, origin[1] + y, 0);
  }
#endif
#endif
}

INLINE void store_run(const PRIVATE Image* image, const PRIVATE Pixel* pixels, int count, int x,
                      int y, int z) {
  const int together = TARGET_FORM == PACKED ? TARGET_CHANNELS : 1;
  const int bytes = count * together * TARGET_SIZE;
  const int alignment = common_alignment(TARGET_ALIGNMENT, bytes);
  if (TARGET_FORM == STRIDED || alignment < 4) {
    UNROLL for (int i = 0; i < count; ++i) store_pixel(image, pixels[i], x + i, y, z);
    return;
  }
  UNROLL for (int first = 0; first < TARGET_CHANNELS; first += together) {
    uint words[64];
    UNROLL for (int w = 0; w < bytes / 4; ++w) {
      Channel channels[4];
      UNROLL for (int k = 0; k < 4 / TARGET_SIZE; ++k) {
        const int i = w * 4 / TARGET_SIZE + k;
        channels[k] = pixels[i / together].channel[first + i % together];
      }
      words[w] = word_of_channels(channels, TARGET_TYPE);
    }
    store_words(pixel_address(image->target, x, y, z) + first * image->target.channel, words,
                bytes / 4, alignment);
  }
}

// The same for a run that may cross the end of its row.
INLINE void store_part_of_run(const PRIVATE Image* image, const PRIVATE Pixel* pixels, int count,
                              int x, int y, int z) {
  const int left = image->geometry.target_size[0] - x;
  if (left >= count) {
    store_run(image, pixels, count, x, y, z);
    return;
  }
  UNROLL for (int i = 0; i < count - 1; ++i) {
    if (i < left) store_pixel(image, pixels[i], x + i, y, z);
  }
}

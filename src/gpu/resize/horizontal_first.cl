// Pillow's arithmetic: weights have 22 fractional bits, and each axis gives bytes. The source rows
// of a tile are resized into shared memory, a word for a pixel. A thread keeps to one column.

#include "resize/axes.cl"

typedef struct {
  int channel[4];
} Sums;

#define ONE_HALF (1 << 21)

INLINE void add_bytes(PRIVATE Sums* sums, int weight, const PRIVATE uint* words, int first) {
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    const int at = first + l;
    sums->channel[l] += weight * (int)permute_bytes(words[at / 4], 0, 0x4440 + at % 4);
  }
}

INLINE uint bytes_of_sums(Sums sums) {
  uint word = 0;
  UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
    word |= (uint)min(max(sums.channel[l] >> 22, 0), 255) << 8 * l;
  }
  return word;
}

// Whether the words around `bytes` from `address` may be read.
INLINE bool may_load_around(SourcePlane plane, const GLOBAL uchar* address, int bytes) {
  return address - plane.begin >= 3 && plane.end - address >= bytes + 4;
}

// Result `d` of rows `y`, four texels at a time. False if that could leave the source.
INLINE bool sum_words(PRIVATE Sums* sums, const PRIVATE Image* image, Axis axis, int d,
                      const PRIVATE int* y) {
  const SourcePlane plane = image->source[0];
  const int first = first_tap(axis, d), count = (count_of_taps(axis, d) + 3) & ~3;
  if (!may_load_around(plane, texel_address(plane, first, y[0], 0), count * TAP_CHANNELS) ||
      !may_load_around(plane, texel_address(plane, first, y[ROWS - 1], 0), count * TAP_CHANNELS)) {
    return false;
  }
  const GLOBAL uchar* address[ROWS];
  uint skew[ROWS], low[ROWS];
  UNROLL for (int r = 0; r < ROWS; ++r) {
    address[r] = texel_address(plane, first, y[r], 0);
    skew[r] = (uint)(address[r] - plane.buffer) & 3;
    address[r] -= skew[r];
    low[r] = load_source_bits(address[r], 4);
  }
  DO_NOT_UNROLL for (int k = 0; k < count; k += 4) {
    int weights[4];
    UNROLL for (int i = 0; i < 4; ++i) weights[i] = (int)weight_word(axis, d, k + i);
    UNROLL for (int r = 0; r < ROWS; ++r) {
      uint words[TAP_CHANNELS];
      UNROLL for (int w = 0; w < TAP_CHANNELS; ++w) {
        const uint high = load_source_bits(address[r] + 4 * w + 4, 4);
        words[w] = funnel_shift(low[r], high, 8 * skew[r]);
        low[r] = high;
      }
      address[r] += 4 * TAP_CHANNELS;
      UNROLL for (int i = 0; i < 4; ++i) add_bytes(&sums[r], weights[i], words, i * TAP_CHANNELS);
    }
  }
  return true;
}

INLINE void sum_texels(PRIVATE Sums* sums, const PRIVATE Image* image, Axis axis, int d,
                       const PRIVATE int* y) {
  const int first = first_tap(axis, d), count = count_of_taps(axis, d);
  DO_NOT_UNROLL for (int k = 0; k < count; ++k) {
    const int weight = (int)weight_word(axis, d, k);
    UNROLL for (int r = 0; r < ROWS; ++r) {
      const Pixel texel = read_texel(image, first + k, y[r], 0);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
        sums[r].channel[l] += weight * (int)(as_uint(texel.channel[l] + MAGIC) - MAGIC_BITS);
      }
    }
  }
}

INLINE void run(const PRIVATE Call* call) {
  Image image;
  open_image(&image, call, call->image, call->channel_plane);
  compute_axes(call, &image, false);
  const Tile tile = open_tile(call, &image);
  const Axis across = open_axis(call, &image, 0), down = open_axis(call, &image, 1);
  const int bits = call->arguments->width_bits;
  const int column = call->thread_index & ((1 << bits) - 1), own_row = call->thread_index >> bits;
  const int x = tile.x + column;
  const bool has_column = column < tile.width && tile.height > 0;
  const int top = first_tap(down, result_index(&image, 1, tile.y));
  SHARED uint* resized = (SHARED uint*)call->shared + column;
  const Sums empty = {{ONE_HALF, ONE_HALF, ONE_HALF, ONE_HALF}};

  if (has_column && !tile.is_all_padding) {
    const int d = result_index(&image, 0, x);
    const int end = end_of_taps(down, result_index(&image, 1, tile.y + tile.height - 1));
    DO_NOT_UNROLL for (int row = top + own_row * ROWS; row < end; row += (THREADS >> bits) * ROWS) {
      int y[ROWS];
      Sums sums[ROWS];
      UNROLL for (int r = 0; r < ROWS; ++r) y[r] = min(row + r, end - 1), sums[r] = empty;
      if (!BYTES || !sum_words(sums, &image, across, d, y)) sum_texels(sums, &image, across, d, y);
      UNROLL for (int r = 0; r < ROWS; ++r) resized[(y[r] - top) << bits] = bytes_of_sums(sums[r]);
    }
  }
  workgroup_barrier();

  DO_NOT_UNROLL for (int row = own_row; has_column && row < tile.height; row += THREADS >> bits) {
    const int y = tile.y + row;
    Pixel result = padding_of(&image);
    if (!is_padding(&image, x, y)) {
      const int d = result_index(&image, 1, y);
      const int first = first_tap(down, d) - top, count = count_of_taps(down, d);
      Sums sums = empty;
      UNROLL_TWICE for (int k = 0; k < count; ++k) {
        const uint word = resized[(first + k) << bits];
        add_bytes(&sums, (int)weight_word(down, d, k), &word, 0);
      }
      const uint bytes = bytes_of_sums(sums);
      UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) result.channel[l] =
          value_in_word(bytes, l, UINT8);
    }
    write_pixel(&image, result, x, y, 0);
  }
}

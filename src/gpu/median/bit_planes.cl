// Middling windows, and small ones with ignored keys. A workgroup keeps the keys of a tile as bit
// planes. A median is found from its highest bit down: count the zeros among the window's samples
// that agree with it so far, 32 samples an instruction.
//
// So that a narrow window fills its words, BAND_ROWS rows are woven into a band: key (x, row) is
// bit x * BAND_ROWS + row. A cell holds 32 keys of a band, as one word of each plane. A thread
// takes THREAD_ROWS windows below one another, which read the same words.

#include "median/keys.cl"

#define IGNORED_PLANE KEY_BITS
#define NAN_PLANE (KEY_BITS + IGNORES)
#define REGION_WIDTH (TILE_WIDTH + WINDOW_X - 1)
#define REGION_HEIGHT (TILE_HEIGHT + WINDOW_Y - 1)
#define CELLS (WINDOW_Z * BANDS * BAND_CELLS)
#define JOBS (TILE_WIDTH * TILE_HEIGHT / THREAD_ROWS / THREADS)

// The words that one window spans, and those that a thread's windows do.
#define BAND_WORDS ((WINDOW_X * BAND_ROWS + 31) / 32)
#define WINDOW_BANDS ((WINDOW_Y + 2 * BAND_ROWS - 2) / BAND_ROWS)
#define WINDOW_WORDS (WINDOW_Z * WINDOW_BANDS * BAND_WORDS)
#define THREAD_BANDS (WINDOW_BANDS + THREAD_ROWS / BAND_ROWS - 1)
#define THREAD_WORDS (WINDOW_Z * THREAD_BANDS * BAND_WORDS)

// Key i of a cell goes to word i % KEY_BITS, where `split_cells` expects it.
INLINE void copy_keys(const PRIVATE Site* site, SHARED uint* cells, int worker, int left, int top,
                      int front, int channel) {
  const uint region = WINDOW_Z * REGION_HEIGHT * REGION_WIDTH;
  DO_NOT_UNROLL for (uint first = worker; first < region; first += 4 * THREADS) {
    uint keys[4], slots[4];
    UNROLL for (int i = 0; i < 4; ++i) {
      const uint index = min(first + i * THREADS, region - 1);
      const uint row = index / REGION_WIDTH, x = index % REGION_WIDTH;
      const uint z = WINDOW_Z > 1 ? row / REGION_HEIGHT : 0, y = row - z * REGION_HEIGHT;
      keys[i] =
          key_in_channel(load_keys(site, left + (int)x, top + (int)y, front + (int)z), channel);
      const uint bit = x * BAND_ROWS + y % BAND_ROWS;
      const uint cell = (z * BANDS + y / BAND_ROWS) * BAND_CELLS + bit / 32;
      slots[i] = (cell * CELL_WORDS + bit % KEY_BITS) * (4 / KEY_SIZE) + bit % 32 / KEY_BITS;
    }
    UNROLL for (int i = 0; i < 4; ++i) {
      if (first + i * THREADS < region) ((SHARED Key*)cells)[slots[i]] = (Key)keys[i];
    }
  }
}

// Turns each cell's keys into its planes, by transposing squares of bits.
INLINE void split_cells(const PRIVATE Site* site, SHARED uint* cells, int worker) {
  DO_NOT_UNROLL for (int index = worker; index < CELLS; index += THREADS) {
    SHARED uint* cell = cells + index * CELL_WORDS;
    uint words[KEY_BITS];
    UNROLL for (int i = 0; i < KEY_BITS; ++i) words[i] = cell[i];
    uint ignored = 0, nans = 0;
    UNROLL for (int i = 0; i < 32; ++i) {
      const uint key = bits_in_word(words[i % KEY_BITS], i / KEY_BITS, KEY_SIZE);
      if (is_ignored_key(site, key)) ignored |= 1u << i;
      if (is_nan_key(key)) nans |= 1u << i;
    }
    if (IGNORES) cell[IGNORED_PLANE] = ignored;
    if (SPREADS_NANS) cell[NAN_PLANE] = nans;
    UNROLL for (int level = 0; 1 << level < KEY_BITS; ++level) {
      const int span = 1 << level;
      const uint low_halves = 0xFFFFFFFFu / ((1u << span) + 1);
      UNROLL for (int i = 0; i < KEY_BITS; ++i) {
        if (i & span) continue;
        const uint a = words[i], b = words[i | span];
        words[i] = (a & low_halves) | (b << span & ~low_halves);
        words[i | span] = (a >> span & low_halves) | (b & ~low_halves);
      }
    }
    UNROLL for (int i = 0; i < KEY_BITS; ++i) cell[i] = words[i];
  }
}

// One plane of a thread's windows. `first` is that plane in their first cell.
INLINE void load_plane(PRIVATE uint* words, const SHARED uint* first, uint shift) {
  UNROLL for (int w = 0; w < THREAD_WORDS; ++w) {
    const int band = w / BAND_WORDS / THREAD_BANDS * BANDS + w / BAND_WORDS % THREAD_BANDS;
    const SHARED uint* word = first + (band * BAND_CELLS + w % BAND_WORDS) * CELL_WORDS;
    words[w] = funnel_shift(word[0], word[CELL_WORDS], shift);
  }
}

// Which of a thread's words is word `w` of its window `row`.
INLINE int word_of(int row, int w) {
  const int layer = w / (WINDOW_BANDS * BAND_WORDS);
  return w + (layer * (THREAD_BANDS - WINDOW_BANDS) + row / BAND_ROWS) * BAND_WORDS;
}

// Counting bits is four times as slow as logic, so some words are first added three at a time.
INLINE int count_bits(const PRIVATE uint* words) {
  const int triples = WINDOW_WORDS * TRIPLE_TWELFTHS / 12;
  uint ones = 0, twos = 0;
  UNROLL for (int i = 0; i < triples; ++i) {
    const uint a = words[3 * i], b = words[3 * i + 1], c = words[3 * i + 2];
    ones += popcount(a ^ b ^ c);
    twos += popcount((a & b) | (c & (a | b)));
  }
  UNROLL for (int w = 3 * triples; w < WINDOW_WORDS; ++w) ones += popcount(words[w]);
  return (int)(ones + 2 * twos);
}

INLINE void select_medians(const PRIVATE Site* site, PRIVATE uint* medians, const SHARED uint* cell,
                           uint shift) {
  // The bits of each window's words that are its samples.
  const uint masks[THREAD_ROWS * WINDOW_WORDS] = {WINDOW_MASKS};
  uint plane[THREAD_WORDS];
  // The samples that agree with the median so far, and its rank among them.
  uint open[THREAD_ROWS][WINDOW_WORDS];
  int ranks[THREAD_ROWS];
  uint is_empty = 0, has_nan = 0;
  if (IGNORES) load_plane(plane, cell + IGNORED_PLANE, shift);
  UNROLL for (int row = 0; row < THREAD_ROWS; ++row) {
    UNROLL for (int w = 0; w < WINDOW_WORDS; ++w) {
      open[row][w] = masks[row * WINDOW_WORDS + w] & (IGNORES ? ~plane[word_of(row, w)] : ~0u);
    }
    const int samples = IGNORES ? count_bits(open[row]) : WINDOW_SAMPLES;
    is_empty |= (uint)(samples == 0) << row;
    ranks[row] = rank_of(samples);
    medians[row] = 0;
  }
  if (SPREADS_NANS) {
    load_plane(plane, cell + NAN_PLANE, shift);
    UNROLL for (int row = 0; row < THREAD_ROWS; ++row) {
      uint nans = 0;
      UNROLL for (int w = 0; w < WINDOW_WORDS; ++w) nans |= open[row][w] & plane[word_of(row, w)];
      has_nan |= (uint)(nans != 0) << row;
    }
  }

  DO_NOT_UNROLL for (int bit = KEY_BITS - 1; bit >= 0; --bit) {
    load_plane(plane, cell + bit, shift);
    UNROLL for (int row = 0; row < THREAD_ROWS; ++row) {
      uint zeros[WINDOW_WORDS];
      UNROLL for (int w = 0; w < WINDOW_WORDS; ++w) {
        zeros[w] = open[row][w] & ~plane[word_of(row, w)];
      }
      const int rank_among_ones = ranks[row] - count_bits(zeros);
      // All ones if the median has a zero here.
      const uint is_zero = (uint)(rank_among_ones >> 31);
      ranks[row] = (int)min((uint)ranks[row], (uint)rank_among_ones);
      medians[row] = 2 * medians[row] + is_zero;
      UNROLL for (int w = 0; w < WINDOW_WORDS; ++w) open[row][w] &=
          plane[word_of(row, w)] ^ is_zero;
    }
  }

  UNROLL for (int row = 0; row < THREAD_ROWS; ++row) {
    // So far each zero has counted -1, and each one 0.
    medians[row] += KEY_MASK;
    if (is_empty >> row & 1) medians[row] = (uint)site->arguments->empty_result;
    if (has_nan >> row & 1) medians[row] = (uint)NAN_RESULT;
  }
}

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  const int left = call->tile[0] * TILE_WIDTH, top = call->tile[1] * TILE_HEIGHT, z = call->tile[2];
  // The smaller images of a batch leave some tiles empty.
  const bool exists = is_in_target(&site.image, left, top, z);
  SHARED uint* cells = (SHARED uint*)call->shared;
  // The medians of the earlier channels wait here for those of the last.
  SHARED Key* waiting = (SHARED Key*)(cells + CELLS * CELL_WORDS);

  DO_NOT_UNROLL for (int channel = 0; channel < TAP_CHANNELS; ++channel) {
    if (exists) {
      copy_keys(&site, cells, call->thread_index, left - WINDOW_X / 2, top - WINDOW_Y / 2,
                z - WINDOW_Z / 2, channel);
    }
    workgroup_barrier();
    if (exists) split_cells(&site, cells, call->thread_index);
    workgroup_barrier();
    DO_NOT_UNROLL for (int job = 0; job < JOBS; ++job) {
      const uint index = (uint)(job * THREADS + call->thread_index);
      const int x = (int)(index % TILE_WIDTH), y = (int)(index / TILE_WIDTH) * THREAD_ROWS;
      if (!is_in_target(&site.image, left + x, top + y, z)) continue;
      uint medians[THREAD_ROWS];
      const int cell = y / BAND_ROWS * BAND_CELLS + x * BAND_ROWS / 32;
      select_medians(&site, medians, cells + cell * CELL_WORDS, (uint)x * BAND_ROWS);
      UNROLL for (int row = 0; row < THREAD_ROWS; ++row) {
        SHARED Key* pixel = waiting + ((y + row) * TILE_WIDTH + x) * (TAP_CHANNELS - 1);
        if (channel < TAP_CHANNELS - 1) {
          pixel[channel] = (Key)medians[row];
          continue;
        }
        PixelKeys keys;
        UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) {
          keys.channel[l] = l < TAP_CHANNELS - 1 ? pixel[l] : medians[row];
        }
        store_medians(&site, keys, left + x, top + y + row, z);
      }
    }
    if (TAP_CHANNELS > 1) workgroup_barrier();
  }
}

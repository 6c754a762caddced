// Large windows of 8-bit keys. Each thread slides a window down a column of one channel. It keeps
// the window's histogram in shared memory, and how many keys lie below the last median.
//
// A word of a histogram holds counts of COUNT_SIZE bytes. The words of all threads are interleaved,
// so that each thread keeps to one bank.

#include "median/keys.cl"

#define WORD_COUNTS (4 / COUNT_SIZE)
#define HISTOGRAM_WORDS (256 / WORD_COUNTS)
#define FACE_WIDTH (THREADS + WINDOW_X - 1)
#define FACE_KEYS (FACE_WIDTH * WINDOW_Z)
#define THREAD_KEYS ((FACE_KEYS + THREADS - 1) / THREADS)

// A key as its word's offset above what it adds to that word. Tallies sort as their keys do.
INLINE uint tally_of(uint key) {
  return key / WORD_COUNTS * (4 * THREADS) << 17 | 1u << 16 * (key % WORD_COUNTS);
}

INLINE int count_of(const SHARED int* histogram, uint key) {
  return (int)bits_in_word((uint)histogram[key / WORD_COUNTS * THREADS] >> 16 * (key % WORD_COUNTS),
                           0, COUNT_SIZE);
}

// Adds `sign` times one face of a window to its histogram, and returns its keys below `pivot`.
INLINE int count_face(SHARED int* histogram, const SHARED uint* face, int sign, uint pivot) {
  const uint limit = tally_of(pivot);
  int below = 0;
  DO_NOT_UNROLL for (int z = 0; z < WINDOW_Z; ++z, face += FACE_WIDTH) {
    DO_NOT_UNROLL for (int x = 0; x < WINDOW_X; x += BATCH) {
      uint tallies[BATCH];
      UNROLL for (int i = 0; i < BATCH; ++i) tallies[i] = face[x + i];
      UNROLL for (int i = 0; i < BATCH; ++i) {
        if (i > (WINDOW_X - 1) % BATCH && x + BATCH > WINDOW_X) continue;
        shared_add((SHARED int*)((SHARED uchar*)histogram + (tallies[i] >> 17)),
                   sign * (int)(tallies[i] & 0x10001));
        below += tallies[i] < limit;
      }
    }
  }
  return below;
}

typedef struct {
  uint key;
  int below;
} Pivot;

// Moves the pivot to the key that has `rank` in the window.
INLINE Pivot move_to_rank(const SHARED int* histogram, Pivot pivot, int rank) {
  while (pivot.below > rank) pivot.below -= count_of(histogram, --pivot.key);
  for (int held; pivot.below + (held = count_of(histogram, pivot.key)) <= rank; ++pivot.key) {
    pivot.below += held;
  }
  return pivot;
}

INLINE uint median_in(const PRIVATE Site* site, const SHARED int* histogram, PRIVATE Pivot* pivot) {
  const uint hole = (uint)site->arguments->first_ignored;
  const int holes = IGNORES ? count_of(histogram, hole) : 0;
  if (holes == WINDOW_SAMPLES) return (uint)site->arguments->empty_result;
  const int rank = rank_of(WINDOW_SAMPLES - holes);
  // A median above the ignored key has all of those below it as well.
  if (IGNORES && pivot->key > hole) {
    *pivot = move_to_rank(histogram, *pivot, rank + holes);
    if (pivot->key > hole) return pivot->key;
  }
  *pivot = move_to_rank(histogram, *pivot, rank);
  if (IGNORES && pivot->key >= hole) *pivot = move_to_rank(histogram, *pivot, rank + holes);
  return pivot->key;
}

INLINE void store_channel(const PRIVATE Site* site, uint median, int channel, int x, int y, int z) {
  if (HAS_THRESHOLD)
    median = keep_if_close(site, key_in_channel(load_keys(site, x, y, z), channel), median);
#if WRITES_SAMPLES
  const TargetPlane plane = site->image.target;
  store_bits(pixel_address(plane, x, y, z) + channel * plane.channel, samples_of_keys(median), 1);
#else
  const PixelKeys keys = {{median}};
  store_keys(site, keys, x, y, z);
#endif
}

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  const int worker = call->thread_index, channel = call->tile[0] % TAP_CHANNELS;
  const int left = call->tile[0] / TAP_CHANNELS * THREADS, z = call->tile[2];
  const int rows = call->arguments->tile_height, top = call->tile[1] * rows;
  SHARED int* histogram = (SHARED int*)call->shared + worker;
  // The tallies of the faces that enter and leave, twice: those of the next step arrive meanwhile.
  SHARED uint* faces = (SHARED uint*)call->shared + HISTOGRAM_WORDS * THREADS;
  for (int i = 0; i < HISTOGRAM_WORDS; ++i) histogram[i * THREADS] = 0;

  Pivot pivot = {128, 0};
  // The face that enters in a step completes the window of row `y`.
  int y = -WINDOW_Y;
  do {
    uint keys[2][THREAD_KEYS];
    UNROLL for (int i = 0; i < THREAD_KEYS; ++i) {
      const uint index = min((uint)(worker + i * THREADS), (uint)FACE_KEYS - 1);
      const int layer = WINDOW_Z > 1 ? (int)(index / FACE_WIDTH) : 0;
      const int x = left - WINDOW_X / 2 + (int)index - layer * FACE_WIDTH;
      UNROLL for (int leaves = 0; leaves < 2; ++leaves) {
        const int row = top - WINDOW_Y / 2 + y + (leaves ? 0 : WINDOW_Y);
        keys[leaves][i] =
            key_in_channel(load_keys(&site, x, row, z - WINDOW_Z / 2 + layer), channel);
      }
    }

    const SHARED uint* face = faces + (y & 1) * 2 * FACE_KEYS + worker;
    if (y > 0) pivot.below -= count_face(histogram, face + FACE_KEYS, -1, pivot.key);
    if (y > -WINDOW_Y) pivot.below += count_face(histogram, face, 1, pivot.key);
    if (y >= 0 && is_in_target(&site.image, left + worker, top + y, z)) {
      store_channel(&site, median_in(&site, histogram, &pivot), channel, left + worker, top + y, z);
    }

    SHARED uint* next = faces + (++y & 1) * 2 * FACE_KEYS;
    UNROLL for (int i = 0; i < THREAD_KEYS; ++i) {
      const int index = worker + i * THREADS;
      if (index >= FACE_KEYS) continue;
      next[index] = tally_of(keys[0][i]);
      next[FACE_KEYS + index] = tally_of(keys[1][i]);
    }
    workgroup_barrier();
  } while (y < rows);
}

// A workgroup slides one window along a line on axis ALONG. It counts the window's keys in
// the buckets below a pivot, updates that count from the faces that enter and leave, and moves the
// pivot to the bucket that holds the median. Buckets lie in rows on axis ACROSS.

#include "median/ranks.cl"

#define LAYER (3 - ALONG - ACROSS)
#define ON_AXIS(axis, x, y, z) ((axis) == 0 ? (x) : (axis) == 1 ? (y) : (z))
#define WINDOW_ON(axis) ON_AXIS(axis, WINDOW_X, WINDOW_Y, WINDOW_Z)
#define THREAD_ENTRIES (BUCKET_SIZE / THREADS)

// Of the keys of a window that one thread looks at.
typedef struct {
  int below, ignored, nans;
} Counts;

INLINE Counts count_bucket(Counts counts, int sign, int bucket, int pivot) {
  if (bucket < pivot) counts.below += sign;
  if (IGNORES && bucket == IGNORED_BUCKET) counts.ignored += sign;
  if (SPREADS_NANS && bucket == NAN_BUCKET) counts.nans += sign;
  return counts;
}

// The faces of a window: the keys that are new in it, the others, and those that leave next.
#define ENTERING 0
#define STAYING 1
#define LEAVING 2

// Adds the counts of a face of the window that starts at `buckets`, or takes those that leave off.
INLINE Counts count_face(const PRIVATE Call* call, Counts counts, int face,
                         const GLOBAL ushort* buckets, int pivot) {
  UNIFORM Arguments* a = call->arguments;
  const int sign = face == LEAVING ? -1 : 1;
#if HAS_FOOTPRINT
  const GLOBAL int* offsets =
      (const GLOBAL int*)(call->table +
                          ON_AXIS(face, a->entering_at, a->staying_at, a->leaving_at));
  const int keys = ON_AXIS(face, a->entering_keys, a->staying_keys, a->leaving_keys);
  for (int i = call->thread_index; i < keys; i += THREADS) {
    counts = count_bucket(counts, sign, buckets[offsets[i]], pivot);
  }
#else
  const uint width = WINDOW_ON(ACROSS), samples = width * WINDOW_ON(LAYER);
  const int gap = ON_AXIS(LAYER, a->bucket_x, a->bucket_y, a->bucket_z) - (int)width;
  const int pitch = ON_AXIS(ALONG, a->bucket_x, a->bucket_y, a->bucket_z);
  if (face == ENTERING) buckets += (WINDOW_ON(ALONG) - 1) * pitch;
  for (int slab = 0; slab < (face == STAYING ? WINDOW_ON(ALONG) - 1 : 1);
       ++slab, buckets += pitch) {
    UNROLL_FOUR_TIMES for (uint first = 0; first < samples; first += THREADS) {
      const uint i = first + (uint)call->thread_index;
      if (i >= samples) continue;
      const int bucket = buckets[(int)i + (samples > width ? (int)(i / width) * gap : 0)];
      counts = count_bucket(counts, sign, bucket, pivot);
    }
  }
#endif
  return counts;
}

// Sums over the workgroup, which is one warp on NVIDIA hardware. `sum_before` adds up what the
// threads before this one gave to the last `sum_of_all`, which is `value` and less than 16.
#if NVIDIA >= 80 && THREADS == 32
INLINE int sum_of_all(const PRIVATE Call* call, PRIVATE int* turn, int value) {
  asm volatile("redux.sync.add.s32 %0, %0, -1;" : "+r"(value));
  return value;
}

INLINE int sum_before(const PRIVATE Call* call, int turn, int value) {
  int sum = 0;
  UNROLL for (int bit = 0; 1 << bit <= THREAD_ENTRIES; ++bit) {
    uint votes;
    asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                 : "=r"(votes)
                 : "r"(value & 1 << bit));
    sum += (int)popcount(votes & ((1u << call->thread_index) - 1)) << bit;
  }
  return sum;
}
#else
// Two rows of shared memory take turns, so that one barrier serves each sum.
INLINE int sum_of_parts(const PRIVATE Call* call, int turn, int end) {
  const SHARED int* parts = (const SHARED int*)call->shared + turn * THREADS;
  int sum = 0;
  UNROLL for (int i = 0; i < THREADS / 4 * 4; i += 4) {
    const uint4 four = *(const SHARED uint4*)(parts + i);
    if (i + 4 <= end) sum += (int)(four.x + four.y + four.z + four.w);
  }
  UNROLL for (int i = 1; i < 4; ++i) sum += i <= end % 4 ? parts[end - i] : 0;
  return sum;
}

INLINE int sum_of_all(const PRIVATE Call* call, PRIVATE int* turn, int value) {
  *turn ^= 1;
  ((SHARED int*)call->shared)[*turn * THREADS + call->thread_index] = value;
  workgroup_barrier();
  return sum_of_parts(call, *turn, THREADS);
}

INLINE int sum_before(const PRIVATE Call* call, int turn, int value) {
  return sum_of_parts(call, turn, call->thread_index);
}
#endif

// One thread's entries of the bucket at the pivot.
typedef struct {
  uint keys[THREAD_ENTRIES], places[THREAD_ENTRIES];
} Bucket;

INLINE void load_bucket(PRIVATE Bucket* bucket, const GLOBAL Entry* entries) {
  UNROLL for (int i = 0; i < THREAD_ENTRIES; i += 2) {
    const uint4 two = *(const GLOBAL uint4*)(entries + i);
    bucket->places[i] = two.x, bucket->keys[i] = two.y;
    bucket->places[i + 1] = two.z, bucket->keys[i + 1] = two.w;
  }
}

// Whether a place is in the window that starts at `first`.
INLINE bool is_member(const PRIVATE Call* call, uint place, uint first) {
  const uint last = first + place_at(WINDOW_X - 1, WINDOW_Y - 1, WINDOW_Z - 1);
  const bool is_in_box = ((place + (GUARDS - first)) & (last + GUARDS - place) & GUARDS) == GUARDS;
#if HAS_FOOTPRINT
  const uint p = is_in_box ? place - first : 0;
  const uint row = (p >> SHIFT_Z) * WINDOW_Y + (p % (1u << SHIFT_Z) >> SHIFT_Y);
  return is_in_box &&
         call->table[call->arguments->footprint_at + row * WINDOW_X + p % (1u << SHIFT_Y)];
#else
  return is_in_box;
#endif
}

INLINE void run(const PRIVATE Call* call) {
  if (!tile_of(call).exists) return;
  UNIFORM Arguments* a = call->arguments;
  const int size[3] = {a->tile_width, a->tile_height, a->tile_depth};
  int at[3];
  at[ACROSS] = call->tile[0] % size[ACROSS];
  at[LAYER] = call->tile[0] / size[ACROSS] % size[LAYER];
  at[ALONG] = call->tile[0] / size[ACROSS] / size[LAYER] * a->line_length;
  const int pitch = ON_AXIS(ALONG, a->bucket_x, a->bucket_y, a->bucket_z);
  const GLOBAL ushort* face = bucket_at(call, at[0], at[1], at[2]);
  const GLOBAL Entry* entries = entries_of(call, a->side) + call->thread_index * THREAD_ENTRIES;
  GLOBAL Key* result = result_at(call, a->channel, at[0], at[1], at[2]);
  uint first = place_at(at[0], at[1], at[2]);
  int turn = 0;

  int pivot = a->keys / BUCKET_SIZE / 2;
  Bucket bucket;
  load_bucket(&bucket, entries + pivot * BUCKET_SIZE);
  // The keys that the pivot has moved past, which are in no thread's counts.
  int passed = 0;
  Counts counts = {0, 0, 0};
  counts = count_face(call, counts, STAYING, face, pivot);
  int steps = min(a->line_length, size[ALONG] - at[ALONG]);
  do {
    counts = count_face(call, counts, ENTERING, face, pivot);
    const int samples = WINDOW_SAMPLES - (IGNORES ? sum_of_all(call, &turn, counts.ignored) : 0);
    const bool has_nan = SPREADS_NANS && sum_of_all(call, &turn, counts.nans) != 0;
    const bool searches = samples > 0 && !has_nan;

    // The median's, counted from the pivot.
    int rank = rank_of(samples) - sum_of_all(call, &turn, counts.below) - passed;
    int move = 0, own;
    do {
      own = 0;
      UNROLL for (int i = 0; i < THREAD_ENTRIES; ++i) own +=
          is_member(call, bucket.places[i], first);
      const int held = sum_of_all(call, &turn, own);
      if (move < 0) passed -= held, rank += held;
      move = !searches ? 0 : rank < 0 ? -1 : rank >= held ? 1 : 0;
      if (move > 0) passed += held, rank -= held;
      pivot += move;
      if (move != 0) load_bucket(&bucket, entries + pivot * BUCKET_SIZE);
    } while (move != 0);

    rank -= sum_before(call, turn, own);
    const bool stores = searches ? (uint)rank < (uint)own : call->thread_index == 0;
    uint key = 0;
    UNROLL for (int i = 0; i < THREAD_ENTRIES; ++i) {
      if (rank >= 0) key = bucket.keys[i];
      rank -= is_member(call, bucket.places[i], first);
    }
    if (stores)
      *result = (Key)(searches ? key : has_nan ? (uint)NAN_RESULT : (uint)a->empty_result);

    counts = count_face(call, counts, LEAVING, face, pivot);
    face += pitch;
    first += place_at(ALONG == 0, ALONG == 1, ALONG == 2);
    result += ON_AXIS(ALONG, 1, a->tile_width, a->tile_width * a->tile_height);
  } while (--steps > 0);
}

// Small windows. A workgroup copies the keys of a tile to shared memory. Each thread then takes
// UNIT bytes of every row, and slides their windows down the tile through the network in SELECT.
//
// A pixel is STEP keys: all its channels, or one if each channel has tiles of its own. The source
// comes in chunks of 16 bytes, or texel by texel if CHUNK_ALIGNMENT is 0. With STORES_UNITS,
// results go straight to the target. Otherwise they wait in shared memory, to be stored as rows of
// bytes if STORES_ROWS, or else pixel by pixel through the ops.

#include "median/keys.cl"

#define PIXEL_BYTES (STEP * KEY_SIZE)
#define ROW_BYTES (THREADS * UNIT)
#define TILE_WIDTH (ROW_BYTES / PIXEL_BYTES)
#define PITCH (ROW_BYTES + 2 * MARGIN)
#define KEY_ROWS (ROWS + WINDOW_Y - 1)
#define RESULTS_AT (WINDOW_Z * KEY_ROWS * PITCH)
#define NAN_FLAG_AT (RESULTS_AT + (STORES_UNITS ? 0 : ROWS * ROW_BYTES))
#define UNIT_KEYS (UNIT / KEY_SIZE)

#if UNIT == 1
typedef uchar Unit;
#elif UNIT == 2
typedef ushort Unit;
#else
typedef uint Unit;
#endif

// A word is one key, or two 16-bit lanes.
INLINE uint lesser_word(uint a, uint b) {
#if UNIT_KEYS == 1
  return min(a, b);
#else
  return min_pairs(a, b);
#endif
}

INLINE uint greater_word(uint a, uint b) {
#if UNIT_KEYS == 1
  return max(a, b);
#else
  return max_pairs(a, b);
#endif
}

// Comparisons fill NVIDIA's integer units while the multipliers idle, so most pairs find their
// greater key as a + b - least, with factors that the compiler cannot see.
INLINE uint remaining_word(const PRIVATE Site* site, uint a, uint b, uint least, int pair) {
  if (pair % 8 >= SUMMED_EIGHTHS) return greater_word(a, b);
  return least * (uint)site->arguments->minus_one + (a * (uint)site->arguments->one + b);
}

// The four bytes from `offset` on, where `unit` is the address of a word.
INLINE uint word_at(const SHARED uchar* unit, int offset) {
  const int skew = offset & 3;
  const SHARED uint* words = (const SHARED uint*)(unit + offset - skew);
  return skew == 0 ? words[0] : permute_bytes(words[0], words[1], 0x3210 + 0x1111 * skew);
}

// A key of one byte is the high byte of a 16-bit lane. The low byte only breaks ties, so any will
// do.
#if UNIT_KEYS == 4
typedef struct {
  uint even, odd;
} Keys;

INLINE Keys both(uint even, uint odd) {
  const Keys keys = {even, odd};
  return keys;
}
INLINE Keys keys_at(const SHARED uchar* unit, int offset) {
  return both(word_at(unit, offset - 1), word_at(unit, offset));
}
INLINE uint packed(Keys keys) { return permute_bytes(keys.even, keys.odd, 0x7351); }
#define lesser(a, b) both(lesser_word(a.even, b.even), lesser_word(a.odd, b.odd))
#define greater(a, b) both(greater_word(a.even, b.even), greater_word(a.odd, b.odd))
#define remaining(a, b, least, pair)                           \
  both(remaining_word(site, a.even, b.even, least.even, pair), \
       remaining_word(site, a.odd, b.odd, least.odd, pair))
#else
typedef uint Keys;

INLINE Keys keys_at(const SHARED uchar* unit, int offset) {
  if (UNIT_KEYS == 1) return *(const SHARED Key*)(unit + offset);
  if (KEY_SIZE > 1) return word_at(unit, offset);
  const SHARED ushort* pairs = (const SHARED ushort*)(unit + (offset & ~1));
  return offset & 1 ? permute_bytes(pairs[0], pairs[1], 0x4411)
                    : permute_bytes(pairs[0], 0, 0x1100);
}
INLINE uint packed(Keys keys) {
  return UNIT == 2 && KEY_SIZE == 1 ? permute_bytes(keys, 0, 0x4431) : keys;
}
#define lesser lesser_word
#define greater greater_word
#define remaining(a, b, least, pair) remaining_word(site, a, b, least, pair)
#endif

// Sample `index` of the windows' row that `unit` lies in.
INLINE Keys sample_at(const SHARED uchar* unit, int index) {
  return keys_at(unit + index / WINDOW_X * KEY_ROWS * PITCH,
                 (index % WINDOW_X - WINDOW_X / 2) * PIXEL_BYTES);
}

// Applies the rules to the medians of the windows whose first row `unit` lies in.
INLINE uint settle(const PRIVATE Site* site, uint medians, const SHARED uchar* unit,
                   bool may_hold_nans) {
  if (may_hold_nans) {
    DO_NOT_UNROLL for (int row = 0; row < WINDOW_Y * WINDOW_Z; ++row) {
      const SHARED Key* keys =
          (const SHARED Key*)(unit + (row / WINDOW_Y * KEY_ROWS + row % WINDOW_Y) * PITCH);
      DO_NOT_UNROLL for (int x = -(WINDOW_X / 2); x < WINDOW_X - WINDOW_X / 2; ++x) {
        UNROLL for (int k = 0; k < UNIT_KEYS; ++k) {
          if (!is_nan_key(keys[x * STEP + k])) continue;
          medians = (medians & ~(KEY_MASK << KEY_BITS * k)) | (uint)NAN_RESULT << KEY_BITS * k;
        }
      }
    }
  }
  if (!HAS_THRESHOLD) return medians;
  const SHARED Key* own =
      (const SHARED Key*)(unit + (WINDOW_Z / 2 * KEY_ROWS + WINDOW_Y / 2) * PITCH);
  uint kept = 0;
  UNROLL for (int k = 0; k < UNIT_KEYS; ++k) {
    kept |= keep_if_close(site, own[k], bits_in_word(medians, k, KEY_SIZE)) << KEY_BITS * k;
  }
  return kept;
}

typedef struct {
  // The first pixel, and how many are in the target.
  int x, y, z, width, height;
  int channel;
  SHARED uchar* memory;
} Tile;

INLINE void note_nans(Tile tile) { shared_or((SHARED uint*)(tile.memory + NAN_FLAG_AT), 1); }

// Copies pixels `first` up to `last`, counted from the tile's first, of each row of keys.
INLINE void copy_texels(const PRIVATE Site* site, Tile tile, int worker, int first, int last) {
  const int rows = tile.height + WINDOW_Y - 1;
  const int columns = last - first;
  // Threads that a narrow strip has no columns for take other rows.
  const int column_bits = 32 - (int)clz((uint)min(columns - 1, 31) | 1);
  const int row_step = THREADS >> column_bits;
  bool has_nans = false;
  DO_NOT_UNROLL for (int layer = 0; layer < WINDOW_Z; ++layer) {
    DO_NOT_UNROLL for (int x = first + (worker & ((1 << column_bits) - 1)); x < last; x += 32) {
      // The loads of several rows are in flight together.
      DO_NOT_UNROLL for (int top = worker >> column_bits; top < rows; top += 3 * row_step) {
        PixelKeys keys[3];
        UNROLL for (int i = 0; i < 3; ++i) {
          keys[i] = load_keys(site, tile.x + x, tile.y - WINDOW_Y / 2 + top + i * row_step,
                              tile.z - WINDOW_Z / 2 + layer);
        }
        UNROLL for (int i = 0; i < 3; ++i) {
          const int row = top + i * row_step;
          if (row >= rows) continue;
          SHARED Key* to = (SHARED Key*)(tile.memory + (layer * KEY_ROWS + row) * PITCH + MARGIN);
          UNROLL for (int l = 0; l < STEP; ++l) {
            const uint key = key_in_channel(keys[i], tile.channel + l);
            has_nans |= is_nan_key(key);
            to[x * STEP + l] = (Key)key;
          }
        }
      }
    }
  }
  if (has_nans) note_nans(tile);
}

#if CHUNK_ALIGNMENT > 0
#define CHUNK 16
#define ROW_CHUNKS (PITCH / CHUNK)
#define TILE_CHUNKS (WINDOW_Z * KEY_ROWS * ROW_CHUNKS)
#define THREAD_CHUNKS ((TILE_CHUNKS + THREADS - 1) / THREADS)
#define CHUNKS_IN_FLIGHT (THREAD_CHUNKS <= 12 ? THREAD_CHUNKS : 8)
// The bytes on each side of a chunk that its words may cover.
#define OVERREACH (CHUNK_ALIGNMENT < 4 ? 4 : 0)

// Byte offsets in a row of the source: where the row of keys starts, and the whole chunks there
// are.
typedef struct {
  Offset start, begin, end;
} Chunks;

INLINE Chunks chunks_of(const PRIVATE Site* site, Tile tile) {
  const Offset row_bytes = (Offset)site->image.geometry.source_size[0] * PIXEL_BYTES;
  Chunks chunks;
  chunks.start = (Offset)texel_index(site, 0, tile.x) * PIXEL_BYTES - MARGIN;
  chunks.begin =
      CHUNK_ALIGNMENT == CHUNK ? 0 : OVERREACH + ((chunks.start - OVERREACH) & (CHUNK - 1));
  chunks.end = chunks.begin + ((row_bytes - OVERREACH - chunks.begin) & -CHUNK);
  return chunks;
}

INLINE void load_chunk(PRIVATE uint* words, SourcePlane plane, const GLOBAL uchar* address) {
#if CHUNK_ALIGNMENT >= 4
  load_source_words(words, address, 4, CHUNK_ALIGNMENT);
#else
  const int skew = (int)(address - plane.buffer) & 3;
  uint whole[5];
  load_source_words(whole, address - skew, 5, 4);
  UNROLL for (int i = 0; i < 4; ++i) words[i] = funnel_shift(whole[i], whole[i + 1], 8 * skew);
#endif
}

INLINE uint greater_keys(uint a, uint b) { return KEY_SIZE == 4 ? max(a, b) : max_pairs(a, b); }

// Copies whole rows of keys. Where the source has no chunk, they get the nearest that it has.
INLINE void copy_chunks(const PRIVATE Site* site, Tile tile, int worker, Chunks chunks) {
  const SourcePlane plane = site->image.source[0];
  const PRIVATE int* size = site->image.geometry.source_size;
  const int top = texel_index(site, 1, tile.y) - WINDOW_Y / 2;
  const int front = texel_index(site, 2, tile.z) - WINDOW_Z / 2;
  uint magnitudes = 0;
  DO_NOT_UNROLL for (int done = 0; done < THREAD_CHUNKS; done += CHUNKS_IN_FLIGHT) {
    uint words[CHUNKS_IN_FLIGHT][4];
    UNROLL for (int i = 0; i < CHUNKS_IN_FLIGHT; ++i) {
      const uint chunk = min((uint)(worker + (done + i) * THREADS), (uint)TILE_CHUNKS - 1);
      const uint row = chunk / ROW_CHUNKS;
      const uint layer = WINDOW_Z > 1 ? row / KEY_ROWS : 0;
      const Offset wanted = chunks.start + (Offset)(chunk - row * ROW_CHUNKS) * CHUNK;
      const int y = border_index(top + (int)(row - layer * KEY_ROWS), size[1]);
      const int z = TARGET_RANK == 3 ? border_index(front + (int)layer, size[2]) : 0;
      const Offset x = min(max(wanted, chunks.begin), chunks.end - CHUNK);
      load_chunk(words[i], plane,
                 plane.data + (tile.channel * plane.channel + x + y * plane.y + z * plane.z));
    }
    UNROLL for (int i = 0; i < CHUNKS_IN_FLIGHT; ++i) {
      const int chunk = worker + (done + i) * THREADS;
      UNROLL for (int w = 0; w < 4; ++w) {
        if (SPREADS_NANS) magnitudes = greater_keys(magnitudes, words[i][w] & ~SIGNS);
        words[i][w] = keys_of_samples(words[i][w]);
      }
      uint4 four;
      four.x = words[i][0], four.y = words[i][1], four.z = words[i][2], four.w = words[i][3];
      if (chunk < TILE_CHUNKS) ((SHARED uint4*)tile.memory)[chunk] = four;
    }
  }
  const uint greatest = max(magnitudes & KEY_MASK, magnitudes >> (32 - KEY_BITS));
  if (is_nan_key(keys_of_samples(greatest))) note_nans(tile);
}

// Whether the rows of keys are all rows of the source, and none is fill.
INLINE bool has_only_source_rows(const PRIVATE Site* site, Tile tile) {
  const PRIVATE int* size = site->image.geometry.source_size;
  const int top = texel_index(site, 1, tile.y) - WINDOW_Y / 2;
  const int front = texel_index(site, 2, tile.z) - WINDOW_Z / 2;
  return !BORDER_IS_CONSTANT || (top >= 0 && top + tile.height + WINDOW_Y - 1 <= size[1] &&
                                 front >= 0 && front + WINDOW_Z <= size[2]);
}
#endif

// No barrier may be skipped, even by a whole workgroup: PoCL would then send all threads the first
// one's way at later branches.
INLINE void copy_tile(const PRIVATE Site* site, Tile tile, int worker) {
  const int first = -(WINDOW_X / 2);
  const int last = first + tile.width + WINDOW_X - 1;
  // The pixels that chunks bring.
  int begin = last, end = last;
#if CHUNK_ALIGNMENT > 0
  const Chunks chunks = chunks_of(site, tile);
  if (tile.width > 0 && chunks.begin < chunks.end && has_only_source_rows(site, tile)) {
    copy_chunks(site, tile, worker, chunks);
    const int x = texel_index(site, 0, tile.x);
    begin = min(max(first, ((int)chunks.begin + PIXEL_BYTES - 1) / PIXEL_BYTES - x), last);
    end = min(max(begin, (int)(chunks.end / PIXEL_BYTES) - x), last);
  }
  workgroup_barrier();
#endif
  DO_NOT_UNROLL for (int side = 0; side < (CHUNK_ALIGNMENT > 0 ? 2 : 1); ++side) {
    const int from = side == 0 ? first : end, to = side == 0 ? begin : last;
    if (from < to && tile.width > 0) copy_texels(site, tile, worker, from, to);
  }
  workgroup_barrier();
}

INLINE GLOBAL uchar* target_row(const PRIVATE Site* site, Tile tile, int y) {
  const TargetPlane plane = site->image.target;
  return pixel_address(plane, tile.x, tile.y + y, tile.z) + tile.channel * plane.channel;
}

INLINE void slide_windows(const PRIVATE Site* site, Tile tile, int worker) {
  const bool may_hold_nans = SPREADS_NANS && *(const SHARED uint*)(tile.memory + NAN_FLAG_AT) != 0;
  const int count = tile.height;
  const SHARED uchar* unit = tile.memory + MARGIN + worker * UNIT;
#if STORES_UNITS
  const Offset pitch = site->image.target.y;
  GLOBAL uchar* out = target_row(site, tile, 0) + worker * UNIT;
#define PUT(address, keys) store_bits(address, samples_of_keys(keys), UNIT)
#else
  const int pitch = ROW_BYTES;
  SHARED uchar* out = tile.memory + RESULTS_AT + worker * UNIT;
#define PUT(address, keys) \
  *(SHARED Unit*)(address) = (Unit)(STORES_ROWS ? samples_of_keys(keys) : keys)
#endif

#define SAMPLE(slab, index) sample_at(unit + (slab)*PITCH, index)
#define RESULT(row, medians)                                                               \
  {                                                                                        \
    const uint settled = settle(site, packed(medians), unit + (row)*PITCH, may_hold_nans); \
    if ((row) == 0 || done + (row) < count) PUT(out + (row)*pitch, settled);               \
  }
#define ADVANCE(rows) unit += (rows)*PITCH, out += (rows)*pitch
  SELECT
}

// Stores the whole words of each row of the target, and then the keys at their ends.
INLINE void store_rows(const PRIVATE Site* site, Tile tile, int worker,
                       const GLOBAL uchar* buffer) {
  const SHARED uchar* results = tile.memory + RESULTS_AT;
  const int bytes = tile.width * PIXEL_BYTES;
  const int column = worker % (ROW_BYTES / 4);
  _Pragma("unroll 4") for (int y = worker / (ROW_BYTES / 4); y < tile.height; y += 4 / UNIT) {
    GLOBAL uchar* row = target_row(site, tile, y);
    const int skew = (int)(buffer - row) & 3, at = 4 * column + skew;
    const SHARED uint* words = (const SHARED uint*)(results + y * ROW_BYTES) + column;
    if (at + 4 <= bytes) store_bits(row + at, funnel_shift(words[0], words[1], 8 * skew), 4);
  }
  DO_NOT_UNROLL for (int i = worker * KEY_SIZE; i < 8 * tile.height; i += THREADS * KEY_SIZE) {
    const int y = i >> 3, byte = i & 3;
    GLOBAL uchar* row = target_row(site, tile, y);
    const int head = min((int)(buffer - row) & 3, bytes);
    const int at = i & 4 ? bytes - ((bytes - head) & 3) + byte : byte;
    if (at < (i & 4 ? bytes : head))
      store_bits(row + at, *(const SHARED Key*)(results + y * ROW_BYTES + at), KEY_SIZE);
  }
}

INLINE void store_pixels(const PRIVATE Site* site, Tile tile, int worker) {
  const SHARED Key* results = (const SHARED Key*)(tile.memory + RESULTS_AT);
  DO_NOT_UNROLL for (int i = worker; i < tile.height * TILE_WIDTH; i += THREADS) {
    const int x = (uint)i % TILE_WIDTH, y = (uint)i / TILE_WIDTH;
    if (x >= tile.width) continue;
    PixelKeys keys;
    UNROLL for (int l = 0; l < TAP_CHANNELS; ++l) keys.channel[l] = results[i * TAP_CHANNELS + l];
    store_keys(site, keys, tile.x + x, tile.y + y, tile.z);
  }
}

INLINE void run(const PRIVATE Call* call) {
  Site site;
  open_site(&site, call, call->image, call->channel_plane);
  const int worker = call->thread_index;
  Tile tile;
  tile.memory = (SHARED uchar*)call->shared;
  tile.channel = call->tile[0] % (TAP_CHANNELS / STEP);
  tile.x = call->tile[0] / (TAP_CHANNELS / STEP) * TILE_WIDTH;
  tile.y = call->tile[1] * ROWS;
  tile.z = call->tile[2];
  // The smaller images of a batch leave some tiles empty.
  const bool exists = is_in_target(&site.image, tile.x, tile.y, tile.z);
  tile.width = exists ? min(TILE_WIDTH, site.image.geometry.target_size[0] - tile.x) : 0;
  tile.height = exists ? min(ROWS, site.image.geometry.target_size[1] - tile.y) : 0;

  if (SPREADS_NANS) {
    if (worker == 0) *(SHARED uint*)(tile.memory + NAN_FLAG_AT) = 0;
    workgroup_barrier();
  }
  copy_tile(&site, tile, worker);
  if (worker * UNIT < tile.width * PIXEL_BYTES) slide_windows(&site, tile, worker);

#if !STORES_UNITS
  workgroup_barrier();
  if (STORES_ROWS) {
    store_rows(&site, tile, worker, call->target);
  } else {
    store_pixels(&site, tile, worker);
  }
#endif
}

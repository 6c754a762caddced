// The taps of the tiled resizes. An axis has rows of one word for each result, so that neighbouring
// threads read neighbouring words: the first texel, the count, a further word, and the weights.

// The target pixels of a workgroup.
typedef struct {
  int x, y, width, height;
  bool is_all_padding;
} Tile;

INLINE Tile open_tile(const PRIVATE Call* call, const PRIVATE Image* image) {
  const PRIVATE int* origin = image->geometry.placement_origin;
  const PRIVATE int* size = image->geometry.placement_size;
  Tile tile;
  tile.x = call->tile[0] << call->arguments->width_bits;
  tile.y = call->tile[1] << call->arguments->height_bits;
  tile.width = min(1 << call->arguments->width_bits, image->geometry.target_size[0] - tile.x);
  tile.height = min(1 << call->arguments->height_bits, image->geometry.target_size[1] - tile.y);
  tile.is_all_padding =
      HAS_PADDING && (tile.x + tile.width <= origin[0] || tile.x >= origin[0] + size[0] ||
                      tile.y + tile.height <= origin[1] || tile.y >= origin[1] + size[1]);
  return tile;
}

#if COMPUTES_TAPS

// Each tile computes those of its own results, in shared memory. The further word is the unit of
// integer weights.

#define AXIS_MEMORY SHARED
#define READ_AXIS(address) (*(address))

#else

// The table starts with a word for each geometry and axis: where that axis lies. It starts with the
// unit of its integer weights, and the further word is the end of all texels read so far.

#define AXIS_MEMORY GLOBAL
#define READ_AXIS(address) READ(uint, address)

#endif

typedef struct {
  const AXIS_MEMORY uint* words;
  int origin, results;
} Axis;

INLINE const AXIS_MEMORY uint* axis_address(Axis axis, int row, int d) {
  return axis.words + (1 + row * axis.results + d - axis.origin);
}

INLINE int first_tap(Axis axis, int d) { return (int)READ_AXIS(axis_address(axis, 0, d)); }
INLINE int count_of_taps(Axis axis, int d) { return (int)READ_AXIS(axis_address(axis, 1, d)); }
INLINE uint weight_word(Axis axis, int d, int k) { return READ_AXIS(axis_address(axis, 3 + k, d)); }
// The next lies `axis.results` words on.
INLINE const AXIS_MEMORY uint* first_weight(Axis axis, int d) { return axis_address(axis, 3, d); }

#if COMPUTES_TAPS

INLINE float weight_unit(Axis axis, int d) { return as_float(*axis_address(axis, 2, d)); }
INLINE int end_of_taps(Axis axis, int d) { return first_tap(axis, d) + count_of_taps(axis, d); }

INLINE Axis open_axis(const PRIVATE Call* call, const PRIVATE Image* image, int index) {
  UNIFORM Arguments* a = call->arguments;
  const int bits = index == 0 ? a->width_bits : index == 1 ? a->height_bits : 0;
  const Axis axis = {(const SHARED uint*)call->shared + (index == 0   ? a->x_axis
                                                         : index == 1 ? a->y_axis
                                                                      : a->z_axis),
                     result_index(image, index, call->tile[index] << bits), 1 << bits};
  return axis;
}

// Running sums are rounded, so the weights add up to exactly 1. Returns their unit.
INLINE float pair_weights(SHARED uint* weights, int stride, int count, float largest) {
  const int bits = min((int)(as_uint(32700 / largest) >> 23) - 127, 21);
  float sum = 0;
  int given = 0;
  DO_NOT_UNROLL for (int k = 0; k < count; ++k) {
    sum += as_float(weights[k * stride]);
    const int total = k + 1 == count ? 1 << bits : (int)rint(sum * (float)(1 << bits));
    const uint weight = (uint)(total - given) & 0xFFFF;
    weights[k / 2 * stride] = k % 2 == 0 ? weight : weights[k / 2 * stride] | weight << 16;
    given = total;
  }
  return as_float((uint)(127 - bits) << 23);
}

// Every thread of the tile must call this. With `pairs_rows`, the weights of y have 16 bits.
INLINE void compute_axes(const PRIVATE Call* call, const PRIVATE Image* image, bool pairs_rows) {
  const Axis x = open_axis(call, image, 0), y = open_axis(call, image, 1);
  const int all = x.results + y.results + (SOURCE_RANK == 3 ? 1 : 0);
  DO_NOT_UNROLL for (int at = call->thread_index; at < all; at += THREADS) {
    Axis axis = x;
    Stretch stretch = stretch_of(image, 0);
    int d = at;
    const bool is_row = at >= x.results && at < x.results + y.results;
    if (is_row) axis = y, stretch = stretch_of(image, 1), d = at - x.results;
    if (SOURCE_RANK == 3 && at + 1 == all) {
      axis = open_axis(call, image, 2), stretch = stretch_of(image, 2), d = 0;
    }
    d += axis.origin;
    if (d >= stretch.m) continue;

    const Footprint footprint = footprint_of(call, stretch, d);
    const int count = footprint.last - footprint.first + 1, stride = axis.results;
    SHARED uint* words = (SHARED uint*)axis_address(axis, 0, d);
    SHARED uint* weights = words + 3 * stride;
    float largest = 0;
    DO_NOT_UNROLL for (int k = 0; k < (ROUNDS_EACH_AXIS ? (count + 3) & ~3 : count); ++k) {
      const uint weight = k < count ? weight_of_texel(&footprint, footprint.first + k) : 0;
      weights[k * stride] = weight;
      largest = fmax(largest, fabs(as_float(weight)));
    }
    words[0] = (uint)footprint.first;
    words[stride] = (uint)count;
    if (pairs_rows && is_row)
      words[2 * stride] = as_uint(pair_weights(weights, stride, count, largest));
  }
  workgroup_barrier();
}

#else

INLINE float weight_unit(Axis axis, int d) { return as_float(READ(uint, axis.words)); }
INLINE int end_of_taps(Axis axis, int d) { return (int)READ(uint, axis_address(axis, 2, d)); }

INLINE Axis open_axis(const PRIVATE Call* call, const PRIVATE Image* image, int index) {
  const GLOBAL uint* table = (const GLOBAL uint*)call->table;
  const Axis axis = {table + READ(uint, table + (GEOMETRY_BY_IMAGE ? 3 * image->index : 0) + index),
                     0, image->geometry.placement_size[index]};
  return axis;
}

INLINE void compute_axes(const PRIVATE Call* call, const PRIVATE Image* image, bool pairs_rows) {}

#endif

// The minimum, maximum or mode of each block, on keys of any size. median/keys.h says what a key
// is.

#include "common/tiling.cl"

#define IS_WIDE (KEY_SIZE == 8)
#define KEY_CHANNELS (IS_WIDE ? 1 : TAP_CHANNELS)
#if IS_WIDE
typedef uint64 Key;
#else
typedef uint Key;
#endif
#define KEY_MASK (~(Key)0 >> (8 * (sizeof(Key) - KEY_SIZE)))

// Of the keys of a block that lie above some floor: the least, and how often it comes.
typedef struct {
  Key key;
  int count;
} Least;

INLINE Key key_of(UNIFORM Arguments* a, Pixel texel, int l) {
#if IS_WIDE
  const Key bits = (Key)texel.channel[1] << 32 | texel.channel[0];
#else
  const Key bits = bits_of_channel(texel.channel[l], KEY_TYPE) & KEY_MASK;
#endif
  return bits ^ (Key)a->flip ^ ((bits & (Key)a->flip) != 0 ? (Key)a->negative_flip : 0);
}

// For a maximum the keys are turned, and for an extreme a NaN comes first. Every NaN is the same
// key.
INLINE Least least_from(const PRIVATE Call* call, const PRIVATE Image* image, Place p, int l,
                        Key floor) {
  UNIFORM Arguments* a = call->arguments;
  const PRIVATE int* size = image->geometry.source_size;
  Least least = {KEY_MASK, 0};
  for (int z = p.z; z < p.z + min(BLOCK_Z, size[2] - p.z); ++z) {
    for (int y = p.y; y < p.y + min(BLOCK_Y, size[1] - p.y); ++y) {
      for (int x = p.x; x < p.x + min(BLOCK_X, size[0] - p.x); ++x) {
        Key key = key_of(a, read_texel(image, x, y, z), l);
        const bool is_ignored = ((key - (Key)a->first_ignored) & KEY_MASK) < (Key)a->ignored_keys;
        const bool is_nan = ((key - (Key)a->first_nan) & KEY_MASK) < (Key)a->nan_keys;
        key = is_nan ? (IS_MODE ? (Key)a->nan_result : 0) : IS_MAXIMUM ? key ^ KEY_MASK : key;
        if (is_ignored || key < floor || key > least.key) continue;
        least.count = key == least.key ? least.count + 1 : 1;
        least.key = key;
      }
    }
  }
  return least;
}

// The mode takes the keys in turn, until those that are left are too few to win.
INLINE Key reduce_block(const PRIVATE Call* call, const PRIVATE Image* image, Place p, int l) {
  UNIFORM Arguments* a = call->arguments;
  Least best = {0, 0};
  int left = BLOCK_X * BLOCK_Y * BLOCK_Z;
  Key floor = 0;
  DO_NOT_UNROLL while (left > best.count) {
    const Least next = least_from(call, image, p, l, floor);
    if (next.count > best.count) best = next;
    left = !IS_MODE || next.count == 0 || next.key == KEY_MASK ? 0 : left - next.count;
    floor = next.key + 1;
  }
  Key key = IS_MAXIMUM ? best.key ^ KEY_MASK : best.key;
  if (!IS_MODE && a->nan_keys > 0 && best.key == 0) key = (Key)a->nan_result;
  if (best.count == 0) key = (Key)a->empty_result;
  return key ^ (Key)a->flip ^ ((key & (Key)a->flip) == 0 ? (Key)a->negative_flip : 0);
}

INLINE void run(const PRIVATE Call* call) {
  const int channel_plane = channel_plane_of_thread(call);
  if (HAS_CHANNEL_PLANES && channel_plane >= call->arguments->channel_planes) return;
  Image image;
  open_image(&image, call, call->image, channel_plane);
  const Place p = place_of(call, 0);
  if (!is_in_target(&image, p.x, p.y, p.z)) return;
  const Place first = {result_index(&image, 0, p.x) * BLOCK_X,
                       result_index(&image, 1, p.y) * BLOCK_Y,
                       result_index(&image, 2, p.z) * BLOCK_Z};
  Pixel result = {{0}};
  UNROLL for (int l = 0; l < KEY_CHANNELS; ++l) {
    const Key bits = reduce_block(call, &image, first, l);
#if IS_WIDE
    result.channel[0] = (uint)bits, result.channel[1] = (uint)(bits >> 32);
#else
    result.channel[l] = channel_in_word(bits, 0, KEY_TYPE);
#endif
  }
  write_pixel(&image, result, p.x, p.y, p.z);
}

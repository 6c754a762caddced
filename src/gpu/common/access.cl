// From a launch's arguments to one image, and single pixels of it.

#include "common/memory.cl"

#define SOURCE_SIZE size_of(SOURCE_TYPE)
#define TARGET_SIZE size_of(TARGET_TYPE)
// The channels in one plane of the source.
#define PLANE_CHANNELS (SOURCE_PLANES == 3 || SOURCE_IS_SENSOR ? 1 : SOURCE_CHANNELS)

INLINE int64 start_of(Surface surface, int image, int channel_plane) {
  const int64 start = surface.offset + image * surface.image;
  return HAS_CHANNEL_PLANES ? start + (channel_plane >> 2) * surface.slice +
                                  (channel_plane & 3) * surface.channel_plane
                            : start;
}

// The x and channel strides are constants wherever the form settles them.
INLINE Offset x_stride(Surface surface, int form, int size, int channels) {
  return form == STRIDED ? (Offset)surface.x : form == PACKED ? size * channels : size;
}

INLINE Offset channel_stride(Surface surface, int form, int size) {
  return form == PACKED ? size : (Offset)surface.channel;
}

// Where the calling workgroup starts.
INLINE void locate_workgroup(PRIVATE Call* call, uint x, uint y, uint z) {
  const uint row = y + (uint)call->arguments->first_row;
  const uint rows = (uint)call->arguments->tiles_down;
  const uint slice = z + (uint)call->arguments->first_slice;
  const uint slices = (uint)call->arguments->slices_per_image;
  call->tile[0] = (int)x;
  call->tile[1] = (int)(TARGET_RANK == 3 ? row % rows : row);
  call->tile[2] = (int)(TARGET_RANK == 3 ? row / rows : 0);
  call->image = call->arguments->first_image + (int)(HAS_CHANNEL_PLANES ? slice / slices : slice) *
                                                   call->arguments->images_per_tile;
  call->channel_plane =
      (int)(HAS_CHANNEL_PLANES ? slice % slices : 0) * call->arguments->channel_planes_per_tile;
}

// The target's stride along an axis. Where the parameter is not 0, the axis starts at its far end.
INLINE Offset mirrored(PRIVATE Image* image, int parameter, int axis, Offset stride) {
  if (as_float(image->parameters[parameter]) == 0) return stride;
  image->target.data += (image->geometry.target_size[axis] - 1) * stride;
  return -stride;
}

INLINE void open_image(PRIVATE Image* image, const PRIVATE Call* call, int index,
                       int channel_plane) {
  image->index = index;
  image->channel_plane = channel_plane;
  load_record(image, call);
#ifdef LAYER_PARAMETER
  const uint layer = image->parameters[LAYER_PARAMETER];
  const int source_index = layer < (uint)call->arguments->layer_count ? (int)layer : 0;
#else
  const int source_index = LAYERED ? 0 : index;
#endif
  UNROLL for (int p = 0; p < SOURCE_PLANES; ++p) {
    const int frame = FRAMES_PER_LAUNCH > 1 ? index - call->arguments->first_image : 0;
    const Surface surface = call->arguments->source[frame * SOURCE_PLANES + p];
    const PRIVATE int* origin = image->geometry.source_origin;
    PRIVATE SourcePlane* plane = &image->source[p];
    plane->buffer = call->source[p];
    plane->begin = plane->buffer + surface.begin;
    plane->end = plane->buffer + surface.end;
    plane->x = x_stride(surface, p == 0 ? SOURCE_FORM : STRIDED, SOURCE_SIZE, PLANE_CHANNELS);
    plane->y = (Offset)surface.y;
    plane->z = SOURCE_RANK == 3 ? (Offset)surface.z : 0;
    plane->channel = channel_stride(surface, SOURCE_FORM, SOURCE_SIZE);
    plane->image = surface.image;
    plane->width = surface.width;
    plane->height = surface.height;
    plane->data = plane->buffer + start_of(surface, source_index, channel_plane);
    if (p == 0 && !SOURCE_IS_SENSOR)
      plane->data += origin[0] * plane->x + origin[1] * plane->y + origin[2] * plane->z;
  }
  const Surface surface = call->arguments->target;
  image->target.data = call->target + start_of(surface, index, channel_plane);
  image->target.x =
      x_stride(surface, TARGET_FORM, TARGET_SIZE, TARGET_IS_YUV ? 1 : TARGET_CHANNELS);
  image->target.y = (Offset)surface.y;
  image->target.z = TARGET_RANK == 3 ? (Offset)surface.z : 0;
  image->target.channel = channel_stride(surface, TARGET_FORM, TARGET_SIZE);
  image->target.image = surface.image;
#ifdef MIRROR_X_PARAMETER
  image->target.x = mirrored(image, MIRROR_X_PARAMETER, 0, image->target.x);
#endif
#ifdef MIRROR_Y_PARAMETER
  image->target.y = mirrored(image, MIRROR_Y_PARAMETER, 1, image->target.y);
#endif
#ifdef MIRROR_Z_PARAMETER
  image->target.z = mirrored(image, MIRROR_Z_PARAMETER, 2, image->target.z);
#endif
}

INLINE int images_of_tile(const PRIVATE Call* call) {
  return min(call->arguments->images_per_tile, call->arguments->images - call->image);
}

// For images, or channel planes, that differ in nothing but their texels.
INLINE void next_image(PRIVATE Image* image) {
  UNROLL for (int p = 0; p < SOURCE_PLANES; ++p) image->source[p].data += image->source[p].image;
  image->target.data += image->target.image;
#ifdef PLANES_SHARE_TAPS
  ++image->channel_plane;
#else
  ++image->index;
#endif
}

// As one opaque instruction, or the compiler keeps a pointer in registers for every load.
INLINE const GLOBAL uchar* step_from(const GLOBAL uchar* start, Offset bytes) {
#if NVIDIA && !WIDE_OFFSETS && !SOURCE_IS_NATIVE
  asm("mad.wide.s32 %0, %1, 1, %0;" : "+l"(start) : "r"(bytes));
  return start;
#else
  return start + bytes;
#endif
}

INLINE const GLOBAL uchar* texel_address(SourcePlane plane, int x, int y, int z) {
  const Offset offset = x * plane.x + y * plane.y + z * plane.z;
#if SHARES_TAPS
  return step_from(plane.data, offset);
#else
  return plane.data + offset;
#endif
}

INLINE GLOBAL uchar* pixel_address(TargetPlane plane, int x, int y, int z) {
  return plane.data + (x * plane.x + y * plane.y + z * plane.z);
}

// `count` words from any address, by way of the `count + 1` aligned words around them.
INLINE void load_skewed_words(PRIVATE uint* words, SourcePlane plane, const GLOBAL uchar* address,
                              int count) {
  const int skew = (int)(address - plane.buffer) & 3;
  uint low = load_source_bits(address - skew, 4);
  UNROLL for (int i = 0; i < count; ++i) {
    const uint high = load_source_bits(address - skew + 4 * i + 4, 4);
    words[i] = funnel_shift(low, high, 8 * skew);
    low = high;
  }
}

#if SOURCE_PLANES == 3
#include "common/chroma.cl"
#elif SOURCE_IS_SENSOR
#include "common/sensor.cl"
#endif

// The stored channels of a texel, `layer` images on from this one.
INLINE Pixel load_texel(const PRIVATE Image* image, int x, int y, int z, int layer) {
  const SourcePlane plane = image->source[0];
  const GLOBAL uchar* address = texel_address(plane, x, y, z) + layer * plane.image;
  Pixel texel = {{0}};
#if SOURCE_PLANES == 3
  const PRIVATE int* origin = image->geometry.source_origin;
  texel.channel[0] = load_channel(0, address);
  texel.channel[1] = chroma_at(image, 1, origin[0] + x, origin[1] + y, layer);
  texel.channel[2] = chroma_at(image, 2, origin[0] + x, origin[1] + y, layer);
#elif SOURCE_IS_SENSOR
  load_sensor_block(image, &texel, 1, 1, x, y, layer, false);
#elif SOURCE_IS_NATIVE && !HAS_CHANNEL_PLANES
  uint words[4];
  load_native(words, 0, address, bytes_of_texel(0), true);
  UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) texel.channel[l] =
      channel_in_words(words, l, SOURCE_TYPE);
#else
  const int bytes = SOURCE_SIZE * SOURCE_CHANNELS;
  const int alignment = SOURCE_FORM == PACKED ? common_alignment(SOURCE_ALIGNMENT, bytes) : 1;
  uint words[4] = {0};
  if (alignment >= 4) load_source_words(words, address, bytes / 4, alignment);
  UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) {
    texel.channel[l] = alignment >= 4 ? channel_in_words(words, l, SOURCE_TYPE)
                                      : load_channel(0, address + l * plane.channel);
  }
#endif
  return texel;
}

// A texel as the taps see it.
INLINE Pixel read_texel(const PRIVATE Image* image, int x, int y, int z) {
  return decode(image, load_texel(image, x, y, z, 0), x, y, z);
}

INLINE void store_pixel(const PRIVATE Image* image, Pixel pixel, int x, int y, int z) {
  GLOBAL uchar* address = pixel_address(image->target, x, y, z);
#if TARGET_IS_NATIVE && !HAS_CHANNEL_PLANES
  uint texel[4] = {0};
  UNROLL for (int l = 0; l < TARGET_CHANNELS; ++l) {
    put_bytes(texel, l * TARGET_SIZE, bits_of_channel(pixel.channel[l], TARGET_TYPE), TARGET_SIZE);
  }
  store_native(address, texel, bytes_of_texel(TARGET_TEXTURE));
#else
  const int bytes = TARGET_SIZE * TARGET_CHANNELS;
  const int alignment = TARGET_FORM == PACKED ? common_alignment(TARGET_ALIGNMENT, bytes) : 1;
  if (alignment >= 4) {
    uint words[4];
    UNROLL for (int i = 0; i < bytes / 4; ++i) {
      words[i] = word_of_channels(pixel.channel + i * 4 / TARGET_SIZE, TARGET_TYPE);
    }
    store_words(address, words, bytes / 4, alignment);
    return;
  }
  if (bytes == 2 && alignment == 2 && TARGET_CHANNELS == 2) {
    store_bits(address,
               permute_bytes(bits_of_channel(pixel.channel[0], TARGET_TYPE),
                             bits_of_channel(pixel.channel[1], TARGET_TYPE), 0x0040),
               2);
    return;
  }
  UNROLL for (int l = 0; l < TARGET_CHANNELS; ++l) {
    store_bits(address + l * image->target.channel, bits_of_channel(pixel.channel[l], TARGET_TYPE),
               TARGET_SIZE);
  }
#endif
}

// Runs the ops on the taps' result for a target pixel, and stores it.
INLINE void write_pixel(const PRIVATE Image* image, Pixel result, int x, int y, int z) {
  store_pixel(image, apply_ops(image, result, x, y, z), x, y, z);
}

INLINE bool is_in_target(const PRIVATE Image* image, int x, int y, int z) {
  const PRIVATE int* size = image->geometry.target_size;
  return x < size[0] && y < size[1] && (TARGET_RANK < 3 || z < size[2]);
}

// Whether a target pixel takes `padding_of(image)` in place of a result.
INLINE bool is_padding(const PRIVATE Image* image, int x, int y) {
  const PRIVATE int* origin = image->geometry.placement_origin;
  const PRIVATE int* size = image->geometry.placement_size;
  return HAS_PADDING &&
         ((uint)(x - origin[0]) >= (uint)size[0] || (uint)(y - origin[1]) >= (uint)size[1]);
}

// The result that a target pixel takes on one axis, or the nearest there is.
INLINE int result_index(const PRIVATE Image* image, int axis, int position) {
  const int index = position - image->geometry.placement_origin[axis];
  return axis >= TARGET_RANK ? 0 : min(max(index, 0), image->geometry.placement_size[axis] - 1);
}

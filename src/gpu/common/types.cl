// What a launch says of its memory, and what a thread keeps of one image.

// How the samples of a row lie: a pixel's side by side, each channel's side by side, or any other
// way.
#define PACKED 0
#define PLANAR 1
#define STRIDED 2

// Bytes within one image.
#if WIDE_OFFSETS
typedef int64 Offset;
#else
typedef int Offset;
#endif

// One plane in a buffer, in bytes. Only those from `begin` up to `end` may be read.
typedef struct {
  int64 offset, x, y, z, channel, image, channel_plane, slice, begin, end;
  int width, height;
} Surface;

// What is known of a native texture when compiling: its `NativeKind`, and its texels' components
// and their size.
typedef struct {
  int kind, components, size;
} Native;

// What a launch says of one.
typedef struct {
  int row_bits, layer_bits, row_bytes, height;
} Spread;

// A place in one.
typedef struct {
  int byte, y, z;
} Spot;

// Taps count from `source_origin`. Target pixel p takes result p - placement_origin, or padding
// where that is outside `placement_size`.
typedef struct {
  int source_origin[3], source_size[3], placement_origin[3], placement_size[3], target_size[3];
} Geometry;

// `data` is the texel at the source origin; in a plane of chroma or a sensor's, the first of the
// frame. `buffer` is aligned to 16 bytes, so a distance from it shows an address's alignment.
typedef struct {
  const GLOBAL uchar *data, *buffer, *begin, *end;
  Offset x, y, z, channel;
  int64 image;
  int width, height;
} SourcePlane;

typedef struct {
  GLOBAL uchar* data;
  Offset x, y, z, channel;
  int64 image;
} TargetPlane;

// One image of the batch, or one channel of it in a texture of more than four.
typedef struct {
  SourcePlane source[SOURCE_PLANES];
  TargetPlane target;
  Geometry geometry;
  uint parameters[PARAMETERS];
#ifdef OPERANDS
  // Those that are images.
  const GLOBAL uchar* operands[OPERANDS];
  Surface surfaces[OPERANDS];
#endif
  int index, channel_plane;
} Image;

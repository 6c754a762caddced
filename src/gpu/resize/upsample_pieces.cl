// For packed pixels whose repeats suit no one store. A piece is 16 aligned bytes of a target row,
// gathered sample by sample. If all rows are aligned, it also serves those that repeat its own.

#define ROW_REPEATS (TARGET_RANK > 1 && ROWS_ARE_ALIGNED ? FACTOR : 1)
#define PLANE_REPEATS (TARGET_RANK > 2 && ROWS_ARE_ALIGNED ? FACTOR : 1)
#define SAMPLES (16 / TARGET_SIZE)

INLINE Channel load_repeated(const GLOBAL uchar* texels, uint sample) {
  const uint from =
      sample / (TARGET_CHANNELS * FACTOR) * TARGET_CHANNELS + sample % TARGET_CHANNELS;
  return load_channel(0, step_from(texels, (Offset)from * SOURCE_SIZE));
}

INLINE void run(const PRIVATE Call* call) {
  UNIFORM Arguments* a = call->arguments;
  const uint index = (uint)(call->tile[0] * THREADS + call->thread_index);
  if (index >= (uint)a->pieces) return;
  Image image;
  open_image(&image, call, call->image, 0);
  const uint line = index / (uint)a->parts;
  const uint lines = (uint)image.geometry.target_size[1] / ROW_REPEATS;
  const uint plane = TARGET_RANK > 2 ? line / lines : 0;
  const uint y = (line - plane * lines) * ROW_REPEATS, z = plane * PLANE_REPEATS;
  const GLOBAL uchar* texels = texel_address(image.source[0], 0, y / FACTOR, z / FACTOR);
  image.target.data = pixel_address(image.target, 0, y, z);

  const int skew = ROWS_ARE_ALIGNED ? 0 : (int)(image.target.data - call->target) & 15;
  const int first = (int)(index - line * (uint)a->parts) * SAMPLES - skew / TARGET_SIZE;
  const int end = TARGET_CHANNELS * image.geometry.target_size[0];
  const bool is_whole = first >= 0 && first + SAMPLES <= end;
  uint words[4] = {0};
  if (is_whole) {
    Channel samples[16];
    UNROLL for (int k = 0; k < SAMPLES; ++k) samples[k] = load_repeated(texels, first + k);
    UNROLL for (int w = 0; w < 4; ++w) {
      words[w] = word_of_channels(samples + w * 4 / TARGET_SIZE, TARGET_TYPE);
    }
  }
  DO_NOT_UNROLL for (int repeat = 0; repeat < PLANE_REPEATS * ROW_REPEATS; ++repeat) {
    GLOBAL uchar* row = pixel_address(image.target, 0, repeat % ROW_REPEATS, repeat / ROW_REPEATS);
    if (is_whole) {
      store_words(row + first * TARGET_SIZE, words, 4, 16);
      continue;
    }
    UNROLL_TWICE for (int at = max(first, 0); at < min(first + SAMPLES, end); ++at) {
      store_bits(row + at * TARGET_SIZE, load_repeated(texels, at), TARGET_SIZE);
    }
  }
}

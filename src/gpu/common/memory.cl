// Every load from the source and every store to the target. Either may be a native texture.

INLINE uint load_source_bits(const GLOBAL uchar* address, int size) {
#if SOURCE_IS_NATIVE
  uint words[4];
  load_native(words, 0, address, size, size == size_of(SOURCE_TYPE) && size < 4);
  return words[0];
#else
  return load_bits(address, size);
#endif
}

INLINE void load_source_words(PRIVATE uint* words, const GLOBAL uchar* address, int count,
                              int alignment) {
#if SOURCE_IS_NATIVE
  const int width = words_at_once(count, alignment);
  UNROLL for (int i = 0; i < count; i += width)
      load_native(words + i, 0, address + 4 * i, 4 * width, false);
#else
  load_words(words, address, count, alignment);
#endif
}

// One sample of the source's plane `p`.
INLINE Channel load_channel(int p, const GLOBAL uchar* address) {
  uint words[4];
#if SOURCE_IS_NATIVE
  load_native(words, p, address, size_of(SOURCE_TYPE), true);
#else
  words[0] = load_bits(address, size_of(SOURCE_TYPE));
#endif
  return channel_in_word(words[0], 0, SOURCE_TYPE);
}

INLINE void store_bits(GLOBAL uchar* address, uint bits, int size) {
#if TARGET_IS_NATIVE
  const uint words[4] = {bits};
  store_native(address, words, size);
#else
  if (size == 1) *address = (uchar)bits;
  if (size == 2) *(GLOBAL ushort*)address = (ushort)bits;
  if (size == 4) *(GLOBAL uint*)address = bits;
#endif
}

INLINE void store_words(GLOBAL uchar* address, const PRIVATE uint* words, int count,
                        int alignment) {
  const int width = words_at_once(count, alignment);
  UNROLL for (int i = 0; i < count; i += width) {
#if TARGET_IS_NATIVE
    store_native(address + 4 * i, words + i, 4 * width);
#else
    if (width == 4) {
      uint4 four;
      four.x = words[i], four.y = words[i + 1], four.z = words[i + 2], four.w = words[i + 3];
      *(GLOBAL uint4*)(address + 4 * i) = four;
    } else if (width == 2) {
      uint2 two;
      two.x = words[i], two.y = words[i + 1];
      *(GLOBAL uint2*)(address + 4 * i) = two;
    } else {
      *(GLOBAL uint*)(address + 4 * i) = words[i];
    }
#endif
  }
}

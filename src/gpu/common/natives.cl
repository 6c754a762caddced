// Native textures as memory. An address counts from a null pointer, through rows and layers that
// lie a power of two apart. Textures 0 to 2 are the planes of the source, and `bytes` is a power of
// two up to 16 that is known when compiling.

#define TARGET_TEXTURE 3

INLINE Spot spot_of(int index, const GLOBAL uchar* address) {
  const Spread spread = natives->arguments->spreads[index];
  const int64 distance =
      address - (index == TARGET_TEXTURE ? natives->target : natives->source[index]);
  const uint row = (uint)distance >> spread.row_bits;
  const bool is_flat = native_at(index).kind == 0;
  Spot spot;
  spot.byte = (int)((uint)distance & ((1u << spread.row_bits) - 1));
  spot.y = (int)(is_flat ? row : row & ((1u << (spread.layer_bits - spread.row_bits)) - 1));
  spot.z = is_flat ? 0 : (int)(distance >> spread.layer_bits);
  return spot;
}

INLINE int bytes_of_texel(int index) { return native_at(index).components * native_at(index).size; }

// Puts the low `bytes` of `bits` at byte `at` of words that start as 0.
INLINE void put_bytes(PRIVATE uint* words, int at, uint bits, int bytes) {
  words[at / 4] |= bits_in_word(bits, 0, bytes) << 8 * (at % 4);
}

// Where `is_inside` is false, the bytes may reach past the end of their row.
INLINE void load_texels(PRIVATE uint* words, int index, Spot at, int bytes, bool is_inside) {
  const Spread spread = natives->arguments->spreads[index];
  const int size = native_at(index).size, texel = bytes_of_texel(index);
  const int y = is_inside || native_at(index).kind == 0 ? at.y : min(at.y, spread.height - 1);
  uint whole[4] = {0};
  UNROLL for (int first = 0; first < bytes; first += texel) {
    const int byte = is_inside ? at.byte + first : min(at.byte + first, spread.row_bytes - 1);
    const Words samples = read_native(index, (int)((uint)byte / texel), y, at.z);
    UNROLL for (int l = 0; l < texel / size; ++l)
        put_bytes(whole, first + l * size, samples.word[l], size);
  }
  const int skipped = bytes < texel ? at.byte & (texel - 1) : 0;
  UNROLL for (int i = 0; i < (bytes + 3) / 4; ++i) {
    uint word = whole[i];
    UNROLL for (int k = i + 1; k < texel / 4; ++k) word = skipped / 4 + i == k ? whole[k] : word;
    words[i] = bytes < 4 ? bits_in_word(word >> 8 * (skipped & 3), 0, bytes) : word;
  }
}

INLINE void load_native(PRIVATE uint* words, int index, const GLOBAL uchar* address, int bytes,
                        bool is_inside) {
  const Spot at = spot_of(index, address);
#ifdef SOURCE_SURFACE_ALIGNMENT
  if (index == 0) {
    // A load that crosses the end of its row gives nothing but zeros.
    const int piece = SOURCE_SURFACE_ALIGNMENT;
    if (is_inside || bytes <= piece ||
        at.byte + bytes <= natives->arguments->spreads[0].row_bytes) {
      load_surface(words, source_texture, native_at(0).kind, at, bytes);
      return;
    }
    UNROLL for (int i = 0; i < (bytes + 3) / 4; ++i) words[i] = 0;
    UNROLL for (int first = 0; first < bytes; first += piece) {
      const Spot part = {at.byte + first, at.y, at.z};
      uint loaded[4];
      load_surface(loaded, source_texture, native_at(0).kind, part, piece);
      UNROLL for (int i = 0; i < piece; i += 4)
          put_bytes(words, first + i, loaded[i / 4], min(piece, 4));
    }
    return;
  }
#endif
  load_texels(words, index, at, bytes, is_inside);
}

// Unless the target is a surface, the bytes are whole texels.
INLINE void store_native(GLOBAL uchar* address, const PRIVATE uint* words, int bytes) {
  const Spot at = spot_of(TARGET_TEXTURE, address);
#ifdef TARGET_SURFACE_ALIGNMENT
  store_surface(target_texture, native_at(TARGET_TEXTURE).kind, at, words, bytes);
#else
  const int size = native_at(TARGET_TEXTURE).size, texel = bytes_of_texel(TARGET_TEXTURE);
  UNROLL for (int first = 0; first < bytes; first += texel) {
    Words samples = {{0}};
    UNROLL for (int l = 0; l < texel / size; ++l) {
      const int byte = first + l * size;
      samples.word[l] = bits_in_word(words[byte / 4], byte % 4 / size, size);
    }
    write_native(samples, (int)((uint)at.byte / texel) + first / texel, at.y, at.z);
  }
#endif
}

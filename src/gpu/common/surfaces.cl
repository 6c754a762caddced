// CUDA's surfaces, which move any aligned bytes of a row whatever the texels are.

template <class Bytes>
INLINE Bytes read_surface(uint64 surface, int kind, Spot at) {
  if (kind == 0) return surf2Dread<Bytes>(surface, at.byte, at.y, cudaBoundaryModeZero);
  if (kind == 2) return surf3Dread<Bytes>(surface, at.byte, at.y, at.z, cudaBoundaryModeZero);
  return surf2DLayeredread<Bytes>(surface, at.byte, at.y, at.z, cudaBoundaryModeZero);
}

template <class Bytes>
INLINE void write_surface(uint64 surface, int kind, Spot at, Bytes bytes) {
  if (kind == 0) surf2Dwrite(bytes, surface, at.byte, at.y, cudaBoundaryModeZero);
  if (kind == 1) surf2DLayeredwrite(bytes, surface, at.byte, at.y, at.z, cudaBoundaryModeZero);
  if (kind == 2) surf3Dwrite(bytes, surface, at.byte, at.y, at.z, cudaBoundaryModeZero);
}

INLINE void load_surface(uint* words, uint64 surface, int kind, Spot at, int bytes) {
  if (bytes == 16) {
    const uint4 four = read_surface<uint4>(surface, kind, at);
    words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
  } else if (bytes == 8) {
    const uint2 two = read_surface<uint2>(surface, kind, at);
    words[0] = two.x, words[1] = two.y;
  } else {
    words[0] = bytes == 4   ? read_surface<uint>(surface, kind, at)
               : bytes == 2 ? read_surface<ushort>(surface, kind, at)
                            : read_surface<uchar>(surface, kind, at);
  }
}

INLINE void store_surface(uint64 surface, int kind, Spot at, const uint* words, int bytes) {
  if (bytes == 16)
    write_surface(surface, kind, at, make_uint4(words[0], words[1], words[2], words[3]));
  if (bytes == 8) write_surface(surface, kind, at, make_uint2(words[0], words[1]));
  if (bytes == 4) write_surface(surface, kind, at, words[0]);
  if (bytes == 2) write_surface(surface, kind, at, (ushort)words[0]);
  if (bytes == 1) write_surface(surface, kind, at, (uchar)words[0]);
}

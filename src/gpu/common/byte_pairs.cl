// Loads a row of TAPS 8-bit texels as the operands of dot products: for each channel, pairs of
// bytes from neighbouring texels, left then right.

typedef struct {
  // Word [p][w] holds texels 2p and 2p + 1: channel 2w in its low half, and the next in its high
  // half.
  uint word[TAPS / 2][2];
} BytePairs;

INLINE BytePairs load_pairs_by_bytes(SourcePlane plane, Offset offset, int row) {
  BytePairs pairs = {{{0}}};
  UNROLL for (int l = 0; l < SOURCE_CHANNELS; ++l) {
    const GLOBAL uchar* start = plane.data + row * plane.y;
    const GLOBAL uchar* first = SOURCE_FORM == PACKED
                                    ? step_from(start, offset) + l
                                    : step_from(start + l * plane.channel, offset);
    UNROLL for (int k = 0; k < TAPS; ++k) {
      pairs.word[k / 2][l / 2] += load_source_bits(first + k * plane.x, 1)
                                  << 8 * (k % 2 + l % 2 * 2);
    }
  }
  return pairs;
}

#define ROW_BYTES (TAPS * SOURCE_CHANNELS)
#define ROW_WORDS ((ROW_BYTES + 3) / 4)

// It reads the aligned words that hold the texels. Texels of four channels are aligned themselves.
INLINE BytePairs load_pairs_by_words(SourcePlane plane, Offset offset, int row) {
  const GLOBAL uchar* start = plane.data + row * plane.y;
  const int start_skew = SOURCE_ALIGNMENT >= 4 ? 0 : (int)(start - plane.buffer) & 3;
  const Offset distance = offset + start_skew;
  const int skew = SOURCE_CHANNELS == 4 ? 0 : (int)distance & 3;
  const GLOBAL uchar* address = step_from(start - start_skew, distance - skew);
  uint words[ROW_WORDS + 1];
  UNROLL for (int i = 0; i <= ROW_WORDS; ++i) {
    words[i] = 4 * i < skew + ROW_BYTES ? load_source_bits(address + 4 * i, 4) : 0;
  }
  UNROLL for (int i = 0; i < ROW_WORDS; ++i) {
    if (SOURCE_CHANNELS < 4) words[i] = funnel_shift(words[i], words[i + 1], 8 * skew);
  }
  BytePairs pairs = {{{0}}};
  UNROLL for (int p = 0; p < TAPS / 2; ++p) {
    UNROLL for (int l = 0; l < SOURCE_CHANNELS; l += 2) {
      const int first = 2 * p * SOURCE_CHANNELS + l;
      const uint selector = 0x1111 * (first % 4) + 0x1010 * SOURCE_CHANNELS + 0x1100;
      pairs.word[p][l / 2] = permute_bytes(words[first / 4], words[first / 4 + 1], selector);
    }
  }
  return pairs;
}

// Unless rows are whole words, the words at a texture's two ends hold bytes that are not its own.
INLINE bool may_load_words(SourcePlane plane, Offset lowest, Offset highest) {
  if (!LOADS_WORDS || SOURCE_ALIGNMENT >= 4) return LOADS_WORDS;
  const Offset rows = (TAPS - 1) * plane.y;
  return plane.data - plane.begin >= 3 - lowest - min(rows, (Offset)0) &&
         plane.end - plane.data >= ROW_BYTES + 3 + highest + max(rows, (Offset)0);
}

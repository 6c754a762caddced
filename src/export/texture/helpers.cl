// What the kernels of the texture form call. An export keeps only what it uses, and no macro.

#if IS_CUDA
typedef unsigned int uint;

INLINE unsigned short to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

INLINE float round_to_half(float value) {
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(to_half(value)));
  return value;
}
#elif IS_OPENCL
// A write to an image of halves may truncate.
INLINE float round_to_half(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return vload_half(0, (const half*)&bits);
}
#endif

INLINE float round_to_bfloat(float value) {
  const uint bits = (uint)AS_INT(value);
  return isnan(value) ? value : AS_FLOAT((bits + 0x7FFFu + (bits >> 16 & 1u)) & 0xFFFF0000u);
}

// What a store as an integer type keeps of a value.
INLINE float to_integer(float value, float lowest, float highest) {
  return isnan(value) ? 0.0f : fmin(fmax(rint(value), lowest), highest);
}

INLINE int to_int32(float value) {
  return value >= 2147483648.0f ? 0x7FFFFFFF : (int)to_integer(value, -2147483648.0f, value);
}

INLINE int within(int index, int n) { return min(max(index, 0), n - 1); }

// The weights are sixteenths, so the sum is exact.
INLINE float blend_chroma(float side, float own, float beside, float above, float across) {
  return 0.75f * (own + side * (beside - own)) + 0.25f * (above + side * (across - above));
}

#if BORDER_IS_PERIODIC
#include "common/borders.cl"
#endif

#include "common/cubic.cl"

#if HAS_IGNORE
INLINE bool is_ignored(SCALAR value) { return IS_IGNORED; }
#endif

#if IS_RESIZE
// Result d of m lies exactly `numerator / denominator` texels after the first of n.
#if ALIGN_CENTER
INLINE int numerator(int d, int n, int m) { return (2 * d + 1) * n - m; }
INLINE int denominator(int m) { return 2 * m; }
#elif ALIGN_ORIGIN
INLINE int numerator(int d, int n, int m) { return d * n; }
INLINE int denominator(int m) { return m; }
#else
INLINE int numerator(int d, int n, int m) { return d * (n - 1); }
INLINE int denominator(int m) { return max(m - 1, 1); }
#endif

// Result d of m takes one of n texels. Integers keep the choice exact.
INLINE int nearest_texel(int d, int n, int m) {
#if ALIGN_CENTER
  return (2 * d + 1) * n / (2 * m);
#elif ALIGN_ORIGIN
  return d * n / m;
#else
  return (2 * d * (n - 1) + max(m - 1, 1)) / (2 * max(m - 1, 1));
#endif
}

#if IS_AREA
// The first and the last of n texels under result d of m.
INLINE int first_tap(int d, int n, int m) { return d * n / m; }
INLINE int last_tap(int d, int n, int m) { return ((d + 1) * n - 1) / m; }

// The overlap of texel i with the result, in m-ths of a texel.
INLINE float tap_weight(int i, int d, int n, int m) {
  return (float)(min((i + 1) * m, (d + 1) * n) - max(i * m, d * n));
}
#else
INLINE int first_tap(int d, int n, int m) {
  return n == m ? d : (numerator(d, n, m) + denominator(m)) / denominator(m) - RADIUS;
}

INLINE int last_tap(int d, int n, int m) {
  return n == m ? d : first_tap(d, n, m) + 2 * RADIUS - 1;
}

INLINE float tap_weight(int i, int d, int n, int m) {
  const float t = fabs((float)(i * denominator(m) - numerator(d, n, m)) / (float)denominator(m));
#if RADIUS == 1
  return 1 - t;
#elif RADIUS == 2
  return t < 1 ? inner_cubic(CUBIC_A, t, 1 - t) : outer_cubic(CUBIC_A, t - 1, 2 - t);
#else
  return t == 0 ? 1.0f : 3 * SINPI(t) * SINPI(t / 3) / (9.8696044f * t * t);
#endif
}
#endif
#endif

#if IS_GATHER
// A whole number of any size as an index that reads the same texels.
INLINE int index_of(float whole, int n) {
#if BORDER_IS_PERIODIC
  return (int)fmod(whole, (float)border_period(n));
#else
  return (int)fmin(fmax(whole, -4.0f), (float)(n + 4));
#endif
}

#if TAPS == 2
INLINE float tap_weight(int tap, float t) { return tap == 0 ? 1 - t : t; }
#elif TAPS == 4
// For taps -1 to 2.
INLINE float tap_weight(int tap, float t) {
  const float s = tap <= 0 ? t : 1 - t;
  return tap == 0 || tap == 1 ? inner_cubic(CUBIC_A, s, 1 - s) : outer_cubic(CUBIC_A, s, 1 - s);
}
#endif
#endif

#if IS_MEDIAN
#if TEXEL_IS_FLOAT
// Integers that sort as the floats do, with -0 below +0.
INLINE int flip_negative(int bits) { return bits < 0 ? bits ^ 0x7FFFFFFF : bits; }
#endif

INLINE SCALAR median_of(const PRIVATE SCALAR* window) {
  KEY keys[SAMPLES];
#if HAS_IGNORE
  int ignored = 0;
#endif
  for (int i = 0; i < SAMPLES; ++i) {
#if HAS_IGNORE
    if (is_ignored(window[i])) {
      // These go to the two ends in turn, which leaves the median of the rest in the middle.
      keys[i] = (SAMPLES + ++ignored) % 2 == 0 ? HIGHEST_KEY : LOWEST_KEY;
      if (ignored == SAMPLES) return window[i];
      continue;
    }
#endif
#if TEXEL_IS_FLOAT
    if (isnan(window[i])) return window[i];
    keys[i] = flip_negative(AS_INT(window[i]));
#else
    keys[i] = window[i];
#endif
  }
  for (int i = 0; i <= SAMPLES / 2; ++i) {
    for (int j = i + 1; j < SAMPLES; ++j) {
      const KEY lesser = min(keys[i], keys[j]);
      keys[j] = max(keys[i], keys[j]);
      keys[i] = lesser;
    }
  }
#if TEXEL_IS_FLOAT
  const float middle = AS_FLOAT(flip_negative(keys[SAMPLES / 2]));
#else
  const KEY middle = keys[SAMPLES / 2];
#endif
#if HAS_THRESHOLD
  const SCALAR own = window[CENTRE];
#if HAS_IGNORE
  if (is_ignored(own)) return middle;
#endif
#if TEXEL_IS_FLOAT
  if (fabs(own - middle) <= THRESHOLD) return own;
#else
  if ((uint)max(own, middle) - (uint)min(own, middle) <= THRESHOLD) return own;
#endif
#endif
  return middle;
}
#endif

// The numbers that weights are computed in. Pillow rounds float64 weights to 22 bits, and many
// devices have no float64, so for it a `Real` is the sum of two floats.

#if ROUNDS_EACH_AXIS

typedef struct {
  float high, low;
} Real;

// `low` is the smaller.
INLINE Real real_of(float high, float low) {
  const float sum = high + low;
  const Real real = {sum, low - (sum - high)};
  return real;
}

INLINE Real real_of_int(int value) {
  return real_of((float)value, (float)(value - (int)(float)value));
}
INLINE Real negated(Real a) { return real_of(-a.high, -a.low); }

INLINE Real plus(Real a, Real b) {
  const float sum = a.high + b.high, part = sum - a.high;
  return real_of(sum, (a.high - (sum - part)) + (b.high - part) + (a.low + b.low));
}

INLINE Real times(Real a, Real b) {
  const float product = a.high * b.high;
  return real_of(product, fma(a.high, b.high, -product) + fma(a.high, b.low, a.low * b.high));
}

INLINE Real over(Real a, Real b) {
  const float quotient = a.high / b.high;
  return real_of(quotient, plus(a, times(b, real_of(-quotient, 0))).high / b.high);
}

// With 22 fractional bits, rounded half away from zero.
INLINE uint word_of_weight(Real weight) {
  const float unit = weight.high < 0 ? -4194304.0f : 4194304.0f;
  const float high = weight.high * unit, whole = floor(high);
  const int word = (int)whole + (weight.low * unit >= 0.5f - (high - whole) ? 1 : 0);
  return (uint)(weight.high < 0 ? -word : word);
}

INLINE uint sum_of_words(uint a, uint b) { return a + b; }

#define SINE_TERMS 9

#else

typedef float Real;

INLINE Real real_of(float high, float low) { return high; }
INLINE Real real_of_int(int value) { return (float)value; }
INLINE Real negated(Real a) { return -a; }
INLINE Real plus(Real a, Real b) { return a + b; }
INLINE Real times(Real a, Real b) { return a * b; }
INLINE Real over(Real a, Real b) { return a / b; }
INLINE uint word_of_weight(Real weight) { return as_uint(weight); }
INLINE uint sum_of_words(uint a, uint b) { return as_uint(as_float(a) + as_float(b)); }

#define SINE_TERMS 6

#endif

// sin(pi * x) / pi, for x from 0 to a half.
INLINE Real sine_of_half_turns(Real x) {
  const Real square = times(times(x, x), real_of(-9.869604110717773f, -2.9037158e-7f));
  Real sum = real_of_int(1);
  UNROLL for (int k = SINE_TERMS; k > 0; --k) {
    const Real factor = over(real_of_int(1), real_of_int(2 * k * (2 * k + 1)));
    sum = plus(real_of_int(1), times(times(square, factor), sum));
  }
  return times(x, sum);
}

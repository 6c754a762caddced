// The taps of a resize, computed from its sizes. Positions are exact: a whole number of texels, and
// a rest in integers.

#include "resize/reals.cl"

#define NEAREST 0
#define LINEAR 1
#define CUBIC 2
#define LANCZOS3 3
#define AREA 4

#define CENTER 0
#define CORNERS 1
#define ORIGIN 2

// The n texels that an axis resizes to m. Texel i is `start + i` of a source of `size`, or the
// nearest that the source has.
typedef struct {
  int n, m, start, size;
} Stretch;

// A box that is not finite stands for one pixel.
INLINE Stretch stretch_of(const PRIVATE Image* image, int axis) {
  const int size = image->geometry.source_size[axis];
  Stretch stretch = {size, image->geometry.placement_size[axis], 0, size};
#ifdef BOX_PARAMETER
  int edges[4];
  float zero = 0;
  UNROLL for (int k = 0; k < 4; ++k) {
    const float edge = as_float(image->parameters[BOX_PARAMETER + k]);
    edges[k] = (int)rint(fmin(fmax(edge, -4194304.0f), 4194304.0f));
    zero = fma(edge, 0.0f, zero);
  }
  stretch.start = edges[axis & 1];
  stretch.n = zero == 0 ? max(edges[2 + (axis & 1)] - stretch.start, 1) : 1;
#endif
  return stretch;
}

INLINE int texel_of(Stretch stretch, int i) {
  return min(max(stretch.start + min(max(i, 0), stretch.n - 1), 0), stretch.size - 1);
}

// One result along one axis.
typedef struct {
  Stretch stretch;
  // It lies at `whole + rest / unit`, and the filter's own unit is `width / unit` texels.
  int whole, rest, unit, width;
  // Its taps in the stretch, and the texels of the source that they come to.
  int low, high, first, last;
  Real per_width, per_sum, cubic_a;
} Footprint;

// Before the weights are scaled to a sum of 1.
INLINE Real weight_of_tap(const PRIVATE Footprint* f, int i) {
  const int start = (i - f->whole) * f->unit;
  if (FILTER == AREA) {
    return real_of_int(min(start + f->unit, f->rest + f->stretch.n) - max(start, f->rest));
  }
  const int distance = max(start - f->rest, f->rest - start);
  if (FILTER == LINEAR) return real_of_int(f->width - distance);
  const int lobe = (distance >= f->width ? 1 : 0) + (distance >= 2 * f->width ? 1 : 0);
  const int past = distance - lobe * f->width;
  const Real one = real_of_int(1), t = times(real_of_int(past), f->per_width);
  const Real s = plus(one, negated(t));
  if (FILTER == CUBIC) {
    if (lobe == 1) return times(times(f->cubic_a, t), times(s, s));
    const Real bend = negated(plus(f->cubic_a, real_of_int(2)));
    return times(s, plus(times(plus(times(bend, t), one), t), one));
  }
  if (distance == 0) return one;
  const Real x = times(real_of_int(distance), f->per_width);
  const Real near = times(real_of_int(min(past, f->width - past)), f->per_width);
  const Real wide = times(real_of_int(min(distance, 3 * f->width - distance)), f->per_width);
  const Real sines =
      times(sine_of_half_turns(near), sine_of_half_turns(over(wide, real_of_int(3))));
  return over(times(real_of_int(lobe == 1 ? -3 : 3), sines), times(x, x));
}

// A float comes near the quotient, and the low 32 bits of the numerator then give the rest.
INLINE void locate(PRIVATE Footprint* f, int d) {
  const int n = f->stretch.n, m = f->stretch.m;
  const int align = FILTER == AREA ? ORIGIN : ALIGN;
  const int step = align == CENTER ? 2 * n : align == CORNERS ? n - 1 : n;
  const int offset = align == CENTER ? n - m : 0;
  f->unit = align == CENTER ? 2 * m : align == CORNERS ? max(m - 1, 1) : m;
  f->width = ANTIALIAS && n > m ? step : f->unit;
  f->whole = (int)floor(fma((float)d, (float)step, (float)offset) * (1 / (float)f->unit));
  f->rest = (int)((uint)d * (uint)step + (uint)offset - (uint)f->whole * (uint)f->unit);
  DO_NOT_UNROLL for (; f->rest < 0; f->rest += f->unit) f->whole -= 1;
  DO_NOT_UNROLL for (; f->rest >= f->unit; f->rest -= f->unit) f->whole += 1;
}

INLINE Footprint footprint_of(const PRIVATE Call* call, Stretch stretch, int d) {
  Footprint f;
  f.stretch = stretch;
  locate(&f, d);
  f.low = f.high = f.whole;
  if (FILTER == NEAREST) {
    f.low = f.high = f.whole + (ALIGN != ORIGIN && 2 * f.rest >= f.unit ? 1 : 0);
  } else if (FILTER == AREA) {
    f.high += (f.rest + stretch.n - 1) / f.unit;
  } else if (ANTIALIAS) {
    // A filter's number is its radius.
    f.low = max(f.whole - (FILTER * f.width - f.rest - 1) / f.unit, 0);
    f.high = min(f.whole + (FILTER * f.width + f.rest - 1) / f.unit, stretch.n - 1);
  } else {
    f.low -= FILTER - 1;
    f.high += f.rest > 0 ? FILTER : FILTER - 1;
  }
  f.first = texel_of(stretch, f.low);
  f.last = texel_of(stretch, f.high);
  f.cubic_a = real_of(as_float((uint)call->arguments->cubic_a),
                      as_float((uint)call->arguments->cubic_a_rest));
  f.per_width = over(real_of_int(1), real_of_int(f.width));
  Real sum = real_of_int(FILTER == AREA ? stretch.n : FILTER == LINEAR ? f.width : 1);
  if (FILTER != AREA && (ANTIALIAS || FILTER == LANCZOS3)) {
    sum = real_of_int(0);
    DO_NOT_UNROLL for (int i = f.low; i <= f.high; ++i) sum = plus(sum, weight_of_tap(&f, i));
  }
  f.per_sum = over(real_of_int(1), sum);
  return f;
}

// As `resize/sums.cl` takes it. The first and the last texel also stand for the taps beyond them.
INLINE uint weight_of_texel(const PRIVATE Footprint* f, int texel) {
  if (f->first == f->last) return word_of_weight(real_of_int(1));
  const int end = texel == f->last ? f->high : texel - f->stretch.start;
  uint word = 0;
  DO_NOT_UNROLL for (int i = texel == f->first ? f->low : texel - f->stretch.start; i <= end; ++i) {
    word = sum_of_words(word, word_of_weight(times(weight_of_tap(f, i), f->per_sum)));
  }
  return word;
}

// For the linear filter without antialiasing.
INLINE float share_of_last(const PRIVATE Footprint* f) {
  return f->first == f->last ? 0.0f : (float)f->rest * (1 / (float)f->unit);
}

// Keys' cubic kernel at a distance of t = 1 - s, and of 1 + t. As a factor, s makes it exactly 0.
INLINE float inner_cubic(float a, float t, float s) {
  return s * fma(fma(-a - 2, t, 1.0f), t, 1.0f);
}
INLINE float outer_cubic(float a, float t, float s) { return a * t * s * s; }

// The cubic B-spline at a distance of t, and of 2 - t.
INLINE float inner_spline(float t) { return fma(fma(0.5f, t, -1.0f), t * t, 0.66666667f); }
INLINE float outer_spline(float t) { return t * t * (t * 0.16666667f); }

#pragma once

// The arithmetic of resizing one axis from `n` texels to `m`.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "plan/pass.h"
#include "texloom/options.h"

namespace texloom::plan {

/// The tables of an axis take up to 100 bytes a texel, so they have a limit of their own.
inline constexpr std::int64_t max_resized_length = std::int64_t{1} << 24;
/// No memory holds a larger image, so it is refused before its tables are made.
inline constexpr std::int64_t max_resized_pixels = std::int64_t{1} << 40;

// These two serve the host's tables with numbers, and kernels with `ir::Value`.

/// Where result `d` lies in the source, before it is clamped.
template <class Real>
Real position_of(Align align, const Real& n, const Real& m, const Real& d) {
  using std::max;
  if (align == Align::center) return ((d + 0.5) * n - m * 0.5) / m;
  return align == Align::origin ? d * n / m : d * (n - 1) / max(m - 1, Real(1));
}

inline std::int64_t mul_div(std::int64_t a, std::int64_t b, std::int64_t c) { return a * b / c; }

/// The texel nearest to that position, found in integers.
template <class Integer>
Integer nearest_of(Align align, const Integer& n, const Integer& m, const Integer& d,
                   const Integer& one) {
  using std::max;
  if (align == Align::center) return mul_div(d + d + one, n, m + m);
  if (align == Align::origin) return mul_div(d, n, m);
  return mul_div(mul_div(d + d, n - one, max(m - one, one)) + one, one, one + one);
}

/// Result `d` lies at source position `d * scale + offset`.
struct AxisMap {
  double scale = 1;
  double offset = 0;
};

AxisMap axis_map(const Resampling& resampling, std::int64_t n, std::int64_t m);
/// How far a filter reaches from a result's position, in texels.
double reach_of(const Resampling& resampling, std::int64_t n, std::int64_t m);
/// Whether kernels cannot compute its taps, which need the host's float64.
inline bool needs_tables(const Resampling& resampling) {
  return resampling.filter == Filter::nearest
             ? resampling.like.has_value()
             : (resampling.antialias && resampling.align == Align::corners) ||
                   resampling.is_cosited != std::array<bool, 2>{} || resampling.block;
}

/// Whether each result has one tap.
bool has_single_taps(const Resampling& resampling, std::int64_t n, std::int64_t m);

/// The lengths that one entry of a separable pass's geometry resizes.
const Int3& resized_lengths(const Pass& pass, std::size_t entry);
/// Refuses a separable pass whose results have too many pixels.
void check_result_pixels(const Pass& pass);
/// The pass with `Separable::axes` and `Separable::factor`. Its boxes become a part of its geometry
/// and its taps.
Pass with_tables(Pass pass);

}  // namespace texloom::plan

#include "cpu/gather/row_parts.h"

#include <algorithm>
#include <cmath>

namespace texloom::cpu {
namespace {

/// More than the rounding of a coordinate below 2^15.
constexpr double margin = 1.0 / 128;

/// The results of `range` at which `start + slope * i` lies from `low` to `high`.
RowRange clip(RowRange range, double start, double slope, double low, double high) {
  const auto is_within = [&](int i) {
    return start + slope * i >= low && start + slope * i <= high;
  };
  if (is_within(range.begin) && is_within(range.end - 1)) return range;
  if (slope == 0 || low > high) return {range.begin, range.begin};
  const auto reaching = [&](double bound) {
    return std::clamp<double>((bound - start) / slope, range.begin - 1, range.end);
  };
  // Neither is negative, so the casts round down.
  const int begin = range.end - static_cast<int>(range.end - reaching(slope > 0 ? low : high));
  const int end = static_cast<int>(reaching(slope > 0 ? high : low) + 1);
  return {std::max(begin, range.begin), std::clamp(end, std::max(begin, range.begin), range.end)};
}

}  // namespace

RowParts cut_row(const Bounds& bounds, const std::array<Line, 2>& lines, int first, int count) {
  RowParts parts{{0, count}, {0, count}};
  for (int axis = 0; axis < 2; ++axis) {
    const double slope = lines[axis].slope;
    const double start = slope * first + lines[axis].offset;
    // Far from the source, a double no longer holds the margin.
    if (!(std::fabs(start) < 0x1p30 && std::fabs(slope) < 0x1p30))
      return {{0, count}, {count, count}};
    const double last = bounds.lengths[axis] - 1;
    const double rim = (bounds.taps == 4 ? 1 : 0) + margin;
    parts.inside = clip(parts.inside, start, slope, rim, last - rim);
    if (bounds.border != Border::constant || (axis == 0 && bounds.wraps)) continue;
    const double reach = bounds.taps / 2.0 + margin;
    parts.reads = clip(parts.reads, start, slope, -reach, last + reach);
  }
  if (parts.inside.begin == parts.inside.end) parts.inside = {parts.reads.end, parts.reads.end};
  return parts;
}

}  // namespace texloom::cpu

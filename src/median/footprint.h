#pragma once

// The texels of a window's footprint, as runs of neighbours.

#include "plan/stencil.h"

namespace texloom::median {

inline bool is_in_footprint(const plan::Stencil& stencil, const plan::Int3& p) {
  const plan::Int3& window = stencil.window;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (p[axis] < 0 || p[axis] >= window[axis]) return false;
  }
  return stencil.footprint.empty() ||
         stencil.footprint[static_cast<std::size_t>((p[2] * window[1] + p[1]) * window[0] + p[0])];
}

/// Of a window that slides: all texels, the new ones, the others, and those that leave next.
enum class Face : std::uint8_t { whole, entering, staying, leaving };

/// Calls `visit(start, length)` for each run along `axis` of that face. The window slides `along`
/// another axis.
template <class Visit>
void for_each_run(const plan::Stencil& stencil, int axis, Face face, int along,
                  const Visit& visit) {
  const auto is_in_face = [&](plan::Int3 p) {
    if (!is_in_footprint(stencil, p)) return false;
    p[along] += face == Face::leaving ? -1 : 1;
    return face == Face::whole || is_in_footprint(stencil, p) == (face == Face::staying);
  };
  const plan::Int3& window = stencil.window;
  // In a box, the first texel of a line speaks for all.
  const std::int64_t step = stencil.footprint.empty() ? window[axis] : 1;
  const int inner = axis == 0 ? 1 : 0;
  const int outer = 3 - axis - inner;
  for (std::int64_t line = 0; line < window[inner] * window[outer]; ++line) {
    plan::Int3 end{};
    end[inner] = line % window[inner];
    end[outer] = line / window[inner];
    for (; end[axis] < window[axis]; end[axis] += step) {
      const plan::Int3 start = end;
      while (is_in_face(end)) end[axis] += step;
      if (end != start) visit(start, end[axis] - start[axis]);
    }
  }
}

/// The same for all of it, along x.
template <class Visit>
void for_each_run(const plan::Stencil& stencil, const Visit& visit) {
  for_each_run(stencil, 0, Face::whole, 1, visit);
}

}  // namespace texloom::median

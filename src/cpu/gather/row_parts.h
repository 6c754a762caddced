#pragma once

// Cuts a row of an affine map at the edges of a 2D source, without computing its coordinates.

#include <array>

#include "cpu/gather/edge_split.h"
#include "cpu/interpreter/interpreter.h"

namespace texloom::cpu {

/// Results `begin` up to `end` of a row, counted from its first.
struct RowRange {
  int begin = 0;
  int end = 0;
};

struct RowParts {
  /// All others are the constant border's fill.
  RowRange reads;
  /// A part of those, whose taps all lie inside the source.
  RowRange inside;
};

/// For `count` results from `first`. Neither range is exact: each errs on its safe side.
RowParts cut_row(const Bounds& bounds, const std::array<Line, 2>& lines, int first, int count);

}  // namespace texloom::cpu

#pragma once

// What steps give, sample by sample in float64, from the definitions in docs/semantics.md.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "texloom/description.h"
#include "texloom/options.h"

namespace texloom::check {

struct Index {
  std::int64_t x = 0, y = 0, z = 0, channel = 0, image = 0;
};

using Position = std::array<double, 3>;
/// From a pixel of the result to where it reads the source.
using Mapping = std::function<Position(Position)>;

/// A texture as a function.
struct Answer {
  Extent extent;
  std::function<double(Index)> at;
};

/// Stored numbers that look random, and that `type` holds exactly.
Answer noise(Type type, const Extent& extent);
/// Planes Y, U and V, as channels 0 to 2 with the chroma at half the position, to rounded RGB. The
/// matrix is BT.709 and the range limited.
Answer decoded(const Answer& planes);
/// The reverse, unrounded, with chroma that is the mean of its block.
Answer encoded(const Answer& rgb);
/// Counts of an RGGB sensor, as channel 0, to rounded RGB by the bilinear demosaic.
Answer demosaiced(const Answer& counts);

Answer each_value(const Answer& source, double (*function)(double));
/// To the extent `to`, with the nearest texel or a linear filter.
Answer nearest(const Answer& source, const Extent& to);
Answer resized(const Answer& source, const Extent& to, bool antialias = false);
/// `content` in the middle of `to`, and `fill` around it.
Answer padded(const Answer& content, const Extent& to, double fill);
/// With 0 beyond the edges.
Answer sampled(const Answer& source, const Extent& to, Filter filter, Mapping mapping);
/// What `reduce` makes of a window of `size` on each axis longer than 1, with the edges repeated.
/// It gets the samples with x fastest.
Answer windowed(const Answer& source, std::int64_t size, double (*reduce)(std::vector<double>));
double median(std::vector<double> window);

}  // namespace texloom::check

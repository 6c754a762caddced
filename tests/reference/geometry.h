#pragma once

// Where the pixels of crop, resize and letterbox come from.

#include "reference/image.h"

namespace texloom::reference {

/// A box inside an image.
struct Region {
  Index start{};
  Index size{};
};

Region crop_region(const Index& size, const Options& options);
/// Beyond the image, its edge repeats.
Image cropped(const Image& image, const Region& region);

/// Where a position of a flipped image of that size lies in the image before.
Point unflipped(Point at, const Index& size, const std::array<bool, 3>& flags);
std::array<bool, 3> flags_of(const Options& options);

/// A resize or a letterbox of an image of `from` texels.
struct Scaling {
  Scaling(const Index& from, int rank, const Options& options);

  /// The source position of the content's index `d`; a whole number for `nearest`.
  double position(int axis, double d) const;
  /// The same for the samples of a plane.
  Scaling on(const Grid& grid) const;
  /// Puts the resized image among the padding.
  Image padded(const Image& resized) const;

  Index from;
  Index to;
  Region content;
  std::string filter;
  std::string align;
  std::string like;
  std::optional<Numbers> fill;
  /// How far the first sample lies from the edge, in samples.
  Point middles{0.5, 0.5, 0.5};
};

}  // namespace texloom::reference

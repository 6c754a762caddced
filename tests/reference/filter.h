#pragma once

// Weighted sums of taps, at a coordinate and at every coordinate that may stand in for it.

#include "reference/image.h"

namespace texloom::reference {

/// The index of a tap that reads `fill`.
inline constexpr std::int64_t outside = -1;

/// The texel that the whole number `index` reads on an axis of `length` texels.
std::int64_t apply_border(double index, std::int64_t length, std::string_view border);

/// `ignore=`, which a float type rounds as it would a sample.
std::optional<double> ignored_value(const Image& image, const Options& options);

/// How far a computed coordinate may be off in a frame of `length` pixels.
double coordinate_slack(double length);

/// The weight of a tap by its distance from the coordinate, before weights are made to sum to 1.
struct Kernel {
  double radius = 1;
  std::function<double(double)> weight;

  /// `nearest` has no weights.
  static Kernel named(std::string_view filter, double cubic_a);
  Kernel stretched(double factor) const;
};

/// The taps along one axis.
struct Taps {
  struct Choice {
    std::vector<double> weights;
    std::size_t nearest = 0;
  };

  std::vector<std::int64_t> indices = {0};
  /// For the coordinate itself, then for the ends of its slack and the breaks between them.
  std::vector<Choice> choices = {{{1}}};
  /// Whether the slack spans whole texels, so that the taps could be any.
  bool unknown = false;
};

struct AxisSampler {
  Kernel kernel;
  /// A border's name, or `"drop"` to leave out the taps beyond the edge.
  std::string border;
  bool ties_to_even = false;

  Taps taps(double position, double slack, std::int64_t length) const;
};

struct Blend {
  Numbers fill = 0;
  std::optional<double> ignore;
  bool nearest = false;
  /// The allowed error, in steps of 8-bit data and as a share of the largest tap.
  double steps = filter_steps;
  double share = arithmetic_tolerance;
  /// Hardware may multiply a NaN by a weight of 0.
  bool on_texture_unit = false;
  /// Whether a hole takes the mean of the other taps too.
  bool fills_holes = false;
  /// A spline counts as its four taps on each axis, although its kernel here is wider.
  bool grows_with_taps = true;

  /// The sample of `at`'s channel and image.
  Sample operator()(const Image& image, const std::array<const Taps*, 3>& axes, Position at) const;
};

/// Filters the image's rounded values, weighted by alpha if the options say so.
Image filtered(const Image& image, const Options& options,
               const std::function<Image(const Image&, const Numbers& fill)>& filter);

}  // namespace texloom::reference

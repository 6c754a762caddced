#pragma once

// A pass while steps are still being added to it.

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "plan/encoding.h"
#include "plan/plan.h"

namespace texloom::plan {

/// One number for each channel, which may vary by channel plane.
using ChannelNumbers = std::vector<ir::PerImage>;

using Positions = std::function<Channels(const Channels&)>;

/// `Gather::slope` for a map that changes from run to run: methods for it suit any other fairly.
inline constexpr std::array<double, 2> any_slope{2, 0.5};

/// A gather whose coordinates are still expressions.
struct Lookup {
  /// From the f32 position (x, y, z) of a result to the outputs of `Gather::coordinates`.
  Positions coordinates;
  /// All but its functions and its parameter indices.
  Gather gather;
  /// `fill` and `ignore` are in the values at that point of the pipeline, until the planner turns
  /// them into the taps' numbers. `fill` is empty if no coordinate can give it.
  ChannelNumbers fill;
  std::optional<double> ignore;
  /// `fill` as it was given.
  ChannelNumbers given_fill;
  double cubic_a = -0.5;
  /// In the order of `Gather::points` and `Gather::layers`.
  std::vector<Operand> lists;
  /// The outputs of `Gather::samples`, if it has any.
  Channels samples;
  /// Whether a resize that follows may become a part of the coordinates.
  bool composes = false;
  /// How many texels the source has before the first of the image, for a spline.
  Int3 margin{};
};

struct Draft {
  /// The extent of `source` matters only in its channels.
  explicit Draft(const TextureDescription& source) : source(source), tap_type(source.format.type) {}

  TextureDescription source;
  bool separate_sources = false;
  /// Its inputs are the channels of the source; of one that is decoded, those of its image.
  std::optional<Channels> decode;
  /// Whether a YUV source stands for its Y, U and V at every pixel, and not for RGB.
  bool keeps_yuv = false;
  Type tap_type;
  std::variant<Point, Separable, Lookup, Stencil, Blocks, Cast> taps;
  /// The outputs of `SeparableMean::weights`.
  Channels weights;
  bool crops_source = false;
  bool crops_results = false;
  bool reads_images = false;
  /// In the taps' numbers.
  ChannelNumbers padding;
  /// The parameters of `Separable::box`, `Pass::layer` and `Pass::mirror`.
  Channels box;
  std::optional<ir::Value> layer;
  std::array<std::optional<ir::Value>, 3> mirror;
  Labels labels;

  bool has_taps() const { return !std::holds_alternative<Point>(taps); }
  bool mirrors() const { return mirror[0] || mirror[1] || mirror[2]; }
  /// How many of the source's channels make one pixel: all of up to four, else one.
  int source_channels() const;

  /// Completes the pass: it stores `codes`, which are expressions of the taps' channels, in
  /// `target`. Those of `operands` that it reads become its own.
  Pass finish(Channels codes, const TextureDescription& target,
              std::span<const Operand> operands = {}) &&;
};

/// A draft that takes no more steps, and the arguments for its `finish`.
struct ClosedDraft {
  Draft draft;
  Channels codes;
  TextureDescription target;
  bool any_size = false;
  bool geometry_by_image = false;
  /// As `PlannedPass::source`, among the closed drafts.
  std::optional<std::size_t> source;
};

/// The pass that zeroes the padding components in the last slice of each image of `output`.
Pass slice_padding_pass(const TextureDescription& output);

/// `value` as `input * scale + offset`, or as a constant, if it is that simple.
std::optional<AffineChannel> as_affine(const ir::Value& value);

}  // namespace texloom::plan

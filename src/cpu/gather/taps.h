#pragma once

// The arithmetic of a sampler, on rows: from coordinates to taps, and from texels to results.

#include <array>
#include <cstdint>

#include "cpu/gather/edge_split.h"
#include "cpu/simd/runs.h"
#include "plan/border.h"
#include "plan/pass.h"

namespace texloom::cpu {

inline constexpr int max_axis_taps = 4;

/// How coordinates become taps.
struct TapRule {
  /// 1 for nearest, 2 for linear and 4 for cubic and spline.
  int taps = 1;
  /// Whether coordinates are i32.
  bool integer = false;
  Border border = Border::constant;
  bool ties_to_even = false;
  /// As `Gather::wraps`.
  bool wraps = false;
  bool is_spline = false;
  float cubic_a = 0;

  static TapRule of(const plan::Gather& gather) {
    return {plan::taps_of(gather.filter), gather.integer, gather.border,
            gather.ties_to_even,          gather.wraps,   gather.filter == Filter::spline};
  }
};

/// The taps of one axis. Masks are i32 rows of 0 and -1.
struct AxisRows {
  /// Always inside the source.
  std::array<std::int32_t*, max_axis_taps> index;
  std::array<float*, max_axis_taps> weight;
  /// Where the tap is the constant border's fill.
  std::array<std::int32_t*, max_axis_taps> outside;
};

/// Sets the mask `unfilled` to 0 where the result is `fill` whatever the other axes say.
void find_taps(const TapRule& rule, std::int32_t length, const float* coordinates,
               const AxisRows& axis, std::int32_t* unfilled, int count);

/// One tap of each axis, and the texels there.
struct Tap {
  const std::array<AxisRows, 3>& axes;
  std::array<int, 3> which;
  Channels texels;
};

/// The running results of a run.
struct Blend {
  int channels = 1;
  std::array<float, max_channels> fill{};
  bool ignores = false;
  float ignored = 0;
  MutableChannels sums{};
  /// Only with `ignores`: the weight of the taps kept, or NaN if the nearest one was dropped.
  MutableChannels totals{};
};

/// The sums and totals start at 0.
void add_tap(const Blend& blend, const Tap& tap, int count);
/// Turns the sums into results. `values` are the sums, or the texels of the only tap.
void finish_blend(const Blend& blend, const Channels& values, const std::int32_t* unfilled,
                  int count);

/// Whether `find_spans` gives the weight of each tap, or those of each axis in turn.
enum class SpanWeights : std::uint8_t { by_tap, by_axis };

/// Where the spans of a sampler lie in a source whose offsets fit 32 bits. The axes are x, y, z and
/// the layer, as far as there are coordinates.
struct SpanGrid {
  TapRule rule;
  int rank = 1;
  bool layered = false;
  std::array<std::int32_t, 4> lengths{};
  std::array<std::int32_t, 4> strides{};
  /// The offsets at which the spans of a result can be read.
  std::int32_t least_offset = 0;
  std::int32_t greatest_offset = 0;
  SpanWeights weights = SpanWeights::by_tap;

  /// Integer coordinates are not split.
  Bounds bounds() const {
    return {rule.taps,
            rule.border,
            rule.integer ? 0 : rank,
            {lengths[0], lengths[1], lengths[2]},
            rule.wraps};
  }
};

/// Where the upper left taps of a run lie in a 2D source.
struct CellRun {
  /// Of each tap, or where its vector `shares`, of its window.
  std::array<std::int32_t, max_run> offsets;
  /// From the window to the tap: texels along x in the low half, and along y in the high half.
  std::array<std::int32_t, max_run> steps;
  /// For each vector of results.
  std::array<bool, max_run / 4> shares;
};

/// Gives the offsets and weights of `Spans`, with a weight stride of `max_run + max_vector`. Float
/// coordinates must come from `split_edges`. A result with an integer coordinate outside the
/// source, or whose spans cannot be read, gets a readable offset and is added to `misses`.
void find_spans(const SpanGrid& grid, const Channels& coordinates, std::int32_t* offsets,
                float* weights, RunSet& misses, int count);

}  // namespace texloom::cpu

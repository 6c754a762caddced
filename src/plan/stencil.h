#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "texloom/options.h"

namespace texloom::plan {

/// The sample of the middle rank.
struct MedianReducer {
  std::optional<double> threshold;
};

/// Each result reduces a neighbourhood of texels, per channel. The numbers here are in the taps'
/// values as `Pass::tap_type` reads them, also when the pass `copies_bits`.
struct Stencil {
  /// A box, in x, y and z. It starts half its length, rounded down, before the result's own texel.
  std::array<std::int64_t, 3> footprint{1, 1, 1};
  Border border = Border::clamp;
  /// One value for each channel: entry `channel_plane * channels + channel`.
  std::vector<double> fill;
  std::optional<double> ignore;
  /// Back ends visit it, so one that they lack does not compile.
  std::variant<MedianReducer> reducer;

  const std::optional<double>& threshold() const {
    return std::get<MedianReducer>(reducer).threshold;
  }
};

}  // namespace texloom::plan

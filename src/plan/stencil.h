#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "ir/function.h"
#include "texloom/options.h"

namespace texloom::plan {

/// x, y and z.
using Int3 = std::array<std::int64_t, 3>;

constexpr std::int64_t volume(const Int3& size) { return size[0] * size[1] * size[2]; }

/// Of `N` samples, the one of rank `min(floor(N * percent / 100), N - 1)`.
struct RankReducer {
  double percent = 50;
  std::optional<double> threshold;

  bool is_extremum() const { return percent == 0 || percent == 100; }
};

/// A mean in which a texel weighs the product of a weight for each axis.
struct SeparableMean {
  /// From the f32 distance to the window's centre, to the weights of x, y and z. Back ends scale
  /// each axis's to a sum of 1.
  ir::Function weights;
  /// Whether they are all the same.
  bool is_flat = false;
  /// Whether any may be 0. A texel of weight 0 adds nothing, even if it is NaN.
  bool has_zeros = false;
};

/// A weight for each texel of the window, with x innermost. One of 0 adds nothing.
struct WeightedSum {
  std::vector<float> weights;
};

/// The minimum, maximum or mode of windows that lie side by side from the source's origin. One at
/// the edge has the texels that exist.
struct BlockReducer {
  Reduce reduce = Reduce::mode;
};

/// The longest side of a window that a GPU filters along x and y in one pass.
inline constexpr std::int64_t longest_joint_window = 33;

/// Each result reduces a neighbourhood of texels, per channel. The numbers here are in the taps'
/// values as `Pass::tap_type` reads them, also when the pass `copies_bits`.
///
/// A window that `is_separable` extends along z alone, or not along z at all.
struct Stencil {
  /// A box. It starts half its length, rounded down, before the result's own texel.
  Int3 window{1, 1, 1};
  /// For a rank: whether each texel of the window counts, with x innermost. Empty if all do.
  std::vector<bool> footprint;
  /// For a mean: how many more results there are at each end of each axis.
  Int3 margin{};
  Border border = Border::clamp;
  /// One value for each channel: entry `channel_plane * channels + channel`.
  std::vector<double> fill;
  /// For a rank or a block.
  std::optional<double> ignore;
  /// Back ends visit it, so one that they lack does not compile.
  std::variant<RankReducer, SeparableMean, WeightedSum, BlockReducer> reducer;

  const RankReducer* rank() const { return std::get_if<RankReducer>(&reducer); }
  std::optional<double> threshold() const { return rank() ? rank()->threshold : std::nullopt; }
  /// Whether it gives the same when its axes take turns.
  bool is_separable() const {
    return rank() ? rank()->is_extremum() && footprint.empty() && !threshold()
                  : std::holds_alternative<SeparableMean>(reducer);
  }
  /// From the first texel of a window to the position of its result.
  std::int64_t lead(std::size_t axis) const { return window[axis] / 2 + margin[axis]; }
};

}  // namespace texloom::plan

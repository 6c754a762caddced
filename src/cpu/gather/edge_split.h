#pragma once

// Applies a border to whole coordinates, so that the quick samplers see only taps inside the
// source.

#include <array>
#include <bit>
#include <cstdint>

#include "cpu/simd/runs.h"
#include "texloom/options.h"

namespace texloom::cpu {

/// Some of the results of a run.
class RunSet {
 public:
  explicit RunSet(int run) : run_(run) {}

  /// Adds `first + k` for each bit `k` of one vector, as far as the run goes.
  void add(std::uint32_t bits, int first) {
    if (first >= run_) return;
    const std::uint64_t kept = run_ - first < 32 ? bits & ((1U << (run_ - first)) - 1) : bits;
    words_[first / 64] |= kept << (first % 64);
    is_empty_ = is_empty_ && kept == 0;
  }

  bool is_empty() const { return is_empty_; }
  int size() const {
    int members = 0;
    for (int word = 0; !is_empty_ && 64 * word < run_; ++word)
      members += std::popcount(words_[word]);
    return members;
  }

  /// Calls `body(first, count)` for ranges that make up the set, in order.
  template <class Body>
  void for_each_range(const Body& body) const {
    for (int word = 0; !is_empty_ && 64 * word < run_; ++word) {
      // Adding the lowest bit carries through its range, and clears it.
      for (std::uint64_t bits = words_[word]; bits != 0; bits &= bits + (bits & -bits)) {
        const int first = std::countr_zero(bits);
        body(64 * word + first, std::countr_one(bits >> first));
      }
    }
  }

  /// Copies the members' values side by side, to as many rows as `picked` has.
  Channels pick(const Channels& values, const MutableChannels& picked) const;

 private:
  std::array<std::uint64_t, max_run / 64> words_{};
  int run_;
  bool is_empty_ = true;
};

/// The spatial axes of a source, each of at most 2^22 texels.
struct Bounds {
  /// 1 for nearest, 2 for linear and 4 for cubic.
  int taps = 1;
  Border border = Border::constant;
  int rank = 1;
  std::array<std::int32_t, 3> lengths{};
  /// As `Gather::wraps`.
  bool wraps = false;
  /// Whether the coordinates of a run lie between those of its ends.
  bool has_straight_runs = false;

  /// Whether the border leads four taps near an edge to the last four texels, so that their weights
  /// can be moved there.
  bool folds_taps(int axis) const {
    return taps == 4 && border != Border::constant && border != Border::repeat &&
           (axis > 0 || !wraps);
  }
};

struct EdgeSplit {
  /// Each has all of its taps inside the source, except that a linear one may be the last texel,
  /// and that with `Bounds::folds_taps` it may lie up to a texel outside.
  Channels coordinates;
  /// The results that are `fill`.
  RunSet fills;
  /// The results that need the general sampler, with their original coordinates.
  RunSet misses;
};

/// Leaves the coordinates where they are if all are inside, and else moves them to `folded`.
EdgeSplit split_edges(const Bounds& bounds, const Channels& coordinates,
                      const MutableChannels& folded, int count);

}  // namespace texloom::cpu

#pragma once

// Shares the results of a pass out between threads, in boxes of a chosen shape.

#include <algorithm>
#include <array>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/runtime/pool.h"
#include "plan/pass.h"

namespace texloom::cpu {

/// Where the tiles of one image begin and end on each axis.
class Cuts {
 public:
  /// A `rim` above 0 is the size of an axis's first and last tile.
  Cuts(const plan::Region& results, const plan::Int3& tile, const plan::Int3& rim) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t first = results.origin[axis];
      const std::int64_t length = results.size[axis];
      const std::int64_t edge = length >= 4 * rim[axis] ? rim[axis] : 0;
      const std::int64_t inner = length - 2 * edge;
      const std::int64_t count = ceil_div(inner, tile[axis]);
      std::vector<std::int64_t>& cuts = cuts_[axis];
      if (edge > 0) cuts.push_back(first);
      for (std::int64_t i = 0; i < count; ++i) {
        // Even shares, in whole rims, keep vectors aligned as the rows are.
        const std::int64_t share = inner * i / count;
        cuts.push_back(first + edge + (edge > 0 ? share / edge * edge : share));
      }
      if (edge > 0) cuts.push_back(first + length - edge);
      cuts.push_back(first + length);
    }
  }

  std::int64_t tiles() const { return along(0) * along(1) * along(2); }

  plan::Region operator[](std::int64_t index) const {
    plan::Region tile;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t i = index % along(axis);
      index /= along(axis);
      tile.origin[axis] = cuts_[axis][i];
      tile.size[axis] = cuts_[axis][i + 1] - cuts_[axis][i];
    }
    return tile;
  }

 private:
  std::int64_t along(int axis) const { return std::ssize(cuts_[axis]) - 1; }

  std::array<std::vector<std::int64_t>, 3> cuts_;
};

/// The tiles of all images and channel planes.
class BoxTiles {
 public:
  BoxTiles(const plan::Pass& pass, const plan::Int3& tile, const plan::Int3& rim = {})
      : pass_(pass) {
    for (const plan::Geometry& geometry : pass.geometry) {
      most_ = std::max(most_, cuts_.emplace_back(geometry.visible_results(), tile, rim).tiles());
    }
  }

  /// Calls `visit(image, channel_plane, results, arena)` for each, with an empty arena.
  template <class Visit>
  void for_each(double sample_nanoseconds, const Visit& visit) const {
    const std::int64_t planes = pass_.channel_planes;
    const std::int64_t items = pass_.images() * planes * most_;
    if (items == 0) return;
    const auto samples = static_cast<double>(pass_.target.texture.extent.samples());
    parallel_for(items, sample_nanoseconds * samples / static_cast<double>(items),
                 [&](std::int64_t begin, std::int64_t end, Arena& arena) {
                   for (std::int64_t item = begin; item < end; ++item) {
                     const std::int64_t index = item / planes % most_;
                     const std::int64_t image = item / planes / most_;
                     const Cuts& cuts = cuts_[pass_.geometry_index(image)];
                     arena.reset();
                     if (index < cuts.tiles()) visit(image, item % planes, cuts[index], arena);
                   }
                 });
  }

 private:
  const plan::Pass& pass_;
  std::vector<Cuts> cuts_;
  std::int64_t most_ = 0;
};

}  // namespace texloom::cpu

// Cuts a median into tiles, and takes each from texels to pixels.

#include <algorithm>
#include <limits>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/median/tile_io.h"
#include "cpu/methods.h"
#include "cpu/runtime/pool.h"
#include "cpu/runtime/tiles.h"
#include "median/places.h"

namespace texloom::cpu {
namespace {

/// Whether a method takes a vector of neighbouring windows at a time, and so any `step`.
bool works_on_vectors(median::Method method) {
  return method == median::Method::network || method == median::Method::forgetful;
}

/// Whether this thread's float comparisons take denormal numbers for zero.
bool flushes_denormals() {
  const volatile float smallest = std::numeric_limits<float>::denorm_min();
  return smallest == 0;
}

plan::Int3 tile_size(median::Method method, const plan::Int3& window, int pixel_bytes) {
  if (method == median::Method::ranks) return median::rank_tile(window, 1024);
  if (method == median::Method::histogram) {
    // The histograms of a tile's columns should fit the first cache.
    return {std::max<std::int64_t>(114, 4 * window[0]), std::max<std::int64_t>(384, 2 * window[1]),
            window[2] > 1 ? 4 : 1};
  }
  if (window[2] > 1) return {1024 / pixel_bytes, 16, 8};
  // A cheap window waits on memory and wants long rows. A costly one wants tiles for many threads.
  const std::int64_t samples = median::volume(window);
  return {(samples <= 9 ? 8192 : samples <= 25 ? 2048 : 1024) / pixel_bytes, 64, 1};
}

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

/// For the results of `tile` and `halo` more texels on each axis.
KeyBlock take_block(const MedianTile& tile, const plan::Int3& halo, Arena& arena) {
  const std::int64_t pixel_bytes = std::int64_t{tile.step} * tile.rules.size;
  const std::int64_t row = std::max<std::int64_t>(tile.size[0] * pixel_bytes, vector_bytes);
  const std::int64_t rows =
      std::max<std::int64_t>(tile.size[1], tile.window[1] > 1 ? longest_run : 1);
  KeyBlock block;
  // An odd number of cache lines keeps the rows of a column in different cache sets.
  block.y = (ceil_div(row + halo[0] * pixel_bytes, vector_bytes) | 1) * vector_bytes;
  block.z = block.y * (rows + halo[1]);
  block.plane = block.z * (tile.size[2] + halo[2]);
  block.data = arena.take<std::byte>(block.plane * tile.planes);
  return block;
}

/// Writes the target pixels outside the placement.
struct Padder : RowWriter {
  using RowWriter::RowWriter;
  void run(const Tile& tile) {
    for_each_row(tile, *this, [](const plan::Int3&, const plan::Int3&, std::int64_t) {});
  }
};

class MedianRunner final : public Runner {
 public:
  MedianRunner(const plan::Pass& pass, median::Method method)
      : pass_(pass),
        code_(pass_),
        window_(std::get<plan::Stencil>(pass_.taps).footprint),
        rules_(pass_.tap_type, std::get<plan::Stencil>(pass_.taps)),
        method_(method),
        reads_samples_(median::reads_samples(pass_)),
        writes_samples_(median::writes_samples(pass_)),
        takes_floats_(method_ == median::Method::network && rules_.type == Type::float32 &&
                      takes_floats(window_) && !rules_.threshold) {
    const plan::Int3 tile = tile_size(method_, window_, rules_.size * pass_.tap_channels());
    // Where tiles are read in place, those that touch a border need a copy and so are thin.
    plan::Int3 rim{};
    if (method_ == median::Method::network && reads_samples_ &&
        (rules_.keys_are_samples() || takes_floats_)) {
      rim = {vector_bytes / rules_.size, window_[1] > 1 ? longest_run : 0, 0};
    }
    for (const plan::Geometry& geometry : pass_.geometry) {
      cuts_.emplace_back(geometry.visible_results(), tile, rim);
      most_tiles_ = std::max(most_tiles_, cuts_.back().tiles());
    }
  }

  bool run(const plan::Binding& binding) const override {
    if (!pass_.padding.empty()) {
      run_tiles<Padder>(Tiling(pass_, binding, {}), 0.1, code_, binding);
    }
    if (most_tiles_ == 0) return true;
    const std::int64_t items = pass_.images() * pass_.channel_planes * most_tiles_;
    const auto samples = static_cast<double>(pass_.target.texture.extent.samples());
    parallel_for(items, sample_nanoseconds() * samples / static_cast<double>(items),
                 [&](std::int64_t begin, std::int64_t end, Arena& arena) {
                   for (std::int64_t item = begin; item < end; ++item) {
                     arena.reset();
                     run_item(binding, item, arena);
                   }
                 });
    return true;
  }

 private:
  double sample_nanoseconds() const {
    if (!works_on_vectors(method_)) return method_ == median::Method::histogram ? 6 : 40;
    return 0.01 * static_cast<double>(median::volume(window_) * rules_.size);
  }

  void run_item(const plan::Binding& binding, std::int64_t item, Arena& arena) const {
    const std::int64_t channel_plane = item % pass_.channel_planes;
    const std::int64_t index = item / pass_.channel_planes % most_tiles_;
    const std::int64_t image = item / pass_.channel_planes / most_tiles_;
    const Cuts& cuts = cuts_[pass_.geometry_index(image)];
    if (index >= cuts.tiles()) return;
    const plan::Region results = cuts[index];
    TileSite site{code_, binding, image, channel_plane, results.origin};
    if (reads_samples_) site.source = source_pixels(pass_, binding, image, channel_plane);
    if (writes_samples_) site.target = target_pixels(pass_, binding, image, channel_plane);

    MedianTile tile{rules_, window_, results.size, 1, pass_.tap_channels()};
    if (works_on_vectors(method_) && is_packed(site.source) && is_packed(site.target)) {
      std::swap(tile.step, tile.planes);
    }
    if (!takes_floats_ || !select_floats_in_place(site, tile)) run_tile(site, tile, arena);
  }

  /// Returns false if the tile has yet to be done.
  bool select_floats_in_place(const TileSite& site, MedianTile& tile) const {
    if (!fits_block(site.source, tile) || !fits_block(site.target, tile) ||
        !is_interior(site, tile) || flushes_denormals()) {
      return false;
    }
    tile.keys = block_at(*site.source, site.first_texel(window_));
    tile.results = block_at(*site.target, site.first_pixel());
    return select_by_network(tile, true);
  }

  void run_tile(const TileSite& site, MedianTile& tile, Arena& arena) const {
    const bool takes_samples = works_on_vectors(method_) && rules_.keys_are_samples();
    const bool reads_in_place =
        takes_samples && fits_block(site.source, tile) && is_interior(site, tile);
    const bool writes_in_place = takes_samples && fits_block(site.target, tile);
    tile.keys = reads_in_place ? block_at(*site.source, site.first_texel(window_))
                               : take_block(tile, median::with_halo({}, window_), arena);
    tile.results =
        writes_in_place ? block_at(*site.target, site.first_pixel()) : take_block(tile, {}, arena);
    const bool found_nans = !reads_in_place && read_keys(site, tile, arena);
    select(tile, arena);
    if (found_nans) spread_nans(tile, arena);
    if (rules_.threshold) keep_close_pixels(tile);
    if (!writes_in_place) write_results(site, tile, arena);
  }

  void select(const MedianTile& tile, Arena& arena) const {
    if (method_ == median::Method::forgetful) return select_forgetfully(tile);
    if (method_ == median::Method::histogram) return select_by_histograms(tile, arena);
    if (method_ == median::Method::ranks) return select_by_ranks(tile, arena);
    select_by_network(tile);
  }

  bool is_packed(const std::optional<Pixels>& pixels) const {
    return pixels && shape_of(*pixels, rules_, pass_.tap_channels()).is_packed();
  }

  bool fits_block(const std::optional<Pixels>& pixels, const MedianTile& tile) const {
    return pixels && pixels->strides[0] == std::int64_t{tile.step} * rules_.size &&
           tile.row_keys() * rules_.size >= vector_bytes &&
           (window_[1] == 1 || tile.size[1] >= longest_run);
  }

  static KeyBlock block_at(const Pixels& pixels, const plan::Int3& first) {
    return {pixels.at(first), pixels.strides[1], pixels.strides[2], pixels.channel};
  }

  bool is_interior(const TileSite& site, const MedianTile& tile) const {
    const plan::Int3 first = site.first_texel(window_);
    const plan::Int3 region = tile.region();
    const plan::Int3& extent = site.geometry().source.size;
    return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
      return first[axis] >= 0 && first[axis] + region[axis] <= extent[axis];
    });
  }

  const plan::Pass& pass_;
  PassCode code_;
  plan::Int3 window_;
  median::KeyRules rules_;
  median::Method method_;
  bool reads_samples_;
  bool writes_samples_;
  bool takes_floats_;
  std::vector<Cuts> cuts_;
  std::int64_t most_tiles_ = 0;
};

}  // namespace

std::unique_ptr<Runner> median_general(const plan::Pass& pass, median::Method selection) {
  const auto& stencil = std::get<plan::Stencil>(pass.taps);
  if (selection != median::Method::ranks &&
      selection != median::cpu_method(stencil.footprint, {pass.tap_type, stencil})) {
    return nullptr;
  }
  return std::make_unique<MedianRunner>(pass, selection);
}

}  // namespace texloom::cpu

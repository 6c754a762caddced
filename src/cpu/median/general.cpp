// Cuts a rank filter into tiles, and takes each from texels to pixels.

#include <algorithm>
#include <limits>
#include <vector>

#include "cpu/median/tile_io.h"
#include "cpu/methods.h"
#include "cpu/runtime/cuts.h"
#include "median/places.h"

namespace texloom::cpu {
namespace {

/// Whether a method takes a vector of neighbouring windows at a time, and so any `step`.
bool works_on_vectors(median::Method method) {
  return method != median::Method::histogram && method != median::Method::ranks;
}

/// Whether this thread's float comparisons take denormal numbers for zero.
bool flushes_denormals() {
  const volatile float smallest = std::numeric_limits<float>::denorm_min();
  return smallest == 0;
}

plan::Int3 tile_size(median::Method method, const plan::Stencil& stencil, int pixel_bytes) {
  const plan::Int3& window = stencil.window;
  if (method == median::Method::extremes) {
    // The halo stays a small part, except where that would take a deep tile far out of the caches.
    const std::int64_t times = stencil.is_separable() ? 4 : window[2] > 1 ? 1 : 2;
    const plan::Int3 least =
        window[2] > 1
            ? plan::Int3{1024 / pixel_bytes, stencil.is_separable() ? 4 : 16, 8}
            : plan::Int3{(stencil.is_separable() && window[1] < 64 ? 8192 : 2048) / pixel_bytes, 64,
                         1};
    plan::Int3 tile{};
    for (int axis = 0; axis < 3; ++axis)
      tile[axis] = std::max(least[axis], times * (window[axis] - 1));
    return tile;
  }
  if (method == median::Method::ranks) {
    // With its halo such a tile has sides of up to 128, so its places fit 16 bits.
    const auto [shorter, longer] = std::minmax(window[0], window[1]);
    if (window[2] == 1 && shorter > 1 && longer <= 65) return {64, 64, 1};
    return median::rank_tile(window, 1024);
  }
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

class MedianRunner final : public Runner {
 public:
  MedianRunner(const plan::Pass& pass, median::Method method)
      : pass_(pass),
        code_(pass_),
        stencil_(std::get<plan::Stencil>(pass_.taps)),
        window_(stencil_.window),
        rules_(pass_.tap_type, stencil_),
        method_(method),
        reads_samples_(median::reads_samples(pass_)),
        writes_samples_(median::writes_samples(pass_)),
        takes_floats_(method_ == median::Method::network && rules_.type == Type::float32 &&
                      takes_floats(window_) && !rules_.threshold),
        tiles_(pass_, tile_size(method_, stencil_, rules_.size * pass_.tap_channels()), rim()) {}

  bool run(const plan::Binding& binding) const override {
    tiles_.for_each(sample_nanoseconds(), [&](std::int64_t image, std::int64_t channel_plane,
                                              const plan::Region& results, Arena& arena) {
      run_item({code_, binding, image, channel_plane, results.origin}, results.size, arena);
    });
    return true;
  }

 private:
  /// Where tiles are read in place, those that touch a border need a copy and so are thin.
  plan::Int3 rim() const {
    const bool is_cheap = method_ == median::Method::network ||
                          (method_ == median::Method::extremes && median::volume(window_) <= 49);
    if (!is_cheap || !reads_samples_ || !(rules_.keys_are_samples() || takes_floats_)) return {};
    return {vector_bytes / rules_.size, window_[1] > 1 ? longest_run : 0, 0};
  }

  double sample_nanoseconds() const {
    if (!works_on_vectors(method_)) return method_ == median::Method::histogram ? 6 : 30;
    const std::int64_t work = method_ == median::Method::extremes ? 8 : rules_.samples;
    return 0.01 * static_cast<double>(work * rules_.size);
  }

  void run_item(TileSite site, const plan::Int3& size, Arena& arena) const {
    if (reads_samples_)
      site.source = source_pixels(pass_, site.binding, site.image, site.channel_plane);
    if (writes_samples_)
      site.target = target_pixels(pass_, site.binding, site.image, site.channel_plane);
    MedianTile tile{rules_, stencil_, window_, size, 1, pass_.tap_channels()};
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
                               : tile.take_block(median::with_halo({}, window_), arena);
    tile.results =
        writes_in_place ? block_at(*site.target, site.first_pixel()) : tile.take_block({}, arena);
    const bool found_nans = !reads_in_place && read_keys(site, tile, arena);
    select(tile, arena);
    if (found_nans) spread_nans(tile, arena);
    if (rules_.threshold) keep_close_pixels(tile);
    if (!writes_in_place) write_results(site, tile, arena);
  }

  void select(const MedianTile& tile, Arena& arena) const {
    if (method_ == median::Method::forgetful) return select_forgetfully(tile);
    if (method_ == median::Method::bisection) return select_by_bisection(tile);
    if (method_ == median::Method::extremes) return select_extremes(tile, arena);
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
  const plan::Stencil& stencil_;
  plan::Int3 window_;
  median::KeyRules rules_;
  median::Method method_;
  bool reads_samples_;
  bool writes_samples_;
  bool takes_floats_;
  BoxTiles tiles_;
};

}  // namespace

std::unique_ptr<Runner> median_general(const plan::Pass& pass, median::Method selection) {
  const auto& stencil = std::get<plan::Stencil>(pass.taps);
  if (selection != median::Method::ranks &&
      selection != median::cpu_method(stencil, {pass.tap_type, stencil})) {
    return nullptr;
  }
  return std::make_unique<MedianRunner>(pass, selection);
}

}  // namespace texloom::cpu

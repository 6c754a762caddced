// Plans the kernels of the sliding ranks; see `median/ranks.cl`.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/median/common.h"
#include "gpu/methods.h"
#include "gpu/stencil/common.h"
#include "median/footprint.h"
#include "median/places.h"

namespace texloom::gpu {
namespace {

using plan::Int3;

constexpr int sorted_block = 2048;
constexpr int merged_run = 8;
constexpr int bucket_size = 128;
/// The threads that slide along one line, where a workgroup may have so many.
constexpr int warp_line = 32;
/// Shorter lines are more, but each first counts a whole window.
constexpr int line_length = 256;
/// A round takes as many tiles as fit in this, and at least one.
constexpr std::int64_t round_bytes = std::int64_t{64} << 20;

/// The tiles of a pass, and the slots of scratch memory that they take turns in.
struct RankTiles {
  explicit RankTiles(const MedianTask& task) {
    const Int3& window = task.window;
    const Int3 size = largest_target(task.pass);
    Int3 largest = median::rank_tile(window, 1024);
    // A thin window would otherwise leave its tile fewer keys than one block of the sort.
    while (median::volume(median::with_halo(largest, window)) < 2 * sorted_block) {
      largest[0] *= 2;
      largest[1] *= window[1] > 1 ? 2 : 1;
    }
    places = median::Places(median::with_halo(largest, window));
    for (int axis = 0; axis < 3; ++axis) {
      counts[axis] = ceil_div(size[axis], largest[axis]);
      tile[axis] = ceil_div(size[axis], counts[axis]);
    }
    region = median::with_halo(tile, window);
    // There is always a merge, since the last one notes the buckets.
    entries = round_up(median::volume(region), sorted_block);
    const std::int64_t results = median::volume(tile) * task.pass.tap_channels() * task.rules.size;
    slot_bytes = round_up((8 + 8 + 2) * entries + results, 256);
    const std::int64_t all = median::volume(counts) * task.pass.images() * task.pass.channel_planes;
    rounds = ceil_div(all, std::max<std::int64_t>(1, round_bytes / slot_bytes));
    slots = ceil_div(all, rounds);
  }

  median::Places places{{1, 1, 1}};
  Int3 counts{};
  Int3 tile{};
  Int3 region{};
  std::int64_t entries = 0;
  std::int64_t slot_bytes = 0;
  std::int64_t slots = 0;
  std::int64_t rounds = 0;
};

/// Appends three lists of offsets between buckets, and then a byte for each texel of the window.
void add_footprint(KernelSpec& spec, const plan::Stencil& stencil, int along, int across,
                   const Int3& buckets) {
  using median::Face;
  for (const auto& [face, name] : {std::pair{Face::staying, "staying"},
                                   {Face::entering, "entering"},
                                   {Face::leaving, "leaving"}}) {
    std::vector<std::int32_t> offsets;
    median::for_each_run(stencil, across, face, along, [&](const Int3& p, std::int64_t length) {
      const std::int64_t first = p[0] * buckets[0] + p[1] * buckets[1] + p[2] * buckets[2];
      for (std::int64_t i = 0; i < length; ++i)
        offsets.push_back(static_cast<std::int32_t>(first + i));
    });
    spec.number(fmt::format("{}_at", name), append_to_table(spec, offsets));
    spec.number(fmt::format("{}_keys", name), std::ssize(offsets));
  }
  const std::vector<std::uint8_t> flags(stencil.footprint.begin(), stencil.footprint.end());
  spec.number("footprint_at", append_to_table(spec, flags));
}

/// What all the kernels have in common.
KernelSpec ranks_spec(const MedianTask& task, const RankTiles& tiles, int along, int across) {
  KernelSpec spec = task.spec(median::Method::ranks);
  spec.images_per_tile = task.pass.separate_sources ? 1 : task.pass.images();
  spec.channel_planes_per_tile = task.pass.channel_planes;
  spec.rounds = static_cast<int>(tiles.rounds);
  spec.scratch_bytes = tiles.slots * tiles.slot_bytes;
  spec.defines.insert(spec.defines.end(), {{"SHIFT_Y", tiles.places.shifts[1]},
                                           {"SHIFT_Z", tiles.places.shifts[2]},
                                           {"GUARDS", tiles.places.guards},
                                           {"ALONG", along},
                                           {"ACROSS", across},
                                           {"SORTED_BLOCK", sorted_block},
                                           {"MERGED_RUN", merged_run},
                                           {"BUCKET_SIZE", bucket_size}});
  Int3 buckets{};
  buckets[across] = 1;
  buckets[along] = tiles.region[across];
  buckets[3 - along - across] = tiles.region[across] * tiles.region[along];
  spec.numbers.insert(spec.numbers.end(), {{"slots", tiles.slots},
                                           {"slot_bytes", tiles.slot_bytes},
                                           {"keys", median::volume(tiles.region)},
                                           {"entries", tiles.entries},
                                           {"image_tiles", median::volume(tiles.counts)},
                                           {"tiles_x", tiles.counts[0]},
                                           {"tiles_y", tiles.counts[1]},
                                           {"tile_width", tiles.tile[0]},
                                           {"tile_height", tiles.tile[1]},
                                           {"tile_depth", tiles.tile[2]},
                                           {"bucket_x", buckets[0]},
                                           {"bucket_y", buckets[1]},
                                           {"bucket_z", buckets[2]}});
  spec.define("HAS_FOOTPRINT", task.stencil.footprint.empty() ? 0 : 1);
  if (!task.stencil.footprint.empty()) add_footprint(spec, task.stencil, along, across, buckets);
  return spec;
}

}  // namespace

KernelSpecs median_ranks(const Task& any) {
  const MedianTask task(any);
  const RankTiles tiles(task);
  const int along = median::sliding_axis(task.window);
  const int first_other = along == 0 ? 1 : 0;
  const int second_other = 3 - along - first_other;
  const int across =
      task.window[second_other] > task.window[first_other] ? second_other : first_other;
  const KernelSpec common = ranks_spec(task, tiles, along, across);
  const int line_threads = std::min(
      warp_line, static_cast<int>(std::bit_floor(static_cast<unsigned>(task.limits.max_threads))));
  const auto merge_bytes = [](int threads) { return 8 * merged_run * threads + 8; };
  const bool has_room =
      task.limits.max_threads >= 256 && task.limits.shared_bytes >= merge_bytes(256);
  const int threads = has_room ? 256 : line_threads;

  KernelSpecs specs;
  const auto add = [&](std::string_view file, int workgroup_threads, std::int64_t workgroups,
                       int shared_bytes, std::initializer_list<Number> numbers) {
    KernelSpec& spec = specs.emplace_back(common);
    spec.phase = file;
    spec.threads = workgroup_threads;
    spec.tiles = {workgroups, tiles.slots, 1};
    spec.shared_bytes = shared_bytes;
    spec.numbers.insert(spec.numbers.end(), numbers);
  };
  const std::int64_t lines =
      median::volume(tiles.tile) / tiles.tile[along] * ceil_div(tiles.tile[along], line_length);
  for (int channel = 0; channel < task.pass.tap_channels(); ++channel) {
    add("median/ranks_sort.cl", threads, tiles.entries / sorted_block, 8 * sorted_block,
        {{"channel", channel}});
    int side = 0;
    for (std::int64_t sorted = sorted_block; sorted == sorted_block || sorted < tiles.entries;
         sorted *= 2, side ^= 1) {
      add("median/ranks_merge.cl", threads, tiles.entries / merged_run / threads,
          merge_bytes(threads), {{"sorted", sorted}, {"side", side}});
    }
    add("median/ranks_slide.cl", line_threads, lines, 2 * 4 * line_threads,
        {{"channel", channel}, {"side", side}, {"line_length", line_length}});
  }
  add("median/ranks_store.cl", threads, ceil_div(median::volume(tiles.tile), threads), 0, {});
  return specs;
}

}  // namespace texloom::gpu

// The least or the greatest key of each window. They also say which windows hold a NaN.

#include <algorithm>
#include <bit>

#include "cpu/median/tile.h"
#include "cpu/stencil/flat_window.h"
#include "median/footprint.h"

namespace texloom::cpu {
namespace {

/// For a box that extends along z alone, or not along z at all.
void slide_box(const MedianTile& tile, Combine combine, Arena& arena) {
  const int down = tile.window[2] > 1 ? 2 : 1;
  const std::int64_t pixel_bytes = std::int64_t{tile.step} * tile.rules.size;
  FlatWindow window(combine, tile.window[0], tile.window[down], pixel_bytes,
                    std::max<std::int64_t>(tile.size[0] * pixel_bytes, vector_bytes), arena);
  plan::Int3 columns = tile.size;
  columns[down] = 1;
  const auto pitch_of = [&](const KeyBlock& block) { return down == 1 ? block.y : block.z; };
  tile.for_each_row(columns, [&](int plane, std::int64_t y, std::int64_t z) {
    const auto row = [first = tile.keys.row(plane, y, z),
                      pitch = pitch_of(tile.keys)](std::int64_t i) { return first + i * pitch; };
    for (std::int64_t i = 0; i < tile.size[down]; ++i) {
      window.reduce(i, row, tile.results.row(plane, y, z) + i * pitch_of(tile.results));
    }
  });
}

/// Each run of the footprint is covered by two stretches whose length is a power of two. The
/// extremes of all such stretches follow from those half as long.
void cover_runs(const MedianTile& tile, Combine combine, Arena& arena) {
  const std::int64_t pixel_bytes = std::int64_t{tile.step} * tile.rules.size;
  const std::int64_t bytes = std::max<std::int64_t>(tile.size[0] * pixel_bytes, vector_bytes);
  std::int64_t runs = 0;
  std::int64_t longest = 0;
  median::for_each_run(tile.stencil, [&](const plan::Int3&, std::int64_t length) {
    ++runs;
    longest = std::max(longest, length);
  });
  auto* const offsets = arena.take<std::int64_t>(2 * runs);
  auto* const rows = arena.take<const std::byte*>(2 * runs + 1);
  const KeyBlock doubled = tile.take_block(median::with_halo({}, tile.window), arena);
  auto* const spare = arena.take<std::byte>(doubled.y);

  MedianTile level = tile;
  int has_results = 0;
  for (std::int64_t stretch = 1; stretch <= longest; stretch *= 2) {
    int count = 0;
    median::for_each_run(tile.stencil, [&](const plan::Int3& start, std::int64_t length) {
      if (length < stretch || length >= 2 * stretch) return;
      offsets[count++] = level.offset_of(start);
      if (length > stretch)
        offsets[count++] = level.offset_of(start) + (length - stretch) * pixel_bytes;
    });
    tile.for_each_row(count > 0 ? tile.size : plan::Int3{},
                      [&](int plane, std::int64_t y, std::int64_t z) {
                        for (int i = 0; i < count; ++i)
                          rows[i] = level.keys.row(plane, y, z) + offsets[i];
                        rows[count] = tile.results.row(plane, y, z);
                        combine(rows, count + has_results, tile.results.row(plane, y, z), bytes);
                      });
    if (count > 0) has_results = 1;
    if (2 * stretch > longest) break;
    const std::int64_t kept = bytes + (tile.window[0] - 2 * stretch) * pixel_bytes;
    tile.for_each_row(tile.region(), [&](int plane, std::int64_t y, std::int64_t z) {
      const std::byte* const row = level.keys.row(plane, y, z);
      combine(std::array{row, row + stretch * pixel_bytes}.data(), 2, spare, kept);
      std::copy_n(spare, kept, doubled.row(plane, y, z));
    });
    level.keys = doubled;
  }
}

void take_extremes(const MedianTile& tile, bool is_maximum, Arena& arena) {
  const Combine combine = extreme_of_rows(tile.rules.size, is_maximum);
  const bool is_plane_or_line = tile.window[2] == 1 || tile.window[0] * tile.window[1] == 1;
  (tile.stencil.footprint.empty() && is_plane_or_line ? slide_box : cover_runs)(tile, combine,
                                                                                arena);
}

/// The tile with other keys, as `replace_keys` makes them.
MedianTile with_replaced(const MedianTile& tile, median::KeyRange range, std::uint64_t inside,
                         std::optional<std::uint64_t> outside, Arena& arena) {
  MedianTile other = tile;
  other.keys = tile.take_block(median::with_halo({}, tile.window), arena);
  tile.for_each_row(tile.region(), [&](int plane, std::int64_t y, std::int64_t z) {
    replace_keys(tile.rules.size, range, inside, outside, tile.keys.row(plane, y, z),
                 other.keys.row(plane, y, z), tile.region()[0] * tile.step);
  });
  return other;
}

enum class Share : std::uint8_t { any, all };

/// Sets the result of each window that has that share of its keys in `range`.
void set_windows(const MedianTile& tile, Share share, median::KeyRange range, std::uint64_t key,
                 Arena& arena) {
  MedianTile marks = with_replaced(tile, range, 1, 0, arena);
  marks.results = tile.take_block({}, arena);
  take_extremes(marks, share == Share::any, arena);
  tile.for_each_row(tile.size, [&](int plane, std::int64_t y, std::int64_t z) {
    set_marked(tile.rules.size, marks.results.row(plane, y, z), key, tile.results.row(plane, y, z),
               tile.row_keys());
  });
}

}  // namespace

void select_extremes(const MedianTile& tile, Arena& arena) {
  const median::KeyRules& rules = tile.rules;
  const bool is_maximum = tile.stencil.rank()->percent > 0;
  if (rules.ignored.empty()) return take_extremes(tile, is_maximum, arena);
  const std::uint64_t neutral = is_maximum ? 0 : ~std::uint64_t{0};
  take_extremes(with_replaced(tile, rules.ignored, neutral, std::nullopt, arena), is_maximum,
                arena);
  set_windows(tile, Share::all, rules.ignored, rules.empty_result, arena);
}

void spread_nans(const MedianTile& tile, Arena& arena) {
  set_windows(tile, Share::any, tile.rules.nans, tile.rules.nan_result, arena);
}

}  // namespace texloom::cpu

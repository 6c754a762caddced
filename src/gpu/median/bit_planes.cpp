// Lays a window out for `median/bit_planes.cl`, which says what bands and cells are.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/median/common.h"
#include "gpu/methods.h"
#include "median/footprint.h"

namespace texloom::gpu {
namespace {

/// How the windows of one thread lie in words.
struct Weave {
  Weave(const plan::Int3& window, std::int64_t band_rows, std::int64_t thread_rows)
      : band_rows(band_rows),
        thread_rows(thread_rows),
        band_words(ceil_div(window[0] * band_rows, 32)),
        window_bands(ceil_div(window[1] + band_rows - 1, band_rows)),
        window_words(window[2] * window_bands * band_words) {}

  /// The words of each window, and those of one plane.
  std::int64_t registers() const { return (thread_rows + 1) * window_words; }
  /// Counting a word takes about twice as long as fetching it.
  double cost() const {
    return static_cast<double>(window_words) * (2 + 1 / static_cast<double>(thread_rows));
  }

  std::int64_t band_rows;
  std::int64_t thread_rows;
  std::int64_t band_words;
  std::int64_t window_bands;
  std::int64_t window_words;
};

std::string masks_macro(const plan::Stencil& stencil, const Weave& weave) {
  std::vector<std::uint32_t> masks(
      static_cast<std::size_t>(weave.thread_rows * weave.window_words));
  for (std::int64_t row = 0; row < weave.thread_rows; ++row) {
    median::for_each_run(stencil, [&](const plan::Int3& start, std::int64_t length) {
      const std::int64_t y = start[1] + row % weave.band_rows;
      const std::int64_t band = start[2] * weave.window_bands + y / weave.band_rows;
      for (std::int64_t x = start[0]; x < start[0] + length; ++x) {
        const std::int64_t bit = x * weave.band_rows + y % weave.band_rows;
        masks[row * weave.window_words + band * weave.band_words + bit / 32] |= 1U << bit % 32;
      }
    });
  }
  return fmt::format("#define WINDOW_MASKS {:#x}u\n", fmt::join(masks, "u, "));
}

std::optional<Weave> cheapest_weave(const plan::Int3& window) {
  constexpr int most_registers = 230;
  std::optional<Weave> best;
  const auto consider = [&](const Weave& weave) {
    if (weave.registers() > most_registers) return;
    if (!best || weave.cost() < best->cost()) best = weave;
  };
  consider({window, 1, 1});
  if (window[1] == 1) return best;
  for (const int thread_rows : {2, 4}) {
    consider({window, 1, thread_rows});
    consider({window, 2, thread_rows});
  }
  for (const int band_rows : {3, 4, 5, 8}) consider({window, band_rows, band_rows});
  return best;
}

}  // namespace

KernelSpecs median_bit_planes(const Task& any) {
  const MedianTask task(any);
  const plan::Int3& window = task.window;
  // Past this many bits in a flat window, sliding ranks are faster.
  constexpr std::int64_t most_bits = 41'000;
  if (window[2] == 1 && median::volume(window) * task.rules.bits() > most_bits) return {};
  const std::optional<Weave> weave = cheapest_weave(window);
  if (!weave) return {};

  KernelSpec spec = task.spec(median::Method::bit_planes);
  spec.threads = 128;
  if (spec.threads > task.limits.max_threads) return {};
  const median::KeyRules& rules = task.rules;
  // An odd size keeps neighbouring cells in different banks.
  const int cell_words =
      (rules.bits() + (rules.ignored.empty() ? 0 : 1) + (rules.nans.empty() ? 0 : 1)) | 1;

  // The largest tile that fits, in whole turns of all the threads.
  for (int pixels = 2048; pixels >= spec.threads; pixels /= 2) {
    const std::int64_t turns =
        std::max<std::int64_t>(1, pixels / spec.threads / weave->thread_rows);
    const std::int64_t width = window[1] == 1 ? turns * spec.threads : pixels >= 2048 ? 64 : 32;
    const std::int64_t height = turns * spec.threads / width * weave->thread_rows;
    const std::int64_t bands = height / weave->band_rows + weave->window_bands - 1;
    const std::int64_t band_cells = (width - 1) * weave->band_rows / 32 + weave->band_words + 1;
    const std::int64_t bytes = 4 * window[2] * bands * band_cells * cell_words +
                               width * height * (task.pass.tap_channels() - 1) * rules.size;
    if (bytes > task.limits.shared_bytes) continue;

    const plan::Int3 size = largest_target(task.pass);
    spec.tiles = {ceil_div(size[0], width), ceil_div(size[1], height), size[2]};
    spec.shared_bytes = static_cast<int>(bytes);
    spec.code += masks_macro(task.stencil, *weave);
    spec.defines.insert(spec.defines.end(),
                        {{"TILE_WIDTH", width},
                         {"TILE_HEIGHT", height},
                         {"BAND_ROWS", weave->band_rows},
                         {"THREAD_ROWS", weave->thread_rows},
                         {"BANDS", bands},
                         {"BAND_CELLS", band_cells},
                         {"CELL_WORDS", cell_words},
                         {"TRIPLE_TWELFTHS", weave->window_words >= 16 ? 3 : 0}});
    return {spec};
  }
  return {};
}

}  // namespace texloom::gpu

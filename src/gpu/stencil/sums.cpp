// Lays means, weighted sums and extremes out for their kernels.

#include <algorithm>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"
#include "gpu/stencil/common.h"

namespace texloom::gpu {
namespace {

/// The shape of a tile in `stencil/staging.cl`.
struct Staging {
  static constexpr std::int64_t run = 4;

  const Task& task;
  int down = 1;
  std::int64_t down_taps = 1;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t thread_rows = 1;
  std::int64_t row_groups = 1;

  std::int64_t columns() const {
    const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
    return round_up(stencil.lead(0), run) +
           round_up(width + stencil.window[0] - 1 - stencil.lead(0), run);
  }

  /// With room for the weights.
  std::int64_t bytes() const {
    const std::int64_t rows = row_groups * thread_rows;
    return 4 * (task.pass.tap_channels() * rows * columns() + rows + down_taps +
                plan::longest_joint_window + 1);
  }

  // Unrolling the rest over all rows of a run would take long to compile.
  bool loads_runs() const {
    const plan::Pass& pass = task.pass;
    const AccessTraits& source = task.memory.source;
    return source.form != Form::strided && source.alignment >= 4 &&
           !pass.source.texture.format.is_decoded() &&
           (!pass.decode || pass.decode->code.size() <= 24);
  }

  void lay_out(KernelSpec& spec) const {
    const plan::Int3 size = largest_target(task.pass);
    spec.memory.target = task.memory.target;
    if (loads_runs()) spec.memory.source = task.memory.source;
    spec.tiles = {ceil_div(size[0], width), ceil_div(size[down], height), size[3 - down]};
    spec.shared_bytes = static_cast<int>(bytes());
    spec.defines.insert(spec.defines.end(), {{"DOWN", down},
                                             {"DOWN_TAPS", down_taps},
                                             {"TILE_WIDTH", width},
                                             {"TILE_HEIGHT", height},
                                             {"THREAD_ROWS", thread_rows},
                                             {"ROW_GROUPS", row_groups},
                                             {"LOADS_RUNS", loads_runs()}});
  }
};

bool is_line(const plan::Pass& pass) { return pass.target.texture.layout.spatial_rank() == 1; }

}  // namespace

KernelSpecs stencil_general(const Task& task) {
  KernelSpec spec = values_spec(task, "single pixels").value_or(KernelSpec());
  cover(spec, task, largest_target(task.pass), {.width = 32});
  return {spec};
}

KernelSpecs stencil_separable(const Task& task) {
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  if (!stencil.is_separable() || std::ranges::max(stencil.window) > plan::longest_joint_window)
    return {};
  std::optional<KernelSpec> spec = values_spec(task, "down, then along");
  if (!spec) return {};
  const int down = stencil.window[2] > 1 ? 2 : 1;
  const int channels = task.pass.tap_channels();
  Staging tile{task, down, stencil.window[down], 0, 0, channels == 1 ? 8 : 6, 4};
  // With several channels it pays that the columns, with their halo, fill whole warps.
  tile.width = channels == 1 ? 256 : (stencil.window[0] <= 9 ? 128 : 256) - tile.columns();
  if (is_line(task.pass)) tile.width = 1024, tile.thread_rows = tile.row_groups = 1;
  while (tile.row_groups > 1 && tile.bytes() > task.limits.shared_bytes) --tile.row_groups;
  while (tile.thread_rows > 1 && tile.bytes() > task.limits.shared_bytes) --tile.thread_rows;
  tile.height = tile.thread_rows * tile.row_groups;
  tile.lay_out(*spec);
  const std::int64_t jobs = tile.row_groups * tile.columns() / Staging::run;
  spec->threads = std::min(static_cast<int>(round_up(jobs, 32)), task.limits.max_threads);
  return {*spec};
}

KernelSpecs stencil_dense(const Task& task) {
  // A thread holds a row of the window in registers.
  constexpr std::int64_t widest = 65;
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  const bool is_listed =
      !stencil.footprint.empty() || std::holds_alternative<plan::WeightedSum>(stencil.reducer);
  if (!is_listed || stencil.window[0] > widest) return {};
  std::optional<KernelSpec> spec = values_spec(task, "tiles of taps");
  const std::int64_t result_rows = is_line(task.pass) ? 1 : task.pass.tap_channels() == 1 ? 4 : 2;
  for (const auto& [width, threads] : {std::pair{128, 256}, {64, 256}, {64, 128}, {32, 64}}) {
    Staging tile{task, 1, 1, is_line(task.pass) ? Staging::run * threads : width};
    tile.height = threads * Staging::run / tile.width * result_rows;
    tile.thread_rows = is_line(task.pass) ? 1 : task.pass.tap_channels() == 1 ? 6 : 3;
    tile.row_groups = ceil_div(tile.height + stencil.window[1] - 1, tile.thread_rows);
    if (!spec || tile.bytes() > task.limits.shared_bytes || threads > task.limits.max_threads)
      continue;
    tile.lay_out(*spec);
    spec->threads = threads;
    spec->define("RESULT_ROWS", result_rows);
    return {*spec};
  }
  return {};
}

KernelSpecs stencil_lines(const Task& task) {
  constexpr std::int64_t stretch = 25;
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  const auto along = std::ranges::max_element(stencil.window) - stencil.window.begin();
  const std::int64_t taps = stencil.window[along];
  if (!stencil.is_separable() || taps < stretch || taps != plan::volume(stencil.window)) return {};
  std::optional<KernelSpec> spec = values_spec(task, "long lines");
  const int channels = task.pass.tap_channels();
  const auto* mean = std::get_if<plan::SeparableMean>(&stencil.reducer);
  const std::int64_t weights = mean != nullptr && !mean->is_flat ? taps : 0;
  // As many lines as leave their segments no shorter than the halo, or at last one that fits.
  for (std::int64_t lines = is_line(task.pass) ? 1
                            : along == 0       ? 8
                                               : 32;
       spec && lines > 0; lines /= 2) {
    const std::int64_t room =
        (task.limits.shared_bytes / 4 - weights) / (channels * lines) - taps - 2;
    const std::int64_t stretches =
        std::min(room / stretch, std::min(256, task.limits.max_threads) / (channels * lines));
    if (stretches * stretch < (lines > 1 ? taps : 1)) continue;
    const std::int64_t pitch = (stretches * stretch + taps) | 1;
    spec->threads = std::min(static_cast<int>(round_up(channels * lines * stretches, 32)),
                             task.limits.max_threads);
    spec->shared_bytes = static_cast<int>(4 * (channels * lines * pitch + weights));
    spec->tiles = largest_target(task.pass);
    spec->tiles[along] = ceil_div(spec->tiles[along], stretches * stretch);
    spec->tiles[along == 0 ? 1 : 0] = ceil_div(spec->tiles[along == 0 ? 1 : 0], lines);
    spec->defines.insert(spec->defines.end(), {{"ALONG", along},
                                               {"LINES", lines},
                                               {"STRETCH", stretch},
                                               {"STRETCHES", stretches},
                                               {"PITCH", pitch}});
    return {*spec};
  }
  return {};
}

}  // namespace texloom::gpu

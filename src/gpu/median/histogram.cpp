// Lays a large window of 8-bit keys out for `median/histogram.cl`.

#include <algorithm>
#include <limits>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/median/common.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

/// A step costs as much as the window's face. Bit planes are faster for a low window while it fits
/// their registers, and sliding ranks for a wide one.
bool suits_histograms(const plan::Int3& window) {
  const std::int64_t face = window[0] * window[2];
  return face <= std::clamp<std::int64_t>(window[1], 256, 512) &&
         (face * (window[1] - 15) >= 150 || face * window[1] > 2500);
}

/// The rows that a thread slides down: as many as leave the device enough workgroups, since each
/// first counts a whole window.
std::int64_t histogram_rows(const MedianTask& task, std::int64_t columns, std::int64_t height) {
  const std::int64_t workgroups = std::int64_t{24} * task.limits.multiprocessors;
  const std::int64_t rows = std::clamp<std::int64_t>(columns * height / workgroups, 32, 1024);
  return ceil_div(height, ceil_div(height, rows));
}

}  // namespace

KernelSpecs median_histogram(const Task& any) {
  constexpr int batch = 32;
  const MedianTask task(any);
  const plan::Int3& window = task.window;
  const int channels = task.pass.tap_channels();
  // Channels are stored one by one.
  if (task.rules.size != 1 || (channels > 1 && !task.writes_samples)) return {};
  if (!task.stencil.footprint.empty() || !suits_histograms(window)) return {};

  KernelSpec spec = task.spec(median::Method::histogram);
  const int count_size = task.rules.samples <= std::numeric_limits<std::uint16_t>::max() ? 2 : 4;
  const auto shared_bytes = [&](std::int64_t threads) {
    const std::int64_t face_keys = (threads + window[0] - 1) * window[2];
    return threads * 256 * count_size + 4 * (4 * face_keys + batch);
  };
  // A tally has 15 bits for an offset in the histograms.
  spec.threads = count_size == 2 && shared_bytes(64) <= task.limits.shared_bytes ? 64 : 32;
  const std::int64_t bytes = shared_bytes(spec.threads);
  if (bytes > task.limits.shared_bytes || spec.threads > task.limits.max_threads) return {};

  const plan::Int3 size = largest_target(task.pass);
  const std::int64_t across = ceil_div(size[0], spec.threads) * channels;
  const std::int64_t rows = histogram_rows(
      task, across * size[2] * task.pass.images() * task.pass.channel_planes, size[1]);
  spec.tiles = {across, ceil_div(size[1], rows), size[2]};
  spec.shared_bytes = static_cast<int>(bytes);
  spec.define("COUNT_SIZE", count_size);
  spec.define("BATCH", batch);
  spec.number("tile_height", rows);
  return {spec};
}

}  // namespace texloom::gpu

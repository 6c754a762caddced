// Lays a small window out for `median/network.cl`.

#include <numeric>

#include "core/arithmetic.h"
#include "gpu/launch/tiling.h"
#include "gpu/median/common.h"
#include "gpu/methods.h"
#include "median/network.h"

namespace texloom::gpu {
namespace {

/// Whether rows of `step` keys a pixel are rows of the texture.
bool has_rows_of(int step, const plan::Pass& pass, const AccessTraits& access) {
  return access.form == (step == pass.tap_channels() ? Form::packed : Form::planar);
}

/// How keys travel between the textures and shared memory. `median/network.cl` says what each is.
struct NetworkTraffic {
  NetworkTraffic(const MedianTask& task, int unit) {
    const plan::Pass& pass = task.pass;
    const auto reads_rows = [&](int keys) {
      return median::reads_samples(pass) && has_rows_of(keys, pass, task.memory.source);
    };
    const auto writes_rows = [&](int keys) {
      return task.writes_samples && has_rows_of(keys, pass, task.memory.target);
    };
    step = reads_rows(1) && writes_rows(1) ? 1 : pass.tap_channels();
    stores_rows = writes_rows(step);
    stores_units = stores_rows && task.memory.target.alignment >= unit;
    chunk_alignment = reads_rows(step) ? task.memory.source.alignment : 0;
    const int pixel_bytes = step * task.rules.size;
    for (const plan::Geometry& image : pass.geometry) {
      stores_units = stores_units && image.target[0] * pixel_bytes % unit == 0;
      if (chunk_alignment == 0) continue;
      chunk_alignment = std::gcd(chunk_alignment, image.placement.origin[0] * pixel_bytes);
    }
  }

  int step = 1;
  std::int64_t chunk_alignment = 0;
  bool stores_rows = false;
  bool stores_units = false;
};

/// The bytes of a row that one thread takes.
int unit_bytes(const MedianTask& task) {
  // Without an instruction for it, comparing two lanes at once costs more than twice one.
  const int architecture = task.limits.architecture;
  const bool has_pairs =
      architecture >= 90 || (architecture == 0 && task.limits.language != Language::metal);
  if (!has_pairs) return task.rules.size;
  // Four keys take two sets of registers.
  return task.rules.size == 1 && median::volume(task.window) > 25 ? 2 : 4;
}

/// `SELECT`: the network's statements as one macro.
std::string network_macro(const median::Network& network) {
  std::string text = "#define SELECT \\\n";
  for (const char letter : median::to_source(network)) {
    if (letter == '\n') text += " \\";
    text += letter;
  }
  return text + "\n";
}

}  // namespace

KernelSpecs median_network(const Task& any) {
  const MedianTask task(any);
  const int unit = unit_bytes(task);
  // Beyond these a network outgrows the registers, and bit planes are faster. With full registers
  // it stays ahead while it spills a few.
  const int most_samples = unit == 4 ? 144 : 128;
  const int most_carried = unit == 4 ? 270 : 180;
  constexpr int most_comparisons = 600;
  // A larger minimum shares more by taking its axes in turn.
  constexpr int most_extreme_samples = 49;
  const auto [width, height, depth] = task.window;
  if (!task.rules.ignored.empty() || !task.stencil.footprint.empty() ||
      task.rules.samples > (task.stencil.is_separable() ? most_extreme_samples : most_samples)) {
    return {};
  }
  const median::Network network =
      median::make_network(static_cast<int>(width * depth), static_cast<int>(height),
                           static_cast<int>(task.rules.rank_of(task.rules.samples)));
  const int comparisons = network.step.comparisons() / network.run;
  if (std::ssize(network.step.state) > most_carried || comparisons > most_comparisons) return {};

  const NetworkTraffic traffic(task, unit);
  const int step = traffic.step;
  KernelSpec spec = task.spec(median::Method::network);
  // A cheap network waits on memory, which favours low, wide tiles.
  const bool is_cheap = comparisons <= 32 && depth == 1;
  const int threads = is_cheap && task.limits.max_threads >= 256 ? 256 : 128;
  spec.threads = step == 3 ? threads / 4 * 3 : threads;
  const std::int64_t row_bytes = std::int64_t{spec.threads} * unit;
  const std::int64_t margin = round_up(width / 2 * step * task.rules.size + 1, 16);
  const auto shared_bytes = [&](std::int64_t rows) {
    return depth * (rows + height - 1) * (row_bytes + 2 * margin) +
           (traffic.stores_units ? 0 : rows * row_bytes) + 4;
  };
  const bool is_line = task.pass.target.texture.layout.spatial_rank() == 1;
  std::int64_t rows = is_line ? 1 : !is_cheap ? 32 : task.rules.size == 1 ? 16 : 12;
  while (rows > 4 && shared_bytes(rows) > task.limits.shared_bytes) rows -= 4;
  if (shared_bytes(rows) > task.limits.shared_bytes || spec.threads > task.limits.max_threads) {
    return {};
  }

  const plan::Int3 size = largest_target(task.pass);
  const std::int64_t across = ceil_div(size[0] * step * task.rules.size, row_bytes);
  spec.tiles = {across * (task.pass.tap_channels() / step), ceil_div(size[1], rows), size[2]};
  spec.shared_bytes = static_cast<int>(shared_bytes(rows));
  spec.code += network_macro(network);
  spec.defines.insert(spec.defines.end(), {{"UNIT", unit},
                                           {"STEP", step},
                                           {"CHUNK_ALIGNMENT", traffic.chunk_alignment},
                                           {"STORES_ROWS", traffic.stores_rows},
                                           {"STORES_UNITS", traffic.stores_units},
                                           {"ROWS", rows},
                                           {"MARGIN", margin},
                                           {"SUMMED_EIGHTHS", task.limits.architecture < 70 ? 0
                                                              : is_cheap                    ? 7
                                                                                            : 5}});
  spec.numbers.insert(spec.numbers.end(), {{"one", 1}, {"minus_one", -1}});
  return {spec};
}

}  // namespace texloom::gpu

// Upsampling by a whole factor: a texel is loaded once for all the rows that repeat it.

#include <algorithm>
#include <numeric>

#include "core/arithmetic.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

constexpr int max_run = 16;

/// 0 unless the target is the whole source, repeated.
int whole_factor(const plan::Pass& pass) {
  const plan::Geometry& image = pass.geometry[0];
  const bool is_whole =
      !pass.geometry_by_image && image.placement == plan::Region{{}, image.target};
  const int factor = std::get<plan::Separable>(pass.taps).factor;
  return is_whole && factor > 1 && factor <= max_run ? factor : 0;
}

/// Threads count through the `pieces` of an image, so narrow rows leave none idle.
KernelSpecs count_through(KernelSpec spec, const Task& task, std::int64_t pieces, int items) {
  if (pieces >> 30 != 0) return {};
  spec.threads = std::min(256, task.limits.max_threads);
  spec.tiles[0] = ceil_div(pieces, std::int64_t{spec.threads} * items);
  spec.channel_planes_per_tile = task.pass.channel_planes;
  spec.define("FACTOR", whole_factor(task.pass));
  spec.define("ITEMS", items);
  spec.number("pieces", pieces);
  return {spec};
}

bool only_repeats(const plan::Pass& pass) {
  return pass.copies_bits && !pass.decode && pass.ops_are_identity();
}

std::int64_t source_rows(const plan::Pass& pass) {
  const plan::Int3& size = pass.geometry[0].source.size;
  return size[1] * size[2];
}

}  // namespace

KernelSpecs upsample_runs(const Task& task) {
  const plan::Pass& pass = task.pass;
  const auto& [source, target] = std::tie(task.memory.source, task.memory.target);
  const int factor = whole_factor(pass);
  if (factor == 0 || target.form == Form::strided || source.channel_planes_are_inner) return {};
  // Single pixels come in tiles, which suit a native texture better than rows do.
  const std::optional<NativeTraits>& native = task.memory.natives[native_target];
  if (native && native->texel.bytes() >= 4) return {};

  const int channels = target.form == Form::packed ? pass.target.channels : 1;
  const int repeated = factor * channels * size_of(pass.target.type);
  int run = target.alignment / std::gcd(target.alignment, repeated);
  while (run * factor > max_run) run /= 2;
  // Stores of several pieces each would leave gaps between the threads of a warp.
  while (run > 1 && run * repeated > 16 && run / 2 * repeated % 4 == 0) run /= 2;
  const std::int64_t runs = ceil_div(pass.geometry[0].source.size[0], run);

  KernelSpec spec{.method = "runs of " + std::to_string(run) + " texels, repeated",
                  .memory = task.memory};
  spec.define("RUN", run);
  spec.number("runs", runs);
  return count_through(spec, task, runs * source_rows(pass) * pass.channel_planes,
                       run * repeated <= 4 ? 4 : 1);
}

KernelSpecs upsample_pieces(const Task& task) {
  constexpr int piece = 16;
  const plan::Pass& pass = task.pass;
  const plan::Int3& size = pass.geometry[0].target;
  const auto& [source, target] = std::tie(task.memory.source, task.memory.target);
  const std::int64_t row_bytes = size[0] * pass.target.channels * size_of(pass.target.type);
  const bool is_aligned = target.alignment == piece;
  // Runs are better where a few texels give up to 16 bytes of whole words.
  const int repeated = whole_factor(pass) * pass.target.channels * size_of(pass.target.type);
  const bool is_better = target.alignment < 4 || std::lcm(repeated, 4) > piece;
  if (whole_factor(pass) == 0 || !only_repeats(pass) || pass.channel_planes > 1 || !is_better ||
      source.form != Form::packed || target.form != Form::packed || task.memory.wide_offsets ||
      row_bytes < 8 * piece || task.memory.stores_whole_pixels(pass)) {
    return {};
  }
  const std::int64_t parts = ceil_div(row_bytes, piece) + (is_aligned ? 0 : 1);
  KernelSpec spec{.method = "pieces of 16 bytes, gathered",
                  .memory = for_single_pixels(task.memory, pass)};
  spec.define("ROWS_ARE_ALIGNED", is_aligned ? 1 : 0);
  spec.number("parts", parts);
  return count_through(spec, task, parts * (is_aligned ? source_rows(pass) : size[1] * size[2]), 1);
}

KernelSpecs upsample_channels(const Task& task) {
  const plan::Pass& pass = task.pass;
  const int piece = task.memory.channel_alignment;
  if (whole_factor(pass) == 0 || piece == 0 || !only_repeats(pass)) return {};
  const std::int64_t together = channels_together(pass.source);
  const std::int64_t parts = together * size_of(pass.source.texture.format.type) / piece;
  const std::int64_t rows = source_rows(pass) * ceil_div(pass.channel_planes, together);

  KernelSpec spec{.method = "pieces of " + std::to_string(piece) + " bytes, repeated",
                  .memory = for_single_pixels(task.memory, pass)};
  spec.define("PIECE", piece);
  spec.number("parts", parts);
  return count_through(spec, task, parts * pass.geometry[0].target[0] * rows, 1);
}

}  // namespace texloom::gpu

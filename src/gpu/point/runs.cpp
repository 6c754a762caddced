// Point passes in runs of pixels, which load and store whole words.

#include <algorithm>
#include <numeric>

#include "core/arithmetic.h"
#include "gpu/gather/general.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

/// The bytes of one pixel that lie side by side.
int bytes_together(const plan::Access& access, Form form) {
  const bool has_all_channels = form == Form::packed && !access.texture.format.is_decoded();
  return size_of(access.type) * (has_all_channels ? access.channels : 1);
}

/// Pixels enough for the widest stores, unless a thread's loads then lie too far from the next's.
int run_length(const plan::Pass& pass, const MemoryTraits& memory) {
  const int source = bytes_together(pass.source, memory.source.form);
  const int target = bytes_together(pass.target, memory.target.form);
  const Format& format = pass.source.texture.format;
  // Neighbours share most of their counts.
  if (format.sensor) return target <= 3 ? 8 : 4;
  const bool is_yuv = format.yuv.has_value();
  if (memory.stores_single_texels() && target >= 4) return is_yuv ? 2 : 1;
  // Three stores of 16 bytes would each leave every sector that they touch half written.
  if (target == 12) return is_yuv ? 2 : 1;
  if (target == 6 || (target == 3 && !is_yuv)) return 4;
  int run = memory.target.alignment / std::gcd(memory.target.alignment, target);
  while (run * source > 64 && (run / 2 * target) % 4 == 0) run /= 2;
  while ((run * source) % 4 != 0 && run * target < 32) run *= 2;
  return is_yuv ? std::max(run, 2) : run;
}

}  // namespace

KernelSpecs point_runs(const Task& task) {
  const plan::Pass& pass = task.pass;
  const bool is_flat = task.memory.flatness != Flatness::rows;
  const bool is_one_row = task.memory.flatness == Flatness::all;
  KernelSpec spec{.memory = task.memory};
  MemoryTraits& memory = spec.memory;
  if (is_flat) {
    memory.source.alignment = memory.flat_source_alignment;
    memory.target.alignment = memory.flat_target_alignment;
  }
  if (is_one_row && pass.channel_planes > 1) {
    memory.source.form = memory.target.form = Form::packed;
    memory.source.channel_planes_are_inner = memory.target.channel_planes_are_inner = false;
  }
  if (memory.target.form == Form::strided || memory.target.alignment < 4 ||
      (memory.source.form == Form::strided && !pass.source.texture.format.is_decoded())) {
    return {};
  }

  const int run = run_length(pass, memory);
  const int loaded = run * size_of(pass.source.type) * pass.source.channels;
  const int items = std::clamp(32 / loaded, 1, std::max(16 / run, 1));
  plan::Int3 size = largest_target(pass);
  if (is_flat) {
    size = {size[0] * size[1] * size[2] * (is_one_row ? pass.images() * pass.channel_planes : 1), 1,
            1};
    spec.numbers.push_back({"length", size[0], true});
  }
  if (is_one_row) {
    spec.images_per_tile = pass.images();
    spec.channel_planes_per_tile = pass.channel_planes;
  }
  size[0] = ceil_div(size[0], run);
  cover(spec, {pass, task.limits, memory}, size, {.items = items});
  if (pass.decodes_format_only && pass.source.type == Type::uint8 && keeps_byte_range(pass)) {
    if (pass.source.texture.format.sensor) spec.define("VALUES_ARE_IN_RANGE", 1);
    if (pass.source.texture.format.yuv) spec.define("STORES_QUANTIZE", 1);
  }
  spec.define("RUN", run);
  spec.define("FLAT", is_flat ? 1 : 0);
  spec.method = "runs of " + std::to_string(run) + " pixels";
  return {spec};
}

}  // namespace texloom::gpu

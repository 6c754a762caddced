// Passes to YUV.

#include "core/arithmetic.h"
#include "core/yuv.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"

namespace texloom::gpu {
namespace {

Yuv written_yuv(const plan::Pass& pass) { return pass.target.texture.format.yuv.value_or(Yuv{}); }

/// Each thread takes so many pixels of a block's rows.
void cover_blocks(KernelSpec& spec, const Task& task, int columns) {
  const Yuv yuv = written_yuv(task.pass);
  const YuvStorage& storage = storage_of(yuv);
  const plan::Int3 size = largest_target(task.pass);
  cover(spec, task, {ceil_div(size[0], columns), size[1] >> storage.shifts[1], 1}, {});
  spec.define("TARGET_BITS", storage.bits);
  spec.define("TARGET_PADDING_BITS", storage.padding_bits);
}

}  // namespace

KernelSpecs blocks_general(const Task& task) {
  KernelSpec spec{.method = "single blocks", .memory = for_single_pixels(task.memory, task.pass)};
  cover_blocks(spec, task, written_yuv(task.pass).halves_columns() ? 2 : 1);
  return {spec};
}

KernelSpecs blocks_runs(const Task& task) {
  const plan::Pass& pass = task.pass;
  const AccessTraits& luma = task.memory.target;
  const AccessTraits& chroma = task.memory.target_chroma;
  if (luma.form == Form::strided || chroma.form == Form::strided || luma.alignment < 4 ||
      chroma.alignment < 4) {
    return {};
  }
  const Yuv yuv = written_yuv(pass);
  const int run = 8 / size_of(pass.target.type);
  KernelSpec spec{.method = "runs of " + std::to_string(run) + " pixels", .memory = task.memory};
  cover_blocks(spec, task, run);
  spec.define("RUN", run);
  spec.define("CHROMA_IS_PAIRED", chroma.form == Form::packed ? 1 : 0);
  spec.define("CHROMA_IS_SWAPPED", storage_of(yuv).is_swapped ? 1 : 0);
  spec.define("CHROMA_ALIGNMENT", chroma.alignment);
  if (std::get<plan::Blocks>(pass.taps).colours && !pass.decode &&
      yuv.range == Yuv::Range::limited) {
    spec.define("VALUES_ARE_IN_RANGE", 1);
  }
  return {spec};
}

}  // namespace texloom::gpu

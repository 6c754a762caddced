// Lays the blocks of a downsample out for `stencil/blocks.cl`.

#include "gpu/codegen/emit.h"
#include "gpu/launch/tiling.h"
#include "gpu/methods.h"
#include "median/keys.h"

namespace texloom::gpu {

KernelSpecs stencil_blocks(const Task& task) {
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  const Reduce reduce = std::get<plan::BlockReducer>(stencil.reducer).reduce;
  const median::KeyRules rules(task.pass.tap_type, stencil);
  KernelSpec spec{.method = "single blocks",
                  .memory = for_single_pixels(task.memory, task.pass),
                  .code = "#define KEY_TYPE " + type_macro(rules.type) + "\n"};
  spec.defines = {{"BLOCK_X", stencil.window[0]},      {"BLOCK_Y", stencil.window[1]},
                  {"BLOCK_Z", stencil.window[2]},      {"KEY_SIZE", rules.size},
                  {"IS_MODE", reduce == Reduce::mode}, {"IS_MAXIMUM", reduce == Reduce::maximum}};
  for (const auto& [name, key] : {std::pair{"flip", rules.flip},
                                  {"negative_flip", rules.negative_flip},
                                  {"first_ignored", rules.ignored.first},
                                  {"ignored_keys", rules.ignored.count},
                                  {"empty_result", rules.empty_result},
                                  {"first_nan", rules.nans.first},
                                  {"nan_keys", rules.nans.count},
                                  {"nan_result", rules.nan_result}}) {
    spec.numbers.push_back({name, static_cast<std::int64_t>(key), true});
  }
  cover(spec, task, largest_target(task.pass), {.width = 64});
  return {spec};
}

}  // namespace texloom::gpu

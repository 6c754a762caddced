#include "gpu/stencil/common.h"

#include <algorithm>
#include <bit>

#include "gpu/codegen/emit.h"
#include "gpu/median/common.h"

namespace texloom::gpu {

KernelSpec stencil_spec(const Task& task, std::string_view method,
                        const std::vector<std::uint32_t>& fill) {
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  KernelSpec spec{.method = std::string(method),
                  .memory = for_single_pixels(task.memory, task.pass)};
  spec.defines = border_macros(stencil.border);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    spec.define(std::string("WINDOW_") + "XYZ"[axis], stencil.window[axis]);
    spec.define(std::string("LEAD_") + "XYZ"[axis], stencil.lead(axis));
  }
  if (stencil.border == Border::constant) spec.set_table(fill);
  return spec;
}

std::optional<KernelSpec> values_spec(const Task& task, std::string_view method) {
  const auto& stencil = std::get<plan::Stencil>(task.pass.taps);
  const auto* mean = std::get_if<plan::SeparableMean>(&stencil.reducer);
  const auto* sum = std::get_if<plan::WeightedSum>(&stencil.reducer);
  const plan::RankReducer* rank = stencil.rank();
  KernelSpec spec;
  if (rank != nullptr) {
    // An int32 leaves no word to stand for an ignored key.
    if (!rank->is_extremum() || rank->threshold ||
        (stencil.ignore && task.pass.tap_type == Type::int32)) {
      return std::nullopt;
    }
    spec = MedianTask(task).spec(median::Method::extremes);
    spec.method = method;
    spec.code += "#include \"median/keys.cl\"\n";
  } else {
    std::vector<std::uint32_t> fill;
    for (const double value : stencil.fill) fill.push_back(ir::word_of(value, ir::Kind::f32));
    spec = stencil_spec(task, method, fill);
  }
  spec.defines.insert(
      spec.defines.end(),
      {{"IS_EXTREME", rank != nullptr},
       {"IS_MAXIMUM", rank != nullptr && rank->percent > 0},
       {"IS_MEAN", mean != nullptr},
       {"IS_FLAT", rank != nullptr || (mean != nullptr && mean->is_flat)},
       {"HAS_ZEROS", mean != nullptr
                         ? mean->has_zeros
                         : sum == nullptr || std::ranges::count(sum->weights, 0.0F) > 0}});
  if (sum != nullptr) {
    spec.number("weights_at", append_to_table(spec, sum->weights));
  } else if (!stencil.footprint.empty()) {
    const std::vector<float> weights(stencil.footprint.begin(), stencil.footprint.end());
    spec.number("weights_at", append_to_table(spec, weights));
  }
  return spec;
}

}  // namespace texloom::gpu

#include "plan/plan.h"

#include <algorithm>

#include "plan/sizing.h"

namespace texloom::plan {

std::optional<Values> Plan::bind(const Run& run, Way* way) const {
  Binder binder(run, way);
  for (const Move& move : moves) {
    if (!binder.make(move)) return std::nullopt;
  }
  return std::move(binder).values();
}

TextureDescription Plan::output(std::span<const PassSizes> sizes) const {
  const auto last = std::ranges::find(passes, true, &PlannedPass::writes_output);
  return resized(target, sizes[static_cast<std::size_t>(last - passes.begin())].target);
}

}  // namespace texloom::plan

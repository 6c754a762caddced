#include "plan/plan.h"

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
  return resized(passes.back().pass.target.texture, sizes.back().target);
}

}  // namespace texloom::plan

#pragma once

// From the structure of a pass and the sizes of a run to the pass that a back end takes.

#include <cstdint>
#include <vector>

#include "plan/values.h"

namespace texloom::plan {

/// Some neighbouring images of a batch.
struct Images {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// `texture` with every length of `extent` but its channels.
TextureDescription resized(TextureDescription texture, const Extent& extent);

/// The pass for those images of its target. Its target is just large enough for them.
Pass sized(const Pass& structure, const PassSizes& sizes, Images images);

/// Splits the images of `passes` so that in each part, padding them to one size wastes little.
std::vector<Images> similar_images(std::span<const PassSizes> passes);

}  // namespace texloom::plan

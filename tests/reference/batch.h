#pragma once

// Takes a run apart into the images that have steps or a source of their own.

#include <span>
#include <vector>

#include "reference/image.h"
#include "reference/reference.h"

namespace texloom::reference {

/// Its steps hold plain numbers for it alone, and its box is a `crop`.
struct Part {
  Image source;
  std::vector<StepValues> steps;
  /// For a box that is not finite, or a layer out of range: from this step on, the first that moves
  /// pixels gives its fill.
  std::optional<std::size_t> absent_from;
};

struct Parts {
  std::vector<Part> parts;
  /// If not, there is one part, whose result is the output.
  bool are_images = false;
};

using ReadFrame = std::function<Image(const TextureView&)>;
Parts parts_of(std::span<const StepValues> steps, const Inputs& inputs, const ReadFrame& read);

}  // namespace texloom::reference

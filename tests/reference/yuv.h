#pragma once

// YUV as a source and as an output.

#include <span>

#include "reference/batch.h"

namespace texloom::reference {

Grid chroma_grid(const Yuv& yuv);

/// The rounded RGB of a frame.
Image decoded_yuv(const TextureView& view);

/// The result of steps on frames that are read in some way.
using Evaluate = std::function<Image(std::span<const StepValues>, const ReadFrame&)>;

/// For steps that end by converting to YUV. Channel `c` holds the stored numbers of plane `c`, at
/// that plane's own positions.
Image yuv_output(std::span<const StepValues> steps, const Inputs& inputs, const Evaluate& evaluate);

}  // namespace texloom::reference

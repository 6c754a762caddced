#pragma once

// Each step as a function from an Image to an Image.

#include <span>

#include "reference/image.h"

namespace texloom::reference {

Image convert(const Image& image, const Options& options);
Image normalize(const Image& image, const Options& options);
Image map(const Image& image, const Options& options, const Parameters& overrides);
Image keep(const Image& image, const Options& options);
Image change_layout(const Image& image, const Options& options);
Image upsample(const Image& image, const Options& options);
Image crop(const Image& image, const Options& options);
Image pad(const Image& image, const Options& options);
Image flip(const Image& image, const Options& options);
/// Also `letterbox`.
Image resize(const Image& image, const Options& options);
/// `median`, `minimum`, `maximum` and `percentile`.
Image rank_filter(const Image& image, const Options& options);
Image blur(const Image& image, const Options& options);
Image correlate(const Image& image, const Options& options);
Image downsample(const Image& image, const Options& options);
Image remap(const Image& image, const Options& options);
/// Also `fetch`.
Image sample(const Image& image, const Options& options, const TextureView& points,
             const std::optional<TextureView>& layers);

/// How many of `steps`, which start with `undistort` or `warp`, are one lookup.
std::size_t composed_steps(std::span<const StepValues> steps);
/// Those steps.
Image look_up(const Image& image, std::span<const StepValues> steps);

}  // namespace texloom::reference

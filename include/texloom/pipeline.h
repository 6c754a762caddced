#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texloom/options.h"
#include "texloom/program.h"
#include "texloom/steps.h"

namespace texloom {

namespace detail {
class Step;
}

inline constexpr std::size_t max_steps = 256;
/// The most entries of `CompileOptions::arrays`.
inline constexpr std::size_t max_arrays = 16;

struct CompileOptions {
  /// The point list of `sample` or `fetch`. Its channels are (x, y, z), as many as the source has
  /// spatial axes, and its other axes become the result's.
  std::optional<TextureDescription> points;
  /// The image that each of those points reads, as integers with one channel. Without points: the
  /// image that each box or each matrix reads, in layout `w`.
  std::optional<TextureDescription> layers;
  /// Makes the output a batch with one image for each box, which is cut from a 2D source, after any
  /// `undistort`, and sent through the steps. The list has layout `wc` and the channels
  /// (x0, y0, x1, y1).
  std::optional<TextureDescription> boxes;
  /// False runs the general kernels alone, to check a fast path against them.
  bool fast_paths = true;
  /// The array of each `Parameter`. Its `shape()` counts, so (n, 2, 3) may have the layout `nhw`.
  /// For a `map`, it is an image if its layout has `n` or `h`, and numbers in `w` or `wc`.
  /// One that is a single number needs no entry, and comes in `RunOptions::parameters`.
  std::map<std::string, TextureDescription, std::less<>> arrays;
  /// Serves every size, batch, list length and count of boxes, points or values.
  bool any_size = false;
};

/// A list of steps. It is a plain value: each step returns a new Pipeline.
class [[nodiscard]] Pipeline {
 public:
  /// To a type (`"float16"`), a channel order (`"rgb"`, `"gray"`) or a format (`"rgba16float"`).
  /// A YUV format (`"nv12"`) ends the pipeline.
  Pipeline convert(std::string_view to, const ConvertOptions& options = {}) const;
  /// `(x * scale - mean) / std`, as float32.
  Pipeline normalize(const NormalizeOptions& options = {}) const;
  /// The caller's own arithmetic, such as `"clamp(c * gain, 0, 1)"`, as float32.
  Pipeline map(std::string_view expression, const Parameters& parameters = {},
               const Arrays& arrays = {}) const;
  /// Names the present image, for a later `map` of the same size.
  Pipeline keep(std::string_view name) const;
  /// Reorders the output's axes.
  Pipeline layout(std::string_view order) const;
  Pipeline crop(const CropOptions& options) const;
  Pipeline pad(const PadOptions& options) const;
  Pipeline flip(const FlipOptions& options) const;
  /// Repeats each texel along every spatial axis.
  Pipeline upsample(const UpsampleOptions& options = {}) const;
  /// Reduces each block of texels to one.
  Pipeline downsample(const DownsampleOptions& options = {}) const;
  Pipeline resize(const ResizeOptions& options) const;
  /// Resizes to fit, keeping the aspect ratio, and pads the rest.
  Pipeline letterbox(const LetterboxOptions& options) const;
  Pipeline undistort(const Camera& camera, const UndistortOptions& options = {}) const;
  /// With one camera for each image of the batch.
  Pipeline undistort(std::vector<Camera> cameras, const UndistortOptions& options = {}) const;
  /// `matrix` takes output positions to source positions: 2x3 or 3x3 in 2D, 3x4 or 4x4 in 3D. A
  /// leading axis has one for each image, and makes a batch of a single frame.
  Pipeline warp(const Array& matrix, const WarpOptions& options = {}) const;
  /// `points` holds a source position for each output pixel, as in shape `(h, w, 2)`.
  Pipeline remap(const Array& points, const RemapOptions& options = {}) const;
  /// Both read the point list that each run brings. `fetch` takes integers and does not filter.
  Pipeline sample(const SampleOptions& options = {}) const;
  Pipeline fetch(const FetchOptions& options = {}) const;
  Pipeline median(const MedianOptions& options = {}) const;
  Pipeline minimum(const RankOptions& options = {}) const;
  Pipeline maximum(const RankOptions& options = {}) const;
  /// `q` is from 0 to 100.
  Pipeline percentile(double q, const RankOptions& options = {}) const;
  Pipeline blur(const BlurOptions& options = {}) const;
  /// The sum of a window's texels times `weights`, whose axes are (z, y, x), as float32.
  Pipeline correlate(const Array& weights, const CorrelateOptions& options = {}) const;

  /// Any step of `known_steps()`, by name.
  Pipeline append(std::string_view step, const OptionValues& options) const;
  /// These steps, then those of `next`.
  Pipeline append(const Pipeline& next) const;
  std::vector<StepValues> steps() const;

  /// Plans the steps for sources like `source`, and prepares them for `device`.
  Program compile(const TextureDescription& source, const Device& device = {},
                  const CompileOptions& options = {}) const;
  /// For a list of frames of one format and any sizes, whose results form one batch.
  Program compile(std::span<const TextureDescription> frames, const Device& device = {},
                  const CompileOptions& options = {}) const;

  /// Whether the steps differ in nothing but matrices, cameras, sizes and the numbers of a `map`.
  bool has_structure_of(const Pipeline& other) const;
  /// As `Program::bind`, with these steps' numbers. `program` has `any_size` and their structure.
  Program bind(const Program& program, std::span<const TextureDescription> frames,
               const RunOptions& options = {}) const;

  std::string to_json() const;
  static Pipeline from_json(std::string_view text);
  /// As the Python calls that make it.
  std::string to_string() const;

  bool operator==(const Pipeline& other) const;
  /// The same for equal pipelines, within one process.
  std::size_t hash() const;

 private:
  Pipeline with(std::shared_ptr<const detail::Step> step) const;
  std::vector<std::shared_ptr<const detail::Step>> steps_;
};

}  // namespace texloom

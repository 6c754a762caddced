#pragma once

// The geometry of a pipeline in float64, for carrying positions between the source and the output.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/resampling.h"
#include "texloom/camera.h"

namespace texloom::plan {

/// The entry for `image` of a list that has one for all images, or one for each.
template <class T>
const T& of_image(const std::vector<T>& entries, std::int64_t image) {
  return entries[entries.size() == 1 ? 0 : static_cast<std::size_t>(image)];
}

/// A list with one entry for each image, cut to one entry if they are all the same.
template <class T>
std::vector<T> collapsed(std::vector<T> entries) {
  if (std::adjacent_find(entries.begin(), entries.end(), std::not_equal_to()) == entries.end()) {
    entries.resize(1);
  }
  return entries;
}

using Position = std::array<double, 2>;

using Box = std::array<double, 4>;
/// Nothing for a position that has no counterpart.
using Curve = std::function<std::optional<Position>(std::int64_t image, Position)>;

/// One step that moves pixels. Lists are per image.
struct TraceStep {
  std::string_view name;
  /// The size of the image that it reads.
  std::vector<Int3> source;
  /// A crop, a flip or a resize has `axes`, and `placement`: the part of its output that is not
  /// padding.
  std::vector<std::array<AxisMap, 2>> axes;
  std::vector<Region> placement;
  /// A lens or a warp has these, towards the source and away from it. A step with neither them nor
  /// `axes` cannot be followed.
  Curve curve;
  Curve inverse;
  /// How far inside the outermost texel centres a position must be for its taps to lie inside.
  double margin = 0;
  /// As `Gather::wraps`.
  bool wraps = false;
  /// A lens has the cameras of its output.
  std::vector<Camera> cameras;
  /// The `Parameter` whose value it lacks.
  std::string unknown;
};

/// The steps between the source and the output, for all images.
struct Way {
  std::vector<TraceStep> steps;
  /// Before step `first_picked`, image `n` is image `layers[n]`. Empty if it is itself.
  std::vector<std::int64_t> layers;
  std::size_t first_picked = 0;
  /// An argument whose values it lacks.
  std::string unknown;
};

/// The way of one image.
class Trace {
 public:
  /// `subject` names the caller in messages.
  Trace(const Way& way, std::int64_t image, std::string_view subject)
      : way_(way), image_(image), subject_(subject) {}

  /// Leaves out the last lens and all before it.
  Trace after_lens() const;

  /// NaN where there is no counterpart.
  Position source_point(Position point) const;
  Position output_point(Position point) const;
  Box source_box(const Box& box) const;
  Box output_box(const Box& box) const;
  bool came_from_source(Position pixel) const;
  std::optional<Camera> camera(const Int3& output) const;

 private:
  std::int64_t image_at(std::size_t step) const;
  const TraceStep& followed(std::size_t step) const;
  std::optional<Position> back(std::size_t step, Position point) const;
  std::optional<std::size_t> last_lens() const;

  const Way& way_;
  std::int64_t image_;
  std::string_view subject_;
  std::size_t first_ = 0;
};

}  // namespace texloom::plan

#pragma once

// The numbers of a pipeline, apart from its structure. As steps lower, the planner notes each thing
// that follows from sizes or values as a move. A run makes the same moves with its own numbers.

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "plan/trace.h"
#include "plan/values.h"

namespace texloom::plan {

class Binder;

/// How something follows from a run, at one step.
template <class T>
using Rule = std::function<T(const Binder&)>;

struct Move {
  std::function<void(Binder&)> make;
  /// The step that it belongs to, and the layout there.
  std::size_t step = 0;
  std::string_view subject;
  Layout layout;
};

/// An option's numbers in one run.
struct Entries {
  std::vector<std::int64_t> shape;
  /// Absent if they lie on the device, or are still to come.
  std::optional<Array> known;
};

/// The edges of a box saturate this far from the frame's corner, where float32 still counts pixels.
inline constexpr double max_box_edge = 1 << 22;

/// Lists of sizes and regions have one entry for all images, or one for each.
class Binder {
 public:
  Binder(const Run& run, Way* way);

  /// Returns whether the run still has the plan's structure.
  bool make(const Move& move);
  Values values() && { return std::move(values_); }

  // What rules see.

  const Run& run() const { return run_; }
  const detail::SharedStep& step() const { return run_.steps[move_->step]; }
  std::string_view subject() const { return move_->subject; }
  const Layout& layout() const { return move_->layout; }
  std::int64_t batch() const { return batch_; }
  std::vector<Int3> sizes() const;
  /// The same. Refuses an image with no texels.
  std::vector<Int3> filtered_sizes() const;
  /// The sizes before the last `set_results`.
  const std::vector<Int3>& former_sizes() const { return former_sizes_; }
  const std::vector<Geometry>& geometry() const { return pass_.geometry; }
  /// Those that are still to be cut, or that the open pass resizes.
  const std::vector<Region>& boxes() const { return pass_.boxes; }
  /// The extent of each of the images that `keep` was called for, or one for all.
  std::vector<Extent> kept(std::size_t index) const;
  /// Whether all of the run's boxes are, as far as the host knows them.
  bool has_finite_boxes() const;
  /// Whether the run has boxes that the host does not know, so that their sizes are stand-ins.
  bool lacks_boxes() const;
  /// Whether every size and offset so far has been even along that axis.
  bool is_even(std::size_t axis) const { return (odd_bits_[axis] & 1) == 0; }
  /// `size` with the given lengths in place of its own. Refuses one for an axis that is absent.
  Int3 named_size(Int3 size, std::optional<std::int64_t> width, std::optional<std::int64_t> height,
                  std::optional<std::int64_t> depth) const;
  /// An option's own numbers, or those that the run brings for its `Parameter`.
  Entries entries(const Array& option) const;
  /// Refuses a count of values that is neither 1 nor that of the images.
  void require_count(std::string_view option, std::int64_t count) const;

  // What moves do.

  void require(bool fits) { fits_ = fits_ && fits; }
  void add_slot(std::int64_t columns, const std::vector<double>& numbers, ir::Kind kind);
  /// Calls `make` only if the way back is wanted. The result need not have its name and source.
  template <class Make>
  void trace(const Make& make) {
    if (way_ != nullptr) add_trace_step(make());
  }

  /// Before any taps it narrows the source, and after them it moves their result.
  void crop(const std::vector<Region>& regions, bool has_taps);
  void set_results(const std::vector<Int3>& sizes);
  /// Puts each result in a frame of that size.
  void pad(const std::vector<Int3>& frames, Anchor anchor);
  void set_list(const Extent& list, std::int64_t batch);
  /// Makes a batch of `count` from one frame, unless the batch has that many or `count` is 1.
  void spread(std::string_view option, std::int64_t count);
  /// Makes a batch of `count` from the images that the run's layers name. The rows of `slots`
  /// follow their images.
  void pick_layers(std::string_view option, std::int64_t count, const std::vector<int>& slots);
  /// Makes the run's boxes the images. Another box stands in for one that is not finite or not
  /// known.
  void take_boxes();
  void drop_boxes() { pass_.boxes.clear(); }
  /// Leaves that many texels at each end of each axis out of `sizes`.
  void hide_margin(const Int3& margin);
  /// Remembers the present images, as the next of `kept`.
  void keep();
  /// Makes those the present ones again, in place of an open pass that has done nothing.
  void resume(std::size_t index);
  /// Its target has the format and channels of `target`.
  void close_pass(const TextureDescription& target);
  /// Appends the sizes of every pass again, `count` times, for planes with that subsampling.
  void add_planes(int count, const std::array<int, 2>& shifts);

 private:
  void note(const Int3& numbers);
  void add_trace_step(TraceStep traced);
  void spread_geometry(std::size_t entries);
  void open_pass(const std::vector<Int3>& sizes);

  struct Mark {
    PassSizes pass;
    std::int64_t batch;
    std::size_t trace_steps;
  };

  const Run& run_;
  Way* way_;
  const Move* move_ = nullptr;
  bool fits_ = true;
  Values values_;
  /// In the open pass, `Geometry::target` is the size of the image at the current step.
  PassSizes pass_;
  std::int64_t batch_;
  std::vector<Int3> former_sizes_;
  std::vector<Mark> marks_;
  Int3 odd_bits_{};
};

/// An image of `size` in a larger frame.
Region anchored(const Int3& size, const Int3& frame, Anchor anchor);

/// The extent that holds each of `sizes`.
Extent bounding_extent(const std::vector<Int3>& sizes, std::int64_t batch);

}  // namespace texloom::plan

#include "plan/outline.h"

#include <cmath>
#include <limits>

namespace texloom::plan {
namespace {

/// A parabola through three of so many points finds where a smooth side bulges most.
constexpr int smooth_pieces = 12;
/// For a side that leaves the valid field.
constexpr int broken_pieces = 256;

class Bounds {
 public:
  explicit Bounds(const std::function<Position(Position)>& carry) : carry_(carry) {
    box_.fill(std::numeric_limits<double>::quiet_NaN());
  }

  const Box& box() const { return box_; }

  Position add(const Position& edge) {
    const Position carried = carry_({edge[0] - 0.5, edge[1] - 0.5});
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double at = carried[axis] + 0.5;
      if (at < box_[axis] || std::isnan(box_[axis])) box_[axis] = at;
      if (at > box_[axis + 2] || std::isnan(box_[axis + 2])) box_[axis + 2] = at;
    }
    return carried;
  }

  void add_side(const Position& from, const Position& to) {
    const auto at = [&](double along) {
      return add({from[0] + (to[0] - from[0]) * along, from[1] + (to[1] - from[1]) * along});
    };
    std::array<Position, smooth_pieces + 1> points{};
    bool is_whole = true;
    for (int i = 0; i <= smooth_pieces; ++i) {
      points[i] = at(static_cast<double>(i) / smooth_pieces);
      is_whole = is_whole && !std::isnan(points[i][0]);
    }
    for (int i = 0; !is_whole && i < broken_pieces; ++i) at(static_cast<double>(i) / broken_pieces);

    for (std::size_t axis = 0; is_whole && axis < 2; ++axis) {
      for (int i = 1; i < smooth_pieces; ++i) {
        double peak = i + vertex(points[i - 1][axis], points[i][axis], points[i + 1][axis]);
        if (!(std::fabs(peak - i) <= (i == 1 || i + 1 == smooth_pieces ? 1 : 0.6))) continue;
        // Once more from nearer points, since a side is no parabola.
        constexpr double step = 0.1;
        peak = std::clamp(peak, step, smooth_pieces - step);
        const auto near = [&](double offset) { return at((peak + offset) / smooth_pieces)[axis]; };
        const double shift = step * vertex(near(-step), near(0), near(step));
        if (peak + shift > 0 && peak + shift < smooth_pieces) near(shift);
      }
    }
  }

 private:
  /// Of the parabola through these values at -1, 0 and 1.
  static double vertex(double before, double here, double after) {
    return (before - after) / (2 * (before - 2 * here + after));
  }

  const std::function<Position(Position)>& carry_;
  Box box_{};
};

}  // namespace

Box carried_bounds(const Box& box, bool is_bent, const std::function<Position(Position)>& carry) {
  const std::array<Position, 4> corners{
      {{box[0], box[1]}, {box[2], box[1]}, {box[2], box[3]}, {box[0], box[3]}}};
  Bounds bounds(carry);
  for (std::size_t i = 0; i < corners.size(); ++i) {
    if (is_bent) {
      bounds.add_side(corners[i], corners[(i + 1) % corners.size()]);
    } else {
      bounds.add(corners[i]);
    }
  }
  return bounds.box();
}

}  // namespace texloom::plan

#include "camera/framing.h"

#include <algorithm>
#include <cmath>

#include "camera/models.h"
#include "camera/target.h"
#include "core/refuse.h"

namespace texloom::camera {
namespace {

/// A pinhole view stretches without bound towards 90 degrees.
constexpr double widest_angle = 75 * pi / 180;

/// Like OpenCV, this follows nine points along each side. Returns why it cannot, or nothing.
std::string_view follow_edge(const Calibration& calibration, Framing& framing) {
  constexpr int steps = 8;
  const Lens<double> lens = make_lens(calibration);
  const Matrix rotation = calibration.rectification.value_or(identity);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    auto& [last, inner, outer] = framing[axis];
    for (int step = 0; step <= steps; ++step) {
      Pixel pixel{};
      pixel[1 - axis] = framing[1 - axis].last * step / steps;
      const double low = straighten(lens, rotation, pixel)[axis];
      pixel[axis] = last;
      const double high = straighten(lens, rotation, pixel)[axis];
      if (std::isnan(low) || std::isnan(high)) {
        return "the frame's edge leaves the valid field or reaches 90 degrees";
      }
      inner = {std::max(inner.low, low), std::min(inner.high, high)};
      outer = {std::min({outer.low, low, high}), std::max({outer.high, low, high})};
    }
    if (!(inner.low < inner.high)) return "no rectangle fits in the frame's edge";
  }
  return {};
}

/// Whether `f` is positive from `low` to `high`. It has few dips, and each is followed down.
template <class Function>
bool stays_positive(const Function& f, double low, double high) {
  constexpr int steps = 24;
  const auto place = [&](int i) {
    return std::lerp(low, high, std::clamp(i, 0, steps) / double{steps});
  };
  std::array<double, steps + 1> values{};
  for (int i = 0; i <= steps; ++i) values[i] = f(place(i));
  if (!std::ranges::all_of(values, [](double value) { return value > 0; })) return false;
  for (int i = 0; i <= steps; ++i) {
    if (values[i] > values[std::max(i - 1, 0)] || values[i] > values[std::min(i + 1, steps)])
      continue;
    double left = place(i - 1);
    double right = place(i + 1);
    while (right - left > 1e-4) {
      const double third = (right - left) / 3;
      const double first = f(left + third);
      const double second = f(right - third);
      if (!(first > 0 && second > 0)) return false;
      first < second ? right -= third : left += third;
    }
  }
  return true;
}

/// Grows a rectangle from the axis, each side for as long as the frame holds its outline.
bool widen_view(const Calibration& calibration, Framing& framing) {
  const Lens<double> lens = make_lens(calibration);
  const Matrix to_lens = transposed(calibration.rectification.value_or(identity));
  // How far inside the frame a direction lies, less what a kernel's coordinate may be off.
  const auto room = [&](double across, double down) {
    const auto [x, y] = project(lens, times(to_lens, {std::tan(across), std::tan(down), 1}));
    return std::min({x, framing[0].last - x, y, framing[1].last - y}) - 0.01;
  };
  // The left, right, top and bottom, as angles from the axis.
  using Sides = std::array<double, 4>;
  const auto is_inside = [&](const Sides& s) {
    return stays_positive([&](double a) { return room(-s[0], a); }, -s[2], s[3]) &&
           stays_positive([&](double a) { return room(s[1], a); }, -s[2], s[3]) &&
           stays_positive([&](double a) { return room(a, -s[2]); }, -s[0], s[1]) &&
           stays_positive([&](double a) { return room(a, s[3]); }, -s[0], s[1]);
  };
  Sides sides{};
  for (double step = widest_angle / 16; step > 1e-6;) {
    const Sides before = sides;
    for (std::size_t side = 0; side < sides.size(); ++side) {
      Sides wider = sides;
      wider[side] = std::min(wider[side] + step, widest_angle);
      if (wider != sides && is_inside(wider)) sides = wider;
    }
    if (sides == before) step /= 2;
  }
  for (std::size_t axis = 0; axis < 2; ++axis) {
    framing[axis].inner =
        framing[axis].outer = {-std::tan(sides[2 * axis]), std::tan(sides[2 * axis + 1])};
  }
  return sides[0] + sides[1] > 0 && sides[2] + sides[3] > 0;
}

}  // namespace

Framing framing_of(std::string_view subject, const Calibration& calibration, double alpha) {
  if (!(alpha >= 0 && alpha <= 1)) refuse(subject, "alpha must be 0 to 1, got {}", alpha);
  if (!calibration.width || !calibration.height) {
    refuse(subject, "alpha needs the camera's width and height, and it has none");
  }
  const auto unbounded = [](std::int64_t length) {
    return AxisFraming{
        static_cast<double>(length - 1), {-infinity, infinity}, {infinity, -infinity}};
  };
  Framing framing{unbounded(*calibration.width), unbounded(*calibration.height)};
  const std::string_view obstacle = follow_edge(calibration, framing);
  if (obstacle.empty() || (alpha == 0 && widen_view(calibration, framing))) return framing;
  throw Refusal(
      fmt::format("[{}] alpha cannot frame this view: {}", subject, obstacle), Remedy::name_target,
      alpha == 0 ? "give a camera as target instead" : "give alpha=0, or a camera as target");
}

}  // namespace texloom::camera

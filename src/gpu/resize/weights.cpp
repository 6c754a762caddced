#include "gpu/resize/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "plan/resampling.h"

namespace texloom::gpu {

std::uint32_t float_word(double weight) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(weight));
}

std::uint32_t pillow_word(double weight) {
  return static_cast<std::uint32_t>(std::lround(std::ldexp(weight, 22)));
}

int short_bits(const plan::AxisTaps& axis) {
  double largest = 0;
  for (const double weight : axis.weights) largest = std::max(largest, std::fabs(weight));
  return std::min(std::ilogb(32766 / largest), 21);
}

// Running sums are rounded, so the weights add up to exactly 1 and their errors do not build up.
Table short_pairs(std::span<const double> weights, int bits) {
  Table pairs((weights.size() + 1) / 2);
  double sum = 0;
  std::int64_t given = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    sum += std::ldexp(weights[k], bits);
    const std::int64_t weight = std::llround(sum) - given;
    given += weight;
    pairs[k / 2] |= static_cast<std::uint32_t>(weight & 0xFFFF) << 16 * (k % 2);
  }
  return pairs;
}

void add_footprints(KernelSpec& spec, const plan::Pass& pass) {
  const auto& separable = std::get<plan::Separable>(pass.taps);
  const plan::Resampling& resampling = separable.resampling;
  spec.define("FILTER", static_cast<int>(resampling.filter));
  spec.define("ALIGN", static_cast<int>(resampling.align));
  spec.define("ANTIALIAS", resampling.antialias && !separable.nearest ? 1 : 0);
  if (!separable.box.empty()) spec.define("BOX_PARAMETER", separable.box[0]);
  spec.number("cubic_a", float_word(resampling.cubic_a));
  spec.number("cubic_a_rest",
              float_word(resampling.cubic_a - static_cast<float>(resampling.cubic_a)));
  spec.code += "#include \"resize/footprints.cl\"\n";
}

bool knows_lengths(const Task& task) {
  const std::vector<int>& box = std::get<plan::Separable>(task.pass.taps).box;
  return box.empty() || !array_of(task.pass.parameters[box[0]], task.pass, task.memory);
}

Spans::Spans(const plan::Pass& pass) : separable_(std::get<plan::Separable>(pass.taps)) {
  const std::size_t entries = std::max(pass.geometry.size(), separable_.boxes.size());
  for (std::size_t entry = 0; computes_taps(pass) && entry < entries; ++entry) {
    const plan::Geometry& image = pass.geometry_of(static_cast<std::int64_t>(entry));
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t n = resized_lengths(pass, entry)[axis];
      const std::int64_t m = image.placement.size[axis];
      step_[axis] = std::max(step_[axis], axis_map(separable_.resampling, n, m).scale);
      reach_[axis] = std::max(reach_[axis], reach_of(separable_.resampling, n, m));
      size_[axis] = std::max(size_[axis], std::min(n, image.source.size[axis]));
    }
  }
}

std::int64_t Spans::widest(std::size_t axis, std::int64_t length) const {
  const double span = static_cast<double>(length - 1) * step_[axis] + 2 * reach_[axis];
  std::int64_t widest = std::min(static_cast<std::int64_t>(span + 1e-6) + 1, size_[axis]);
  for (const auto& axes : separable_.axes) {
    const plan::AxisTaps& taps = axes[axis];
    for (std::int64_t d = 0; d < std::ssize(taps.first); ++d) {
      const std::int64_t first = taps.first[d - std::min(d, length - 1)];
      widest = std::max(widest, taps.first[d] + taps.count[d] - first);
    }
  }
  return widest;
}

}  // namespace texloom::gpu

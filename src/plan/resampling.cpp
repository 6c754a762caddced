#include "plan/resampling.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "core/refuse.h"

namespace texloom::plan {
namespace {

/// The `n` texels that an axis resizes, of which texel `i` is `start + i` of a source of `size`, or
/// the nearest that the source has.
struct Stretch {
  std::int64_t n;
  std::int64_t start = 0;
  std::int64_t size = n;
  bool is_cosited = false;

  std::int64_t texel(std::int64_t i) const {
    return std::clamp<std::int64_t>(start + std::clamp<std::int64_t>(i, 0, n - 1), 0, size - 1);
  }
};

double ratio(std::int64_t a, std::int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

double sinc(double x) {
  if (x == std::nearbyint(x)) return x == 0 ? 1 : 0;
  return std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

double radius_of(Filter filter) {
  if (filter == Filter::linear) return 1;
  return filter == Filter::cubic ? 2 : 3;
}

double kernel(const Resampling& resampling, double distance) {
  const double x = std::fabs(distance);
  const double a = resampling.cubic_a;
  if (x >= radius_of(resampling.filter)) return 0;
  if (resampling.filter == Filter::linear) return 1 - x;
  if (resampling.filter == Filter::lanczos3) return sinc(x) * sinc(x / 3);
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

// Each library's rounding errors decide which texel it picks, so they are repeated here.
std::vector<std::int32_t> nearest_indices(const Resampling& resampling, std::int64_t n,
                                          std::int64_t m) {
  std::vector<std::int32_t> indices(static_cast<std::size_t>(m));
  double running = ratio(n, m) / 2;
  for (std::int64_t d = 0; d < m; ++d) {
    std::int64_t index = 0;
    if (!resampling.like) {
      index = nearest_of<std::int64_t>(resampling.align, n, m, d, 1);
    } else if (resampling.like == Like::opencv) {
      index = static_cast<std::int64_t>(static_cast<double>(d) * (1 / ratio(m, n)));
    } else if (resampling.like == Like::torch) {
      index = static_cast<std::int64_t>(static_cast<float>(d) *
                                        (static_cast<float>(n) / static_cast<float>(m)));
    } else {
      index = static_cast<std::int64_t>(running);
      running += ratio(n, m);
    }
    indices[d] = static_cast<std::int32_t>(std::min(index, n - 1));
  }
  return indices;
}

double exact_position(Align align, std::int64_t n, std::int64_t m, std::int64_t d) {
  return position_of(align, static_cast<double>(n), static_cast<double>(m), static_cast<double>(d));
}

/// Finds the taps of one result after another.
class Footprints {
 public:
  Footprints(const Resampling& resampling, const Stretch& stretch, std::int64_t m,
             bool rounds = false)
      : resampling_(resampling),
        stretch_(stretch),
        m_(m),
        widening_(resampling.antialias ? std::max(ratio(stretch.n, m), 1.0) : 1),
        reach_(reach_of(resampling, stretch.n, m)),
        rounds_(rounds) {}

  /// No result has more.
  std::int64_t most_taps() const {
    return std::min(static_cast<std::int64_t>(2 * reach_) + 2, stretch_.size);
  }

  /// Adds to `weights`, which start as zeros, and returns the first texel and the count.
  std::pair<std::int64_t, std::int64_t> find(std::int64_t d, double* weights) const {
    const std::int64_t n = stretch_.n;
    if (resampling_.filter == Filter::area) {
      // Lengths are counted in m-ths of a texel, so that they are exact.
      return weigh(d * n / m_, ((d + 1) * n - 1) / m_, weights, [&](std::int64_t i) {
        return static_cast<double>(std::min((i + 1) * m_, (d + 1) * n) - std::max(i * m_, d * n));
      });
    }
    // A cosited sample lies a quarter of its width before its middle, on both sides.
    const double p = exact_position(resampling_.align, n, m_, d) -
                     (stretch_.is_cosited ? (ratio(n, m_) - 1) / 4 : 0);
    auto low = floor_of(p - reach_) + 1;
    auto high = -floor_of(-p - reach_) - 1;
    if (reach_ == 1 && high > low && !rounds_ && stretch_.texel(high) > stretch_.texel(low)) {
      // The usual two taps, without the loops below.
      weights[1] = p - static_cast<double>(low);
      weights[0] = 1 - weights[1];
      return {stretch_.texel(low), 2};
    }
    if (resampling_.antialias) {
      low = std::max<std::int64_t>(low, 0);
      high = std::min(high, n - 1);
    }
    return weigh(low, high, weights, [&](std::int64_t i) {
      const double distance = static_cast<double>(i) - p;
      return kernel(resampling_, widening_ == 1 ? distance : distance / widening_);
    });
  }

 private:
  /// Without SSE 4.1, `std::floor` is a call.
  static std::int64_t floor_of(double x) {
    const auto whole = static_cast<std::int64_t>(x);
    return static_cast<double>(whole) > x ? whole - 1 : whole;
  }

  template <class Weight>
  std::pair<std::int64_t, std::int64_t> weigh(std::int64_t low, std::int64_t high, double* weights,
                                              const Weight& weight) const {
    const std::int64_t first = stretch_.texel(low);
    // Pillow rounds each weight, before those past the frame's edge are joined.
    const bool joins = stretch_.texel(high) - first < high - low;
    double sum = 0;
    for (std::int64_t i = low; rounds_ && joins && i <= high; ++i) sum += weight(i);
    for (std::int64_t i = low; i <= high; ++i) {
      weights[stretch_.texel(i) - first] +=
          sum == 0 ? weight(i) : std::round(weight(i) / sum * 0x1p22) * 0x1p-22;
    }
    std::int64_t count = stretch_.texel(high) - first + 1;
    while (count > 1 && weights[count - 1] == 0) --count;
    if (sum == 0) {
      sum = std::accumulate(weights, weights + count, 0.0);
      for (std::int64_t k = 0; sum != 1 && k < count; ++k) weights[k] /= sum;
    }
    return {first, count};
  }

  const Resampling& resampling_;
  Stretch stretch_;
  std::int64_t m_;
  double widening_;
  double reach_;
  bool rounds_;
};

AxisTaps single_taps(std::vector<std::int32_t> indices, const Stretch& stretch) {
  for (std::int32_t& index : indices) index = static_cast<std::int32_t>(stretch.texel(index));
  const std::size_t results = indices.size();
  return {1, std::move(indices), std::vector<std::int32_t>(results, 1),
          std::vector<double>(results, 1)};
}

AxisTaps block_taps(std::int64_t block, const Stretch& stretch, std::int64_t m) {
  const auto results = static_cast<std::size_t>(m);
  AxisTaps axis{static_cast<int>(std::min(block, stretch.size))};
  axis.weights.resize(results * axis.taps);
  for (std::int64_t d = 0; d < m; ++d) {
    const std::int64_t end = std::min((d + 1) * block, stretch.n);
    const std::int64_t first = stretch.texel(d * block);
    axis.first.push_back(static_cast<std::int32_t>(first));
    axis.count.push_back(static_cast<std::int32_t>(stretch.texel(end - 1) - first + 1));
    for (std::int64_t i = d * block; i < end; ++i) {
      axis.weights[d * axis.taps + stretch.texel(i) - first] += ratio(1, end - d * block);
    }
  }
  return axis;
}

AxisTaps axis_taps(const Separable& separable, const Stretch& stretch, std::int64_t m) {
  const Resampling& resampling = separable.resampling;
  const std::int64_t n = stretch.n;
  if (n == m || resampling.filter == Filter::nearest) {
    return single_taps(nearest_indices(n == m ? Resampling() : resampling, n, m), stretch);
  }
  const Footprints footprints(resampling, stretch, m, separable.rounds_each_axis);
  const std::int64_t room = footprints.most_taps();
  const auto results = static_cast<std::size_t>(m);
  AxisTaps axis{1, std::vector<std::int32_t>(results), std::vector<std::int32_t>(results),
                std::vector<double>(results * room)};
  for (std::int64_t d = 0; d < m; ++d) {
    const auto [first, count] = footprints.find(d, &axis.weights[d * room]);
    axis.first[d] = static_cast<std::int32_t>(first);
    axis.count[d] = static_cast<std::int32_t>(count);
    axis.taps = std::max(axis.taps, axis.count[d]);
  }
  // The weights move up to the room that they turn out to need.
  for (std::int64_t d = 0; d < m; ++d) {
    for (int k = 0; k < axis.taps; ++k)
      axis.weights[d * axis.taps + k] = axis.weights[d * room + k];
  }
  axis.weights.resize(results * axis.taps);
  return axis;
}

/// Narrows an axis of `source` to what `box` shows of it.
Stretch narrow(Region& source, const Region& box, std::size_t axis) {
  const Stretch whole{box.size[axis], box.origin[axis], source.size[axis]};
  const std::int64_t first = whole.texel(0);
  source.origin[axis] += first;
  source.size[axis] = whole.texel(whole.n - 1) - first + 1;
  return {whole.n, whole.start - first, source.size[axis]};
}

/// The whole number by which every spatial axis of every image grows, or 0.
int common_factor(const std::vector<Geometry>& images, int rank) {
  const std::int64_t factor = images[0].placement.size[0] / images[0].source.size[0];
  for (const Geometry& image : images) {
    for (int axis = 0; axis < rank; ++axis) {
      if (image.placement.size[axis] != factor * image.source.size[axis]) return 0;
    }
  }
  return static_cast<int>(factor);
}

bool repeats_texels(const Separable& separable, int factor, int rank) {
  return std::all_of(separable.axes.begin(), separable.axes.end(), [&](const auto& axes) {
    return std::all_of(axes.begin(), axes.begin() + rank, [&](const AxisTaps& axis) {
      for (int d = 0; d < std::ssize(axis.first); ++d) {
        if (axis.first[d] != d / factor) return false;
      }
      return true;
    });
  });
}

}  // namespace

AxisMap axis_map(const Resampling& resampling, std::int64_t n, std::int64_t m) {
  const Align align = resampling.filter == Filter::area ? Align::center : resampling.align;
  if (align == Align::corners) return {m == 1 ? 0 : ratio(n - 1, m - 1), 0};
  return {ratio(n, m), exact_position(align, n, m, 0)};
}

double reach_of(const Resampling& resampling, std::int64_t n, std::int64_t m) {
  if (resampling.filter == Filter::area) return (ratio(n, m) + 1) / 2;
  return radius_of(resampling.filter) * (resampling.antialias ? std::max(ratio(n, m), 1.0) : 1);
}

bool has_single_taps(const Resampling& resampling, std::int64_t n, std::int64_t m) {
  if (n == m || n == 1 || resampling.filter == Filter::nearest) return true;
  if (std::max(n, m) > max_resized_length) return false;
  const Footprints footprints(resampling, {n}, m);
  std::vector<double> weights;
  for (std::int64_t d = 0; d < m; ++d) {
    weights.assign(static_cast<std::size_t>(footprints.most_taps()), 0);
    if (footprints.find(d, weights.data()).second > 1) return false;
  }
  return true;
}

const Int3& resized_lengths(const Pass& pass, std::size_t entry) {
  const std::vector<Region>& boxes = std::get<Separable>(pass.taps).boxes;
  return boxes.empty() ? pass.geometry_of(static_cast<std::int64_t>(entry)).source.size
                       : boxes[entry].size;
}

void check_result_pixels(const Pass& pass) {
  for (const Geometry& image : pass.geometry) {
    const auto [width, height, depth] = image.target;
    if (width * height * depth > max_resized_pixels) {
      refuse("resize", "an image of the result may have up to 2^40 pixels, got {}x{}{}", width,
             height, pass.source.texture.layout.has('d') ? fmt::format("x{}", depth) : "");
    }
  }
}

Pass with_tables(Pass pass) {
  auto& separable = std::get<Separable>(pass.taps);
  const std::vector<Region> boxes = std::exchange(separable.boxes, {});
  separable.box.clear();
  if (!boxes.empty()) {
    pass.geometry.resize(boxes.size(), Geometry(pass.geometry[0]));
    pass.geometry_by_image = true;
  }
  separable.axes.reserve(pass.geometry.size());
  for (std::size_t entry = 0; entry < pass.geometry.size(); ++entry) {
    Geometry& image = pass.geometry[entry];
    std::array<AxisTaps, 3>& axes = separable.axes.emplace_back();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Stretch stretch = boxes.empty() ? Stretch{image.source.size[axis]}
                                      : narrow(image.source, boxes[entry], axis);
      stretch.is_cosited = axis < 2 && separable.resampling.is_cosited[axis];
      const std::optional<Int3>& block = separable.resampling.block;
      const std::int64_t m = image.placement.size[axis];
      axes[axis] =
          block ? block_taps((*block)[axis], stretch, m) : axis_taps(separable, stretch, m);
    }
  }
  const int rank = pass.source.texture.layout.spatial_rank();
  const int factor = separable.nearest ? common_factor(pass.geometry, rank) : 0;
  separable.factor = factor > 0 && repeats_texels(separable, factor, rank) ? factor : 0;
  return pass;
}

}  // namespace texloom::plan

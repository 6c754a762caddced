#include <algorithm>
#include <cmath>
#include <limits>

#include "camera/models.h"
#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/supplied.h"

namespace texloom::steps {
namespace {

using camera::fma;
using camera::max;
using camera::select;
using ir::Value;
using std::abs;

/// The most samples along each axis of a pixel.
constexpr double max_samples = 64;

/// All that the code for some matrices depends on.
struct MatrixForm {
  bool has_axis;
  std::int64_t rows;
  std::int64_t columns;

  int rank() const { return static_cast<int>(columns) - 1; }
  bool is_square() const { return rows == columns; }
  bool operator==(const MatrixForm&) const = default;
};

MatrixForm matrix_form(const Shape& shape) {
  const bool has_axis = shape.size() == 3;
  const Shape entry(shape.begin() + (has_axis ? 1 : 0), shape.end());
  if (entry != Shape{2, 3} && entry != Shape{3, 3} && entry != Shape{3, 4} &&
      entry != Shape{4, 4}) {
    refuse("warp",
           "matrix must have the shape (2, 3), (3, 3), (3, 4) or (4, 4), or one such for each "
           "image, got {}",
           shape_text(shape));
  }
  return {has_axis, entry[0], entry[1]};
}

MatrixForm form_in_run(const Warp& warp, const plan::Binder& binder) {
  const Shape shape = binder.entries(warp.matrix).shape;
  const MatrixForm form = matrix_form(shape);
  if (form.rank() != binder.layout().spatial_rank()) {
    refuse("warp", "a matrix of shape {} needs a {}D texture, got layout {}", shape_text(shape),
           form.rank(), binder.layout().name());
  }
  return form;
}

std::int64_t matrix_count(const Warp& warp, const plan::Binder& binder) {
  return entry_count(binder.entries(warp.matrix).shape, 2);
}

/// A homography means the same at any scale. This one keeps it within the range of float32, and
/// changes no digit.
std::vector<double> matrices_of(const Warp& warp, const plan::Binder& binder) {
  const plan::Entries entries = binder.entries(warp.matrix);
  std::vector<double> all = rows_of(entries);
  const auto side = static_cast<std::size_t>(entries.shape.back());
  const bool is_square = entries.shape.back() == entries.shape.end()[-2];
  for (std::size_t start = 0; is_square && start < all.size(); start += side * side) {
    const std::span m(&all[start], side * side);
    double largest = 0;
    for (const double entry : m.last(side)) largest = std::max(largest, abs(entry));
    if (largest == 0 || !std::isfinite(largest)) continue;
    for (double& entry : m) entry = std::ldexp(entry, -std::ilogb(largest));
  }
  return all;
}

std::vector<plan::Int3> warped_sizes(const Warp& warp, const plan::Binder& binder) {
  std::vector<plan::Int3> sizes = binder.sizes();
  for (plan::Int3& size : sizes)
    size = binder.named_size(size, warp.width, warp.height, warp.depth);
  return plan::collapsed(std::move(sizes));
}

/// The `w` above which a homography shows its source, for an output whose last pixel is `(x, y)`.
/// The sign of a matrix is arbitrary, so `w < 0` means behind the camera only if it is oriented as
/// a camera's is, and the output has a part in front.
template <class T>
T least_w(const T* m, const T& x, const T& y) {
  const T unit = 1 / max(max(abs(m[6]), abs(m[7])), abs(m[8]));
  const auto minor = [&](int a, int b) {
    return (m[3 + a] * unit) * (m[6 + b] * unit) - (m[3 + b] * unit) * (m[6 + a] * unit);
  };
  const T determinant = m[0] * minor(1, 2) - m[1] * minor(0, 2) + m[2] * minor(0, 1);
  const T greatest_w = max(T(0), m[6] * x) + max(T(0), m[7] * y) + m[8];
  return select(determinant > 0 && greatest_w > 0, T(0), T(-camera::infinity));
}

/// The homographies of a run as the host knows them.
struct Homographies {
  std::vector<camera::Matrix> matrices;
  /// For each image.
  std::vector<double> least_ws;

  Homographies(const Warp& warp, const plan::Binder& binder) {
    const std::vector<double> all = matrices_of(warp, binder);
    const std::size_t length = form_in_run(warp, binder).is_square() ? 9 : 6;
    for (auto next = all.begin(); next != all.end(); next += length) {
      std::copy_n(next, length, matrices.emplace_back(camera::identity).begin());
    }
    const std::vector<plan::Int3> sizes = warped_sizes(warp, binder);
    least_ws =
        plan::for_images(all.empty() ? 0 : std::max(matrices.size(), sizes.size()), [&](auto i) {
          const plan::Int3& size = plan::of_image(sizes, i);
          return warp.like == Like::opencv
                     ? -camera::infinity
                     : least_w(plan::of_image(matrices, i).data(), static_cast<double>(size[0] - 1),
                               static_cast<double>(size[1] - 1));
        });
  }

  std::optional<plan::Position> back(std::int64_t image, plan::Position at) const {
    const auto [x, y, w] = camera::times(plan::of_image(matrices, image), {at[0], at[1], 1});
    if (w == 0 || !(w > plan::of_image(least_ws, image))) return std::nullopt;
    return plan::Position{x / w, y / w};
  }

  std::optional<plan::Position> forth(std::int64_t image, plan::Position at) const {
    const camera::Matrix inverse = camera::inverse(plan::of_image(matrices, image));
    const auto [x, y, w] = camera::times(inverse, {at[0], at[1], 1});
    const plan::Position found{x / w, y / w};
    return std::isfinite(found[0] + found[1]) && back(image, found) ? std::optional(found)
                                                                    : std::nullopt;
  }
};

plan::TraceStep warp_step(const Warp& warp, const plan::Binder& binder) {
  const auto all = std::make_shared<const Homographies>(warp, binder);
  return {.curve = [all](std::int64_t image, plan::Position at) { return all->back(image, at); },
          .inverse = [all](std::int64_t image, plan::Position at) { return all->forth(image, at); },
          .unknown = all->matrices.empty() ? warp.matrix.parameter() : ""};
}

/// The last pixel of each output, in x and y.
std::vector<double> last_pixels(const Warp& warp, const plan::Binder& binder) {
  const std::vector<plan::Int3> sizes = warped_sizes(warp, binder);
  return plan::for_images(2 * sizes.size(), [&](auto i) { return sizes[i / 2][i % 2] - 1; });
}

/// Where output positions go, as IR.
struct Mapping {
  plan::Channels m;
  int rank;
  /// Absent if the map is affine.
  std::optional<Value> least_w;

  /// From z to x, so that all but the last term are the same along a row of pixels.
  Value row(int index, const plan::Channels& at) const {
    Value sum = m[index * (rank + 1) + rank];
    for (int axis = rank - 1; axis >= 0; --axis)
      sum = fma(m[index * (rank + 1) + axis], at[axis], sum);
    return sum;
  }

  plan::Channels operator()(const plan::Channels& at) const {
    plan::Channels positions;
    for (int axis = 0; axis < rank; ++axis) positions.push_back(row(axis, at));
    if (!least_w) return positions;
    const Value w = row(rank, at);
    const Value reciprocal = select(w > *least_w, 1 / w, Value(camera::nan));
    for (Value& position : positions) position = position * reciprocal;
    return positions;
  }

  /// How many samples a pixel at `at` needs along an axis: the length of one step in the source.
  Value samples(int axis, const plan::Channels& at) const {
    plan::Channels step{m[axis], m[3 + axis]};
    for (int i = 0; least_w && i < 2; ++i) {
      step[i] = (step[i] - m[6 + axis] * row(i, at) / row(2, at)) / row(2, at);
    }
    const Value length = sqrt(fma(step[0], step[0], step[1] * step[1])) - 0.001;
    return select(length > 1, min(-floor(-length), max_samples), 1);
  }
};

Mapping record_mapping(const Warp& warp, const MatrixForm& form, plan::Planner& planner) {
  const Shape shape = planner.example(
      [&](const plan::Binder& binder) { return binder.entries(warp.matrix).shape; });
  const plan::Series series = series_of(warp.matrix, shape, 2, planner);
  Mapping mapping{planner.numbers(series, rule(matrices_of)), form.rank()};
  const plan::Channels& m = mapping.m;
  const auto is_affine = [&] {
    const std::span last_row = std::span(m).last(form.columns);
    return std::ranges::all_of(last_row, [&](const Value& entry) {
      return entry->is_known() && entry->number.is(&entry == &last_row.back() ? 1 : 0);
    });
  };
  if (!form.is_square() || is_affine()) return mapping;
  // A volume has no camera to be behind.
  if (warp.like == Like::opencv || form.rank() == 3) {
    mapping.least_w = ir::parameter(-camera::infinity);
  } else if (series.argument.empty()) {
    const auto least_ws = [](const plan::Binder& binder) {
      return Homographies(settings_of<Warp>(binder), binder).least_ws;
    };
    mapping.least_w =
        planner.numbers({.by_image = planner.sizes_vary() || series.by_image}, least_ws)[0];
  } else {
    const plan::Channels last = planner.size_numbers(2, rule(last_pixels));
    mapping.least_w = least_w(m.data(), last[0], last[1]);
  }
  return mapping;
}

void add_warp(const Warp& warp, const Sampler& sampler, plan::Planner& planner) {
  const bool antialias = warp.antialias;
  const MatrixForm form = planner.classify(rule(form_in_run));
  if (antialias && form.rank() != 2)
    refuse("warp", "antialias needs a 2D matrix, got one of {}x4", form.rows);

  plan::Lookup lookup = sampler.lookup(planner);
  lookup.samples.resize(antialias ? 2 : 0);
  lookup = planner.enter_look_up(std::move(lookup));
  if (form.has_axis) planner.spread("matrix", rule(matrix_count), true);
  const Mapping mapping = record_mapping(warp, form, planner);

  lookup.composes = !warp.like && !antialias;
  lookup.coordinates = [mapping, sampler, is_sampled = antialias](plan::Channels at) {
    for (int axis = 0; is_sampled && axis < 2; ++axis) at[axis] = at[axis] + ir::input(axis);
    plan::Channels positions = mapping(at);
    for (Value& position : positions) position = sampler.with_ties_broken(position);
    return positions;
  };
  if (antialias) {
    const plan::Channels last = planner.size_numbers(2, rule(last_pixels));
    const plan::Channels centre{last[0] * 0.5, last[1] * 0.5};
    lookup.samples = {mapping.samples(0, centre), mapping.samples(1, centre)};
  }
  if (form.rank() == 2 && !mapping.m[0]->is_known()) lookup.gather.slope = plan::any_slope;
  planner.look_up(std::move(lookup), rule(warped_sizes),
                  form.rank() == 2 ? plan::Rule<plan::TraceStep>(rule(warp_step)) : nullptr,
                  mapping.least_w ? "perspective" : "affine");
}

}  // namespace

Declaration Warp::declare() {
  return Declaration{
      "warp",
      "Sample where a matrix sends each output position",
      {changing(
           or_parameter({"matrix", &matrix, "from output to source positions: 2x3, 3x3, 3x4 or 4x4",
                         finite, Need::positional})),
       changing({"width", &width, "the output's width; the source's if omitted", length}),
       changing({"height", &height, "the output's height; the source's if omitted", length}),
       changing({"depth", &depth, "the output's depth; the source's if omitted", length})}}
      .plus(sampler_options(*this))
      .plus({{"antialias", &antialias, "take the mean of several samples when shrinking"},
             premultiply_option(premultiply)});
}

void Warp::check() const {
  if (matrix.parameter().empty()) matrix_form(matrix.shape());
  if (antialias && ignore) refuse("warp", "give antialias or ignore, got both");
  Sampler::of("warp", *this).check();
}

void Warp::lower(plan::Planner& planner) const {
  require_array("warp", matrix, planner);
  Sampler::of("warp", *this).lower(planner, [&](const Sampler& sampler) {
    add_warp(*this, sampler, planner);
  });
}

}  // namespace texloom::steps

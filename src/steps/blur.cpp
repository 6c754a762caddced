#include <bit>
#include <cmath>

#include "steps/sampler.h"
#include "steps/steps.h"
#include "steps/supplied.h"
#include "steps/weighting.h"
#include "steps/window.h"

namespace texloom::steps {
namespace {

constexpr double max_sigma = 8191;
constexpr std::int64_t max_blur_side = 1 << 16;

/// How the numbers of `sigma` are laid out.
struct SigmaForm {
  /// 1 if its last axis counts x, y and z, and else 0.
  int entry_rank;
  std::int64_t columns;
  bool is_single;
  bool operator==(const SigmaForm&) const = default;
};

plan::Entries sigma_entries(const Blur& blur, const plan::Binder& binder) {
  return binder.entries(blur.sigma.value_or(Array()));
}

// A list that comes with the run has a number for each image of a batch, as those of a map have.
SigmaForm sigma_form(const Blur& blur, const plan::Binder& binder) {
  const Shape shape = sigma_entries(blur, binder).shape;
  const bool comes_with_run = !blur.sigma.value_or(Array()).parameter().empty();
  const bool lists_images = shape.size() == 1 && comes_with_run && binder.layout().has('n');
  const int entry_rank = shape.empty() || lists_images ? 0 : 1;
  const std::int64_t columns = entry_rank == 0 ? 1 : shape.back();
  const int rank = binder.layout().spatial_rank();
  if (shape.size() > 2 || (columns != 1 && columns != rank)) {
    refuse(
        "blur",
        "sigma must be one number or one for each of the {} spatial axes, or such a row for each "
        "image, got the shape {}",
        rank, shape_text(shape));
  }
  binder.require_count("sigma", entry_count(shape, entry_rank));
  return {entry_rank, columns, shape.empty()};
}

std::vector<double> sigma_rows(const Blur& blur, const plan::Binder& binder) {
  std::vector<double> rows = rows_of(sigma_entries(blur, binder));
  for (const double sigma : rows) {
    if (sigma >= 0 && sigma <= max_sigma) continue;
    refuse("blur", "sigma must be from 0 to {}, got {}", max_sigma, sigma);
  }
  return rows;
}

/// The next of 0, 2, 4, 8, 12, 16, 24, 32, 48 and so on, so that few kernels serve every sigma.
std::int64_t radius_class(std::int64_t radius) {
  if (radius == 0) return 0;
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(radius)));
  return power > 8 && radius <= power / 4 * 3 ? power / 4 * 3 : std::max<std::int64_t>(power, 2);
}

/// The window that holds each image's Gaussian. Until sigma is known, 1 stands in for it.
plan::Int3 gaussian_window(const Blur& blur, const plan::Binder& binder, bool is_tight) {
  const auto columns = static_cast<std::size_t>(sigma_form(blur, binder).columns);
  std::vector<double> rows = sigma_rows(blur, binder);
  if (rows.empty()) rows.resize(columns, 1);
  plan::Int3 window{1, 1, 1};
  for (int axis = 0; axis < binder.layout().spatial_rank(); ++axis) {
    for (std::size_t i = columns == 1 ? 0 : axis; i < rows.size(); i += columns) {
      const auto radius =
          static_cast<std::int64_t>(std::floor(4 * static_cast<float>(rows[i]) + 0.5F));
      window[axis] = std::max(window[axis], 2 * (is_tight ? radius : radius_class(radius)) + 1);
    }
  }
  return window;
}

/// One value for all axes, or one for each.
plan::Channels record_sigma(const Array& sigma, plan::Planner& planner) {
  const SigmaForm form = planner.classify(rule(sigma_form));
  if (!form.is_single || sigma.parameter().empty()) {
    const Shape shape = planner.example(rule(sigma_entries)).shape;
    return planner.numbers(series_of(sigma, shape, form.entry_rank, planner), rule(sigma_rows));
  }
  if (planner.argument("@" + sigma.parameter()) != nullptr) {
    return planner.numbers(series_of(sigma, {}, 0, planner), rule(sigma_rows));
  }
  planner.bind([](const plan::Binder& binder) { rule(sigma_rows)(binder); });
  planner.check_on_host(sigma.parameter());
  return {planner.named_number(sigma.parameter(), std::nullopt)};
}

void add_gaussian(const Blur& blur, const Array& sigma, plan::Planner& planner,
                  const Numbers& fill) {
  const plan::Channels sigmas = record_sigma(sigma, planner);
  const bool is_cut = Window::of(blur).is_given();
  const bool is_tight = std::ranges::all_of(sigmas, [](const ir::Value& value) {
    return value->is_known() && value->number.varies == ir::Varies::never;
  });
  plan::Stencil stencil{.border = blur.border,
                        .reducer = plan::SeparableMean{.has_zeros = is_cut || !is_tight}};
  if (is_cut) {
    stencil.window = Window::of(blur).lengths(planner);
  } else {
    if (!sigma.parameter().empty()) planner.read_on_host(sigma.parameter());
    stencil.window = planner.classify([is_tight](const plan::Binder& binder) {
      return gaussian_window(settings_of<Blur>(binder), binder, is_tight);
    });
  }
  const ir::Value distance = abs(ir::input(0));
  plan::Channels weights;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ir::Value& own = sigmas[std::min(axis, sigmas.size() - 1)];
    const ir::Value steps = distance / own;
    const ir::Value weight = select(distance, exp(steps * steps * -0.5), 1);
    weights.push_back(is_cut ? weight : select(distance <= fma(own, 4, 0.5), weight, 0));
  }
  planner.stencil(std::move(stencil), fill, "gaussian", weights);
}

}  // namespace

Declaration Blur::declare() {
  return Declaration{
      "blur",
      "Blur with a Gaussian, or take the mean of a window",
      {changing(or_parameter({"sigma",
                              &sigma,
                              "in texels: one number, or one for each axis in the order x, y, z",
                              {0, max_sigma}}))}}
      .plus(window_options(*this, max_blur_side))
      .plus({border_option(border),
             fill_option(fill),
             {"ignore", &ignore, "a value, such as 0 or nan, that is left out", any_number},
             premultiply_option(premultiply)});
}

void Blur::check() const {
  Window::of(*this).check("blur");
  if (sigma) Window::of(*this).require_odd("blur", "with sigma");
  check_weighting("blur", premultiply, ignore);
}

void Blur::lower(plan::Planner& planner) const {
  const Filtering filter = [&](const Numbers& its_fill) {
    if (sigma) return add_gaussian(*this, *sigma, planner, its_fill);
    planner.stencil({.window = Window::of(*this).lengths(planner),
                     .border = border,
                     .reducer = plan::SeparableMean{.is_flat = true}},
                    its_fill, "mean", {1, 1, 1});
  };
  if (ignore) return filter_around_holes(planner, *ignore, fill, filter);
  filter_by_alpha(planner, "blur", premultiply, fill, filter);
}

}  // namespace texloom::steps

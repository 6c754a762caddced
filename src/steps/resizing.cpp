#include "steps/resizing.h"

#include <algorithm>

namespace texloom::steps {
namespace {

std::vector<std::string_view> filters_of(Like like) {
  std::vector<std::string_view> filters = {"nearest", "linear", "cubic"};
  if (like == Like::opencv) filters.emplace_back("area");
  if (like == Like::pillow) filters.emplace_back("lanczos3");
  return filters;
}

bool antialiases(const Resizing& r) {
  if (r.like && r.filter == Filter::nearest) return false;
  return r.antialias.value_or(r.like == Like::pillow);
}

double default_cubic_a(const Resizing& r) {
  return r.like && !antialiases(r) ? sharp_cubic_a : keys_cubic_a;
}

void check_like(const Resizing& r, Like like) {
  const std::vector<std::string_view> filters = filters_of(like);
  if (!find_name(filters, name_of(r.filter))) {
    refuse(r.step, "like {} needs filter {}, got {}", name_of(like), alternatives(filters),
           name_of(r.filter));
  }
  const bool blends = r.filter != Filter::nearest;
  if (like == Like::opencv && r.antialias == true) {
    refuse(r.step, "like opencv never antialiases, got antialias on; filter area shrinks smoothly");
  }
  if (like == Like::pillow && r.antialias == false && blends) {
    refuse(r.step, "like pillow always antialiases, got antialias off");
  }
  if (r.align == Align::center) return;
  if (like != Like::torch || r.align != Align::corners || !blends || antialiases(r)) {
    refuse(r.step, "like {} needs align center{}, got {}", name_of(like),
           like == Like::torch ? ", or corners with linear or cubic and no antialias" : "",
           name_of(r.align));
  }
}

void check_axis(const Resizing& r, std::int64_t n, std::int64_t m) {
  if (m > max_axis_length) {
    refuse(r.step, "an axis may have up to {} texels, got {} to {}", max_axis_length, n, m);
  }
  if (r.like == Like::opencv && r.filter == Filter::area && m > n) {
    refuse(r.step, "like opencv has filter area only where no axis grows, got {} to {}", n, m);
  }
  if (r.like == Like::torch && r.filter != Filter::nearest && m < n && !r.antialias) {
    refuse(r.step,
           "shrinking like torch needs antialias to be given: on as in torchvision, or off as in "
           "torch.nn.functional.interpolate");
  }
}

}  // namespace

void Resizing::check() const {
  if (like) check_like(*this, *like);
  check_cubic_a(step, filter, cubic_a, like, default_cubic_a(*this));
  check_weighting(step, premultiply, ignore);
  if (filter == Filter::spline && antialias == true) {
    refuse(step, "filter spline does not antialias; put blur before it");
  }
  if (ignore && filter != Filter::nearest && filter != Filter::linear && filter != Filter::area) {
    refuse(step, "ignore needs filter nearest, linear or area, got {}", name_of(filter));
  }
  if (ignore && like) refuse(step, "give like or ignore, got both");
}

void Resizing::lower(plan::Planner& planner, plan::Resizes resizes, int factor) const {
  if (filter != Filter::nearest) (void)planner.values();
  resizes.sizes = [resizing = *this, unchecked = resizes.sizes](const plan::Binder& binder) {
    const std::vector<plan::Int3> sizes = binder.sizes();
    std::vector<plan::Int3> new_sizes = unchecked(binder);
    for (std::size_t image = 0; image < sizes.size(); ++image) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        check_axis(resizing, sizes[image][axis], new_sizes[image][axis]);
      }
    }
    return new_sizes;
  };
  // What these two allow depends on whether an axis shrinks.
  const bool is_checked = (like == Like::opencv && filter == Filter::area) ||
                          (like == Like::torch && filter != Filter::nearest && !antialias);
  resizes.is_stated = resizes.is_stated && !is_checked;

  plan::Resampling resampling{
      filter, antialiases(*this), align, cubic_a.value_or(default_cubic_a(*this)), like, {},
      factor};
  const Filtering resize = [&](const Numbers& fill) {
    plan::Resizes filled = resizes;
    filled.fill = fill;
    planner.resize(resampling, filled);
  };
  if (filter == Filter::nearest) return resize(resizes.fill);
  if (ignore && (filter == Filter::area || resampling.antialias)) {
    const Align nearest_align = filter == Filter::area ? Align::center : align;
    return filter_around_holes(planner, *ignore, resizes.fill, resize, [&](const Numbers&) {
      planner.resize({.filter = Filter::nearest, .align = nearest_align}, resizes);
    });
  }
  resampling.ignore = ignore;
  const bool weighs_alpha = premultiply && !planner.is_pillow_rgba(resampling);
  filter_by_alpha(planner, step, weighs_alpha, resizes.fill, resize);
  if (weighs_alpha && like) planner.store_as(planner.format().type, planner.format().encoding);
}

}  // namespace texloom::steps

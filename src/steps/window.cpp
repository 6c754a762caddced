#include "steps/window.h"

#include <cmath>

namespace texloom::steps {

void Window::check(std::string_view step) const {
  if (size && (width || height || depth)) {
    refuse(step, "give size, or width, height and depth, got both");
  }
}

void Window::require_odd(std::string_view step, std::string_view purpose) const {
  for (const std::optional<std::int64_t>& side : {size, width, height, depth}) {
    if (side.value_or(1) % 2 == 1) continue;
    refuse(step, "the window's lengths must be odd {}, got {}", purpose, side.value_or(0));
  }
}

plan::Int3 Window::lengths(plan::Planner& planner) const {
  constexpr std::int64_t default_size = 3;
  plan::Int3 window = planner.example([&](const plan::Binder& binder) {
    return binder.named_size({1, 1, 1}, width, height, depth);
  });
  if (!width && !height && !depth) {
    std::fill_n(window.begin(), planner.layout().spatial_rank(), size.value_or(default_size));
  }
  return window;
}

void check_window_array(std::string_view step, std::string_view option, const Array& array) {
  if (!array.values().empty() && !array.shape().empty() && array.shape().size() <= 3) return;
  refuse(step, "{} must have the shape (w), (h, w) or (d, h, w), got {}", option,
         shape_text(array.shape()));
}

plan::Int3 window_of(std::string_view option, const Array& array, plan::Planner& planner) {
  return planner.example([&](const plan::Binder& binder) {
    if (std::ssize(array.shape()) > binder.layout().spatial_rank()) {
      refuse(binder.subject(), "{} of shape {} needs a {}D texture, got layout {}", option,
             shape_text(array.shape()), array.shape().size(), binder.layout().name());
    }
    plan::Int3 window{1, 1, 1};
    std::ranges::reverse_copy(array.shape(), window.begin());
    return window;
  });
}

void check_factors(std::string_view step, std::int64_t factor,
                   const std::optional<Numbers>& factors) {
  if (!factors) return;
  if (factor != UpsampleOptions().factor) refuse(step, "give factor or factors, got both");
  for (const double each : factors->values) {
    if (each != std::floor(each)) refuse(step, "factors must be whole numbers, got {}", each);
  }
}

plan::Int3 factors_of(std::string_view step, std::int64_t factor,
                      const std::optional<Numbers>& factors, const plan::Planner& planner) {
  const int rank = planner.layout().spatial_rank();
  const Numbers given = factors.value_or(static_cast<double>(factor));
  if (given.values.size() != 1 && std::ssize(given.values) != rank) {
    refuse(step, "factors must be one number or one for each of the {} spatial axes, got {}", rank,
           given.values.size());
  }
  plan::Int3 all{1, 1, 1};
  for (int axis = 0; axis < rank; ++axis) all[axis] = static_cast<std::int64_t>(given[axis]);
  return all;
}

}  // namespace texloom::steps

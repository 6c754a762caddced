#pragma once

// The options that give a window its lengths.

#include <algorithm>

#include "core/refuse.h"
#include "plan/planner.h"
#include "steps/option.h"

namespace texloom::steps {

template <class Options>
std::vector<Option> window_options(Options& o, std::int64_t longest) {
  const Range side{1, static_cast<double>(longest)};
  return {{"size", &o.size, "the window's length on every spatial axis; 3 by default", side},
          {"width", &o.width, "the window's width, instead of size; 1 if omitted", side},
          {"height", &o.height, "the window's height, instead of size; 1 if omitted", side},
          {"depth", &o.depth, "the window's depth, instead of size; 1 if omitted", side}};
}

struct Window {
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;

  template <class Options>
  static Window of(const Options& o) {
    return {o.size, o.width, o.height, o.depth};
  }

  bool is_given() const { return size || width || height || depth; }
  void check(std::string_view step) const;
  /// Refuses an even length. `purpose` ends the message's first part.
  void require_odd(std::string_view step, std::string_view purpose) const;
  /// For the planner's image.
  plan::Int3 lengths(plan::Planner& planner) const;
};

/// Refuses an array that has no values, or not 1 to 3 axes.
void check_window_array(std::string_view step, std::string_view option, const Array& array);
/// The window of such an array, whose axes are the last of (z, y, x).
plan::Int3 window_of(std::string_view option, const Array& array, plan::Planner& planner);

/// Refuses `factors` beside a `factor` that is not the default, and any that is not whole.
void check_factors(std::string_view step, std::int64_t factor,
                   const std::optional<Numbers>& factors);
/// 1 on the axes that the planner's image lacks.
plan::Int3 factors_of(std::string_view step, std::int64_t factor,
                      const std::optional<Numbers>& factors, const plan::Planner& planner);

}  // namespace texloom::steps

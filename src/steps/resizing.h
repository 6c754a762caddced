#pragma once

// The filter options that resize and letterbox share, and the rules of `like`.

#include <optional>
#include <string_view>
#include <vector>

#include "steps/filtering.h"
#include "steps/weighting.h"

namespace texloom::steps {

template <class Options>
std::vector<Option> resizing_options(Options& o) {
  return {{"filter", &o.filter, "how texels are blended"},
          {"antialias", &o.antialias, "stretch the filter when shrinking"},
          {"align", &o.align, "which points of the source and the output coincide"},
          cubic_a_option(o.cubic_a),
          {"like", &o.like, "a library whose result to reproduce"}};
}

struct Resizing {
  std::string_view step;
  Filter filter = Filter::linear;
  std::optional<bool> antialias;
  Align align = Align::center;
  std::optional<double> cubic_a;
  std::optional<Like> like;
  bool premultiply = false;
  std::optional<double> ignore;

  template <class Options>
  static Resizing of(std::string_view step, const Options& o) {
    Resizing resizing{step, o.filter, o.antialias, o.align, o.cubic_a, o.like, o.premultiply};
    if constexpr (requires { o.ignore; }) resizing.ignore = o.ignore;
    return resizing;
  }

  void check() const;
  /// The rule for sizes gives an entry for each of the binder's.
  void lower(plan::Planner& planner, plan::Resizes resizes, int factor = 0) const;
};

}  // namespace texloom::steps

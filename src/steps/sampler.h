#pragma once

// The options that every step with computed or supplied coordinates shares.

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "steps/filtering.h"
#include "steps/weighting.h"

namespace texloom::steps {

inline Option border_option(Border& border) {
  return {"border", &border, "what lies outside the texture"};
}

inline Option fill_option(Numbers& fill) {
  return {"fill", &fill, "the constant border: one number, or one for each channel", any_number};
}

inline constexpr auto sampler_filters =
    std::to_array<std::string_view>({"nearest", "linear", "cubic", "spline"});

template <class Options>
std::vector<Option> sampler_options(Options& o) {
  std::vector<Option> options = {
      {"filter", &o.filter, "how texels are blended", {.choices = sampler_filters}},
      border_option(o.border),
      fill_option(o.fill),
      cubic_a_option(o.cubic_a),
      {"ignore", &o.ignore, "a value, such as 0 or nan, that is never blended", any_number},
      {"precision", &o.precision, "fast allows the GPU's texture unit, with 8-bit weights"}};
  if constexpr (requires { o.units; }) {
    options.push_back({"units", &o.units, "how the points count texels"});
  }
  if constexpr (requires { o.like; }) {
    options.push_back({"like", &o.like, "a library whose nearest ties and cubic to reproduce",
                       up_to(Like::torch)});
  }
  return options;
}

struct Sampler {
  std::string_view step;
  Filter filter = Filter::nearest;
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<double> cubic_a;
  std::optional<double> ignore;
  Precision precision = Precision::exact;
  bool premultiply = false;
  Units units = Units::index;
  std::optional<Like> like;

  template <class Options>
  static Sampler of(std::string_view step, const Options& o) {
    Sampler sampler{step,      o.filter, o.border,    o.fill,
                    o.cubic_a, o.ignore, o.precision, o.premultiply};
    if constexpr (requires { o.units; }) sampler.units = o.units;
    if constexpr (requires { o.like; }) sampler.like = o.like;
    return sampler;
  }

  void check() const;
  /// Calls `add`, which adds a lookup of the sampler that it is given, and weights that by alpha.
  void lower(plan::Planner& planner, const std::function<void(const Sampler&)>& add) const;
  /// All of a lookup in the planner's image but its coordinates, for `Planner::enter_look_up`.
  plan::Lookup lookup(const plan::Planner& planner) const;
  /// Applies the tie rule of `like` to a position, for `nearest`.
  ir::Value with_ties_broken(const ir::Value& position) const;
  /// The index positions of the points in a list of type `type`.
  plan::Channels listed_positions(plan::Planner& planner, Type type) const;
};

}  // namespace texloom::steps

#pragma once

// Every step. Each has a file of its own, with up to three functions:
//   `declare` names its options;
//   `check` refuses options that contradict each other, once each lies in its range;
//   `lower` describes the step to a planner. It reads an option that is `changing` in a `rule`.
// It may also have `place`, `only_moves_pixels` and `check_after`, as in `detail::Step`.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plan/binder.h"
#include "steps/option.h"
#include "steps/step.h"

namespace texloom::steps {

/// Whether a step's filter weighs texels by their position alone, in one pass.
template <class Options>
bool weighs_plainly(const Options& o) {
  if constexpr (requires { o.ignore; }) {
    if (o.ignore) return false;
  }
  return !o.premultiply && o.filter != Filter::spline;
}

struct Convert : ConvertOptions {
  std::string to;
  /// The YUV that it writes, in a pipeline with that source.
  Yuv written_yuv(const Format& source) const;
  Place place() const { return Yuv::is_packing(to) ? Place::last : Place::converts; }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Normalize : NormalizeOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Map {
  std::string expression;
  Arrays parameters;
  Declaration declare();
  void check() const;
  void check_after(std::span<const detail::SharedStep> earlier) const;
  void lower(plan::Planner& planner) const;
};

/// It lies in `map.cpp`.
struct Keep {
  std::string name;
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct ChangeLayout {
  std::string order;
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Upsample : UpsampleOptions {
  static bool only_moves_pixels() { return true; }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Downsample : DownsampleOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Resize : ResizeOptions {
  bool only_moves_pixels() const { return weighs_plainly(*this); }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Letterbox : LetterboxOptions {
  bool only_moves_pixels() const { return weighs_plainly(*this); }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Crop : CropOptions {
  static bool only_moves_pixels() { return true; }
  Declaration declare();
  void lower(plan::Planner& planner) const;
};

struct Pad : PadOptions {
  static bool only_moves_pixels() { return true; }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Flip : FlipOptions {
  static bool only_moves_pixels() { return true; }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Warp : WarpOptions {
  Array matrix;
  bool only_moves_pixels() const { return weighs_plainly(*this); }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Remap : RemapOptions {
  Array points;
  bool only_moves_pixels() const { return weighs_plainly(*this); }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Sample : SampleOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Fetch : FetchOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Undistort : UndistortOptions {
  std::vector<Camera> cameras;
  bool only_moves_pixels() const { return weighs_plainly(*this); }
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

/// What the rank filters share. They all lie in `rank.cpp`.
struct Rank : RankOptions {
  Declaration declare(std::string_view name, std::string_view help);
  void check(std::string_view name) const;
  void lower(plan::Planner& planner, std::string_view name, double percent) const;
};

struct Median : Rank {
  Declaration declare();
  void check() const { Rank::check("median"); }
  void lower(plan::Planner& planner) const { Rank::lower(planner, "median", 50); }
};

struct Minimum : Rank {
  Declaration declare();
  void check() const { Rank::check("minimum"); }
  void lower(plan::Planner& planner) const { Rank::lower(planner, "minimum", 0); }
};

struct Maximum : Rank {
  Declaration declare();
  void check() const { Rank::check("maximum"); }
  void lower(plan::Planner& planner) const { Rank::lower(planner, "maximum", 100); }
};

struct Percentile : Rank {
  double q = 50;

  Declaration declare();
  void check() const { Rank::check("percentile"); }
  void lower(plan::Planner& planner) const { Rank::lower(planner, "percentile", q); }
};

struct Blur : BlurOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Correlate : CorrelateOptions {
  Array weights;

  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

using AnyStep = std::variant<Convert, Normalize, Map, ChangeLayout, Upsample, Resize, Letterbox,
                             Crop, Warp, Remap, Sample, Fetch, Undistort, Median, Flip, Pad,
                             Minimum, Maximum, Percentile, Blur, Correlate, Keep, Downsample>;

/// The step whose numbers a run has.
template <class Settings>
const Settings& settings_of(const plan::Binder& binder) {
  return *static_cast<const Settings*>(binder.step()->settings());
}

/// A `plan::Rule` that calls `find` with those.
template <class Settings, class Result>
auto rule(Result (*find)(const Settings&, const plan::Binder&)) {
  return [find](const plan::Binder& binder) { return find(settings_of<Settings>(binder), binder); };
}

/// Whether the steps only move the pixels of a YUV source, to YUV of its matrix and range.
bool keep_yuv(std::span<const detail::SharedStep> steps, const Format& source);

/// Both check the options.
std::shared_ptr<const detail::Step> make_step(AnyStep settings);
std::shared_ptr<const detail::Step> make_step(std::string_view name, const OptionValues& options);

/// The entry of `known_steps()` with that name, in any letter case. Refuses an unknown one.
const StepInfo& find_step(std::string_view name);

}  // namespace texloom::steps

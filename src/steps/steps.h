#pragma once

// Every step. Each has a file of its own, with up to three functions:
//   `declare` names its options;
//   `check` refuses options that contradict each other, once each lies in its range;
//   `lower` describes the step to a planner. It reads an option that is `changing` in a `rule`.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plan/binder.h"
#include "steps/option.h"
#include "steps/step.h"

namespace texloom::steps {

struct Convert : ConvertOptions {
  std::string to;
  /// The YUV that it writes, in a pipeline with that source.
  Yuv written_yuv(const Format& source) const;
  Place place() const { return Yuv::is_packing(to) ? Place::last : Place::apart; }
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
  void lower(plan::Planner& planner) const;
};

struct ChangeLayout {
  std::string order;
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Upsample : UpsampleOptions {
  Declaration declare();
  void lower(plan::Planner& planner) const;
};

struct Resize : ResizeOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Letterbox : LetterboxOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Crop : CropOptions {
  Declaration declare();
  void lower(plan::Planner& planner) const;
};

struct Pad : PadOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Flip : FlipOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Warp : WarpOptions {
  Array matrix;
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Remap : RemapOptions {
  Array points;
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
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

struct Median : MedianOptions {
  Declaration declare();
  void check() const;
  void lower(plan::Planner& planner) const;
};

using AnyStep = std::variant<Convert, Normalize, Map, ChangeLayout, Upsample, Resize, Letterbox,
                             Crop, Warp, Remap, Sample, Fetch, Undistort, Median, Flip, Pad>;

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

// A Pipeline as a list of steps.

#include "texloom/pipeline.h"

#include <algorithm>

#include "core/refuse.h"
#include "steps/steps.h"

namespace texloom {
namespace {

using steps::make_step;
using StepPointer = std::shared_ptr<const detail::Step>;

void check_length(std::size_t count) {
  if (count > max_steps)
    refuse("pipeline", "there may be up to {} steps, got {}", max_steps, count);
}

void check_order(const std::vector<StepPointer>& before, const detail::Step& next) {
  next.check_after(before);
  if (before.empty() || before.back()->place() != steps::Place::last) return;
  refuse(next.name(),
         "a YUV output ends a pipeline, so no step may follow convert to YUV; put {} before it",
         next.name());
}

bool same_step(const StepPointer& a, const StepPointer& b) {
  if (a == b) return true;
  const auto value = &OptionValues::value_type::second;
  return a->name() == b->name() &&
         std::ranges::equal(a->options(), b->options(), steps::same_value, value, value);
}

}  // namespace

Pipeline Pipeline::convert(std::string_view to, const ConvertOptions& options) const {
  return with(make_step(steps::Convert{options, std::string(to)}));
}

Pipeline Pipeline::normalize(const NormalizeOptions& options) const {
  return with(make_step(steps::Normalize{options}));
}

Pipeline Pipeline::map(std::string_view expression, const Parameters& parameters,
                       const Arrays& arrays) const {
  Arrays all = arrays;
  for (const auto& [name, number] : parameters) {
    if (!all.emplace(name, number).second) refuse("map", "{:.60} is given twice", name);
  }
  return with(make_step(steps::Map{std::string(expression), std::move(all)}));
}

Pipeline Pipeline::keep(std::string_view name) const {
  return with(make_step(steps::Keep{std::string(name)}));
}

Pipeline Pipeline::layout(std::string_view order) const {
  return with(make_step(steps::ChangeLayout{std::string(order)}));
}

Pipeline Pipeline::crop(const CropOptions& options) const {
  return with(make_step(steps::Crop{options}));
}

Pipeline Pipeline::pad(const PadOptions& options) const {
  return with(make_step(steps::Pad{options}));
}

Pipeline Pipeline::flip(const FlipOptions& options) const {
  return with(make_step(steps::Flip{options}));
}

Pipeline Pipeline::upsample(const UpsampleOptions& options) const {
  return with(make_step(steps::Upsample{options}));
}

Pipeline Pipeline::downsample(const DownsampleOptions& options) const {
  return with(make_step(steps::Downsample{options}));
}

Pipeline Pipeline::resize(const ResizeOptions& options) const {
  return with(make_step(steps::Resize{options}));
}

Pipeline Pipeline::letterbox(const LetterboxOptions& options) const {
  return with(make_step(steps::Letterbox{options}));
}

Pipeline Pipeline::undistort(const Camera& camera, const UndistortOptions& options) const {
  return undistort(std::vector{camera}, options);
}

Pipeline Pipeline::undistort(std::vector<Camera> cameras, const UndistortOptions& options) const {
  return with(make_step(steps::Undistort{options, std::move(cameras)}));
}

Pipeline Pipeline::warp(const Array& matrix, const WarpOptions& options) const {
  return with(make_step(steps::Warp{options, matrix}));
}

Pipeline Pipeline::remap(const Array& points, const RemapOptions& options) const {
  return with(make_step(steps::Remap{options, points}));
}

Pipeline Pipeline::sample(const SampleOptions& options) const {
  return with(make_step(steps::Sample{options}));
}

Pipeline Pipeline::fetch(const FetchOptions& options) const {
  return with(make_step(steps::Fetch{options}));
}

Pipeline Pipeline::median(const MedianOptions& options) const {
  return with(make_step(steps::Median{{options}}));
}

Pipeline Pipeline::minimum(const RankOptions& options) const {
  return with(make_step(steps::Minimum{{options}}));
}

Pipeline Pipeline::maximum(const RankOptions& options) const {
  return with(make_step(steps::Maximum{{options}}));
}

Pipeline Pipeline::percentile(double q, const RankOptions& options) const {
  return with(make_step(steps::Percentile{{options}, q}));
}

Pipeline Pipeline::blur(const BlurOptions& options) const {
  return with(make_step(steps::Blur{options}));
}

Pipeline Pipeline::correlate(const Array& weights, const CorrelateOptions& options) const {
  return with(make_step(steps::Correlate{options, weights}));
}

Pipeline Pipeline::append(std::string_view step, const OptionValues& options) const {
  return with(make_step(step, options));
}

Pipeline Pipeline::append(const Pipeline& next) const {
  check_length(steps_.size() + next.steps_.size());
  Pipeline joined = *this;
  for (const StepPointer& step : next.steps_) {
    check_order(joined.steps_, *step);
    joined.steps_.push_back(step);
  }
  return joined;
}

std::vector<StepValues> Pipeline::steps() const {
  std::vector<StepValues> values;
  values.reserve(steps_.size());
  for (const StepPointer& step : steps_) values.push_back({step->name(), step->options()});
  return values;
}

bool Pipeline::operator==(const Pipeline& other) const {
  return std::ranges::equal(steps_, other.steps_, same_step);
}

std::size_t Pipeline::hash() const {
  std::uint64_t hash = 0;
  for (const StepPointer& step : steps_) hash = steps::mixed(hash, step->hash());
  return hash;
}

bool Pipeline::has_structure_of(const Pipeline& other) const {
  return detail::have_one_structure(steps_, other.steps_);
}

Pipeline Pipeline::with(StepPointer step) const {
  check_length(steps_.size() + 1);
  check_order(steps_, *step);
  Pipeline longer = *this;
  longer.steps_.push_back(std::move(step));
  return longer;
}

}  // namespace texloom

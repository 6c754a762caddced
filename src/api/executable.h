#pragma once

#include <memory>
#include <optional>
#include <span>

#include "api/compiled.h"

namespace texloom::detail {

/// What a Program is: a plan, with the values and the schedule of one set of inputs.
class Executable {
 public:
  Executable(std::shared_ptr<Compiled> compiled, Inputs inputs);

  /// The inputs with these steps, sizes and arguments in place of their own. Refuses those that the
  /// Program was not compiled for.
  Inputs inputs_for(std::span<const SharedStep> steps, std::span<const TextureDescription> sources,
                    const RunOptions& options) const;
  /// Whether a run has the values that it holds.
  bool serves(std::span<const TextureView> sources, const RunOptions& options) const;
  /// The memory of a run that it serves.
  Call call_of(std::span<const TextureView> sources, const TextureView& target,
               const RunOptions& options, const Parameters& parameters) const;

  /// The call is checked, and its views are on the device. Without `workspace`, it uses the call's
  /// if that is large enough, or else one of its own.
  void run(const Call& call, const std::optional<Address>& workspace = {}) const;

  /// The way between the source and the output; with `box`, as if all boxes were that one.
  plan::Way way(const std::optional<plan::Box>& box = {}) const;

  const std::shared_ptr<Compiled>& compiled() const { return compiled_; }
  const Device& device() const { return compiled_->target().device; }
  const Inputs& inputs() const { return inputs_; }
  const ReadyPlan& ready_plan() const { return *bound_.plan; }
  const plan::Plan& plan() const { return bound_.plan->plan(); }
  const Schedule& schedule() const { return *schedule_; }
  const TextureDescription& output() const { return schedule_->output(); }

 private:
  std::shared_ptr<Compiled> compiled_;
  Inputs inputs_;
  Compiled::Bound bound_;
  std::shared_ptr<const Schedule> schedule_;
};

}  // namespace texloom::detail

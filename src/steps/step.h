#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "steps/option.h"

namespace texloom::plan {
class Planner;
}

namespace texloom::detail {

/// One step of a Pipeline. It is immutable, and its options have been checked as far as they can be
/// without a source.
class Step {
 public:
  virtual ~Step() = default;

  virtual const StepInfo& info() const = 0;
  std::string_view name() const { return info().name; }
  /// Every option, in the order of `info()`.
  virtual const OptionValues& options() const = 0;
  /// The indices of the options that differ from their defaults.
  std::vector<std::size_t> changed_options() const;
  virtual steps::Place place() const = 0;
  /// Whether each plane of YUV could go through it by itself.
  virtual bool only_moves_pixels() const = 0;
  /// Refuses a step that cannot follow those.
  virtual void check_after(std::span<const std::shared_ptr<const Step>> earlier) const = 0;
  /// Whether one plan serves both.
  virtual bool has_structure_of(const Step& other) const = 0;
  virtual std::uint64_t hash() const = 0;
  /// Its struct of `steps/steps.h`.
  virtual const void* settings() const = 0;
  /// Adds the step to a planner that has been given its name with `begin_step`.
  virtual void lower(plan::Planner& planner) const = 0;
};

/// Whether one plan serves both lists.
bool have_one_structure(std::span<const std::shared_ptr<const Step>> a,
                        std::span<const std::shared_ptr<const Step>> b);

}  // namespace texloom::detail

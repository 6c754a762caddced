#pragma once

// All that a plan and its values follow from.

#include <span>
#include <string_view>
#include <vector>

#include "plan/values.h"
#include "texloom/pipeline.h"

namespace texloom::detail {

/// Points, layers, boxes and arrays.
inline constexpr std::size_t max_arguments = 3 + max_arrays;

struct Inputs {
  std::vector<SharedStep> steps;
  /// One texture, or the frames of a list.
  std::vector<TextureDescription> sources;
  bool is_list = false;
  std::vector<plan::Argument> arguments;
  Parameters parameters;
  /// Where the arguments that lie on a device are ready.
  Stream stream;

  plan::Run run() const { return {steps, sources, is_list, arguments, &parameters}; }
  /// Null if there is none.
  plan::Argument* find(std::string_view argument);
  /// Refuses descriptions that no steps could take.
  void validate() const;
};

std::vector<plan::Argument> arguments_of(const CompileOptions& options);

/// What a run brings for that argument, or null.
const TextureView* given_for(const plan::Argument& argument, const RunOptions& options);

/// Refuses an argument of the run that is not among `arguments`.
void check_argument_names(std::span<const plan::Argument> arguments, const RunOptions& options);

/// Sets `Argument::numbers` from its view, and waits for them if they lie on a device.
void read_numbers(plan::Argument& argument, const Stream& stream);

}  // namespace texloom::detail

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/binder.h"
#include "plan/pass.h"

namespace texloom::plan {

/// No name that a user gives has a dot.
inline constexpr std::string_view lens_prefix = "lens.";

struct PlannedPass {
  Pass pass;
  /// The earlier pass whose target it reads, or else it reads the run's source.
  std::optional<std::size_t> source;
  bool writes_output = false;
  /// Empty, or the planes of a YUV source or output that are the channels of its own.
  std::vector<int> source_planes;
  std::vector<int> target_planes;
};

/// How a plan reads an argument.
enum class Reading : std::uint8_t {
  list,      ///< A kernel reads an entry for each result, on the device.
  anywhere,  ///< Numbers, which kernels can read where they lie.
  on_host,   ///< Numbers that sizes follow from.
};

/// The structure of a pipeline's passes, and the way from a run to their values.
struct Plan {
  /// In the order in which they run: those that end in the output, or in each of its planes in
  /// turn.
  std::vector<PlannedPass> passes;
  /// Its extent matters only in its channels.
  TextureDescription target;
  /// Zeroes the padding components of a `slices4` output that the last pass does not reach.
  std::optional<Pass> slice_padding;
  std::vector<Move> moves;
  std::map<std::string, Reading, std::less<>> arguments;
  /// The single numbers that a run may give, and whether it must.
  std::map<std::string, bool, std::less<>> parameters;
  /// Those of them that the host checks, and whether the structure follows from them.
  std::map<std::string, bool, std::less<>> checked_parameters;

  /// Nothing if the run needs another structure. With `way`, it also records the way back.
  std::optional<Values> bind(const Run& run, Way* way = nullptr) const;
  TextureDescription output(std::span<const PassSizes> sizes) const;
};

/// One pass as `explain()` shows it.
std::string describe(const Pass& pass, std::size_t index, const std::string& device,
                     const std::string& method);

}  // namespace texloom::plan

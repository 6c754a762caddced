#pragma once

// Steps by name, for front ends that learn them at run time.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "texloom/options.h"

namespace texloom {

/// `std::monostate` leaves an option unset. Integers are whole doubles and choices are strings.
using OptionValue = std::variant<std::monostate, bool, double, std::string, std::vector<double>,
                                 std::vector<Camera>, Array, Parameters, Arrays>;
using OptionValues = std::vector<std::pair<std::string, OptionValue>>;

enum class OptionKind : std::uint8_t {
  flag,        ///< `bool`
  integer,     ///< `double`
  number,      ///< `double`
  numbers,     ///< `double` or `std::vector<double>`
  text,        ///< `std::string`
  choice,      ///< `std::string`
  camera,      ///< `std::vector<Camera>` of one
  cameras,     ///< `std::vector<Camera>`
  array,       ///< `Array`
  parameters,  ///< `Parameters`, or `Arrays` unless each is one number
  flags,       ///< `bool` or `Array`
  footprint,   ///< `std::string` or `Array`
};

struct OptionInfo {
  std::string_view name;
  std::string_view help;
  OptionKind kind = OptionKind::number;
  bool required = false;
  /// Whether it is the step's unnamed argument, as in `convert("rgb")`.
  bool positional = false;
  std::vector<std::string_view> choices;
  OptionValue default_value;
  /// Whether a `Parameter` may stand for it.
  bool takes_parameter = false;
};

struct StepInfo {
  std::string_view name;
  std::string_view help;
  std::vector<OptionInfo> options;
};

/// Every step that `Pipeline::append` knows.
const std::vector<StepInfo>& known_steps();

/// One step of a Pipeline, with every option in its declared order.
struct StepValues {
  std::string_view name;
  OptionValues options;
};

}  // namespace texloom

#pragma once

// A step declares its options once. Checking, equality, printing, JSON and `known_steps()` all come
// from that declaration.

#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "texloom/description.h"
#include "texloom/steps.h"

namespace texloom::steps {

/// Where a step keeps the value of an option.
using Field =
    std::variant<std::optional<bool>*, std::int64_t*, std::optional<std::int64_t>*,
                 std::optional<double>*, Numbers*, std::optional<Numbers>*, std::string*, Filter*,
                 Border*, Align*, Units*, std::optional<Like>*, Precision*, std::optional<Camera>*,
                 std::vector<Camera>*, Array*, std::optional<Array>*, Arrays*, bool*, Flags*,
                 Anchor*, std::optional<Yuv::Matrix>*, std::optional<Yuv::Range>*,
                 std::optional<Yuv::Chroma>*, Reduce*, double*, std::optional<WindowFootprint>*>;

/// What each number of an option may be. For a choice, `high` is the last enumerator allowed.
struct Range {
  double low = std::numeric_limits<double>::lowest();
  double high = std::numeric_limits<double>::max();
  /// Whether infinities and NaN are allowed, too.
  bool any = false;
  /// For a choice, those allowed if they are not the first few.
  std::span<const std::string_view> choices;
};

inline constexpr Range finite{};
inline constexpr Range any_number{.any = true};
inline constexpr Range length{1, max_axis_length};

template <class Enum>
constexpr Range up_to(Enum last) {
  return {0, static_cast<double>(last)};
}

/// A positional option is required, too.
enum class Need : std::uint8_t { optional, required, positional };

struct Option {
  std::string_view name;
  Field field;
  std::string_view help;
  Range range = finite;
  Need need = Need::optional;
  /// Whether the step reads it through rules alone, so that one plan serves any value.
  bool may_change = false;
  bool takes_parameter = false;
};

inline Option changing(Option option) {
  option.may_change = true;
  return option;
}

inline Option or_parameter(Option option) {
  option.takes_parameter = true;
  return option;
}

/// How a step stands to those around it. From `converts` on, it takes either byte order.
enum class Place : std::uint8_t {
  apart,
  composes,        ///< It may become a part of the coordinates of a lookup before it.
  precedes_boxes,  ///< It needs the whole frame, so a run's boxes are cut from its result.
  converts,
  orders_axes,  ///< It changes no sample, so it fits in any pass.
  last,         ///< No step may follow it.
};

/// A step's options, bound to the members of one object.
struct Declaration {
  std::string_view name;
  std::string_view help;
  std::vector<Option> options;
  Place place = Place::apart;

  /// These options, then `more`.
  Declaration plus(const std::vector<Option>& more) &&;

  /// The members' present values count as the defaults.
  StepInfo info() const;
  /// Refuses an unknown, repeated or missing option, and a value of the wrong kind.
  void assign(const OptionValues& given) const;
  /// Refuses a value outside its range.
  OptionValues checked_values() const;
};

/// Numbers are the same if they have the same bits, or are both NaN.
bool same_value(const OptionValue& a, const OptionValue& b);

/// The same for the same values. It looks at the first few numbers alone.
std::uint64_t hash_of(const OptionValue& value);
inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t more) {
  return (std::rotl(hash, 23) ^ more) * 0x9E3779B97F4A7C15;
}

/// Whether they differ in their numbers alone.
bool same_form(const OptionValue& a, const OptionValue& b);

/// The position of an option among those of `step`, in any letter case. Refuses an unknown one.
std::size_t find_option(const StepInfo& step, std::string_view name);

/// For messages: `"a whole number"`, `"a string"`.
std::string_view describe(OptionKind kind);

/// For messages: `"(480, 640, 2)"`.
std::string shape_text(const std::vector<std::int64_t>& shape);

}  // namespace texloom::steps

#pragma once

// The names of the public enumerations, in the order of their values.

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "texloom/format.h"
#include "texloom/options.h"

namespace texloom {

using Names = std::span<const std::string_view>;

Names names(Type);
Names names(Order);
Names names(Filter);
Names names(Border);
Names names(Align);
Names names(Units);
Names names(Like);
Names names(Precision);
Names names(Anchor);
Names names(Reduce);
Names names(Yuv::Packing);
Names names(Yuv::Matrix);
Names names(Yuv::Range);
Names names(Yuv::Chroma);
Names names(Sensor::Pattern);
Names names(Sensor::Packing);
Names names(Sensor::Demosaic);

std::string lower_case(std::string_view text);
/// Whether it is letters, digits and underscores, and starts with no digit.
bool is_identifier(std::string_view text);
/// `"a, b or c"`.
std::string alternatives(Names choices);
/// The position of `name` among `choices`, in any letter case.
std::optional<std::size_t> find_name(Names choices, std::string_view name);
/// As `find_name`, but refuses an unknown name as the `option` of `subject`.
std::size_t choose(std::string_view subject, std::string_view option, Names choices,
                   std::string_view name);

/// Another's name for something, and ours.
using Alias = std::pair<std::string_view, std::string_view>;
std::string unaliased(std::span<const Alias> aliases, std::string_view name);

template <class Enum>
std::string_view name_of(Enum value) {
  return names(value)[static_cast<std::size_t>(value)];
}

template <class Enum>
std::optional<Enum> find_value(std::string_view name) {
  const auto index = find_name(names(Enum{}), name);
  return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
}

template <class Enum>
Enum choose(std::string_view subject, std::string_view option, std::string_view name) {
  return static_cast<Enum>(choose(subject, option, names(Enum{}), name));
}

}  // namespace texloom

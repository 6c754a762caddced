#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gil.h"

namespace texloom::python {

namespace nb = nanobind;

using Text = std::optional<std::string>;

void bind_arrays(nb::module_& module);
void bind_handles(nb::module_& module);
void bind_camera(nb::module_& module);
void bind_pipeline(nb::module_& module);
void bind_program(nb::module_& module);

/// Raises ValueError.
template <class... Args>
[[noreturn]] void refuse(std::string_view subject, fmt::format_string<Args...> message,
                         Args&&... args) {
  throw std::invalid_argument(
      fmt::format("[{}] {}", subject, fmt::format(message, std::forward<Args>(args)...)));
}

/// Raises TypeError.
[[noreturn]] void refuse_type(std::string_view subject, std::string_view expected,
                              nb::handle value);

/// Calls `visit(name, value)` for each item of a mapping whose keys are strings.
template <class Visit>
void for_each_named(nb::handle mapping, std::string_view subject, const Visit& visit) {
  const auto visit_item = [&](nb::handle key, nb::handle value) {
    std::string name;
    if (!nb::try_cast(key, name)) refuse_type(subject, "a parameter's name must be a string", key);
    visit(std::move(name), value);
  };
  if (!nb::hasattr(mapping, "items")) {
    refuse_type(subject, "expected a mapping of names to numbers", mapping);
  }
  for (const nb::handle item : mapping.attr("items")()) {
    visit_item(nb::object(item[0]), nb::object(item[1]));
  }
}

/// A file name need not be valid text, so it comes as bytes.
inline std::string to_path(const nb::bytes& name) { return {name.c_str(), name.size()}; }

/// Deletes `value` when the arrays that show its memory are gone.
template <class Value>
nb::capsule owner_of(Value* value) {
  return {value, [](void* own) noexcept { delete static_cast<Value*>(own); }};
}

}  // namespace texloom::python

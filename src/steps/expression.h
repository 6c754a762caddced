#pragma once

// The expressions of `map`. They become IR, and no part of their text reaches a kernel's source.

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ir/value.h"

namespace texloom::steps {

inline constexpr std::size_t max_expression_length = 4096;
inline constexpr int max_expression_nesting = 64;

/// The value of a name in entry `entry` of the list, or with an `index` of that channel of it.
/// Nothing if there is no such name.
using Variables = std::function<std::optional<ir::Value>(std::string_view name, std::size_t entry,
                                                         std::optional<int> index)>;

/// Records each entry of a comma list. A refusal names the column at fault.
std::vector<ir::Value> record_expressions(std::string_view text, const Variables& variables);

}  // namespace texloom::steps

#pragma once

// Kernel source as text: just enough of C to tidy and extend the project's own kernel files.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace texloom::gpu {

using Replacements = std::map<std::string, std::string, std::less<>>;

/// Words, numbers, strings and operators, without spaces and comments.
std::vector<std::string_view> tokens_of(std::string_view code);
/// Each keeps its line end. A backslash continues a line.
std::vector<std::string_view> lines_of(std::string_view code);
/// The word after a line's `#`, or nothing.
std::string_view directive_of(const std::vector<std::string_view>& line);

/// Replaces whole tokens.
std::string replace_names(std::string_view code, const Replacements& replacements);

/// Keeps only the live branch of each `#if` that `macros` and the code's own macros decide.
std::string resolve_conditionals(std::string_view code, Replacements macros = {});

}  // namespace texloom::gpu

#pragma once

// Several kernels as one short file.

#include <span>
#include <string>

namespace texloom::exports {

/// The name of the entry point in each source that `link_kernels` takes. Other names that start
/// with it are kept too, and take the entry's name in its place.
inline constexpr const char* unnamed_entry = "texloom_entry";

/// Joins whole kernel sources into one file, in which the entry point of each has its name from
/// `entries`. It holds only what they use, and what they share once. A later kernel's own
/// definitions end in its number. Refuses an entry name that the code uses for something else.
/// With `prefixes`, every name starts with the entry's, so that several such files can be joined.
std::string link_kernels(std::span<const std::string> sources, std::span<const std::string> entries,
                         bool prefixes = false);

}  // namespace texloom::exports

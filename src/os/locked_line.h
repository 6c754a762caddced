#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace texloom::os {

/// A file of one line that processes share, and that is locked while this object lives. It never
/// fails: what cannot be read is unknown, and what cannot be written is not kept. A process may
/// have one at a time.
class LockedLine {
 public:
  enum class Absent : std::uint8_t { leave, create };

  /// With an empty `path` it keeps nothing.
  LockedLine(const std::filesystem::path& path, Absent absent);
  ~LockedLine();
  LockedLine(const LockedLine&) = delete;
  LockedLine& operator=(const LockedLine&) = delete;

  std::optional<std::string> read() const;
  void write(std::string_view line) const;
  /// A line that stands only if the process dies before the next write or this object's end, and
  /// not by a request to stop such as Ctrl-C.
  void write_in_case_of_crash(std::string_view line) const;

 private:
  int descriptor_ = -1;
};

}  // namespace texloom::os

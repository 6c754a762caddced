#pragma once

#include "os/locked_line.h"

namespace texloom::check {

/// The verdict on one device: `passed`, or `failed: ` and why. A process waits for another's check
/// instead of repeating it.
class VerdictFile {
 public:
  using Absent = os::LockedLine::Absent;

  VerdictFile(const std::filesystem::path& path, Absent absent) : file_(path, absent) {}

  /// Why the device failed, or an empty text if it passed.
  std::optional<std::string> read() const {
    const std::string line = file_.read().value_or("");
    if (line == passed) return "";
    if (!line.starts_with(failed) || line == failed) return std::nullopt;
    return line.substr(failed.size());
  }

  void write(std::string_view fault) const { file_.write(line_of(fault)); }
  void write_in_case_of_crash(std::string_view fault) const {
    file_.write_in_case_of_crash(line_of(fault));
  }

 private:
  static constexpr std::string_view passed = "passed";
  static constexpr std::string_view failed = "failed: ";

  static std::string line_of(std::string_view fault) {
    return std::string(fault.empty() ? passed : failed).append(fault);
  }

  os::LockedLine file_;
};

}  // namespace texloom::check

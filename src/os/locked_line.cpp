#include "os/locked_line.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <tuple>

#include "os/system.h"

namespace texloom::os {
namespace {

constexpr std::size_t longest_line = 1024;

/// The file whose line is there only in case of a crash.
std::atomic<int> provisional = -1;

void withdraw() {
  const int descriptor = provisional.exchange(-1);
  if (descriptor >= 0) std::ignore = ftruncate(descriptor, 0);
}

void write_line(int descriptor, std::string_view text) {
  const std::string line = std::string(text.substr(0, longest_line - 1)) + '\n';
  if (ftruncate(descriptor, 0) != 0 || lseek(descriptor, 0, SEEK_SET) != 0) return;
  std::ignore = ::write(descriptor, line.data(), line.size());
}

}  // namespace

LockedLine::LockedLine(const std::filesystem::path& path, Absent absent) {
  if (path.empty()) return;
  std::error_code ignored;
  if (absent == Absent::create) std::filesystem::create_directories(path.parent_path(), ignored);
  descriptor_ = open_descriptor(path, O_RDWR | (absent == Absent::create ? O_CREAT : 0), false);
  const bool is_writable = descriptor_ >= 0;
  if (!is_writable) descriptor_ = open_descriptor(path, O_RDONLY, false);
  // Without a lock, a check that is running would look like one that crashed.
  if (descriptor_ >= 0 && !lock_whole(descriptor_, is_writable)) {
    close(descriptor_);
    descriptor_ = -1;
  }
}

LockedLine::~LockedLine() {
  if (descriptor_ < 0) return;
  withdraw();
  call_before_stopping(nullptr);
  close(descriptor_);
}

std::optional<std::string> LockedLine::read() const {
  std::array<char, longest_line> bytes{};
  const auto count = descriptor_ < 0 ? 0 : read_at(descriptor_, bytes.data(), bytes.size(), 0);
  if (count <= 0 || bytes[count - 1] != '\n') return std::nullopt;
  return std::string(bytes.data(), count - 1);
}

void LockedLine::write(std::string_view line) const {
  if (descriptor_ < 0) return;
  provisional = -1;
  write_line(descriptor_, line);
}

void LockedLine::write_in_case_of_crash(std::string_view line) const {
  if (descriptor_ < 0) return;
  call_before_stopping(withdraw);
  provisional = descriptor_;
  write_line(descriptor_, line);
}

}  // namespace texloom::os

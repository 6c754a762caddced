#include "os/locked_line.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <tuple>

namespace texloom::os {
namespace {

constexpr std::size_t longest_line = 1024;

/// The file whose line is there only in case of a crash.
std::atomic<int> provisional = -1;

void withdraw() {
  const int descriptor = provisional.exchange(-1);
  if (descriptor >= 0) std::ignore = ftruncate(descriptor, 0);
}

struct StopSignal {
  int number;
  /// The application's handler, or that of a driver's compiler.
  struct sigaction previous {};
};

std::array<StopSignal, 4> stop_signals{{{SIGHUP}, {SIGINT}, {SIGPIPE}, {SIGTERM}}};

/// Hands the signal on.
void stop(int number) {
  withdraw();
  for (StopSignal& signal : stop_signals) {
    if (signal.number != number) continue;
    sigaction(number, &signal.previous, nullptr);
    // That handler may hand it back.
    signal.previous.sa_handler = SIG_DFL;
  }
  std::raise(number);
}

void catch_stops() {
  for (StopSignal& signal : stop_signals) {
    struct sigaction action {};
    sigaction(signal.number, nullptr, &action);
    if (action.sa_handler == stop || action.sa_handler == SIG_IGN) continue;
    signal.previous = action;
    action.sa_handler = stop;
    action.sa_flags &= SA_RESTART | SA_ONSTACK;
    sigaction(signal.number, &action, nullptr);
  }
}

/// A handler that was set meanwhile stays.
void release_stops() {
  for (const StopSignal& signal : stop_signals) {
    struct sigaction action {};
    sigaction(signal.number, nullptr, &action);
    if (action.sa_handler == stop) sigaction(signal.number, &signal.previous, nullptr);
  }
}

void write_line(int descriptor, std::string_view text) {
  const std::string line = std::string(text.substr(0, longest_line - 1)) + '\n';
  if (ftruncate(descriptor, 0) == 0) std::ignore = pwrite(descriptor, line.data(), line.size(), 0);
}

bool lock(int descriptor, short type) {
  struct flock whole {};
  whole.l_type = type;
  while (fcntl(descriptor, F_SETLKW, &whole) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

LockedLine::LockedLine(const std::filesystem::path& path, Absent absent) {
  if (path.empty()) return;
  std::error_code ignored;
  if (absent == Absent::create) std::filesystem::create_directories(path.parent_path(), ignored);
  const int flags = O_CLOEXEC | O_NOFOLLOW;
  descriptor_ = open(path.c_str(), flags | O_RDWR | (absent == Absent::create ? O_CREAT : 0), 0666);
  const bool is_writable = descriptor_ >= 0;
  if (!is_writable) descriptor_ = open(path.c_str(), flags | O_RDONLY);
  // Without a lock, a check that is running would look like one that crashed.
  if (descriptor_ >= 0 && !lock(descriptor_, is_writable ? F_WRLCK : F_RDLCK)) {
    close(descriptor_);
    descriptor_ = -1;
  }
}

LockedLine::~LockedLine() {
  if (descriptor_ < 0) return;
  withdraw();
  release_stops();
  close(descriptor_);
}

std::optional<std::string> LockedLine::read() const {
  std::array<char, longest_line> bytes{};
  const auto count = descriptor_ < 0 ? 0 : pread(descriptor_, bytes.data(), bytes.size(), 0);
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
  catch_stops();
  provisional = descriptor_;
  write_line(descriptor_, line);
}

}  // namespace texloom::os

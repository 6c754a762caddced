#ifndef _WIN32

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "os/system.h"

namespace texloom::os {
namespace {

struct StopSignal {
  int number;
  /// The application's handler, or that of a driver's compiler.
  struct sigaction previous {};
};

std::array<StopSignal, 4> stop_signals{{{SIGHUP}, {SIGINT}, {SIGPIPE}, {SIGTERM}}};
std::atomic<void (*)()> before_stopping = nullptr;

/// Hands the signal on.
void stop(int number) {
  if (const auto handler = before_stopping.load()) handler();
  for (StopSignal& signal : stop_signals) {
    if (signal.number != number) continue;
    sigaction(number, &signal.previous, nullptr);
    // That handler may hand it back.
    signal.previous.sa_handler = SIG_DFL;
  }
  std::raise(number);
}

}  // namespace

int open_descriptor(const std::filesystem::path& path, int flags, bool follows_links) {
  return ::open(path.c_str(), flags | O_CLOEXEC | (follows_links ? 0 : O_NOFOLLOW), 0666);
}

std::int64_t read_at(int descriptor, void* data, std::int64_t bytes, std::int64_t offset) {
  return ::pread(descriptor, data, static_cast<std::size_t>(bytes), offset);
}

bool lock_whole(int descriptor, bool is_exclusive) {
  struct flock whole {};
  whole.l_type = is_exclusive ? F_WRLCK : F_RDLCK;
  while (fcntl(descriptor, F_SETLKW, &whole) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

bool move_into_place(const std::filesystem::path& from, const std::filesystem::path& to,
                     bool overwrite) {
  if (!overwrite && ::link(from.c_str(), to.c_str()) == 0) {
    ::unlink(from.c_str());
    return true;
  }
  // A memory card has no links.
  return (overwrite || errno != EEXIST) && std::rename(from.c_str(), to.c_str()) == 0;
}

int tiff_descriptor(int descriptor) { return descriptor; }

void call_before_stopping(void (*handler)()) {
  before_stopping = handler;
  for (StopSignal& signal : stop_signals) {
    struct sigaction action {};
    sigaction(signal.number, nullptr, &action);
    // A handler that was set meanwhile stays.
    if (handler == nullptr && action.sa_handler == stop)
      sigaction(signal.number, &signal.previous, nullptr);
    if (handler == nullptr || action.sa_handler == stop || action.sa_handler == SIG_IGN) continue;
    signal.previous = action;
    action.sa_handler = stop;
    action.sa_flags &= SA_RESTART | SA_ONSTACK;
    sigaction(signal.number, &action, nullptr);
  }
}

std::optional<std::filesystem::path> path_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::filesystem::path user_caches() {
  const std::filesystem::path stated = path_variable("XDG_CACHE_HOME").value_or("");
  const std::filesystem::path home = path_variable("HOME").value_or("");
  return stated.is_absolute() ? stated : home.is_absolute() ? home / ".cache" : "";
}

}  // namespace texloom::os

#endif

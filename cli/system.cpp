#include "system.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#ifdef _WIN32
#include <windows.h>
#else
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#endif

#include "signals.h"
#include "texloom/error.h"

namespace texloom::cli {

#ifdef _WIN32

namespace {

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

}  // namespace

std::optional<Identity> identity(const std::string& path) {
  const HANDLE file = CreateFileW(std::filesystem::path(path).c_str(), 0,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                  OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  BY_HANDLE_FILE_INFORMATION about{};
  GetFileInformationByHandle(file, &about);
  CloseHandle(file);
  return Identity{about.dwVolumeSerialNumber,
                  std::uint64_t{about.nFileIndexHigh} << 32 | about.nFileIndexLow};
}

std::string system_name() { return "Windows x86_64"; }

void prepare_streams() {
  _setmode(STDIN_FILENO, O_BINARY);
  _setmode(STDOUT_FILENO, O_BINARY);
  SetConsoleOutputCP(CP_UTF8);
  if (DWORD mode = 0; GetConsoleMode(handle_of(STDERR_FILENO), &mode) != FALSE) {
    SetConsoleMode(handle_of(STDERR_FILENO), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

// To `isatty`, NUL is one too.
bool is_terminal(int descriptor) {
  DWORD mode = 0;
  return GetConsoleMode(handle_of(descriptor), &mode) != FALSE;
}

std::size_t terminal_columns() {
  CONSOLE_SCREEN_BUFFER_INFO console{};
  GetConsoleScreenBufferInfo(handle_of(STDERR_FILENO), &console);
  return console.dwSize.X;
}

void widen_pipe(int /*descriptor*/) {}
bool becomes_ready(int /*descriptor*/, bool /*for_reading*/) { return true; }

Ending run_in_child(const std::function<void()>& work) {
  work();
  return {};
}

void start_child_clock() {}

std::shared_ptr<void> shared_memory(std::size_t bytes) { return std::make_shared<char[]>(bytes); }

#else

namespace {

constexpr unsigned seconds_for_a_child = 300;

}  // namespace

std::optional<Identity> identity(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity{status.st_dev, status.st_ino};
}

std::string system_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

void prepare_streams() {}

bool is_terminal(int descriptor) { return ::isatty(descriptor) == 1; }

std::size_t terminal_columns() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void widen_pipe([[maybe_unused]] int descriptor) {
#ifdef F_SETPIPE_SZ
  ::fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
#endif
}

bool becomes_ready(int descriptor, bool for_reading) {
  pollfd ready{descriptor, static_cast<short>(for_reading ? POLLIN : POLLOUT), 0};
  return ::poll(&ready, 1, 100) != 0;
}

Ending run_in_child(const std::function<void()>& work) {
  const SignalHandler children(SIGCHLD, SIG_DFL);
  const auto returned = std::static_pointer_cast<bool>(shared_memory(sizeof(bool)));
  const pid_t child = fork();
  if (child < 0) throw Error(fmt::format("[check] cannot fork: {}", std::strerror(errno)));
  if (child == 0) {
    std::signal(SIGALRM, SIG_DFL);
    start_child_clock();
    work();
    *returned = true;
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (*returned) return {};
  if (!WIFSIGNALED(status)) return {fmt::format("the process ended with {}", WEXITSTATUS(status))};
  const int signal = WTERMSIG(status);
  if (signal == SIGALRM) return {fmt::format("no answer came in {} s", seconds_for_a_child)};
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGPIPE) {
    return {strsignal(signal), true};
  }
  return {fmt::format("the process crashed ({})", strsignal(signal))};
}

void start_child_clock() { alarm(seconds_for_a_child); }

std::shared_ptr<void> shared_memory(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

#endif

}  // namespace texloom::cli

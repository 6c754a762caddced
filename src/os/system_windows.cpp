#ifdef _WIN32

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "os/system.h"

namespace texloom::os {
namespace {

std::atomic<void (*)()> before_stopping = nullptr;

BOOL WINAPI stop(DWORD /*event*/) {
  if (const auto handler = before_stopping.load()) handler();
  return FALSE;
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

bool succeeded(BOOL result) {
  if (result != FALSE) return true;
  const std::error_condition error =
      std::system_category().default_error_condition(static_cast<int>(GetLastError()));
  errno = error.category() == std::generic_category() ? error.value() : EIO;
  return false;
}

}  // namespace

int open_descriptor(const std::filesystem::path& path, int flags, bool /*follows_links*/) {
  return _wopen(path.c_str(), flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}

std::int64_t read_at(int descriptor, void* data, std::int64_t bytes, std::int64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  const auto wanted = static_cast<DWORD>(std::min<std::int64_t>(bytes, 1 << 30));
  DWORD count = 0;
  const bool is_read = ReadFile(handle_of(descriptor), data, wanted, &count, &place) != FALSE;
  return succeeded(is_read || GetLastError() == ERROR_HANDLE_EOF) ? std::int64_t{count} : -1;
}

bool lock_whole(int descriptor, bool is_exclusive) {
  OVERLAPPED start{};
  const DWORD flags = is_exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0;
  return succeeded(LockFileEx(handle_of(descriptor), flags, 0, MAXDWORD, MAXDWORD, &start));
}

bool move_into_place(const std::filesystem::path& from, const std::filesystem::path& to,
                     bool overwrite) {
  return succeeded(
      MoveFileExW(from.c_str(), to.c_str(), overwrite ? MOVEFILE_REPLACE_EXISTING : 0));
}

// It takes a handle, and reads the header from wherever `read_at` has left that.
int tiff_descriptor(int descriptor) {
  _lseeki64(descriptor, 0, SEEK_SET);
  return static_cast<int>(_get_osfhandle(descriptor));
}

void call_before_stopping(void (*handler)()) {
  const bool had_one = before_stopping.exchange(handler) != nullptr;
  if (had_one != (handler != nullptr)) SetConsoleCtrlHandler(stop, !had_one);
}

// The C library's copy of the environment may be another than Python's.
std::optional<std::filesystem::path> path_variable(const char* name) {
  std::wstring value(32768, L'\0');
  SetLastError(0);
  value.resize(GetEnvironmentVariableW(std::filesystem::path(name).c_str(), value.data(), 32768));
  if (value.empty() && GetLastError() != 0) return std::nullopt;
  return value;
}

std::filesystem::path user_caches() { return path_variable("LOCALAPPDATA").value_or(""); }

}  // namespace texloom::os

#endif

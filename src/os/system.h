#pragma once

// The calls that POSIX and Windows spell differently. Those that fail set `errno`.

#include <cstdint>
#include <filesystem>
#include <optional>

namespace texloom::os {

/// `open`, for bytes, and closed in child processes. With `follows_links` false it refuses a link.
int open_descriptor(const std::filesystem::path& path, int flags, bool follows_links = true);
/// `pread`.
std::int64_t read_at(int descriptor, void* data, std::int64_t bytes, std::int64_t offset);
/// Waits for a lock on the whole file, which lasts until it is closed.
bool lock_whole(int descriptor, bool is_exclusive);
/// Renames in one step, so that without `overwrite` it refuses a name that has just been taken.
bool move_into_place(const std::filesystem::path& from, const std::filesystem::path& to,
                     bool overwrite);
/// What libtiff takes for a descriptor.
int tiff_descriptor(int descriptor);

/// Until the next call, `handler` runs when the process is asked to stop, as by Ctrl-C, before
/// whatever would have. Null ends that.
void call_before_stopping(void (*handler)());

/// Nothing if the environment lacks it.
std::optional<std::filesystem::path> path_variable(const char* name);
/// Where the user's caches lie; empty if that is unknown.
std::filesystem::path user_caches();

#ifdef _WIN32
inline constexpr bool is_windows = true;
#else
inline constexpr bool is_windows = false;
#endif

}  // namespace texloom::os

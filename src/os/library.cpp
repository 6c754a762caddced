#include "os/library.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace texloom::os {

#ifdef _WIN32

Library::Library(const std::filesystem::path& path) {
  // A bare name is looked for in the system's folders, and never in the current one.
  const DWORD places = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS |
                       (path.is_absolute() ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0);
  handle_ = LoadLibraryExW(std::filesystem::path(path).make_preferred().c_str(), nullptr, places);
  if (handle_ == nullptr) {
    const auto error = static_cast<int>(GetLastError());
    absence_ = path.string() + ": " + std::system_category().message(error);
  }
}

Library Library::of_process() {
  Library process;
  process.handle_ = GetModuleHandleW(nullptr);
  return process;
}

void* Library::find(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::filesystem::path Library::file_of(const char* /*name*/) const {
  std::wstring file(32768, L'\0');
  file.resize(GetModuleFileNameW(static_cast<HMODULE>(handle_), file.data(), 32768));
  return file;
}

#else

Library::Library(const std::filesystem::path& path)
    : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)),
      absence_(handle_ == nullptr ? dlerror() : "") {}

Library Library::of_process() {
  Library process;
  process.handle_ = dlopen(nullptr, RTLD_NOW);
  return process;
}

void* Library::find(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

std::filesystem::path Library::file_of(const char* name) const {
  Dl_info found{};
  return dladdr(find(name), &found) != 0 ? found.dli_fname : "";
}

#endif

}  // namespace texloom::os

#include "os/library.h"

#include <dlfcn.h>

namespace texloom::os {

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

}  // namespace texloom::os

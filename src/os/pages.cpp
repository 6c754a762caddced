#include "os/pages.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <algorithm>
#include <cstdlib>

#include "core/refuse.h"

namespace texloom::os {

void FreePages::operator()(void* memory) const {
#ifdef _WIN32
  _aligned_free(memory);
#else
  std::free(memory);
#endif
}

void* allocate_pages(std::int64_t bytes) {
  constexpr std::size_t cache_line = 64;
  [[maybe_unused]] constexpr std::size_t huge_page = std::size_t{2} << 20;
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
#ifdef _WIN32
  void* const memory = _aligned_malloc(size, cache_line);
#else
  void* memory = nullptr;
  if (posix_memalign(&memory, size >= huge_page ? huge_page : cache_line, size) != 0)
    memory = nullptr;
#endif
  if (memory == nullptr) fail("cpu", "cannot allocate {} bytes", bytes);
#ifdef MADV_HUGEPAGE
  if (size >= huge_page) madvise(memory, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace texloom::os

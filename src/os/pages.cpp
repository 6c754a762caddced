#include "os/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "core/refuse.h"

namespace texloom::os {

void FreePages::operator()(void* memory) const { std::free(memory); }

void* allocate_pages(std::int64_t bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const auto size = static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1));
  void* memory = nullptr;
  if (posix_memalign(&memory, size >= huge_page ? huge_page : cache_line, size) != 0) {
    fail("cpu", "cannot allocate {} bytes", bytes);
  }
#ifdef MADV_HUGEPAGE
  if (size >= huge_page) madvise(memory, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  return memory;
}

}  // namespace texloom::os

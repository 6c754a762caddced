#pragma once

// Large, aligned blocks of host memory.

#include <cstddef>
#include <cstdint>
#include <memory>

namespace texloom::os {

struct FreePages {
  void operator()(void* memory) const;
};

/// Uninitialised memory on a cache line, or an `Error`. A large block asks for huge pages, which
/// are quicker both to touch for the first time and to stream through.
void* allocate_pages(std::int64_t bytes);

template <class T>
using Pages = std::unique_ptr<T[], FreePages>;

template <class T>
Pages<T> make_pages(std::int64_t count) {
  return Pages<T>(static_cast<T*>(allocate_pages(count * std::int64_t{sizeof(T)})));
}

}  // namespace texloom::os

#pragma once

// Metal source, compiled as C++ against the stand-in in library/ and run thread by thread.

#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "library/binding.h"

namespace standin {

using Size = std::array<unsigned, 3>;

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

/// A kernel's parameter that needs a buffer or a texture.
struct Slot {
  bool is_texture = false;
  bool is_written = false;
  unsigned index = 0;
};

struct Kernel {
  void (*thread)(const Thread*) = nullptr;
  std::vector<Slot> slots;
  bool has_barriers = false;

  /// An access outside a texture or a buffer ends the process.
  void dispatch(const Size& groups, const Size& threads, void* const* buffers,
                const Texture* textures) const;
};

class Shaders {
 public:
  /// Raises if the source does not compile.
  Shaders(std::string source, const std::vector<std::string>& options);
  /// Its `thread` is null if there is none of that name.
  Kernel find(const std::string& entry) const;

 private:
  std::string source_;
  void* library_;
};

/// Memory that is aligned to 16 bytes, and ends as near to an inaccessible page as that allows.
std::shared_ptr<unsigned char> guarded_memory(std::size_t bytes);

/// For a format as Swift spells it, such as `rgba8Unorm`.
Texture texture_of(int kind, const std::string& format, const Size& size, unsigned char* data);

}  // namespace standin

#pragma once

// An export as its manifest states it, and the three ways to run one. None of this uses Texloom.

#include <array>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace runner {

using Size = std::array<unsigned, 3>;

struct Resource {
  /// Its contents before the launches, and after them.
  std::string bytes;
  /// Set for a texture.
  std::string texture_type;
  std::string pixel_format;
  Size size{};
  /// OpenCL's channel order and type, or CUDA's array format.
  std::string order;
  std::string numbers;

  std::size_t texel_bytes() const { return bytes.size() / size[0] / size[1] / size[2]; }
  std::size_t components() const { return pixel_format.find_first_of("0123456789"); }
};

struct Launch {
  std::string entry;
  std::vector<std::string> bindings;
  Size groups{};
  Size threads{};
  std::vector<std::uint32_t> arguments;
  /// The resource that a texture kernel writes.
  std::string written;
};

struct Job {
  std::string source;
  std::vector<std::string> compiler_options;
  std::map<std::string, Resource> resources;
  std::vector<Launch> launches;
};

/// Each compiles the source, and makes the launches.
void run_cuda(Job& job);
void run_opencl(Job& job);
void run_metal(Job& job);

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

}  // namespace runner

#pragma once

// Memory that DLPack cannot describe: OpenCL's buffers and images, and CUDA arrays.

#include <cstdint>
#include <optional>
#include <vector>

#include "module.h"
#include "texloom/texture.h"

namespace texloom::python {

struct Handle {
  Device device;
  /// Its strides mean nothing here.
  Plane start;
  Type type;
  std::vector<std::int64_t> shape;
  /// In samples.
  std::vector<std::int64_t> strides;
  /// All of a native texture. A single channel has no axis, as in an array.
  std::optional<TextureView> native;

  static Handle of_native(void* object, const Device& device, std::int64_t channels);
};

}  // namespace texloom::python

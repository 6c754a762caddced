#pragma once

#include "export/manifest.h"
#include "export/texture/pass.h"

namespace texloom::exports {

struct TextureKernel {
  /// Its entry point is `unnamed_entry`, and the other names that a caller needs start with that.
  std::string source;
  /// Of the function that gives a pixel.
  Signature signature;
};

TextureKernel texture_kernel(const TexturePass& each, Form form);

}  // namespace texloom::exports

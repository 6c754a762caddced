#pragma once

// What a kernel needs in order to run on native textures.

#include <string>
#include <string_view>

#include "gpu/codegen/texture_text.h"
#include "gpu/launch/arguments.h"

namespace texloom::gpu {

/// For one of `Arguments::buffers()` that is a native texture.
TextureText native_text(const NamedBuffer& buffer, const MemoryTraits& memory, Language language);

/// The functions that `common/natives.cl` builds on, and that file. Empty without native textures.
std::string native_code(const Arguments& arguments, const MemoryTraits& memory, Language language);

/// OpenCL allows an image only as a parameter. So each function of `code` that uses a texture or
/// `natives`, or calls one that does, gets them all as its first parameters.
std::string hand_on_natives(const std::string& code, const Arguments& arguments,
                            const MemoryTraits& memory, Language language);

}  // namespace texloom::gpu

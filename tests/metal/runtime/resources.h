#pragma once

// The stand-in's buffers, textures and kernels, with the limits that Apple documents for them.

#include "objects.h"

namespace standin {

struct Resource : Object {
  Resource(std::string name, std::size_t bytes, UInt storage_mode);
  void dispose() override { memory.reset(); }

  std::size_t bytes;
  UInt storage_mode;
  /// It starts with a pattern, where Metal may give zeros.
  std::shared_ptr<unsigned char> memory;
};

struct Buffer : Resource {
  Buffer(UInt length, UInt options);
};

/// What a descriptor says, in Metal's numbers.
struct TextureShape {
  UInt type = 2, format = 70, width = 1, height = 1, depth = 1, slices = 1, usage = 1,
       storage_mode = 0;
  std::uint32_t swizzle = 0x05040302;

  /// As Swift spells it.
  std::string format_name() const;
  std::size_t texel_bytes() const;
};

struct TextureDescriptor : Object {
  TextureDescriptor();
  TextureShape shape;
};

struct TextureObject : Resource {
  explicit TextureObject(const TextureShape& given);
  /// Checks that a kernel may use it so.
  Texture for_kernel(bool is_written) const;

  TextureShape shape;
};

struct CompileOptions : Object {
  CompileOptions();
  bool has_fast_math = true;
  bool has_fast_functions = true;
};

struct Function : Object {
  Function(Kernel compiled, const std::string& source);

  Kernel kernel;
  UInt max_threads = 1024;
  UInt shared_bytes = 0;
};

struct Library : Object {
  Library(const std::string& source, const CompileOptions& options);
};

/// It is made of a `Function`, which it need not keep.
struct PipelineState : Object {
  explicit PipelineState(const Function& function);

  Kernel kernel;
  UInt max_threads;
};

}  // namespace standin

#pragma once

// CUDA arrays as native textures.

#include <memory>

#include "gpu/drivers/cuda/textures.h"

namespace texloom::gpu::cuda {

/// The `CUarray_format` of plain numbers, or 0.
int array_format(Type type);

/// These do what `Backend` says of native textures.
detail::Native describe_array(void* context, void* array, TextureObjects& objects);
std::shared_ptr<detail::Allocation> make_array(void* context, const NativeShape& shape);
void copy_array(void* array, const NativeShape& shape, detail::Address texels,
                detail::Towards direction, void* stream);

}  // namespace texloom::gpu::cuda

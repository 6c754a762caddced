#pragma once

// OpenCL images as native textures.

#include "gpu/drivers/opencl/api.h"
#include "plan/backend.h"

namespace texloom::gpu::opencl {

/// As `Backend::describe_native`.
detail::Native describe_image(cl_mem image, cl_device_id device);
/// Null if the context has no such images.
Owned<cl_mem> make_image(cl_context context, cl_device_id device, const NativeShape& shape);
void copy_image(cl_command_queue queue, cl_mem image, const NativeShape& shape,
                detail::Address texels, detail::Towards direction);

}  // namespace texloom::gpu::opencl

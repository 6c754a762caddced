#pragma once

// Native textures in a run. Kernels read and write most of them in place; the rest go through a
// dense copy in a buffer.

#include "api/executable.h"

namespace texloom::detail {

bool needs_buffers(const Schedule& schedule, const Call& call);
/// As `Executable::run`, for a call that `needs_buffers`. It waits for nothing.
void run_through_buffers(const Executable& executable, const Call& call,
                         const std::optional<Address>& workspace);

/// The description of `view`. A native texture has no order of axes, so it takes that of
/// `expected` where its texels allow.
TextureDescription description_for(const TextureView& view, const TextureDescription& expected);

}  // namespace texloom::detail

#pragma once

// Metal textures as native textures. Each function needs a `Pool`.

#include "gpu/drivers/metal/api.h"
#include "plan/backend.h"

namespace texloom::gpu::metal {

/// As `Backend::describe_native`.
detail::Native describe_texture(Id texture);
/// Null if Metal has no such textures.
Owned make_texture(Id device, const NativeShape& shape);
void encode_copy(Id commands, Id texture, const NativeShape& shape, detail::Address texels,
                 detail::Towards direction);

}  // namespace texloom::gpu::metal

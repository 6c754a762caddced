#pragma once

#include <string>

#include "gpu/drivers/cache.h"
#include "gpu/drivers/metal/commands.h"

namespace texloom::gpu::metal {

/// Compiles `source`. Metal keeps a cache of its own on disk.
FunctionCache::Built build_pipeline(std::shared_ptr<Commands> commands, const std::string& source,
                                    const std::string& entry);

}  // namespace texloom::gpu::metal

#pragma once

// Views whose x axis is reversed, or is not their innermost. Kernels are several times as slow on
// those, so a large one goes through a copy in the usual order.

#include "api/executable.h"

namespace texloom::detail {

bool needs_reordering(const Executable& executable, const Call& call);
/// As `Executable::run`, for a call that `needs_reordering`. It waits for nothing.
void run_reordered(const Executable& executable, const Call& call,
                   const std::optional<Address>& workspace);

}  // namespace texloom::detail

#pragma once

#include "api/executable.h"

namespace texloom::detail {

/// Runs a checked call of which any view may be on the host, and waits for it.
void run_staged(const Executable& executable, const Call& call);

}  // namespace texloom::detail

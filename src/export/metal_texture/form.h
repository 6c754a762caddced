#pragma once

// The texture form: a short Metal kernel for each pass.

#include "export/manifest.h"
#include "plan/plan.h"

namespace texloom::exports {

/// Sized passes as Metal kernels that read and write textures. Refuses, by name, what they cannot
/// do.
Manifest texture_form(std::span<const plan::Pass> passes, const Parameters& parameters);

}  // namespace texloom::exports

#pragma once

// The texture form, a short kernel for each pass, and the function form, which is its pixel alone.

#include "export/manifest.h"
#include "plan/plan.h"

namespace texloom::exports {

/// Sized passes in one of those forms. Refuses, by name, what it cannot do.
Manifest texture_form(std::span<const plan::Pass> passes, const Parameters& parameters,
                      gpu::Language language, Form form);

}  // namespace texloom::exports

#pragma once

#include "plan/binding.h"

namespace texloom::cpu {

/// Reverses the axes of a finished target that `Pass::mirror` names, in place.
void mirror_target(const plan::Pass& pass, const plan::Binding& binding);

}  // namespace texloom::cpu

#pragma once

// Selects the Highway targets: AVX2, AVX-512, NEON and the one-lane fallback. Include it before any
// Highway header.

// The bit after HWY_NEON is NEON without AES, which Highway 1.0.3 has no name for.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX2 | HWY_AVX3 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
// Highway's choice of fallback depends on the compiler. This makes it HWY_SCALAR with all of them.
#define HWY_BROKEN_EMU128 1

#include <hwy/targets.h>

namespace texloom::cpu {

/// Those of the current target, or 0 for the fallback.
int current_vector_bytes();
inline bool has_vectors() { return current_vector_bytes() != 0; }

}  // namespace texloom::cpu

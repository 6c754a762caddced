#pragma once

// Samples of every type and either byte order, at any stride and alignment.

#include <cstddef>
#include <cstdint>

#include "texloom/format.h"

namespace texloom::cpu {

/// Writes each of `count` samples as the nearest of another format, as `plan::Cast` says.
void cast_samples(const Format& from, const std::byte* source, std::int64_t source_stride,
                  const Format& to, std::byte* target, std::int64_t target_stride, int count);

}  // namespace texloom::cpu

#pragma once

// What the methods of the median share. docs/median.md describes them.

#include "gpu/kernel_spec.h"
#include "median/keys.h"
#include "median/method.h"

namespace texloom::gpu {

struct MedianTask : Task {
  explicit MedianTask(const Task& task);

  /// One for `median/keys.cl`, which loads and stores single pixels.
  KernelSpec spec(median::Method method) const;

  const plan::Stencil& stencil;
  plan::Int3 window;
  median::KeyRules rules;
  /// Whether the target takes nothing but medians, bit for bit.
  bool writes_samples;
};

}  // namespace texloom::gpu

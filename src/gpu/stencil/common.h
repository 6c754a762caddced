#pragma once

// What the methods of stencils share.

#include <span>
#include <string_view>
#include <vector>

#include "gpu/kernel_spec.h"

namespace texloom::gpu {

/// One for `stencil/site.cl`, which loads and stores single pixels.
KernelSpec stencil_spec(const Task& task, std::string_view method,
                        const std::vector<std::uint32_t>& fill);
/// One for `stencil/values.cl`. Nothing unless the stencil is a sum, or an extreme that those
/// serve.
std::optional<KernelSpec> values_spec(const Task& task, std::string_view method);

/// Returns the offset in bytes at which the entries start.
template <class T>
std::int64_t append_to_table(KernelSpec& spec, const std::vector<T>& entries) {
  const std::int64_t start = std::ssize(spec.table);
  const auto bytes = std::as_bytes(std::span(entries));
  spec.table.insert(spec.table.end(), bytes.begin(), bytes.end());
  return start;
}

}  // namespace texloom::gpu

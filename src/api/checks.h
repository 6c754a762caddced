#pragma once

// What a run's arguments must satisfy before a kernel sees them.

#include <cstdint>
#include <string_view>

#include "api/executable.h"

namespace texloom::detail {

inline bool is_host(const Device& device) { return device.backend().capabilities().is_host; }
inline bool is_host(const TextureView& view) { return is_host(view.device()); }

/// Where the views of a call may live.
enum class Reach : std::uint8_t { device, device_or_host };

/// It allocates nothing unless it refuses. A workspace must have at least `workspace_bytes`.
void check_call(const Executable& executable, const Call& call, Reach reach,
                std::int64_t workspace_bytes);

// `role` names the view in a message.

/// `compiled`, with `any_size` at the size of `given`. Refuses what else differs.
TextureDescription accepted(std::string_view role, const TextureDescription& given,
                            const TextureDescription& compiled, bool any_size);
[[noreturn]] void refuse_other(std::string_view role, const TextureDescription& given,
                               const TextureDescription& compiled);

/// Refuses memory that is out of reach, or that its device cannot address.
void check_place(std::string_view role, const TextureView& view, const Device& device, Reach reach);
void check_memory(std::string_view role, const TextureView& view);

/// Refuses a name that the plan does not have.
void check_parameter_names(const plan::Plan& plan, const Parameters& parameters);

/// Whether sample `i` of one lies as far from its first sample as in the other, for every `i`.
bool have_same_strides(const TextureView& a, const TextureView& b);

}  // namespace texloom::detail

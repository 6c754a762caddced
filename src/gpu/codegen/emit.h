#pragma once

// The IR as C.

#include <string>
#include <string_view>

#include "plan/pass.h"

namespace texloom::gpu {

/// An instruction that has operands, other than `quantize` and `texel`, with {0}, {1} and {2} for
/// them.
std::string_view formula(const ir::Instruction& instruction);

/// `decode`, `apply_ops` and `padding_of`, for a gather `map_position` and `fill_of`, and for a
/// mean `weigh_distance`.
std::string emit_functions(const plan::Pass& pass);

/// The macros that `common/borders.cl` needs.
std::vector<std::pair<std::string, std::int64_t>> border_macros(Border border);

/// The macro that names a type in kernels, such as `UINT8`.
std::string type_macro(Type type);
/// The number that `common/lists.cl` takes for the type of a list or an array.
int listed_type(Type type);

std::string upper_case(std::string name);

}  // namespace texloom::gpu

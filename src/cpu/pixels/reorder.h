#pragma once

// Items of 1 to 16 bytes, from one order to another.

#include <cstddef>
#include <cstdint>

namespace texloom::cpu {

/// The side of the squares that `transpose_items` moves.
inline constexpr int transposed_side = 16;

/// Item `i` of row `k` becomes item `k` of row `i`, for `transposed_side` rows of `count` items,
/// rounded up to that.
void transpose_items(int size, const std::byte* from, std::int64_t from_pitch, std::byte* to,
                     std::int64_t to_pitch, std::int64_t count);
/// Copies `count` items from `first` and before it.
void reverse_items(int size, const std::byte* first, std::byte* to, std::int64_t count);

}  // namespace texloom::cpu

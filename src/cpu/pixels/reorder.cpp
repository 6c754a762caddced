#include "cpu/pixels/reorder.h"

#include <array>
#include <cstring>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/reorder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

template <int size>
void transpose_one_by_one(const std::byte* from, std::int64_t from_pitch, std::byte* to,
                          std::int64_t to_pitch, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
#pragma GCC unroll 16
    for (std::int64_t k = 0; k < transposed_side; ++k) {
      std::memcpy(to + i * to_pitch + k * size, from + k * from_pitch + i * size, size);
    }
  }
}

template <int size>
void transpose_as(const std::byte* from, std::int64_t from_pitch, std::byte* to,
                  std::int64_t to_pitch, std::int64_t count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (size == 1 || size == 2 || size == 4 || size == 8) {
    using Item = hwy::UnsignedFromSize<size>;
    const hn::Full128<Item> d;
    constexpr int side = 16 / size;
    for (std::int64_t i = 0; i < count; i += side) {
      for (std::int64_t first = 0; first < transposed_side; first += side) {
        // Each turn of zipping rows moves one bit of the row's index to the item's.
        hn::Vec<decltype(d)> rows[2][side];
#pragma GCC unroll 16
        for (int k = 0; k < side; ++k) {
          rows[0][k] =
              hn::LoadU(d, reinterpret_cast<const Item*>(from + (first + k) * from_pitch) + i);
        }
        int now = 0;
#pragma GCC unroll 4
        for (int turn = 1; turn < side; turn *= 2, now ^= 1) {
#pragma GCC unroll 8
          for (int k = 0; k < side / 2; ++k) {
            rows[now ^ 1][2 * k] = hn::InterleaveLower(d, rows[now][k], rows[now][k + side / 2]);
            rows[now ^ 1][2 * k + 1] =
                hn::InterleaveUpper(d, rows[now][k], rows[now][k + side / 2]);
          }
        }
#pragma GCC unroll 16
        for (int k = 0; k < side; ++k) {
          hn::StoreU(rows[now][k], d, reinterpret_cast<Item*>(to + (i + k) * to_pitch) + first);
        }
      }
    }
    return;
  }
#endif
  transpose_one_by_one<size>(from, from_pitch, to, to_pitch, count);
}

template <int size>
void reverse_as(const std::byte* first, std::byte* to, std::int64_t count) {
  std::int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  // A block ends with the items that are due. What it holds before them is overwritten later.
  static constexpr auto picks = [] {
    BytePicks bytes{};
    for (int k = 0; k < 16 / size * size; ++k) bytes[k] = 16 - size - k / size * size + k % size;
    return bytes;
  }();
  const hn::Full128<std::uint8_t> d;
  const auto order = hn::LoadU(d, picks.data());
#pragma GCC unroll 4
  for (; (count - i) * size >= 16; i += 16 / size) {
    const auto block =
        hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(first - i * size + size - 16));
    hn::StoreU(hn::TableLookupBytes(block, order), d,
               reinterpret_cast<std::uint8_t*>(to + i * size));
  }
#endif
  for (; i < count; ++i) std::memcpy(to + i * size, first - i * size, size);
}

/// Calls `visit.operator()<size>()` for the size of a pixel.
template <class Visit>
void with_item_size(int size, const Visit& visit) {
  [&]<int... sizes>(std::integer_sequence<int, sizes...>) {
    ((size == sizes ? visit.template operator()<sizes>() : void()), ...);
  }(std::integer_sequence<int, 1, 2, 3, 4, 6, 8, 12, 16>());
}

void transpose_any(int size, const std::byte* from, std::int64_t from_pitch, std::byte* to,
                   std::int64_t to_pitch, std::int64_t count) {
  with_item_size(size,
                 [&]<int bytes>() { transpose_as<bytes>(from, from_pitch, to, to_pitch, count); });
}

void reverse_any(int size, const std::byte* first, std::byte* to, std::int64_t count) {
  with_item_size(size, [&]<int bytes>() { reverse_as<bytes>(first, to, count); });
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(transpose_any);
HWY_EXPORT(reverse_any);

void transpose_items(int size, const std::byte* from, std::int64_t from_pitch, std::byte* to,
                     std::int64_t to_pitch, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(transpose_any)(size, from, from_pitch, to, to_pitch, count);
}

void reverse_items(int size, const std::byte* first, std::byte* to, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(reverse_any)(size, first, to, count);
}

}  // namespace texloom::cpu
#endif

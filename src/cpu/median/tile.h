#pragma once

// The CPU takes a median tile by tile: texels become keys, a method selects among them, and the
// selected keys become pixels.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/runtime/arena.h"
#include "median/keys.h"
#include "median/method.h"

namespace texloom::cpu {

/// The bytes in the widest vector.
inline constexpr int vector_bytes = 64;
/// The longest run of a compiled network.
inline constexpr int longest_run = 4;

/// Planes of rows of keys, at any alignment. Strides are in bytes.
struct KeyBlock {
  std::byte* data = nullptr;
  std::int64_t y = 0;
  std::int64_t z = 0;
  std::int64_t plane = 0;

  template <class Key = std::byte>
  Key* row(int plane_index, std::int64_t y_index, std::int64_t z_index) const {
    return reinterpret_cast<Key*>(data + (plane_index * plane + y_index * y + z_index * z));
  }
};

/// A box of results and the keys of their windows. Both blocks have room for at least one vector
/// by `longest_run` rows of results.
struct MedianTile {
  const median::KeyRules& rules;
  const plan::Stencil& stencil;
  plan::Int3 window;
  /// In pixels.
  plan::Int3 size;
  /// A pixel is `step` neighbouring keys in each of `planes` planes.
  int step = 1;
  int planes = 1;
  /// The window of result `p` starts at `p`.
  KeyBlock keys;
  KeyBlock results;

  plan::Int3 region() const { return median::with_halo(size, window); }
  std::int64_t row_keys() const { return size[0] * step; }

  /// In bytes, from the first key of a window to the one at `p`.
  std::int64_t offset_of(const plan::Int3& p) const {
    return p[0] * step * rules.size + p[1] * keys.y + p[2] * keys.z;
  }
  /// Sets that for each sample.
  void list_offsets(std::int64_t* offsets) const;
  /// For the results and `halo` more texels on each axis.
  KeyBlock take_block(const plan::Int3& halo, Arena& arena) const;

  /// Calls `visit(plane, y, z)` for each row of a box of `extent`.
  template <class Visit>
  void for_each_row(const plan::Int3& extent, const Visit& visit) const {
    for (int plane = 0; plane < planes; ++plane) {
      for (std::int64_t z = 0; z < extent[2]; ++z) {
        for (std::int64_t y = 0; y < extent[1]; ++y) visit(plane, y, z);
      }
    }
  }
};

/// Calls `visit` with a zero of the unsigned type of `size` bytes.
template <class Visit>
auto with_key_type(int size, const Visit& visit) {
  if (size == 1) return visit(std::uint8_t{});
  if (size == 2) return visit(std::uint16_t{});
  return visit(std::uint32_t{});
}

template <class Key>
Key load_key(const std::byte* row, std::int64_t index) {
  Key key;
  std::memcpy(&key, row + index * sizeof(Key), sizeof(Key));
  return key;
}

template <class Key>
void store_key(Key key, std::byte* row, std::int64_t index) {
  std::memcpy(row + index * sizeof(Key), &key, sizeof(Key));
}

// The methods. They treat a NaN as any other key.

/// For a window of `median::cpu_networks`, with no ignored keys. If `holds_floats`, both blocks
/// hold float32 samples instead of keys, and it returns false if a NaN or a -0 spoilt the results.
bool select_by_network(const MedianTile& tile, bool holds_floats = false);
/// Whether the network is also compiled for floats: only a cheap one gains by skipping the keys.
constexpr bool takes_floats(const plan::Int3& window) { return median::volume(window) <= 27; }
/// For up to `median::max_bisected_samples`.
void select_by_bisection(const MedianTile& tile);
/// For the minimum or the maximum.
void select_extremes(const MedianTile& tile, Arena& arena);
/// For the median of up to `median::max_forgetful_samples`.
void select_forgetfully(const MedianTile& tile);
/// For a box of 8-bit keys, a `step` of 1, and rows padded to whole
/// vectors.
void select_by_histograms(const MedianTile& tile, Arena& arena);
/// For a `step` of 1.
void select_by_ranks(const MedianTile& tile, Arena& arena);

/// Sets the result of each window that holds a NaN.
void spread_nans(const MedianTile& tile, Arena& arena);
/// Puts back each pixel that is within the threshold of its median.
void keep_close_pixels(const MedianTile& tile);

// Rows of exactly `count` values, which may be converted in place.

/// Returns whether any of the keys is in `rules.nans`.
bool to_keys(const median::KeyRules& rules, const std::byte* samples, std::byte* keys,
             std::int64_t count);
void to_samples(const median::KeyRules& rules, const std::byte* keys, std::byte* samples,
                std::int64_t count);
/// Keys in `range` become `inside`. The others become `outside`, or else stay.
void replace_keys(int size, median::KeyRange range, std::uint64_t inside,
                  std::optional<std::uint64_t> outside, const std::byte* keys, std::byte* replaced,
                  std::int64_t count);
/// Sets each result whose mark is not 0 to `key`.
void set_marked(int size, const std::byte* marks, std::uint64_t key, std::byte* results,
                std::int64_t count);
/// For an integer type.
void keep_close_keys(const median::KeyRules& rules, const std::byte* pixels, std::byte* medians,
                     std::int64_t count);

}  // namespace texloom::cpu

#pragma once

// What each YUV packing stores, and where.

#include <array>

#include "texloom/format.h"

namespace texloom {

struct YuvStorage {
  /// Whether U and V have a plane each, share one, or lie between the lumas.
  enum class Arrangement : std::uint8_t { planar, paired, interleaved };

  std::string_view name;
  Arrangement arrangement;
  /// For x and y: 1 if two pixels share their chroma.
  std::array<int, 2> shifts;
  int bits = 8;
  /// How many low bits of a sample lie below those.
  int padding_bits = 0;
  /// V comes before U in a pair, or chroma before luma in a pixel.
  bool is_swapped = false;
};

const YuvStorage& storage_of(const Yuv& yuv);

/// Whether chroma is halved along the axis, and lies on the first of its two pixels.
bool is_cosited(const Yuv& yuv, std::size_t axis);
/// Whether their chroma samples lie in the same places.
bool have_one_grid(const Yuv& a, const Yuv& b);

/// From names such as `("yuvj420p", "bt601")`. An empty `range` is the name's, or else `usual`.
Yuv parse_yuv(std::string_view subject, std::string_view packing, std::string_view matrix,
              std::string_view range, std::string_view chroma, Yuv::Range usual);

}  // namespace texloom

#pragma once

// How each language declares, measures, reads and writes a native texture.

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "gpu/drivers/driver.h"

namespace texloom::gpu {

/// Terms for a column, a row, and a plane or a layer.
using Coordinates = std::array<std::string, 3>;

/// `float4(a, b, c, d)`, for a `scalar` of `float`.
std::string vector_of(Language language, std::string_view scalar,
                      std::span<const std::string> terms);

struct TextureText {
  Language language = Language::cuda;
  std::string name;
  NativeKind kind = NativeKind::image;
  TexelFormat texel;
  bool is_written = false;

  /// `float`, `int` or `uint`. Reads and writes take four of them.
  std::string_view scalar() const;
  /// The type of the parameter.
  std::string type() const;
  /// An `int`.
  std::string length(int axis) const;
  std::string read(const Coordinates& at) const;
  /// `value` names a vector. Its halves must be rounded, since a write may truncate.
  std::string write(std::string_view value, const Coordinates& at) const;
  /// The functions that those call, which only CUDA needs.
  std::string helpers() const;
};

}  // namespace texloom::gpu

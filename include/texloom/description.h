#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "texloom/format.h"

namespace texloom {

/// The longest that any one axis may be. A texture as a whole may have up to 2^56 samples.
inline constexpr std::int64_t max_axis_length = std::int64_t{1} << 30;

/// The order of a texture's axes, outermost first, in the letters `n d h w c`.
///
/// `slices4` is the feature-map layout of Metal Performance Shaders: `(n * ceil(c / 4), h, w, 4)`.
class Layout {
 public:
  Layout() : Layout("hwc") {}
  Layout(std::string_view name);
  Layout(const char* name) : Layout(std::string_view(name)) {}
  Layout(const std::string& name) : Layout(std::string_view(name)) {}

  /// The letters; `"nhwc"` for `slices4`.
  std::string_view axes() const { return {letters_.data(), rank_}; }
  std::string_view name() const { return slices4_ ? "slices4" : axes(); }
  bool has(char axis) const {
    for (const char letter : axes()) {
      if (letter == axis) return true;
    }
    return false;
  }
  bool is_slices4() const { return slices4_; }
  /// 1, 2 or 3: how many of `w`, `h` and `d` there are.
  int spatial_rank() const { return has('d') ? 3 : has('h') ? 2 : 1; }

  bool operator==(const Layout&) const = default;

 private:
  std::array<char, 5> letters_{};
  std::uint8_t rank_ = 0;
  bool slices4_ = false;
};

/// Lengths by name. An axis that the layout lacks has length 1.
struct Extent {
  std::int64_t width = 1;
  std::int64_t height = 1;
  std::int64_t depth = 1;
  std::int64_t channels = 1;
  std::int64_t batch = 1;

  /// By layout letter.
  std::int64_t& operator[](char axis);
  std::int64_t operator[](char axis) const;

  std::int64_t samples() const { return width * height * depth * channels * batch; }
  bool operator==(const Extent&) const = default;
};

/// Bytes from one sample to the next along each axis. Any may be negative, or zero in a source.
struct Strides {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t z = 0;
  std::int64_t channel = 0;
  std::int64_t image = 0;
  /// From one slice of four channels to the next. Only `slices4` uses it.
  std::int64_t slice = 0;

  /// By layout letter.
  std::int64_t& operator[](char axis);
  std::int64_t operator[](char axis) const;

  bool operator==(const Strides&) const = default;
};

/// Everything about a texture but where its bytes lie.
struct TextureDescription {
  Format format;
  Layout layout;
  Extent extent;

  /// From lengths in the layout's order. `channels` is the channel count of a `slices4` texture.
  static TextureDescription from_shape(const Format& format, const Layout& layout,
                                       std::span<const std::int64_t> shape,
                                       std::int64_t channels = 0);

  /// Lengths in the layout's order.
  std::vector<std::int64_t> shape() const;
  /// The one array that holds a dense YUV or sensor's frame, and the arrays of its planes. Any
  /// other texture is its own array.
  TextureDescription array() const;
  std::vector<TextureDescription> arrays() const;
  /// The strides of a texture with no gaps, and its size.
  Strides dense_strides() const;
  std::int64_t dense_bytes() const;
  /// For messages: `"rgb8 hwc (480, 640, 3)"`.
  std::string to_string() const;
  /// Raises unless the members agree with each other and with the size limits.
  void validate() const;

  bool operator==(const TextureDescription&) const = default;
};

}  // namespace texloom

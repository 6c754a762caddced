#pragma once

// Native textures: OpenCL images, CUDA arrays and Metal textures, whose layout only a driver knows.
// A view of one has the offset and the strides that it would have in a dense copy.

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "texloom/texture.h"

namespace texloom {

struct TexelFormat {
  Type type = Type::uint8;
  Encoding encoding = Encoding::plain;
  /// 1, 2 or 4.
  int components = 1;
  /// Whether blue comes first in memory. A kernel still sees red first.
  bool is_bgra = false;

  int bytes() const { return components * size_of(type); }
  bool operator==(const TexelFormat&) const = default;
};

enum class NativeKind : std::uint8_t { image, array, volume };

struct NativeShape {
  NativeKind kind = NativeKind::image;
  TexelFormat texel;
  std::int64_t width = 1;
  std::int64_t height = 1;
  /// The planes of a volume, or the length of an array.
  std::int64_t layers = 1;

  /// The texture that holds an array, whatever its layout. As in MPSImage, more than two channels
  /// are slices of four, image by image. There is none for several volumes or for some types.
  static std::optional<NativeShape> holding(const TextureDescription& array);

  std::int64_t row_bytes() const { return width * texel.bytes(); }
  std::int64_t layer_bytes() const { return height * row_bytes(); }
  std::int64_t bytes() const { return layers * layer_bytes(); }
  bool operator==(const NativeShape&) const = default;
};

namespace detail {

struct Native {
  /// The caller's handle.
  void* object = nullptr;
  NativeShape shape;
  /// The format that the object states.
  Format format;
  /// How many channels an image has.
  std::int64_t channels = 0;
  /// Whether kernels may read and write its texels, and see every bit of them.
  bool is_read_by_kernels = true;
  bool is_written_by_kernels = true;
  /// Whether a gather over all of it is quicker after a copy to a buffer.
  bool has_slow_taps = false;
  /// Why it must not be a target, or else empty.
  std::string_view protection;
  /// What CUDA kernels take in place of `object`. A surface is addressed in bytes.
  std::shared_ptr<Allocation> texture_object;
  std::shared_ptr<Allocation> surface_object;

  // Kernels address it as memory whose rows and layers lie a power of two apart.

  int row_bits() const;
  int layer_bits() const;
  /// An offset or a stride of the dense copy, in that memory.
  std::int64_t spread(std::int64_t bytes) const;
};

}  // namespace detail

/// The format of a texture whose components are red, green, blue and alpha.
Format colour_format(const TexelFormat& texel);

/// All of `native`. With 0 `channels`, each component is one.
TextureView whole_view(detail::Native native, std::int64_t channels, const Device& device);

/// Whether any of its planes lies in a native texture.
bool is_native(const TextureView& view);

}  // namespace texloom

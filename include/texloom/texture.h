#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>

#include "texloom/description.h"
#include "texloom/device.h"

namespace texloom {

namespace detail {
class Allocation;
struct Native;
struct Prepared;
}  // namespace detail

class Texture;

/// Where one array of samples lies.
struct Plane {
  /// A host pointer, a CUDA pointer, a `cl_mem` or an `MTLBuffer`.
  void* data = nullptr;
  /// Bytes from `data` to the sample at index 0 of every axis.
  std::int64_t offset = 0;
  Strides strides;
  /// Set if `data` is a native texture. The offset and the strides are then a dense copy's.
  std::shared_ptr<const detail::Native> native;
};

/// A 2D image with packed channels and padded rows.
struct ImageMemory {
  const void* data = nullptr;
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// Bytes from one row to the next; 0 for no padding.
  std::int64_t pitch = 0;
  Format format;
  Device device;
  /// Bytes from `data` to the first pixel, for a `cl_mem` or an `MTLBuffer`.
  std::int64_t offset = 0;
};

namespace detail {

/// Takes an integer of any type, where braces would refuse to narrow a `size_t`.
struct AnyInteger {
  template <std::integral Integer>
  AnyInteger(Integer number) : value(static_cast<std::int64_t>(number)) {}
  std::int64_t value;
};

/// What the braces in `TextureView::image({...})` make: the members of `ImageMemory`.
struct ImageBraces {
  const void* data = nullptr;
  AnyInteger width = 0;
  AnyInteger height = 0;
  AnyInteger pitch = 0;
  Format format;
  Device device;
  AnyInteger offset = 0;
};

}  // namespace detail

/// Any strided array.
struct ArrayMemory {
  const void* data = nullptr;
  Format format;
  Layout layout;
  /// Lengths, and strides in bytes, in the layout's order. No strides means no gaps.
  std::span<const std::int64_t> shape;
  std::span<const std::int64_t> strides;
  Device device;
  std::int64_t offset = 0;
  /// The channel count of a `slices4` array.
  std::int64_t channels = 0;
};

/// Borrowed memory and what it means.
class TextureView {
 public:
  /// Dense memory.
  TextureView(const void* data, const TextureDescription& description, Device device = {});
  /// One plane, or the Y, U and V planes of a YUV format.
  TextureView(std::span<const Plane> planes, const TextureDescription& description, Device device);

  /// A YUV format's planes follow each other: chroma starts `height` rows after luma.
  template <class = void>
  static TextureView image(const ImageMemory& memory);
  /// Lets braces hold integers of any type. It wins them because the other is a template.
  static TextureView image(const detail::ImageBraces& memory);
  static TextureView array(const ArrayMemory& memory);
  /// A YUV frame from arrays with their own pitches, each with or without a leading `n`: `(y, uv)`
  /// for nv12, nv21 and p010, `(y, u, v)` for a planar format, one `(h, w, 2)` array for yuyv and
  /// uyvy, or one array of the planes in turn, such as `(3h / 2, w)`, of which `height` rows are
  /// the picture if a decoder padded it.
  static TextureView yuv(const Yuv& yuv, std::span<const TextureView> arrays,
                         std::int64_t height = 0);
  /// A sensor's frame from its rows: of samples, or with a packing of uint8. `width` counts its
  /// pixels if the rows are padded.
  static TextureView sensor(const Format& format, const TextureView& array, std::int64_t width = 0);

  /// These borrow a 2D texture, an array of them or a volume, and read its size and format from
  /// it. `channels` may be fewer than a texel has, or more for slices of four as in an `MPSImage`.
  static TextureView opencl_image(void* image, const Device& device, std::int64_t channels = 0);
  static TextureView cuda_array(void* array, const Device& device, std::int64_t channels = 0);
  static TextureView metal_texture(void* texture, const Device& device, std::int64_t channels = 0);

  const TextureDescription& description() const { return description_; }
  const Device& device() const { return device_; }
  std::span<const Plane> planes() const {
    return {planes_.data(), description_.format.yuv ? 3U : 1U};
  }
  /// The first sample's address, on the CPU or CUDA.
  void* data() const;
  const Strides& strides() const { return planes_[0].strides; }

  /// The same memory read as another format with the same sample size and channel count.
  TextureView as(const Format& format) const;

  /// A read-only copy on `device`, laid out for being sampled many times. Every step takes it as a
  /// source. On a GPU it may need several times the memory. The copy is ordered on `stream`, and
  /// has finished when the call returns.
  Texture prepare(const Device& device, const Stream& stream = {}) const;
  /// Null unless `prepare` made this texture.
  const detail::Prepared* prepared() const { return prepared_.get(); }

 private:
  std::shared_ptr<const detail::Prepared> prepared_;
  TextureDescription description_;
  std::array<Plane, 3> planes_;
  Device device_;
};

/// Dense memory that is freed with its last copy, after the device has finished with it.
class Texture : public TextureView {
 public:
  /// The contents are unspecified.
  explicit Texture(const TextureDescription& description, const Device& device = {});
  /// A host texture that `device` copies to and from fastest: page-locked, for CUDA.
  static Texture pinned(const TextureDescription& description, const Device& device);

 private:
  Texture(std::shared_ptr<detail::Allocation> memory, const TextureDescription& description,
          const Device& device);
  std::shared_ptr<detail::Allocation> memory_;
};

/// Copies between textures of one type and extent, whatever their strides, within a device or
/// between the host and a device. The copy is ordered on `stream`. Host memory may be reused, or
/// read, as soon as the call returns.
void copy(const TextureView& from, const TextureView& to, const Stream& stream = {});

}  // namespace texloom

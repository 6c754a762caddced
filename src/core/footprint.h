#pragma once

// The bytes that a view touches.

#include <array>
#include <cstdint>

#include "core/planes.h"

namespace texloom {

struct Dimension {
  std::int64_t length = 1;
  std::int64_t stride = 0;
};

/// One plane of a view.
class Footprint {
 public:
  Footprint(const TextureView& view, int plane);
  /// Plain bytes.
  Footprint(const void* data, std::int64_t bytes, const Device& device);

  /// The first byte, and one past the last, counted from `Plane::data`.
  std::int64_t begin() const { return begin_; }
  std::int64_t end() const { return end_; }
  /// Whether every stride is a multiple of the sample size.
  bool has_aligned_strides() const;
  /// Whether the address is, too.
  bool is_sample_aligned() const;
  /// Whether no two samples share a byte.
  bool is_distinct() const;
  /// Whether the samples fill `begin()` to `end()` without a gap.
  bool is_compact() const;
  /// For two planes on one device. It errs towards true for memory that interleaves unusually.
  bool overlaps(const Footprint& other) const;

 private:
  void place(const void* data, const Device& device, bool is_native);
  std::pair<std::int64_t, std::int64_t> within_period(std::int64_t period) const;

  std::array<Dimension, 6> dimensions_;
  int sample_bytes_ = 1;
  /// A handle names a buffer or a texture, where a pointer is a place in the only one.
  const void* buffer_ = nullptr;
  std::int64_t base_ = 0;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
};

}  // namespace texloom

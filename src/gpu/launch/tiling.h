#pragma once

// Lays threads over a target, for kernels that use `common/tiling.cl`.

#include "gpu/kernel_spec.h"

namespace texloom::gpu {

struct TileShape {
  /// The pixels that a thread takes, as `ITEMS`.
  int items = 1;
  /// The most threads along each axis while the next has room for the rest. Powers of two.
  int width = 256;
  int height = 256;
  /// Whether items follow each other along x even where there are rows for them.
  bool items_along_x = false;
};

/// The target size that holds every image's.
plan::Int3 largest_target(const plan::Pass& pass);

/// Sets the spec's threads and tiles to cover `size`. All large targets share one shape.
void cover(KernelSpec& spec, const Task& task, const plan::Int3& size, TileShape shape);

/// Whether one source texture holds several images with the same geometry, parameters and lists.
bool images_share_taps(const plan::Pass& pass);

/// Whether a lookup has channel planes that lie apart on both sides, and differ only in their
/// texels.
bool planes_share_taps(const Task& task);

/// Defines `SHARES_TAPS`. If either do, a tile serves up to `most` of them, as far as that leaves
/// each multiprocessor `workgroups_each` workgroups.
void share_taps(KernelSpec& spec, const Task& task, int most, int workgroups_each = 64);

/// A spec for `common/each_pixel.cl`.
KernelSpec each_pixel(const Task& task, const TileShape& shape, int most_images = 8);

}  // namespace texloom::gpu

#pragma once

// What the methods of a gather share.

#include "gpu/launch/tiling.h"

namespace texloom::gpu {

/// Defines what `common/borders.cl` and `gather/coordinates.cl` need.
void define_coordinates(KernelSpec& spec, const plan::Pass& pass);

/// Where rows of results cross those of the source, narrow tiles keep a warp on few cache lines.
TileShape gather_shape(const plan::Gather& gather, int items);

/// Lets `common/each_pixel.cl` ask early for the texels of the images that share a tile.
void prefetch_images(KernelSpec& spec, const Task& task);

/// Whether every axis of every source has room for the filter's taps, and floats can index it.
bool holds_taps(const plan::Pass& pass);

/// Defines what `common/byte_pairs.cl` needs besides `TAPS`. A spec for single pixels gets back
/// an alignment of four bytes where rows also end with a whole word.
void define_byte_pairs(KernelSpec& spec, const Task& task, int taps);

/// Whether the target is bytes, and no stored value leaves 0 to 255 unless a result of the taps
/// does.
bool keeps_byte_range(const plan::Pass& pass);

}  // namespace texloom::gpu

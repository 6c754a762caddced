#pragma once

// The planes of samples that a YUV or a sensor's frame is decoded from.

#include <array>
#include <optional>
#include <span>

#include "texloom/texture.h"

namespace texloom {

/// The samples of a plane: for a packed sensor, the bytes of its rows.
Extent plane_extent(const TextureDescription& description, int plane);
Type plane_type(const Format& format);
/// One plane as a texture of its own. Any other texture is its only plane.
TextureView plane_view(const TextureView& view, int plane);
/// One plane of YUV, or both planes of chroma in that order, as the channels of a texture.
TextureView planes_as_channels(const TextureView& view, std::span<const int> planes);
/// A part of the batch, of every plane.
TextureView some_images(const TextureView& view, std::int64_t first, std::int64_t count);

/// The bytes of a frame's first row, if it has no gaps.
std::int64_t dense_pitch(const TextureDescription& frame);
/// The planes of a frame in one block. `block` gives its start, its row pitch and its image stride;
/// chroma starts after `rows` rows.
std::array<Plane, 3> contiguous_planes(const Format& format, const Plane& block, std::int64_t rows);
/// Where a YUV frame starts, if its planes follow each other with no gaps.
std::optional<std::int64_t> dense_yuv_start(const TextureView& view);

/// Refuses a frame that cannot be.
void validate_frame(const TextureDescription& frame);

}  // namespace texloom

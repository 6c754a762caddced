#pragma once

// The values that the matrices choose among.

#include <array>

#include "support/matrix.h"

namespace texloom::test {

inline constexpr std::array computed_types = {Type::uint8,    Type::int8,   Type::uint16,
                                              Type::int16,    Type::int32,  Type::float16,
                                              Type::bfloat16, Type::float32};
inline constexpr std::array common_types = {Type::uint8, Type::uint16, Type::float16,
                                            Type::float32};
inline constexpr std::array borders = {Border::constant, Border::clamp, Border::repeat,
                                       Border::mirror, Border::mirror101};
inline constexpr std::array sampler_filters = {Filter::nearest, Filter::linear, Filter::cubic};
inline constexpr std::array resize_filters = {Filter::nearest, Filter::linear, Filter::cubic,
                                              Filter::lanczos3, Filter::area};
inline constexpr std::array lens_models = {
    "radtan",          "equidistant", "fov", "omni", "eucm", "double_sphere", "thin_prism_fisheye",
    "equirectangular", "cylindrical"};

/// `type`, in one row of four as `unorm` or `snorm` where it can be.
Format sometimes_normalised(Type type, Random& random);
/// A packed or planar layout with `rank` spatial axes, with or without `n`, and for one channel
/// with or without `c`.
Layout any_layout(int rank, bool planar, std::int64_t channels, Random& random);
/// Noise of an awkward size.
Input any_source(Row& row, const Format& format, std::int64_t channels, bool planar = false,
                 int rank = 2);
/// Zero, one number, or one for each channel, among the values of the source's format.
Numbers any_fill(const TextureDescription& source, Random& random);

/// A lens of the frame's size whose corners move by several pixels, inward or outward.
Calibration any_lens(const Extent& frame, Random& random, const std::string& model = "radtan");
/// The same on every call.
Camera barrel_camera(std::int64_t width, std::int64_t height);
/// A turn and a zoom about the middle, as a 2x3, 3x3 (with `perspective`) or 3x4 matrix.
Array any_warp(const Extent& extent, int rank, bool perspective, Random& random);

}  // namespace texloom::test

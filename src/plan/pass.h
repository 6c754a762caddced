#pragma once

// A pass is `load -> decode -> taps -> ops -> store`. This is all that a back end knows of the
// steps. A plan holds its structure, and `plan/sizing.h` adds what follows from the sizes of a run:
// the extents of its textures, its geometry and its tables.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/function.h"
#include "plan/stencil.h"
#include "texloom/description.h"
#include "texloom/options.h"

namespace texloom::plan {

struct Region {
  Int3 origin{0, 0, 0};
  Int3 size{1, 1, 1};

  bool operator==(const Region&) const = default;
};

/// What one image of a pass reads and writes.
struct Geometry {
  /// The part of the source that the taps see. They count from its origin, and borders apply at its
  /// edges.
  Region source;
  /// Where the taps' result lies in the target: target pixel `p` takes result `p - origin`. It
  /// overhangs the target after a crop. Target pixels outside it take `Pass::padding`.
  Region placement;
  /// The pixels written, from the target's origin.
  Int3 target{1, 1, 1};

  /// The part of the taps' result that lies inside the target.
  Region visible_results() const;
  bool operator==(const Geometry&) const = default;
};

/// Each result is the texel at the same position.
struct Point {};

/// The taps of one axis: result `d` is the sum over `k < count[d]` of
/// `weights[d * taps + k] * texel[first[d] + k]`. Weights past `count[d]` are 0, and weights sum to
/// 1. `first` never decreases, and `first[d] + count[d]` is within the source.
struct AxisTaps {
  int taps = 1;
  std::vector<std::int32_t> first;
  std::vector<std::int32_t> count;
  std::vector<double> weights;
};

struct Resampling {
  Filter filter = Filter::linear;
  bool antialias = false;
  Align align = Align::center;
  double cubic_a = -0.5;
  std::optional<Like> like;
  /// For x and y: whether the texels are chroma samples that lie on the first of their two pixels.
  std::array<bool, 2> is_cosited{};
  /// Above 0 if every spatial axis grows by this much, whatever its length.
  int factor = 0;
  /// For `area`: if set, a result is the mean of so many texels, or of those left at the edge.
  std::optional<Int3> block;
  /// For `linear` without antialias.
  std::optional<double> ignore;
};

/// Each axis is filtered on its own.
struct Separable {
  Resampling resampling;
  /// x, y and z, for each entry of `Pass::geometry`. With `Pass::any_size` it is empty, and a back
  /// end computes the taps or asks for `with_tables`.
  std::vector<std::array<AxisTaps, 3>> axes;
  /// Empty, or the parameters (x0, y0, x1, y1) of a box in `Geometry::source`, still to be rounded.
  /// The box is then what is resized, and where it reaches outside, the edge is repeated.
  std::vector<int> box;
  /// Each image's box in pixels, if the host knows it.
  std::vector<Region> boxes;
  /// Every axis has one tap, and texels pass through without arithmetic.
  bool nearest = false;
  /// Above 0 if result `d` is texel `d / factor` on every spatial axis.
  int factor = 0;
  /// The x axis goes first, with weights rounded to 22 bits, and the result of each axis is rounded
  /// half up and clamped to 0..255.
  bool rounds_each_axis = false;
};

/// Each result is filtered around coordinates that a function gives.
struct Gather {
  /// Gives one coordinate, in index units, for each spatial axis of the source, and then the i32
  /// index of the source image if `layered`. Its `position` is that of the result. Its inputs are
  /// the channels of `points` there, as i32 if that holds integers (saturated) and else as f32.
  /// A coordinate that is not finite, or an image out of range, gives `fill`.
  ir::Function coordinates;
  /// The operand that lists points. It has the extent of the result, with a batch of 1 or the
  /// target's.
  std::optional<int> points;
  /// Likewise, with one integer channel: the input that follows those of `points`.
  std::optional<int> layers;
  /// Gives two counts from parameters alone. A result is then the mean of so many samples along x
  /// and y, and the inputs of `coordinates` are a sample's distances from the result's centre.
  std::optional<ir::Function> samples;
  bool layered = false;
  /// Whether the coordinates are i32. The filter is then `nearest`.
  bool integer = false;
  /// `nearest`, `linear`, `cubic`, or `spline`, whose source holds its coefficients.
  Filter filter = Filter::linear;
  Border border = Border::constant;
  /// Whether x repeats, whatever `border` is. Its coordinates then lie within a texel of the
  /// source.
  bool wraps = false;
  /// About how many source columns and rows lie between two neighbours in a row of results, at
  /// most. It guides the choice of a method. Absent if a list gives the coordinates.
  std::optional<std::array<double, 2>> slope;
  /// With `ignore`: whether the nearest tap at a tie is the even one, and not the later.
  bool ties_to_even = false;
  /// Whether texture hardware may do the filtering.
  bool allows_hardware = false;
  /// Indices into `Pass::parameters`. `fill` has one for each channel of the taps.
  std::vector<int> fill;
  std::optional<int> cubic_a;
  std::optional<int> ignore;
};

/// The taps on each axis of a gather.
constexpr int taps_of(Filter filter) {
  return filter == Filter::nearest ? 1 : filter == Filter::linear ? 2 : 4;
}

/// As `Point`, for a YUV target. The ops give Y, U and V for each pixel, in steps of the format's
/// bits. A chroma sample is their mean over its block, or weighted 1 2 1 along an axis where it is
/// cosited.
struct Blocks {
  /// If the ops are `rgb_to_yuv` of three channels of the taps, those; for fast paths.
  std::optional<std::array<int, 3>> colours;
};

/// Each sample becomes the nearest of the target's type and byte order, from its exact value. It
/// has no ops. The pass `copies_bits`, and each channel is a channel plane.
struct Cast {};

using Taps = std::variant<Point, Separable, Gather, Stencil, Blocks, Cast>;

/// How a pass reads or writes a texture. A pixel is `channels` samples of `type`, which a load
/// turns into f32, and a store rounds half to even and saturates from f32, with 0 for NaN in an
/// integer. The channels of a YUV source are Y, U and V as stored, with chroma interpolated as its
/// format says. Those of a sensor are its counts, or the rounded RGB of its demosaic.
struct Access {
  TextureDescription texture;
  Type type = Type::uint8;
  int channels = 1;
};

inline constexpr std::size_t max_operands = 32;

/// What a pass reads besides its source: a list with an entry for each result, an image, or an
/// array of numbers. A run whose array lies on the host brings it as words in a slot instead.
struct Operand {
  /// As `Argument::name`. Empty for what the pipeline holds or makes.
  std::string argument;
  /// Of a list or an image.
  TextureDescription texture;
  std::optional<Array> held;
  /// Of an array: its slot, and the lengths of one row as a matrix.
  std::optional<int> slot;
  int entry_rank = 0;
  int entry_width = 1;
  /// Of an image: its `ir::Texel::image`. An axis of length 1 serves every position along it.
  std::optional<int> image;
  /// Of an image that `is_kept`: the pass whose target it is, or else it is the run's source.
  std::optional<std::size_t> pass;

  bool is_kept() const { return argument.empty() && !held; }
};

/// One output channel of `Pass::ops` as `input * scale + offset`.
struct AffineChannel {
  /// Below 0 for the constant `offset`.
  int input = 0;
  /// One value, or one for each channel plane.
  std::vector<double> scale{1};
  std::vector<double> offset{0};
};

/// What `explain()` says of the parts that a back end sees only as code.
struct Labels {
  std::vector<std::string> decode;
  std::vector<std::string> coordinates;
  std::string taps;
  std::vector<std::string> ops;
};

struct Pass {
  Access source;
  Access target;
  /// A texture of more than four channels is processed as this many planes of one channel each.
  std::int64_t channel_planes = 1;
  /// The pass copies texels and never computes with them. It keeps every bit by loading and storing
  /// them as uint8, uint16 or float32, whichever has their size; an 8-byte sample is two float32
  /// channels. Parameters then hold the f32 that such a load gives.
  bool copies_bits = false;
  /// Whether other runs bring other sizes. Its kernels should then serve them all.
  bool any_size = false;
  /// One entry for all images, or with `geometry_by_image` one for each image of the target.
  std::vector<Geometry> geometry;
  bool geometry_by_image = false;
  /// Whether each image has a source view of its own, a batch of 1. Otherwise image `n` of the
  /// target reads image `n` of the source, or its only one.
  bool separate_sources = false;
  /// Or the image that this i32 parameter names, or else image 0.
  std::optional<int> layer;
  /// For x, y and z: where this parameter is not 0, the target is stored in reverse.
  std::array<std::optional<int>, 3> mirror;
  std::vector<Operand> operands;

  /// From loaded channels to the channels of the taps; absent when they are the same, unless the
  /// source `is_decoded`. Its `position` is the texel's, counted from the origin of
  /// `Geometry::source`.
  std::optional<ir::Function> decode;
  /// Whether `decode` gives the image that the source's format stands for, and no more; for fast
  /// paths.
  bool decodes_format_only = false;
  /// A type that holds every value that the taps read. A blend needs the accuracy of this type.
  Type tap_type = Type::float32;
  Taps taps;
  /// The parameter that stands in for each channel of the taps outside `Geometry::placement`. Empty
  /// if no target pixel lies outside it.
  std::vector<int> padding;
  /// From the channels of the taps to stored channels. Its `position` is the target pixel's.
  ir::Function ops;
  /// `ops` again, if each of its channels is that simple; for fast paths. Empty when `copies_bits`
  /// has a constant channel.
  std::vector<AffineChannel> affine;
  std::vector<ir::Parameter> parameters;
  Labels labels;

  std::int64_t images() const { return target.texture.extent.batch; }
  int tap_channels() const {
    return decode ? static_cast<int>(decode->outputs.size()) : source.channels;
  }
  std::size_t geometry_index(std::int64_t image) const {
    return geometry.size() == 1 ? 0 : static_cast<std::size_t>(image);
  }
  const Geometry& geometry_of(std::int64_t image) const { return geometry[geometry_index(image)]; }
  /// Whether each result follows from the texel at its position alone.
  bool is_pointwise() const {
    return std::holds_alternative<Point>(taps) || std::holds_alternative<Cast>(taps);
  }
  /// Which operand is that `ir::Texel::image`.
  std::size_t operand_of(int image) const;
  bool mirrors() const { return mirror[0] || mirror[1] || mirror[2]; }
  /// Null without an operand.
  const TextureDescription* list(std::optional<int> operand) const {
    return operand ? &operands[static_cast<std::size_t>(*operand)].texture : nullptr;
  }
  /// Whether the taps are the source's own uint8 samples, and short integer weights will do.
  bool blends_bytes() const { return tap_type == Type::uint8 && !decode; }
  /// Whether `ops` hands every channel on unchanged.
  bool ops_are_identity() const;
};

}  // namespace texloom::plan

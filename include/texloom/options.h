#pragma once

// The options of each step. docs/semantics.md says what they compute.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "texloom/camera.h"
#include "texloom/format.h"

namespace texloom {

enum class Filter : std::uint8_t { nearest, linear, cubic, lanczos3, area, spline };
enum class Border : std::uint8_t { constant, clamp, repeat, mirror, mirror101 };
enum class Align : std::uint8_t { center, corners, origin };
enum class Units : std::uint8_t { index, texel, normalized, grid, grid_corners };
enum class Like : std::uint8_t { opencv, torch, pillow };
enum class Precision : std::uint8_t { exact, fast };
enum class Anchor : std::uint8_t { start, center, floor };
enum class Reduce : std::uint8_t { mean, minimum, maximum, mode };

class TextureView;

/// One number for all, or one for each channel or axis.
struct Numbers {
  std::vector<double> values;

  Numbers(double value) : values{value} {}
  Numbers(std::initializer_list<double> values) : values(values) {}
  Numbers(std::vector<double> values) : values(std::move(values)) {}

  /// Value `index`, or the only one.
  double operator[](std::size_t index) const { return values[values.size() == 1 ? 0 : index]; }
};

/// Stands for numbers that come with each run, under this name.
class Parameter {
 public:
  /// Refuses a name that is not letters, digits and underscores.
  explicit Parameter(std::string name);
  const std::string& name() const { return name_; }

 private:
  std::string name_;
};

/// A matrix, a coordinate map or an image, in row-major order. Copies share the values.
class Array {
 public:
  Array() : Array({0}, {}) {}
  Array(std::vector<std::int64_t> shape, std::vector<double> values);
  /// One number, with no axes.
  Array(double value) : Array({}, {value}) {}
  /// A matrix from its rows.
  Array(std::initializer_list<std::initializer_list<double>> rows);
  /// An array that comes with each run. Here it is empty.
  Array(const Parameter& parameter) : Array() { parameter_ = parameter.name(); }
  /// An image for `map`: a copy of a texture's values, as float32.
  Array(const TextureView& image);

  /// These values as an image, whose axes `layout` names.
  Array as_image(std::string_view layout, Order order = Order::unknown) const;

  const std::vector<std::int64_t>& shape() const { return shape_; }
  const std::vector<double>& values() const { return *values_; }
  /// The name of the `Parameter` that it was made from, or else empty.
  const std::string& parameter() const { return parameter_; }
  /// Empty unless it is an image.
  const std::string& layout() const { return layout_; }
  Order order() const { return order_; }

 private:
  std::vector<std::int64_t> shape_;
  std::shared_ptr<const std::vector<double>> values_;
  std::string parameter_;
  std::string layout_;
  Order order_ = Order::unknown;
};

/// True or false for all images, or an array with one number for each, of which 0 is false.
struct Flags {
  Array array;

  Flags(bool flag = false) : array(flag ? 1 : 0) {}
  Flags(Array array) : array(std::move(array)) {}
  Flags(const Parameter& parameter) : array(parameter) {}
};

/// The named numbers of a `map` expression.
using Parameters = std::map<std::string, double, std::less<>>;
/// Those that are a `Parameter` or an image, or have the shape (images) or (images, channels).
using Arrays = std::map<std::string, Array, std::less<>>;

/// For a YUV format. Each defaults to a YUV source's. Otherwise `matrix` is required, the range is
/// limited and the chroma is centred.
struct ConvertOptions {
  std::optional<Yuv::Matrix> matrix;
  std::optional<Yuv::Range> range;
  std::optional<Yuv::Chroma> chroma;
};

struct NormalizeOptions {
  Numbers mean = 0;
  Numbers std = 1;
  Numbers scale = 1;
};

struct CropOptions {
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// The left and top edges. An omitted one follows from `anchor`.
  std::optional<std::int64_t> x;
  std::optional<std::int64_t> y;
  /// Half the spare length is rounded with ties to even for `center`, and down for `floor`.
  Anchor anchor = Anchor::center;
  /// The depth to keep, by default all, and the front edge.
  std::optional<std::int64_t> depth;
  std::optional<std::int64_t> z;
};

struct PadOptions {
  /// The output's lengths. An omitted one is kept, or with `multiple` is the largest in the batch,
  /// rounded up to that.
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
  std::optional<std::int64_t> multiple;
  Border border = Border::constant;
  Numbers fill = 0;
  Anchor anchor = Anchor::start;
};

/// Which axes are reversed.
struct FlipOptions {
  Flags x;
  Flags y;
  Flags z;
};

struct LetterboxOptions {
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// By default 114, or 114 / 255 for the values of a normalised format.
  std::optional<Numbers> fill;
  Filter filter = Filter::linear;
  std::optional<bool> antialias;
  Align align = Align::center;
  std::optional<double> cubic_a;
  std::optional<Like> like;
  Anchor anchor = Anchor::center;
  bool premultiply = false;
};

struct UpsampleOptions {
  std::int64_t factor = 2;
  /// One for each spatial axis (x, y, z), in place of `factor`.
  std::optional<Numbers> factors;
};

struct DownsampleOptions {
  std::int64_t factor = 2;
  std::optional<Numbers> factors;
  Reduce reduce = Reduce::mean;
  std::optional<double> ignore;
};

struct ResizeOptions {
  /// The new lengths, of which an omitted one is kept; or `scale`, one number or (x, y, z); or
  /// `shorter`, the new length of the shorter side.
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
  std::optional<Numbers> scale;
  std::optional<std::int64_t> shorter;
  Filter filter = Filter::linear;
  /// Off unless set, or implied by `like`.
  std::optional<bool> antialias;
  Align align = Align::center;
  std::optional<double> cubic_a;
  std::optional<Like> like;
  /// The new length of the longer side; with `shorter`, the most that it may be.
  std::optional<std::int64_t> longer;
  /// Each new length is the nearest multiple of this.
  std::optional<std::int64_t> multiple;
  std::optional<double> ignore;
  /// Weights colours by alpha.
  bool premultiply = false;
};

struct WarpOptions {
  /// The output's lengths. An omitted one is the source's.
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
  Filter filter = Filter::linear;
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<double> cubic_a;
  std::optional<double> ignore;
  Precision precision = Precision::exact;
  std::optional<Like> like;
  /// Takes the mean of as many samples as the source has texels under a pixel.
  bool antialias = false;
  bool premultiply = false;
};

struct RemapOptions {
  Filter filter = Filter::linear;
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<double> cubic_a;
  std::optional<double> ignore;
  Precision precision = Precision::exact;
  Units units = Units::index;
  std::optional<Like> like;
  bool premultiply = false;
};

struct SampleOptions {
  Filter filter = Filter::linear;
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<double> cubic_a;
  std::optional<double> ignore;
  Precision precision = Precision::exact;
  Units units = Units::index;
  std::optional<Like> like;
  /// The image that each point reads: one index for all, or one for each point. Layers that change
  /// from run to run go in `CompileOptions` and `RunOptions` instead.
  std::optional<Array> layer;
  bool premultiply = false;
};

struct FetchOptions {
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<Array> layer;
};

/// Which texels of a window count: `"disk"`, or those where an array is not 0.
using WindowFootprint = std::variant<std::string, Array>;

struct MedianOptions {
  /// The window's length on every spatial axis, 3 by default; or its lengths by name, of which an
  /// omitted one is 1.
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
  Border border = Border::clamp;
  Numbers fill = 0;
  std::optional<double> ignore;
  std::optional<double> threshold;
  std::optional<WindowFootprint> footprint;
};
/// Of `minimum`, `maximum` and `percentile`.
using RankOptions = MedianOptions;

struct BlurOptions {
  /// One number, or `{{x, y, z}}`, or such a row for each image. Without it, the window's mean.
  std::optional<Array> sigma;
  /// As in `MedianOptions`. With `sigma` they cut the Gaussian, and are odd.
  std::optional<std::int64_t> size;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  std::optional<std::int64_t> depth;
  Border border = Border::clamp;
  Numbers fill = 0;
  std::optional<double> ignore;
  bool premultiply = false;
};

struct CorrelateOptions {
  Border border = Border::clamp;
  Numbers fill = 0;
};

struct UndistortOptions {
  /// The camera of the output, of any model; or `alpha`, from 0 (valid pixels only) to 1 (every
  /// pixel).
  std::optional<Camera> target;
  std::optional<double> alpha;
  Filter filter = Filter::linear;
  Border border = Border::constant;
  Numbers fill = 0;
  std::optional<double> cubic_a;
  std::optional<double> ignore;
  Precision precision = Precision::exact;
  /// Turns the view: 3x3, or one such for each image.
  std::optional<Array> rotation;
  bool premultiply = false;
};

}  // namespace texloom

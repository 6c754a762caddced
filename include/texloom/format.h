#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace texloom {

/// The type of one sample. Those after `float32` can be moved and converted, but not computed with.
enum class Type : std::uint8_t {
  uint8,
  int8,
  uint16,
  int16,
  int32,
  float16,
  bfloat16,
  float32,
  uint32,
  int64,
  uint64,
  float64,
  boolean,
};

/// How stored integers become values.
enum class Encoding : std::uint8_t {
  plain,  ///< The number itself.
  unorm,  ///< 0 to 1.
  snorm,  ///< -1 to 1.
  srgb,   ///< `unorm`, with colour decoded to linear light.
};

/// What the channels mean. `gray` is the `r` of format names.
enum class Order : std::uint8_t { unknown, gray, rg, rgb, bgr, rgba, bgra };

/// How a YUV frame stands for RGB.
struct Yuv {
  enum class Packing : std::uint8_t {
    nv12,
    nv21,
    i420,
    p010,
    yuyv,
    uyvy,
    yuv422p,
    yuv444p,
    yuv420p10le,
    yuv422p10le,
    yuv444p10le,
    yuv420p12le,
    yuv422p12le,
    yuv444p12le
  };
  enum class Matrix : std::uint8_t { bt601, bt709, bt2020 };
  enum class Range : std::uint8_t { limited, full };
  enum class Chroma : std::uint8_t { nearest, center, left, topleft };

  Packing packing;
  Matrix matrix;
  Range range = Range::limited;
  Chroma chroma = Chroma::nearest;

  /// From names such as `("nv12", "bt709")`, or ffmpeg's. Without a range, it is full for a `yuvj`
  /// name and else limited.
  static Yuv parse(std::string_view packing, std::string_view matrix, std::string_view range = {},
                   std::string_view chroma = "nearest");
  /// Whether `name` is one of the YUV packings.
  static bool is_packing(std::string_view name);

  /// Whether two columns share a column of chroma, and two rows a row.
  bool halves_columns() const;
  bool halves_rows() const;

  bool operator==(const Yuv&) const = default;
};

/// How a sensor's raw frame decodes to RGB or grey.
struct Sensor {
  /// The colours of the top-left 2x2 pixels, in reading order.
  enum class Pattern : std::uint8_t { gray, rggb, grbg, gbrg, bggr };
  enum class Packing : std::uint8_t { none, mipi10, mipi12, genicam10p, genicam12p };
  enum class Demosaic : std::uint8_t { bilinear, malvar };

  Pattern pattern = Pattern::gray;
  Packing packing = Packing::none;
  Demosaic demosaic = Demosaic::bilinear;

  /// 10 or 12, or 0 without a packing.
  int packed_bits() const;

  bool operator==(const Sensor&) const = default;
};

/// What a texel's bytes mean.
struct Format {
  Type type = Type::uint8;
  Encoding encoding = Encoding::plain;
  Order order = Order::unknown;
  /// At most one is set. The other members then describe the image that the frame decodes to.
  std::optional<Yuv> yuv;
  std::optional<Sensor> sensor;
  /// Only `convert` reads and writes such samples. Their names end in `be`, as `"uint16be"` does.
  bool big_endian = false;

  Format() = default;
  Format(Type type, Encoding encoding = Encoding::plain, Order order = Order::unknown)
      : type(type), encoding(encoding), order(order) {}
  Format(const Yuv& yuv);
  /// From a format name (`"bgr8"`, `"rgba8unorm-srgb"`, `"rggb16"`), ffmpeg's name for one, or a
  /// type name (`"uint8"`).
  Format(std::string_view name);
  Format(const char* name) : Format(std::string_view(name)) {}
  Format(const std::string& name) : Format(std::string_view(name)) {}

  /// A Bayer format or `"r16"`, with a packing such as `"mipi10"` and a demosaic such as
  /// `"malvar"`. Either may be empty.
  static Format of_sensor(std::string_view name, std::string_view packing,
                          std::string_view demosaic = {});

  /// Whether the texels are worked out from other samples: those of YUV, or a sensor's.
  bool is_decoded() const { return yuv || sensor; }
  /// The format name, or the type name when the order is unknown.
  std::string name() const;

  bool operator==(const Format&) const = default;
};

std::string_view name_of(Type type);
int size_of(Type type);
/// The number of channels that an order has; 0 for `Order::unknown`.
int channels_of(Order order);

}  // namespace texloom

#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace texloom {

/// What a calibration states. Positions are in index units: the first pixel's centre is (0, 0).
struct Calibration {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  /// A list that is short for the model reads as padded with zeros.
  std::vector<double> coefficients;
  /// `radtan`, `equidistant`, `fov`, `omni`, `eucm`, `double_sphere`, `thin_prism_fisheye`,
  /// `equirectangular` or `cylindrical`, or ROS's name for one.
  std::string model = "radtan";
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  /// The camera matrix's entry between `fx` and `cx`, in pixels.
  double skew = 0;
  /// ROS's R, 3x3, and P, 3x4, row by row.
  std::optional<std::array<double, 9>> rectification;
  std::optional<std::array<double, 12>> projection;

  bool operator==(const Calibration&) const = default;
};

struct CameraLoadOptions {
  /// Which camera of a file with several: its name, or its index as digits.
  std::optional<std::string> name;
  /// The lens model, for a file that does not state it.
  std::optional<std::string> model;
};

struct ImageSize {
  std::int64_t width = 0;
  std::int64_t height = 0;
};

struct Rectangle {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// The fields of ROS's sensor_msgs/CameraInfo.
struct CameraInfo {
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::string distortion_model;
  std::vector<double> d, k, r, p;
  std::int64_t binning_x = 0;
  std::int64_t binning_y = 0;
  Rectangle roi;
};

/// `(x, y)` in index units.
using Pixel = std::array<double, 2>;
/// `(x, y, z)` in the camera's own frame: x right, y down, z forward.
using Ray = std::array<double, 3>;

/// One entry for each point given. Where `valid` is 0, the value is NaN.
template <class Point>
struct Mapped {
  std::vector<Point> values;
  std::vector<std::uint8_t> valid;
};

/// Angles in degrees between the frame's outer edges, measured through the principal point. Where
/// the lens's valid field ends inside the frame, they end there too.
struct FieldOfView {
  double horizontal = 0;
  double vertical = 0;
  double diagonal = 0;
};

/// Where a lens model stops being one-to-one.
struct ValidField {
  /// Degrees from the optical axis.
  double angle = 0;
  /// Pixels from the principal point, along x. It is infinite if the field fills the image plane.
  double radius = 0;
};

struct TargetOptions;

/// A validated calibration.
class Camera {
 public:
  explicit Camera(Calibration calibration);

  /// Reads the calibration file of OpenCV, ROS, Kalibr, COLMAP and others, whatever its extension.
  /// A file that cannot be read, or holds no possible calibration, raises `Error`. One that needs
  /// an option raises `Refusal`.
  static Camera load(const std::filesystem::path& path, const CameraLoadOptions& options = {});
  /// Writes ROS's camera_info YAML where that can hold the model, and Kalibr's YAML otherwise.
  /// Numbers keep every bit. The file is replaced whole or not at all.
  void save(const std::filesystem::path& path) const;

  /// The camera of the published frames, after the message's region of interest and binning.
  static Camera from_ros(const CameraInfo& message);
  /// The same for the message of ROS 1 or ROS 2.
  template <class Message>
  static Camera from_ros(const Message& m) {
    const auto read = [&m](const auto&... lists) {
      return from_ros(CameraInfo{m.width,
                                 m.height,
                                 m.distortion_model,
                                 std::vector<double>(lists.begin(), lists.end())...,
                                 m.binning_x,
                                 m.binning_y,
                                 {m.roi.x_offset, m.roi.y_offset, m.roi.width, m.roi.height}});
    };
    if constexpr (requires { m.K; }) {
      return read(m.D, m.K, m.R, m.P);
    } else {
      return read(m.d, m.k, m.r, m.p);
    }
  }

  /// The form kept in pipelines and pickles: an object with the fields of `Calibration`.
  static Camera from_json(std::string_view text);
  std::string to_json() const;

  /// As it was given, but with the model under its own name.
  const Calibration& calibration() const { return calibration_; }
  /// The camera of a scaled copy of the frame.
  Camera scaled(const ImageSize& size) const;
  /// The camera of a part of the frame.
  Camera cropped(const Rectangle& part) const;
  /// The camera of the undistorted image.
  Camera undistorted(const TargetOptions& options) const;
  Camera undistorted() const;

  /// Rays of any length to pixels of the raw frame. The rectification plays no part.
  Mapped<Pixel> project(std::span<const Ray> rays) const;
  /// Pixels of the raw frame to unit rays. The rectification plays no part.
  Mapped<Ray> unproject(std::span<const Pixel> pixels) const;
  /// Pixels of the raw frame to pixels of the image that the `undistort` step makes.
  Mapped<Pixel> undistort_points(std::span<const Pixel> pixels, const TargetOptions& options) const;
  Mapped<Pixel> undistort_points(std::span<const Pixel> pixels) const;

  /// Nothing if the calibration has no size.
  std::optional<FieldOfView> field_of_view() const;
  ValidField valid_field() const;

  /// As the Python call that makes it.
  std::string to_string() const;

  /// Trailing zero coefficients, an identity rectification and a projection that repeats the camera
  /// matrix make no difference.
  bool operator==(const Camera& other) const;

 private:
  Calibration calibration_;
};

/// Chooses the camera of an undistorted image; give at most one. With neither, it is the
/// left 3x3 of the calibration's `projection`, or else its own camera matrix.
struct TargetOptions {
  /// A camera of any model.
  std::optional<Camera> target;
  /// From 0, which shows only pixels of the frame, to 1, which shows all of them.
  std::optional<double> alpha;
};

struct StereoPair {
  Camera left;
  Camera right;
};

/// Gives two cameras the `rectification` and `projection` under which a scene point lies on the
/// same row in both (or column, for a vertical rig), with no disparity at infinity. A point `p` in
/// the left camera's frame is `rotation * p + translation` in the right one's, as in OpenCV.
StereoPair stereo_rectify(const Camera& left, const Camera& right,
                          const std::array<double, 9>& rotation,
                          const std::array<double, 3>& translation);
/// The same with the focal length that shows, in both, only pixels of the frame (`alpha` 0) or all
/// of them (1).
StereoPair stereo_rectify(const Camera& left, const Camera& right,
                          const std::array<double, 9>& rotation,
                          const std::array<double, 3>& translation, double alpha);

}  // namespace texloom

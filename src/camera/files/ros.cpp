// ROS's camera_info: its region of interest and binning, and the message itself.

#include <nlohmann/json.hpp>

#include "camera/fault.h"
#include "camera/files/families.h"
#include "camera/files/load.h"
#include "texloom/error.h"

namespace texloom::camera {
namespace {

std::int64_t pixels_or_zero(const Node* map, std::string_view key) {
  const Node* member = map != nullptr ? map->find(key) : nullptr;
  return member != nullptr ? member->pixels() : 0;
}

}  // namespace

void apply_ros_window(Statement& statement, const Node& map) {
  // As a list, `roi` is what OpenCV reports about the undistorted image.
  const Node* roi = map.find("roi");
  if (roi != nullptr && roi->find({"x_offset", "y_offset"}) == nullptr) roi = nullptr;
  WindowAxis x{pixels_or_zero(roi, "x_offset"), pixels_or_zero(roi, "width"),
               std::max<std::int64_t>(1, pixels_or_zero(&map, "binning_x"))};
  WindowAxis y{pixels_or_zero(roi, "y_offset"), pixels_or_zero(roi, "height"),
               std::max<std::int64_t>(1, pixels_or_zero(&map, "binning_y"))};
  Calibration& c = statement.calibration;
  if (x.offset + y.offset + x.length + y.length == 0) {
    if (x.binning == 1 && y.binning == 1) return;
    x.length = c.width.value_or(0);
    y.length = c.height.value_or(0);
  } else if (x.length == 0 || y.length == 0) {
    reject("roi must have a width and a height, or be all zeros, got {}x{} at ({}, {})", x.length,
           y.length, x.offset, y.offset);
  } else if (c.width && c.height) {
    if (x.offset + x.length > *c.width || y.offset + y.length > *c.height) {
      reject("roi must lie within the {}x{} image, got {}x{} at ({}, {})", *c.width, *c.height,
             x.length, y.length, x.offset, y.offset);
    }
    statement.is_cropped |= x.length < *c.width || y.length < *c.height;
  } else {
    statement.is_cropped = true;
  }
  if (x.length > 0 && (x.binning > x.length || y.binning > y.length)) {
    reject("a binning of {}x{} leaves nothing of {}x{}", x.binning, y.binning, x.length, y.length);
  }
  move_to_window(c, x, y);
}

}  // namespace texloom::camera

// A message is read as its `rostopic echo` is.
texloom::Camera texloom::Camera::from_ros(const CameraInfo& message) {
  const auto& [x, y, width, height] = message.roi;
  const nlohmann::json echo = {
      {"width", message.width},
      {"height", message.height},
      {"distortion_model", message.distortion_model},
      {"D", message.d},
      {"K", message.k},
      {"R", message.r},
      {"P", message.p},
      {"binning_x", message.binning_x},
      {"binning_y", message.binning_y},
      {"roi", {{"x_offset", x}, {"y_offset", y}, {"width", width}, {"height", height}}}};
  try {
    return camera::load_bytes(
        "camera", echo.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace), {});
  } catch (const Error& error) {
    throw std::invalid_argument(error.what());
  }
}

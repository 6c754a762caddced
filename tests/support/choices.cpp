#include "support/choices.h"

#include "reference/numbers.h"

namespace texloom::test {
namespace {

std::vector<double> any_coefficients(const std::string& model, Random& random) {
  const auto within = [&random](double size) { return random.real(-size, size); };
  if (model == "equidistant") return {within(0.1), within(0.02), within(0.005), within(0.001)};
  if (model == "thin_prism_fisheye") {
    return {within(0.1),   within(0.02),  within(0.004), within(0.004),
            within(0.005), within(0.001), within(0.003), within(0.003)};
  }
  if (model == "equirectangular" || model == "cylindrical") return {};
  if (model == "fov") return {random.real(0.3, 1.2)};
  if (model == "eucm") return {random.real(0.2, 0.8), random.real(0.8, 1.3)};
  if (model == "double_sphere") return {within(0.3), random.real(0.3, 0.7)};
  std::vector<double> k = {within(0.3),   within(0.08),  within(0.004), within(0.004),
                           within(0.02),  within(0.2),   within(0.05),  within(0.01),
                           within(0.003), within(0.001), within(0.003), within(0.001),
                           within(0.02),  within(0.02)};
  if (model == "omni") return {random.real(0.2, 1.6), k[0], k[1], k[2], k[3]};
  k.resize(random.any({4, 4, 5, 5, 8, 12, 14}));
  return k;
}

}  // namespace

Format sometimes_normalised(Type type, Random& random) {
  if (!random.one_in(4) || reference::is_float(type) || size_of(type) > 2) return type;
  return {type, reference::lowest(type) < 0 ? Encoding::snorm : Encoding::unorm};
}

Layout any_layout(int rank, bool planar, std::int64_t channels, Random& random) {
  std::string axes(std::string_view("dhw").substr(3 - rank));
  if (channels != 1 || random.one_in(2)) axes = planar ? "c" + axes : axes + "c";
  return random.one_in(3) ? axes : "n" + axes;
}

Input any_source(Row& row, const Format& format, std::int64_t channels, bool planar, int rank) {
  if (format.order != Order::unknown) channels = channels_of(format.order);
  Extent extent = row.extent(channels);
  if (rank == 3) extent.height = std::min<std::int64_t>(extent.height, 9);
  if (format.is_decoded()) {
    const bool is_one_array = TextureDescription{format, "hwc", extent}.arrays().size() == 1;
    if (format.yuv && is_one_array) extent.width += extent.width % 2;
    if (format.sensor)
      extent.width = std::max<std::int64_t>(extent.width, 2),
      extent.height = std::max<std::int64_t>(extent.height, 2);
    if (format.sensor && format.sensor->packed_bits() > 0) extent.width += -extent.width & 3;
    return {describe(format, row.any({"hwc", "nhwc"}), extent)};
  }
  return {describe(format, any_layout(rank, planar, channels, row), extent)};
}

Numbers any_fill(const TextureDescription& source, Random& random) {
  if (random.one_in(3)) return 0;
  std::vector<double> values(random.one_in(2) ? 1 : source.extent.channels);
  for (double& value : values) {
    value = static_cast<double>(random.integer(0, 127));
    if (source.format.encoding != Encoding::plain) value /= 128;
  }
  return values;
}

Calibration any_lens(const Extent& frame, Random& random, const std::string& model) {
  const auto width = static_cast<double>(frame.width);
  const auto height = static_cast<double>(frame.height);
  const double focal = std::max(width, height) * random.real(0.45, 1.0);
  return {.fx = focal,
          .fy = focal * random.real(0.95, 1.05),
          .cx = (width - 1) * random.real(0.45, 0.55),
          .cy = (height - 1) * random.real(0.45, 0.55),
          .coefficients = any_coefficients(model, random),
          .model = model,
          .width = frame.width,
          .height = frame.height};
}

Camera barrel_camera(std::int64_t width, std::int64_t height) {
  const double focal = 0.625 * static_cast<double>(std::max(width, height));
  return Camera({.fx = focal,
                 .fy = focal,
                 .cx = (static_cast<double>(width) - 1) / 2,
                 .cy = (static_cast<double>(height) - 1) / 2,
                 .coefficients = {-0.28, 0.07, 0.0002, 0.00002},
                 .width = width,
                 .height = height});
}

Array any_warp(const Extent& extent, int rank, bool perspective, Random& random) {
  const std::array middle = {extent.width / 2.0, extent.height / 2.0, extent.depth / 2.0};
  const double zoom = random.any({0.4, 1.0, 1.0, 1.3, 3.0});
  const double shear = random.any({0.02, 0.2, 1.0});
  std::vector<double> values;
  for (int row = 0; row < rank; ++row) {
    double shift = middle[row] + random.real(-2, 2);
    for (int column = 0; column < rank; ++column) {
      values.push_back(zoom * ((row == column) + random.real(-shear, shear)));
      shift -= values.back() * middle[column];
    }
    values.push_back(shift);
  }
  if (!perspective) return {{rank, rank + 1}, values};
  values.insert(values.end(),
                {random.real(-0.1, 0.1) / middle[0], random.real(-0.1, 0.1) / middle[1], 1});
  return {{3, 3}, values};
}

}  // namespace texloom::test

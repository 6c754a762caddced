#include "texloom/camera.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "points.h"

namespace texloom::python {
namespace {

template <class Point, std::size_t columns, class Map>
nb::tuple map_rows(const Rows<columns>& rows, const Map& map) {
  Mapped<Point> mapped;
  mapped.values.reserve(rows.shape(0));
  for_each_part<columns>(rows, [&](const auto& part) {
    const Mapped<Point> more = map(part);
    extend(mapped.values, more.values);
    extend(mapped.valid, more.valid);
  });
  return nb::make_tuple(to_numpy(std::move(mapped.values)),
                        nb::bytearray(mapped.valid.data(), mapped.valid.size()));
}

void bind_calibration(nb::module_& module) {
  nb::class_<Calibration>(module, "Calibration")
      .def(nb::init<>())
      .def_rw("fx", &Calibration::fx)
      .def_rw("fy", &Calibration::fy)
      .def_rw("cx", &Calibration::cx)
      .def_rw("cy", &Calibration::cy)
      .def_rw("coefficients", &Calibration::coefficients)
      .def_rw("model", &Calibration::model)
      .def_rw("width", &Calibration::width, nb::arg().none())
      .def_rw("height", &Calibration::height, nb::arg().none())
      .def_rw("skew", &Calibration::skew)
      .def_rw("rectification", &Calibration::rectification, nb::arg().none())
      .def_rw("projection", &Calibration::projection, nb::arg().none());
}

}  // namespace

void bind_camera(nb::module_& module) {
  bind_calibration(module);
  const auto optional = nb::arg().none();
  nb::class_<Camera>(module, "Lens")
      .def(nb::init<Calibration>())
      .def_prop_ro("calibration", &Camera::calibration)
      .def_static(
          "load",
          [](const nb::bytes& path, const Text& name, const Text& model) {
            return Camera::load(to_path(path), {.name = name, .model = model});
          },
          nb::arg(), optional, optional)
      .def("save", [](const Camera& self, const nb::bytes& path) { self.save(to_path(path)); })
      .def_static("from_json", &Camera::from_json)
      .def("to_json", &Camera::to_json)
      .def("to_string", &Camera::to_string)
      .def("equals", [](const Camera& self, const Camera& other) { return self == other; })
      .def("scaled",
           [](const Camera& self, std::int64_t width, std::int64_t height) {
             return self.scaled({width, height});
           })
      .def("cropped",
           [](const Camera& self, const std::array<std::int64_t, 4>& part) {
             return self.cropped({part[0], part[1], part[2], part[3]});
           })
      .def_static(
          "from_ros",
          [](const std::string& model, const std::array<std::vector<double>, 4>& lists,
             const std::array<std::int64_t, 8>& pixels) {
            const auto [width, height, binning_x, binning_y, x, y, across, down] = pixels;
            const auto& [d, k, r, p] = lists;
            return Camera::from_ros(CameraInfo{
                width, height, model, d, k, r, p, binning_x, binning_y, {x, y, across, down}});
          })
      .def(
          "undistorted",
          [](const Camera& self, const std::optional<Camera>& target, std::optional<double> alpha) {
            return self.undistorted({target, alpha});
          },
          optional, optional)
      .def("project",
           [](const Camera& self, const Rows<3>& rays) {
             return map_rows<Pixel, 3>(rays, [&](auto part) { return self.project(part); });
           })
      .def("unproject",
           [](const Camera& self, const Rows<2>& pixels) {
             return map_rows<Ray, 2>(pixels, [&](auto part) { return self.unproject(part); });
           })
      .def(
          "undistort_points",
          [](const Camera& self, const Rows<2>& pixels, const std::optional<Camera>& target,
             std::optional<double> alpha) {
            return map_rows<Pixel, 2>(pixels, [&](auto part) {
              return self.undistort_points(part, {target, alpha});
            });
          },
          nb::arg(), optional, optional);
  module.def(
      "stereo_rectify",
      [](const Camera& left, const Camera& right, const std::array<double, 9>& rotation,
         const std::array<double, 3>& translation, std::optional<double> alpha) {
        const StereoPair pair = alpha ? stereo_rectify(left, right, rotation, translation, *alpha)
                                      : stereo_rectify(left, right, rotation, translation);
        return std::pair(pair.left, pair.right);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional);
}

}  // namespace texloom::python

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "points.h"
#include "runner.h"

namespace texloom::python {
namespace {

nb::object run_program(Runner& runner, nb::handle source, nb::handle points, nb::handle layer,
                       nb::handle boxes, nb::handle out, nb::handle device, nb::handle stream,
                       nb::handle parameters) {
  const Device& own = runner.program().device();
  if (!device.is_none() && open_device(device) != own) {
    refuse("device", "the Program is compiled for {}, got {}", own.name(),
           open_device(device).name());
  }
  Call call = runner.make_call({source, points, layer, boxes, parameters, out});
  return runner.run(call, stream);
}

Runner bind_values(const Runner& runner, nb::handle source, nb::handle points, nb::handle layer,
                   nb::handle boxes, nb::handle parameters) {
  Call call = runner.make_call({source, points, layer, boxes, parameters});
  return runner.bind(call);
}

std::vector<std::optional<Camera>> cameras(const Runner& runner) {
  const Program& program = runner.program();
  std::vector<std::optional<Camera>> all = {program.camera(0)};
  for (std::int64_t image = 1; image < program.output_description().extent.batch; ++image) {
    all.push_back(program.camera(image));
  }
  return all;
}

nb::ndarray<nb::numpy, bool> valid_mask(const Runner& runner, std::int64_t image) {
  auto* mask = new Texture(without_gil([&] { return runner.program().valid_mask(image); }));
  const Extent& extent = mask->description().extent;
  return {static_cast<bool*>(mask->data()),
          {static_cast<std::size_t>(extent.height), static_cast<std::size_t>(extent.width)},
          owner_of(mask)};
}

using Indices = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// `images` has one entry for all rows, or one for each.
template <std::size_t columns, auto carry>
nb::object carried(const Runner& runner, const Rows<columns>& rows, const Indices& images,
                   bool undistorted, const std::optional<std::array<double, 4>>& box) {
  ToSourceOptions options{images.size() == 1 ? images(0) : 0,
                          undistorted ? Frame::undistorted : Frame::source, box};
  std::vector<std::array<double, columns>> results;
  results.reserve(rows.shape(0));
  for_each_part<columns>(rows, [&](const auto& part) {
    if (images.size() > 1) options.images = {images.data() + results.size(), part.size()};
    extend(results, (runner.program().*carry)(part, options));
  });
  return to_numpy(std::move(results));
}

nb::tuple export_kernels(const Runner& runner, std::string language, std::string form,
                         std::string name) {
  const ExportOptions options{std::move(language), std::move(form), std::move(name)};
  const Export kernels = without_gil([&] { return runner.program().export_kernels(options); });
  return nb::make_tuple(kernels.source, kernels.manifest);
}

}  // namespace

void bind_program(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Runner>(module, "Runner")
      .def("run", run_program, any, any, any, any, any, any, any, any, Guarded())
      .def("explain",
           [](const Runner& self) { return without_gil([&] { return self.program().explain(); }); })
      .def("export", export_kernels)
      .def("cameras", cameras)
      .def("valid_mask", valid_mask)
      .def("to_source_points", carried<2, &Program::to_source_points>, any, any, any, any)
      .def("to_source_boxes", carried<4, &Program::to_source_boxes>, any, any, any, any)
      .def("from_source_points", carried<2, &Program::from_source_points>, any, any, any, any)
      .def("from_source_boxes", carried<4, &Program::from_source_boxes>, any, any, any, any)
      .def("bind", bind_values, any, any, any, any, any, Guarded())
      .def_prop_ro("device", [](const Runner& self) { return self.program().device().name(); })
      .def_prop_ro("source_format",
                   [](const Runner& self) { return self.signature().frames[0].format.name(); })
      .def_prop_ro("shape", [](const Runner& self) { return to_tuple(self.shape()); })
      .def_prop_ro("output", [](const Runner& self) -> TextureDescription {
        return self.program().output_description();
      });
}

}  // namespace texloom::python

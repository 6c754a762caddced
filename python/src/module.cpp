#include "module.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "command_line.h"
#include "texloom/device.h"
#include "texloom/error.h"
#include "texloom/version.h"

namespace texloom::python {
namespace {

nb::dict devices() {
  nb::dict hardware;
  for (const Device& device : without_gil(Device::all)) {
    hardware[device.name().c_str()] = device.hardware();
  }
  return hardware;
}

int run_command_line(const std::vector<nb::bytes>& given) {
  std::vector<std::string> arguments;
  arguments.reserve(given.size());
  for (const nb::bytes& argument : given) arguments.push_back(to_path(argument));
  return without_gil([&] { return cli::run_command_line(arguments); });
}

/// A message may quote a path or a file whose bytes are not UTF-8.
void raise_as(PyObject* type, const std::exception& error) {
  const std::string_view message = error.what();
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(type, text.ptr());
}

void translate_errors(const std::exception_ptr& thrown, void* error_type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    raise_as(static_cast<PyObject*>(error_type), error);
  } catch (const std::invalid_argument& error) {
    raise_as(PyExc_ValueError, error);
  }
}

}  // namespace

void refuse_type(std::string_view subject, std::string_view expected, nb::handle value) {
  throw nb::type_error(
      fmt::format("[{}] {}, got {}", subject, expected, nb::inst_name(value).c_str()).c_str());
}

NB_MODULE(_core, module) {
  // Cached Programs and framework adapters live as long as the process.
  nb::set_leak_warnings(false);
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  nb::register_exception_translator(translate_errors, error.ptr());
  ExitGuard::install();
  module.attr("version") = version;
  module.def("devices", devices);
  module.def("set_threads", set_threads, nb::call_guard<ReleasedGil>());
  module.def("threads", threads);
  module.def("add_nvrtc_folder",
             [](const nb::bytes& folder) { add_nvrtc_folder(to_path(folder)); });
  module.def("run_command_line", run_command_line);
  bind_arrays(module);
  bind_handles(module);
  bind_camera(module);
  bind_program(module);
  bind_pipeline(module);
}

}  // namespace texloom::python

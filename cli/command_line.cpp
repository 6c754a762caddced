#include "command_line.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "commands.h"
#include "messages.h"
#include "system.h"
#include "texloom/check.h"
#include "values.h"

namespace texloom::cli {
namespace {

void check_stream_call(const Request& request) {
  const bool names_files =
      request.output.value_or("-") != "-" ||
      !(request.inputs.empty() || request.inputs == std::vector<std::string>{"-"});
  if (names_files) {
    wrong_call("--raw reads standard input and writes standard output; use < and >, not -i and -o");
  }
}

void check_files_call(const Request& request) {
  if (request.inputs.empty()) wrong_call("[run] give an input with -i, or --raw for a stream");
  if (request.output.value_or("").empty()) wrong_call("[run] give an output with -o");
  if (request.overwrite && request.skip_existing) {
    wrong_call("[run] give --overwrite or --skip-existing, not both");
  }
}

int run(const Request& request) {
  (request.source.raw ? check_stream_call : check_files_call)(request);
  set_threads(request.threads);
  const Job job(request);
  return request.source.raw ? run_stream(job) : run_files(request, job);
}

std::string describe_camera(const Camera& camera) {
  const Calibration& stated = camera.calibration();
  std::string text;
  const auto add = [&](std::string_view name, const std::string& value) {
    text += fmt::format("{:<15}{}\n", name, value);
  };
  add("model", stated.model);
  add("size", stated.width ? fmt::format("{}x{}", *stated.width, *stated.height) : "not stated");
  add("focal length", fmt::format("fx {:.8g}, fy {:.8g}", stated.fx, stated.fy));
  add("centre", fmt::format("cx {:.8g}, cy {:.8g}", stated.cx, stated.cy));
  if (stated.skew != 0) add("skew", fmt::format("{:.8g}", stated.skew));
  const auto list = [](const auto& values) {
    return values.empty() ? "none" : fmt::format("{:.8g}", fmt::join(values, " "));
  };
  add("coefficients", list(stated.coefficients));
  if (stated.rectification) add("rectification", list(*stated.rectification));
  if (stated.projection) add("projection", list(*stated.projection));
  const auto view = camera.field_of_view();
  add("field of view", view ? fmt::format("{:.1f} x {:.1f} degrees, {:.1f} diagonally",
                                          view->horizontal, view->vertical, view->diagonal)
                            : "unknown without a size");
  const ValidField valid = camera.valid_field();
  add("valid radius",
      fmt::format(
          "{}, {:.1f} degrees from the axis",
          std::isfinite(valid.radius) ? fmt::format("{:.1f} px", valid.radius) : "unlimited",
          valid.angle));
  return text;
}

std::string list_devices() {
  std::string text;
  const Device best = Device::open("auto");
  for (const std::string& name : device_names()) {
    if (const std::string why = why_unusable(name); !why.empty()) {
      text += fmt::format("{:<10}{}: {}\n", "unusable", name, why.substr(0, why.find('\n')));
      continue;
    }
    const Device device = Device::open(name);
    text += fmt::format("{:<10}{}{}\n", device.name(), device.hardware(),
                        device == best ? "  (auto)" : "");
  }
  return text;
}

/// What a command other than `run` and `export` prints.
std::string answer(const Request& request) {
  switch (request.command) {
    case Command::explain:
      return Job(request).program_for(request).explain();
    case Command::camera: {
      const Camera camera = load_camera(request.camera);
      return request.json ? camera.to_json() : describe_camera(camera);
    }
    case Command::devices:
      return list_devices();
    default:
      return request.help;
  }
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments) {
  prepare_streams();
  try {
    const Request request = parse_arguments(arguments);
    if (request.command == Command::run) return run(request);
    if (request.command == Command::export_source) return export_kernels(request);
    if (request.command == Command::check) return check_devices(request);
    const std::string text = answer(request);
    print(text.ends_with('\n') ? text : text + '\n');
    return 0;
  } catch (const std::invalid_argument& error) {
    report(explanation(error));
    return status_wrong_call;
  } catch (const std::exception& error) {
    report(explanation(error));
    return status_failed;
  }
}

}  // namespace texloom::cli

#pragma once

// A command line as it was typed: nothing here has been opened or interpreted.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "texloom/io.h"
#include "texloom/program.h"
#include "texloom/steps.h"

namespace texloom::cli {

enum class Command : std::uint8_t { help, run, explain, export_source, camera, devices, check };

struct CameraFile {
  std::string path;
  CameraLoadOptions options;
};

/// What was typed for one option of a step.
struct Typed {
  std::vector<std::string> words;
  std::optional<bool> flag;
  /// For an option that names a calibration file.
  CameraLoadOptions camera;
};

struct StepCall {
  const StepInfo* info = nullptr;
  /// One for each of `info->options`.
  std::vector<Typed> options;
};

/// What the input's bytes mean.
struct SourceRequest {
  std::optional<std::string> format;
  std::optional<std::string> layout;
  std::optional<std::int64_t> channels;
  std::optional<std::string> matrix;
  std::optional<std::string> range;
  std::optional<std::string> chroma;
  std::optional<std::string> packing;
  std::optional<std::string> demosaic;
  std::optional<std::int64_t> frame_width;
  std::optional<std::string> shape;
  std::optional<std::string> raw;
};

struct Request {
  Command command = Command::help;
  /// What `Command::help` prints.
  std::string help;

  std::vector<std::string> inputs;
  SourceRequest source;
  ReadOptions read;

  std::optional<std::string> pipeline;
  std::vector<StepCall> steps;
  std::optional<std::string> points;
  std::optional<std::string> boxes;
  std::optional<std::string> layer;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> values;
  bool scale_camera = false;
  std::string device = "auto";
  int threads = 0;

  std::optional<std::string> output;
  std::optional<std::string> extension;
  int quality = WriteOptions{}.quality;
  bool overwrite = false;
  bool skip_existing = false;
  bool quiet = false;

  ExportOptions kernels;
  std::optional<std::string> manifest;

  CameraFile camera;
  bool json = false;

  /// The device and the families of `check`; all if absent.
  std::optional<std::string> checked;
  std::optional<std::string> only;
};

/// Raises `std::invalid_argument` for a wrong call.
Request parse_arguments(const std::vector<std::string>& arguments);

/// What precedes `name` and `model` in the options that go with a calibration file: `--` for a
/// step's own camera, else as in `--target-`.
std::string camera_option_prefix(const OptionInfo& option);

}  // namespace texloom::cli

// A command line is a command and then steps. Each step has a parser of its own, so that it may
// come twice, and each of those also takes the command's options, so that they may stand anywhere.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <span>

#include "help.h"
#include "messages.h"
#include "request.h"
#include "texloom/version.h"

namespace texloom::cli {
namespace {

using Words = std::span<const std::string>;

/// Adds options to a parser under one heading, but for names that a step has taken.
class Section {
 public:
  Section(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  using Store = std::function<void(const std::vector<std::string>&)>;

  CLI::Option* words(const std::string& names, const std::string& kind, const std::string& help,
                     const Store& store) {
    const bool taken = app_.get_option_no_throw(names.substr(names.rfind(',') + 1)) != nullptr;
    if (taken) return nullptr;
    const auto callback = [store](const CLI::results_t& results) {
      store(results);
      return true;
    };
    return app_.add_option(names, callback, help)->type_name(kind)->group(heading_);
  }

  template <class Text>
  CLI::Option* text(const std::string& names, const std::string& kind, Text& value,
                    const std::string& help) {
    return words(names, kind, help, [&value](const auto& results) { value = results[0]; });
  }

  void count(const std::string& name, const std::string& kind, int highest, const std::string& help,
             const std::function<void(int)>& store) {
    words(name, kind, help, [=](const auto& results) {
      const std::string& word = results[0];
      int value = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
      if (end != word.data() + word.size() || value < 1 || value > highest) {
        wrong_call("{} must be a whole number from 1 to {}, got '{}'", name, highest, word);
      }
      store(value);
    });
  }

  void flag(const std::string& names, bool& value, const std::string& help) {
    app_.add_flag(names, value, help)->group(heading_);
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

void take_many(CLI::Option* option) {
  option->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args()->take_all();
}

void add_input_options(Section section, Request& request) {
  SourceRequest& source = request.source;
  take_many(section.words("-i,--input", "PATH", "Image files or folders", [&](const auto& paths) {
    request.inputs.insert(request.inputs.end(), paths.begin(), paths.end());
  }));
  section.text("--raw", "WxH", source.raw, "Frames of this size and --format, on standard input");
  if (request.command != Command::run) {
    section.text("--shape", "N,N,...", source.shape, "In place of -i: lengths, as in 1080,1920,3");
  }
  section.text("--format", "NAME", source.format, "What the samples mean: bgr8, nv12, rggb8");
  section.text("--layout", "AXES", source.layout, "What the axes mean: hwc, chw, dhw, nhwc");
  section.count("--channels", "N", 1 << 30, "The channel count of --layout slices4",
                [&](int count) { source.channels = count; });
  section.text("--matrix", "NAME", source.matrix, "For YUV: bt601, bt709 or bt2020");
  section.text("--range", "NAME", source.range, "For YUV: limited (default) or full");
  section.text("--chroma", "NAME", source.chroma,
               "For YUV: nearest (default), center, left or topleft");
  section.text("--packing", "NAME", source.packing,
               "Of a sensor: mipi10, mipi12, genicam10p, genicam12p");
  section.count("--frame-width", "N", 1 << 30, "Its pixels in a row, if the rows are padded",
                [&](int count) { source.frame_width = count; });
  section.text("--demosaic", "NAME", source.demosaic, "For Bayer: bilinear (default) or malvar");
  section.flag("--keep-orientation", request.read.keep_orientation,
               "Do not apply the EXIF orientation");
  section.flag("--keep-samples", request.read.keep_samples,
               "Read the stored numbers: no palette, scaling or inversion");
  section.count(
      "--size-limit", "MIB", 1 << 30,
      fmt::format("The largest decoded image (default {})", ReadOptions{}.max_bytes >> 20),
      [&](std::int64_t size) { request.read.max_bytes = size << 20; });
}

void add_work_options(Section section, Request& request) {
  section.text("--pipeline", "FILE", request.pipeline, "Saved steps, to run before those typed");
  section.text("--points", "FILE", request.points, "A .npy array of points for sample or fetch");
  section.text("--boxes", "ARRAY", request.boxes, "Cut x0,y0,x1,y1;... into a batch (or .npy)");
  section.text("--layer", "ARRAY", request.layer, "The image that each box or matrix reads");
  if (CLI::Option* const set =
          section.words("--set", "NAME=ARRAY", "The value of what a step names as @NAME",
                        [&](const auto& values) {
                          request.values.insert(request.values.end(), values.begin(), values.end());
                        })) {
    set->take_all();
  }
  section.flag("--scale-camera", request.scale_camera, "Scale calibrations to each frame's size");
  section.text("--device", "NAME", request.device,
               "auto (default), cpu, cuda, cuda:1, metal or opencl");
  section.count("--threads", "N", 1024, "Cores to use (default all)",
                [&](int count) { request.threads = count; });
}

void add_output_options(Section section, Request& request) {
  section.text("-o,--output", "PATH", request.output, "A file, or a folder for many inputs");
  section.text("--extension", "EXT", request.extension, "In a folder: png, jpg, tif, npy, ...");
  section.count("--quality", "N", 100,
                fmt::format("For JPEG, 1 to 100 (default {})", WriteOptions{}.quality),
                [&](int quality) { request.quality = quality; });
  section.flag("--overwrite", request.overwrite, "Replace outputs that exist");
  section.flag("--skip-existing", request.skip_existing, "Leave outputs that exist, and go on");
  section.flag("-q,--quiet", request.quiet, "Print errors only");
}

void add_export_options(Section section, Request& request) {
  ExportOptions& kernels = request.kernels;
  section.text("--language", "NAME", kernels.language, "cuda, opencl or metal");
  section.text("--form", "NAME", kernels.form, "buffer (default), texture or function");
  section.text("--name", "NAME", kernels.name, "Before the steps: the entry point's name");
  section.text("-o,--output", "FILE", request.output, "For the source (default standard output)");
  section.text("--manifest", "FILE", request.manifest, "For the manifest (default OUTPUT.json)");
  section.flag("--overwrite", request.overwrite, "Replace outputs that exist");
}

/// A step's parser does not list them.
void add_command_options(CLI::App& app, Request& request, bool listed) {
  add_input_options({app, listed ? "Input" : ""}, request);
  add_work_options({app, listed ? "Work" : ""}, request);
  if (request.command == Command::export_source) {
    add_export_options({app, listed ? "Output" : ""}, request);
  } else {
    add_output_options({app, listed && request.command == Command::run ? "Output" : ""}, request);
  }
}

void add_camera_options(Section section, const std::string& prefix, CameraLoadOptions& options) {
  section.text(prefix + "name", "NAME", options.name, "Which camera of a file with several");
  section.text(prefix + "model", "MODEL", options.model, "The lens model, if the file omits it");
}

std::string hyphenated(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, '_', '-');
  return text;
}

/// Python's spelling, and the same with hyphens.
std::string option_names(const OptionInfo& option) {
  std::string names = "--" + hyphenated(option.name);
  if (hyphenated(option.name) != option.name) names += fmt::format(",--{}", option.name);
  return option.positional ? fmt::format("{},{}", option.name, names) : names;
}

void add_step_option(CLI::App& app, const OptionInfo& option, Typed& typed) {
  if (option.kind == OptionKind::flag) {
    app.add_flag_function(
        option_names(option), [&typed](std::int64_t count) { typed.flag = count > 0; },
        option_help(option));
    app.add_flag_callback(
        "--no-" + hyphenated(option.name), [&typed] { typed.flag = false; }, "The opposite");
    return;
  }
  Section section(app, "Options");
  CLI::Option* const added =
      section.words(option_names(option), value_name(option.kind), option_help(option),
                    [&typed](const auto& words) {
                      typed.words.insert(typed.words.end(), words.begin(), words.end());
                    });
  added->required(option.required);
  if (option.kind == OptionKind::flags) added->expected(0, 1)->default_str("1");
  if (option.kind == OptionKind::numbers || option.kind == OptionKind::parameters) take_many(added);
  if (option.kind == OptionKind::camera || option.kind == OptionKind::cameras) {
    add_camera_options(section, camera_option_prefix(option), typed.camera);
  }
}

const StepInfo* find_step(std::string_view name) {
  const auto found = std::ranges::find(known_steps(), name, &StepInfo::name);
  return found == known_steps().end() ? nullptr : &*found;
}

/// How many words come before the next step. An option's value is never a step.
std::size_t own_words(const CLI::App& app, Words words) {
  std::size_t count = 0;
  while (count < words.size() && find_step(words[count]) == nullptr) {
    const std::string& word = words[count++];
    const CLI::Option* option = word.starts_with('-') ? app.get_option_no_throw(word) : nullptr;
    if (option != nullptr && option->get_expected_min() > 0) ++count;
  }
  return std::min(count, words.size());
}

/// Makes each option that `app` lacks a named parameter: `--gain 2` is `gain=2`.
void add_parameters(CLI::App& app, Words words, Typed& typed) {
  for (const std::string& word : words) {
    const std::string flag = word.substr(0, word.find('='));
    if (!flag.starts_with("--") || flag.size() == 2 || app.get_option_no_throw(flag)) continue;
    Section(app, "").words(flag, "NUMBER", "", [&typed, flag](const auto& values) {
      typed.words.push_back(flag.substr(2) + "=" + values[0]);
    });
  }
}

/// These options of the command are parameters for an expression that names them.
void yield_to_expression(CLI::App& app, Words words, Typed& typed) {
  const auto is_named = [](const std::string& word) { return word.starts_with("--expression"); };
  auto expression = words.begin();
  if (expression != words.end() && expression->starts_with("--")) {
    expression = std::ranges::find_if(words, is_named);
    if (expression != words.end() && *expression == "--expression") ++expression;
  }
  if (expression == words.end()) return;
  for (const std::string name : {"layer", "set"}) {
    const auto is_in_name = [&](std::size_t at) {
      return at < expression->size() &&
             (std::isalnum(static_cast<unsigned char>((*expression)[at])) != 0 ||
              (*expression)[at] == '_');
    };
    for (std::size_t at = 0; (at = expression->find(name, at)) != std::string::npos; ++at) {
      if (!is_in_name(at - 1) && !is_in_name(at + name.size())) {
        add_parameters(app, std::array{"--" + name}, typed);
      }
    }
  }
}

bool takes_steps(Command command) {
  return command != Command::camera && command != Command::devices && command != Command::check;
}

/// False if the words ask for help, which is then the request.
bool parse(CLI::App& app, Words words, Request& request) {
  app.allow_extras();
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    request = {.help = app.help()};
    return false;
  } catch (const CLI::ParseError& error) {
    if (app.remaining_size() == 0) wrong_call("[{}] {}", app.get_name(), error.what());
  }
  if (app.remaining_size() == 0) return true;
  const std::string word = app.remaining()[0];
  if (word.starts_with('-') || !takes_steps(request.command)) {
    wrong_call("[{}] unexpected '{}'; --help lists the options", app.get_name(), word);
  }
  wrong_call("[{}] expected an option (see --help) or a step ({}), got '{}'", app.get_name(),
             step_names(), word);
}

/// A parser whose help starts with `usage`.
std::unique_ptr<CLI::App> make_parser(std::string_view name, std::string_view about,
                                      const std::string& usage) {
  struct Formatter : CLI::Formatter {
    std::string usage;
    std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
      return "\nUsage: " + usage + "\n";
    }
    std::string make_option_opts(const CLI::Option* option) const override {
      return option->get_expected_max() > 0 ? " " + option->get_type_name() : "";
    }
  };
  auto formatter = std::make_shared<Formatter>();
  formatter->usage = usage;
  auto app = std::make_unique<CLI::App>(std::string(about), std::string(name));
  app->formatter(formatter);
  return app;
}

/// After a `convert` that writes no YUV, `--matrix`, `--range` and `--chroma` are the input's.
bool leaves_yuv_to_input(Words words) {
  const auto keeps_them = [](const std::string& word) {
    return word == "--help" || word == "-h" ||
           Yuv::is_packing(word.starts_with("--to=") ? word.substr(5) : word);
  };
  if (words[0] != "convert") return false;
  for (std::size_t i = 1; i < words.size() && find_step(words[i]) == nullptr; ++i) {
    if (words[i - 1] != "--format" && keeps_them(words[i])) return false;
  }
  return true;
}

/// Parses one step from the front of `words`, and returns the rest.
Words parse_step(Words words, Request& request) {
  const StepInfo& info = *find_step(words[0]);
  StepCall call{&info, std::vector<Typed>(info.options.size())};
  const auto app = make_parser(info.name, info.help, step_usage(info));
  for (std::size_t i = 0; i < info.options.size(); ++i) {
    if (i > 0 && leaves_yuv_to_input(words)) break;
    add_step_option(*app, info.options[i], call.options[i]);
    if (info.options[i].kind == OptionKind::parameters) {
      yield_to_expression(*app, words.subspan(1), call.options[i]);
    }
  }
  add_command_options(*app, request, false);
  app->footer(step_footer(info));

  const std::size_t count = own_words(*app, words.subspan(1));
  std::vector own(words.begin() + 1, words.begin() + 1 + static_cast<std::ptrdiff_t>(count));
  for (std::size_t i = 0; i < info.options.size(); ++i) {
    const OptionInfo& option = info.options[i];
    if (option.kind == OptionKind::parameters) add_parameters(*app, own, call.options[i]);
    // An expression or a matrix may start with a minus sign.
    if (option.positional && !own.empty() && own[0].starts_with('-') && !own[0].starts_with("--") &&
        app->get_option_no_throw(own[0]) == nullptr) {
      own[0] = fmt::format("--{}={}", option.name, own[0]);
    }
  }
  if (!parse(*app, own, request)) return {};
  request.steps.push_back(std::move(call));
  return words.subspan(1 + count);
}

void parse_command(const CommandInfo& info, Words words, Request& request) {
  request.command = info.command;
  const auto app = make_parser(info.name, info.about, std::string(info.usage));
  if (info.command == Command::camera) {
    Section section(*app, "Options");
    section.text("file", "FILE", request.camera.path, "A calibration file")->required();
    add_camera_options(section, "--", request.camera.options);
    section.flag("--json", request.json, "Print the calibration as JSON");
  }
  if (info.command == Command::check) {
    Section section(*app, "Options");
    section.text("device", "DEVICE", request.checked, "Such as cuda or opencl:1 (default all)");
    section.text("--only", "FAMILY", request.only, "The families whose names start so, as median");
  }
  if (!takes_steps(info.command)) {
    parse(*app, words, request);
    return;
  }
  add_command_options(*app, request, true);
  app->footer(command_footer(info));
  const std::size_t count = own_words(*app, words);
  if (!parse(*app, words.first(count), request)) return;
  for (words = words.subspan(count); !words.empty();) words = parse_step(words, request);
}

}  // namespace

std::string camera_option_prefix(const OptionInfo& option) {
  return option.kind == OptionKind::cameras ? "--" : fmt::format("--{}-", option.name);
}

Request parse_arguments(const std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (first == "--version") return {.help = fmt::format("texloom {}\n", version)};
  if (first == "help" && arguments.size() == 2) return parse_arguments({arguments[1], "--help"});
  if (first == "--help" || first == "-h" || first == "help") return {.help = overview()};
  const auto info = std::ranges::find(commands(), first, &CommandInfo::name);
  if (info == commands().end()) {
    wrong_call("expected a command ({}), got '{}'; see texloom --help", command_names(), first);
  }
  Request request;
  parse_command(*info, Words(arguments).subspan(1), request);
  return request;
}

}  // namespace texloom::cli

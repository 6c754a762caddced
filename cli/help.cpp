#include "help.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace texloom::cli {
namespace {

constexpr auto command_table = std::to_array<CommandInfo>({
    {Command::run, "run", "Runs steps on image files, folders or a raw video stream.",
     "texloom run -i INPUT... -o OUTPUT [OPTION]... [STEP [--option value]...]...",
     "  texloom run -i frame.jpg -o straight.png undistort --camera left.yaml\n"
     "  texloom run -i frame.jpg -o tensor.npy letterbox --width 640 --height 640 \\\n"
     "      normalize --scale 0.0039216 convert float16 layout chw\n"
     "  texloom run -i frames/ -o out/ --pipeline prep.json\n"
     "  texloom run --raw 1920x1080 --format rgb8 undistort --camera left.yaml <in.rgb >out.rgb"},
    {Command::explain, "explain", "Prints the passes that run would make.",
     "texloom explain (-i INPUT | --shape N,N,...) [OPTION]... [STEP [--option value]...]...",
     "  texloom explain --shape 1080,1920,3 --format rgb8 undistort --camera left.yaml"},
    {Command::export_source, "export", "Writes the steps as GPU kernel source, with a manifest.",
     "texloom export --language NAME (-i INPUT | --shape N,N,...) [OPTION]... [STEP]...",
     "  texloom export --language metal --shape 480,640,4 --format rgba8unorm convert rgba16float\n"
     "  texloom export --language cuda --name straighten -i frame.jpg -o straighten.cu \\\n"
     "      undistort --camera left.yaml"},
    {Command::camera, "camera", "Prints a calibration's model, field of view and valid radius.",
     "texloom camera FILE [--name NAME] [--model MODEL] [--json]", ""},
    {Command::devices, "devices", "Lists the devices that --device can name.", "texloom devices",
     ""},
    {Command::check, "check", "Compares each family of kernels with known answers.",
     "texloom check [DEVICE] [--only FAMILY]", ""},
});

template <class Rows>
std::string names_of(const Rows& rows) {
  std::string names;
  for (const auto& row : rows) names += fmt::format("{}{}", names.empty() ? "" : ", ", row.name);
  return names;
}

std::string step_list() {
  std::string text = "Steps (texloom run STEP --help lists a step's options):\n";
  for (const StepInfo& step : known_steps()) {
    text += fmt::format("  {:<11} {}\n", step.name, step.help.substr(0, step.help.find('\n')));
  }
  return text;
}

std::string default_text(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "on" : "off";
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* numbers = std::get_if<std::vector<double>>(&value);
  return numbers != nullptr ? fmt::format("{}", fmt::join(*numbers, ",")) : "";
}

std::string_view kind_note(OptionKind kind) {
  switch (kind) {
    case OptionKind::cameras:
      return "--scale-camera scales the calibration to each frame's size.\n";
    case OptionKind::array:
    case OptionKind::footprint:
      return "An ARRAY is a .npy file, or rows such as '1,0,5;0,1,0'.\n";
    case OptionKind::parameters:
      return "A parameter may also be an option of its own, as in --gain 2, or an image, as in "
             "--dark dark.tif.\n";
    default:
      return "";
  }
}

}  // namespace

std::span<const CommandInfo> commands() { return command_table; }
std::string command_names() { return names_of(command_table); }
std::string step_names() { return names_of(known_steps()); }

std::string overview() {
  std::string text =
      "Texloom runs image steps as fused kernels on CUDA, OpenCL or the CPU.\n\n"
      "Usage: texloom COMMAND [--help]\n       texloom --version\n\nCommands:\n";
  for (const CommandInfo& command : command_table) {
    text += fmt::format("  {:<11} {}\n", command.name, command.about);
  }
  return fmt::format(
      "{}\n{}\n\nThe exit status is 0, 1 for a failed file or device, or 2 for a wrong call.\n",
      text, command_footer(command_table[0]));
}

std::string command_footer(const CommandInfo& command) {
  return fmt::format("{}\nExamples:\n{}", step_list(), command.examples);
}

std::string step_usage(const StepInfo& step) {
  std::string usage = fmt::format("texloom run ... {}", step.name);
  for (const OptionInfo& option : step.options) {
    if (!option.required) continue;
    usage += option.positional ? fmt::format(" <{}>", option.name)
                               : fmt::format(" --{} {}", option.name, value_name(option.kind));
  }
  const bool has_more = !std::ranges::all_of(step.options, &OptionInfo::required);
  return has_more ? usage + " [OPTION]..." : usage;
}

std::string step_footer(const StepInfo& step) {
  std::string notes;
  for (const OptionInfo& option : step.options) notes += kind_note(option.kind);
  if (std::ranges::any_of(step.options, &OptionInfo::takes_parameter)) {
    notes += "@NAME stands for numbers that --set NAME=ARRAY gives.\n";
  }
  return notes.substr(0, notes.find_last_not_of('\n') + 1);
}

std::string option_help(const OptionInfo& option) {
  std::string help(option.help);
  if (!option.choices.empty()) help += fmt::format("\nOne of {}", fmt::join(option.choices, ", "));
  const std::string usual = default_text(option.default_value);
  return usual.empty() ? help : fmt::format("{} (default {})", help, usual);
}

std::string value_name(OptionKind kind) {
  constexpr std::array names = {"",     "N",    "X",     "X[,X...]",   "TEXT",    "NAME",
                                "FILE", "FILE", "ARRAY", "NAME=X,...", "[ARRAY]", "disk|ARRAY"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace texloom::cli

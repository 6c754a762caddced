#include "api/inputs.h"

#include <algorithm>
#include <array>

#include "api/checks.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "plan/backend.h"

namespace texloom::detail {
namespace {

void validate_list(std::span<const TextureDescription> frames) {
  if (frames.empty()) {
    refuse("pipeline", "a list needs at least one frame to give its format, got none");
  }
  const TextureDescription& first = frames[0];
  for (const TextureDescription& frame : frames) {
    if (frame.layout.has('n')) {
      refuse("pipeline", "a list holds single frames, got the batch {}", frame.to_string());
    }
    if (frame.format != first.format || frame.layout != first.layout ||
        frame.extent.channels != first.extent.channels) {
      refuse("pipeline", "the frames of a list may differ only in size, got {} and {}",
             first.to_string(), frame.to_string());
    }
  }
}

void validate_argument(const plan::Argument& argument, bool has_points) {
  const TextureDescription& array = argument.description;
  array.validate();
  const Type type = array.format.type;
  if (array.format.big_endian) {
    refuse(argument.name[0] == '@' ? "parameters" : argument.name,
           "'{}' must have the host's byte order, got {}", argument.subject(), array.to_string());
  }
  const bool is_stored = !array.format.is_decoded() && !array.layout.is_slices4();
  const bool is_plain = is_stored && array.format.encoding == Encoding::plain;
  if (argument.name == "boxes") {
    if (!is_plain || type == Type::boolean || array.layout != Layout("wc") ||
        array.extent.channels != 4) {
      refuse("boxes", "expected numbers of shape (n, 4) in layout wc, got {}", array.to_string());
    }
    if (has_points) refuse("boxes", "expected boxes or points, got both");
  } else if (argument.name == "layers" && !has_points) {
    if (!is_plain || is_float(type) || type == Type::boolean || array.shape().size() != 1) {
      refuse("layer", "expected integers of shape (n), got {}", array.to_string());
    }
  } else if (argument.name[0] == '@' && !is_stored) {
    refuse("parameters", "'{}' must hold plain numbers, got {}", argument.subject(),
           array.to_string());
  }
}

/// In the order of its layout.
void append_values(const TextureView& view, const std::byte* first, std::string_view axes,
                   std::vector<double>& values) {
  const TextureDescription& array = view.description();
  const std::int64_t length = array.extent[axes[0]];
  const std::int64_t stride = view.strides()[axes[0]];
  for (std::int64_t i = 0; i < length; ++i) {
    if (axes.size() == 1) {
      values.push_back(loaded_value(first + i * stride, array.format.type));
    } else {
      append_values(view, first + i * stride, axes.substr(1), values);
    }
  }
}

Array numbers_in(const TextureView& host) {
  const TextureDescription& array = host.description();
  std::vector<double> values;
  values.reserve(static_cast<std::size_t>(array.extent.samples()));
  if (array.extent.samples() > 0) {
    append_values(host, static_cast<const std::byte*>(host.data()), array.layout.axes(), values);
  }
  return {array.shape(), std::move(values)};
}

}  // namespace

plan::Argument* Inputs::find(std::string_view argument) {
  const auto found = std::ranges::find(arguments, argument, &plan::Argument::name);
  return found == arguments.end() ? nullptr : &*found;
}

void Inputs::validate() const {
  for (const TextureDescription& source : sources) {
    source.validate();
    if (source.extent.channels == 0) {
      refuse("pipeline", "a source needs at least one channel, got {}", source.to_string());
    }
  }
  if (is_list) validate_list(sources);
  const bool has_points = run().find("points") != nullptr;
  for (const plan::Argument& argument : arguments) validate_argument(argument, has_points);
}

std::vector<plan::Argument> arguments_of(const CompileOptions& options) {
  if (options.arrays.size() > max_arrays) {
    refuse("parameters", "there may be up to {} arrays, got {}", max_arrays, options.arrays.size());
  }
  std::vector<plan::Argument> arguments;
  if (options.points) arguments.push_back({"points", *options.points});
  if (options.layers) arguments.push_back({"layers", *options.layers});
  if (options.boxes) arguments.push_back({"boxes", *options.boxes});
  for (const auto& [name, array] : options.arrays) {
    arguments.push_back({"@" + Parameter(name).name(), array});
  }
  return arguments;
}

const TextureView* given_for(const plan::Argument& argument, const RunOptions& options) {
  if (argument.name[0] == '@') {
    const auto found = options.arrays.find(argument.subject());
    return found == options.arrays.end() ? nullptr : &found->second;
  }
  const std::optional<TextureView>& given = argument.name == "points"   ? options.points
                                            : argument.name == "layers" ? options.layers
                                                                        : options.boxes;
  return given ? &*given : nullptr;
}

void check_argument_names(std::span<const plan::Argument> arguments, const RunOptions& options) {
  const auto require = [&](std::string_view name, bool is_array, const TextureView& view) {
    const auto is_it = [&](const plan::Argument& argument) {
      return (argument.name[0] == '@') == is_array && argument.subject() == name;
    };
    if (std::ranges::any_of(arguments, is_it)) return;
    refuse(is_array ? "parameters" : name, "the program was compiled without {}{:.60}, got {}",
           is_array ? "an array for " : "", name, view.description().to_string());
  };
  if (options.points) require("points", false, *options.points);
  if (options.layers) require("layers", false, *options.layers);
  if (options.boxes) require("boxes", false, *options.boxes);
  for (const auto& [name, array] : options.arrays) require(name, true, array);
}

void read_numbers(plan::Argument& argument, const Stream& stream) {
  if (!argument.view) return;
  const TextureView& view = *argument.view;
  if (is_host(view)) {
    argument.numbers = numbers_in(view);
  } else if (view.device().backend().is_capturing(stream.handle())) {
    refuse(argument.subject(),
           "these steps need its numbers on the host, which a CUDA graph cannot read; boxes stay "
           "on the device through a resize to a width and a height");
  } else {
    const Texture host(view.description());
    copy(view, host, stream);
    argument.numbers = numbers_in(host);
  }
  argument.view.reset();
}

}  // namespace texloom::detail

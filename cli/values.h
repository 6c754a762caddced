#pragma once

// Typed words as the values that the library takes.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "request.h"

namespace texloom::cli {

/// Lengths as in `1080,1920,3` or `1920x1080`.
std::vector<std::int64_t> parse_lengths(std::string_view option, std::string_view text);

/// Whether it is the name of an image file other than .npy, which holds bare numbers.
bool names_picture(const std::string& text);

/// Typed rows, or the name of a .npy file, which it adds to `files`.
Array parse_array(std::string_view subject, const std::string& text,
                  std::vector<std::string>& files);

Camera load_camera(const CameraFile& file, std::string_view option_prefix = "--");

/// The options that were typed. It reads the files that they name, and adds those to `files`.
OptionValues step_values(const StepCall& call, std::vector<std::string>& files);

}  // namespace texloom::cli

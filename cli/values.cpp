#include "values.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "messages.h"

namespace texloom::cli {
namespace {

/// Brackets count as separators, so that a list may be pasted from Python.
constexpr std::string_view list_separators = ", \t\r\n()[]";

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

template <class Number>
std::optional<Number> read_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const char* const last = text.data() + text.size();
  const auto is_all = [&](auto result) { return result.ec == std::errc() && result.ptr == last; };
  if constexpr (std::is_floating_point_v<Number>) {
    if (!is_all(fast_float::from_chars(text.data(), last, value))) return std::nullopt;
  } else if (!is_all(std::from_chars(text.data(), last, value))) {
    return std::nullopt;
  }
  return value;
}

/// A number, or a fraction such as `1/255`. `subject` names the option.
double parse_number(std::string_view subject, std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto numerator = read_number<double>(text.substr(0, slash));
  const auto denominator =
      slash == std::string_view::npos ? 1.0 : read_number<double>(text.substr(slash + 1));
  if (!numerator || !denominator || *denominator == 0) {
    wrong_call("{} must be a number, got '{}'", subject, text);
  }
  return *numerator / *denominator;
}

std::vector<double> parse_numbers(std::string_view subject, std::string_view text) {
  std::vector<double> numbers;
  for (const auto part : split(text, list_separators)) {
    numbers.push_back(parse_number(subject, part));
  }
  return numbers;
}

/// A number, a list, or rows that end at a semicolon or a closing bracket.
Array parse_matrix(std::string_view subject, std::string_view text) {
  std::vector<double> values;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  for (const auto line : split(text, ";])")) {
    const std::vector<double> row = parse_numbers(subject, line);
    if (row.empty()) continue;
    if (rows++ > 0 && std::ssize(row) != columns) {
      wrong_call("{} must have rows of one length, got {} and {}", subject, columns, row.size());
    }
    columns = std::ssize(row);
    values.insert(values.end(), row.begin(), row.end());
  }
  if (values.size() == 1) return values[0];
  if (rows == 1) return {{columns}, std::move(values)};
  return {{rows, columns}, std::move(values)};
}

Array load_array(const std::string& path) {
  const Texture texture = read_image(path).texture;
  const Program program = Pipeline().convert("float64").compile(texture.description());
  const Texture widened = program.make_output();
  program.run(texture, widened);
  const auto* first = static_cast<const double*>(widened.data());
  return {texture.description().shape(), {first, first + texture.description().extent.samples()}};
}

/// An array, or `@` and the name of a Parameter.
Array parse_supplied(std::string_view subject, const std::string& text,
                     std::vector<std::string>& files) {
  if (text.starts_with('@') && !has_image_extension(text)) return Parameter(text.substr(1));
  return parse_array(subject, text, files);
}

Arrays parse_parameters(std::string_view step, std::string_view text,
                        std::vector<std::string>& files) {
  Arrays parameters;
  for (const auto part : split(text, list_separators)) {
    const std::size_t equals = part.find('=');
    if (equals == std::string_view::npos) {
      wrong_call("[{}] a parameter must be NAME=NUMBER, got '{}'", step, part);
    }
    const std::string name(part.substr(0, equals));
    const std::string subject = fmt::format("[{}] {}", step, name);
    const std::string given(part.substr(equals + 1));
    const bool is_number = !given.starts_with('@') && !has_image_extension(given);
    const Array value = is_number ? Array(parse_number(subject, given))
                        : names_picture(given)
                            ? Array(read_image(files.emplace_back(given)).texture)
                            : parse_supplied(subject, given, files);
    if (!parameters.emplace(name, value).second) wrong_call("[{}] {} is given twice", step, name);
  }
  return parameters;
}

OptionValue option_value(std::string_view step, const OptionInfo& option, const Typed& typed,
                         std::vector<std::string>& files) {
  const std::string subject = fmt::format("[{}] --{}", step, option.name);
  std::string text = fmt::format("{}", fmt::join(typed.words, ","));
  switch (option.kind) {
    case OptionKind::flag:
      return typed.flag == true;
    case OptionKind::integer:
    case OptionKind::number:
      return parse_number(subject, text);
    case OptionKind::numbers:
      return parse_numbers(subject, text);
    case OptionKind::text:
    case OptionKind::choice:
      return text;
    case OptionKind::camera:
    case OptionKind::cameras:
      files.push_back(text);
      return std::vector{load_camera({text, typed.camera}, camera_option_prefix(option))};
    case OptionKind::array:
    case OptionKind::flags:
      return parse_supplied(subject, text, files);
    case OptionKind::footprint:
      if (!has_image_extension(text) && text.find_first_of("01") == std::string::npos) return text;
      return parse_array(subject, text, files);
    case OptionKind::parameters:
      return parse_parameters(step, text, files);
  }
  return {};
}

}  // namespace

std::vector<std::int64_t> parse_lengths(std::string_view option, std::string_view text) {
  std::vector<std::int64_t> lengths;
  for (const auto part : split(text, fmt::format("xX{}", list_separators))) {
    const auto length = read_number<std::int64_t>(part);
    if (!length || *length < 1 || *length > max_axis_length) {
      wrong_call("{} must hold whole numbers from 1 to {}, got '{}'", option, max_axis_length,
                 text);
    }
    lengths.push_back(*length);
  }
  return lengths;
}

bool names_picture(const std::string& text) {
  const auto is_npy = [](char letter, char lower) {
    return std::tolower(static_cast<unsigned char>(letter)) == lower;
  };
  return has_image_extension(text) &&
         !std::ranges::equal(std::filesystem::path(text).extension().string(),
                             std::string_view(".npy"), is_npy);
}

Array parse_array(std::string_view subject, const std::string& text,
                  std::vector<std::string>& files) {
  if (!has_image_extension(text)) return parse_matrix(subject, text);
  return load_array(files.emplace_back(text));
}

Camera load_camera(const CameraFile& file, std::string_view option_prefix) {
  try {
    return Camera::load(file.path, file.options);
  } catch (const Refusal& refusal) {
    throw std::invalid_argument(reworded(refusal, option_prefix));
  }
}

OptionValues step_values(const StepCall& call, std::vector<std::string>& files) {
  OptionValues values;
  for (std::size_t i = 0; i < call.options.size(); ++i) {
    const OptionInfo& option = call.info->options[i];
    const Typed& typed = call.options[i];
    if (typed.words.empty() && !typed.flag) continue;
    values.emplace_back(option.name, option_value(call.info->name, option, typed, files));
  }
  return values;
}

}  // namespace texloom::cli

// Writing a Pipeline as JSON, one step to a line, without the options at their default.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <span>

#include "core/names.h"
#include "steps/step.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

using nlohmann::ordered_json;

/// A larger array is written as its shape and its values.
constexpr std::size_t max_nested_values = 64;

/// Takes each kind of `OptionValue` but cameras.
struct ToJson {
  ordered_json operator()(std::monostate) const { return nullptr; }
  ordered_json operator()(bool flag) const { return flag; }
  ordered_json operator()(const std::string& text) const { return text; }

  /// JSON has no numbers that are not finite, so those are strings.
  ordered_json operator()(double number) const {
    if (!std::isfinite(number)) return std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
    const bool is_integer = std::fabs(number) < 1e16 && number == std::trunc(number) &&
                            !(number == 0 && std::signbit(number));
    return is_integer ? ordered_json(static_cast<std::int64_t>(number)) : ordered_json(number);
  }

  ordered_json operator()(const std::vector<double>& numbers) const {
    ordered_json list = ordered_json::array();
    for (const double number : numbers) list.push_back((*this)(number));
    return list;
  }

  ordered_json operator()(const Array& array) const {
    if (!array.parameter().empty()) return {{"parameter", array.parameter()}};
    const std::vector<double>& values = array.values();
    if (array.layout().empty() && !values.empty() && values.size() <= max_nested_values &&
        array.shape().size() <= 4)
      return nested(array.shape(), values);
    ordered_json flat = {{"shape", array.shape()}};
    if (!array.layout().empty()) flat["layout"] = array.layout();
    if (array.order() != Order::unknown) flat["order"] = name_of(array.order());
    flat["values"] = (*this)(values);
    return flat;
  }

  template <class Number>
  ordered_json operator()(const std::map<std::string, Number, std::less<>>& parameters) const {
    ordered_json object = ordered_json::object();
    for (const auto& [name, number] : parameters) object[name] = (*this)(number);
    return object;
  }

  ordered_json nested(std::span<const std::int64_t> shape, std::span<const double> values) const {
    if (shape.empty()) return (*this)(values[0]);
    const std::size_t size = values.size() / static_cast<std::size_t>(shape[0]);
    ordered_json rows = ordered_json::array();
    for (std::size_t start = 0; start < values.size(); start += size)
      rows.push_back(nested(shape.subspan(1), values.subspan(start, size)));
    return rows;
  }
};

/// On one line, with a space after each comma and colon.
template <class Value>
std::string json_text(const Value& value) {
  std::string line;
  for (const char letter : ToJson()(value).dump(/*indent=*/0)) {
    if (letter != '\n' || line.back() == ',') line += letter == '\n' ? ' ' : letter;
  }
  return line;
}

/// A camera is written as it is when saved alone.
std::string json_text(const std::vector<Camera>& cameras) {
  std::vector<std::string> texts;
  for (const Camera& camera : cameras) texts.push_back(camera.to_json());
  return texts.size() == 1 ? texts[0] : fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace

std::string Pipeline::to_json() const {
  const auto text_of = [](const auto& value) { return json_text(value); };
  std::string lines;
  for (const auto& step : steps_) {
    lines += fmt::format(R"({}  {{"step": "{}")", lines.empty() ? "\n" : ",\n", step->name());
    for (const std::size_t index : step->changed_options()) {
      const auto& [name, value] = step->options()[index];
      lines += fmt::format(R"(, "{}": {})", name, std::visit(text_of, value));
    }
    lines += '}';
  }
  return fmt::format(R"({{"version": 1, "steps": [{}{}]}})", lines, lines.empty() ? "" : "\n");
}

}  // namespace texloom

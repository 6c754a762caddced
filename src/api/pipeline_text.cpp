// A Pipeline as the Python calls that make it, without the options at their default.

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "steps/option.h"
#include "steps/step.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

/// Of a larger array, only the shape is shown.
constexpr std::size_t max_printed_values = 64;

template <class Items, class Text>
std::string joined(const Items& items, Text text) {
  std::string all;
  for (const auto& item : items) {
    if (!all.empty()) all += ", ";
    all += text(item);
  }
  return all;
}

/// Visits an `OptionValue`.
struct ToPython {
  std::string operator()(std::monostate) const { return "None"; }
  std::string operator()(bool flag) const { return flag ? "True" : "False"; }

  std::string operator()(double number) const {
    // As an integer, -0 would lose its sign.
    if (number == 0 && std::signbit(number)) return "-0.0";
    if (std::isnan(number)) return "float('nan')";
    return std::isinf(number) ? fmt::format("float('{}')", number) : fmt::format("{}", number);
  }

  /// Steps accept only ASCII text, with no quotes and no backslashes.
  std::string operator()(const std::string& text) const {
    std::string quoted = fmt::format("{:?}", text);
    quoted.front() = quoted.back() = '\'';
    return quoted;
  }

  std::string operator()(const std::vector<double>& numbers) const {
    return "[" + joined(numbers, *this) + "]";
  }

  std::string operator()(const std::vector<Camera>& cameras) const {
    const std::string text = joined(cameras, [](const Camera& one) { return one.to_string(); });
    return cameras.size() == 1 ? text : "[" + text + "]";
  }

  std::string operator()(const Array& array) const {
    if (!array.parameter().empty()) return fmt::format("Parameter('{}')", array.parameter());
    if (!array.layout().empty()) {
      return fmt::format("<image {} {}>", array.layout(), steps::shape_text(array.shape()));
    }
    const std::vector<double>& values = array.values();
    if (!values.empty() && values.size() <= max_printed_values && array.shape().size() <= 4)
      return nested(array.shape(), values);
    return fmt::format("<array {}>", steps::shape_text(array.shape()));
  }

  template <class Number>
  std::string operator()(const std::map<std::string, Number, std::less<>>& parameters) const {
    return joined(parameters,
                  [&](const auto& entry) { return entry.first + "=" + (*this)(entry.second); });
  }

  std::string nested(std::span<const std::int64_t> shape, std::span<const double> values) const {
    if (shape.empty()) return (*this)(values[0]);
    const std::size_t size = values.size() / static_cast<std::size_t>(shape[0]);
    std::vector<std::span<const double>> rows;
    for (std::size_t start = 0; start < values.size(); start += size) {
      rows.push_back(values.subspan(start, size));
    }
    return "[" + joined(rows, [&](auto row) { return nested(shape.subspan(1), row); }) + "]";
  }
};

}  // namespace

std::string Pipeline::to_string() const {
  std::string calls = "Pipeline()";
  for (const auto& step : steps_) {
    const auto argument = [&](std::size_t index) {
      const OptionInfo& option = step->info().options[index];
      const std::string text = std::visit(ToPython(), step->options()[index].second);
      const bool is_bare = option.positional || option.kind == OptionKind::parameters;
      return is_bare ? text : fmt::format("{}={}", option.name, text);
    };
    calls += fmt::format(".{}({})", step->name(), joined(step->changed_options(), argument));
  }
  return calls;
}

}  // namespace texloom

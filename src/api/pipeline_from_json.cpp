// Reading a Pipeline from JSON.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/names.h"
#include "core/refuse.h"
#include "core/strict_json.h"
#include "steps/steps.h"
#include "texloom/pipeline.h"

namespace texloom {
namespace {

using Json = nlohmann::json;

constexpr int newest_version = 1;
constexpr std::size_t max_nesting = 32;

/// Refuses bad syntax, deep nesting and repeated keys, before any tree is built.
class Screen : public Json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(std::int64_t /*value*/) override { return true; }
  bool number_unsigned(std::uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t /*size*/) override {
    if (keys_.size() == max_nesting)
      refuse("pipeline", "JSON may nest {} deep, got more", max_nesting);
    keys_.emplace_back();
    return true;
  }

  bool end_object() override {
    keys_.pop_back();
    return true;
  }

  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) refuse("pipeline", "'{:.60}' is given twice", name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    // What the parser read last may be long, and need not be text.
    std::string_view message = error.what();
    message = message.substr(0, message.find("; last read"));
    refuse("pipeline", "this is not valid JSON:{:.200}", message.substr(message.find(']') + 1));
  }

 private:
  std::vector<std::set<std::string>> keys_;
};

Json parse(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    refuse("pipeline", "JSON must be saved as UTF-8, got UTF-16");
  }
  const std::string json = as_strict_json(text);
  Screen screen;
  Json::sax_parse(json, &screen, Json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return Json::parse(json, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string excerpt(const Json& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "an object";
  return fmt::format("{:.60}", value.dump());
}

/// The member with that name in any letter case; null if there is none.
const Json& member(const Json& object, std::string_view name) {
  static const Json absent;
  const Json* found = &absent;
  if (!object.is_object()) return absent;
  for (const auto& entry : object.items()) {
    if (lower_case(entry.key()) != name) continue;
    if (found != &absent) refuse("pipeline", "'{}' is given twice", name);
    found = &entry.value();
  }
  return *found;
}

void require_keys(const Json& object, std::string_view subject, Names keys) {
  for (const auto& entry : object.items()) choose(subject, "a key", keys, entry.key());
}

/// Reads the value of one option.
class Reader {
 public:
  Reader(std::string_view step, const OptionInfo& option) : step_(step), option_(option) {}

  OptionValue read(const Json& value) const {
    if (value.is_null()) return {};
    switch (option_.kind) {
      case OptionKind::flag:
        return expect(value, value.is_boolean()).get<bool>();
      case OptionKind::integer:
      case OptionKind::number:
        return number(value);
      case OptionKind::numbers:
        return value.is_array() ? numbers(value) : std::vector{number(value)};
      case OptionKind::text:
      case OptionKind::choice:
        return expect(value, value.is_string()).get<std::string>();
      case OptionKind::camera:
      case OptionKind::cameras:
        return cameras(value);
      case OptionKind::array:
        return array(value);
      case OptionKind::flags:
        return value.is_boolean() ? OptionValue(value.get<bool>()) : array(value);
      case OptionKind::footprint:
        return value.is_string() ? OptionValue(value.get<std::string>()) : array(value);
      case OptionKind::parameters:
        return parameters(value);
    }
    return {};
  }

 private:
  const Json& expect(const Json& value, bool fits) const {
    if (fits) return value;
    refuse(step_, "{} must be {}, got {}", option_.name, steps::describe(option_.kind),
           excerpt(value));
  }

  /// JSON has no numbers that are not finite, so those are strings.
  double number(const Json& value) const {
    const std::string text = value.is_string() ? lower_case(value.get<std::string>()) : "";
    if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
    if (text == "inf") return std::numeric_limits<double>::infinity();
    if (text == "-inf") return -std::numeric_limits<double>::infinity();
    if (value.is_boolean() &&
        (option_.kind == OptionKind::flags || option_.kind == OptionKind::footprint))
      return value.get<bool>() ? 1 : 0;
    return expect(value, value.is_number()).get<double>();
  }

  std::vector<double> numbers(const Json& list) const {
    std::vector<double> values;
    for (const Json& item : expect(list, list.is_array())) values.push_back(number(item));
    return values;
  }

  std::vector<Camera> cameras(const Json& value) const {
    const auto camera = [&](const Json& item) {
      return Camera::from_json(expect(item, item.is_object()).dump());
    };
    if (!value.is_array()) return {camera(value)};
    std::vector<Camera> all;
    for (const Json& item : value) all.push_back(camera(item));
    return all;
  }

  Array array(const Json& value) const {
    const Json& name = member(value, "parameter");
    if (name.is_null()) return value.is_object() ? flat_array(value) : nested_array(value);
    require_keys(value, step_, std::to_array<std::string_view>({"parameter"}));
    if (!name.is_string()) {
      refuse(step_, "the parameter for {} must be a name, got {}", option_.name, excerpt(name));
    }
    return Parameter(name.get<std::string>());
  }

  Array flat_array(const Json& object) const {
    require_keys(object, step_,
                 std::to_array<std::string_view>({"shape", "values", "layout", "order"}));
    std::vector<std::int64_t> shape;
    for (const double axis : numbers(member(object, "shape"))) {
      if (!(axis >= 0 && axis <= max_axis_length && axis == std::floor(axis))) {
        refuse(step_, "the shape of {} must hold whole numbers from 0 to {}, got {}", option_.name,
               max_axis_length, axis);
      }
      shape.push_back(static_cast<std::int64_t>(axis));
    }
    Array array(std::move(shape), numbers(member(object, "values")));
    const Json& layout = member(object, "layout");
    const Json& order = member(object, "order");
    if (layout.is_null() && order.is_null()) return array;
    if (!layout.is_string() || !(order.is_null() || order.is_string())) {
      refuse(step_, "the layout and the order of an image must be strings, got {} and {}",
             excerpt(layout), excerpt(order));
    }
    return array.as_image(
        layout.get<std::string>(),
        order.is_null() ? Order::unknown : choose<Order>(step_, "order", order.get<std::string>()));
  }

  Array nested_array(const Json& value) const {
    std::vector<std::int64_t> shape;
    for (const Json* first = &value; first->is_array(); first = &first->front()) {
      shape.push_back(static_cast<std::int64_t>(first->size()));
      if (first->empty()) break;
    }
    std::vector<double> values;
    flatten(value, shape, values);
    return {std::move(shape), std::move(values)};
  }

  void flatten(const Json& value, std::span<const std::int64_t> shape,
               std::vector<double>& values) const {
    if (shape.empty()) {
      values.push_back(number(value));
      return;
    }
    if (!value.is_array() || static_cast<std::int64_t>(value.size()) != shape[0]) {
      refuse(step_, "{} must have rows of equal length, got one of {} and one that is not",
             option_.name, shape[0]);
    }
    for (const Json& item : value) flatten(item, shape.subspan(1), values);
  }

  Arrays parameters(const Json& object) const {
    Arrays all;
    for (const auto& entry : expect(object, object.is_object()).items()) {
      all.emplace(entry.key(), array(entry.value()));
    }
    return all;
  }

  std::string_view step_;
  const OptionInfo& option_;
};

Pipeline append_step(const Pipeline& pipeline, const Json& object) {
  const Json& name = member(object, "step");
  if (!name.is_string()) {
    refuse("pipeline",
           R"(a step must be an object that names it, as in {{"step": "median"}}, got {})",
           object.is_object() ? "one that does not" : excerpt(object));
  }
  const StepInfo& step = steps::find_step(name.get<std::string>());
  OptionValues options;
  for (const auto& entry : object.items()) {
    if (&entry.value() == &name) continue;
    const OptionInfo& option = step.options[steps::find_option(step, entry.key())];
    options.emplace_back(option.name, Reader(step.name, option).read(entry.value()));
  }
  return pipeline.append(step.name, options);
}

}  // namespace

Pipeline Pipeline::from_json(std::string_view text) {
  const Json root = parse(text);
  const Json& version = member(root, "version");
  const Json& list = member(root, "steps");
  if (version.is_number() && version.get<double>() > newest_version) {
    refuse("pipeline", "this release reads version {} of the JSON form, got the newer version {}",
           newest_version, excerpt(version));
  }
  if (version != newest_version || !list.is_array()) {
    refuse("pipeline", R"(expected JSON of the form {{"version": 1, "steps": [...]}}, got {})",
           !root.is_object()  ? excerpt(root)
           : !list.is_array() ? "no list of steps"
                              : "the version " + excerpt(version));
  }
  require_keys(root, "pipeline", std::to_array<std::string_view>({"version", "steps"}));
  Pipeline pipeline;
  for (const Json& step : list) pipeline = append_step(pipeline, step);
  return pipeline;
}

}  // namespace texloom

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "cache.h"
#include "runner.h"

namespace texloom::python {
namespace {

ProgramCache& cache() {
  static auto* const instance = new ProgramCache;
  return *instance;
}

Array to_array(nb::handle value) {
  if (nb::isinstance<Parameter>(value)) return nb::cast<const Parameter&>(value);
  const auto array = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(value);
  return {{array.shape_ptr(), array.shape_ptr() + array.ndim()},
          {array.data(), array.data() + array.size()}};
}

template <class Value>
OptionValue to_value(std::string_view step, const OptionInfo& option, std::string_view expected,
                     nb::handle value) {
  Value result{};
  if (nb::isinstance<nb::bool_>(value) != std::is_same_v<Value, bool> ||
      !nb::try_cast(value, result)) {
    refuse_type(step, fmt::format("{} must be {}", option.name, expected), value);
  }
  return result;
}

/// A scalar or a short array of any array library, as Python's own values.
nb::object to_plain(nb::handle value) {
  if (PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr()) ||
      nb::isinstance<nb::str>(value) || !nb::hasattr(value, "tolist")) {
    return nb::borrow(value);
  }
  return value.attr("tolist")();
}

Array copy_of_image(nb::handle texture) {
  std::vector<Borrowed> borrowed;
  const TextureView view = view_of(texture, {}, borrowed);
  if (!is_host(borrowed.front().device))
    borrowed.front().device.wait(current_stream(borrowed.front()));
  return without_gil([&] { return Array(view); });
}

/// The package has made float64 arrays of all that are not single numbers.
Arrays to_arrays(std::string_view step, nb::handle mapping) {
  Arrays arrays;
  for_each_named(mapping, step, [&](std::string name, nb::handle value) {
    double number = 0;
    if (is_texture(value)) {
      arrays.emplace(std::move(name), copy_of_image(value));
    } else if (nb::isinstance<Parameter>(value) ||
               nb::cast<int>(nb::getattr(value, "ndim", nb::int_(0))) > 0) {
      arrays.emplace(std::move(name), to_array(value));
    } else if (nb::try_cast(value, number)) {
      arrays.emplace(std::move(name), number);
    } else {
      refuse_type(step, name + " must be a number, an array, a Texture or a Parameter", value);
    }
  });
  return arrays;
}

OptionValue to_option(std::string_view step, const OptionInfo& option, nb::handle given) {
  if (given.is_none()) return {};
  const bool takes_array = option.kind == OptionKind::array || option.kind == OptionKind::flags ||
                           option.kind == OptionKind::footprint;
  const nb::object value = takes_array ? nb::borrow(given) : to_plain(given);
  switch (option.kind) {
    case OptionKind::flag:
      return to_value<bool>(step, option, "True or False", value);
    case OptionKind::integer:
      return to_value<double>(step, option, "an integer", value);
    case OptionKind::number:
      return to_value<double>(step, option, "a number", value);
    case OptionKind::numbers:
      if (std::vector<double> numbers; nb::try_cast(value, numbers)) return numbers;
      return to_value<double>(step, option, "a number or a flat sequence of numbers", value);
    case OptionKind::text:
    case OptionKind::choice:
      return to_value<std::string>(step, option, "a string", value);
    case OptionKind::camera:
    case OptionKind::cameras:
      return nb::cast<std::vector<Camera>>(value);
    case OptionKind::array:
      return to_array(value);
    case OptionKind::parameters:
      return to_arrays(step, value);
    case OptionKind::footprint:
      if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
      return to_array(value);
    case OptionKind::flags:
      if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
      return to_array(value);
  }
  return {};
}

template <class Info>
const Info& find_named(const std::vector<Info>& known, std::string_view name) {
  const auto found = std::ranges::find(known, name, &Info::name);
  if (found == known.end()) refuse("pipeline", "no step or option is called '{}'", name);
  return *found;
}

/// `converted` replaces entries of `arguments`. Those that are `defaults` need no conversion.
Pipeline append(const Pipeline& pipeline, std::string_view name, const nb::dict& arguments,
                const nb::dict& converted, const nb::dict& defaults) {
  const StepInfo& step = find_named(known_steps(), name);
  OptionValues values;
  for (const auto [key, value] : arguments) {
    if (PyDict_GetItemWithError(defaults.ptr(), key.ptr()) == value.ptr()) continue;
    const auto word = nb::cast<std::string_view>(key);
    if (word == "self") continue;
    PyObject* const replaced = PyDict_GetItemWithError(converted.ptr(), key.ptr());
    const OptionInfo& option = find_named(step.options, word);
    OptionValue given = to_option(name, option, replaced != nullptr ? replaced : value);
    if (given.index() != 0) values.emplace_back(option.name, std::move(given));
  }
  return pipeline.append(name, values);
}

nb::object to_python(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return nb::cast(*flag);
  if (const auto* number = std::get_if<double>(&value)) return nb::cast(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return nb::cast(*text);
  if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
    return numbers->size() == 1 ? nb::cast(numbers->front()) : nb::cast(*numbers);
  }
  return nb::none();
}

/// Each step's options, as `(required, positional, default)`.
nb::dict declared_steps() {
  nb::dict steps;
  for (const StepInfo& step : known_steps()) {
    nb::dict options;
    for (const OptionInfo& option : step.options) {
      options[nb::cast(option.name)] =
          nb::make_tuple(option.required, option.positional, to_python(option.default_value));
    }
    steps[nb::cast(step.name)] = options;
  }
  return steps;
}

/// Each step's name, and those of its options that are text.
nb::list outline(const Pipeline& pipeline) {
  nb::list steps;
  for (const StepValues& step : pipeline.steps()) {
    nb::dict words;
    for (const auto& [name, value] : step.options) {
      if (const auto* text = std::get_if<std::string>(&value)) words[name.c_str()] = *text;
    }
    steps.append(nb::make_tuple(step.name, words));
  }
  return steps;
}

/// The same steps, of which the first `count` take the nearest texel in place of any filter.
Pipeline with_nearest(const Pipeline& pipeline, int count) {
  Pipeline changed;
  for (StepValues& step : pipeline.steps()) {
    for (auto& [name, value] : step.options) {
      if (count > 0 && name == "filter") value = std::string("nearest");
      if (count > 0 && (name == "antialias" || name == "cubic_a")) value = {};
    }
    std::erase_if(step.options, [](const auto& option) { return option.second.index() == 0; });
    changed = changed.append(step.name, step.options);
    --count;
  }
  return changed;
}

nb::object run_pipeline(const Pipeline& pipeline, nb::handle source, nb::handle points,
                        nb::handle layer, nb::handle boxes, nb::handle out, nb::handle device,
                        nb::handle stream, nb::handle parameters) {
  Call call({source, points, layer, boxes, parameters, out}, {},
            !points.is_none() && has_layer(pipeline));
  return cache().get(pipeline, call.signature(device))->run(call, stream, &pipeline);
}

Runner compile_pipeline(const Pipeline& pipeline, nb::handle source, nb::handle points,
                        nb::handle layer, nb::handle boxes, nb::handle device,
                        nb::handle parameters, bool any_size) {
  const Call call({source, points, layer, boxes, parameters}, {}, has_layer(pipeline));
  return {pipeline, call.signature(device), call.meaning, any_size};
}

void bind_parameter(nb::module_& module) {
  nb::class_<Parameter>(module, "Parameter",
                        "Stands for numbers that come with each call, in `parameters=`.")
      .def(nb::init<std::string>(), nb::arg("name"))
      .def_prop_ro("name", &Parameter::name)
      .def("__repr__",
           [](const Parameter& self) { return fmt::format("Parameter('{}')", self.name()); })
      .def("__hash__",
           [](const Parameter& self) { return nb::str(self.name().c_str()).attr("__hash__")(); })
      .def(
          "__eq__", [](const Parameter& a, const Parameter& b) { return a.name() == b.name(); },
          nb::is_operator())
      .def("__reduce__", [](const Parameter& self) {
        return nb::make_tuple(nb::type<Parameter>(), nb::make_tuple(self.name()));
      });
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  bind_parameter(module);
  const auto any = nb::arg().none();
  nb::class_<Pipeline>(module, "Steps")
      .def(nb::init<>())
      .def("append", append, Guarded())
      .def("then", [](const Pipeline& self, const Pipeline& next) { return self.append(next); })
      .def("run", run_pipeline, any, any, any, any, any, any, any, any, Guarded())
      .def("compile", compile_pipeline, any, any, any, any, any, any, any, Guarded())
      .def("outline", outline)
      .def("with_nearest", with_nearest)
      .def("equals", &Pipeline::operator==)
      .def("to_string", &Pipeline::to_string)
      .def("to_json", &Pipeline::to_json)
      .def_static("from_json", &Pipeline::from_json);
  module.def("declared_steps", declared_steps);
  module.def(
      "clear_cache", [] { cache().clear(); }, Guarded());
  module.def("cache_info",
             [] { return nb::make_tuple(cache().programs(), cache().bytes(), cache().misses()); });
}

}  // namespace texloom::python

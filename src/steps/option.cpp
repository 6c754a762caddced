#include "steps/option.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <type_traits>

#include "core/names.h"
#include "core/refuse.h"

namespace texloom::steps {
namespace {

template <class T>
T stored_type(T*);
template <class T>
T stored_type(std::optional<T>*);

/// What a pointer of `Field` points to, without its `std::optional`.
template <class Pointer>
using Stored = decltype(stored_type(Pointer{}));

template <class T>
constexpr OptionKind kind_of() {
  if (std::is_same_v<T, bool>) return OptionKind::flag;
  if (std::is_same_v<T, std::int64_t>) return OptionKind::integer;
  if (std::is_same_v<T, double>) return OptionKind::number;
  if (std::is_same_v<T, Numbers>) return OptionKind::numbers;
  if (std::is_same_v<T, std::string>) return OptionKind::text;
  if (std::is_same_v<T, Camera>) return OptionKind::camera;
  if (std::is_same_v<T, std::vector<Camera>>) return OptionKind::cameras;
  if (std::is_same_v<T, Array>) return OptionKind::array;
  if (std::is_same_v<T, Flags>) return OptionKind::flags;
  if (std::is_same_v<T, WindowFootprint>) return OptionKind::footprint;
  return std::is_enum_v<T> ? OptionKind::choice : OptionKind::parameters;
}

OptionKind kind_of(const Option& option) {
  return std::visit([](auto field) { return kind_of<Stored<decltype(field)>>(); }, option.field);
}

template <class Enum>
Names choices_of(const Option& option) {
  if (!option.range.choices.empty()) return option.range.choices;
  const Names all = names(Enum{});
  const bool is_limited = option.range.high < static_cast<double>(all.size());
  return is_limited ? all.first(static_cast<std::size_t>(option.range.high) + 1) : all;
}

/// Moves one option's value between its member and an `OptionValue`.
class Accessor {
 public:
  Accessor(std::string_view step, const Option& option) : step_(step), option_(option) {}

  OptionValue get() const {
    return std::visit([&](const auto* field) { return load(*field); }, option_.field);
  }

  void set(const OptionValue& value) const {
    std::visit([&](auto* field) { *field = read<Stored<decltype(field)>>(value); }, option_.field);
  }

  void check(const OptionValue& value) const {
    const auto* list = std::get_if<std::vector<double>>(&value);
    const auto* cameras = std::get_if<std::vector<Camera>>(&value);
    if ((list != nullptr && list->empty()) || (cameras != nullptr && cameras->empty())) {
      mismatch("an empty list");
    }
    const auto* array = std::get_if<Array>(&value);
    if (array != nullptr && !array->parameter().empty() && !option_.takes_parameter) {
      mismatch("a Parameter");
    }
    if (array != nullptr && !array->layout().empty()) mismatch("an image");
    if (option_.range.any) return;
    if (array != nullptr) list = &array->values();
    if (const auto* number = std::get_if<double>(&value)) check(*number);
    if (list == nullptr) return;
    for (const double number : *list) check(number);
  }

 private:
  template <class T>
  OptionValue load(const std::optional<T>& value) const {
    return value ? load(*value) : OptionValue();
  }

  template <class T>
  OptionValue load(const T& value) const {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      return static_cast<double>(value);
    } else if constexpr (std::is_same_v<T, Numbers>) {
      return value.values.size() == 1 ? OptionValue(value[0]) : OptionValue(value.values);
    } else if constexpr (std::is_same_v<T, Camera>) {
      return std::vector{value};
    } else if constexpr (std::is_same_v<T, Flags>) {
      const Array& array = value.array;
      return array.shape().empty() ? OptionValue(array.values()[0] != 0) : OptionValue(array);
    } else if constexpr (std::is_same_v<T, WindowFootprint>) {
      return std::visit([](const auto& held) { return OptionValue(held); }, value);
    } else if constexpr (std::is_same_v<T, Arrays>) {
      Parameters numbers;
      for (const auto& [name, array] : value) {
        if (!array.shape().empty()) return value;
        numbers.emplace(name, array.values()[0]);
      }
      return numbers;
    } else if constexpr (std::is_enum_v<T>) {
      const auto index = static_cast<std::size_t>(value);
      const std::string_view name = index < names(value).size() ? name_of(value) : "?";
      choose(step_, option_.name, choices_of<T>(option_), name);
      return std::string(name);
    } else {
      return value;
    }
  }

  template <class T>
  T read(const OptionValue& value) const {
    const auto* number = std::get_if<double>(&value);
    if constexpr (std::is_same_v<T, std::int64_t>) {
      check(as<double>(value));
      return static_cast<std::int64_t>(as<double>(value));
    } else if constexpr (std::is_same_v<T, Numbers>) {
      return number != nullptr ? Numbers(*number) : Numbers(as<std::vector<double>>(value));
    } else if constexpr (std::is_same_v<T, Array>) {
      if (const auto* list = std::get_if<std::vector<double>>(&value)) {
        return Array({std::ssize(*list)}, *list);
      }
      return number != nullptr ? Array(*number) : as<Array>(value);
    } else if constexpr (std::is_same_v<T, WindowFootprint>) {
      const auto* name = std::get_if<std::string>(&value);
      return name != nullptr ? T(lower_case(*name)) : T(as<Array>(value));
    } else if constexpr (std::is_same_v<T, Flags>) {
      return std::holds_alternative<Array>(value) ? Flags(as<Array>(value)) : as<bool>(value);
    } else if constexpr (std::is_same_v<T, Arrays>) {
      const auto* numbers = std::get_if<Parameters>(&value);
      return numbers != nullptr ? Arrays(numbers->begin(), numbers->end()) : as<Arrays>(value);
    } else if constexpr (std::is_same_v<T, Camera>) {
      const auto& cameras = as<std::vector<Camera>>(value);
      if (cameras.size() != 1) mismatch(fmt::format("{} cameras", cameras.size()));
      return cameras[0];
    } else if constexpr (std::is_enum_v<T>) {
      const Names choices = choices_of<T>(option_);
      const std::size_t index = choose(step_, option_.name, choices, as<std::string>(value));
      return choose<T>(step_, option_.name, choices[index]);
    } else {
      return as<T>(value);
    }
  }

  template <class T>
  const T& as(const OptionValue& value) const {
    constexpr std::array alternatives = {"none",     "true or false",     "a number",
                                         "a string", "a list of numbers", "cameras",
                                         "an array", "named numbers",     "named arrays"};
    if (const auto* array = std::get_if<Array>(&value);
        !std::is_same_v<T, Array> && array != nullptr && !array->parameter().empty()) {
      mismatch("a Parameter");
    }
    if (!std::holds_alternative<T>(value)) mismatch(alternatives.at(value.index()));
    return std::get<T>(value);
  }

  void check(double number) const {
    const auto [low, high, any, choices] = option_.range;
    const bool is_whole = kind_of(option_) == OptionKind::integer;
    if (number >= low && number <= high && (!is_whole || number == std::floor(number))) return;
    std::string expected = "finite";
    if (low != finite.low) expected = fmt::format("finite and at least {}", low);
    if (high != finite.high) expected = fmt::format("from {} to {}", low, high);
    refuse(step_, "{} must be {}{}, got {}", option_.name, is_whole ? "a whole number " : "",
           expected, number);
  }

  [[noreturn]] void mismatch(std::string_view given) const {
    refuse(step_, "{} must be {}, got {}", option_.name, describe(kind_of(option_)), given);
  }

  std::string_view step_;
  const Option& option_;
};

template <class Options>
std::size_t position_of(std::string_view step, const Options& options, std::string_view name) {
  const auto exact = std::ranges::find(options, name, &Options::value_type::name);
  if (exact != options.end()) return static_cast<std::size_t>(exact - options.begin());
  std::vector<std::string_view> known;
  known.reserve(options.size());
  for (const auto& option : options) known.push_back(option.name);
  return choose(step, "an option", known, name);
}

bool same(double a, double b) {
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

bool same(const std::vector<double>& a, const std::vector<double>& b) {
  return &a == &b || std::ranges::equal(a, b, [](double x, double y) { return same(x, y); });
}

bool same(const Array& a, const Array& b) {
  return a.shape() == b.shape() && a.parameter() == b.parameter() && a.layout() == b.layout() &&
         a.order() == b.order() && same(a.values(), b.values());
}

template <class T>
bool same(const std::map<std::string, T, std::less<>>& a,
          const std::map<std::string, T, std::less<>>& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && same(x.second, y.second);
  });
}

template <class T>
bool same(const T& a, const T& b) {
  return a == b;
}

}  // namespace

Declaration Declaration::plus(const std::vector<Option>& more) && {
  options.insert(options.end(), more.begin(), more.end());
  return std::move(*this);
}

StepInfo Declaration::info() const {
  StepInfo step{name, help, {}};
  for (const Option& option : options) {
    OptionInfo info{.name = option.name,
                    .help = option.help,
                    .kind = kind_of(option),
                    .required = option.need != Need::optional,
                    .positional = option.need == Need::positional,
                    .takes_parameter = option.takes_parameter};
    if (!info.required) info.default_value = Accessor(name, option).get();
    std::visit(
        [&]<class Pointer>(Pointer) {
          if constexpr (std::is_enum_v<Stored<Pointer>>) {
            const Names choices = choices_of<Stored<Pointer>>(option);
            info.choices.assign(choices.begin(), choices.end());
          }
        },
        option.field);
    step.options.push_back(std::move(info));
  }
  return step;
}

void Declaration::assign(const OptionValues& given) const {
  std::vector<const OptionValue*> values(options.size());
  for (const auto& [key, value] : given) {
    const std::size_t index = position_of(name, options, key);
    if (values[index] != nullptr) refuse(name, "{} is given twice", options[index].name);
    values[index] = &value;
  }
  for (std::size_t index = 0; index < options.size(); ++index) {
    const Option& option = options[index];
    if (values[index] != nullptr && !std::holds_alternative<std::monostate>(*values[index])) {
      Accessor(name, option).set(*values[index]);
    } else if (option.need != Need::optional) {
      refuse(name, "{} must be {}, got none", option.name, describe(kind_of(option)));
    }
  }
}

OptionValues Declaration::checked_values() const {
  OptionValues values;
  values.reserve(options.size());
  for (const Option& option : options) {
    const Accessor accessor(name, option);
    accessor.check(values.emplace_back(option.name, accessor.get()).second);
  }
  return values;
}

bool same_value(const OptionValue& a, const OptionValue& b) {
  return a.index() == b.index() &&
         std::visit([&]<class T>(const T& value) { return same(value, std::get<T>(b)); }, a);
}

std::uint64_t hash_of(const OptionValue& value) {
  std::uint64_t hash = 0;
  const auto add = [&](std::span<const double> numbers) {
    for (const double number : numbers.first(std::min<std::size_t>(numbers.size(), 64))) {
      hash = mixed(hash, std::isnan(number) ? 1 : std::bit_cast<std::uint64_t>(number + 0.0));
    }
  };
  std::visit(
      [&]<class T>(const T& held) {
        if constexpr (std::is_same_v<T, double>) add({&held, 1});
        if constexpr (std::is_same_v<T, std::vector<double>>) add(held);
        if constexpr (std::is_same_v<T, Array>) add(held.values());
        if constexpr (std::is_same_v<T, Parameters> || std::is_same_v<T, Arrays>) {
          for (const auto& [name, numbers] : held) add(Array(numbers).values());
        }
        if constexpr (std::is_same_v<T, std::vector<Camera>>) {
          for (const Camera& camera : held) {
            const Calibration& lens = camera.calibration();
            add(std::array{lens.fx, lens.fy, lens.cx, lens.cy});
            add(lens.coefficients);
          }
        }
      },
      value);
  return hash;
}

bool same_form(const OptionValue& a, const OptionValue& b) {
  const auto has_form_of_b = [&]<class T>(const T& value) {
    const T& other = std::get<T>(b);
    if constexpr (std::is_same_v<T, Array>) {
      return value.parameter() == other.parameter();
    } else if constexpr (std::is_same_v<T, Parameters> || std::is_same_v<T, Arrays>) {
      return std::ranges::equal(value, other, [](const auto& x, const auto& y) {
        const Array first(x.second);
        const Array second(y.second);
        // A plan holds its images.
        const bool are_numbers = first.layout().empty() && second.layout().empty();
        return x.first == y.first &&
               (are_numbers ? first.parameter() == second.parameter() : same(first, second));
      });
    }
    return true;
  };
  return a.index() == b.index() && std::visit(has_form_of_b, a);
}

std::size_t find_option(const StepInfo& step, std::string_view name) {
  return position_of(step.name, step.options, name);
}

std::string_view describe(OptionKind kind) {
  constexpr std::array kinds = {"true or false",
                                "a whole number",
                                "a number",
                                "a number or a list of numbers",
                                "a string",
                                "a string",
                                "a camera",
                                "a camera or a list of cameras",
                                "an array of numbers",
                                "named numbers",
                                "true or false, or one such for each image",
                                "disk, or an array of true and false"};
  return kinds.at(static_cast<std::size_t>(kind));
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::string text;
  for (const std::int64_t axis : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", axis);
  return "(" + text + ")";
}

}  // namespace texloom::steps

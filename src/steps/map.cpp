#include "core/names.h"
#include "core/refuse.h"
#include "plan/planner.h"
#include "steps/channels.h"
#include "steps/expression.h"
#include "steps/steps.h"
#include "steps/supplied.h"

namespace texloom::steps {
namespace {

using ir::Value;

constexpr std::size_t max_parameters = 64;
constexpr std::size_t max_entries = 4;
constexpr std::string_view axes = "xyz";

bool is_built_in(std::string_view name) {
  return name.size() == 1 && std::string_view("crgbaxyz").find(name) != std::string_view::npos;
}

/// How many entries the list has, and whether any reads `c` or the position.
struct Outline {
  std::size_t entries = 0;
  bool reads_each_channel = false;
  bool reads_position = false;
};

Outline outline_of(const Map& map) {
  Outline outline;
  const auto any_value = [&](std::string_view name, std::size_t) -> std::optional<Value> {
    outline.reads_each_channel = outline.reads_each_channel || name == "c";
    outline.reads_position |= name.size() == 1 && axes.find(name) != std::string_view::npos;
    if (is_built_in(name) || map.parameters.contains(name)) return Value();
    return std::nullopt;
  };
  outline.entries = record_expressions(map.expression, any_value).size();
  return outline;
}

void check_number_shape(std::string_view name, const Shape& shape) {
  if (shape.size() <= 2) return;
  refuse("map", "{} must be a number, or have the shape (images) or (images, channels), got {}",
         name, shape_text(shape));
}

/// What a run gives for the parameter `name`: its array of that name, if it has one.
Array supplier_of(const Map& map, const std::string& name, const plan::Run& run) {
  const Array& own = map.parameters.at(name);
  return own.parameter().empty() && run.find("@" + name) != nullptr ? Parameter(name) : own;
}

/// One value for all channels, or one for each.
plan::Channels record_parameter(const Map& map, const std::string& name, plan::Planner& planner) {
  const Array supplier = planner.example(
      [&](const plan::Binder& binder) { return supplier_of(map, name, binder.run()); });
  const auto entries = [name](const plan::Binder& binder) {
    plan::Entries found = binder.entries(supplier_of(settings_of<Map>(binder), name, binder.run()));
    check_number_shape(name, found.shape);
    if (!found.shape.empty()) binder.require_count(name, found.shape[0]);
    return found;
  };
  const auto rows = [entries](const plan::Binder& binder) { return rows_of(entries(binder)); };
  const auto [rank, columns] = planner.classify([entries](const plan::Binder& binder) {
    const Shape shape = entries(binder).shape;
    return std::pair(shape.size(), shape.size() == 2 ? shape[1] : 1);
  });
  if (rank == 0 && !supplier.parameter().empty()) {
    return {planner.named_number(supplier.parameter(), std::nullopt)};
  }
  if (rank == 0) return {planner.named_number(name, planner.numbers({}, rows)[0])};

  if (columns != 1 && columns != planner.channels()) {
    refuse("map", "{} must have one column, or one for each of the {} channels, got {}", name,
           planner.channels(), columns);
  }
  plan::Series series =
      series_of(supplier, planner.example(entries).shape, static_cast<int>(rank) - 1, planner);
  series.by_channel_plane = columns > 1 && planner.has_channel_planes();
  return planner.numbers(series, rows);
}

/// What the names stand for, in the image of a planner.
class Scope {
 public:
  Scope(plan::Planner& planner, const Map& map, const Outline& outline)
      : planner_(planner),
        position_(outline.reads_position ? planner.position() : plan::Channels()),
        pixel_(planner.values()),
        results_(outline.entries == 1 && outline.reads_each_channel ? pixel_.size()
                                                                    : outline.entries) {
    for (const auto& [name, value] : map.parameters) {
      parameters_.emplace(name, record_parameter(map, name, planner));
    }
  }

  std::size_t channels() const { return pixel_.size(); }

  /// `channel` is that of the result.
  Value operator()(std::string_view name, std::size_t channel) const {
    if (!is_built_in(name)) return parameter(name, channel);
    if (name == "c") return own_channel(channel);
    const std::size_t axis = axes.find(name);
    if (axis == std::string_view::npos) return colour(name[0]);
    return position_[axis];
  }

 private:
  Value parameter(std::string_view name, std::size_t channel) const {
    const plan::Channels& values = parameters_.find(name)->second;
    if (values.size() == 1) return values[0];
    if (values.size() != results_) {
      refuse("map", "{} has a column for each of {} channels, but the expression makes {}", name,
             values.size(), results_);
    }
    return values[channel];
  }

  Value own_channel(std::size_t channel) const {
    if (channels() == 1) return pixel_[0];
    if (channel >= channels()) {
      refuse("map", "c in entry {} of the list needs that many channels, got {}", channel + 1,
             channels());
    }
    return pixel_[channel];
  }

  Value colour(char letter) const {
    if (planner_.has_channel_planes()) {
      refuse("map", "{} needs at most 4 channels, got {}", letter, planner_.channels());
    }
    const std::string_view letters = channel_letters(planner_.format().order, planner_.channels());
    if (const std::optional<int> channel = find_channel(letters, letter)) return pixel_[*channel];
    refuse("map", "{} needs a texture with that channel, got {}", letter,
           letters == "y" ? "gray" : letters);
  }

  const plan::Planner& planner_;
  plan::Channels position_;
  plan::Channels pixel_;
  std::size_t results_;
  std::map<std::string_view, plan::Channels> parameters_;
};

}  // namespace

Declaration Map::declare() {
  return {
      "map",
      "Compute an expression for every pixel, as float32",
      {{"expression", &expression,
        "arithmetic on c or r, g, b, a, the position x, y, z and "
        "the parameters; a comma list makes one channel each",
        finite, Need::positional},
       changing(or_parameter({"parameters", &parameters, "the named numbers of the expression"}))}};
}

void Map::check() const {
  if (parameters.size() > max_parameters) {
    refuse("map", "there may be up to {} parameters, got {}", max_parameters, parameters.size());
  }
  for (const auto& [name, value] : parameters) {
    if (!is_identifier(name) || is_built_in(name)) {
      refuse("map",
             "a parameter needs a name of letters, digits and _, other than c, r, g, b, a, x, y "
             "and z, got '{:.60}'",
             name);
    }
    check_number_shape(name, value.shape());
  }
  if (const std::size_t entries = outline_of(*this).entries; entries > max_entries) {
    refuse("map", "a list makes up to {} channels, got {}", max_entries, entries);
  }
}

void Map::lower(plan::Planner& planner) const {
  const Outline outline = outline_of(*this);
  const Scope scope(planner, *this, outline);
  plan::Channels results;
  if (outline.entries == 1 && outline.reads_each_channel) {
    for (std::size_t channel = 0; channel < scope.channels(); ++channel) {
      const auto in_channel = [&](std::string_view name, std::size_t) {
        return scope(name, channel);
      };
      results.push_back(record_expressions(expression, in_channel)[0]);
    }
  } else if (planner.has_channel_planes()) {
    refuse("map", "more than 4 channels need one expression that reads c, got {} channels",
           planner.channels());
  } else {
    results = record_expressions(expression, std::cref(scope));
  }
  const Order order = results.size() == scope.channels() ? planner.format().order : Order::unknown;
  planner.set_float_values(std::move(results), order);
}

}  // namespace texloom::steps

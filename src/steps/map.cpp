#include <set>

#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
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

void check_name(std::string_view step, std::string_view what, const std::string& name) {
  if (is_identifier(name) && !is_built_in(name)) return;
  refuse(step,
         "{} needs a name of letters, digits and _, other than c, r, g, b, a, x, y and z, got "
         "'{:.60}'",
         what, name);
}

/// How many entries the list has, and the names that they read whole, or by channel.
struct Outline {
  std::size_t entries = 0;
  std::set<std::string, std::less<>> whole;
  std::set<std::string, std::less<>> indexed;

  bool reads(std::string_view name) const { return whole.contains(name) || indexed.contains(name); }
};

template <class IsKept>
Outline outline_of(const Map& map, const IsKept& is_kept) {
  Outline outline;
  const auto any_value = [&](std::string_view name, std::size_t,
                             std::optional<int> index) -> std::optional<Value> {
    const bool is_parameter = map.parameters.contains(name);
    if (is_parameter && is_kept(name)) {
      refuse("map", "{} names a kept image and a parameter; give one another name", name);
    }
    if (!is_built_in(name) && !is_parameter && !is_kept(name)) return std::nullopt;
    (index ? outline.indexed : outline.whole).emplace(name);
    return Value();
  };
  outline.entries = record_expressions(map.expression, any_value).size();
  return outline;
}

void check_number_shape(std::string_view name, const Shape& shape) {
  if (shape.size() <= 2) return;
  refuse("map",
         "{} must be a number, or have the shape (images) or (images, channels), got {}; an image "
         "must be a Texture",
         name, shape_text(shape));
}

/// What a run gives for the parameter `name`: its array of that name, if it has one.
Array supplier_of(const Map& map, const std::string& name, const plan::Run& run) {
  const Array& own = map.parameters.at(name);
  return own.parameter().empty() && run.find("@" + name) != nullptr ? Parameter(name) : own;
}

bool is_image(const Array& supplier, const plan::Planner& planner) {
  const plan::Argument* given = planner.argument("@" + supplier.parameter());
  if (given == nullptr) return !supplier.layout().empty();
  return given->description.layout.has('h') || given->description.layout.has('n');
}

/// One value for all channels, or one for each.
plan::Channels record_parameter(const Array& supplier, const std::string& name,
                                plan::Planner& planner) {
  const auto entries = [name](const plan::Binder& binder) {
    plan::Entries found = binder.entries(supplier_of(settings_of<Map>(binder), name, binder.run()));
    check_number_shape(name, found.shape);
    if (found.shape.size() == 2 && found.shape[0] != 1 && found.shape[0] != binder.batch()) {
      refuse("map",
             "{} must have one entry, or one for each of the {} images, got {}; an image must be a "
             "Texture",
             name, binder.batch(), found.shape[0]);
    }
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
      : planner_(planner), channels_(planner.channels()), order_(planner.format().order) {
    std::map<std::string, Array, std::less<>> numbers;
    add_images(map, outline, numbers);
    is_for_each_channel_ =
        outline.entries == 1 && std::ranges::any_of(outline.whole, [&](const std::string& name) {
          return name == "c" || (images_.contains(name) && images_.at(name).channels > 1);
        });
    if (planner.has_channel_planes() && !is_for_each_channel_) {
      if (!images_.contains("c")) {
        refuse("map",
               "more than 4 channels need one expression that reads c, or c[i], got {} channels",
               channels_);
      }
      planner.drop_channel_planes();
    }
    if (outline.reads("x") || outline.reads("y") || outline.reads("z"))
      position_ = planner.position();
    pixel_ = planner.values();
    results_ = is_for_each_channel_ ? pixel_.size() : outline.entries;
    for (const auto& [name, supplier] : numbers) {
      parameters_.emplace(name, record_parameter(supplier, name, planner));
    }
  }

  /// Whether the one expression is computed for each channel in turn.
  bool is_for_each_channel() const { return is_for_each_channel_; }
  std::size_t results() const { return results_; }
  Order result_order() const {
    return std::cmp_equal(results_, channels_) ? order_ : Order::unknown;
  }

  /// `channel` is that of the result.
  std::optional<Value> operator()(std::string_view name, std::size_t channel,
                                  std::optional<int> index) const {
    if (const auto image = images_.find(name); image != images_.end()) {
      return index ? indexed(name, image->second, *index) : matching(name, image->second, channel);
    }
    if (name == "c") {
      const plan::SideImage own{[&](int i) { return pixel_[i]; }, std::ssize(pixel_)};
      return index ? indexed(name, own, *index) : own_channel(channel);
    }
    if (index) refuse("map", "only c and images have channels to choose, got {}[{}]", name, *index);
    if (parameters_.contains(name)) return parameter(name, channel);
    if (!is_built_in(name)) return std::nullopt;
    const std::size_t axis = axes.find(name);
    return axis == std::string_view::npos ? colour(name[0]) : position_[axis];
  }

 private:
  /// Leaves the other parameters in `numbers`.
  void add_images(const Map& map, const Outline& outline,
                  std::map<std::string, Array, std::less<>>& numbers) {
    // A pass has one channel plane at a time, so it reads the others as it would another image's.
    if (planner_.has_channel_planes() && outline.indexed.contains("c")) {
      images_.emplace("c", planner_.side_image("c", planner_.keep()));
    }
    for (const auto& [name, kept] : planner_.named_images()) {
      if (!outline.reads(name)) continue;
      planner_.admit_images();
      images_.emplace(name, planner_.side_image(name, kept));
    }
    for (const auto& entry : map.parameters) {
      const std::string& name = entry.first;
      const Array supplier = planner_.example(
          [&](const plan::Binder& binder) { return supplier_of(map, name, binder.run()); });
      if (is_image(supplier, planner_)) {
        planner_.admit_images();
        images_.emplace(name, planner_.side_image(name, supplier));
      } else {
        numbers.emplace(name, supplier);
      }
    }
  }

  static Value indexed(std::string_view name, const plan::SideImage& image, int index) {
    if (index < image.channels) return image.value(index);
    refuse("map", "{}[{}] needs {} channels, got {}", name, index, index + 1, image.channels);
  }

  Value matching(std::string_view name, const plan::SideImage& image, std::size_t channel) const {
    if (image.channels == 1) return image.value(0);
    const auto results = is_for_each_channel_ ? channels_ : static_cast<std::int64_t>(results_);
    if (image.channels != results) {
      refuse("map", "{} must have one channel, or one for each of the {} channels, got {}", name,
             results, image.channels);
    }
    const Order order = result_order();
    if (image.order != order && image.order != Order::unknown && order != Order::unknown) {
      refuse("map", "{} must have the channel order {}, got {}", name, name_of(order),
             name_of(image.order));
    }
    return image.value(planner_.has_channel_planes() ? ir::Texel::own_plane
                                                     : static_cast<int>(channel));
  }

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
    if (pixel_.size() == 1) return pixel_[0];
    if (channel >= pixel_.size()) {
      refuse("map", "c in entry {} of the list needs that many channels, got {}", channel + 1,
             pixel_.size());
    }
    return pixel_[channel];
  }

  Value colour(char letter) const {
    if (channels_ > 4) {
      refuse("map", "{} needs at most 4 channels, got {}", letter, channels_);
    }
    const std::string_view letters = channel_letters(order_, channels_);
    if (const std::optional<int> channel = find_channel(letters, letter)) return pixel_[*channel];
    refuse("map", "{} needs a texture with that channel, got {}", letter,
           letters == "y" ? "gray" : letters);
  }

  plan::Planner& planner_;
  std::int64_t channels_;
  Order order_;
  bool is_for_each_channel_ = false;
  plan::Channels position_;
  plan::Channels pixel_;
  std::size_t results_ = 0;
  std::map<std::string, plan::SideImage, std::less<>> images_;
  std::map<std::string, plan::Channels, std::less<>> parameters_;
};

}  // namespace

Declaration Map::declare() {
  return {"map",
          "Compute an expression for every pixel, as float32",
          {{"expression", &expression,
            "arithmetic on c or r, g, b, a, the position x, y, z, kept images and "
            "the parameters; a comma list makes one channel each",
            finite, Need::positional},
           changing(or_parameter(
               {"parameters", &parameters, "the named numbers and images of the expression"}))}};
}

void Map::check() const {
  if (parameters.size() > max_parameters) {
    refuse("map", "there may be up to {} parameters, got {}", max_parameters, parameters.size());
  }
  for (const auto& [name, value] : parameters) {
    check_name("map", "a parameter", name);
    if (value.layout().empty()) check_number_shape(name, value.shape());
  }
}

void Map::check_after(std::span<const detail::SharedStep> earlier) const {
  const auto is_kept = [&](std::string_view name) {
    return std::ranges::any_of(earlier, [&](const detail::SharedStep& step) {
      return step->name() == "keep" && static_cast<const Keep*>(step->settings())->name == name;
    });
  };
  if (const std::size_t entries = outline_of(*this, is_kept).entries; entries > max_entries) {
    refuse("map", "a list makes up to {} channels, got {}", max_entries, entries);
  }
}

void Map::lower(plan::Planner& planner) const {
  (void)planner.values();
  const auto is_kept = [&](std::string_view name) { return planner.named_images().contains(name); };
  const Scope scope(planner, *this, outline_of(*this, is_kept));
  plan::Channels results;
  for (std::size_t channel = 0; scope.is_for_each_channel() && channel < scope.results();
       ++channel) {
    const auto in_channel = [&](std::string_view name, std::size_t, std::optional<int> index) {
      return scope(name, channel, index);
    };
    results.push_back(record_expressions(expression, in_channel)[0]);
  }
  if (results.empty()) results = record_expressions(expression, std::cref(scope));
  planner.set_float_values(std::move(results), scope.result_order());
}

Declaration Keep::declare() {
  return {"keep",
          "Name the present image, for a later map of the same size",
          {{"name", &name, "what the map calls it", finite, Need::positional}}};
}

void Keep::check() const { check_name("keep", "an image", name); }

void Keep::lower(plan::Planner& planner) const {
  planner.named_images().insert_or_assign(name, planner.keep());
}

}  // namespace texloom::steps

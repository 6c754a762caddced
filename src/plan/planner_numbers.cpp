// How numbers reach a pass: as constants if they are the same in every run, and else in slots.

#include "plan/planner.h"

namespace texloom::plan {

void Planner::bind(std::function<void(Binder&)> make) {
  binder_.make(plan_.moves.emplace_back(Move{std::move(make), index_, step_, layout_}));
}

Channels Planner::numbers(const Series& series, const Rule<std::vector<double>>& rule) {
  const auto columns = static_cast<std::size_t>(series.columns);
  Channels values;
  if (!is_open_ && series.argument.empty() && !series.by_channel_plane) {
    const std::vector<double> rows = example(rule);
    for (std::size_t column = 0; column < columns; ++column) {
      const auto entry = [&](std::int64_t row) { return rows[row * columns + column]; };
      values.push_back(ir::parameter(
          {ir::Varies::by_image, for_images(rows.size() / columns, entry)}, series.kind));
    }
    return values;
  }

  const int slot = slots_++;
  bind([rule, count = series.columns, kind = series.kind](Binder& binder) {
    binder.add_slot(count, rule(binder), kind);
  });
  if (series.by_image) image_slots_.push_back(slot);
  if (!series.argument.empty()) {
    plan_.arguments.emplace(series.argument, Reading::anywhere);
    operands_.push_back({.argument = series.argument,
                         .slot = slot,
                         .entry_rank = series.entry_rank,
                         .entry_width = series.entry_width});
  }
  const ir::Varies varies = series.by_image ? ir::Varies::by_image : ir::Varies::never;
  for (int column = 0; column < (series.by_channel_plane ? 1 : series.columns); ++column) {
    values.push_back(ir::parameter({slot, column, series.by_channel_plane}, varies, series.kind));
  }
  return values;
}

Channels Planner::size_numbers(int columns, const Rule<std::vector<double>>& rule, ir::Kind kind) {
  return numbers({.columns = columns, .by_image = sizes_vary_, .kind = kind}, rule);
}

Channels Planner::last_indices() {
  return size_numbers(3, [](const Binder& binder) {
    const std::vector<Int3> sizes = binder.sizes();
    return for_images(3 * sizes.size(), [&](auto i) { return sizes[i / 3][i % 3] - 1; });
  });
}

ir::Value Planner::named_number(const std::string& name,
                                const std::optional<ir::Value>& otherwise) {
  plan_.parameters[name] |= !otherwise;
  return named_parameter(name, otherwise.value_or(0));
}

void Planner::read_on_host(const std::string& parameter) {
  if (run_.find("@" + parameter) != nullptr) {
    plan_.arguments["@" + parameter] = Reading::on_host;
  } else {
    plan_.checked_parameters[parameter] = true;
  }
}

const TextureDescription* Planner::take_list(const std::string& argument) {
  const Argument* found = run_.find(argument);
  if (found == nullptr || (argument[0] != '@' && plan_.arguments.contains(argument)))
    return nullptr;
  plan_.arguments[argument] = Reading::list;
  return &found->description;
}

}  // namespace texloom::plan

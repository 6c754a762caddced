#include "steps/weighting.h"

#include <cmath>

#include "core/refuse.h"
#include "core/samples.h"

namespace texloom::steps {
namespace {

template <class Change>
plan::Channels changed(plan::Channels values, const Change& change) {
  for (ir::Value& value : values) value = change(value);
  return values;
}

}  // namespace

void check_weighting(std::string_view step, bool premultiply, const std::optional<double>& ignore) {
  if (premultiply && ignore) refuse(step, "give premultiply or ignore, got both");
}

void filter_by_alpha(plan::Planner& planner, std::string_view step, bool premultiply,
                     const Numbers& fill, const Filtering& filter) {
  if (!premultiply) return filter(fill);
  if (planner.channels() != 4) {
    refuse(step, "premultiply needs 4 channels with alpha last, got {}", planner.channels());
  }
  planner.per_channel("fill", fill);
  const plan::Storage storage = planner.widen();
  plan::Channels values = planner.values();
  for (int colour = 0; colour < 3; ++colour) values[colour] = values[colour] * values[3];
  planner.set_values(values, storage.format.order);
  filter({fill[0] * fill[3], fill[1] * fill[3], fill[2] * fill[3], fill[3]});
  values = planner.values();
  for (int colour = 0; colour < 3; ++colour) {
    values[colour] = select(values[3] <= 0, 0, values[colour] / values[3]);
  }
  planner.narrow(storage, values);
}

void filter_around_holes(plan::Planner& planner, double ignore, const Numbers& fill,
                         const Filtering& filter, const Filtering& nearest) {
  const Type type = planner.format().type;
  const ir::Value hole = ir::parameter(is_float(type) ? stored_value(ignore, type) : ignore);
  const auto counts = [&](const ir::Value& value) {
    return std::isnan(ignore) ? equal(value, value) : !equal(value, hole);
  };
  Numbers fill_counts = fill;
  Numbers counted_fill = fill;
  for (std::size_t i = 0; i < fill.values.size(); ++i) {
    const bool is_hole = fill[i] == ignore || (std::isnan(fill[i]) && std::isnan(ignore));
    fill_counts.values[i] = is_hole ? 0 : 1;
    if (is_hole) counted_fill.values[i] = 0;
  }

  const plan::Storage storage = planner.widen();
  const plan::Kept source = planner.keep();
  const auto branch = [&](const auto& change, const Filtering& run, const Numbers& its_fill) {
    planner.resume(source);
    planner.set_values(changed(planner.values(), change), storage.format.order);
    run(its_fill);
  };
  branch(counts, filter, fill_counts);
  std::vector<plan::Kept> weights = {planner.keep()};
  if (nearest) {
    branch(counts, nearest, fill_counts);
    weights.push_back(planner.keep());
  }
  branch([&](const ir::Value& value) { return select(counts(value), value, 0); }, filter,
         counted_fill);

  planner.admit_images();
  const plan::SideImage total = planner.side_image("ignore", weights.front());
  const plan::SideImage decisive = planner.side_image("ignore", weights.back());
  plan::Channels values = planner.values();
  for (int i = 0; i < std::ssize(values); ++i) {
    const int channel = planner.has_channel_planes() ? ir::Texel::own_plane : i;
    values[i] = select(decisive.value(channel) > 0, values[i] / total.value(channel), hole);
  }
  planner.narrow(storage, values);
}

}  // namespace texloom::steps

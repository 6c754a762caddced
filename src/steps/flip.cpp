#include "core/refuse.h"
#include "steps/steps.h"
#include "steps/supplied.h"

namespace texloom::steps {
namespace {

constexpr std::array<std::string_view, 3> axis_names = {"x", "y", "z"};

/// What a plan knows of the flag of one axis.
enum class Reversal : std::uint8_t { never, always, by_number, by_array };

const Array& flags_of(const Flip& flip, std::size_t axis) {
  return (axis == 0 ? flip.x : axis == 1 ? flip.y : flip.z).array;
}

void check_flag_shape(std::size_t axis, const Shape& shape) {
  if (shape.size() <= 1) return;
  refuse("flip", "{} must be one flag, or one for each image, got the shape {}", axis_names[axis],
         shape_text(shape));
}

plan::Entries flag_entries(const plan::Binder& binder, std::size_t axis) {
  plan::Entries entries = binder.entries(flags_of(settings_of<Flip>(binder), axis));
  check_flag_shape(axis, entries.shape);
  binder.require_count(axis_names[axis], entry_count(entries.shape, 0));
  return entries;
}

Reversal reversal_of(const plan::Binder& binder, std::size_t axis) {
  const Array& flags = flags_of(settings_of<Flip>(binder), axis);
  if (flags.shape().empty()) return flags.values()[0] != 0 ? Reversal::always : Reversal::never;
  return flag_entries(binder, axis).shape.empty() ? Reversal::by_number : Reversal::by_array;
}

plan::TraceStep flip_step(const Flip& flip, const plan::Binder& binder) {
  const std::vector<plan::Int3> sizes = binder.sizes();
  const std::array rows = {rows_of(flag_entries(binder, 0)), rows_of(flag_entries(binder, 1))};
  plan::TraceStep traced;
  for (std::int64_t image = 0; image < std::max<std::int64_t>(binder.batch(), 1); ++image) {
    const plan::Int3& size = plan::of_image(sizes, image);
    traced.placement.push_back({.size = size});
    std::array<plan::AxisMap, 2>& axes = traced.axes.emplace_back();
    for (std::size_t axis = 0; axis < 2; ++axis) {
      if (rows[axis].empty()) {
        traced.unknown = flags_of(flip, axis).parameter();
      } else if (static_cast<float>(plan::of_image(rows[axis], image)) != 0) {
        axes[axis] = {-1, static_cast<double>(size[axis] - 1)};
      }
    }
    if (std::max({sizes.size(), rows[0].size(), rows[1].size()}) == 1) break;
  }
  return traced;
}

}  // namespace

Declaration Flip::declare() {
  return {"flip",
          "Reverse the order of texels along axes",
          {changing(or_parameter({"x", &x, "swap left and right"})),
           changing(or_parameter({"y", &y, "swap top and bottom"})),
           changing(or_parameter({"z", &z, "swap front and back"}))},
          Place::composes};
}

void Flip::check() const {
  for (std::size_t axis = 0; axis < 3; ++axis)
    check_flag_shape(axis, flags_of(*this, axis).shape());
}

void Flip::lower(plan::Planner& planner) const {
  std::array<std::optional<ir::Value>, 3> flags;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Reversal reversal =
        planner.classify([axis](const plan::Binder& binder) { return reversal_of(binder, axis); });
    if (reversal == Reversal::never) continue;
    if (static_cast<int>(axis) >= planner.layout().spatial_rank()) {
      refuse("flip", "{} needs a texture with that axis, got layout {}", axis_names[axis],
             planner.layout().name());
    }
    const auto entries = [axis](const plan::Binder& binder) { return flag_entries(binder, axis); };
    const Array& option = flags_of(*this, axis);
    if (reversal == Reversal::always) {
      flags[axis] = ir::parameter(1);
    } else if (reversal == Reversal::by_number) {
      flags[axis] = planner.named_number(option.parameter(), std::nullopt);
    } else {
      flags[axis] = planner.numbers(
          series_of(option, planner.example(entries).shape, 0, planner),
          [entries](const plan::Binder& binder) { return rows_of(entries(binder)); })[0];
    }
  }
  planner.flip(flags, rule(flip_step));
}

}  // namespace texloom::steps

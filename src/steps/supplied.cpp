#include "steps/supplied.h"

#include "core/refuse.h"

namespace texloom::steps {

void require_array(std::string_view step, const Array& option, const plan::Planner& planner) {
  const std::string& name = option.parameter();
  if (name.empty() || planner.argument("@" + name) != nullptr) return;
  refuse(step, "expected an array for the parameter '{}', got none", name);
}

plan::Series series_of(const Array& option, const Shape& shape, int entry_rank,
                       const plan::Planner& planner) {
  const bool has_axis = std::ssize(shape) > entry_rank;
  plan::Series series{
      .by_image = has_axis && planner.layout().has('n') && (planner.is_open() || shape[0] != 1),
      .argument = option.parameter().empty() ? "" : "@" + option.parameter(),
      .entry_rank = entry_rank,
      .entry_width = entry_rank == 0 ? 1 : static_cast<int>(shape.back())};
  for (std::size_t axis = has_axis ? 1 : 0; axis < shape.size(); ++axis) {
    series.columns *= static_cast<int>(shape[axis]);
  }
  return series;
}

}  // namespace texloom::steps

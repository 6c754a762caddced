#include "steps/step.h"

#include <algorithm>

namespace texloom::detail {

std::vector<std::size_t> Step::changed_options() const {
  std::vector<std::size_t> changed;
  for (std::size_t index = 0; index < options().size(); ++index) {
    if (!steps::same_value(options()[index].second, info().options[index].default_value))
      changed.push_back(index);
  }
  return changed;
}

bool have_one_structure(std::span<const std::shared_ptr<const Step>> a,
                        std::span<const std::shared_ptr<const Step>> b) {
  return std::ranges::equal(a, b,
                            [](const auto& x, const auto& y) { return x->has_structure_of(*y); });
}

}  // namespace texloom::detail

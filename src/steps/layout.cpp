#include "core/refuse.h"
#include "plan/planner.h"
#include "steps/steps.h"

namespace texloom::steps {

Declaration ChangeLayout::declare() {
  return {"layout",
          "Order the output's axes",
          {{"order", &order, "letters of n, d, h, w and c, such as chw; or slices4", finite,
            Need::positional}},
          Place::orders_axes};
}

void ChangeLayout::check() const { (void)Layout(order); }

void ChangeLayout::lower(plan::Planner& planner) const {
  const Layout from = planner.layout();
  const Layout to(order);
  if (to.spatial_rank() != from.spatial_rank()) {
    refuse("layout", "the order must keep the spatial axes of {}, got {}", from.name(), to.name());
  }
  if (!to.has('c') && planner.channels() != 1) {
    refuse("layout", "{} channels need an order with c, got {}", planner.channels(), to.name());
  }
  planner.set_layout(from.has('n') && !to.has('n') ? Layout("n" + std::string(to.axes())) : to);
}

}  // namespace texloom::steps

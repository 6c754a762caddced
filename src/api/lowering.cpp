#include "api/lowering.h"

#include "steps/steps.h"

namespace texloom::detail {

plan::Plan make_plan(const plan::Run& run, const plan::PlanOptions& options) {
  std::size_t whole_frames = run.steps.size();
  while (whole_frames > 0 && run.steps[whole_frames - 1]->place() != steps::Place::precedes_boxes) {
    --whole_frames;
  }
  plan::Planner planner(run, options);
  if (steps::keep_yuv(run.steps, run.sources[0].format)) planner.keep_yuv();
  for (std::size_t index = 0; index <= run.steps.size(); ++index) {
    if (index == whole_frames && run.find("boxes") != nullptr) {
      planner.finish_cast();
      planner.take_boxes();
    }
    if (index == run.steps.size()) break;
    const Step& step = *run.steps[index];
    planner.begin_step(index, step.name(), step.place() == steps::Place::composes);
    if (step.place() < steps::Place::converts) {
      planner.finish_cast();
      if (planner.format().big_endian) (void)planner.values();
    }
    step.lower(planner);
  }
  return std::move(planner).finish();
}

}  // namespace texloom::detail

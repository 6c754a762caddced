#pragma once

#include "plan/planner.h"

namespace texloom::detail {

/// Lowers the run's steps, with its boxes in their place among them.
plan::Plan make_plan(const plan::Run& run, const plan::PlanOptions& options);

}  // namespace texloom::detail

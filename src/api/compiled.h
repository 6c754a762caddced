#pragma once

// What a Program shares with those bound from it: its plans, their kernels, and memory.

#include <list>
#include <memory>
#include <vector>

#include "api/inputs.h"
#include "api/memory_pool.h"
#include "api/schedule.h"

namespace texloom::detail {

struct Target {
  Device device;
  bool any_size = false;
  bool fast_paths = true;
  /// Stands in for the device's own, to record a run.
  Backend* recorder = nullptr;

  Backend& backend() const { return recorder != nullptr ? *recorder : device.backend(); }
};

/// A plan on a device.
class ReadyPlan {
 public:
  ReadyPlan(plan::Plan plan, const Inputs& inputs, const Target& target);

  const plan::Plan& plan() const { return plan_; }
  const OperandSources& operands() const { return operands_; }
  plan::Reading reading_of(std::size_t argument) const { return readings_[argument]; }
  /// It keeps those of the last few sizes.
  std::shared_ptr<const Schedule> schedule(const std::vector<plan::PassSizes>& sizes) const;
  std::int64_t held_bytes() const;

 private:
  std::shared_ptr<const Kernel> kernel(std::size_t index,
                                       std::shared_ptr<const plan::Pass> pass) const;

  plan::Plan plan_;
  Target target_;
  OperandSources operands_;
  std::vector<plan::Reading> readings_;
  /// For each pass, the one that those of other sizes are made from.
  mutable std::vector<std::shared_ptr<const Kernel>> first_kernels_;
  /// The most recently used comes first.
  mutable std::list<std::shared_ptr<const Schedule>> schedules_;
};

class Compiled {
 public:
  struct Bound {
    std::shared_ptr<const ReadyPlan> plan;
    plan::Values values;
  };

  explicit Compiled(Target target);

  const Target& target() const { return target_; }
  /// Finds the plan that serves `inputs`, or makes one. It reads the arguments that lie on the
  /// host, and those that the plan needs there. With `way`, it also records the way back.
  Bound bind(Inputs& inputs, plan::Way* way = nullptr);
  std::shared_ptr<const ReadyPlan> add(plan::Plan plan, const Inputs& inputs);
  /// For plain copies of any size: 0 of the source, and 1 of the target.
  std::shared_ptr<Compiled> copier(std::size_t side);
  /// How many plans it has made.
  std::size_t plans() const;
  std::int64_t held_bytes() const;

  MemoryPool workspaces;
  /// For the copies that `run_from_host` makes, on the device and on the host.
  MemoryPool staging;
  MemoryPool host_staging;
  /// For dense copies of native textures, and of views that are out of order.
  MemoryPool mirrors;

 private:
  std::shared_ptr<const ReadyPlan> plan_at(std::size_t index) const;

  Target target_;
  /// Only numbers of another kind need a further one, such as a camera of another model.
  std::vector<std::shared_ptr<const ReadyPlan>> plans_;
  std::array<std::shared_ptr<Compiled>, 2> copiers_;
};

}  // namespace texloom::detail

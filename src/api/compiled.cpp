#include "api/compiled.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "api/checks.h"
#include "api/lowering.h"
#include "core/samples.h"
#include "os/fork.h"

namespace texloom::detail {
namespace {

constexpr std::size_t max_schedules = 8;
constexpr std::size_t max_plans = 16;

OperandSource hold(const Array& list, const TextureDescription& texture, const Target& target) {
  const auto size = static_cast<std::size_t>(size_of(texture.format.type));
  std::vector<std::byte> bytes(list.values().size() * size);
  for (std::size_t i = 0; i < list.values().size(); ++i) {
    const std::uint64_t bits = stored_bits(list.values()[i], texture.format.type);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  const std::shared_ptr<Allocation> memory = target.backend().make_table(bytes);
  return {.memory = memory, .held = TextureView(memory->data(), texture, target.device)};
}

std::optional<plan::Values> bind_to(const ReadyPlan& ready, Inputs& inputs, plan::Way* way) {
  for (std::size_t i = 0; i < inputs.arguments.size(); ++i) {
    plan::Argument& argument = inputs.arguments[i];
    const plan::Reading reading = ready.reading_of(i);
    if (!argument.view || reading == plan::Reading::list) continue;
    if (is_host(*argument.view) || reading == plan::Reading::on_host || way != nullptr) {
      read_numbers(argument, inputs.stream);
    }
  }
  if (way != nullptr) *way = {};
  return ready.plan().bind(inputs.run(), way);
}

}  // namespace

ReadyPlan::ReadyPlan(plan::Plan plan, const Inputs& inputs, const Target& target)
    : plan_(std::move(plan)), target_(target), first_kernels_(plan_.passes.size() + 1) {
  for (const plan::Argument& argument : inputs.arguments) {
    readings_.push_back(plan_.arguments.at(argument.name));
  }
  for (const plan::PlannedPass& planned : plan_.passes) {
    std::vector<OperandSource>& sources = operands_.emplace_back();
    for (const plan::Operand& operand : planned.pass.operands) {
      const auto found =
          std::ranges::find(inputs.arguments, operand.argument, &plan::Argument::name);
      sources.push_back(
          operand.held ? hold(*operand.held, operand.texture, target)
                       : OperandSource{static_cast<std::size_t>(found - inputs.arguments.begin())});
    }
  }
}

std::shared_ptr<const Schedule> ReadyPlan::schedule(
    const std::vector<plan::PassSizes>& sizes) const {
  std::unique_lock lock(os::fork_safe_mutex(this));
  const auto found =
      std::ranges::find_if(schedules_, [&](const auto& each) { return each->sizes() == sizes; });
  if (found != schedules_.end()) {
    schedules_.splice(schedules_.begin(), schedules_, found);
    return schedules_.front();
  }
  lock.unlock();
  auto made = std::make_shared<const Schedule>(plan_, sizes, [this](std::size_t index, auto pass) {
    return kernel(index, std::move(pass));
  });
  // Freeing tables may wait for the device, so it happens outside the lock.
  std::list<std::shared_ptr<const Schedule>> dropped;
  lock.lock();
  schedules_.push_front(made);
  if (schedules_.size() > max_schedules) {
    dropped.splice(dropped.end(), schedules_, std::prev(schedules_.end()));
  }
  lock.unlock();
  return made;
}

std::shared_ptr<const Kernel> ReadyPlan::kernel(std::size_t index,
                                                std::shared_ptr<const plan::Pass> pass) const {
  std::unique_lock lock(os::fork_safe_mutex(this));
  const std::shared_ptr<const Kernel> first = first_kernels_[index];
  lock.unlock();
  if (first && pass->any_size) return first->resized(std::move(pass));
  std::shared_ptr<const Kernel> made =
      target_.backend().prepare(std::move(pass), target_.fast_paths);
  lock.lock();
  if (!first_kernels_[index]) first_kernels_[index] = made;
  return made;
}

std::int64_t ReadyPlan::held_bytes() const {
  std::int64_t bytes = 0;
  for (const std::vector<OperandSource>& sources : operands_) {
    for (const OperandSource& source : sources) {
      if (source.held) bytes += source.held->description().dense_bytes();
    }
  }
  std::unique_lock lock(os::fork_safe_mutex(this));
  const std::vector schedules(schedules_.begin(), schedules_.end());
  lock.unlock();
  for (const auto& schedule : schedules) bytes += schedule->held_bytes();
  return bytes;
}

Compiled::Compiled(Target target)
    : workspaces(target.device),
      staging(target.device),
      host_staging(Device()),
      mirrors(target.device),
      target_(std::move(target)) {}

Compiled::Bound Compiled::bind(Inputs& inputs, plan::Way* way) {
  for (std::size_t index = 0; const auto ready = plan_at(index); ++index) {
    if (auto values = bind_to(*ready, inputs, way)) return {ready, *std::move(values)};
  }
  const plan::PlanOptions options{target_.any_size, !target_.backend().capabilities().is_host};
  const auto ready = add(make_plan(inputs.run(), options), inputs);
  if (auto values = bind_to(*ready, inputs, way)) return {ready, *std::move(values)};
  // The numbers that this plan has had read need another.
  return bind(inputs, way);
}

std::shared_ptr<const ReadyPlan> Compiled::add(plan::Plan plan, const Inputs& inputs) {
  auto ready = std::make_shared<const ReadyPlan>(std::move(plan), inputs, target_);
  std::shared_ptr<const ReadyPlan> dropped;
  const std::lock_guard lock(os::fork_safe_mutex(this));
  // The first serves the numbers that the Program was compiled with.
  if (plans_.size() == max_plans) {
    dropped = plans_[1];
    plans_.erase(plans_.begin() + 1);
  }
  plans_.push_back(ready);
  return ready;
}

std::shared_ptr<const ReadyPlan> Compiled::plan_at(std::size_t index) const {
  const std::lock_guard lock(os::fork_safe_mutex(this));
  return index < plans_.size() ? plans_[index] : nullptr;
}

std::shared_ptr<Compiled> Compiled::copier(std::size_t side) {
  const std::lock_guard lock(os::fork_safe_mutex(this));
  if (!copiers_[side]) copiers_[side] = std::make_shared<Compiled>(Target{target_.device, true});
  return copiers_[side];
}

std::size_t Compiled::plans() const {
  const std::lock_guard lock(os::fork_safe_mutex(this));
  return plans_.size();
}

std::int64_t Compiled::held_bytes() const {
  std::int64_t bytes = workspaces.idle_bytes() + staging.idle_bytes() + host_staging.idle_bytes() +
                       mirrors.idle_bytes();
  for (std::size_t index = 0; const auto ready = plan_at(index); ++index) {
    bytes += ready->held_bytes();
  }
  return bytes;
}

}  // namespace texloom::detail

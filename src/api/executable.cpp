#include "api/executable.h"

#include <algorithm>

#include "api/checks.h"
#include "api/natives.h"
#include "api/reordering.h"
#include "core/refuse.h"

namespace texloom::detail {

Executable::Executable(std::shared_ptr<Compiled> compiled, Inputs inputs)
    : compiled_(std::move(compiled)),
      inputs_(std::move(inputs)),
      bound_(compiled_->bind(inputs_)),
      schedule_(bound_.plan->schedule(bound_.values.passes)) {}

Inputs Executable::inputs_for(std::span<const SharedStep> steps,
                              std::span<const TextureDescription> sources,
                              const RunOptions& options) const {
  const bool any_size = compiled_->target().any_size;
  if (sources.size() != inputs_.sources.size() && !(any_size && inputs_.is_list)) {
    refuse("source", "the program was compiled for {} frames, got {}", inputs_.sources.size(),
           sources.size());
  }
  Inputs next{{steps.begin(), steps.end()},
              {},
              inputs_.is_list,
              inputs_.arguments,
              options.parameters,
              options.stream};
  next.parameters.insert(inputs_.parameters.begin(), inputs_.parameters.end());
  next.sources.reserve(sources.size());
  for (std::size_t i = 0; i < sources.size(); ++i) {
    next.sources.push_back(
        accepted("source", sources[i], inputs_.sources[any_size ? 0 : i], any_size));
  }
  check_argument_names(next.arguments, options);
  for (std::size_t i = 0; i < next.arguments.size(); ++i) {
    plan::Argument& argument = next.arguments[i];
    const TextureView* given = given_for(argument, options);
    if (given == nullptr) continue;
    const TextureDescription& array = given->description();
    if (ready_plan().reading_of(i) == plan::Reading::list) {
      argument.description =
          accepted(argument.subject(), description_for(*given, argument.description),
                   argument.description, any_size);
    } else if (any_size || array.shape() == argument.description.shape()) {
      argument.description = array;
    } else {
      refuse_other(argument.subject(), array, argument.description);
    }
    check_place(argument.subject(), *given, device(), Reach::device_or_host);
    argument.view = *given;
    argument.numbers.reset();
  }
  next.validate();
  return next;
}

bool Executable::serves(std::span<const TextureView> sources, const RunOptions& options) const {
  const auto has_extent = [](const TextureView& view, const TextureDescription& description) {
    return view.description().extent == description.extent;
  };
  if (!std::ranges::equal(sources, inputs_.sources, has_extent)) return false;
  for (const auto& [name, shapes] : plan().checked_parameters) {
    if (options.parameters.contains(name)) return false;
  }
  for (std::size_t i = 0; i < inputs_.arguments.size(); ++i) {
    const plan::Argument& argument = inputs_.arguments[i];
    const TextureView* given = given_for(argument, options);
    if (given == nullptr) continue;
    const plan::Reading reading = ready_plan().reading_of(i);
    const bool is_same = reading == plan::Reading::list
                             ? has_extent(*given, argument.description)
                             : reading == plan::Reading::anywhere && !is_host(*given) &&
                                   !argument.numbers &&
                                   given->description() == argument.description;
    if (!is_same) return false;
  }
  return true;
}

Call Executable::call_of(std::span<const TextureView> sources, const TextureView& target,
                         const RunOptions& options, const Parameters& parameters) const {
  Call call{sources, target, {}, parameters, options.stream, options.workspace};
  check_argument_names(inputs_.arguments, options);
  for (std::size_t i = 0; i < inputs_.arguments.size(); ++i) {
    const plan::Argument& argument = inputs_.arguments[i];
    if (argument.numbers) continue;
    const TextureView* given = given_for(argument, options);
    call.arguments[i] = given == nullptr && argument.view ? &*argument.view : given;
    if (call.arguments[i] != nullptr) continue;
    if (argument.name[0] == '@') {
      refuse("parameters", "expected an array for the parameter '{}', got none",
             argument.subject());
    }
    refuse(argument.name, "the program was compiled for {}, got none",
           argument.description.to_string());
  }
  return call;
}

void Executable::run(const Call& call, const std::optional<Address>& workspace) const {
  if (needs_buffers(*schedule_, call)) {
    run_through_buffers(*this, call, workspace);
    return;
  }
  if (needs_reordering(*this, call)) {
    run_reordered(*this, call, workspace);
    return;
  }
  const std::int64_t bytes = schedule_->workspace_bytes();
  const auto run_in = [&](Address address) {
    schedule_->run(call, bound_.plan->operands(), bound_.values.slots, address, device());
  };
  if (workspace || bytes == 0) {
    run_in(workspace.value_or(Address()));
  } else if (call.workspace && call.workspace->bytes() >= bytes) {
    run_in({call.workspace->data()});
  } else {
    const MemoryPool::Lease lease = compiled_->workspaces.lend(bytes, call.stream.handle());
    run_in({lease.memory().data()});
    lease.memory().used_on(call.stream.handle());
  }
}

plan::Way Executable::way(const std::optional<plan::Box>& box) const {
  Inputs inputs = inputs_;
  if (plan::Argument* boxes = inputs.find("boxes"); box && boxes != nullptr) {
    boxes->numbers = Array({1, 4}, {box->begin(), box->end()});
    boxes->view.reset();
  }
  plan::Way way;
  compiled_->bind(inputs, &way);
  return way;
}

}  // namespace texloom::detail

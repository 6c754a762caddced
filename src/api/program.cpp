#include "texloom/program.h"

#include <algorithm>

#include "api/checks.h"
#include "api/executable.h"
#include "api/natives.h"
#include "api/staging.h"
#include "core/refuse.h"

namespace texloom {
namespace {

using detail::Executable;
using detail::Reach;

void run_checked(const Executable& own, std::span<const TextureView> frames,
                 const TextureView& target, const RunOptions& options, Reach reach) {
  for (const Plane& plane : target.planes()) {
    if (!plane.native || plane.native->protection.empty()) continue;
    refuse("out", "the texture cannot be written: {}", plane.native->protection);
  }
  std::optional<Executable> other;
  if (!own.serves(frames, options)) {
    std::vector<TextureDescription> sources;
    sources.reserve(frames.size());
    for (const TextureView& frame : frames) {
      sources.push_back(detail::description_for(frame, own.inputs().sources[0]));
    }
    other.emplace(own.compiled(), own.inputs_for(own.inputs().steps, sources, options));
  }
  const Executable& executable = other ? *other : own;

  const Parameters& bound = executable.inputs().parameters;
  Parameters merged;
  if (!bound.empty() && !options.parameters.empty()) {
    merged = options.parameters;
    merged.insert(bound.begin(), bound.end());
  }
  const detail::Call call = executable.call_of(frames, target, options,
                                               bound.empty()    ? options.parameters
                                               : merged.empty() ? bound
                                                                : merged);
  // Other sizes may need more than the Program has asked for, and then use its own memory.
  check_call(executable, call, reach,
             std::min(own.schedule().workspace_bytes(), executable.schedule().workspace_bytes()));
  const auto needs_copy = [&](const TextureView* list) {
    return list != nullptr && list->device() != own.device();
  };
  if (reach == Reach::device && std::ranges::none_of(call.arguments, needs_copy)) {
    executable.run(call);
  } else {
    run_staged(executable, call);
  }
}

}  // namespace

void Program::run(const TextureView& source, const TextureView& target,
                  const RunOptions& options) const {
  run({&source, 1}, target, options);
}

void Program::run(std::span<const TextureView> frames, const TextureView& target,
                  const RunOptions& options) const {
  run_checked(*executable_, frames, target, options, Reach::device);
}

void Program::run_from_host(const TextureView& source, const TextureView& target,
                            const RunOptions& options) const {
  run_from_host({&source, 1}, target, options);
}

void Program::run_from_host(std::span<const TextureView> frames, const TextureView& target,
                            const RunOptions& options) const {
  run_checked(*executable_, frames, target, options, Reach::device_or_host);
}

Program Program::bind(const TextureDescription& source, const RunOptions& options) const {
  return bind({&source, 1}, options);
}

Program Program::bind(std::span<const TextureDescription> frames, const RunOptions& options) const {
  const Executable& own = *executable_;
  detail::check_parameter_names(own.plan(), options.parameters);
  return Program(std::make_shared<const Executable>(
      own.compiled(), own.inputs_for(own.inputs().steps, frames, options)));
}

const Device& Program::device() const { return executable_->device(); }

const TextureDescription& Program::output_description() const { return executable_->output(); }

Texture Program::make_output() const { return Texture(output_description(), device()); }

std::int64_t Program::workspace_bytes() const { return executable_->schedule().workspace_bytes(); }

Workspace Program::make_workspace() const { return {workspace_bytes(), device()}; }

std::int64_t Program::held_bytes() const { return executable_->compiled()->held_bytes(); }

std::string Program::explain() const { return executable_->schedule().explain(device().name()); }

}  // namespace texloom

// A Program as files for other programs.

#include <algorithm>

#include "api/executable.h"
#include "api/lowering.h"
#include "core/arithmetic.h"
#include "core/names.h"
#include "core/refuse.h"
#include "export/recorder.h"
#include "export/texture/form.h"
#include "texloom/program.h"

namespace texloom {
namespace {

using Role = exports::Resource::Role;

constexpr std::int64_t frame_alignment = 16;

gpu::Language language_of(const std::string& name) {
  const auto* found = std::ranges::find(exports::language_names, lower_case(name));
  if (found == exports::language_names.end()) {
    refuse("export", "language must be cuda, opencl or metal, got '{}'", name);
  }
  return static_cast<gpu::Language>(found - exports::language_names.begin());
}

exports::Form form_of(const std::string& name) {
  const auto* found = std::ranges::find(exports::form_names, lower_case(name));
  if (found == exports::form_names.end()) {
    refuse("export", "form must be buffer, texture or function, got '{}'", name);
  }
  return static_cast<exports::Form>(found - exports::form_names.begin());
}

/// Declares one buffer that holds dense arrays, one after the other.
std::vector<TextureView> declare_buffer(exports::Recorder& recorder, const std::string& name,
                                        Role role, std::span<const TextureDescription> arrays) {
  exports::Resource resource{name, role};
  for (const TextureDescription& array : arrays) {
    resource.arrays.push_back({array, round_up(resource.bytes, frame_alignment)});
    resource.bytes = resource.arrays.back().offset + array.dense_bytes();
  }
  const void* buffer = recorder.add(resource);
  std::vector<TextureView> views;
  for (const auto& [description, offset] : resource.arrays) {
    const TextureView at_start(buffer, description);
    std::vector<Plane> planes(at_start.planes().begin(), at_start.planes().end());
    for (Plane& plane : planes) plane.offset += offset;
    views.emplace_back(planes, description, Device());
  }
  return views;
}

/// The Program's descriptions, without the values that it was bound to.
detail::Inputs unbound_inputs(const detail::Executable& executable) {
  detail::Inputs inputs = executable.inputs();
  for (plan::Argument& argument : inputs.arguments)
    argument = {argument.name, argument.description};
  return inputs;
}

void check_exported(const plan::Argument& argument, plan::Reading reading) {
  const std::string_view name = argument.subject();
  if (reading == plan::Reading::on_host) {
    refuse("export",
           "these steps need the numbers of '{}' on the host; boxes need a resize to a width and a "
           "height, layers a batch of one size, and sigma a window",
           name);
  }
  if (argument.name[0] == '@' && exports::is_resource_name(name)) {
    refuse("export", "a parameter's array must not have the name of another resource, got '{}'",
           name);
  }
}

exports::Manifest buffer_form(const detail::Executable& executable, gpu::Language language) {
  const auto recorder = std::make_shared<exports::Recorder>(language);
  const detail::Inputs inputs = unbound_inputs(executable);
  const std::vector sources = declare_buffer(*recorder, "source", Role::input, inputs.sources);
  std::vector<TextureView> arguments;
  for (const plan::Argument& argument : inputs.arguments) {
    arguments.push_back(declare_buffer(*recorder, std::string(argument.subject()), Role::input,
                                       {&argument.description, 1})[0]);
  }
  const TextureView target =
      declare_buffer(*recorder, "target", Role::output, {&executable.output(), 1})[0];

  const detail::Target recording{.fast_paths = executable.compiled()->target().fast_paths,
                                 .recorder = recorder.get()};
  const detail::Executable recorded(std::make_shared<detail::Compiled>(recording), inputs);
  for (const auto& [name, shapes] : recorded.plan().checked_parameters) {
    if (shapes) check_exported({"@" + name}, plan::Reading::on_host);
  }
  const RunOptions none;
  detail::Call call{sources, target, {}, inputs.parameters, none.stream, none.workspace};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    check_exported(inputs.arguments[i], recorded.ready_plan().reading_of(i));
    call.arguments[i] = &arguments[i];
  }
  detail::Address workspace;
  if (const std::int64_t bytes = recorded.schedule().workspace_bytes(); bytes > 0) {
    workspace.data = recorder->add({"workspace", Role::scratch, bytes});
  }
  recorded.run(call, workspace);

  exports::Manifest manifest = recorder->manifest();
  manifest.passes = recorded.schedule().explain(exports::language_name(language));
  return manifest;
}

exports::Manifest texture_form(const detail::Executable& executable, gpu::Language language,
                               exports::Form form) {
  const detail::Inputs inputs = unbound_inputs(executable);
  for (const plan::Argument& argument : inputs.arguments) {
    const bool is_list = argument.name == "points" ||
                         (argument.name == "layers" && inputs.run().find("points") != nullptr);
    if (is_list) continue;
    refuse("export", "the texture form does not serve {}; use the buffer form",
           argument.name[0] == '@' ? "an array for a parameter" : argument.name);
  }
  if (executable.output().format.yuv)
    refuse("export", "the texture form does not serve a YUV output; use the buffer form");
  const plan::Plan plan = detail::make_plan(inputs.run(), {.names_lenses = true});
  const std::vector<plan::PassSizes> sizes =
      plan.bind(inputs.run()).value_or(plan::Values()).passes;
  std::vector<plan::Pass> passes;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    passes.push_back(sized(plan.passes[i].pass, sizes[i], {0, sizes[i].target.batch}));
  }
  return exports::texture_form(passes, inputs.parameters, language, form);
}

}  // namespace

std::string Program::source(std::string_view language) const {
  return export_kernels({.language = std::string(language)}).source;
}

Export Program::export_kernels(const ExportOptions& options) const {
  const gpu::Language language = language_of(options.language);
  const exports::Form form = form_of(options.form);
  exports::check_entry_name(options.name);
  if (output_description().extent.samples() == 0) {
    refuse("export", "expected an output with texels, got {}", output_description().to_string());
  }
  const exports::Manifest manifest = form == exports::Form::buffer
                                         ? buffer_form(*executable_, language)
                                         : texture_form(*executable_, language, form);
  return {manifest.source(options.name), manifest.json(options.name)};
}

}  // namespace texloom

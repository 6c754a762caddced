#include "export/texture/form.h"

#include <fmt/format.h>

#include "core/arithmetic.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "export/texture/kernel.h"

namespace texloom::exports {
namespace {

constexpr std::uint32_t workgroup_side = 8;

Resource texture_resource(std::string name, Resource::Role role, const TextureResource& texture) {
  return {.name = std::move(name), .role = role, .bytes = texture.bytes(), .texture = texture};
}

/// A list that the pipeline holds. Its samples are 4 bytes each.
Resource constant_texture(std::string name, const TextureResource& texture, const Array& list) {
  Resource resource = texture_resource(std::move(name), Resource::Role::constant, texture);
  resource.words.resize(static_cast<std::size_t>(resource.bytes / 4));
  const auto channels = static_cast<std::size_t>(texture.extent.channels);
  const auto components = static_cast<std::size_t>(texture.texel.components);
  for (std::size_t i = 0; i < list.values().size(); ++i) {
    resource.words[i / channels * components + i % channels] =
        static_cast<std::uint32_t>(stored_bits(list.values()[i], texture.texel.type));
  }
  return resource;
}

void add_pass(Manifest& manifest, const plan::Pass& pass, std::size_t index, bool is_last,
              const Parameters& parameters) {
  const TexturePass each(pass, manifest.language);
  Dispatch dispatch{
      .kernel = index, .threads = {workgroup_side, workgroup_side, 1}, .lens = each.lens};
  const auto bind = [&](Resource resource) {
    dispatch.bindings.push_back(resource.name);
    manifest.resources.push_back(std::move(resource));
  };
  const auto bind_list = [&](const char* name, const std::optional<TextureResource>& texture,
                             std::optional<int> operand) {
    if (!texture || !operand) return;
    const std::optional<Array>& held = pass.operands[*operand].held;
    if (held && manifest.form == Form::function) {
      refuse("export",
             "the function form takes its {} from its caller, so the steps may not hold them",
             name);
    }
    if (manifest.form == Form::function) return;
    bind(held ? constant_texture(fmt::format("{}_{}", name, index), *texture, *held)
              : texture_resource(name, Resource::Role::input, *texture));
  };
  if (index == 0) {
    bind(texture_resource("source", Resource::Role::input, each.source));
  } else {
    dispatch.bindings.push_back(fmt::format("image_{}", index - 1));
  }
  if (each.chroma) bind(texture_resource("chroma", Resource::Role::input, *each.chroma));
  bind(is_last ? texture_resource("target", Resource::Role::output, each.target)
               : texture_resource(fmt::format("image_{}", index), Resource::Role::scratch,
                                  each.target));
  const bool covers_source = each.repeats_each_texel();
  dispatch.covers = covers_source ? dispatch.bindings.front() : dispatch.bindings.back();
  if (each.gather != nullptr) {
    bind_list("points", each.points, each.gather->points);
    bind_list("layers", each.layers, each.gather->layers);
  }

  const std::array size = (covers_source ? each.source : each.target).size();
  for (std::size_t axis = 0; axis < 3; ++axis) {
    dispatch.workgroups[axis] = static_cast<std::uint32_t>(
        ceil_div(size[axis], static_cast<std::int64_t>(dispatch.threads[axis])));
  }
  for (const int parameter : each.named) {
    const ir::Parameter& named = pass.parameters[parameter];
    const auto given = parameters.find(named.name);
    dispatch.parameters[named.name].push_back(dispatch.arguments.size());
    dispatch.arguments.push_back(given == parameters.end() ? named.words[0]
                                                           : word_of(given->second, named.kind));
  }
  manifest.passes += plan::describe(pass, index, std::string(language_name(manifest.language)), "");
  TextureKernel kernel = texture_kernel(each, manifest.form);
  manifest.kernels.push_back(std::move(kernel.source));
  manifest.signature = std::move(kernel.signature);
  manifest.dispatches.push_back(std::move(dispatch));
}

}  // namespace

Manifest texture_form(std::span<const plan::Pass> passes, const Parameters& parameters,
                      gpu::Language language, Form form) {
  if (form == Form::function && passes.size() > 1) {
    refuse("export",
           "the function form serves one pass, got {}; export them one by one, or use the texture "
           "form",
           passes.size());
  }
  Manifest manifest{.language = language, .form = form};
  for (std::size_t index = 0; index < passes.size(); ++index) {
    add_pass(manifest, passes[index], index, index + 1 == passes.size(), parameters);
  }
  return manifest;
}

}  // namespace texloom::exports

#include "export/metal_texture/form.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/arithmetic.h"
#include "core/footprint.h"
#include "core/names.h"
#include "core/refuse.h"
#include "core/samples.h"
#include "export/metal_texture/pass.h"

namespace texloom::exports {
namespace {

constexpr std::int64_t max_median_side = 5;
constexpr std::int64_t max_median_samples = 27;
constexpr std::uint32_t workgroup_side = 8;

void serve_if(bool is_served, std::string_view what) {
  if (!is_served) refuse("export", "the texture form does not serve {}; use the buffer form", what);
}

void check_served(const TexturePass& each) {
  serve_if(!each.pass.separate_sources && !each.pass.geometry_by_image, "a list of frames");
  serve_if(!each.pass.mirrors(), "flip");
  serve_if(each.gather == nullptr || !each.gather->samples, "a warp with antialias");
  const auto is_in_slot = [](const ir::Parameter& number) { return number.cell.has_value(); };
  serve_if(std::ranges::none_of(each.pass.parameters, is_in_slot),
           "numbers for each of more than four channels");
  const Filter filter = each.resampling.filter;
  serve_if(!each.resampling.antialias || filter == Filter::nearest || filter == Filter::area,
           "a resize with antialias");
  if (each.points && each.points->type == Type::uint32 && each.gather->integer) {
    const Border border = each.gather->border;
    serve_if(border == Border::constant || border == Border::clamp,
             fmt::format("uint32 points with the border {}", name_of(border)));
  }
  if (each.stencil != nullptr) {
    const auto [x, y, z] = each.stencil->footprint;
    serve_if(std::max({x, y, z}) <= max_median_side && x * y * z <= max_median_samples,
             fmt::format("a median above 5x5 or 3x3x3, such as {}", each.pass.labels.taps));
  }
}

/// Plane 0 is the luma, and plane 1 holds both U and V.
MetalTexture source_texture(const TextureDescription& source, int plane) {
  if (!source.format.yuv) return {"source", source};
  const Yuv& yuv = *source.format.yuv;
  serve_if(yuv.halves_rows() && yuv.packing != Yuv::Packing::i420, name_of(yuv.packing));
  Extent extent = plane_extent(source, plane);
  extent.channels = plane + 1;
  return {"source", {{source.format.type, Encoding::unorm}, "nhwc", extent}};
}

std::optional<MetalTexture> list_texture(std::string_view role, const TextureDescription* list) {
  return list != nullptr ? std::optional<MetalTexture>({role, *list}) : std::nullopt;
}

bool can_be_direct(const TexturePass& each) {
  const plan::Pass& pass = each.pass;
  if (each.source.type != each.target.type || each.source.is_unorm != each.target.is_unorm ||
      pass.decode) {
    return false;
  }
  // A filter that happens to have one tap at these sizes blends at others.
  if (!each.source.is_unorm) {
    return pass.copies_bits &&
           (each.separable == nullptr || each.resampling.filter == Filter::nearest ||
            !holds(Type::float32, each.source.type));
  }
  const bool compares =
      (each.gather != nullptr && each.gather->ignore) ||
      (each.stencil != nullptr && (each.stencil->ignore || each.stencil->threshold()));
  return !compares && (pass.copies_bits || pass.ops_are_identity());
}

Resource texture_resource(std::string name, Resource::Role role, const MetalTexture& texture) {
  return {.name = std::move(name), .role = role, .bytes = texture.bytes(), .texture = texture};
}

/// A list that the pipeline holds. Its samples are 4 bytes each.
Resource constant_texture(std::string name, const MetalTexture& texture, const Array& list) {
  Resource resource = texture_resource(std::move(name), Resource::Role::constant, texture);
  resource.words.resize(static_cast<std::size_t>(resource.bytes / 4));
  const auto channels = static_cast<std::size_t>(texture.extent.channels);
  const auto components = static_cast<std::size_t>(texture.components());
  for (std::size_t i = 0; i < list.values().size(); ++i) {
    resource.words[i / channels * components + i % channels] =
        static_cast<std::uint32_t>(stored_bits(list.values()[i], texture.type));
  }
  return resource;
}

void add_pass(Manifest& manifest, const plan::Pass& pass, std::size_t index, bool is_last,
              const Parameters& parameters) {
  const TexturePass each(pass);
  check_served(each);
  Dispatch dispatch{.kernel = index, .threads = {workgroup_side, workgroup_side, 1}};
  const auto bind = [&](Resource resource) {
    dispatch.bindings.push_back(resource.name);
    manifest.resources.push_back(std::move(resource));
  };
  const auto bind_list = [&](const char* name, const std::optional<MetalTexture>& texture,
                             std::optional<int> operand) {
    if (!texture || !operand) return;
    const std::optional<Array>& held = pass.operands[*operand].held;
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
  const bool covers_source = repeats_each_texel(each);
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
  manifest.passes += plan::describe(each.pass, index, "metal", "");
  manifest.kernels.push_back(texture_kernel(each));
  manifest.dispatches.push_back(std::move(dispatch));
}

}  // namespace

TexturePass::TexturePass(const plan::Pass& sized)
    : pass(sized),
      separable(std::get_if<plan::Separable>(&pass.taps)),
      gather(std::get_if<plan::Gather>(&pass.taps)),
      stencil(std::get_if<plan::Stencil>(&pass.taps)),
      resampling(separable != nullptr ? separable->resampling : plan::Resampling()),
      source(source_texture(pass.source.texture, 0)),
      target("output", pass.target.texture),
      is_direct(can_be_direct(*this)) {
  if (pass.source.texture.format.yuv) chroma = source_texture(pass.source.texture, 1);
  if (gather != nullptr) {
    points = list_texture("points", pass.list(gather->points));
    layers = list_texture("layers", pass.list(gather->layers));
  }
  for (int index = 0; index < std::ssize(pass.parameters); ++index) {
    if (!pass.parameters[index].name.empty()) named.push_back(index);
  }
}

Manifest texture_form(std::span<const plan::Pass> passes, const Parameters& parameters) {
  Manifest manifest{.language = gpu::Language::metal, .is_texture_form = true};
  for (std::size_t index = 0; index < passes.size(); ++index) {
    add_pass(manifest, passes[index], index, index + 1 == passes.size(), parameters);
  }
  return manifest;
}

}  // namespace texloom::exports

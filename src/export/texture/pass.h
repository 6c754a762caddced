#pragma once

// A pass on textures: which ones, and what a kernel's texels hold.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "export/texture_resource.h"
#include "gpu/codegen/texture_text.h"
#include "plan/plan.h"

namespace texloom::exports {

struct TexturePass {
  /// Refuses, by name, what the texture form cannot do.
  TexturePass(const plan::Pass& sized, gpu::Language language);

  const plan::Pass& pass;
  const plan::Geometry& geometry;
  gpu::Language language;
  /// Null unless the pass has that shape.
  const plan::Separable* separable;
  const plan::Gather* gather;
  const plan::Stencil* stencil;
  plan::Resampling resampling;

  /// Of a YUV frame, `source` is the luma.
  TextureResource source;
  std::optional<TextureResource> chroma;
  TextureResource target;
  std::optional<TextureResource> points;
  std::optional<TextureResource> layers;

  /// Whether texels go from load to store in the texture's own type and scale. Otherwise they are
  /// floats that hold the stored numbers, as in the IR.
  bool is_direct;
  /// The parameters of `map`, in their order in the struct `Parameters`.
  std::vector<int> named;
  /// The members of the struct `Lens`, and the bits of each.
  std::map<std::string, std::uint32_t> lens;

  gpu::TextureText text(const TextureResource& texture, const std::string& name) const {
    return {language, name, texture.kind, texture.texel, &texture == &target};
  }
  /// The type of one component of the taps.
  std::string_view scalar() const { return is_direct ? text(source, "").scalar() : "float"; }
  int source_rank() const { return pass.source.texture.layout.spatial_rank(); }
  bool is_layered() const { return gather != nullptr && gather->layered; }
  bool is_cropped() const;
  bool is_placed() const { return geometry.placement != plan::Region{.size = geometry.target}; }
  bool picks_nearest() const;
  /// Whether its kernel has a thread for each source texel, and not for each target texel.
  bool repeats_each_texel() const;
  /// Terms for the image of the batch, and the slice of its channels, that `layer` of the target
  /// is.
  std::string image_term() const;
  std::string slice_term() const;
};

}  // namespace texloom::exports

#pragma once

// What the writers of one texture kernel share.

#include <optional>
#include <string>
#include <vector>

#include "export/metal_texture/metal_texture.h"
#include "plan/plan.h"

namespace texloom::exports {

/// A pass on Metal textures: which ones, and what a shader's texels hold.
struct TexturePass {
  /// Refuses arrays that no Metal texture holds.
  explicit TexturePass(const plan::Pass& sized);

  const plan::Pass& pass;
  /// Null unless the pass has that shape.
  const plan::Separable* separable;
  const plan::Gather* gather;
  const plan::Stencil* stencil;
  plan::Resampling resampling;

  /// Of a YUV frame, `source` is the luma.
  MetalTexture source;
  std::optional<MetalTexture> chroma;
  MetalTexture target;
  std::optional<MetalTexture> points;
  std::optional<MetalTexture> layers;

  /// Whether texels go from load to store in Metal's own type and scale. Otherwise they are floats
  /// that hold the stored numbers, as in the IR.
  bool is_direct;
  /// The named parameters, in their order in the kernel's buffer.
  std::vector<int> named;

  /// The type of one component of the taps.
  std::string_view scalar() const { return is_direct ? source.scalar() : "float"; }
};

/// The IR of a pass as the functions that the texture template calls.
struct TextureFunctions {
  std::string code;
  /// Whether there is an `apply_ops`.
  bool has_ops = false;
  /// Whether there is an `is_ignored`.
  bool has_ignore = false;
};

TextureFunctions texture_functions(const TexturePass& each);

/// The whole source of its kernel.
std::string texture_kernel(const TexturePass& each);
/// Whether the kernel has a thread for each source texel, and not for each target texel.
bool repeats_each_texel(const TexturePass& each);
/// Whether a resize picks its texels from tables, as no formula in the kernel gives them.
bool has_index_tables(const TexturePass& each);

std::string float_literal(double value);

}  // namespace texloom::exports

#pragma once

// The taps of a pass as C. What they need of `helpers.cl`, they set in `macros`.

#include <functional>

#include "export/texture/formulas.h"
#include "gpu/codegen/c_text.h"

namespace texloom::exports {

/// `texel.x` to `texel.w`.
Terms components_of(std::string_view texel);

class Taps {
 public:
  Taps(const TexturePass& each, Formulas& formulas, Code& code, gpu::Replacements& macros);

  /// The components of the texel at a position within the source.
  Terms read(const Terms& at, std::string& body);
  /// A term for the result at a position, for any pass but one of the point shape.
  std::string result(const Terms& at, std::string& body);

 private:
  /// `form` for each axis of the source, with {0} for a name of `names`, {1} for the length and {2}
  /// for a term of `terms`.
  Terms on_axes(std::string_view form, std::string_view names = "ijk",
                const Terms& terms = {}) const;
  std::string on_components(std::string_view form) const;
  std::string in_loops(const Terms& heads, std::string body) const;
  std::vector<Variable> variables(const std::string& type, std::string_view names) const;
  gpu::Coordinates place(const Terms& at) const;

  Terms read_yuv(const Terms& at, std::string& body);
  /// Defines `texel_at`, which serves any position.
  void define_texel_at(Border border);
  bool set_ignored(std::optional<double> value);
  std::string resize(const Terms& at);
  std::string gather(const Terms& at, std::string& body);
  void define_sample_at();
  std::string median(const Terms& at);

  const TexturePass& each_;
  Formulas& formulas_;
  Code& code_;
  gpu::Replacements& macros_;
  std::string vector_;
};

}  // namespace texloom::exports

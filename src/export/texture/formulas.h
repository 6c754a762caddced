#pragma once

// The IR and the numbers of a pass as C, with the numbers written out.

#include <span>
#include <string>

#include "export/texture/code.h"
#include "export/texture/pass.h"

namespace texloom::exports {

std::string float_literal(double value);

/// The components of a texel are those that a kernel sees: red first, even in a `bgra` texture.
class Formulas {
 public:
  explicit Formulas(const TexturePass& each) : each_(each), pass_(each.pass) {}

  /// A term for each of `outputs`. What they share is appended to `body` as statements.
  Terms evaluate(const ir::Function& function, std::span<const int> outputs, const Terms& inputs,
                 const Terms& position, std::string& body);
  /// The components of the taps, from those that a read gives.
  Terms decode(const Terms& texel, const Terms& position, std::string& body);
  /// The components to store, from those of the taps. There are none if the ops change nothing.
  std::optional<Terms> apply_ops(const Terms& texel, const Terms& position, std::string& body);

  /// A vector of the taps' type, with 0 after `terms`.
  std::string vector(Terms terms) const;
  /// How many components of the taps matter.
  int components() const;
  std::string fill();
  std::string padding();
  /// A number of the taps, as a component.
  std::string tap_literal(double value) const;
  /// The name of a new table.
  std::string table(std::string_view type, const Terms& terms);
  const std::string& tables() const { return tables_; }

 private:
  bool has_channel_planes() const { return pass_.channel_planes > 1; }
  bool taps_are_bgra() const { return each_.source.texel.is_bgra && !pass_.decode; }
  bool has_ops() const;
  std::string channel_term() const;
  std::string chosen(std::string_view type, Terms terms, bool by_image);
  std::string parameter(int index, ir::Kind kind, bool is_tap);
  /// `channels` gives the terms of all channels, or with channel planes that of the present one.
  Terms by_component(bool is_bgra, const std::function<Terms()>& channels);
  Terms on_texel(const ir::Function& function, const Terms& texel, bool reads_bgra,
                 bool writes_bgra, const Terms& position, std::string& body);
  std::string texel_of(const std::vector<int>& parameters);

  const TexturePass& each_;
  const plan::Pass& pass_;
  /// With channel planes, the component that is being written.
  int component_ = 0;
  int statements_ = 0;
  std::string tables_;
  std::map<Terms, std::string> table_names_;
};

}  // namespace texloom::exports

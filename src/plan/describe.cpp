#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/names.h"
#include "plan/plan.h"

namespace texloom::plan {
namespace {

std::string size_text(const Int3& size, const Layout& layout) {
  return fmt::format("{}", fmt::join(size.begin(), size.begin() + layout.spatial_rank(), "x"));
}

template <class Size>
std::string sizes_text(const Pass& pass, const Layout& layout, Size size_of) {
  const Int3 first = size_of(pass.geometry[0]);
  const bool same = std::all_of(pass.geometry.begin(), pass.geometry.end(),
                                [&](const Geometry& image) { return size_of(image) == first; });
  return same ? size_text(first, layout) : "mixed sizes";
}

std::string access_text(const TextureDescription& texture) {
  if (const std::optional<Sensor>& sensor = texture.format.sensor) {
    std::string text = texture.format.name();
    if (sensor->packed_bits() > 0) (text += ", ") += name_of(sensor->packing);
    if (sensor->pattern != Sensor::Pattern::gray) (text += ", ") += name_of(sensor->demosaic);
    return text;
  }
  if (texture.format.yuv) return texture.format.name();
  std::string samples = fmt::format("{}{} x{}", name_of(texture.format.type),
                                    texture.format.big_endian ? "be" : "", texture.extent.channels);
  if (texture.layout.is_slices4()) return samples + " slices4";
  if (texture.extent.channels == 1) return samples;
  return samples + (texture.layout.axes().back() == 'c' ? " packed" : " planar");
}

std::string images_text(const Pass& pass) {
  std::vector<std::string> names;
  for (const Operand& operand : pass.operands) {
    if (!operand.image) continue;
    names.push_back(operand.pass        ? fmt::format("pass {}", *operand.pass)
                    : operand.is_kept() ? "source"
                    : operand.held      ? "held"
                                        : operand.argument);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string ops_text(const Pass& pass) {
  if (std::holds_alternative<Cast>(pass.taps) || pass.ops_are_identity()) return {};
  if (pass.affine.empty()) return fmt::format("{}", fmt::join(pass.labels.ops, ", "));
  return pass.ops.uses(ir::Op::fma) ? "affine" : "shuffle";
}

}  // namespace

std::string describe(const Pass& pass, std::size_t index, const std::string& device,
                     const std::string& method) {
  constexpr std::array shapes = {"point", "separable", "gather", "stencil", "blocks", "cast"};
  std::string text = fmt::format(
      "pass {}  {}  {}{} -> {}  {}\n", index, shapes[pass.taps.index()],
      pass.images() == 1 ? "" : fmt::format("{} x ", pass.images()),
      sizes_text(pass, pass.source.texture.layout, [](const Geometry& g) { return g.source.size; }),
      sizes_text(pass, pass.target.texture.layout, [](const Geometry& g) { return g.target; }),
      device);
  const auto line = [&](std::string_view part, const std::string& what) {
    if (!what.empty()) text += fmt::format("  {:<8}{}\n", part, what);
  };
  line("load", access_text(pass.source.texture));
  line("decode", fmt::format("{}", fmt::join(pass.labels.decode, ", ")));
  line("points", fmt::format("{}", fmt::join(pass.labels.coordinates, ", ")));
  line("taps", pass.labels.taps);
  line("images", images_text(pass));
  line("ops", ops_text(pass));
  line("store", access_text(pass.target.texture) + (pass.mirrors() ? ", flipped" : ""));
  line("method", method);
  return text;
}

}  // namespace texloom::plan

#include "gpu/codegen/texture_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "core/samples.h"

namespace texloom::gpu {
namespace {

using ByKind = std::array<std::string_view, 3>;

std::string_view of_kind(NativeKind kind, const ByKind& words) {
  return words[static_cast<std::size_t>(kind)];
}

/// `forms` have {0}, {1} and {2} for the coordinates.
std::string place_in(const TextureText& texture, const Coordinates& at, const ByKind& forms) {
  return fmt::format(fmt::runtime(of_kind(texture.kind, forms)), at[0], at[1], at[2]);
}

std::string place_in(const TextureText& texture, const Coordinates& at) {
  constexpr std::array<ByKind, 3> forms = {{
      {"{0}, {1}", "{0}, {1}, {2}", "{0}, {1}, {2}"},
      {"(int2)({0}, {1})", "(int4)({0}, {1}, {2}, 0)", "(int4)({0}, {1}, {2}, 0)"},
      {"uint2({0}, {1})", "uint2({0}, {1}), uint({2})", "uint3({0}, {1}, {2})"},
  }};
  return place_in(texture, at, forms[static_cast<std::size_t>(texture.language)]);
}

std::string_view opencl_suffix(std::string_view scalar) {
  return scalar == "uint" ? "ui" : scalar.substr(0, 1);
}

/// What a surface takes: the components in their own type.
std::string cuda_texel(const TexelFormat& texel, std::string_view value) {
  constexpr std::array types = {"uchar",  "char", "ushort", "short", "int",
                                "ushort", "",     "float",  "uint"};
  std::vector<std::string> terms;
  for (const char component : std::string_view("xyzw").substr(0, texel.components)) {
    terms.push_back(fmt::format(
        fmt::runtime(texel.type == Type::float16 ? "to_half({}.{})" : "{}.{}"), value, component));
  }
  return fmt::format("make_{}{}({})", types.at(static_cast<std::size_t>(texel.type)),
                     texel.components, fmt::join(terms, ", "));
}

}  // namespace

std::string vector_of(Language language, std::string_view scalar,
                      std::span<const std::string> terms) {
  constexpr std::array forms = {"make_{}4({})", "({}4)({})", "{}4({})"};
  return fmt::format(fmt::runtime(forms[static_cast<std::size_t>(language)]), scalar,
                     fmt::join(terms, ", "));
}

std::string_view TextureText::scalar() const {
  if (texel.encoding != Encoding::plain || is_float(texel.type)) return "float";
  return lowest(texel.type) < 0 ? "int" : "uint";
}

std::string TextureText::type() const {
  const std::string_view access = is_written ? "write" : "read";
  if (language == Language::cuda) return is_written ? "cudaSurfaceObject_t" : "cudaTextureObject_t";
  if (language == Language::opencl) {
    return fmt::format("{}_only {}", access,
                       of_kind(kind, {"image2d_t", "image2d_array_t", "image3d_t"}));
  }
  return fmt::format("{}<{}, access::{}>",
                     of_kind(kind, {"texture2d", "texture2d_array", "texture3d"}), scalar(),
                     access);
}

std::string TextureText::length(int axis) const {
  const std::array<std::string_view, 3> lengths = {"width", "height",
                                                   of_kind(kind, {"", "array_size", "depth"})};
  const std::string_view length = lengths[axis];
  if (length.empty()) return "1";
  if (language == Language::cuda) return fmt::format("size_of_{0}({0}).{1}", name, "xyz"[axis]);
  if (language == Language::metal) return fmt::format("int({}.get_{}())", name, length);
  return fmt::format("{}get_image_{}({})", length == "array_size" ? "(int)" : "", length, name);
}

std::string TextureText::read(const Coordinates& at) const {
  const std::string place = place_in(*this, at);
  if (language == Language::cuda) return fmt::format("read_{0}({0}, {1})", name, place);
  if (language == Language::metal) return fmt::format("{}.read({})", name, place);
  return fmt::format("read_image{}({}, {})", opencl_suffix(scalar()), name, place);
}

std::string TextureText::write(std::string_view value, const Coordinates& at) const {
  if (language == Language::cuda) {
    return fmt::format(
        "surf{}write({}, {}, {})", of_kind(kind, {"2D", "2DLayered", "3D"}),
        cuda_texel(texel, value), name,
        place_in(*this, {fmt::format("{} * {}", texel.bytes(), at[0]), at[1], at[2]}));
  }
  const std::string place = place_in(*this, at);
  if (language == Language::metal) return fmt::format("{}.write({}, {})", name, value, place);
  return fmt::format("write_image{}({}, {}, {})", opencl_suffix(scalar()), name, place, value);
}

// CUDA C++ reads a texture at floats alone, and cannot ask for its size.
std::string TextureText::helpers() const {
  if (language != Language::cuda) return {};
  const bool is_flat = kind == NativeKind::image;
  constexpr std::array queries = {
      R"(asm("{0}.width.b32 %0, [%2]; {0}.height.b32 %1, [%2];"
      : "=r"(size.x), "=r"(size.y) : "l"(texture));)",
      R"(asm("{0}.width.b32 %0, [%3]; {0}.height.b32 %1, [%3]; {0}.depth.b32 %2, [%3];"
      : "=r"(size.x), "=r"(size.y), "=r"(size.z) : "l"(texture));)"};
  std::string text = fmt::format(
      "INLINE int3 size_of_{}({} texture) {{\n  int3 size = {{1, 1, 1}};\n  {}\n  return "
      "size;\n}}\n\n",
      name, type(),
      fmt::format(fmt::runtime(queries[is_flat ? 0 : 1]), is_written ? "suq" : "txq"));
  if (is_written) return text;
  return text + fmt::format(R"(INLINE {1}4 read_{0}(cudaTextureObject_t texture, int x, int y{2}) {{
  {1}4 t;
  asm("tex.{3}.v4.{4}32.s32 {{%0, %1, %2, %3}}, [%4, {{{5}}}];"
      : "={6}"(t.x), "={6}"(t.y), "={6}"(t.z), "={6}"(t.w) : "l"(texture), "r"(x), "r"(y){7});
  return t;
}}

)",
                            name, scalar(), is_flat ? "" : ", int z",
                            of_kind(kind, {"2d", "a2d", "3d"}),
                            scalar() == "int" ? 's' : scalar()[0],
                            of_kind(kind, {"%5, %6", "%7, %5, %6, %6", "%5, %6, %7, %7"}),
                            scalar() == "float" ? 'f' : 'r', is_flat ? "" : ", \"r\"(z)");
}

}  // namespace texloom::gpu

#include "gpu/codegen/natives.h"

#include <fmt/format.h>

#include <set>

#include "core/samples.h"
#include "gpu/codegen/c_text.h"

namespace texloom::gpu {
namespace {

/// From a component as a kernel sees it to its bits in memory, and back, with {} for either.
std::pair<std::string, std::string> conversions_of(const TexelFormat& texel) {
  if (texel.encoding == Encoding::unorm) {
    const double unit = highest(texel.type);
    return {fmt::format("as_uint(fma({{}}, {}.0f, MAGIC))", unit),
            fmt::format("(float){{}} * (1 / {}.0f)", unit)};
  }
  if (texel.type == Type::float32) return {"as_uint({})", "as_float({})"};
  if (texel.type == Type::float16) return {"to_half({})", "from_half({})"};
  return {"(uint){}", texel.type == Type::int8    ? "(int)({} ^ 0x80) - 0x80"
                      : texel.type == Type::int16 ? "(int)(short){}"
                      : texel.type == Type::int32 ? "(int){}"
                                                  : "{}"};
}

int place_in_memory(const TexelFormat& texel, int component) {
  return texel.is_bgra && component % 2 == 0 ? 2 - component : component;
}

std::string read_branch(const TextureText& texture, std::size_t index) {
  std::string text = fmt::format("  if (index == {}) {{\n    const {}4 texel = {};\n", index,
                                 texture.scalar(), texture.read({"x", "y", "z"}));
  const std::string to_bits = conversions_of(texture.texel).first;
  for (int component = 0; component < texture.texel.components; ++component) {
    text +=
        fmt::format("    samples.word[{}] = {};\n", place_in_memory(texture.texel, component),
                    fmt::format(fmt::runtime(to_bits), std::string("texel.") + "xyzw"[component]));
  }
  return text + "  }\n";
}

std::string write_statements(const TextureText& texture) {
  std::vector<std::string> terms(4, "0");
  const std::string from_bits = conversions_of(texture.texel).second;
  for (int component = 0; component < texture.texel.components; ++component) {
    terms[component] =
        fmt::format(fmt::runtime(from_bits),
                    fmt::format("samples.word[{}]", place_in_memory(texture.texel, component)));
  }
  return fmt::format("  const {}4 texel = {};\n  {};\n", texture.scalar(),
                     vector_of(texture.language, texture.scalar(), terms),
                     texture.write("texel", {"x", "y", "z"}));
}

/// `run`, and the functions among `tokens` that mention one of `names`, or a function that does.
std::set<std::string_view> users_of(std::set<std::string_view> names,
                                    const std::vector<std::string_view>& tokens) {
  std::set<std::string_view> users = {"run"};
  std::string_view function;
  int depth = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i] == "INLINE" && tokens[i - 1] != "define") {
      while (tokens[i + 1] != "(") ++i;
      function = tokens[i];
    } else if (!function.empty() && names.contains(tokens[i])) {
      names.insert(function);
      users.insert(function);
    }
    depth += tokens[i] == "{" ? 1 : 0;
    if (tokens[i] == "}" && --depth == 0) function = {};
  }
  return users;
}

}  // namespace

TextureText native_text(const NamedBuffer& buffer, const MemoryTraits& memory, Language language) {
  const NativeTraits native = memory.natives[buffer.index].value_or(NativeTraits());
  return {language, buffer.name, native.kind, native.texel, buffer.index == native_target};
}

std::string native_code(const Arguments& arguments, const MemoryTraits& memory, Language language) {
  if (!arguments.takes(Buffer::native)) return {};
  std::string text;
  std::string traits;
  std::string reads;
  std::string writes;
  for (const NamedBuffer& buffer : arguments.buffers()) {
    if (buffer.role != Buffer::native) continue;
    const TextureText texture = native_text(buffer, memory, language);
    const int surface = memory.natives[buffer.index].value_or(NativeTraits()).surface_alignment;
    traits += fmt::format(
        "  if (index == {}) native.kind = {}, native.components = {}, native.size = {};\n",
        buffer.index, static_cast<int>(texture.kind), texture.texel.components,
        size_of(texture.texel.type));
    if (surface > 0) {
      text += fmt::format("#define {}_SURFACE_ALIGNMENT {}\n#include \"common/surfaces.cl\"\n",
                          texture.is_written ? "TARGET" : "SOURCE", surface);
    } else if (texture.is_written) {
      if (texture.kind == NativeKind::volume && language == Language::opencl) {
        text += "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n";
      }
      writes = write_statements(texture);
    } else {
      text += texture.helpers();
      reads += read_branch(texture, buffer.index);
    }
  }
  return text + fmt::format(R"(INLINE Native native_at(int index) {{
  Native native = {{0, 1, 1}};
{}  return native;
}}

INLINE Words read_native(int index, int x, int y, int z) {{
  Words samples = {{{{0}}}};
{}  return samples;
}}

INLINE void write_native(Words samples, int x, int y, int z) {{
{}}}

#include "common/natives.cl"
)",
                            traits, reads, writes);
}

std::string hand_on_natives(const std::string& code, const Arguments& arguments,
                            const MemoryTraits& memory, Language language) {
  if (!arguments.takes(Buffer::native)) return code;
  std::set<std::string_view> names = {"natives"};
  std::string parameters = "const PRIVATE Call* natives, ";
  std::string values = "natives, ";
  for (const NamedBuffer& buffer : arguments.buffers()) {
    if (buffer.role != Buffer::native) continue;
    names.insert(buffer.name);
    parameters += fmt::format("{} {}, ", native_text(buffer, memory, language).type(), buffer.name);
    values += buffer.name + ", ";
  }

  const std::vector<std::string_view> tokens = tokens_of(code);
  const std::set<std::string_view> users = users_of(names, tokens);
  std::string text;
  const char* copied = code.data();
  for (std::size_t i = 2; i + 1 < tokens.size(); ++i) {
    if (tokens[i + 1] != "(" || !users.contains(tokens[i])) continue;
    const char* const inside = tokens[i + 1].data() + 1;
    text.append(copied, inside).append(tokens[i - 2] == "INLINE" ? parameters : values);
    copied = inside;
  }
  return text.append(copied);
}

}  // namespace texloom::gpu

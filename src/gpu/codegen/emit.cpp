#include "gpu/codegen/emit.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>

namespace texloom::gpu {
namespace {

using ir::Kind;
using ir::Op;

std::string from_bits(Kind kind, const std::string& bits) {
  return fmt::format(fmt::runtime(kind == Kind::f32 ? "as_float({})" : "(int){}"), bits);
}

std::string literal(const ir::Instruction& constant) {
  const auto value = std::bit_cast<float>(constant.immediate);
  if (constant.kind == Kind::f32 && (std::isnormal(value) || value == 0)) {
    return fmt::format("{:#.9g}f", value);
  }
  return from_bits(constant.kind, fmt::format("{:#x}u", constant.immediate));
}

std::string parameter_bits(std::int64_t index) {
  return fmt::format("image->parameters[{}]", index);
}

std::string texel_call(const plan::Pass& pass, const ir::Instruction& texel) {
  const auto [image, channel] = ir::Texel::of(texel.immediate);
  const std::size_t operand = pass.operand_of(image);
  return fmt::format(
      "load_operand(image, {}, {}, v{}, v{}, v{}, {})", operand,
      channel == ir::Texel::own_plane ? "image->channel_plane" : std::to_string(channel), texel.a,
      texel.b, texel.c, type_macro(pass.operands[operand].texture.format.type));
}

std::string expression(const ir::Instruction& instruction, bool on_bits, bool moves) {
  const std::uint32_t index = instruction.immediate;
  const auto name = [](int operand) { return fmt::format("v{}", operand); };
  switch (instruction.op) {
    case Op::input:
      return on_bits ? from_bits(instruction.kind, fmt::format("in.word[{}]", index))
                     : fmt::format("in.channel[{}]", index);
    case Op::position:
      return {"xyz"[index]};
    case Op::constant:
      return literal(instruction);
    case Op::parameter:
      return moves ? parameter_bits(index) : from_bits(instruction.kind, parameter_bits(index));
    case Op::quantize:
      return fmt::format("quantize(v{}, {})", instruction.a, type_macro(static_cast<Type>(index)));
    default:
      return fmt::format(fmt::runtime(formula(instruction)), name(instruction.a),
                         name(instruction.b), name(instruction.c));
  }
}

/// Statements that compute `function`. They read `x`, `y`, `z`, `image->parameters` and `in`, and
/// assign `out`: both a `Pixel`, or with `on_bits` both `Words`.
std::string emit_statements(const plan::Pass& pass, const ir::Function& function, bool on_bits,
                            bool moves) {
  std::string text;
  for (std::size_t index = 0; index < function.code.size(); ++index) {
    const ir::Instruction& instruction = function.code[index];
    const char* type = moves ? "uint" : instruction.kind == Kind::f32 ? "float" : "int";
    text += fmt::format("  const {} v{} = {};\n", type, index,
                        instruction.op == Op::texel ? texel_call(pass, instruction)
                                                    : expression(instruction, on_bits, moves));
  }
  for (std::size_t channel = 0; channel < function.outputs.size(); ++channel) {
    const int value = function.outputs[channel];
    const bool is_float = function.code[value].kind == Kind::f32;
    const char* form = !on_bits   ? "  out.channel[{}] = v{};\n"
                       : is_float ? "  out.word[{}] = as_uint(v{});\n"
                                  : "  out.word[{}] = (uint)v{};\n";
    text += fmt::format(fmt::runtime(form), channel, value);
  }
  return text;
}

std::string function_of_pixel(std::string_view name, std::string_view type,
                              const std::string& statements) {
  return fmt::format(
      "INLINE {1} {0}(const PRIVATE Image* image, {1} in, int x, int y, int z) {{\n"
      "  {1} out = in;\n{2}  return out;\n}}\n\n",
      name, type, statements);
}

std::string pixel_of_parameters(std::string_view name, const std::vector<int>& parameters) {
  std::string text = fmt::format(
      "INLINE Pixel {}(const PRIVATE Image* image) {{\n  Pixel out = {{{{0}}}};\n", name);
  for (std::size_t channel = 0; channel < parameters.size(); ++channel) {
    text += fmt::format("  out.channel[{}] = channel_of_parameter({});\n", channel,
                        parameter_bits(parameters[channel]));
  }
  return text + "  return out;\n}\n\n";
}

}  // namespace

std::string_view formula(const ir::Instruction& instruction) {
  const bool wraps = instruction.kind == Kind::i32;
  switch (instruction.op) {
    // clang-format off
    case Op::add: return wraps ? "(int)((uint){0} + (uint){1})" : "{0} + {1}";
    case Op::sub: return wraps ? "(int)((uint){0} - (uint){1})" : "{0} - {1}";
    case Op::mul: return wraps ? "(int)((uint){0} * (uint){1})" : "{0} * {1}";
    case Op::min: return "{1} < {0} ? {1} : {0}";
    case Op::max: return "{0} < {1} ? {1} : {0}";
    case Op::div: return "{0} / {1}";
    case Op::neg: return "-{0}";
    case Op::abs: return "fabs({0})";
    case Op::floor: return "floor({0})";
    case Op::round: return "rint({0})";
    case Op::sqrt: return "sqrt({0})";
    case Op::exp: return "exp({0})";
    case Op::log: return "log({0})";
    case Op::log2: return "log2({0})";
    case Op::log10: return "log10({0})";
    case Op::pow: return "pow({0}, {1})";
    case Op::atan2: return "atan2({0}, {1})";
    case Op::sin: return "sin({0})";
    case Op::cos: return "cos({0})";
    case Op::less: return "{0} < {1} ? 1.0f : 0.0f";
    case Op::less_equal: return "{0} <= {1} ? 1.0f : 0.0f";
    case Op::equal: return "{0} == {1} ? 1.0f : 0.0f";
    case Op::select: return "{0} != 0 ? {1} : {2}";
    case Op::to_float: return "(float){0}";
    case Op::mul_div: return "(int)((uint64)(uint){0} * (uint){1} / (uint){2})";
    default: return "fma({0}, {1}, {2})";
      // clang-format on
  }
}

std::vector<std::pair<std::string, std::int64_t>> border_macros(Border border) {
  return {{"BORDER_IS_CONSTANT", border == Border::constant},
          {"BORDER_IS_REPEAT", border == Border::repeat},
          {"BORDER_IS_MIRROR", border == Border::mirror},
          {"BORDER_IS_PERIODIC", border != Border::constant && border != Border::clamp}};
}

std::string type_macro(Type type) { return upper_case(std::string(name_of(type))); }

int listed_type(Type type) { return static_cast<int>(type == Type::boolean ? Type::uint8 : type); }

std::string upper_case(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return static_cast<char>(std::toupper(letter));
  });
  return name;
}

std::string emit_functions(const plan::Pass& pass) {
  std::string text = function_of_pixel(
      "decode", "Pixel", pass.decode ? emit_statements(pass, *pass.decode, false, false) : "");
  if (const auto* gather = std::get_if<plan::Gather>(&pass.taps)) {
    text += function_of_pixel("map_position", "Words",
                              emit_statements(pass, gather->coordinates, true, false));
    if (gather->samples) {
      text += function_of_pixel("count_samples", "Words",
                                emit_statements(pass, *gather->samples, true, false));
    }
    text += pixel_of_parameters("fill_of", gather->fill);
  }
  const auto* stencil = std::get_if<plan::Stencil>(&pass.taps);
  if (const auto* mean = stencil ? std::get_if<plan::SeparableMean>(&stencil->reducer) : nullptr) {
    text += function_of_pixel("weigh_distance", "Pixel",
                              emit_statements(pass, mean->weights, false, false));
  }
  text += pixel_of_parameters("padding_of", pass.padding);
  if (std::holds_alternative<plan::Cast>(pass.taps)) {
    const Format& from = pass.source.texture.format;
    const Format& to = pass.target.texture.format;
    return text + function_of_pixel("apply_ops", "Pixel",
                                    fmt::format("  out = cast_pixel(in, {}, {}, {}, {});\n",
                                                type_macro(from.type), from.big_endian,
                                                type_macro(to.type), to.big_endian));
  }
  return text + function_of_pixel("apply_ops", "Pixel",
                                  emit_statements(pass, pass.ops, false, pass.copies_bits));
}

}  // namespace texloom::gpu

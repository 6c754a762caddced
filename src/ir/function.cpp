#include "ir/function.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

namespace texloom::ir {
namespace {

struct OpInfo {
  std::string_view name;
  int operands;
};

constexpr auto ops = std::to_array<OpInfo>({
    {"input", 0},      {"position", 0}, {"constant", 0}, {"parameter", 0}, {"add", 2},
    {"sub", 2},        {"mul", 2},      {"min", 2},      {"max", 2},       {"div", 2},
    {"fma", 3},        {"neg", 1},      {"abs", 1},      {"floor", 1},     {"round", 1},
    {"sqrt", 1},       {"exp", 1},      {"log", 1},      {"log2", 1},      {"log10", 1},
    {"pow", 2},        {"atan2", 2},    {"sin", 1},      {"cos", 1},       {"less", 2},
    {"less_equal", 2}, {"equal", 2},    {"select", 3},   {"quantize", 1},  {"to_float", 1},
    {"mul_div", 3},    {"texel", 3},    {"affine", 1},
});
static_assert(ops.size() == static_cast<std::size_t>(Op::affine) + 1);

}  // namespace

std::string_view name_of(Op op) { return ops[static_cast<std::size_t>(op)].name; }
int operand_count(Op op) { return ops[static_cast<std::size_t>(op)].operands; }

std::uint32_t word_of(double value, Kind kind) {
  if (kind == Kind::i32) return static_cast<std::uint32_t>(static_cast<std::int64_t>(value));
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

bool Function::uses(Op op) const {
  return std::any_of(code.begin(), code.end(), [&](const Instruction& i) { return i.op == op; });
}

std::string to_string(const Function& function) {
  std::string text;
  for (std::size_t index = 0; index < function.code.size(); ++index) {
    const Instruction& i = function.code[index];
    text += fmt::format("v{} = {}", index, name_of(i.op));
    const std::array operands = {i.a, i.b, i.c};
    for (int k = 0; k < operand_count(i.op); ++k) text += fmt::format(" v{}", operands[k]);
    if (i.op == Op::constant && i.kind == Kind::f32) {
      text += fmt::format(" {}", std::bit_cast<float>(i.immediate));
    } else if (operand_count(i.op) == 0 || i.op == Op::quantize || i.op == Op::texel) {
      text += fmt::format(" {}", static_cast<std::int32_t>(i.immediate));
    }
    text += '\n';
  }
  return text + fmt::format("return v{}\n", fmt::join(function.outputs, " v"));
}

}  // namespace texloom::ir

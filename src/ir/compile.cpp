#include "ir/compile.h"

#include <cmath>
#include <map>
#include <unordered_map>

#include "core/samples.h"

namespace texloom::ir {
namespace {

class Compiler {
 public:
  explicit Compiler(std::vector<Parameter>& parameters) : parameters_(parameters) {}

  Function finish(std::span<const Value> outputs) {
    for (const Value& output : outputs) function_.outputs.push_back(visit(output));
    return std::move(function_);
  }

 private:
  int visit(const Value& value) {
    if (const auto found = visited_.find(&*value); found != visited_.end()) return found->second;
    const int index = value->op == Op::affine ? lower_affine(*value) : lower(*value);
    visited_.emplace(&*value, index);
    return index;
  }

  int lower(const Node& node) {
    if (node.op == Op::parameter) return load(node);
    std::array<int, 3> operands{};
    for (std::size_t i = 0; i < node.operands.size(); ++i) operands[i] = visit(node.operands[i]);
    const std::uint32_t immediate =
        node.op == Op::constant ? word_of(node.number[0], node.kind) : node.immediate;
    return emit({node.op, node.kind, operands[0], operands[1], operands[2], immediate});
  }

  int lower_affine(const Node& node) {
    const int x = visit(node.operands[0]);
    int addend = load(*parameter(node.offset));
    // An infinite x would turn the two halves of a split scale into NaN, so only integers get one.
    if (!is_float(node.operands[0]->fits)) {
      PerImage low = node.number;
      for (double& value : low.values) value = split_scale(value).low;
      addend = emit({Op::fma, Kind::f32, x, load(*parameter(low)), addend});
    }
    return emit({Op::fma, Kind::f32, x, load(*parameter(node.number)), addend});
  }

  int load(const Node& number) {
    const auto index = static_cast<std::uint32_t>(add_parameter(number, parameters_));
    return emit({.op = Op::parameter, .kind = number.kind, .immediate = index});
  }

  int emit(const Instruction& instruction) {
    const auto [entry, is_new] =
        emitted_.emplace(instruction, static_cast<int>(function_.code.size()));
    if (is_new) function_.code.push_back(instruction);
    return entry->second;
  }

  std::vector<Parameter>& parameters_;
  Function function_;
  std::unordered_map<const Node*, int> visited_;
  std::map<Instruction, int> emitted_;
};

}  // namespace

Function compile(std::span<const Value> outputs, std::vector<Parameter>& parameters) {
  return Compiler(parameters).finish(outputs);
}

int add_parameter(const Node& number, std::vector<Parameter>& parameters) {
  Parameter& added = parameters.emplace_back(
      Parameter{number.number.varies, {}, number.name, number.cell, number.kind});
  for (const double value : number.number.values) added.words.push_back(word_of(value, added.kind));
  return static_cast<int>(parameters.size()) - 1;
}

SplitScale split_scale(double scale) {
  const auto high = static_cast<float>(scale);
  return {high, std::isfinite(high) ? static_cast<float>(scale - high) : 0.0F};
}

}  // namespace texloom::ir

#include "export/texture/formulas.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/arithmetic.h"
#include "core/samples.h"
#include "gpu/codegen/emit.h"

namespace texloom::exports {
namespace {

/// A longer term gets a statement of its own.
constexpr std::size_t longest_term = 48;

/// How loosely an expression holds together.
enum class Binding : std::uint8_t { whole, prefix, product, sum, choice };

struct Term {
  std::string text;
  Binding binding = Binding::whole;
  /// Of a truth value: the comparison that it stands for.
  std::string comparison;

  std::string within(Binding loosest) const { return binding > loosest ? "(" + text + ")" : text; }
};

Term term_of(std::string text) {
  const Binding binding = text.starts_with('-') ? Binding::prefix : Binding::whole;
  return {std::move(text), binding};
}

Term applied(std::string_view formula, const Term& a, const Term& b, const Term& c) {
  using enum Binding;
  const auto has = [&](std::string_view part) {
    return formula.find(part) != std::string_view::npos;
  };
  const auto with = [&](Binding binding, Binding first, Binding others) {
    return Term{
        fmt::format(fmt::runtime(formula), a.within(first), b.within(others), c.within(others)),
        binding};
  };
  if (has("?")) return with(choice, sum, sum);
  if (formula[0] == '(' || formula[0] == '-') return with(prefix, whole, whole);
  if (formula[0] != '{') return with(whole, choice, choice);
  return has("*") || has("/") ? with(product, product, prefix) : with(sum, sum, product);
}

std::string quantized(Type type) {
  if (type == Type::float32) return "{0}";
  if (type == Type::float16) return "round_to_half({0})";
  if (type == Type::bfloat16) return "round_to_bfloat({0})";
  return fmt::format("to_integer({{0}}, {}, {})", float_literal(lowest(type)),
                     float_literal(highest(type)));
}

Term operation(const ir::Instruction& each, const std::vector<Term>& terms) {
  const Term& a = terms[each.a];
  const Term& b = terms[each.b];
  const Term& c = terms[each.c];
  if (each.op == ir::Op::quantize)
    return applied(quantized(static_cast<Type>(each.immediate)), a, b, c);
  if (each.op == ir::Op::select && !a.comparison.empty()) {
    return applied("{0} ? {1} : {2}", {a.comparison}, b, c);
  }
  if (each.op == ir::Op::fma && b.text == "1.0f") {
    const bool subtracts = c.binding == Binding::prefix && c.text.starts_with('-');
    return subtracts ? applied("{0} - {1}", a, {c.text.substr(1)}, {})
                     : applied("{0} + {1}", a, c, {});
  }
  Term term = applied(gpu::formula(each), a, b, c);
  if (constexpr std::string_view truth = " ? 1.0f : 0.0f"; gpu::formula(each).ends_with(truth)) {
    term.comparison = term.text.substr(0, term.text.size() - truth.size());
  }
  return term;
}

std::string integer_literal(std::int64_t value) {
  if (value == INT32_MIN) return "(-0x7FFFFFFF - 1)";
  return fmt::format("{}{}", value, value > INT32_MAX ? "u" : "");
}

std::string literal(std::uint32_t word, ir::Kind kind) {
  return kind == ir::Kind::f32 ? float_literal(std::bit_cast<float>(word))
                               : integer_literal(static_cast<std::int32_t>(word));
}

/// The number behind a parameter of a pass that copies bits.
double moved_number(std::uint32_t word, Type type) {
  if (type == Type::float32) return std::bit_cast<float>(word);
  const double bits = size_of(type) == 4 ? static_cast<double>(word) : std::bit_cast<float>(word);
  if (type == Type::float16) return from_float16(static_cast<std::uint16_t>(bits));
  return bits > highest(type) ? bits + 2 * lowest(type) : bits;
}

/// How often the text of each instruction appears on the way to `outputs`.
std::vector<int> uses_in(const ir::Function& function, std::span<const int> outputs) {
  std::vector<int> uses(function.code.size());
  for (const int output : outputs) ++uses[output];
  for (std::size_t index = function.code.size(); index-- > 0;) {
    const ir::Instruction& each = function.code[index];
    const std::array operands = {each.a, each.b, each.c};
    for (int i = 0; uses[index] > 0 && i < ir::operand_count(each.op); ++i) {
      uses[operands[i]] += each.op == ir::Op::min || each.op == ir::Op::max ? 2 : 1;
    }
  }
  return uses;
}

/// Shortens `fma(x, a, fma(x, 0, b))` and `fma(x, fma(x, 0, a), b)`. The planner keeps such terms
/// so that new numbers need no new kernel, but here the numbers are written out.
ir::Function without_zero_terms(ir::Function function, const plan::Pass& pass) {
  const auto is_zero = [&](const ir::Instruction& each) {
    if (each.op != ir::Op::parameter) return false;
    const ir::Parameter& number = pass.parameters[each.immediate];
    return number.name.empty() && std::ranges::count(number.words, 0U) == std::ssize(number.words);
  };
  for (ir::Instruction& outer : function.code) {
    if (outer.op != ir::Op::fma) continue;
    for (int* operand : {&outer.b, &outer.c}) {
      const ir::Instruction& inner = function.code[*operand];
      if (inner.op == ir::Op::fma && inner.a == outer.a && is_zero(function.code[inner.b])) {
        *operand = inner.c;
      }
    }
  }
  return function;
}

int component_of(int channel, bool is_bgra) {
  return is_bgra && channel % 2 == 0 ? 2 - channel : channel;
}

}  // namespace

std::string float_literal(double value) {
  const auto single = static_cast<float>(value);
  if (std::isnan(single)) return "NAN";
  if (std::isinf(single)) return single < 0 ? "-INFINITY" : "INFINITY";
  const std::string digits = fmt::format("{}", single);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

Terms Formulas::evaluate(const ir::Function& function, std::span<const int> outputs,
                         const Terms& inputs, const Terms& position, std::string& body) {
  const ir::Function shortened = without_zero_terms(function, pass_);
  const std::vector<int> uses = uses_in(shortened, outputs);
  const bool are_taps = &function == &pass_.ops && pass_.copies_bits;
  std::vector<Term> terms(shortened.code.size());
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const ir::Instruction& each = shortened.code[index];
    const auto number = static_cast<int>(each.immediate);
    Term& term = terms[index];
    if (uses[index] == 0) continue;
    term = each.op == ir::Op::input ? term_of(inputs[number])
           : each.op == ir::Op::position
               ? term_of(number < std::ssize(position) ? position[number] : "0")
           : each.op == ir::Op::constant  ? term_of(literal(each.immediate, each.kind))
           : each.op == ir::Op::parameter ? term_of(parameter(number, each.kind, are_taps))
                                          : operation(each, terms);
    const bool is_plain =
        term.text.find_first_of(" (") == std::string::npos || each.op == ir::Op::parameter;
    if (is_plain || (uses[index] == 1 && term.text.size() <= longest_term)) continue;
    const std::string name = fmt::format("v{}", statements_++);
    body += fmt::format("const {} {} = {};\n", each.kind == ir::Kind::f32 ? "float" : "int", name,
                        term.text);
    term = {name};
  }
  Terms results;
  for (const int output : outputs) results.push_back(terms[output].text);
  return results;
}

Terms Formulas::by_component(bool is_bgra, const std::function<Terms()>& channels) {
  Terms components(4, tap_literal(0));
  if (!has_channel_planes()) {
    const Terms terms = channels();
    for (int index = 0; index < std::ssize(terms); ++index)
      components[component_of(index, is_bgra)] = terms[index];
    return components;
  }
  for (component_ = 0; component_ < 4; ++component_) {
    const std::string term = channels()[0];
    const bool is_always_used =
        pass_.channel_planes % 4 == 0 || component_ < pass_.channel_planes % 4;
    components[component_] = is_always_used
                                 ? term
                                 : fmt::format("({} < {} ? {} : {})", channel_term(),
                                               pass_.channel_planes, term, tap_literal(0));
  }
  return components;
}

Terms Formulas::on_texel(const ir::Function& function, const Terms& texel, bool reads_bgra,
                         bool writes_bgra, const Terms& position, std::string& body) {
  const bool is_stored = &function == &pass_.ops;
  const auto count =
      std::min<std::size_t>(function.outputs.size(), is_stored ? each_.target.texel.components : 4);
  return by_component(writes_bgra, [&] {
    Terms inputs;
    for (int channel = 0; channel < 4; ++channel) {
      inputs.push_back(
          texel[has_channel_planes() ? component_ : component_of(channel, reads_bgra)]);
    }
    return evaluate(function, std::span(function.outputs).first(count), inputs, position, body);
  });
}

Terms Formulas::decode(const Terms& texel, const Terms& position, std::string& body) {
  return pass_.decode
             ? on_texel(*pass_.decode, texel, each_.source.texel.is_bgra, false, position, body)
             : texel;
}

std::optional<Terms> Formulas::apply_ops(const Terms& texel, const Terms& position,
                                         std::string& body) {
  if (!has_ops()) return std::nullopt;
  return on_texel(pass_.ops, texel, taps_are_bgra(), each_.target.texel.is_bgra, position, body);
}

bool Formulas::has_ops() const {
  // Slices that pass through whole keep the source's own padding, and so may be of any number.
  const bool has_fill = each_.gather != nullptr || !pass_.padding.empty() ||
                        (each_.stencil != nullptr && each_.stencil->border == Border::constant);
  if (has_channel_planes() && !pass_.decode && !has_fill && pass_.ops_are_identity()) return false;
  const std::int64_t channels = each_.target.extent.channels;
  if (channels > 2 && channels % 4 != 0) return true;
  for (int index = 0; index < std::min<std::int64_t>(std::ssize(pass_.ops.outputs), channels);
       ++index) {
    const ir::Instruction& output = pass_.ops.code[pass_.ops.outputs[index]];
    if (output.op != ir::Op::input ||
        component_of(static_cast<int>(output.immediate), taps_are_bgra()) !=
            component_of(index, each_.target.texel.is_bgra)) {
      return true;
    }
  }
  return false;
}

std::string Formulas::vector(Terms terms) const {
  terms.resize(4, tap_literal(0));
  return gpu::vector_of(each_.language, each_.scalar(), terms);
}

int Formulas::components() const { return has_channel_planes() ? 4 : pass_.tap_channels(); }

std::string Formulas::texel_of(const std::vector<int>& parameters) {
  return vector(by_component(taps_are_bgra(), [&] {
    Terms terms;
    for (const int index : parameters) terms.push_back(parameter(index, ir::Kind::f32, true));
    return terms;
  }));
}

std::string Formulas::padding() { return texel_of(pass_.padding); }

std::string Formulas::fill() {
  if (each_.gather != nullptr) return texel_of(each_.gather->fill);
  Terms fill;
  for (const double value : each_.stencil->fill) fill.push_back(tap_literal(value));
  return vector(by_component(taps_are_bgra(), [&] {
    return has_channel_planes() ? Terms{chosen(each_.scalar(), fill, false)} : fill;
  }));
}

std::string Formulas::tap_literal(double value) const {
  if (each_.is_direct && each_.source.is_unorm() && value != 0) {
    return fmt::format("({} / {})", float_literal(value),
                       float_literal(highest(each_.source.texel.type)));
  }
  return each_.scalar() == "float" ? float_literal(value) : integer_literal(std::llrint(value));
}

std::string Formulas::table(std::string_view type, const Terms& terms) {
  const auto [entry, is_new] =
      table_names_.emplace(terms, fmt::format("numbers_{}", table_names_.size()));
  if (is_new) {
    tables_ += fmt::format("CONSTANT {} {}[{}] = {{{}}};\n\n", type, entry->second, terms.size(),
                           joined(terms));
  }
  return entry->second;
}

std::string Formulas::channel_term() const {
  return plus(fmt::format("{} * 4", each_.slice_term()), component_);
}

std::string Formulas::chosen(std::string_view type, Terms terms, bool by_image) {
  if (std::ranges::count(terms, terms[0]) == std::ssize(terms)) return terms[0];
  if (!by_image) terms.resize(static_cast<std::size_t>(round_up(std::ssize(terms), 4)), "0");
  return fmt::format("{}[{}]", table(type, terms), by_image ? each_.image_term() : channel_term());
}

std::string Formulas::parameter(int index, ir::Kind kind, bool is_tap) {
  const ir::Parameter& number = pass_.parameters[index];
  if (number.name.starts_with(plan::lens_prefix)) return number.name;
  if (!number.name.empty()) {
    return fmt::format("parameters.at[{}]",
                       std::ranges::find(each_.named, index) - each_.named.begin());
  }
  Terms terms;
  for (const std::uint32_t word : number.words) {
    terms.push_back(!is_tap             ? literal(word, kind)
                    : pass_.copies_bits ? tap_literal(moved_number(word, each_.source.texel.type))
                                        : tap_literal(std::bit_cast<float>(word)));
  }
  return chosen(is_tap                  ? each_.scalar()
                : kind == ir::Kind::f32 ? "float"
                                        : "int",
                terms, number.varies == ir::Varies::by_image);
}

}  // namespace texloom::exports

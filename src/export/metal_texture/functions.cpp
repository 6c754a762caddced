// The IR as Metal functions on whole texels, with its numbers written out.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/samples.h"
#include "export/metal_texture/pass.h"
#include "gpu/codegen/c_text.h"
#include "gpu/codegen/emit.h"

namespace texloom::exports {
namespace {

using Terms = std::vector<std::string>;

std::string integer_literal(std::int64_t value) {
  if (value == INT32_MIN) return "(-0x7FFFFFFF - 1)";
  return fmt::format("{}{}", value, value > INT32_MAX ? "u" : "");
}

/// The number behind a parameter of a pass that copies bits.
double moved_number(std::uint32_t word, Type type) {
  if (type == Type::float32) return std::bit_cast<float>(word);
  const double bits = size_of(type) == 4 ? static_cast<double>(word) : std::bit_cast<float>(word);
  if (type == Type::float16) return from_float16(static_cast<std::uint16_t>(bits));
  return bits > highest(type) ? bits + 2 * lowest(type) : bits;
}

std::string quantized(const std::string& value, Type type) {
  if (type == Type::float32) return value;
  if (type == Type::float16) return fmt::format("float(half({}))", value);
  if (type == Type::bfloat16) return fmt::format("to_bfloat16({})", value);
  return fmt::format("to_integer({}, {}, {})", value, float_literal(lowest(type)),
                     float_literal(highest(type)));
}

/// Which instructions lead to `outputs`.
std::vector<bool> live_code(const ir::Function& function, std::span<const int> outputs) {
  std::vector<bool> is_live(function.code.size());
  for (const int output : outputs) is_live[output] = true;
  for (std::size_t index = function.code.size(); index-- > 0;) {
    const ir::Instruction& each = function.code[index];
    const std::array operands = {each.a, each.b, each.c};
    for (int i = 0; is_live[index] && i < ir::operand_count(each.op); ++i) {
      is_live[operands[i]] = true;
    }
  }
  return is_live;
}

/// Metal shows a `bgra` texture as RGBA.
int component_of(int index, bool is_bgra) { return is_bgra && index % 2 == 0 ? 2 - index : index; }

class FunctionWriter {
 public:
  explicit FunctionWriter(const TexturePass& each)
      : each_(each),
        pass_(each.pass),
        texel_(fmt::format("{}4", each.scalar())),
        taps_are_bgra_(each.source.is_bgra && !pass_.decode) {}

  TextureFunctions write() && {
    if (pass_.decode) write_texel("decode_texel", *pass_.decode, each_.source.is_bgra, false, 4);
    if (each_.gather != nullptr) write_gather(*each_.gather);
    if (each_.stencil != nullptr) write_stencil(*each_.stencil);
    if (each_.separable != nullptr) write_indices(*each_.separable);
    if (!pass_.padding.empty()) write_constant("padding_of", numbers_of(pass_.padding));
    result_.has_ops = has_ops();
    if (result_.has_ops) {
      write_texel("apply_ops", pass_.ops, taps_are_bgra_, each_.target.is_bgra,
                  each_.target.components());
    }
    result_.code = tables_ + (tables_.empty() ? "" : "\n") + result_.code;
    return std::move(result_);
  }

 private:
  bool has_channel_planes() const { return pass_.channel_planes > 1; }

  /// Whether slices pass through whole, with the source's own padding, and so may be of any number.
  bool passes_slices() const {
    const bool has_fill = each_.gather != nullptr || !pass_.padding.empty() ||
                          (each_.stencil != nullptr && each_.stencil->border == Border::constant);
    return has_channel_planes() && !pass_.decode && !has_fill && pass_.ops_are_identity();
  }

  bool has_ops() const {
    if (passes_slices()) return false;
    const std::int64_t channels = each_.target.extent.channels;
    if (channels > 2 && channels % 4 != 0) return true;
    for (int index = 0; index < std::min<std::int64_t>(std::ssize(pass_.ops.outputs), channels);
         ++index) {
      const ir::Instruction& output = pass_.ops.code[pass_.ops.outputs[index]];
      if (output.op != ir::Op::input ||
          component_of(static_cast<int>(output.immediate), taps_are_bgra_) !=
              component_of(index, each_.target.is_bgra)) {
        return true;
      }
    }
    return false;
  }

  /// A number of the taps, as a component of a texel.
  std::string tap_literal(double value) const {
    if (each_.is_direct && each_.source.is_unorm && value != 0) {
      return fmt::format("({} / {})", float_literal(value),
                         float_literal(highest(each_.source.type)));
    }
    if (each_.scalar() == "half") return fmt::format("half({})", float_literal(value));
    return each_.scalar() == "float" ? float_literal(value) : integer_literal(std::llrint(value));
  }

  /// The only term, or an entry of a new table.
  std::string chosen(std::string_view type, const Terms& terms, std::string_view index) {
    if (std::ranges::count(terms, terms[0]) == std::ssize(terms)) return terms[0];
    const std::string name = fmt::format("numbers_{}", tables_written_++);
    add_table(type, name, terms);
    return fmt::format("{}[{}]", name, index);
  }

  void add_table(std::string_view type, std::string_view name, const Terms& terms) {
    constexpr std::size_t columns = 96;
    std::string line = fmt::format("constant {} {}[{}] = {{", type, name, terms.size());
    for (const std::string& term : terms) {
      if (line.size() + term.size() > columns) tables_ += std::exchange(line, "   ") + "\n";
      line += fmt::format("{}{}{}", line.back() == '{' ? "" : " ", term,
                          &term == &terms.back() ? "};\n" : ",");
    }
    tables_ += line;
  }

  std::string parameter(int index, ir::Kind kind, bool is_tap) {
    const auto named = std::ranges::find(each_.named, index);
    if (named != each_.named.end()) {
      return fmt::format("layer.parameters[{}]", named - each_.named.begin());
    }
    Terms terms;
    for (const std::uint32_t word : pass_.parameters[index].words) {
      terms.push_back(!is_tap             ? literal(word, kind)
                      : pass_.copies_bits ? tap_literal(moved_number(word, each_.source.type))
                                          : tap_literal(std::bit_cast<float>(word)));
    }
    const bool by_image = pass_.parameters[index].varies == ir::Varies::by_image;
    return chosen(is_tap                  ? each_.scalar()
                  : kind == ir::Kind::f32 ? "float"
                                          : "int",
                  terms, by_image ? "layer.image" : "channel");
  }

  static std::string literal(std::uint32_t word, ir::Kind kind) {
    return kind == ir::Kind::f32 ? float_literal(std::bit_cast<float>(word))
                                 : integer_literal(static_cast<std::int32_t>(word));
  }

  Terms numbers_of(const std::vector<int>& parameters) {
    Terms terms;
    for (const int index : parameters) terms.push_back(parameter(index, ir::Kind::f32, true));
    return terms;
  }

  /// Shortens `fma(x, a, fma(x, 0, b))` and `fma(x, fma(x, 0, a), b)`. The planner keeps such terms
  /// so that new numbers need no new kernel, but here the numbers are written out.
  ir::Function without_zero_terms(ir::Function function) const {
    const auto is_zero = [&](const ir::Instruction& each) {
      if (each.op != ir::Op::parameter) return false;
      const ir::Parameter& number = pass_.parameters[each.immediate];
      return number.name.empty() &&
             std::ranges::count(number.words, 0U) == std::ssize(number.words);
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

  /// Appends statements to `body`, and gives a term for each of `outputs`.
  Terms evaluate(const ir::Function& planned, std::span<const int> outputs, const Terms& inputs,
                 std::string& body) {
    const ir::Function function = without_zero_terms(planned);
    const std::vector<bool> is_live = live_code(function, outputs);
    const bool are_taps = &planned == &pass_.ops && pass_.copies_bits;
    Terms terms(function.code.size());
    int statements = 0;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const ir::Instruction& each = function.code[index];
      std::string& term = terms[index];
      if (!is_live[index]) continue;
      if (each.op == ir::Op::input) {
        term = inputs[each.immediate];
      } else if (each.op == ir::Op::position) {
        term = fmt::format("at.{}", "xyz"[each.immediate]);
      } else if (each.op == ir::Op::constant) {
        term = literal(each.immediate, each.kind);
      } else if (each.op == ir::Op::parameter) {
        term = parameter(static_cast<int>(each.immediate), each.kind, are_taps);
      } else {
        term = fmt::format("v{}", statements++);
        body += fmt::format("  const {} {} = {};\n", each.kind == ir::Kind::f32 ? "float" : "int",
                            term, operation(each, terms));
      }
    }
    Terms results;
    for (const int output : outputs) results.push_back(terms[output]);
    return results;
  }

  static std::string operation(const ir::Instruction& each, const Terms& terms) {
    const std::string& a = terms[each.a];
    if (each.op == ir::Op::quantize) return quantized(a, static_cast<Type>(each.immediate));
    if (each.op == ir::Op::neg && a.starts_with('-')) return a.substr(1);
    if (each.op == ir::Op::fma && terms[each.b] == "1.0f") {
      const std::string& c = terms[each.c];
      return c.starts_with('-') ? a + " - " + c.substr(1) : a + " + " + c;
    }
    return gpu::replace_names(
        fmt::format(fmt::runtime(gpu::formula(each)), a, terms[each.b], terms[each.c]),
        {{"uint64", "ulong"}});
  }

  /// Returns a texel of `terms`, with 0 in its other components. With more than four channels,
  /// `body` and the only term are those of one channel.
  std::string texel_statements(const std::string& body, const Terms& terms, bool is_bgra) const {
    if (!has_channel_planes()) {
      Terms components(4, tap_literal(0));
      for (int index = 0; index < std::ssize(terms); ++index) {
        components[component_of(index, is_bgra)] = terms[index];
      }
      return fmt::format("{}  return {}({});\n", body, texel_, fmt::join(components, ", "));
    }
    std::string indented;
    for (const std::string_view line : gpu::lines_of(body)) (indented += "  ") += line;
    return fmt::format(
        "  {0} out = {0}(0);\n"
        "  for (int c = 0, channel = 4 * layer.slice; c < 4 && channel < {1}; ++c, ++channel) {{\n"
        "{2}    out[c] = {3};\n  }}\n  return out;\n",
        texel_, pass_.channel_planes, indented, terms[0]);
  }

  void add_function(const std::string& head, const std::string& statements) {
    result_.code += fmt::format("static {} {{\n{}}}\n\n", head, statements);
  }

  void write_texel(std::string_view name, const ir::Function& function, bool reads_bgra,
                   bool writes_bgra, int most_channels) {
    Terms inputs;
    for (int index = 0; index < 4; ++index) {
      inputs.push_back(has_channel_planes()
                           ? "in[c]"
                           : fmt::format("in.{}", "xyzw"[component_of(index, reads_bgra)]));
    }
    const auto count = std::min<std::size_t>(function.outputs.size(), most_channels);
    std::string body;
    const Terms terms = evaluate(function, std::span(function.outputs).first(count), inputs, body);
    add_function(fmt::format("{0} {1}({0} in, int3 at, Layer layer)", texel_, name),
                 texel_statements(body, terms, writes_bgra));
  }

  void write_constant(std::string_view name, const Terms& terms) {
    add_function(fmt::format("{} {}(Layer layer)", texel_, name),
                 texel_statements("", terms, taps_are_bgra_));
  }

  // An integer texel is never equal to a fraction.
  void write_ignore(double value) {
    const bool is_integer = each_.scalar().ends_with("int");
    if (is_integer && stored_value(value, each_.source.type) != value) return;
    const std::string test = std::isnan(value) ? "isnan(value)"
                             : is_integer      ? "value == " + tap_literal(value)
                                               : "value == " + float_literal(value);
    add_function(fmt::format("bool is_ignored({} value)", is_integer ? each_.scalar() : "float"),
                 fmt::format("  return {};\n", test));
    result_.has_ignore = true;
  }

  void write_gather(const plan::Gather& gather) {
    Terms inputs;
    std::string listed;
    if (each_.points) {
      listed = is_float(each_.points->type) ? "float4 point, " : "int4 point, ";
      for (int axis = 0; axis < each_.points->extent.channels; ++axis) {
        inputs.push_back(fmt::format("point.{}", "xyzw"[axis]));
      }
    }
    inputs.emplace_back("listed");
    const std::span<const int> outputs = gather.coordinates.outputs;
    const auto rank = static_cast<std::size_t>(pass_.source.texture.layout.spatial_rank());
    const std::string_view type = gather.integer ? "int3" : "float3";
    std::string body;
    Terms coordinates = evaluate(gather.coordinates, outputs.first(rank), inputs, body);
    coordinates.resize(3, gather.integer ? "0" : "0.0f");
    add_function(fmt::format("{} map_position({}int3 at, Layer layer)", type, listed),
                 fmt::format("{}  return {}({});\n", body, type, fmt::join(coordinates, ", ")));
    if (gather.layered) {
      body.clear();
      const Terms image = evaluate(gather.coordinates, outputs.last(1), inputs, body);
      add_function(fmt::format("int choose_image({})", each_.layers ? "int listed" : ""),
                   fmt::format("{}  return {};\n", body, image[0]));
    }
    write_constant("fill_of", numbers_of(gather.fill));
    if (gather.ignore) {
      write_ignore(std::bit_cast<float>(pass_.parameters[*gather.ignore].words[0]));
    }
  }

  void write_stencil(const plan::Stencil& stencil) {
    if (stencil.border == Border::constant) {
      Terms fill;
      for (const double value : stencil.fill) fill.push_back(tap_literal(value));
      write_constant("fill_of",
                     has_channel_planes() ? Terms{chosen(each_.scalar(), fill, "channel")} : fill);
    }
    if (stencil.ignore) write_ignore(*stencil.ignore);
  }

  void write_indices(const plan::Separable& separable) {
    if (!has_index_tables(each_)) return;
    constexpr std::array names = {"source_columns", "source_rows", "source_planes"};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      Terms terms;
      for (const int index : separable.axes[0][axis].first) terms.push_back(integer_literal(index));
      add_table("int", names[axis], terms);
    }
  }

  const TexturePass& each_;
  const plan::Pass& pass_;
  std::string texel_;
  bool taps_are_bgra_;
  std::string tables_;
  int tables_written_ = 0;
  TextureFunctions result_;
};

}  // namespace

std::string float_literal(double value) {
  const auto single = static_cast<float>(value);
  if (std::isnan(single)) return "NAN";
  if (std::isinf(single)) return single < 0 ? "-INFINITY" : "INFINITY";
  const std::string digits = fmt::format("{}", single);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

TextureFunctions texture_functions(const TexturePass& each) { return FunctionWriter(each).write(); }

}  // namespace texloom::exports

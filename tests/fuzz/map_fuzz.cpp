// Any text is refused as a `map` expression with a message, or computes what the reference's parser
// reads in it.

#include <array>
#include <cmath>
#include <cstdlib>
#include <map>

#include "reference/expression.h"
#include "texloom/texloom.h"

namespace texloom {
namespace {

/// Nothing where devices may differ.
using Result = std::optional<float>;
using Variables = std::map<std::string, float>;

Result of_one(std::string_view name, float a) {
  if (name == "abs") return std::abs(a);
  if (name == "floor") return std::floor(a);
  if (name == "round") return std::nearbyint(a);
  if (name == "sqrt") return std::sqrt(a);
  return std::nullopt;
}

Result of_two(std::string_view name, float a, float b) {
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  // The reference reads -0 as 0 - 0, so the sign of a zero is unknown.
  if (name == "/") return b == 0 ? Result() : a / b;
  if (name == "min") return std::isunordered(a, b) ? Result() : std::min(a, b);
  if (name == "max") return std::isunordered(a, b) ? Result() : std::max(a, b);
  const std::map<std::string_view, bool> truths{
      {"<", a < b},   {">", a > b},   {"<=", a <= b},           {">=", a >= b},
      {"==", a == b}, {"!=", a != b}, {"&&", a != 0 && b != 0}, {"||", a != 0 || b != 0}};
  return truths.contains(name) ? Result(truths.at(name)) : std::nullopt;
}

Result evaluate(const reference::Expression& node, const Variables& variables) {
  if (node.name.empty()) return static_cast<float>(node.number);
  if (node.operands.empty()) {
    return variables.contains(node.name) ? Result(variables.at(node.name)) : std::nullopt;
  }
  std::vector<float> v;
  for (const reference::Expression& operand : node.operands) {
    const Result value = evaluate(operand, variables);
    if (!value) return std::nullopt;
    v.push_back(*value);
  }
  if (v.size() == 1) return of_one(node.name, v[0]);
  if (v.size() == 2) return of_two(node.name, v[0], v[1]);
  if (node.name == "?") return v[0] != 0 ? v[1] : v[2];
  const Result raised = of_two("max", v[0], v[1]);
  return node.name == "clamp" && raised ? of_two("min", *raised, v[2]) : std::nullopt;
}

void compare(const Program& program, const TextureView& source, std::string_view text) {
  const Texture output = program.make_output();
  program.run(source, output);
  const auto entries = reference::parse_expressions(text);
  const std::int64_t channels = output.description().extent.channels;
  for (std::int64_t i = 0; i < 2 * channels; ++i) {
    const std::int64_t x = i / channels;
    const float* p = static_cast<const float*>(source.data()) + 4 * x;
    const Variables variables{{"r", p[0]},
                              {"g", p[1]},
                              {"b", p[2]},
                              {"a", p[3]},
                              {"c", p[i % channels]},
                              {"x", static_cast<float>(x)},
                              {"y", 0},
                              {"z", 0},
                              {"k", 0.1F}};
    const Result expected = evaluate(entries[i % channels % entries.size()], variables);
    const float got = static_cast<const float*>(output.data())[i];
    if (expected && got != *expected && !(std::isnan(got) && std::isnan(*expected))) std::abort();
  }
}

}  // namespace
}  // namespace texloom

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace texloom;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::array<float, 8> pixels{5, -2.5, 0.3F, 1e30F, 0, NAN, INFINITY, 1};
  const TextureView source(pixels.data(), {"rgba32float", "wc", {.width = 2, .channels = 4}});
  try {
    compare(Pipeline().map(text, {{"k", 0.1}}).compile(source.description()), source, text);
  } catch (const std::invalid_argument& refusal) {
    const std::string_view message = refusal.what();
    if (!message.starts_with("[map] ") && !message.starts_with("[pipeline] ")) std::abort();
  }
  return 0;
}

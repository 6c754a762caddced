#include "export/texture/code.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpu/codegen/c_text.h"

namespace texloom::exports {
namespace {

constexpr std::size_t line_width = 100;

/// Where `line` may break: after the last separator that lies within the fewest brackets.
std::size_t break_in(std::string_view line) {
  std::size_t best = line.size();
  int least = std::numeric_limits<int>::max();
  int depth = 0;
  for (std::size_t at = 0; at + 1 < line_width; ++at) {
    depth += line[at] == '(' || (line[at] == '<' && line[at - 1] != ' ') ? 1 : 0;
    depth -= line[at] == ')' || (line[at] == '>' && line[at - 1] != ' ') ? 1 : 0;
    const std::string_view before = line.substr(0, at + 1);
    const bool separates = before.ends_with(',') || before.ends_with("||") ||
                           before.ends_with(" ?") || before.ends_with(" :") ||
                           line.substr(at).starts_with(") return ");
    if (separates && line[at + 1] == ' ' && at > line_width / 3 && depth <= least) {
      best = at + 1;
      least = depth;
    }
  }
  return best;
}

}  // namespace

bool mentions(std::string_view code, std::string_view name) {
  const std::vector<std::string_view> tokens = gpu::tokens_of(code);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == name && (i == 0 || tokens[i - 1] != ".")) return true;
  }
  return false;
}

std::string plus(const std::string& term, std::int64_t number) {
  return number == 0 ? term
                     : fmt::format("{} {} {}", term, number < 0 ? '-' : '+', std::abs(number));
}

std::string joined(const Terms& terms, std::string_view between) {
  return fmt::format("{}", fmt::join(terms, between));
}

std::string indented(std::string_view lines) {
  std::string text;
  for (const std::string_view line : gpu::lines_of(lines)) (text += "  ") += line;
  return text;
}

void Code::share(Variable variable, bool comes_first) {
  shared_.push_back({std::move(variable), comes_first});
}

void Code::derive(std::string name, std::string term) {
  derived_.emplace_back(std::move(name), std::move(term));
}

std::string Code::with_derived(const std::string& body) const {
  Terms declared;
  for (const auto& [name, term] : derived_) {
    if (mentions(body, name)) declared.push_back(fmt::format("{} = {}", name, term));
  }
  return declared.empty() ? body : fmt::format("const int {};\n{}", joined(declared), body);
}

std::vector<Variable> Code::define(std::string_view type, const std::string& name,
                                   const std::vector<Variable>& own, const std::string& body) {
  const std::string whole = with_derived(body);
  std::vector<Variable> parameters = own;
  std::ptrdiff_t first = 0;
  std::vector<Shared>& taken = taken_[name];
  for (const Shared& shared : shared_) {
    const Variable& variable = shared.variable;
    if (!mentions(whole, variable.name) ||
        whole.find(variable.type + " " + variable.name + " =") != std::string::npos) {
      continue;
    }
    parameters.insert(shared.comes_first ? parameters.begin() + first++ : parameters.end(),
                      variable);
    taken.push_back(shared);
  }
  Terms declared;
  for (const Variable& each : parameters) declared.push_back(each.type + " " + each.name);
  text_ +=
      fmt::format("INLINE {} {}({}) {{\n{}}}\n\n", type, name, joined(declared), indented(whole));
  return parameters;
}

std::string Code::call(const std::string& name, const Terms& own) const {
  Terms terms = own;
  std::ptrdiff_t first = 0;
  for (const Shared& shared : taken_.at(name)) {
    terms.insert(shared.comes_first ? terms.begin() + first++ : terms.end(), shared.variable.name);
  }
  return fmt::format("{}({})", name, joined(terms));
}

std::string with_short_lines(std::string_view code) {
  std::string text;
  for (const std::string_view whole : gpu::lines_of(code)) {
    const std::string margin(whole.find_first_not_of(' ') + 4, ' ');
    std::string line(whole);
    while (line.size() > line_width + 1 && !line.starts_with("//") &&
           line.find('"') == std::string::npos) {
      const std::size_t at = break_in(line);
      if (at == line.size()) break;
      (text += line.substr(0, at)) += '\n';
      line.replace(0, at + 1, margin);
    }
    text += line;
  }
  return text;
}

}  // namespace texloom::exports

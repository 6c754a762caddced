#include "gpu/codegen/c_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>

namespace texloom::gpu {
namespace {

using Tokens = std::vector<std::string_view>;

constexpr std::string_view word_letters =
    "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::size_t token_length(std::string_view rest) {
  if (rest[0] == '"') return std::min(rest.find('"', 1), rest.size() - 1) + 1;
  const std::size_t word = std::min(rest.find_first_not_of(word_letters), rest.size());
  if (word > 0) return word;
  constexpr std::array pairs = {"&&", "||", "==", "!=", "<=", ">=", "<<", ">>"};
  return std::ranges::count(pairs, rest.substr(0, 2)) > 0 ? 2 : 1;
}

/// The value of an `#if`. There is none if it depends on the compiler, or uses a rare operator.
class Condition {
 public:
  using Value = std::optional<std::int64_t>;

  Condition(std::span<const std::string_view> tokens, const Replacements& macros)
      : macros_(macros) {
    expand(tokens);
  }

  Value evaluate() {
    const Value value = binary(0);
    return next_ == tokens_.size() ? value : std::nullopt;
  }

 private:
  void expand(std::span<const std::string_view> tokens) {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const auto macro = macros_.find(tokens[i]);
      if (tokens[i] == "defined" && i + 3 < tokens.size() && !tokens[i + 2].starts_with("__")) {
        tokens_.emplace_back(macros_.contains(tokens[i + 2]) ? "1" : "0");
        i += 3;
      } else if (macro != macros_.end()) {
        expand(tokens_of(macro->second));
      } else {
        tokens_.push_back(tokens[i]);
      }
    }
  }

  bool take(std::string_view token) {
    if (next_ == tokens_.size() || tokens_[next_] != token) return false;
    ++next_;
    return true;
  }

  Value operand() {
    if (take("!")) {
      const Value value = operand();
      return value ? Value(*value == 0) : value;
    }
    if (take("(")) {
      const Value value = binary(0);
      return take(")") ? value : std::nullopt;
    }
    if (next_ == tokens_.size()) return std::nullopt;
    const std::string_view token = tokens_[next_++];
    std::int64_t number = 0;
    const char* end = token.data() + token.size();
    return std::from_chars(token.data(), end, number).ptr == end ? Value(number) : std::nullopt;
  }

  Value binary(int level) {
    using N = std::int64_t;
    struct Operator {
      std::string_view token;
      int level;
      N (*apply)(N, N);
    };
    static constexpr std::array<Operator, 11> operators = {{
        {"||", 0, [](N a, N b) -> N { return a != 0 || b != 0; }},
        {"&&", 1, [](N a, N b) -> N { return a != 0 && b != 0; }},
        {"==", 2, [](N a, N b) -> N { return a == b; }},
        {"!=", 2, [](N a, N b) -> N { return a != b; }},
        {"<", 3, [](N a, N b) -> N { return a < b; }},
        {">", 3, [](N a, N b) -> N { return a > b; }},
        {"<=", 3, [](N a, N b) -> N { return a <= b; }},
        {">=", 3, [](N a, N b) -> N { return a >= b; }},
        {"+", 4, [](N a, N b) { return a + b; }},
        {"-", 4, [](N a, N b) { return a - b; }},
        {"*", 5, [](N a, N b) { return a * b; }},
    }};
    Value left = operand();
    while (true) {
      const auto* next = std::ranges::find_if(
          operators, [&](const Operator& each) { return each.level >= level && take(each.token); });
      if (next == operators.end()) return left;
      const Value right = binary(next->level + 1);
      left = left && right ? Value(next->apply(*left, *right)) : std::nullopt;
    }
  }

  const Replacements& macros_;
  Tokens tokens_;
  std::size_t next_ = 0;
};

class Resolver {
 public:
  explicit Resolver(Replacements macros) : macros_(std::move(macros)) {}

  void add(std::string_view line) {
    const Tokens tokens = tokens_of(line);
    const std::string_view directive = directive_of(tokens);
    if (directive.starts_with("if")) {
      open_.push_back(is_live() ? Branch::waiting : Branch::done);
    } else if (directive != "elif" && directive != "else" && directive != "endif") {
      if (is_live()) keep(line, tokens);
      return;
    }

    Branch& branch = open_.back();
    if (branch == Branch::undecided) {
      text_ += line;
    } else if (branch != Branch::waiting) {
      branch = Branch::done;
    } else if (directive != "endif") {
      const Condition::Value value = value_of(tokens);
      branch = !value ? Branch::undecided : *value != 0 ? Branch::live : Branch::waiting;
      if (!value) text_ += replace_names(line, {{"elif", "if"}});
    }
    if (directive == "endif") open_.pop_back();
  }

  std::string text() && { return std::move(text_); }

 private:
  enum class Branch : std::uint8_t { waiting, live, done, undecided };

  bool is_live() const {
    return open_.empty() || open_.back() == Branch::live || open_.back() == Branch::undecided;
  }

  Condition::Value value_of(const Tokens& line) const {
    if (line[1] == "else") return 1;
    if (line[1] == "if" || line[1] == "elif") {
      return Condition(std::span(line).subspan(2), macros_).evaluate();
    }
    if (line[2].starts_with("__")) return std::nullopt;
    return macros_.contains(line[2]) == (line[1] == "ifdef");
  }

  void keep(std::string_view line, const Tokens& tokens) {
    text_ += line;
    if (directive_of(tokens) == "undef") macros_.erase(std::string(tokens[2]));
    if (directive_of(tokens) != "define") return;
    const bool is_certain = std::ranges::count(open_, Branch::undecided) == 0;
    const auto body = static_cast<std::size_t>(tokens[2].end() - line.begin());
    macros_[std::string(tokens[2])] = is_certain ? line.substr(body) : "?";
  }

  Replacements macros_;
  std::vector<Branch> open_;
  std::string text_;
};

}  // namespace

std::vector<std::string_view> tokens_of(std::string_view code) {
  Tokens tokens;
  for (std::size_t at = 0; (at = code.find_first_not_of(" \n\\", at)) < code.size();) {
    if (code.substr(at, 2) == "//") {
      at = code.find('\n', at);
    } else if (code.substr(at, 2) == "/*") {
      at = std::min(code.find("*/", at), code.size()) + 2;
    } else {
      at += tokens.emplace_back(code.substr(at, token_length(code.substr(at)))).size();
    }
  }
  return tokens;
}

std::vector<std::string_view> lines_of(std::string_view code) {
  std::vector<std::string_view> lines;
  std::size_t start = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const bool ends = code[at] == '\n' && (at == 0 || code[at - 1] != '\\');
    if (!ends && at + 1 < code.size()) continue;
    lines.push_back(code.substr(start, at + 1 - start));
    start = at + 1;
  }
  return lines;
}

std::string_view directive_of(const std::vector<std::string_view>& line) {
  return line.size() > 1 && line[0] == "#" ? line[1] : std::string_view();
}

std::string replace_names(std::string_view code, const Replacements& replacements) {
  std::string text;
  const char* copied = code.data();
  for (const std::string_view token : tokens_of(code)) {
    const auto found = replacements.find(token);
    if (found == replacements.end()) continue;
    text.append(copied, token.data()).append(found->second);
    copied = token.data() + token.size();
  }
  return text.append(copied, code.data() + code.size());
}

std::string resolve_conditionals(std::string_view code, Replacements macros) {
  Resolver resolver(std::move(macros));
  for (const std::string_view line : lines_of(code)) resolver.add(line);
  return std::move(resolver).text();
}

}  // namespace texloom::gpu

#include "steps/expression.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "core/names.h"
#include "core/refuse.h"

namespace texloom::steps {
namespace {

using ir::Value;
using Values = std::vector<Value>;

struct Function {
  std::string_view name;
  std::size_t arguments;
  Value (*record)(const Values&);
};

constexpr auto functions = std::to_array<Function>({
    {"min", 2, [](const Values& v) { return min(v[0], v[1]); }},
    {"max", 2, [](const Values& v) { return max(v[0], v[1]); }},
    {"clamp", 3, [](const Values& v) { return min(max(v[0], v[1]), v[2]); }},
    {"abs", 1, [](const Values& v) { return abs(v[0]); }},
    {"floor", 1, [](const Values& v) { return floor(v[0]); }},
    {"round", 1, [](const Values& v) { return round(v[0]); }},
    {"sqrt", 1, [](const Values& v) { return sqrt(v[0]); }},
    {"exp", 1, [](const Values& v) { return exp(v[0]); }},
    {"log", 1, [](const Values& v) { return log(v[0]); }},
    {"pow", 2, [](const Values& v) { return pow(v[0], v[1]); }},
    {"mix", 3, [](const Values& v) { return fma(v[1], v[2], v[0] * (1 - v[2])); }},
    {"log2", 1, [](const Values& v) { return log2(v[0]); }},
    {"log10", 1, [](const Values& v) { return log10(v[0]); }},
    {"sin", 1, [](const Values& v) { return sin(v[0]); }},
    {"cos", 1, [](const Values& v) { return cos(v[0]); }},
    {"atan2", 2, [](const Values& v) { return atan2(v[0], v[1]); }},
    {"isnan", 1, [](const Values& v) { return !equal(v[0], v[0]); }},
});

struct Operator {
  std::string_view token;
  /// As in C; a higher one binds tighter.
  int precedence;
  Value (*record)(const Value&, const Value&);
};

Value truth(const Value& a) { return select(a, 1, 0); }

/// Each spelling comes before its own prefix.
constexpr auto operators = std::to_array<Operator>({
    {"||", 0, [](const Value& a, const Value& b) { return a || truth(b); }},
    {"&&", 1, [](const Value& a, const Value& b) { return a && truth(b); }},
    {"==", 2, [](const Value& a, const Value& b) { return equal(a, b); }},
    {"!=", 2, [](const Value& a, const Value& b) { return !equal(a, b); }},
    {"<=", 3, [](const Value& a, const Value& b) { return a <= b; }},
    {">=", 3, [](const Value& a, const Value& b) { return a >= b; }},
    {"<", 3, [](const Value& a, const Value& b) { return a < b; }},
    {">", 3, [](const Value& a, const Value& b) { return a > b; }},
    {"+", 4, [](const Value& a, const Value& b) { return a + b; }},
    {"-", 4, [](const Value& a, const Value& b) { return a - b; }},
    {"*", 5, [](const Value& a, const Value& b) { return a * b; }},
    {"/", 5, [](const Value& a, const Value& b) { return a / b; }},
});

constexpr int ordering_precedence = 3;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string_view leading_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

class Parser {
 public:
  Parser(std::string_view text, const Variables& variables)
      : text_(text), rest_(text), variables_(variables) {
    advance(0);
  }

  Values entries() {
    Values values = {choice()};
    while (accept(",")) {
      ++entry_;
      values.push_back(choice());
    }
    if (!rest_.empty()) unexpected("an operator or the end");
    return values;
  }

 private:
  Value choice() {
    Value condition = binary(0);
    if (!accept("?")) return condition;
    const Value if_true = nested(&Parser::choice);
    expect(":");
    return select(condition, if_true, nested(&Parser::choice));
  }

  /// Takes the operators of at least `precedence`, from left to right.
  Value binary(int precedence) {
    Value left = unary();
    bool is_ordering = false;
    while (true) {
      if (rest_.starts_with("**") || rest_.starts_with("^")) fault("a power is written pow(a, b)");
      const auto* next = std::ranges::find_if(
          operators, [&](const Operator& each) { return rest_.starts_with(each.token); });
      if (next == operators.end() || next->precedence < precedence) return left;
      // C and Python read a < b < c differently.
      if (is_ordering && next->precedence == ordering_precedence) {
        fault("comparisons do not chain; join them with &&");
      }
      is_ordering = next->precedence == ordering_precedence;
      advance(next->token.size());
      left = next->record(left, binary(next->precedence + 1));
    }
  }

  Value unary() {
    if (accept("+")) return nested(&Parser::unary);
    if (accept("-")) return -nested(&Parser::unary);
    if (accept("!")) return !nested(&Parser::unary);
    if (accept("(")) {
      Value inner = nested(&Parser::choice);
      expect(")");
      return inner;
    }
    if (is_identifier(leading_word(rest_))) return named();
    return number();
  }

  Value number() {
    double value = 0;
    const auto [end, error] =
        fast_float::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error == std::errc::invalid_argument) unexpected("a number, a name or '('");
    if (error != std::errc() || value > std::numeric_limits<float>::max()) {
      fault("this number is outside the range of float32");
    }
    advance(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  Value named() {
    const std::string_view start = rest_;
    const std::string_view name = leading_word(rest_);
    advance(name.size());
    if (accept("(")) return call(name, start);
    const std::optional<int> index = accept("[") ? std::optional(channel_index()) : std::nullopt;
    if (const std::optional<Value> value = variables_(name, entry_, index)) return *value;
    if (name == "nan" && !index) return std::numeric_limits<double>::quiet_NaN();
    fault(fmt::format("expected c, r, g, b, a, x, y, z, a kept image or a parameter, got '{:.60}'",
                      name),
          start);
  }

  int channel_index() {
    int index = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), index);
    if (error != std::errc() || index < 0 || index >= ir::Texel::own_plane) {
      unexpected("the number of a channel, from 0");
    }
    advance(static_cast<std::size_t>(end - rest_.data()));
    expect("]");
    return index;
  }

  Value call(std::string_view name, std::string_view start) {
    const auto* function = std::ranges::find(functions, name, &Function::name);
    if (function == functions.end()) {
      std::array<std::string_view, functions.size()> known;
      std::ranges::transform(functions, known.begin(), &Function::name);
      fault(fmt::format("expected the function {}, got '{:.60}'", alternatives(known), name),
            start);
    }
    Values arguments = {nested(&Parser::choice)};
    while (accept(",")) arguments.push_back(nested(&Parser::choice));
    expect(")");
    if (arguments.size() != function->arguments) {
      fault(fmt::format("{} takes {} {}, got {}", name, function->arguments,
                        function->arguments == 1 ? "argument" : "arguments", arguments.size()),
            start);
    }
    return function->record(arguments);
  }

  Value nested(Value (Parser::*rule)()) {
    if (++nesting_ > max_expression_nesting) {
      fault(fmt::format("parts may nest {} deep, got more", max_expression_nesting));
    }
    Value value = (this->*rule)();
    --nesting_;
    return value;
  }

  /// Also skips the spaces that follow.
  void advance(std::size_t count) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n", count), rest_.size()));
  }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    advance(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("'{}'", token));
  }

  [[noreturn]] void unexpected(std::string_view expected) const {
    std::string found = "the end";
    if (!rest_.empty()) {
      const std::size_t size = std::max<std::size_t>(leading_word(rest_).size(), 1);
      found = rest_[0] > ' ' && rest_[0] <= '~' ? fmt::format("'{:.60}'", rest_.substr(0, size))
                                                : "a character that is not printable ASCII";
    }
    fault(fmt::format("expected {}, got {}", expected, found));
  }

  [[noreturn]] void fault(std::string_view message) const { fault(message, rest_); }
  [[noreturn]] void fault(std::string_view message, std::string_view place) const {
    refuse("map", "column {}: {}", text_.size() - place.size() + 1, message);
  }

  std::string_view text_;
  std::string_view rest_;
  const Variables& variables_;
  std::size_t entry_ = 0;
  int nesting_ = 0;
};

}  // namespace

std::vector<ir::Value> record_expressions(std::string_view text, const Variables& variables) {
  if (text.size() > max_expression_length) {
    refuse("map", "an expression may have up to {} characters, got {}", max_expression_length,
           text.size());
  }
  return Parser(text, variables).entries();
}

}  // namespace texloom::steps

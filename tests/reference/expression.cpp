#include "reference/expression.h"

#include <array>
#include <cctype>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace texloom::reference {
namespace {

/// Binary operators from the loosest to the tightest, each longer spelling before its prefix.
const std::array<std::vector<std::string_view>, 6> precedence = {
    {{"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/"}}};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::vector<Expression> list() {
    std::vector<Expression> items = {choice()};
    while (accept(",")) items.push_back(choice());
    return items;
  }

  void expect(std::string_view token) {
    if (!accept(token) || (token.empty() && !rest_.empty())) {
      throw std::logic_error("the reference cannot parse '" + std::string(rest_) + "'");
    }
  }

 private:
  bool accept(std::string_view token) {
    while (!rest_.empty() && std::isspace(rest_[0])) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Expression choice() {
    Expression condition = binary(0);
    if (!accept("?")) return condition;
    const Expression yes = choice();
    expect(":");
    return {"?", {condition, yes, choice()}};
  }

  Expression binary(std::size_t level) {
    if (level == precedence.size()) return unary();
    Expression left = binary(level + 1);
    const auto& tokens = precedence[level];
    while (true) {
      const auto token = std::ranges::find_if(tokens, [this](auto text) { return accept(text); });
      if (token == tokens.end()) return left;
      left = {std::string(*token), {left, binary(level + 1)}};
    }
  }

  Expression unary() {
    if (accept("+")) return unary();
    if (accept("-")) return {"-", {{}, unary()}};
    if (accept("!")) return {"==", {{}, unary()}};
    Expression result;
    if (accept("(")) {
      result = choice();
      expect(")");
    } else if (!rest_.empty() && (std::isdigit(rest_[0]) || rest_[0] == '.')) {
      const std::string text(rest_);
      char* end = nullptr;
      result.number = std::strtod(text.c_str(), &end);
      rest_.remove_prefix(end - text.c_str());
    } else {
      for (; !rest_.empty() && (std::isalnum(rest_[0]) || std::strchr("_[]", rest_[0]));
           rest_.remove_prefix(1)) {
        result.name += rest_[0];
      }
      if (accept("(")) {
        result.operands = list();
        expect(")");
      }
    }
    return result;
  }

  std::string_view rest_;
};

/// For a function that is monotonic in each operand over their ranges.
Sample corners(const Sample& a, const Sample& b, double (*function)(double, double)) {
  Sample result = Sample::exactly(function(a.value, b.value));
  for (const double x : {a.low, a.high, a.value}) {
    for (const double y : {b.low, b.high, b.value}) {
      if (a.allows(x) && b.allows(y)) result = result.or_else(Sample::exactly(function(x, y)));
    }
  }
  if (a.may_be_nan) result = result.or_else(Sample::exactly(function(std::nan(""), b.value)));
  if (b.may_be_nan) result = result.or_else(Sample::exactly(function(a.value, std::nan(""))));
  return result;
}

/// A result that float32 holds comes out exactly; any other is off by a few units in the last
/// place.
Sample in_float32(const Sample& a) {
  if (a.is_certain() && static_cast<float>(a.value) == a.value) return a;
  return a.widened(4e-7 * a.magnitude());
}

Sample from_library(const Sample& a) { return a.widened(arithmetic_tolerance * a.magnitude()); }

Sample either_way(const Sample& answer) {
  return answer.or_else(Sample::exactly(0)).or_else(Sample::exactly(1));
}

Sample equal(const Sample& a, const Sample& b) {
  const Sample answer = Sample::exactly(a.value == b.value);
  const bool apart = a.high < b.low || b.high < a.low;
  return apart || (a.is_certain() && b.is_certain()) ? answer : either_way(answer);
}

Sample less(const Sample& a, const Sample& b) {
  return corners(a, b, [](double x, double y) -> double { return x < y; });
}

Sample at_most(const Sample& a, const Sample& b) {
  return corners(a, b, [](double x, double y) -> double { return x <= y; });
}

Sample negation(const Sample& answer) { return answer.affine(-1, 1); }
Sample truth(const Sample& a) { return negation(equal(a, Sample::exactly(0))); }

/// The semantics do not say which operand wins against NaN.
Sample least(const Sample& a, const Sample& b) {
  const Sample result = corners(a, b, [](double x, double y) { return std::fmin(x, y); });
  return a.may_be_nan || b.may_be_nan ? result.or_else(a).or_else(b) : result;
}

Sample greatest(const Sample& a, const Sample& b) {
  return least(a.affine(-1, 0), b.affine(-1, 0)).affine(-1, 0);
}

/// For a function with a pole or a turn where `a` is 0.
Sample unless_around_zero(const Sample& a, const Sample& result) {
  return a.allows(0) && !a.is_certain() ? Sample::anything(result.value) : result;
}

Sample apply_unary(const std::string& name, const Sample& a) {
  const auto of = [&a](double (*function)(double, double)) {
    return corners(a, Sample::exactly(0), function);
  };
  if (name == "abs") {
    const Sample result = of([](double x, double) { return std::abs(x); });
    return a.allows(0) ? result.or_else(Sample::exactly(0)) : result;
  }
  if (name == "floor") return of([](double x, double) { return std::floor(x); });
  if (name == "round") return of([](double x, double) { return std::nearbyint(x); });
  if (name == "exp") return from_library(of([](double x, double) { return std::exp(x); }));
  if (name == "sqrt") {
    return unless_around_zero(a, in_float32(of([](double x, double) { return std::sqrt(x); })));
  }
  if (name.starts_with("log")) {
    const double unit = name == "log" ? 1 : std::log(name == "log2" ? 2 : 10);
    const Sample natural = of([](double x, double) { return std::log(x); });
    return unless_around_zero(a, from_library(natural.affine(1 / unit, 0)));
  }
  if (name == "sin" || name == "cos") {
    const Sample wave = Sample::exactly(name == "sin" ? std::sin(a.value) : std::cos(a.value));
    return wave.widened(a.high - a.low + arithmetic_tolerance);
  }
  if (name == "isnan") return of([](double x, double) -> double { return std::isnan(x); });
  throw std::logic_error("the reference has no function " + name);
}

Sample apply_binary(const std::string& name, const Sample& a, const Sample& b) {
  if (name == "+") return in_float32(add(a, b));
  if (name == "-") return in_float32(add(a, b.affine(-1, 0)));
  if (name == "*") return in_float32(multiply(a, b));
  if (name == "/") {
    return unless_around_zero(b,
                              in_float32(corners(a, b, [](double x, double y) { return x / y; })));
  }
  if (name == "pow") {
    const Sample power = corners(a, b, [](double x, double y) { return std::pow(x, y); });
    return unless_around_zero(a, from_library(power));
  }
  if (name == "atan2") {
    const Sample angle = corners(a, b, [](double y, double x) { return std::atan2(y, x); });
    return unless_around_zero(a, from_library(angle));
  }
  if (name == "<") return less(a, b);
  if (name == ">") return less(b, a);
  if (name == "<=") return at_most(a, b);
  if (name == ">=") return at_most(b, a);
  if (name == "==") return equal(a, b);
  if (name == "!=") return negation(equal(a, b));
  if (name == "&&") return least(truth(a), truth(b));
  if (name == "||") return greatest(truth(a), truth(b));
  if (name == "min") return least(a, b);
  if (name == "max") return greatest(a, b);
  throw std::logic_error("the reference has no function " + name);
}

Sample apply_ternary(const std::string& name, const Sample& a, const Sample& b, const Sample& c) {
  if (name == "clamp") return least(greatest(a, b), c);
  if (name == "mix") {
    const Sample blend = add(multiply(a, negation(c)), multiply(b, c));
    return blend.widened(1e-6 * std::max(a.magnitude(), b.magnitude()));
  }
  const Sample condition = truth(a);
  const Sample& chosen = condition.value != 0 ? b : c;
  return condition.is_certain() ? chosen : chosen.or_else(b).or_else(c);
}

/// `largest` grows to the largest finite magnitude met.
Sample evaluate_tree(const Expression& node, const Variables& variables, double& largest) {
  std::array<Sample, 3> values;
  const std::size_t count = node.operands.size();
  for (std::size_t i = 0; i < count; ++i) {
    values.at(i) = evaluate_tree(node.operands[i], variables, largest);
  }
  Sample result;
  if (count == 0 && node.name.empty()) result = constant(node.number);
  if (count == 0 && !node.name.empty()) {
    const Sample variable = variables(node.name);
    result = variable.or_else(constant(variable.value));
  }
  if (count == 1) result = apply_unary(node.name, values[0]);
  if (count == 2) result = apply_binary(node.name, values[0], values[1]);
  if (count == 3) result = apply_ternary(node.name, values[0], values[1], values[2]);
  if (std::isfinite(result.value)) largest = std::max(largest, std::abs(result.value));
  return result;
}

}  // namespace

Sample constant(double number) {
  return Sample::exactly(number).or_else(Sample::exactly(static_cast<float>(number)));
}

Sample add(const Sample& a, const Sample& b) {
  return corners(a, b, [](double x, double y) { return x + y; });
}

Sample multiply(const Sample& a, const Sample& b) {
  return corners(a, b, [](double x, double y) { return x * y; });
}

bool Expression::reads(std::string_view variable) const {
  if (operands.empty()) return name == variable;
  return std::ranges::any_of(operands,
                             [&](const Expression& part) { return part.reads(variable); });
}

Sample Expression::evaluate(const Variables& variables) const {
  double largest = 0;
  const Sample result = evaluate_tree(*this, variables, largest);
  return result.widened(result.is_certain() ? 0 : arithmetic_tolerance * largest);
}

std::vector<Expression> parse_expressions(std::string_view text) {
  Parser parser(text);
  std::vector<Expression> list = parser.list();
  parser.expect("");
  return list;
}

}  // namespace texloom::reference

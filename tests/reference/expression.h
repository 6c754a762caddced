#pragma once

// The expressions of `map`, evaluated on ranges.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reference/sample.h"

namespace texloom::reference {

using Variables = std::function<Sample(const std::string&)>;

struct Expression {
  /// An operator, a function or a variable; empty for a number.
  std::string name;
  std::vector<Expression> operands;
  double number = 0;

  bool reads(std::string_view variable) const;
  Sample evaluate(const Variables& variables) const;
};

/// Parses a well-formed comma list.
std::vector<Expression> parse_expressions(std::string_view text);

/// A number that may travel as float32.
Sample constant(double number);
/// The sum, with no error of its own.
Sample add(const Sample& a, const Sample& b);
Sample multiply(const Sample& a, const Sample& b);

}  // namespace texloom::reference

#pragma once

// C functions as text. Each takes, and works out, only those of the shared names that it uses.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "export/manifest.h"

namespace texloom::exports {

using Terms = std::vector<std::string>;

class Code {
 public:
  /// A parameter of each function that mentions it, before its own or after them.
  void share(Variable variable, bool comes_first);
  /// An `int` that each function works out if it mentions it.
  void derive(std::string name, std::string term);

  /// Returns all its parameters.
  std::vector<Variable> define(std::string_view type, const std::string& name,
                               const std::vector<Variable>& own, const std::string& body);
  /// `own` are the terms for the parameters that it has of its own.
  std::string call(const std::string& name, const Terms& own) const;
  /// `body`, after the declarations of what it needs worked out.
  std::string with_derived(const std::string& body) const;

  void add(std::string_view text) { text_ += text; }
  const std::string& text() const { return text_; }

 private:
  struct Shared {
    Variable variable;
    bool comes_first;
  };

  std::vector<Shared> shared_;
  std::vector<std::pair<std::string, std::string>> derived_;
  std::map<std::string, std::vector<Shared>> taken_;
  std::string text_;
};

bool mentions(std::string_view code, std::string_view name);
/// `term + number`, without a 0.
std::string plus(const std::string& term, std::int64_t number);
std::string joined(const Terms& terms, std::string_view between = ", ");
std::string indented(std::string_view lines);
std::string with_short_lines(std::string_view code);

}  // namespace texloom::exports

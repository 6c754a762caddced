// The grammar of map. tests/conformance checks its arithmetic on every device.

#include <gmock/gmock.h>

#include <cmath>

#include "texloom/texloom.h"

namespace texloom {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// With `c` at 5 and the parameter `hole` at NaN.
float value_of_expression(const std::string& text) {
  const float c = 5;
  const TextureView source(&c, {Type::float32, "w", {}});
  const Program program = Pipeline().map(text, {{"hole", NAN}}).compile(source.description());
  const Texture output = program.make_output();
  program.run(source, output);
  return *static_cast<const float*>(output.data());
}

std::string repeated_text(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Expression, BindsAsInC) {
  const std::vector<std::pair<std::string, float>> cases = {
      {"1 + 2 * c", 11},
      {"(1 + 2) * c", 15},
      {"c - 2 - 1", 2},
      {"c / 2 / 2", 1.25},
      {"-c * -2", 10},
      {"c--1", 6},
      {"+c", 5},
      {"!c + !0", 1},
      {"c > 1 + 3 == 1", 1},
      {"c >= 5 && c <= 5", 1},
      {"c != 5 || c < 5", 0},
      {"c || 0 && 0", 1},
      {"c && 7", 1},
      {"0 || 7", 1},
      {"hole != hole", 1},
      {"hole == hole", 0},
      {"c < 1 ? 1 : c < 9 ? 2 : 3", 2},
      {"c ? 0 ? 1 : 2 : 3", 2},
      {"\t.5e1 +\r\n 2. ", 7},
      {"clamp(c, 0, 4) + min(c, 1) + max (c, 10)", 15},
      {"round(c / 2) + floor(-0.5) + abs(-c)", 6},
      {"mix(c, 9, 0.25) + sqrt(c - 1)", 8},
      {repeated_text("(", 64) + "c" + repeated_text(")", 64), 5},
      {"c" + repeated_text("+1", 2047), 2052}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(value_of_expression(text), expected) << text;
}

TEST(Expression, AFaultNamesItsColumn) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "[map] column 1: expected a number, a name or '(', got the end"},
      {"c +", "column 4"},
      {"c,", "column 3"},
      {"c * (1 + 2", "column 11: expected ')', got the end"},
      {"c)", "column 2: expected an operator or the end, got ')'"},
      {"2c", "column 2"},
      {"1.0f", "column 4"},
      {"0x10", "column 2"},
      {"c = 1", "column 3"},
      {"c ? 1", "expected ':'"},
      {"c * gain",
       "column 5: expected c, r, g, b, a, x, y, z, a kept image or a parameter, got 'gain'"},
      {"inf", "got 'inf'"},
      {"1 + tan(c)", "column 5: expected the function min, "},
      {"clamp(c, 1)", "column 1: clamp takes 3 arguments, got 2"},
      {"c ** 2", "column 3: a power is written pow(a, b)"},
      {"c^2", "pow(a, b)"},
      {"0 < c < 1", "column 7: comparisons do not chain"},
      {"1e39", "range of float32"},
      {"1e999", "range of float32"},
      {"c \xC3\x97 2", "column 3: expected an operator or the end, got a character that is not"},
      {std::string("c\0", 2), "column 2"},
      {"c; }", "column 2"},
      {"1, 2, 3, 4, 5", "up to 4 channels, got 5"},
      {repeated_text("(", 65) + "c", "nest 64 deep"},
      {repeated_text("-", 4000) + "c", "nest 64 deep"},
      {repeated_text("abs(", 1000), "nest 64 deep"},
      {repeated_text("c?c:", 1000) + "c", "nest 64 deep"},
      {"c" + repeated_text(" ", 4096), "up to 4096 characters, got 4097"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&text = text] { (void)Pipeline().map(text); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(message)))
        << text;
  }
}

TEST(Expression, ParametersNeedNamesOfTheirOwn) {
  for (const char* name : {"", "a", "x", "2k", "k k", "k\"", "\xFF"}) {
    EXPECT_THROW((void)Pipeline().map("c", {{name, 1}}), std::invalid_argument) << name;
  }
  Parameters many;
  for (int i = 0; i < 64; ++i) many["k" + std::to_string(i)] = i;
  EXPECT_NO_THROW((void)Pipeline().map("k63", many));
  many["one_more"] = 0;
  EXPECT_THROW((void)Pipeline().map("c", many), std::invalid_argument);
}

}  // namespace
}  // namespace texloom

#pragma once

// Recording IR. Arithmetic on a Value builds an expression, so a formula written as a template
// serves both `double` and kernels.

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/function.h"
#include "texloom/format.h"

namespace texloom::ir {

/// Float64 numbers known on the host: one, or one for each image or channel plane.
struct PerImage {
  Varies varies = Varies::never;
  std::vector<double> values;

  PerImage(double value = 0) : values{value} {}
  /// Equal values collapse to one.
  PerImage(Varies varies, std::vector<double> values);

  double operator[](std::size_t index) const { return values[values.size() == 1 ? 0 : index]; }
  /// Whether it is `value` everywhere.
  bool is(double value) const { return values.size() == 1 && values[0] == value; }
};

/// Applies `operation` entry by entry. Two that both vary must vary alike.
PerImage combine(const PerImage& a, const PerImage& b, double (*operation)(double, double));

struct Node;

/// An immutable expression. Copies share it.
class Value {
 public:
  /// A constant in the kernel's source. What depends on sizes or options is a `parameter`.
  Value(double constant = 0);
  explicit Value(Node node);

  const Node& operator*() const { return *node_; }
  const Node* operator->() const { return node_.get(); }

 private:
  std::shared_ptr<const Node> node_;
};

struct Node {
  Op op = Op::constant;
  Kind kind = Kind::f32;
  std::vector<Value> operands;
  std::uint32_t immediate = 0;
  /// The value of a constant or a parameter, or the scale of an `affine`.
  PerImage number;
  PerImage offset;
  std::string name;
  /// A type that is known to hold the value exactly.
  Type fits = Type::float32;
  int depth = 0;
  std::optional<Cell> cell;

  /// Whether it is `number` in every run.
  bool is_known() const {
    return (op == Op::constant || op == Op::parameter) && name.empty() && !cell;
  }
};

/// The longest chain of operations that an expression may have.
inline constexpr int max_depth = 2048;

Value input(int index, Kind kind = Kind::f32, Type fits = Type::float32);
Value position(int axis);
/// At the position of the pixel.
Value texel(Texel sample, Type fits);
Value integer(std::int32_t constant);
Value parameter(PerImage values, Kind kind = Kind::f32);
Value parameter(Cell cell, Varies varies, Kind kind);
/// The parameter `otherwise`, unless a run gives a number of that name.
Value named_parameter(std::string name, const Value& otherwise);

/// `x * scale + offset`. A chain of these folds into one in float64, and the identity vanishes.
Value affine(const Value& x, const PerImage& scale, const PerImage& offset = 0);
/// `affine` where both numbers are known, and else `fma`.
Value scaled(const Value& x, const Value& scale, const Value& offset);
/// Vanishes where `type` holds `x` already.
Value quantize(const Value& x, Type type);

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value operator-(const Value& a);
Value operator<(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
inline Value operator>(const Value& a, const Value& b) { return b < a; }
inline Value operator>=(const Value& a, const Value& b) { return b <= a; }
Value equal(const Value& a, const Value& b);
Value select(const Value& condition, const Value& if_true, const Value& if_false);
inline Value operator&&(const Value& a, const Value& b) { return select(a, b, 0); }
inline Value operator||(const Value& a, const Value& b) { return select(a, 1, b); }
inline Value operator!(const Value& a) { return select(a, 0, 1); }

/// Nothing else fuses a multiply with an add, so that bits do not depend on a compiler's choices.
Value fma(const Value& a, const Value& b, const Value& c);
Value min(const Value& a, const Value& b);
Value max(const Value& a, const Value& b);
Value abs(const Value& a);
Value floor(const Value& a);
Value round(const Value& a);
Value sqrt(const Value& a);
Value exp(const Value& a);
Value log(const Value& a);
Value log2(const Value& a);
Value log10(const Value& a);
Value pow(const Value& a, const Value& b);
Value atan2(const Value& y, const Value& x);
Value sin(const Value& a);
Value cos(const Value& a);
Value to_float(const Value& a);
Value mul_div(const Value& a, const Value& b, const Value& c);

/// Rebuilds `values` with each input and position that `replacement` has a value for replaced.
std::vector<Value> substitute(std::span<const Value> values,
                              const std::function<std::optional<Value>(const Node&)>& replacement);

}  // namespace texloom::ir

#include "ir/value.h"

#include <algorithm>
#include <unordered_map>

#include "core/refuse.h"
#include "core/samples.h"

namespace texloom::ir {
namespace {

Value make(Op op, std::vector<Value> operands) {
  const Kind kind = operands.back()->kind;
  return Value(Node{.op = op, .kind = kind, .operands = std::move(operands)});
}

double times(double a, double b) { return a * b; }
double plus(double a, double b) { return a + b; }

bool alike(const PerImage& a, const PerImage& b) {
  return a.varies == Varies::never || b.varies == Varies::never || a.varies == b.varies;
}

// A product such as 255 * (1 / 255) may miss 1 by a rounding error of the folding itself.
double snap_to_one(double a, double b) {
  const double product = a * b;
  return product > 1 - 1e-15 && product < 1 + 1e-15 ? 1 : product;
}

class Substitution {
 public:
  explicit Substitution(const std::function<std::optional<Value>(const Node&)>& replacement)
      : replacement_(replacement) {}

  Value rebuild(const Value& value) {
    if (const auto found = done_.find(&*value); found != done_.end()) return found->second;
    return done_.emplace(&*value, build(value)).first->second;
  }

 private:
  Value build(const Value& value) {
    if (value->op == Op::input || value->op == Op::position) {
      return replacement_(*value).value_or(value);
    }
    if (value->operands.empty()) return value;
    std::vector<Value> operands;
    for (const Value& operand : value->operands) operands.push_back(rebuild(operand));
    if (value->op == Op::affine) return affine(operands[0], value->number, value->offset);
    if (value->op == Op::quantize) return quantize(operands[0], value->fits);
    Node node = *value;
    node.operands = std::move(operands);
    node.depth = 0;
    return Value(std::move(node));
  }

  const std::function<std::optional<Value>(const Node&)>& replacement_;
  std::unordered_map<const Node*, Value> done_;
};

}  // namespace

PerImage::PerImage(Varies varies, std::vector<double> values)
    : varies(varies), values(std::move(values)) {
  if (std::adjacent_find(this->values.begin(), this->values.end(), std::not_equal_to()) ==
      this->values.end()) {
    this->values.resize(1);
    this->varies = Varies::never;
  }
}

PerImage combine(const PerImage& a, const PerImage& b, double (*operation)(double, double)) {
  std::vector<double> values(std::max(a.values.size(), b.values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = operation(a[i], b[i]);
  return {std::max(a.varies, b.varies), std::move(values)};
}

Value::Value(double constant) : Value(Node{.op = Op::constant, .number = constant}) {}

Value::Value(Node node) {
  for (const Value& operand : node.operands) node.depth = std::max(node.depth, operand->depth + 1);
  if (node.depth > max_depth) {
    refuse("pipeline", "at most {} operations may follow each other on a pixel, got more",
           max_depth);
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Value input(int index, Kind kind, Type fits) {
  return Value(Node{
      .op = Op::input, .kind = kind, .immediate = static_cast<std::uint32_t>(index), .fits = fits});
}

Value position(int axis) {
  return Value(
      Node{.op = Op::position, .kind = Kind::i32, .immediate = static_cast<std::uint32_t>(axis)});
}

Value texel(Texel sample, Type fits) {
  return Value(Node{.op = Op::texel,
                    .operands = {position(0), position(1), position(2)},
                    .immediate = sample.immediate(),
                    .fits = fits});
}

Value integer(std::int32_t constant) {
  return Value(Node{.op = Op::constant, .kind = Kind::i32, .number = constant});
}

Value parameter(PerImage values, Kind kind) {
  return Value(Node{.op = Op::parameter, .kind = kind, .number = std::move(values)});
}

Value parameter(Cell cell, Varies varies, Kind kind) {
  Node node{.op = Op::parameter, .kind = kind, .cell = cell};
  node.number.varies = varies;
  return Value(std::move(node));
}

Value named_parameter(std::string name, const Value& otherwise) {
  Node node = *otherwise;
  node.op = Op::parameter;
  node.name = std::move(name);
  return Value(std::move(node));
}

Value scaled(const Value& x, const Value& scale, const Value& offset) {
  return scale->is_known() && offset->is_known() ? affine(x, scale->number, offset->number)
                                                 : fma(x, scale, offset);
}

Value affine(const Value& x, const PerImage& scale, const PerImage& offset) {
  if (scale.is(1) && offset.is(0)) return x;
  const auto folds = [&](const PerImage& inner) {
    return alike(inner, scale) && alike(inner, offset);
  };
  const auto apply = [&](const PerImage& inner) {
    return combine(combine(inner, scale, times), offset, plus);
  };
  if (x->op == Op::affine && folds(x->number) && folds(x->offset)) {
    return affine(x->operands[0], combine(x->number, scale, snap_to_one), apply(x->offset));
  }
  if (x->is_known() && folds(x->number)) {
    return parameter(apply(x->number));
  }
  return Value(Node{.op = Op::affine, .operands = {x}, .number = scale, .offset = offset});
}

Value quantize(const Value& x, Type type) {
  if (type == Type::float32 || holds(type, x->fits)) return x;
  if (x->is_known()) {
    Node stored = *x;
    for (double& value : stored.number.values) value = stored_value(value, type);
    stored.fits = type;
    return Value(std::move(stored));
  }
  return Value(Node{.op = Op::quantize,
                    .operands = {x},
                    .immediate = static_cast<std::uint32_t>(type),
                    .fits = type});
}

Value operator+(const Value& a, const Value& b) { return make(Op::add, {a, b}); }
Value operator-(const Value& a, const Value& b) { return make(Op::sub, {a, b}); }
Value operator*(const Value& a, const Value& b) { return make(Op::mul, {a, b}); }
Value operator/(const Value& a, const Value& b) { return make(Op::div, {a, b}); }
Value operator-(const Value& a) { return make(Op::neg, {a}); }
Value operator<(const Value& a, const Value& b) { return make(Op::less, {a, b}); }
Value operator<=(const Value& a, const Value& b) { return make(Op::less_equal, {a, b}); }
Value equal(const Value& a, const Value& b) { return make(Op::equal, {a, b}); }
Value select(const Value& condition, const Value& if_true, const Value& if_false) {
  return make(Op::select, {condition, if_true, if_false});
}
Value fma(const Value& a, const Value& b, const Value& c) { return make(Op::fma, {a, b, c}); }
Value min(const Value& a, const Value& b) { return make(Op::min, {a, b}); }
Value max(const Value& a, const Value& b) { return make(Op::max, {a, b}); }
Value abs(const Value& a) { return make(Op::abs, {a}); }
Value floor(const Value& a) { return make(Op::floor, {a}); }
Value round(const Value& a) { return make(Op::round, {a}); }
Value sqrt(const Value& a) { return make(Op::sqrt, {a}); }
Value exp(const Value& a) { return make(Op::exp, {a}); }
Value log(const Value& a) { return make(Op::log, {a}); }
Value log2(const Value& a) { return make(Op::log2, {a}); }
Value log10(const Value& a) { return make(Op::log10, {a}); }
Value pow(const Value& a, const Value& b) { return make(Op::pow, {a, b}); }
Value atan2(const Value& y, const Value& x) { return make(Op::atan2, {y, x}); }
Value sin(const Value& a) { return make(Op::sin, {a}); }
Value cos(const Value& a) { return make(Op::cos, {a}); }
Value to_float(const Value& a) { return Value(Node{.op = Op::to_float, .operands = {a}}); }
Value mul_div(const Value& a, const Value& b, const Value& c) {
  return make(Op::mul_div, {a, b, c});
}

std::vector<Value> substitute(std::span<const Value> values,
                              const std::function<std::optional<Value>(const Node&)>& replacement) {
  Substitution substitution(replacement);
  std::vector<Value> rebuilt;
  for (const Value& value : values) rebuilt.push_back(substitution.rebuild(value));
  return rebuilt;
}

}  // namespace texloom::ir

#include "cpu/interpreter/instructions.h"

#include <bit>

#include "cpu/pixels/convert.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/interpreter/instructions.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/functions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

using ir::Op;

HWY_INLINE Floats truth(Mask mask) { return hn::IfThenElseZero(mask, splat(1.0F)); }

template <Op op>
HWY_INLINE Floats float_op(Floats a, [[maybe_unused]] Floats b, [[maybe_unused]] Floats c) {
  if constexpr (op == Op::input) return a;
  if constexpr (op == Op::add) return hn::Add(a, b);
  if constexpr (op == Op::sub) return hn::Sub(a, b);
  if constexpr (op == Op::mul) return hn::Mul(a, b);
  if constexpr (op == Op::min) return hn::IfThenElse(hn::Lt(b, a), b, a);
  if constexpr (op == Op::max) return hn::IfThenElse(hn::Lt(a, b), b, a);
  if constexpr (op == Op::div) return hn::Div(a, b);
  if constexpr (op == Op::fma) return fused(a, b, c);
  if constexpr (op == Op::neg) return hn::Xor(a, splat(-0.0F));
  if constexpr (op == Op::abs) return hn::AndNot(splat(-0.0F), a);
  if constexpr (op == Op::floor) return round_down(a);
  if constexpr (op == Op::round) return round_even(a);
  if constexpr (op == Op::sqrt) return square_root(a);
  if constexpr (op >= Op::exp && op <= Op::cos) {
    return transcendental<op>(a, b);
  }
  if constexpr (op == Op::less) return truth(hn::Lt(a, b));
  if constexpr (op == Op::less_equal) return truth(hn::Le(a, b));
  if constexpr (op == Op::equal) return truth(hn::Eq(a, b));
  if constexpr (op == Op::select) return hn::IfThenElse(hn::Eq(a, hn::Zero(df)), c, b);
  if constexpr (op == Op::to_float) return hn::ConvertTo(df, int_bits(a));
}

template <Op op>
HWY_INLINE Floats int_op(Floats a, Floats b, Floats /*c*/) {
  if constexpr (op == Op::add) return float_bits(hn::Add(int_bits(a), int_bits(b)));
  if constexpr (op == Op::sub) return float_bits(hn::Sub(int_bits(a), int_bits(b)));
  if constexpr (op == Op::mul) return float_bits(wrapping_product(int_bits(a), int_bits(b)));
  if constexpr (op == Op::min) return float_bits(hn::Min(int_bits(a), int_bits(b)));
  if constexpr (op == Op::max) return float_bits(hn::Max(int_bits(a), int_bits(b)));
}

struct Call {
  Register a;
  Register b;
  Register c;
  float* result;
  int count;
};

HWY_INLINE const float* values_at(Register r, int i) { return r.values + (i & r.mask); }

/// Takes `max_vector` values at a time, which amortises the addressing on narrower targets.
template <Floats (*operation)(Floats, Floats, Floats)>
void each_vector(const Call& call) {
  const auto [a, b, c, result, count] = call;
  for (int i = 0; i < count; i += max_vector) {
    const float* x = values_at(a, i);
    const float* y = values_at(b, i);
    const float* z = values_at(c, i);
#pragma GCC unroll 2
    for (int k = 0; k < max_vector; k += width) {
      store(operation(load(x + k), load(y + k), load(z + k)), result + i + k);
    }
  }
}

/// The same for a row and a uniform `b`, which then stays in a register.
template <Floats (*operation)(Floats, Floats, Floats), bool has_uniform_c>
void each_vector_by_uniform(const Call& call) {
  const auto [a, b, c, result, count] = call;
  const Floats y = load(b.values);
  const Floats z = load(c.values);
#pragma GCC unroll 2
  for (int i = 0; i < count; i += max_vector) {
#pragma GCC unroll 2
    for (int k = 0; k < max_vector; k += width) {
      store(operation(load(a.values + i + k), y, has_uniform_c ? z : load(c.values + i + k)),
            result + i + k);
    }
  }
}

template <Op op>
void floats(const Call& call) {
  if constexpr (op == Op::add || op == Op::sub || op == Op::mul || op == Op::fma) {
    Call sorted = call;
    if (op != Op::sub && call.a.mask == 0) std::swap(sorted.a, sorted.b);
    if (sorted.a.mask != 0 && sorted.b.mask == 0) {
      constexpr bool ignores_c = op != Op::fma;
      return ignores_c || call.c.mask == 0
                 ? each_vector_by_uniform<float_op<op>, true>(sorted)
                 : each_vector_by_uniform<float_op<op>, ignores_c>(sorted);
    }
  }
  each_vector<float_op<op>>(call);
}

template <Op op>
void either_kind(ir::Kind kind, const Call& call) {
  kind == ir::Kind::i32 ? each_vector<int_op<op>>(call) : floats<op>(call);
}

template <class T>
HWY_INLINE Floats as_unsigned(Floats a, Floats /*b*/, Floats /*c*/) {
  return hn::Sub(hn::BitCast(df, small_integer_bits<T>(a)), splat(rounding_bias));
}

void quantize(Type type, const Call& call) {
  if (type == Type::uint8) return each_vector<as_unsigned<std::uint8_t>>(call);
  if (type == Type::uint16) return each_vector<as_unsigned<std::uint16_t>>(call);
  std::array<std::byte, sizeof(float) * max_run> samples;
  narrow(type, call.a.values, samples.data(), call.count);
  widen(type, samples.data(), call.result, call.count);
}

void mul_div(const Call& call) {
  const auto integer = [](Register r, int i) -> std::int64_t {
    return std::bit_cast<std::int32_t>(*values_at(r, i));
  };
  for (int i = 0; i < call.count; ++i) {
    const std::int64_t divisor = integer(call.c, i);
    const std::int64_t quotient =
        divisor == 0 ? 0 : integer(call.a, i) * integer(call.b, i) / divisor;
    call.result[i] = std::bit_cast<float>(static_cast<std::int32_t>(quotient));
  }
}

void execute_step(const Bytecode::Step& step, const Call& call) {
  switch (step.op) {
    // clang-format off
    case Op::input: return floats<Op::input>(call);
    case Op::add: return either_kind<Op::add>(step.kind, call);
    case Op::sub: return either_kind<Op::sub>(step.kind, call);
    case Op::mul: return either_kind<Op::mul>(step.kind, call);
    case Op::min: return either_kind<Op::min>(step.kind, call);
    case Op::max: return either_kind<Op::max>(step.kind, call);
    case Op::div: return floats<Op::div>(call);
    case Op::fma: return floats<Op::fma>(call);
    case Op::neg: return floats<Op::neg>(call);
    case Op::abs: return floats<Op::abs>(call);
    case Op::floor: return floats<Op::floor>(call);
    case Op::round: return floats<Op::round>(call);
    case Op::sqrt: return floats<Op::sqrt>(call);
    case Op::exp: return floats<Op::exp>(call);
    case Op::log: return floats<Op::log>(call);
    case Op::log2: return floats<Op::log2>(call);
    case Op::log10: return floats<Op::log10>(call);
    case Op::pow: return floats<Op::pow>(call);
    case Op::atan2: return floats<Op::atan2>(call);
    case Op::sin: return floats<Op::sin>(call);
    case Op::cos: return floats<Op::cos>(call);
    case Op::less: return floats<Op::less>(call);
    case Op::less_equal: return floats<Op::less_equal>(call);
    case Op::equal: return floats<Op::equal>(call);
    case Op::select: return floats<Op::select>(call);
    case Op::to_float: return floats<Op::to_float>(call);
    case Op::quantize: return quantize(static_cast<Type>(step.immediate), call);
    case Op::mul_div: return mul_div(call);
    case Op::position: case Op::constant: case Op::parameter: case Op::texel: case Op::affine: return;
      // clang-format on
  }
}

void execute_steps(std::span<const Bytecode::Step> steps, const Register* registers, int count) {
  for (const Bytecode::Step& step : steps) {
    const auto [a, b, c] = step.operands;
    execute_step(step,
                 {registers[a], registers[b], registers[c], registers[step.result].values, count});
  }
}

void count_vectors(std::int32_t first, std::int32_t step, std::int32_t* row, int count) {
  Ints v = hn::Add(splat(first), hn::Mul(hn::Iota(di, 0), splat(step)));
  for (int i = 0; i < count; i += width) {
    store(v, row + i);
    v = hn::Add(v, splat(step * width));
  }
}

void draw_vectors(float slope, float offset, std::int32_t first, float* row, int count) {
  Ints x = hn::Add(hn::Iota(di, 0), splat(first));
#pragma GCC unroll 2
  for (int i = 0; i < count; i += width) {
    store(fused(splat(slope), hn::ConvertTo(df, x), splat(offset)), row + i);
    x = hn::Add(x, splat(width));
  }
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(execute_steps);
HWY_EXPORT(count_vectors);
HWY_EXPORT(draw_vectors);

void execute(std::span<const Bytecode::Step> steps, const Register* registers, int count) {
  if (!steps.empty()) HWY_DYNAMIC_DISPATCH(execute_steps)(steps, registers, count);
}

void count_from(std::int32_t first, std::int32_t step, std::int32_t* row, int count) {
  HWY_DYNAMIC_DISPATCH(count_vectors)(first, step, row, count);
}

void draw_line(float slope, float offset, std::int32_t first, float* row, int count) {
  HWY_DYNAMIC_DISPATCH(draw_vectors)(slope, offset, first, row, count);
}

}  // namespace texloom::cpu
#endif

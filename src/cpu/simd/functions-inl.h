// exp, log, pow and atan2 on vectors, with the C library's results for special arguments.

#if defined(TEXLOOM_CPU_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXLOOM_CPU_FUNCTIONS_INL_H
#undef TEXLOOM_CPU_FUNCTIONS_INL_H
#else
#define TEXLOOM_CPU_FUNCTIONS_INL_H
#endif

#include "cpu/simd/vectors-inl.h"

#include <hwy/contrib/math/math-inl.h>

#include <numbers>

#include "ir/function.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {

template <ir::Op op>
float library_function(double a, [[maybe_unused]] double b) {
  if constexpr (op == ir::Op::exp) return static_cast<float>(std::exp(a));
  if constexpr (op == ir::Op::log) return static_cast<float>(std::log(a));
  if constexpr (op == ir::Op::log2) return static_cast<float>(std::log2(a));
  if constexpr (op == ir::Op::log10) return static_cast<float>(std::log10(a));
  if constexpr (op == ir::Op::pow) return static_cast<float>(std::pow(a, b));
  if constexpr (op == ir::Op::atan2) return static_cast<float>(std::atan2(a, b));
  if constexpr (op == ir::Op::sin) return static_cast<float>(std::sin(a));
  if constexpr (op == ir::Op::cos) return static_cast<float>(std::cos(a));
}

#if HWY_TARGET == HWY_SCALAR

template <ir::Op op>
Floats transcendental(Floats a, Floats b) {
  return splat(library_function<op>(hn::GetLane(a), hn::GetLane(b)));
}

#else

HWY_INLINE Mask is_positive(Floats v) { return hn::And(hn::Gt(v, hn::Zero(df)), hn::IsFinite(v)); }

/// The arguments that `vector_function` handles.
template <ir::Op op>
HWY_INLINE Mask is_ordinary([[maybe_unused]] Floats a, [[maybe_unused]] Floats b) {
  if constexpr (op == ir::Op::exp) return hn::Not(hn::IsNaN(a));
  if constexpr (op >= ir::Op::log && op <= ir::Op::log10) return is_positive(a);
  if constexpr (op == ir::Op::pow) return hn::And(is_positive(a), hn::IsFinite(b));
  if constexpr (op == ir::Op::atan2) return hn::And(hn::IsFinite(a), is_positive(hn::Abs(b)));
  if constexpr (op == ir::Op::sin || op == ir::Op::cos) return hn::Lt(hn::Abs(a), splat(39000.0F));
}

/// In float64, so that a power with a large exponent is accurate and a whole result is exact.
template <ir::Op op, class Half>
HWY_INLINE Half vector_function(Half first, Half second) {
  const hn::ScalableTag<double> d;
  auto a = hn::PromoteTo(d, first);
  [[maybe_unused]] const auto b = hn::PromoteTo(d, second);
  if constexpr (op == ir::Op::atan2) {
    const auto half_turn = hn::CopySign(hn::Set(d, std::numbers::pi), a);
    const auto angle = hn::Atan(d, hn::Div(a, b));
    a = hn::IfThenElse(hn::Lt(b, hn::Zero(d)), hn::Add(angle, half_turn), angle);
  }
  if constexpr (op == ir::Op::sin) a = hn::Sin(d, a);
  if constexpr (op == ir::Op::cos) a = hn::Cos(d, a);
  if constexpr (op >= ir::Op::log && op <= ir::Op::pow) a = hn::Log(d, a);
  if constexpr (op == ir::Op::log2) a = hn::Mul(a, hn::Set(d, std::numbers::log2e));
  if constexpr (op == ir::Op::log10) a = hn::Mul(a, hn::Set(d, std::numbers::log10e));
  if constexpr (op == ir::Op::pow) a = hn::Mul(a, b);
  if constexpr (op == ir::Op::exp || op == ir::Op::pow) {
    // Well within these limits a float becomes 0 or infinite.
    a = hn::Exp(d, hn::Clamp(a, hn::Set(d, -200), hn::Set(d, 200)));
  }
  return hn::DemoteTo(hn::Rebind<float, decltype(d)>(), a);
}

template <ir::Op op>
HWY_NOINLINE void finish_special(const float* a, const float* b, const float* ordinary,
                                 float* results) {
  for (int i = 0; i < width; ++i) {
    if (ordinary[i] == 0) results[i] = library_function<op>(a[i], b[i]);
  }
}

template <ir::Op op>
HWY_INLINE Floats transcendental(Floats a, Floats b) {
  const hn::Half<hn::ScalableTag<float> > half;
  const Floats result =
      hn::Combine(df, vector_function<op>(hn::UpperHalf(half, a), hn::UpperHalf(half, b)),
                  vector_function<op>(hn::LowerHalf(half, a), hn::LowerHalf(half, b)));
  const Mask ordinary = is_ordinary<op>(a, b);
  if (hn::AllTrue(df, ordinary)) return result;
  std::array<std::array<float, width>, 4> rows;
  store(a, rows[0].data());
  store(b, rows[1].data());
  store(hn::IfThenElseZero(ordinary, splat(1.0F)), rows[2].data());
  store(result, rows[3].data());
  finish_special<op>(rows[0].data(), rows[1].data(), rows[2].data(), rows[3].data());
  return load(rows[3].data());
}

#endif

}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

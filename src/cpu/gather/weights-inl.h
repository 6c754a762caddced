// The weights of a sampler's taps along one axis.

#if defined(TEXLOOM_CPU_WEIGHTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TEXLOOM_CPU_WEIGHTS_INL_H
#undef TEXLOOM_CPU_WEIGHTS_INL_H
#else
#define TEXLOOM_CPU_WEIGHTS_INL_H
#endif

#include "cpu/gather/taps.h"
#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {

/// The texel `below` a coordinate, or for one tap the nearest. Sets the weights of the taps.
template <int taps>
HWY_INLINE Floats split_coordinate(Floats coordinate, Floats below, const TapRule& rule,
                                   Floats* weights) {
  const Floats one = splat(1.0F);
  const Floats t = hn::Sub(coordinate, below);
  const Floats s = hn::Sub(one, t);
  if constexpr (taps == 1) {
    weights[0] = one;
    return round_half_up(coordinate);
  } else if constexpr (taps == 2) {
    weights[0] = s;
    weights[1] = t;
  } else if (rule.is_spline) {
    const auto outer = [](Floats x)
                           HWY_ATTR { return hn::Mul(hn::Mul(x, x), hn::Mul(x, splat(1 / 6.0F))); };
    const auto inner = [](Floats x) HWY_ATTR {
      return fused(fused(splat(0.5F), x, splat(-1.0F)), hn::Mul(x, x), splat(2 / 3.0F));
    };
    weights[0] = outer(s);
    weights[1] = inner(t);
    weights[2] = inner(s);
    weights[3] = outer(t);
  } else {
    const Floats ats = hn::Mul(hn::Mul(splat(rule.cubic_a), t), s);
    const auto inner = [&](Floats x) HWY_ATTR {
      return fused(fused(splat(-2.0F), x, splat(3.0F)), hn::Mul(x, x),
                   hn::Neg(hn::Mul(ats, hn::Sub(one, x))));
    };
    weights[0] = hn::Mul(ats, s);
    weights[1] = inner(s);
    weights[2] = inner(t);
    weights[3] = hn::Mul(ats, t);
  }
  return below;
}

}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

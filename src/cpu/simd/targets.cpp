#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/targets.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

int target_vector_bytes() { return HWY_TARGET == HWY_SCALAR ? 0 : 4 * width; }

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(target_vector_bytes);

int current_vector_bytes() { return HWY_DYNAMIC_DISPATCH(target_vector_bytes)(); }

}  // namespace texloom::cpu
#endif

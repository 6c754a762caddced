// Work on bytes and words: one instruction on NVIDIA hardware, and portable C elsewhere.

#define UNROLL _Pragma("unroll")
#define UNROLL_TWICE _Pragma("unroll 2")
#define UNROLL_FOUR_TIMES _Pragma("unroll 4")
#define DO_NOT_UNROLL _Pragma("unroll 1")

// Hex digit i of `selector` picks byte i of the result from the eight bytes of `low` and `high`.
INLINE uint permute_bytes(uint low, uint high, uint selector) {
  uint result = 0;
#if NVIDIA
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#else
  const uint64 bytes = (uint64)high << 32 | low;
  UNROLL for (int i = 0; i < 4; ++i) {
    result |= ((uint)(bytes >> 8 * (selector >> 4 * i & 7)) & 0xFF) << 8 * i;
  }
#endif
  return result;
}

// The word that starts `bits & 31` bits into `low` and `high`.
INLINE uint funnel_shift(uint low, uint high, uint bits) {
#if NVIDIA >= 35
  uint result;
  asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(bits));
  return result;
#else
  return (uint)(((uint64)high << 32 | low) >> (bits & 31));
#endif
}

// `sum` plus the two unsigned 16-bit `weights` times bytes 0 and 1 of `bytes`.
INLINE uint dot_low_bytes(uint weights, uint bytes, uint sum) {
#if NVIDIA >= 61
  asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  return sum + (weights & 0xFFFF) * (bytes & 0xFF) + (weights >> 16) * (bytes >> 8 & 0xFF);
#endif
}

// The same with bytes 2 and 3.
INLINE uint dot_high_bytes(uint weights, uint bytes, uint sum) {
#if NVIDIA >= 61
  asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  return dot_low_bytes(weights, bytes >> 16, sum);
#endif
}

// The same two with signed weights.
INLINE int signed_dot_low_bytes(uint weights, uint bytes, int sum) {
#if NVIDIA >= 61
  asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  return sum + (short)weights * (int)(bytes & 0xFF) +
         ((int)weights >> 16) * (int)(bytes >> 8 & 0xFF);
#endif
}

INLINE int signed_dot_high_bytes(uint weights, uint bytes, int sum) {
#if NVIDIA >= 61
  asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
  return sum;
#else
  return signed_dot_low_bytes(weights, bytes >> 16, sum);
#endif
}

// On two unsigned 16-bit lanes.
INLINE uint min_pairs(uint a, uint b) {
#if NVIDIA >= 90
  asm("min.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#elif defined(__OPENCL_VERSION__)
  return as_uint(min(as_ushort2(a), as_ushort2(b)));
#else
  return min(a & 0xFFFFu, b & 0xFFFFu) | (min(a, b) & 0xFFFF0000u);
#endif
}

INLINE uint max_pairs(uint a, uint b) {
#if NVIDIA >= 90
  asm("max.u16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
#elif defined(__OPENCL_VERSION__)
  return as_uint(max(as_ushort2(a), as_ushort2(b)));
#else
  return max(a & 0xFFFFu, b & 0xFFFFu) | (max(a, b) & 0xFFFF0000u);
#endif
}

INLINE uint to_half_pair(float low, float high) {
#if NVIDIA >= 80
  uint pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  return to_half(low) | to_half(high) << 16;
#endif
}

INLINE uint to_bfloat(float value) {
#if NVIDIA >= 80
  ushort rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
  return rounded;
#else
  const uint bits = as_uint(value);
  return value != value ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
#endif
}

#if NVIDIA >= 70
// Every thread of a warp must call this. The last gets its own value.
INLINE uint from_next_thread(uint value) {
  asm volatile("shfl.sync.down.b32 %0, %0, 1, 31, -1;" : "+r"(value));
  return value;
}
#endif

// A hint that memory will soon be read.
INLINE void prefetch_line(const GLOBAL uchar* address) {
#if NVIDIA && !SOURCE_IS_NATIVE
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

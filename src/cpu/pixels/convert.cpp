#include "cpu/pixels/convert.h"

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pixels/convert.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

template <Type type>
void widen_as(const std::byte* samples, float* row, int count) {
  int i = 0;
#pragma GCC unroll 2
  for (; i + width <= count; i += width) {
    fetch_stream(samples + i * sample_size<type>);
    store(load_samples<type>(samples + i * sample_size<type>), row + i);
  }
  if (i < count)
    store(load_last_samples<type>(samples + i * sample_size<type>, count - i), row + i);
}

template <Type type>
void narrow_as(const float* row, std::byte* samples, int count) {
  int i = 0;
  for (; i + 4 * width <= count; i += 4 * width) {
    const float* four = row + i;
    for (int line = 0; line < 4 * width * sample_size<type>; line += cache_line) {
      fetch_stream(samples + i * sample_size<type> + line);
    }
    store_four<type>(
        {load(four), load(four + width), load(four + 2 * width), load(four + 3 * width)},
        samples + i * sample_size<type>);
  }
  for (; i + width <= count; i += width) {
    store_samples<type>(load(row + i), samples + i * sample_size<type>);
  }
  if (i < count)
    store_last_samples<type>(load(row + i), samples + i * sample_size<type>, count - i);
}

void widen_row(Type type, const std::byte* samples, float* row, int count) {
  static constexpr std::array by_type = {widen_as<Type::uint8>,    widen_as<Type::int8>,
                                         widen_as<Type::uint16>,   widen_as<Type::int16>,
                                         widen_as<Type::int32>,    widen_as<Type::float16>,
                                         widen_as<Type::bfloat16>, widen_as<Type::float32>};
  by_type[static_cast<std::size_t>(type)](samples, row, count);
}

void narrow_row(Type type, const float* row, std::byte* samples, int count) {
  static constexpr std::array by_type = {narrow_as<Type::uint8>,    narrow_as<Type::int8>,
                                         narrow_as<Type::uint16>,   narrow_as<Type::int16>,
                                         narrow_as<Type::int32>,    narrow_as<Type::float16>,
                                         narrow_as<Type::bfloat16>, narrow_as<Type::float32>};
  by_type[static_cast<std::size_t>(type)](row, samples, count);
}

#if HWY_TARGET == HWY_SCALAR

bool widen_byte_run(const std::byte*, int, const MutableChannels&, int) { return false; }
bool narrow_byte_run(const Channels&, std::byte*, int, int) { return false; }

#else

// In both directions, the last vector overlaps the one before.

template <int size>
void widen_slots(const std::byte* pixels, const MutableChannels& shared, int count) {
  const MutableChannels rows = shared;
  for (int next = 0; next < count; next += width) {
    const int i = std::min(next, count - width);
    fetch_stream(pixels + i * size);
    const Words blocks = load_byte_pixels<size>(pixels + i * size);
#pragma GCC unroll 4
    for (int slot = 0; slot < size; ++slot)
      store(slot_values(blocks, slot_picks<size>(slot)), rows[slot] + i);
  }
}

template <int size>
void narrow_slots(const Channels& shared, std::byte* pixels, int count) {
  static constexpr auto interleaved = [] {
    BytePicks picks{};
    for (int i = 0; i < 4 * size; ++i) picks[i] = i % size * 4 + i / size;
    return picks;
  }();
  const Channels rows = shared;
  for (int next = 0; next < count; next += width) {
    const int i = std::min(next, count - width);
    fetch_stream(pixels + i * size);
    const Bytes planes = pack_blocks(load(rows[0] + i), load(rows[1] + i), load(rows[2 % size] + i),
                                     load(rows[3 % size] + i));
    store_byte_pixels<size>(hn::BitCast(du, pick_bytes(planes, interleaved)), pixels + i * size);
  }
}

bool widen_byte_run(const std::byte* pixels, int size, const MutableChannels& rows, int count) {
  static constexpr std::array by_size = {widen_slots<2>, widen_slots<3>, widen_slots<4>};
  if (count < width) return false;
  by_size[size - 2](pixels, rows, count);
  return true;
}

bool narrow_byte_run(const Channels& rows, std::byte* pixels, int size, int count) {
  static constexpr std::array by_size = {narrow_slots<2>, narrow_slots<3>, narrow_slots<4>};
  if (count < width) return false;
  by_size[size - 2](rows, pixels, count);
  return true;
}

#endif

void fill_vectors(float value, float* row, int count) {
  const Floats v = splat(value);
  for (int i = 0; i < count; i += width) store(v, row + i);
}

/// Exact for samples of up to 16 bits and weights in quarters.
HWY_INLINE Floats mix(Floats own, Floats other, float weight) {
  return fused(hn::Sub(other, own), splat(weight), own);
}

void double_chroma_row(const float* own_row, const float* other_row, ChromaWeights weights,
                       float* pixels, int count) {
  const auto column = [&](int i) HWY_ATTR {
    return mix(load(own_row + i), load(other_row + i), weights.other_row);
  };
  for (int i = 0; i < count; i += width) {
    const Floats own = column(i);
    hn::StoreInterleaved2(mix(own, column(i - 1), weights.previous_in_even),
                          mix(own, column(i + 1), weights.next_in_odd), df, pixels + 2 * i);
  }
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(widen_row);
HWY_EXPORT(narrow_row);
HWY_EXPORT(widen_byte_run);
HWY_EXPORT(narrow_byte_run);
HWY_EXPORT(fill_vectors);
HWY_EXPORT(double_chroma_row);

void widen(Type type, const std::byte* samples, float* row, int count) {
  HWY_DYNAMIC_DISPATCH(widen_row)(type, samples, row, count);
}

void narrow(Type type, const float* row, std::byte* samples, int count) {
  HWY_DYNAMIC_DISPATCH(narrow_row)(type, row, samples, count);
}

bool widen_byte_pixels(const std::byte* pixels, int size, const MutableChannels& rows, int count) {
  return HWY_DYNAMIC_DISPATCH(widen_byte_run)(pixels, size, rows, count);
}

bool narrow_byte_pixels(const Channels& rows, std::byte* pixels, int size, int count) {
  return HWY_DYNAMIC_DISPATCH(narrow_byte_run)(rows, pixels, size, count);
}

void fill_row(float value, float* row, int count) {
  HWY_DYNAMIC_DISPATCH(fill_vectors)(value, row, count);
}

void double_chroma(const float* own_row, const float* other_row, const ChromaWeights& weights,
                   float* pixels, int count) {
  HWY_DYNAMIC_DISPATCH(double_chroma_row)(own_row, other_row, weights, pixels, count);
}

}  // namespace texloom::cpu
#endif

#include "cpu/filter/tap_sums.h"

#include <bit>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/filter/tap_sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/filter/span_fetcher.h"
#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

/// Sample `index` of consecutive words, in the low bits.
template <Type type>
HWY_INLINE Words unpack(const Words* words, int index) {
  constexpr int bits = 8 * sample_size<type>;
  const Words word = words[index * bits / 32];
  if constexpr (bits == 32) {
    return word;
  } else {
    const int shift = index * bits % 32;
    const Words low = shift == 0 ? word : hn::ShiftRightSame(word, shift);
    return shift + bits == 32 ? low : hn::And(low, hn::Set(du, (1U << bits) - 1));
  }
}

template <Type type>
HWY_INLINE Floats to_floats(Words sample) {
  if constexpr (type == Type::float32) return hn::BitCast(df, sample);
  if constexpr (type == Type::float16) return from_halves(hn::TruncateTo(d_half, sample));
  if constexpr (type == Type::int16) {
    return hn::ConvertTo(df, hn::ShiftRight<16>(hn::ShiftLeft<16>(hn::BitCast(di, sample))));
  }
  return hn::ConvertTo(df, hn::BitCast(di, sample));
}

template <Type type, bool fixed_point>
HWY_INLINE Floats add_tap(Floats sum, Floats weight, Words sample) {
  constexpr bool is_float = type == Type::float32 || type == Type::float16;
  if constexpr (fixed_point) {
    const Ints value =
        is_float ? hn::ConvertTo(di, to_floats<type>(sample)) : hn::BitCast(di, sample);
    return float_bits(hn::Add(int_bits(sum), wrapping_product(value, int_bits(weight))));
  } else if constexpr (is_float) {
    const Mask unused = hn::Eq(weight, hn::Zero(df));
    return fused(weight, hn::IfThenZeroElse(unused, to_floats<type>(sample)), sum);
  } else {
    return fused(weight, to_floats<type>(sample), sum);
  }
}

template <Type type, int channels, int taps, bool fixed_point = false>
void sum_spans(const Spans& all, const MutableChannels& rows, int count) {
  constexpr int loads = ceil_div(sample_size<type> * channels * taps, 16);
  const Spans spans = all;
  const MutableChannels results = rows;
  const SpanFetcher<width> fetcher(spans);
  for (int i = 0; i < count; i += width) {
    std::array<Floats, channels> sums;
#pragma GCC unroll 4
    for (Floats& sum : sums) sum = hn::Zero(df);
    const float* weights = spans.weights + i;
    for (const std::int64_t step : spans.steps) {
      const std::byte* row = afresh(spans.base + step);
      fetcher(row, i);
      std::array<Words, 4 * loads> words;
#pragma GCC unroll 4
      for (int k = 0; k < loads; ++k) {
        load_words(row + 16 * k, afresh(spans.offsets + i), &words[4 * k]);
      }
#pragma GCC unroll 16
      for (int index = 0; index < taps * channels; ++index) {
        const Words sample = unpack<type>(words.data(), index);
        Floats& sum = sums[index % channels];
        if constexpr (taps == 1) {
          sum = to_floats<type>(sample);
        } else {
          const Floats weight = load(weights + index / channels * spans.weight_stride);
          sum = add_tap<type, fixed_point>(sum, weight, sample);
        }
      }
      weights += taps * spans.weight_stride;
    }
#pragma GCC unroll 4
    for (int channel = 0; channel < channels; ++channel) {
      store(fixed_point ? float_bits(rounded_byte(sums[channel])) : sums[channel],
            results[channel] + i);
    }
  }
}

template <Type type, int taps, bool fixed_point = false>
TapSum::Function by_channels(int channels) {
#if HWY_TARGET == HWY_SCALAR
  // Without vectors, reading texels in place gains little, so only what always works is built.
  if constexpr (type == Type::float32) {
    if (channels == 1) return sum_spans<type, 1, taps, fixed_point>;
  }
  return nullptr;
#else
  return std::array{sum_spans<type, 1, taps, fixed_point>, sum_spans<type, 2, taps, fixed_point>,
                    sum_spans<type, 3, taps, fixed_point>,
                    sum_spans<type, 4, taps, fixed_point>}[channels - 1];
#endif
}

template <Type type>
TapSum::Function by_taps(int channels, int taps) {
  if (taps == 1) return by_channels<type, 1>(channels);
  return taps == 2 ? by_channels<type, 2>(channels) : by_channels<type, 4>(channels);
}

TapSum::Function find_function(Type type, int channels, int taps, bool fixed_point) {
  if (fixed_point) {
    if (type == Type::uint8) return by_channels<Type::uint8, 4, true>(channels);
    return type == Type::float32 && channels == 1 ? sum_spans<Type::float32, 1, 4, true> : nullptr;
  }
  if (type == Type::uint8) return by_taps<Type::uint8>(channels, taps);
  if (type == Type::uint16) return by_taps<Type::uint16>(channels, taps);
  if (type == Type::int16) return by_taps<Type::int16>(channels, taps);
  if (type == Type::float16) return by_taps<Type::float16>(channels, taps);
  return type == Type::float32 ? by_taps<Type::float32>(channels, taps) : nullptr;
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(find_function);

std::optional<TapSum> TapSum::find(Type type, const PixelShape& shape, int taps, bool fixed_point) {
  TapSum sum;
  sum.shape_ = shape;
  sum.slots_ = slots_of(shape);
  if (sum.slots_.count == 0 && !shape.is_planar()) return std::nullopt;
  const int slots = std::max(sum.slots_.count, 1);
  sum.function_ = HWY_DYNAMIC_DISPATCH(find_function)(type, slots, taps, fixed_point);
  if (sum.function_ == nullptr) return std::nullopt;
  const int used = std::max(sum.slots_.used(), 1);
  sum.overhang_ =
      static_cast<int>(round_up(shape.pixel_stride * taps, 16)) - used * shape.sample_size;
  return sum;
}

void TapSum::operator()(const Spans& spans, const MutableChannels& results, float* spare,
                        int count) const {
  Spans moved = spans;
  if (slots_.count != 0) {
    moved.base += slots_.start;
    function_(moved, slots_.sort(results, spare), count);
    return;
  }
  for (int channel = 0; channel < shape_.channels; ++channel) {
    moved.base = spans.base + channel * shape_.channel_stride;
    function_(moved, {results[channel]}, count);
  }
}

bool may_sum_taps(const plan::Pass& pass) {
  return !pass.decode &&
         HWY_DYNAMIC_DISPATCH(find_function)(pass.source.type, 1, 1, false) != nullptr;
}

}  // namespace texloom::cpu
#endif

#include "cpu/resize/sample_filter.h"

#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/sample_filter.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void store_sums(std::span<const WeightedRow>, Type, std::byte*, int) {}
void filter_samples(const SampleFilter&, const RowPair&, float*) {}

#else

template <Type type>
HWY_INLINE Floats add_sample(Floats sum, Ints samples, Floats weight) {
  if constexpr (type == Type::uint16) {
    return fused(weight, hn::ConvertTo(df, samples), sum);
  } else {
    return fused(weight, hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(df)), float_bits(samples)),
                 sum);
  }
}

/// `known_taps` is 0 where the filter's own number serves.
template <Type type, int block_results, int known_taps, int rows>
void filter_as(const SampleFilter& filter, const RowPair& shared, float* results) {
  const RowPair pair = shared;
  const int taps = known_taps == 0 ? filter.taps : known_taps;
  const std::int64_t pixel_bytes = filter.pixel_bytes;
  const std::uint8_t* picks = filter.picks.data();
  const float* weights = filter.weights.data();
  const std::int32_t* end = filter.windows.data() + filter.windows.size();
  for (const std::int32_t* windows = filter.windows.data(); windows != end;
       windows += SampleFilter::group, weights += std::ptrdiff_t{max_vector} * taps) {
#pragma GCC unroll 2
    for (int row = 0; row < rows; ++row) {
      fetch(pair.rows[row], windows[0] + pair.ahead);
      if (rows == 2) fetch(pair.rows[row], windows[2] + pair.ahead);
    }
#pragma GCC unroll 4
    for (int lane = 0; lane < max_vector; lane += width) {
      const Bytes picked = hn::LoadU(d8, picks);
      Floats total = hn::Zero(df);
#pragma GCC unroll 2
      for (int row = 0; row < rows; ++row) {
        Floats sum = hn::Zero(df);
#pragma GCC unroll 2
        for (int tap = 0; tap < taps; ++tap) {
          const Bytes window =
              load_blocks<1>(d8, pair.rows[row] + tap * pixel_bytes, windows + lane / 4);
          sum = add_sample<type>(sum, hn::BitCast(di, hn::TableLookupBytesOr0(window, picked)),
                                 load(weights + tap * max_vector + lane));
        }
        total = rows == 1 ? sum : fused(sum, splat(pair.weights[row]), total);
      }
      store(hn::BitCast(df, join_blocks<block_results>(hn::BitCast(du, total))), results);
      picks += std::ptrdiff_t{4} * width;
      results += std::ptrdiff_t{block_results} * width / 4;
    }
  }
}

template <Type type, int block_results>
void filter_in_blocks(const SampleFilter& filter, const RowPair& pair, float* results) {
  (pair.rows[1] != nullptr ? filter_as<type, block_results, 2, 2>
   : filter.taps == 2      ? filter_as<type, block_results, 2, 1>
                           : filter_as<type, block_results, 0, 1>)(filter, pair, results);
}

void filter_samples(const SampleFilter& filter, const RowPair& pair, float* results) {
  static constexpr std::array by_size_and_block = {
      filter_in_blocks<Type::uint16, 3>, filter_in_blocks<Type::uint16, 4>,
      filter_in_blocks<Type::float32, 3>, filter_in_blocks<Type::float32, 4>};
  by_size_and_block[size_of(filter.type) + filter.block_results - 5](filter, pair, results);
}

template <int vectors>
HWY_INLINE std::array<Floats, vectors> sums_at(std::span<const WeightedRow> rows, int i) {
  std::array<Floats, vectors> sums;
#pragma GCC unroll 4
  for (Floats& each : sums) each = hn::Zero(df);
#pragma GCC unroll 2
  for (const WeightedRow& row : rows) {
#pragma GCC unroll 4
    for (int k = 0; k < vectors; ++k)
      sums[k] = fused(splat(row.weight), load(row.values + i + k * width), sums[k]);
  }
  return sums;
}

/// The last step overlaps the one before.
template <Type type>
HWY_INLINE void store_sum_steps(std::span<const WeightedRow> rows, std::byte* samples, int count) {
  for (int next = 0; next < count; next += 4 * width) {
    const int i = std::min(next, count - 4 * width);
    store_four<type>(sums_at<4>(rows, i), samples + i * sample_size<type>);
  }
}

template <Type type>
void store_sum(std::span<const WeightedRow> rows, std::byte* samples, int count) {
  if (count < 4 * width) {
    for (int i = 0; i < count; i += width) {
      store_last_samples<type>(sums_at<1>(rows, i)[0], samples + i * sample_size<type>,
                               std::min(count - i, width));
    }
  } else if (rows.size() == 2) {
    // A copy stays in registers.
    const std::array pair = {rows[0], rows[1]};
    store_sum_steps<type>(pair, samples, count);
  } else {
    store_sum_steps<type>(rows, samples, count);
  }
}

void store_sums(std::span<const WeightedRow> rows, Type type, std::byte* samples, int count) {
  (type == Type::uint16 ? store_sum<Type::uint16> : store_sum<Type::float32>)(rows, samples, count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(store_sums);
HWY_EXPORT(filter_samples);

namespace {

constexpr int window_bytes = 16;

/// Returns whether every block fits its window.
bool plan_blocks(SampleFilter& filter, const plan::AxisTaps& axis, std::int64_t first,
                 std::int64_t count, int channels) {
  const int size = size_of(filter.type);
  const std::int64_t samples = count * channels;
  const std::int64_t blocks =
      round_up(ceil_div(samples, filter.block_results), SampleFilter::group);
  filter.windows.assign(blocks, 0);
  filter.picks.assign(blocks * window_bytes, 0x80);
  filter.weights.assign(blocks * 4 * filter.taps, 0);
  for (std::int64_t block = 0, sample = 0; sample < samples; ++block) {
    const std::int64_t used = std::min<std::int64_t>(filter.block_results, samples - sample);
    std::array<std::int64_t, 4> offsets{};
    for (std::int64_t i = 0; i < used; ++i, ++sample) {
      const std::int64_t d = first + sample / channels;
      offsets[i] = (std::int64_t{axis.first[d]} * channels + sample % channels) * size;
      float* weights = &filter.weights[block / SampleFilter::group * filter.taps * max_vector +
                                       block % SampleFilter::group * 4 + i];
      for (std::int64_t k = 0; k < axis.count[d]; ++k)
        weights[k * max_vector] = static_cast<float>(axis.weights[d * axis.taps + k]);
    }
    const std::int64_t window = *std::min_element(offsets.begin(), offsets.begin() + used);
    filter.windows[block] = static_cast<std::int32_t>(window);
    filter.reach =
        std::max(filter.reach, window + (filter.taps - 1) * filter.pixel_bytes + window_bytes);
    for (std::int64_t i = 0; i < 4 * used; ++i) {
      if (i % 4 >= size) continue;
      const std::int64_t pick = offsets[i / 4] - window + i % 4;
      if (pick >= window_bytes) return false;
      filter.picks[block * window_bytes + i] = static_cast<std::uint8_t>(pick);
    }
  }
  return true;
}

}  // namespace

std::optional<SampleFilter> SampleFilter::plan(const plan::AxisTaps& axis, std::int64_t first,
                                               std::int64_t count, Type type, int channels) {
  if ((type != Type::uint16 && type != Type::float32) || axis.taps > max_taps || !has_vectors())
    return std::nullopt;
  for (const int block_results : {4, 3}) {
    SampleFilter filter{.type = type,
                        .block_results = block_results,
                        .taps = axis.taps,
                        .pixel_bytes = std::int64_t{channels} * size_of(type)};
    if (plan_blocks(filter, axis, first, count, channels)) return filter;
  }
  return std::nullopt;
}

void SampleFilter::run(const RowPair& rows, Value* results) const {
  HWY_DYNAMIC_DISPATCH(filter_samples)(*this, rows, results);
}

void SampleFilter::store(std::span<const Weighted<Value>> rows, Type type, std::byte* samples,
                         int count) {
  HWY_DYNAMIC_DISPATCH(store_sums)(rows, type, samples, count);
}

std::int64_t SampleFilter::held_bytes() const {
  return std::ssize(picks) + 4 * (std::ssize(windows) + std::ssize(weights));
}

}  // namespace texloom::cpu
#endif

#include "cpu/resize/window_filter.h"

#include <algorithm>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/window_filter.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

void filter_by_windows(const WindowFilter&, const RowPair&, float*) {}

#else

template <std::size_t vectors>
HWY_INLINE Floats pick_samples(const std::array<Floats, vectors>& window, Ints picks) {
#if HWY_TARGET == HWY_AVX3
  if (vectors == 2)
    return Floats{_mm512_permutex2var_ps(window[0].raw, picks.raw, window.back().raw)};
#endif
  return hn::TableLookupLanes(window[0], hn::IndicesFromVec(df, picks));
}

/// Only AVX-512 permutes two vectors at once.
constexpr int widest_window = width == max_vector ? 2 : 1;

/// `known_taps` is 0 where the filter's own number serves.
template <Type type, int window_vectors, int known_taps, int rows>
void permute_as(const WindowFilter& filter, const RowPair& shared, float* results) {
  const RowPair pair = shared;
  const int taps = known_taps == 0 ? filter.taps : known_taps;
  const Ints channels = splat(filter.channels);
  const std::int64_t block_results = filter.block_results;
  const std::int32_t* picks = filter.picks.data();
  const float* weights = filter.weights.data();
  for (const std::int64_t start : std::span(filter.windows)) {
    Floats total = hn::Zero(df);
#pragma GCC unroll 2
    for (int row = 0; row < rows; ++row) {
      std::array<Floats, window_vectors> window;
#pragma GCC unroll 2
      for (int k = 0; k < window_vectors; ++k) {
        const std::byte* samples = pair.rows[row] + (start + k * width) * sample_size<type>;
        if (k * width * sample_size<type> % cache_line == 0) fetch_stream(samples);
        window[k] = load_samples<type>(samples);
      }
      Floats sum = hn::Zero(df);
      Ints picked = load(picks);
#pragma GCC unroll 2
      for (int tap = 0; tap < taps; ++tap, picked = hn::Add(picked, channels)) {
        const Floats weight = load(weights + tap * width);
        Floats sample = pick_samples(window, picked);
        if (type == Type::float32)
          sample = hn::IfThenZeroElse(hn::Eq(weight, hn::Zero(df)), sample);
        sum = fused(weight, sample, sum);
      }
      total = rows == 1 ? sum : fused(sum, splat(pair.weights[row]), total);
    }
    store(total, results);
    picks += width;
    weights += std::ptrdiff_t{width} * taps;
    results += block_results;
  }
}

template <Type type, int window_vectors>
void permute_windows(const WindowFilter& filter, const RowPair& pair, float* results) {
  (pair.rows[1] != nullptr ? permute_as<type, window_vectors, 2, 2>
   : filter.taps == 2      ? permute_as<type, window_vectors, 2, 1>
                           : permute_as<type, window_vectors, 0, 1>)(filter, pair, results);
}

void filter_by_windows(const WindowFilter& filter, const RowPair& pair, float* results) {
  static constexpr std::array by_size_and_window = {
      permute_windows<Type::uint16, 1>, permute_windows<Type::uint16, widest_window>,
      permute_windows<Type::float32, 1>, permute_windows<Type::float32, widest_window>};
  by_size_and_window[size_of(filter.type) + filter.window_vectors - 3](filter, pair, results);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(filter_by_windows);

namespace {

/// Where the first tap of each result lies in a row.
std::vector<std::int32_t> first_samples(const plan::AxisTaps& axis, std::int64_t first,
                                        std::int64_t count, int channels) {
  std::vector<std::int32_t> firsts;
  for (std::int64_t d = first; d < first + count; ++d) {
    for (int channel = 0; channel < channels; ++channel)
      firsts.push_back(static_cast<std::int32_t>(axis.first[d]) * channels + channel);
  }
  return firsts;
}

/// The start of each block's window, if all fit.
std::optional<std::vector<std::int32_t>> find_windows(std::span<const std::int32_t> firsts,
                                                      std::size_t block_results, int length) {
  std::vector<std::int32_t> windows;
  for (std::size_t i = 0; i < firsts.size(); i += block_results) {
    const auto [least, greatest] =
        std::ranges::minmax(firsts.subspan(i, std::min(block_results, firsts.size() - i)));
    if (greatest - least >= length) return std::nullopt;
    windows.push_back(least);
  }
  return windows;
}

}  // namespace

std::optional<WindowFilter> WindowFilter::plan(const plan::AxisTaps& axis, std::int64_t first,
                                               std::int64_t count, Type type, int channels) {
  const int lanes = current_vector_bytes() / 4;
  if ((type != Type::uint16 && type != Type::float32) || axis.taps > SampleFilter::max_taps ||
      lanes == 0)
    return std::nullopt;
  const std::vector<std::int32_t> firsts = first_samples(axis, first, count, channels);
  WindowFilter filter{
      .type = type, .block_results = lanes, .taps = axis.taps, .channels = channels};
  const int later_taps = (axis.taps - 1) * channels;
  std::optional windows = find_windows(firsts, lanes, lanes - later_taps);
  if (!windows && lanes < max_vector) return std::nullopt;
  if (!windows) filter.window_vectors = 2;
  while (!windows &&
         !(windows = find_windows(firsts, filter.block_results, 2 * lanes - later_taps))) {
    if (--filter.block_results <= lanes / 2) return std::nullopt;
  }
  filter.windows = std::move(*windows);
  filter.picks.assign(filter.windows.size() * lanes, 0);
  filter.weights.assign(filter.picks.size() * filter.taps, 0);
  for (std::int64_t sample = 0; sample < std::ssize(firsts); ++sample) {
    const std::int64_t block = sample / filter.block_results, lane = sample % filter.block_results;
    const std::int64_t d = first + sample / channels;
    filter.picks[block * lanes + lane] = firsts[sample] - filter.windows[block];
    for (std::int64_t k = 0; k < axis.count[d]; ++k)
      filter.weights[(block * filter.taps + k) * lanes + lane] =
          static_cast<float>(axis.weights[d * axis.taps + k]);
    filter.reach = std::max<std::int64_t>(
        filter.reach, size_of(type) * (filter.windows[block] + filter.window_vectors * lanes));
  }
  return filter;
}

void WindowFilter::run(const RowPair& rows, Value* results) const {
  HWY_DYNAMIC_DISPATCH(filter_by_windows)(*this, rows, results);
}

std::int64_t WindowFilter::held_bytes() const {
  return 4 * (std::ssize(picks) + std::ssize(windows) + std::ssize(weights));
}

}  // namespace texloom::cpu
#endif

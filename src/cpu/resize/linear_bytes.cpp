#include "cpu/resize/linear_bytes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/linear_bytes.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

using ShortRows = std::span<const Weighted<std::int16_t>>;

#if HWY_TARGET == HWY_SCALAR

void filter_bytes(const ByteFilter&, const RowPair&, std::int16_t*) {}
void store_blended_bytes(ShortRows, std::byte*, int) {}
void store_blended_planes(ShortRows, int, std::span<const PlaneStore>, Type, int) {}

#else

HWY_INLINE SignedShorts negated_share(float weight) {
  return hn::Set(di16, static_cast<std::int16_t>(-std::lrint(weight * 32768)));
}

HWY_INLINE SignedShorts blend_shorts(SignedShorts a, SignedShorts b, SignedShorts share) {
  return hn::Add(a, hn::MulFixedPoint15(hn::Sub(a, b), share));
}

template <int block_results, int block_windows, int rows, bool is_coarse>
void filter_bytes_as(const ByteFilter& filter, const RowPair& shared, std::int16_t* results) {
  constexpr int group = SampleFilter::group;
  constexpr int one = 1 << byte_fraction_bits;
  const RowPair pair = shared;
  const SignedShorts down = negated_share(pair.weights[1]);
  const Bytes first = hn::BitCast(d8, hn::Set(d16, one));
  const Bytes fall = hn::BitCast(d8, hn::Set(d16, one | (256 - one) << 8));
  const std::array fetched = {moved(pair.rows[0], pair.ahead), moved(pair.rows[1], pair.ahead)};
  const std::uint8_t* picks = filter.picks.data();
  const std::int16_t* shares = filter.shares.data();
  const std::int32_t* end = filter.windows.data() + filter.windows.size();
  for (const std::int32_t* windows = filter.windows.data(); windows != end;
       windows += group * block_windows, picks += 16 * group * block_windows) {
#pragma GCC unroll 2
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (int k = 0; k < block_windows; k += 2) fetch(fetched[row], windows[k * group + k]);
    }
#pragma GCC unroll 4
    for (int block = 0; block < group; block += width / 4) {
      std::array<Bytes, rows> taps;
#pragma GCC unroll 4
      for (int k = block; k < group * block_windows; k += group) {
        const Bytes picked = in_register(hn::LoadU(d8, picks + 16 * k));
#pragma GCC unroll 2
        for (int row = 0; row < rows; ++row) {
          const Bytes some =
              hn::TableLookupBytesOr0(load_blocks<1>(d8, pair.rows[row], windows + k), picked);
          taps[row] = k == block ? some : hn::Or(taps[row], some);
        }
      }
      const SignedShorts share = in_register(hn::LoadU(di16, shares));
      const auto along = [&](Bytes pairs) HWY_ATTR {
        if constexpr (is_coarse) return multiply_byte_pairs(pairs, hn::BitCast(d8, share));
        return hn::Add(multiply_byte_pairs(pairs, first),
                       hn::MulFixedPoint15(multiply_byte_pairs(pairs, fall), share));
      };
      const SignedShorts blocks =
          rows == 1 ? along(taps[0]) : blend_shorts(along(taps[0]), along(taps[rows - 1]), down);
      hn::StoreU(hn::BitCast(di16, join_blocks<block_results / 2>(hn::BitCast(du, blocks))), di16,
                 results);
      shares += 2 * width;
      results += block_results * width / 4;
    }
  }
}

/// In the order of `block_shapes`.
template <int rows, bool is_coarse>
constexpr std::array byte_filters = {
    filter_bytes_as<8, 1, rows, is_coarse>, filter_bytes_as<6, 1, rows, is_coarse>,
    filter_bytes_as<8, 2, rows, is_coarse>, filter_bytes_as<6, 2, rows, is_coarse>,
    filter_bytes_as<8, 4, rows, is_coarse>};

void filter_bytes(const ByteFilter& filter, const RowPair& pair, std::int16_t* results) {
  const auto& by_shape = pair.rows[1] == nullptr
                             ? filter.is_coarse ? byte_filters<1, true> : byte_filters<1, false>
                         : filter.is_coarse ? byte_filters<2, true>
                                            : byte_filters<2, false>;
  by_shape[filter.block_windows / 2 * 2 + (filter.block_results == 6 ? 1 : 0)](filter, pair,
                                                                               results);
}

template <bool blends>
void store_bytes_as(ShortRows rows, std::byte* samples, int count) {
  const std::int16_t* upper = rows.front().values;
  const std::int16_t* lower = rows.back().values;
  const SignedShorts down = negated_share(rows.back().weight);
  const auto half = [&](std::ptrdiff_t i) HWY_ATTR {
    const SignedShorts v = hn::LoadU(di16, upper + i);
    return round_fraction(blends ? blend_shorts(v, hn::LoadU(di16, lower + i), down) : v);
  };
  const auto bytes = [&](std::ptrdiff_t i)
                         HWY_ATTR { return pack_in_order(half(i), half(i + 2 * width)); };
  std::ptrdiff_t i = 0;
  for (; i + cache_line <= count; i += cache_line) {
    fetch_stream(samples + i);
#pragma GCC unroll 4
    for (int k = 0; k < cache_line; k += 4 * width)
      store_first(bytes(i + k), samples + i + k, 4 * width);
  }
  for (; i < count; i += 4 * width)
    store_first(bytes(i), samples + i, std::min(4 * width, count - static_cast<int>(i)));
}

void store_blended_bytes(ShortRows rows, std::byte* samples, int count) {
  (rows.size() == 2 ? store_bytes_as<true> : store_bytes_as<false>)(rows, samples, count);
}

template <int channels>
HWY_INLINE std::array<SignedShorts, channels> load_channels(const std::int16_t* pixels) {
  std::array<SignedShorts, channels> v;
  if constexpr (channels == 1) v[0] = hn::LoadU(di16, pixels);
  if constexpr (channels == 2) hn::LoadInterleaved2(di16, pixels, v[0], v[1]);
  if constexpr (channels == 3) hn::LoadInterleaved3(di16, pixels, v[0], v[1], v[2]);
  if constexpr (channels == 4) hn::LoadInterleaved4(di16, pixels, v[0], v[1], v[2], v[3]);
  return v;
}

template <Type type>
HWY_INLINE void store_plane(const std::int16_t* values, const PlaneStore& plane, std::byte* samples,
                            int count) {
  const hn::Rebind<std::int16_t, hn::ScalableTag<float>> narrow;
  const Floats high = splat(plane.scale.high);
  const Floats low = splat(plane.scale.low);
  const Floats offset = splat(plane.offset);
  const auto at = [&](std::ptrdiff_t i) HWY_ATTR {
    const Floats x = hn::ConvertTo(df, hn::PromoteTo(di, hn::LoadU(narrow, values + i)));
    return fused(x, high, fused(x, low, offset));
  };
  constexpr int line = cache_line / sample_size<type>;
  std::ptrdiff_t i = 0;
  for (; i + line <= count; i += line) {
    fetch_stream(samples + i * sample_size<type>);
#pragma GCC unroll 8
    for (int k = 0; k < line; k += width)
      store_samples<type>(at(i + k), samples + (i + k) * sample_size<type>);
  }
  for (; i < count; i += width) {
    store_last_samples<type>(at(i), samples + i * sample_size<type>,
                             std::min(width, count - static_cast<int>(i)));
  }
}

template <int channels>
void store_planes_as(ShortRows rows, std::span<const PlaneStore> planes, Type type, int count) {
  const SignedShorts down = negated_share(rows.back().weight);
  alignas(cache_line) std::array<std::array<std::int16_t, max_run>, channels> parted;
  for (int start = 0; start < count; start += max_run) {
    const int length = run_length(count - start);
    const std::int16_t* upper = rows.front().values + start * channels;
    const std::int16_t* lower = rows.back().values + start * channels;
    for (std::ptrdiff_t i = 0; i < length; i += 2 * width) {
      auto v = load_channels<channels>(upper + i * channels);
      if (lower != upper) {
        const auto below = load_channels<channels>(lower + i * channels);
#pragma GCC unroll 4
        for (int c = 0; c < channels; ++c) v[c] = blend_shorts(v[c], below[c], down);
      }
#pragma GCC unroll 4
      for (int c = 0; c < channels; ++c) hn::StoreU(v[c], di16, &parted[c][i]);
    }
    for (const PlaneStore& plane : planes) {
      const std::int16_t* values = parted[plane.input].data();
      if (type == Type::float32) {
        store_plane<Type::float32>(values, plane, plane.samples + 4 * start, length);
      } else {
        store_plane<Type::float16>(values, plane, plane.samples + 2 * start, length);
      }
    }
  }
}

void store_blended_planes(ShortRows rows, int channels, std::span<const PlaneStore> planes,
                          Type type, int count) {
  std::array{store_planes_as<1>, store_planes_as<2>, store_planes_as<3>,
             store_planes_as<4>}[channels - 1](rows, planes, type, count);
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(filter_bytes);
HWY_EXPORT(store_blended_bytes);
HWY_EXPORT(store_blended_planes);

namespace {

/// Results and windows, from the cheapest.
constexpr std::pair<int, int> block_shapes[] = {{8, 1}, {6, 1}, {8, 2}, {6, 2}, {8, 4}};
constexpr int coarse_share = 1 << (15 - byte_fraction_bits);

/// Where the two taps of a result lie in a row, and its entry of `ByteFilter::shares`.
struct ByteResult {
  std::int32_t first;
  std::int32_t second;
  std::int16_t share;
};

/// Gives each result of a block the last window, or a new one if that does not reach its taps.
/// Returns whether the filter's windows are enough.
bool plan_block(ByteFilter& filter, std::int64_t block, std::span<const ByteResult> results) {
  constexpr int group = SampleFilter::group;
  std::int64_t window = block / group * group * filter.block_windows + block % group;
  std::size_t i = 0;
  for (int k = 0; k < filter.block_windows; ++k, window += group) {
    const std::size_t start = i;
    std::int32_t low = results[std::min(i, results.size() - 1)].first;
    std::int32_t high = low;
    for (; i < results.size(); ++i) {
      const auto [first, second, share] = results[i];
      if (std::max(high, second) - std::min(low, first) >= 16) break;
      low = std::min(low, first);
      high = std::max(high, second);
    }
    filter.windows[window] = low;
    filter.reach = std::max<std::int64_t>(filter.reach, low + 16);
    std::uint8_t* picks = &filter.picks[16 * window];
    for (std::size_t j = start; j < i; ++j) {
      picks[2 * j] = static_cast<std::uint8_t>(results[j].first - low);
      picks[2 * j + 1] = static_cast<std::uint8_t>(results[j].second - low);
      filter.shares[8 * block + j] = results[j].share;
    }
  }
  return i == results.size();
}

}  // namespace

std::optional<ByteFilter> ByteFilter::plan(const plan::AxisTaps& axis, std::int64_t first,
                                           std::int64_t count, Type /*type*/, int channels) {
  if (axis.taps > 2 || !has_vectors()) return std::nullopt;
  ByteFilter filter;
  std::vector<ByteResult> results(count * channels);
  for (std::int64_t d = first, i = 0; d < first + count; ++d) {
    const int taps = axis.count[d];
    const double weight = taps == 2 ? axis.weights[2 * d + 1] : 0;
    if (weight < 0 || weight > 1) return std::nullopt;
    const auto share = static_cast<std::int16_t>(-std::lrint(weight * 32768));
    filter.is_coarse = filter.is_coarse && share % coarse_share == 0;
    for (int channel = 0; channel < channels; ++channel) {
      const std::int32_t place = axis.first[d] * channels + channel;
      results[i++] = {place, place + (taps - 1) * channels, share};
    }
  }
  for (ByteResult& result : filter.is_coarse ? results : std::span<ByteResult>()) {
    const int second = -result.share / coarse_share;
    result.share = static_cast<std::int16_t>(((1 << byte_fraction_bits) - second) | second << 8);
  }
  for (const auto& [length, block_windows] : block_shapes) {
    const std::int64_t blocks = round_up(ceil_div(count * channels, length), SampleFilter::group);
    filter.block_results = length;
    filter.block_windows = block_windows;
    filter.windows.assign(blocks * block_windows, 0);
    filter.picks.assign(16 * filter.windows.size(), 0x80);
    filter.shares.resize(8 * blocks);
    std::span<const ByteResult> rest = results;
    for (std::int64_t block = 0; !rest.empty(); ++block) {
      const std::size_t used = std::min<std::size_t>(length, rest.size());
      if (!plan_block(filter, block, rest.first(used))) break;
      rest = rest.subspan(used);
    }
    if (rest.empty()) return filter;
  }
  return std::nullopt;
}

void ByteFilter::run(const RowPair& rows, Value* results) const {
  HWY_DYNAMIC_DISPATCH(filter_bytes)(*this, rows, results);
}

void ByteFilter::store(std::span<const Weighted<Value>> rows, Type /*type*/, std::byte* samples,
                       int count) {
  HWY_DYNAMIC_DISPATCH(store_blended_bytes)(rows, samples, count);
}

std::int64_t ByteFilter::held_bytes() const {
  return std::ssize(picks) + 4 * std::ssize(windows) + 2 * std::ssize(shares);
}

void store_planes(std::span<const Weighted<std::int16_t>> rows, int channels,
                  std::span<const PlaneStore> planes, Type type, int count) {
  HWY_DYNAMIC_DISPATCH(store_blended_planes)(rows, channels, planes, type, count);
}

}  // namespace texloom::cpu
#endif

// Small windows of any shape, with or without ignored keys. Of more than half of a window's
// samples, neither the least nor the greatest is the median, so both are forgotten and one more is
// taken.

#include <algorithm>
#include <array>

#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/forgetful.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Keys>
HWY_INLINE void order(Keys& low, Keys& high) {
  const Keys least = hn::Min(low, high);
  high = hn::Max(low, high);
  low = least;
}

/// The median of an odd `count` of vectors, which it overwrites.
template <class Keys>
HWY_INLINE Keys forgetful_median(Keys* samples, int count) {
  if (count == 1) return samples[0];
  Keys* first = samples;
  for (Keys* end = samples + count / 2 + 2; end <= samples + count; first += 2, ++end) {
    Keys least = first[0];
    Keys greatest = first[1];
    order(least, greatest);
    Keys* next = first + 2;
    for (; next + 1 < end; next += 2) {
      Keys low = next[0];
      Keys high = next[1];
      order(low, high);
      order(least, low);
      order(high, greatest);
      next[0] = low;
      next[1] = high;
    }
    if (next < end) *next = hn::Min(hn::Max(*next, least), greatest);
  }
  return *first;
}

/// Turns ignored keys into the highest and the lowest key by turns, which leaves the median of the
/// others in the middle. Returns where all are ignored.
template <class D>
HWY_INLINE auto balance_ignored(D d, hn::Vec<D>* samples, int count, median::KeyRange ignored) {
  using Key = hn::TFromD<D>;
  const auto first = hn::Set(d, static_cast<Key>(ignored.first));
  const auto last_offset = hn::Set(d, static_cast<Key>(ignored.count - 1));
  // An even window has had its first turn: it is padded with the highest key.
  auto substitute = hn::Set(d, count % 2 == 0 ? Key{0} : hwy::LimitsMax<Key>());
  auto all = hn::Eq(first, first);
  for (int i = 0; i < count; ++i) {
    const auto offset = hn::Sub(samples[i], first);
    const auto is_ignored = hn::Eq(hn::Min(offset, last_offset), offset);
    samples[i] = hn::IfThenElse(is_ignored, substitute, samples[i]);
    substitute = hn::Xor(substitute, hn::VecFromMask(d, is_ignored));
    all = hn::And(all, is_ignored);
  }
  return all;
}

/// `offsets` are the `count` distances in bytes from a window's first key to each of its keys.
template <class Key>
void select_row(const MedianTile& tile, const std::int64_t* offsets, int count, const Key* keys,
                Key* results) {
  const hn::ScalableTag<Key> d;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(d));
  const std::int64_t last = std::max<std::int64_t>(0, tile.row_keys() - lanes);
  const median::KeyRules& rules = tile.rules;
  hn::Vec<decltype(d)> samples[median::max_forgetful_samples + 1];
  for (std::int64_t start = 0; start < last + lanes; start += lanes) {
    const std::int64_t x = std::min(start, last);
    const auto* window = reinterpret_cast<const std::byte*>(keys + x);
    for (int i = 0; i < count; ++i) {
      samples[i] = hn::LoadU(d, reinterpret_cast<const Key*>(window + offsets[i]));
    }
    samples[count] = hn::Set(d, hwy::LimitsMax<Key>());
    const auto is_empty = rules.ignored.empty() ? hn::FirstN(d, 0)
                                                : balance_ignored(d, samples, count, rules.ignored);
    const auto empty_result = hn::Set(d, static_cast<Key>(rules.empty_result));
    hn::StoreU(hn::IfThenElse(is_empty, empty_result, forgetful_median(samples, count | 1)), d,
               results + x);
  }
}

void forgetful_tile(const MedianTile& tile) {
  std::array<std::int64_t, median::max_forgetful_samples> offsets;
  tile.list_offsets(offsets.data());
  const auto count = static_cast<int>(tile.rules.samples);
  with_key_type(tile.rules.size, [&]<class Key>(Key) {
    tile.for_each_row(tile.size, [&](int plane, std::int64_t y, std::int64_t z) {
      select_row(tile, offsets.data(), count, tile.keys.row<Key>(plane, y, z),
                 tile.results.row<Key>(plane, y, z));
    });
  });
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(forgetful_tile);
void select_forgetfully(const MedianTile& tile) { HWY_DYNAMIC_DISPATCH(forgetful_tile)(tile); }

}  // namespace texloom::cpu
#endif

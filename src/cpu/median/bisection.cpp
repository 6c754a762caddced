// Any rank of a middling window of any shape. A vector of windows finds its results from the
// highest bit down, by counting the samples below each candidate.

#include <algorithm>
#include <array>
#include <span>

#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/bisection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Key>
class Bisection {
 public:
  explicit Bisection(const MedianTile& tile)
      : rules_(tile.rules), count_(static_cast<int>(tile.rules.samples)) {
    tile.list_offsets(offsets_.data());
  }

  void select_row(const Key* keys, Key* results, std::int64_t length) {
    const std::int64_t last = std::max<std::int64_t>(0, length - lanes);
    for (std::int64_t start = 0; start < last + lanes; start += lanes) {
      const std::int64_t x = std::min(start, last);
      const auto* window = reinterpret_cast<const std::byte*>(keys + x);
      hn::StoreU(rules_.ignored.empty() ? select<false>(window) : select<true>(window), d,
                 results + x);
    }
  }

 private:
  using Tag = hn::ScalableTag<Key>;
  using Keys = hn::Vec<Tag>;
  using SignedTag = hn::RebindToSigned<Tag>;
  static constexpr Tag d{};
  static constexpr std::int64_t lanes = hn::MaxLanes(d);
  static constexpr Key top_bit = Key{1} << (8 * sizeof(Key) - 1);

  /// x86 compares signed numbers alone.
  static HWY_INLINE hn::Vec<SignedTag> as_signed(Keys keys) {
    return hn::BitCast(SignedTag(), hn::Xor(keys, hn::Set(d, top_bit)));
  }

  /// An ignored key becomes the highest, which no rank among the others reaches.
  template <bool Ignores>
  HWY_INLINE Keys select(const std::byte* window) {
    const auto first_ignored = hn::Set(d, static_cast<Key>(rules_.ignored.first));
    const auto last_offset = hn::Set(d, static_cast<Key>(rules_.ignored.count - 1));
    auto kept = hn::Set(d, static_cast<Key>(count_));
    auto least = hn::Set(d, hwy::LimitsMax<Key>());
    auto greatest = hn::Zero(d);
    for (int i = 0; i < count_; ++i) {
      Keys keys = hn::LoadU(d, reinterpret_cast<const Key*>(window + offsets_[i]));
      const Keys offset = hn::Sub(keys, first_ignored);
      const Keys ignored =
          Ignores ? hn::VecFromMask(d, hn::Eq(hn::Min(offset, last_offset), offset)) : hn::Zero(d);
      kept = hn::Add(kept, ignored);
      greatest = hn::Max(greatest, hn::AndNot(ignored, keys));
      keys = hn::Or(keys, ignored);
      least = hn::Min(least, keys);
      samples_[i] = as_signed(keys);
    }
    std::array<Key, lanes> ranks;
    hn::StoreU(kept, d, ranks.data());
    for (Key& rank : std::span(ranks).first(Ignores ? lanes : 1))
      rank = static_cast<Key>(rules_.rank_of(rank));
    const Keys found = bisect(least, hn::Max(least, greatest),
                              Ignores ? hn::LoadU(d, ranks.data()) : hn::Set(d, ranks[0]));
    return hn::IfThenElse(hn::Eq(kept, hn::Zero(d)),
                          hn::Set(d, static_cast<Key>(rules_.empty_result)), found);
  }

  /// It adds bits to the least key, so windows of a narrow range take few turns.
  HWY_INLINE Keys bisect(Keys least, Keys greatest, Keys rank) const {
    const Keys range = hn::Sub(greatest, least);
    Keys found = hn::Zero(d);
    for (Key bit = top_bit; bit != 0; bit >>= 1) {
      const Keys wanted = hn::Or(found, hn::Set(d, bit));
      const auto is_in_range = hn::Eq(hn::Min(wanted, range), wanted);
      if (hn::AllFalse(d, is_in_range)) continue;
      const Keys below = count_below(as_signed(hn::Add(least, wanted)));
      found =
          hn::IfThenElse(hn::And(is_in_range, hn::Eq(hn::Min(below, rank), below)), wanted, found);
    }
    return hn::Add(least, found);
  }

  HWY_INLINE Keys count_below(hn::Vec<SignedTag> limit) const {
    const auto is_below = [&](int i) HWY_ATTR {
      return hn::BitCast(d, hn::VecFromMask(SignedTag(), hn::Lt(samples_[i], limit)));
    };
    Keys count = hn::Zero(d);
    int i = 0;
#pragma GCC unroll 2
    for (; i + 4 <= count_; i += 4) {
      count = hn::Sub(count, hn::Add(hn::Add(is_below(i), is_below(i + 1)),
                                     hn::Add(is_below(i + 2), is_below(i + 3))));
    }
    for (; i < count_; ++i) count = hn::Sub(count, is_below(i));
    return count;
  }

  hn::Vec<SignedTag> samples_[median::max_bisected_samples];
  std::array<std::int64_t, median::max_bisected_samples> offsets_;
  const median::KeyRules& rules_;
  int count_;
};

template <class Key>
void bisect_rows(const MedianTile& tile) {
  Bisection<Key> bisection(tile);
  tile.for_each_row(tile.size, [&](int plane, std::int64_t y, std::int64_t z) {
    bisection.select_row(tile.keys.row<Key>(plane, y, z), tile.results.row<Key>(plane, y, z),
                         tile.row_keys());
  });
}

void bisection_tile(const MedianTile& tile) {
  with_key_type(tile.rules.size, [&]<class Key>(Key) { bisect_rows<Key>(tile); });
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(bisection_tile);
void select_by_bisection(const MedianTile& tile) { HWY_DYNAMIC_DISPATCH(bisection_tile)(tile); }

}  // namespace texloom::cpu
#endif

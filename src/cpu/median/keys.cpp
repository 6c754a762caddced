// Between rows of samples and rows of keys, and the rules that work on whole rows.

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Sets `out` to `combine(a, b)`, vector by vector. `out` may be `a` or `b`. The last vector
/// repeats values of the row, so that `combine` sees no others.
template <class Key, class Combine>
HWY_INLINE void transform(const std::byte* a, const std::byte* b, std::byte* out,
                          std::int64_t count, const Combine& combine) {
  const hn::ScalableTag<Key> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  const auto at = [&](const std::byte* first, const std::byte* second, std::int64_t i) HWY_ATTR {
    return combine(hn::LoadU(d, reinterpret_cast<const Key*>(first) + i),
                   hn::LoadU(d, reinterpret_cast<const Key*>(second) + i));
  };
  if (lanes > 1 && count < lanes) {
    std::array<std::array<Key, lanes>, 2> padded;
    for (std::int64_t i = 0; i < lanes; ++i) {
      padded[0][i] = load_key<Key>(a, std::min(i, count - 1));
      padded[1][i] = load_key<Key>(b, std::min(i, count - 1));
    }
    hn::StoreU(combine(hn::LoadU(d, padded[0].data()), hn::LoadU(d, padded[1].data())), d,
               padded[0].data());
    std::memcpy(out, padded[0].data(), count * sizeof(Key));
    return;
  }
  const auto last = at(a, b, count - lanes);
  for (std::int64_t i = 0; i < count - lanes; i += lanes) {
    hn::StoreU(at(a, b, i), d, reinterpret_cast<Key*>(out) + i);
  }
  hn::StoreU(last, d, reinterpret_cast<Key*>(out) + count - lanes);
}

/// All ones in the lanes whose top bit is set.
template <class D>
HWY_INLINE auto top_bits(D d, hn::Vec<D> keys) {
  return hn::BitCast(d, hn::BroadcastSignBit(hn::BitCast(hn::RebindToSigned<D>(), keys)));
}

template <class Key>
bool row_to_keys(const median::KeyRules& rules, const std::byte* samples, std::byte* keys,
                 std::int64_t count) {
  const hn::ScalableTag<Key> d;
  const auto flip = hn::Set(d, static_cast<Key>(rules.flip));
  const auto negative_flip = hn::Set(d, static_cast<Key>(rules.negative_flip));
  auto magnitude = hn::Zero(d);
  transform<Key>(samples, samples, keys, count, [&](auto bits, auto) HWY_ATTR {
    magnitude = hn::Max(magnitude, hn::And(bits, negative_flip));
    return hn::Xor(hn::Xor(bits, flip), hn::And(top_bits(d, bits), negative_flip));
  });
  if (rules.nans.empty()) return false;
  const auto first_nan = hn::Set(d, static_cast<Key>(rules.nans.first));
  return !hn::AllFalse(d, hn::Eq(hn::Min(hn::Xor(magnitude, flip), first_nan), first_nan));
}

template <class Key>
void row_to_samples(const median::KeyRules& rules, const std::byte* keys, std::byte* samples,
                    std::int64_t count) {
  const hn::ScalableTag<Key> d;
  const auto flip = hn::Set(d, static_cast<Key>(rules.flip));
  const auto negative_flip = hn::Set(d, static_cast<Key>(rules.negative_flip));
  transform<Key>(keys, keys, samples, count, [&](auto key, auto) HWY_ATTR {
    return hn::Xor(hn::Xor(key, flip), hn::AndNot(top_bits(d, key), negative_flip));
  });
}

template <class Key>
void row_keep_close(const median::KeyRules& rules, const std::byte* pixels, std::byte* medians,
                    std::int64_t count) {
  const auto limit = hn::Set(hn::ScalableTag<Key>(), static_cast<Key>(rules.key_threshold));
  const auto hole = hn::Set(hn::ScalableTag<Key>(), static_cast<Key>(rules.ignored.first));
  const bool has_holes = !rules.ignored.empty();
  transform<Key>(pixels, medians, medians, count, [&](auto pixel, auto median) HWY_ATTR {
    if (has_holes) pixel = hn::IfThenElse(hn::Eq(pixel, hole), median, pixel);
    const auto distance = hn::Sub(hn::Max(pixel, median), hn::Min(pixel, median));
    return hn::IfThenElse(hn::Eq(hn::Min(distance, limit), distance), pixel, median);
  });
}

template <class Key>
void row_replace(median::KeyRange range, std::uint64_t inside, std::optional<std::uint64_t> outside,
                 const std::byte* keys, std::byte* replaced, std::int64_t count) {
  const hn::ScalableTag<Key> d;
  const auto first = hn::Set(d, static_cast<Key>(range.first));
  const auto last_offset = hn::Set(d, static_cast<Key>(range.count - 1));
  const auto if_inside = hn::Set(d, static_cast<Key>(inside));
  const auto if_outside = hn::Set(d, static_cast<Key>(outside.value_or(0)));
  transform<Key>(keys, keys, replaced, count, [&](auto key, auto) HWY_ATTR {
    const auto offset = hn::Sub(key, first);
    return hn::IfThenElse(hn::Eq(hn::Min(offset, last_offset), offset), if_inside,
                          outside ? if_outside : key);
  });
}

template <class Key>
void row_set_marked(const std::byte* marks, Key key, std::byte* results, std::int64_t count) {
  const hn::ScalableTag<Key> d;
  transform<Key>(marks, results, results, count, [&](auto mark, auto result) HWY_ATTR {
    return hn::IfThenElse(hn::Eq(mark, hn::Zero(d)), result, hn::Set(d, key));
  });
}

void any_replace(int size, median::KeyRange range, std::uint64_t inside,
                 std::optional<std::uint64_t> outside, const std::byte* keys, std::byte* replaced,
                 std::int64_t count) {
  with_key_type(size, [&]<class Key>(Key) {
    row_replace<Key>(range, inside, outside, keys, replaced, count);
  });
}

void any_set_marked(int size, const std::byte* marks, std::uint64_t key, std::byte* results,
                    std::int64_t count) {
  with_key_type(
      size, [&]<class Key>(Key) { row_set_marked(marks, static_cast<Key>(key), results, count); });
}

bool any_to_keys(const median::KeyRules& rules, const std::byte* samples, std::byte* keys,
                 std::int64_t count) {
  return with_key_type(
      rules.size, [&]<class Key>(Key) { return row_to_keys<Key>(rules, samples, keys, count); });
}

void any_to_samples(const median::KeyRules& rules, const std::byte* keys, std::byte* samples,
                    std::int64_t count) {
  with_key_type(rules.size,
                [&]<class Key>(Key) { row_to_samples<Key>(rules, keys, samples, count); });
}

void any_keep_close(const median::KeyRules& rules, const std::byte* pixels, std::byte* medians,
                    std::int64_t count) {
  with_key_type(rules.size,
                [&]<class Key>(Key) { row_keep_close<Key>(rules, pixels, medians, count); });
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(any_to_keys);
HWY_EXPORT(any_to_samples);
HWY_EXPORT(any_keep_close);
HWY_EXPORT(any_replace);
HWY_EXPORT(any_set_marked);

bool to_keys(const median::KeyRules& rules, const std::byte* samples, std::byte* keys,
             std::int64_t count) {
  if (!rules.keys_are_samples()) {
    return HWY_DYNAMIC_DISPATCH(any_to_keys)(rules, samples, keys, count);
  }
  if (keys != samples) std::memcpy(keys, samples, count * rules.size);
  return false;
}

void to_samples(const median::KeyRules& rules, const std::byte* keys, std::byte* samples,
                std::int64_t count) {
  if (!rules.keys_are_samples()) {
    HWY_DYNAMIC_DISPATCH(any_to_samples)(rules, keys, samples, count);
  } else if (keys != samples) {
    std::memcpy(samples, keys, count * rules.size);
  }
}

void replace_keys(int size, median::KeyRange range, std::uint64_t inside,
                  std::optional<std::uint64_t> outside, const std::byte* keys, std::byte* replaced,
                  std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(any_replace)(size, range, inside, outside, keys, replaced, count);
}

void set_marked(int size, const std::byte* marks, std::uint64_t key, std::byte* results,
                std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(any_set_marked)(size, marks, key, results, count);
}

void keep_close_keys(const median::KeyRules& rules, const std::byte* pixels, std::byte* medians,
                     std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(any_keep_close)(rules, pixels, medians, count);
}

}  // namespace texloom::cpu
#endif

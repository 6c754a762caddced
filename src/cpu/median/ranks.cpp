// Any window and any key. The tile's keys are sorted once and cut into buckets. Each window counts
// its keys in the buckets below a pivot, updates that count as it slides, and moves the pivot to
// the bucket that holds its median.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"
#include "median/footprint.h"
#include "median/places.h"
#include "texloom/interrupt.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/ranks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int bucket_size = 64;
constexpr int most_lines = vector_bytes / sizeof(std::int16_t);

/// A key above its place.
using Entry = std::uint64_t;

/// A stable radix sort by key, of `bits` in `digits` parts. It swaps the pointers so that `entries`
/// holds the result.
template <int bits, int digits>
void sort_entries(Entry*& entries, Entry*& spare, std::int64_t count) {
  constexpr int digit_bits = (bits + digits - 1) / digits;
  const auto digit = [](Entry entry, int k) {
    return entry >> (32 + k * digit_bits) & ((1U << digit_bits) - 1);
  };
  std::array<std::array<std::uint32_t, 1U << digit_bits>, digits> starts{};
  for (const Entry entry : std::span(entries, count)) {
#pragma GCC unroll 4
    for (int k = 0; k < digits; ++k) ++starts[k][digit(entry, k)];
  }
#pragma GCC unroll 4
  for (int k = 0; k < digits; ++k) {
    InterruptCheck::poll();
    Entry* const to = spare;
    std::exclusive_scan(starts[k].begin(), starts[k].end(), starts[k].begin(), 0U);
#pragma GCC unroll 4
    for (const Entry entry : std::span(entries, count)) to[starts[k][digit(entry, k)]++] = entry;
    std::swap(entries, spare);
  }
}

/// Which of a bucket's places lie between `first` and `last`, one bit each.
template <class Place>
HWY_INLINE std::uint64_t members(const Place* places, std::uint32_t first, std::uint32_t last,
                                 std::uint32_t guards) {
  const hn::ScalableTag<Place> d;
  const auto set = [&](std::uint32_t bits)
                       HWY_ATTR { return hn::Set(d, static_cast<Place>(bits)); };
  const auto are_inside = [&](std::size_t i) HWY_ATTR {
    const auto place = hn::Load(d, places + i);
    const auto inside =
        hn::And(hn::Add(place, set(guards - first)), hn::Sub(set(guards + last), place));
    return hn::Eq(hn::And(inside, set(guards)), set(guards));
  };
  std::uint64_t found = 0;
#if HWY_TARGET == HWY_AVX2
  if constexpr (sizeof(Place) == 2) {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < bucket_size; i += 32) {
      const __m256i both = _mm256_packs_epi16(are_inside(i).raw, are_inside(i + 16).raw);
      const int bits = _mm256_movemask_epi8(_mm256_permute4x64_epi64(both, 0xD8));
      found |= std::uint64_t{static_cast<std::uint32_t>(bits)} << i;
    }
    return found;
  }
#endif
#pragma GCC unroll 8
  for (std::size_t i = 0; i < bucket_size; i += hn::MaxLanes(d)) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(d, are_inside(i), bits.data());
    // A load that is wider than the store before it would wait.
    hwy::UnsignedFromSize<(hn::MaxLanes(d) + 7) / 8> stored = 0;
    std::memcpy(&stored, bits.data(), sizeof(stored));
    found |= std::uint64_t{stored} << i;
  }
  return found;
}

HWY_INLINE int nth_set_bit(std::uint64_t bits, int n) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return std::countr_zero(_pdep_u64(std::uint64_t{1} << n, bits));
#else
  for (; n > 0; --n) bits &= bits - 1;
  return std::countr_zero(bits);
#endif
}

/// Lines of windows slide along one axis, a vector of lines side by side along a second, and layer
/// after layer along the third. Places, buckets and counts have 16 bits where the tile allows it.
template <class Place>
class SlidingRanks {
  using Count = std::make_signed_t<Place>;
  using Tag = hn::ScalableTag<Count>;
  using Counts = hn::Vec<Tag>;
  /// Above every pivot.
  static constexpr Count no_bucket = std::numeric_limits<Count>::max();

 public:
  SlidingRanks(const MedianTile& tile, Arena& arena)
      : tile_(tile),
        region_(tile.region()),
        total_(median::volume(region_)),
        layout_(region_),
        along_(median::sliding_axis(tile.window)),
        across_(along_ == 0 ? 1 : 0),
        layer_(3 - along_ - across_),
        entries_(arena.take<Entry>(total_ + bucket_size + most_lines)),
        spare_(arena.take<Entry>(total_ + bucket_size + most_lines)) {
    if (tile.size[layer_] > tile.size[across_]) std::swap(across_, layer_);
    strides_[across_] = 1;
    strides_[along_] = region_[across_];
    strides_[layer_] = region_[across_] * region_[along_];
    entering_ = list_face(median::Face::entering, arena);
    staying_ = list_face(median::Face::staying, arena);
    leaving_ = list_face(median::Face::leaving, arena);
  }

  template <class Key>
  void select_plane(int plane) {
    list_entries<Key>(plane);
    constexpr int bytes = sizeof(Key);
    (bytes == 4 && total_ >= 4096 ? sort_entries<32, 3>
                                  : sort_entries<8 * bytes, bytes>)(entries_, spare_, total_);
    assign_buckets<Key>();
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(Tag()));
    plan::Int3 start{};
    for (; start[layer_] < tile_.size[layer_]; ++start[layer_]) {
      for (start[across_] = 0; start[across_] < tile_.size[across_]; start[across_] += lanes) {
        InterruptCheck::poll();
        slide<Key>(plane, start, std::min(lanes, tile_.size[across_] - start[across_]));
      }
    }
  }

 private:
  /// Neighbours across the lines, from the first bucket of a window.
  struct Stretch {
    std::int32_t offset;
    std::int32_t length;
  };
  using Face = std::span<const Stretch>;

  Face list_face(median::Face face, Arena& arena) const {
    std::int64_t count = 0;
    median::for_each_run(tile_.stencil, across_, face, along_,
                         [&](const plan::Int3&, std::int64_t) { ++count; });
    auto* const first = arena.take<Stretch>(count);
    Stretch* next = first;
    median::for_each_run(
        tile_.stencil, across_, face, along_, [&](const plan::Int3& p, std::int64_t length) {
          const std::int64_t offset = p[0] * strides_[0] + p[1] * strides_[1] + p[2] * strides_[2];
          *next++ = {static_cast<std::int32_t>(offset), static_cast<std::int32_t>(length)};
        });
    return {first, next};
  }

  template <class Key>
  void list_entries(int plane) {
    const std::int64_t step = median::scattering_step(total_);
    const std::int64_t total = total_;
    std::int64_t slot = 0;
    for (std::int64_t z = 0; z < region_[2]; ++z) {
      for (std::int64_t y = 0; y < region_[1]; ++y) {
        const std::byte* const keys = tile_.keys.row(plane, y, z);
        const std::uint32_t place = layout_.pack({0, y, z});
        for (std::int64_t x = 0, width = region_[0]; x < width; ++x) {
          entries_[slot] = Entry{load_key<Key>(keys, x)} << 32 | (place + x);
          slot += step - (slot + step >= total ? total : 0);
        }
      }
    }
  }

  /// Drops the ignored entries, and fills the spare memory with `places_` and `buckets_`.
  template <class Key>
  void assign_buckets() {
    places_ = reinterpret_cast<Place*>(spare_);
    buckets_ = reinterpret_cast<Count*>(places_ + round_up(total_, bucket_size));
    const median::Places layout = layout_;
    const plan::Int3 strides = strides_;
    const median::KeyRange ignored = tile_.rules.ignored;
    std::uint32_t kept = 0;
    for (std::int64_t i = 0, total = total_; i < total; ++i) {
      const Entry entry = entries_[i];
      const auto place = static_cast<std::uint32_t>(entry);
      const bool is_ignored = ignored.contains(static_cast<Key>(entry >> 32));
      buckets_[layout.coordinate(place, 0) * strides[0] + layout.coordinate(place, 1) * strides[1] +
               layout.coordinate(place, 2) * strides[2]] =
          is_ignored ? no_bucket : static_cast<Count>(kept / bucket_size);
      entries_[kept] = entry;
      places_[kept] = static_cast<Place>(place);
      kept += is_ignored ? 0 : 1;
    }
    const std::int64_t end = round_up(kept, bucket_size);
    std::fill(places_ + kept, places_ + end, 0);
    std::fill_n(buckets_ + total_, most_lines, no_bucket);
    pivots_.fill(static_cast<Count>(kept / bucket_size / 2));
  }

  /// Counts the keys below the limits in a face of each line's window, which starts at `buckets`.
  static HWY_INLINE Counts count_face(Face face, const Count* buckets, Counts limits) {
    const Tag d;
    auto count = hn::Zero(d);
    for (const auto [offset, length] : face) {
      const Count* const row = buckets + offset;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < length; ++i) {
        count = hn::Sub(count, hn::VecFromMask(d, hn::Lt(hn::LoadU(d, row + i), limits)));
      }
    }
    return count;
  }

  /// Those of the `found` places of a window's box that its footprint has.
  std::uint64_t in_footprint(std::uint64_t found, const Place* places, std::uint32_t first) const {
    const plan::Int3& window = tile_.window;
    for (std::uint64_t left = found; left != 0; left &= left - 1) {
      const int bit = std::countr_zero(left);
      const auto at = [&](int axis) { return layout_.coordinate(places[bit] - first, axis); };
      const bool counts = tile_.stencil.footprint[(at(2) * window[1] + at(1)) * window[0] + at(0)];
      found ^= std::uint64_t{!counts} << bit;
    }
    return found;
  }

  /// The key of rank `rank` in the window at `first`, which has `below` keys under its pivot.
  HWY_INLINE std::uint32_t find(std::uint32_t first, std::int32_t rank, Count& kept_pivot,
                                Count& kept_below) const {
    std::int32_t pivot = kept_pivot;
    std::int32_t below = kept_below;
    const std::uint32_t last = first + window_span_;
    const auto members_of = [&](std::int64_t bucket) HWY_ATTR __attribute__((always_inline)) {
      const Place* const places = places_ + bucket * bucket_size;
      const std::uint64_t in_box = members(places, first, last, layout_.guards);
      return is_box_ ? in_box : in_footprint(in_box, places, first);
    };
    std::uint64_t found = 0;
    if (below > rank) {
      while (below > rank) below -= std::popcount(found = members_of(--pivot));
    } else {
      while (below + std::popcount(found = members_of(pivot)) <= rank) {
        below += std::popcount(found);
        ++pivot;
      }
    }
    kept_pivot = static_cast<Count>(pivot);
    kept_below = static_cast<Count>(below);
    return entries_[std::int64_t{pivot} * bucket_size + nth_set_bit(found, rank - below)] >> 32;
  }

  template <class Key>
  void slide(int plane, const plan::Int3& start, std::int64_t lines) {
    const Tag d;
    const median::KeyRules& rules = tile_.rules;
    const bool ignores = !rules.ignored.empty();
    const auto pivots = [&]() HWY_ATTR { return hn::LoadU(d, pivots_.data()); };
    const Counts any = hn::Set(d, no_bucket);
    const Count* window = buckets_ + start[layer_] * strides_[layer_] + start[across_];
    Counts counts = count_face(staying_, window, pivots());
    Counts kept =
        ignores ? count_face(staying_, window, any) : hn::Set(d, static_cast<Count>(rules.samples));
    std::array<Count, most_lines> below;
    std::array<Count, most_lines> samples;
    const auto usual_rank = static_cast<std::int32_t>(rules.rank_of(rules.samples));
    const std::uint32_t next_place = 1U << layout_.shifts[across_];
    const std::int64_t next_result =
        plan::Int3{sizeof(Key), tile_.results.y, tile_.results.z}[across_];
    plan::Int3 p = start;
    for (; p[along_] < tile_.size[along_]; ++p[along_], window += strides_[along_]) {
      hn::StoreU(hn::Add(counts, count_face(entering_, window, pivots())), d, below.data());
      if (ignores) kept = hn::Add(kept, count_face(entering_, window, any));
      hn::StoreU(kept, d, samples.data());
      std::uint32_t place = layout_.pack(p);
      std::byte* result = tile_.results.row(plane, p[1], p[2]) + p[0] * sizeof(Key);
      for (std::int64_t line = 0; line < lines;
           ++line, place += next_place, result += next_result) {
        const auto rank =
            ignores ? static_cast<std::int32_t>(rules.rank_of(samples[line])) : usual_rank;
        const std::uint64_t key =
            samples[line] == 0 ? rules.empty_result : find(place, rank, pivots_[line], below[line]);
        store_key(static_cast<Key>(key), result, 0);
      }
      counts = hn::Sub(hn::LoadU(d, below.data()), count_face(leaving_, window, pivots()));
      if (ignores) kept = hn::Sub(kept, count_face(leaving_, window, any));
    }
  }

  const MedianTile& tile_;
  plan::Int3 region_;
  std::int64_t total_;
  median::Places layout_;
  /// From the first place of a window to its last.
  std::uint32_t window_span_ =
      layout_.pack({tile_.window[0] - 1, tile_.window[1] - 1, tile_.window[2] - 1});
  int along_;
  int across_;
  int layer_;
  Entry* entries_;
  Entry* spare_;
  /// The places of the sorted entries.
  Place* places_ = nullptr;
  /// The bucket of each key, laid out by `strides_`.
  Count* buckets_ = nullptr;
  plan::Int3 strides_{};
  Face entering_;
  Face staying_;
  Face leaving_;
  bool is_box_ = tile_.stencil.footprint.empty();
  std::array<Count, most_lines> pivots_{};
};

template <class Place>
void slide_ranks(const MedianTile& tile, Arena& arena) {
  SlidingRanks<Place> ranks(tile, arena);
  with_key_type(tile.rules.size, [&]<class Key>(Key) {
    for (int plane = 0; plane < tile.planes; ++plane) ranks.template select_plane<Key>(plane);
  });
}

void ranks_tile(const MedianTile& tile, Arena& arena) {
  // An axis of one texel needs no guard.
  const plan::Int3 region = tile.region();
  const bool is_small = region[2] == 1 && median::Places(region).shifts[2] <= 16;
  (is_small ? slide_ranks<std::uint16_t> : slide_ranks<std::uint32_t>)(tile, arena);
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(ranks_tile);
void select_by_ranks(const MedianTile& tile, Arena& arena) {
  HWY_DYNAMIC_DISPATCH(ranks_tile)(tile, arena);
}

}  // namespace texloom::cpu
#endif

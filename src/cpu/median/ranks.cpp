// Any window and any key. The tile's keys are sorted once and cut into buckets. Each window counts
// its keys in the buckets below a pivot, updates that count as it slides, and moves the pivot to
// the bucket that holds its median.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <span>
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
/// Above every pivot.
constexpr std::int32_t no_bucket = std::numeric_limits<std::int32_t>::max();
constexpr int most_lines = vector_bytes / sizeof(std::int32_t);

/// A key above its place.
using Entry = std::uint64_t;

/// A stable radix sort by key. It swaps the pointers so that `entries` holds the result.
void sort_entries(Entry*& entries, Entry*& spare, std::int64_t count, int key_bits) {
  constexpr int widest_digit = 11;
  const int digit_bits = key_bits == 32 && count >= 4096 ? widest_digit : 8;
  const std::uint32_t last_digit = (1U << digit_bits) - 1;
  std::array<std::uint32_t, 1U << widest_digit> starts;
  for (int shift = 32; shift < 32 + key_bits; shift += digit_bits) {
    InterruptCheck::poll();
    const Entry* const from = entries;
    Entry* const to = spare;
    std::fill_n(starts.begin(), last_digit + 1, 0);
    for (std::int64_t i = 0; i < count; ++i) ++starts[from[i] >> shift & last_digit];
    for (std::uint32_t digit = 0, sum = 0; digit <= last_digit; ++digit) {
      sum += std::exchange(starts[digit], sum);
    }
    for (std::int64_t i = 0; i < count; ++i) to[starts[from[i] >> shift & last_digit]++] = from[i];
    std::swap(entries, spare);
  }
}

/// Which of a bucket's places lie between `first` and `last`, one bit each.
HWY_INLINE std::uint64_t members(const std::uint32_t* places, std::uint32_t first,
                                 std::uint32_t last, std::uint32_t guards) {
  const hn::ScalableTag<std::uint32_t> d;
  const auto all = hn::Set(d, guards);
  std::uint64_t found = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < bucket_size; i += hn::MaxLanes(d)) {
    const auto place = hn::Load(d, places + i);
    const auto inside = hn::And(hn::Add(place, hn::Set(d, guards - first)),
                                hn::Sub(hn::Set(d, guards + last), place));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(d, hn::Eq(hn::And(inside, all), all), bits.data());
    found |= (bits[0] | std::uint64_t{bits[1]} << 8) << i;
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
/// after layer along the third.
class SlidingRanks {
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
    sort_entries(entries_, spare_, total_, tile_.rules.bits());
    assign_buckets<Key>();
    const auto lanes = static_cast<std::int64_t>(hn::Lanes(hn::ScalableTag<std::int32_t>()));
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
    places_ = reinterpret_cast<std::uint32_t*>(spare_);
    buckets_ = reinterpret_cast<std::int32_t*>(places_ + round_up(total_, bucket_size));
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
          is_ignored ? no_bucket : static_cast<std::int32_t>(kept / bucket_size);
      entries_[kept] = entry;
      places_[kept] = place;
      kept += is_ignored ? 0 : 1;
    }
    const std::int64_t end = round_up(kept, bucket_size);
    std::fill(places_ + kept, places_ + end, 0);
    std::fill_n(buckets_ + total_, most_lines, no_bucket);
    pivots_.fill(static_cast<std::int32_t>(kept / bucket_size / 2));
  }

  using Counts = hn::Vec<hn::ScalableTag<std::int32_t>>;

  /// Counts the keys below the limits in a face of each line's window, which starts at `buckets`.
  static HWY_INLINE Counts count_face(Face face, const std::int32_t* buckets, Counts limits) {
    const hn::ScalableTag<std::int32_t> d;
    auto count = hn::Zero(d);
    for (const auto [offset, length] : face) {
      const std::int32_t* const row = buckets + offset;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < length; ++i) {
        count = hn::Sub(count, hn::VecFromMask(d, hn::Lt(hn::LoadU(d, row + i), limits)));
      }
    }
    return count;
  }

  /// Those of the `found` places of a window's box that its footprint has.
  std::uint64_t in_footprint(std::uint64_t found, const std::uint32_t* places,
                             std::uint32_t first) const {
    const plan::Int3& window = tile_.window;
    for (std::uint64_t left = found; left != 0; left &= left - 1) {
      const int bit = std::countr_zero(left);
      const auto at = [&](int axis) { return layout_.coordinate(places[bit] - first, axis); };
      const bool counts = tile_.stencil.footprint[(at(2) * window[1] + at(1)) * window[0] + at(0)];
      found ^= std::uint64_t{!counts} << bit;
    }
    return found;
  }

  /// The key of rank `rank` in the window at `start`, which has `below` keys under `pivot`.
  HWY_INLINE std::uint32_t find(const plan::Int3& start, std::int32_t rank, std::int32_t& pivot,
                                std::int32_t& below) const {
    const plan::Int3& window = tile_.window;
    const std::uint32_t first = layout_.pack(start);
    const std::uint32_t last = first + layout_.pack({window[0] - 1, window[1] - 1, window[2] - 1});
    const auto members_of = [&](std::int64_t bucket) HWY_ATTR {
      const std::uint32_t* const places = places_ + bucket * bucket_size;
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
    return entries_[std::int64_t{pivot} * bucket_size + nth_set_bit(found, rank - below)] >> 32;
  }

  template <class Key>
  void slide(int plane, const plan::Int3& start, std::int64_t lines) {
    const hn::ScalableTag<std::int32_t> d;
    const median::KeyRules& rules = tile_.rules;
    const bool ignores = !rules.ignored.empty();
    const auto pivots = [&]() HWY_ATTR { return hn::LoadU(d, pivots_.data()); };
    const Counts any = hn::Set(d, no_bucket);
    const std::int32_t* window = buckets_ + start[layer_] * strides_[layer_] + start[across_];
    Counts counts = count_face(staying_, window, pivots());
    Counts kept = ignores ? count_face(staying_, window, any)
                          : hn::Set(d, static_cast<std::int32_t>(rules.samples));
    std::array<std::int32_t, most_lines> below;
    std::array<std::int32_t, most_lines> samples;
    plan::Int3 p = start;
    for (; p[along_] < tile_.size[along_]; ++p[along_], window += strides_[along_]) {
      hn::StoreU(hn::Add(counts, count_face(entering_, window, pivots())), d, below.data());
      if (ignores) kept = hn::Add(kept, count_face(entering_, window, any));
      hn::StoreU(kept, d, samples.data());
      for (std::int64_t line = 0; line < lines; ++line) {
        p[across_] = start[across_] + line;
        const auto rank = static_cast<std::int32_t>(rules.rank_of(samples[line]));
        const std::uint64_t key =
            samples[line] == 0 ? rules.empty_result : find(p, rank, pivots_[line], below[line]);
        store_key(static_cast<Key>(key), tile_.results.row(plane, p[1], p[2]), p[0]);
      }
      counts = hn::Sub(hn::LoadU(d, below.data()), count_face(leaving_, window, pivots()));
      if (ignores) kept = hn::Sub(kept, count_face(leaving_, window, any));
    }
  }

  const MedianTile& tile_;
  plan::Int3 region_;
  std::int64_t total_;
  median::Places layout_;
  int along_;
  int across_;
  int layer_;
  Entry* entries_;
  Entry* spare_;
  /// The places of the sorted entries.
  std::uint32_t* places_ = nullptr;
  /// The bucket of each key, laid out by `strides_`.
  std::int32_t* buckets_ = nullptr;
  plan::Int3 strides_{};
  Face entering_;
  Face staying_;
  Face leaving_;
  bool is_box_ = tile_.stencil.footprint.empty();
  std::array<std::int32_t, most_lines> pivots_{};
};

void ranks_tile(const MedianTile& tile, Arena& arena) {
  SlidingRanks ranks(tile, arena);
  with_key_type(tile.rules.size, [&]<class Key>(Key) {
    for (int plane = 0; plane < tile.planes; ++plane) ranks.select_plane<Key>(plane);
  });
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

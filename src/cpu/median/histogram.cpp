// Large windows of 8-bit keys. Each column keeps a two-level histogram of the rows in the window,
// and a window's histogram is a difference of sums over columns, whatever its size.

#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/histogram.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Entry `i` counts the keys in bins up to `i`. Sums may wrap, since a window's count fits.
template <class Count>
struct alignas(std::max<std::size_t>(32, 16 * sizeof(Count))) Counts {
  static constexpr std::size_t bins = sizeof(Count) == 1 ? 32 : 16;
  Count up_to[bins];
};

/// `Counts` in registers.
template <class Count>
struct Bins {
  using Tag = hn::CappedTag<Count, Counts<Count>::bins>;
  static constexpr std::size_t lanes = hn::MaxLanes(Tag());
  static constexpr std::size_t vectors = Counts<Count>::bins / lanes;
  hn::Vec<Tag> parts[vectors];

  HWY_INLINE Bins(const Counts<Count>& counts) {
    for (std::size_t i = 0; i < vectors; ++i) parts[i] = hn::Load(Tag(), counts.up_to + i * lanes);
  }
  HWY_INLINE void store(Counts<Count>& counts) const {
    for (std::size_t i = 0; i < vectors; ++i) hn::Store(parts[i], Tag(), counts.up_to + i * lanes);
  }
  HWY_INLINE Bins plus(Bins other) const {
    for (std::size_t i = 0; i < vectors; ++i) other.parts[i] = hn::Add(parts[i], other.parts[i]);
    return other;
  }
  HWY_INLINE Bins minus(Bins other) const {
    for (std::size_t i = 0; i < vectors; ++i) other.parts[i] = hn::Sub(parts[i], other.parts[i]);
    return other;
  }
  /// The bin that holds rank `rank`; one past the last if there are too few keys.
  HWY_INLINE std::size_t bin_of(Count rank) const {
    std::size_t below = 0;
    for (const auto& part : parts) {
      below += hn::CountTrue(Tag(), hn::Eq(hn::Min(part, hn::Set(Tag(), rank)), part));
    }
    return below;
  }
};

/// What each key adds to the counts of its bin `key / unit % bins`.
template <class Count>
const Counts<Count>* make_increments(const MedianTile& tile, std::size_t unit, Arena& arena) {
  constexpr std::size_t bins = Counts<Count>::bins;
  auto* const increments = arena.take<Counts<Count>>(256);
  for (std::size_t key = 0; key < 256; ++key) {
    increments[key] = {};
    if (tile.rules.ignored.contains(static_cast<std::uint8_t>(key))) continue;
    std::fill(increments[key].up_to + key / unit % bins, increments[key].up_to + bins, 1);
  }
  return increments;
}

// The coarse level gives each window of a row the bin of its median and the median's rank in there.
// `select` returns the set of those bins. A window with no keys gets one past the last bin.

/// 16 coarse bins, for wider counts: the bins of one column are a vector, or a few.
template <class Wide>
class CoarseByColumn {
 public:
  using Count = Wide;

  CoarseByColumn(const MedianTile& tile, Arena& arena)
      : tile_(tile),
        columns_(tile.region()[0]),
        increments_(make_increments<Count>(tile, 16, arena)),
        counts_(arena.take<Counts<Count>>(columns_)) {}

  void clear() { std::fill_n(counts_, columns_, Counts<Count>{}); }

  template <bool Leaves>
  void update(const std::uint8_t* entering, const std::uint8_t* leaving) {
    Counts<Count>* const counts = counts_;
    const Counts<Count>* const increments = increments_;
#pragma GCC unroll 2
    for (std::int64_t x = 0, columns = columns_; x < columns; ++x) {
      Bins column = Bins(counts[x]).plus(increments[entering[x]]);
      if constexpr (Leaves) column = column.minus(increments[leaving[x]]);
      column.store(counts[x]);
    }
  }

  template <bool Ignores>
  unsigned select(std::uint8_t* bins, Count* ranks) const {
    const Counts<Count>* const counts = counts_;
    const std::int64_t width = tile_.window[0];
    auto rank = static_cast<Count>(tile_.rules.rank_of(tile_.rules.samples));
    // The zeros in front are the count below the first bin.
    std::array<Counts<Count>, 2> stored{};
    const auto* below = reinterpret_cast<const std::byte*>(&stored[1]) - sizeof(Count);
    Bins window(stored[0]);
    for (std::int64_t x = 0; x < width - 1; ++x) window = window.plus(counts[x]);
    unsigned used = 0;
    for (std::int64_t x = 0, count = tile_.size[0]; x < count; ++x) {
      window = window.plus(counts[x + width - 1]);
      window.store(stored[1]);
      if constexpr (Ignores) rank = static_cast<Count>(tile_.rules.rank_of(stored[1].up_to[15]));
      const std::size_t bin = window.bin_of(rank);
      ranks[x] = static_cast<Count>(rank - load_key<Count>(below, static_cast<std::int64_t>(bin)));
      bins[x] = static_cast<std::uint8_t>(bin);
      used |= 1U << bin;
      window = window.minus(counts[x]);
    }
    return used;
  }

 private:
  const MedianTile& tile_;
  std::int64_t columns_;
  const Counts<Count>* increments_;
  Counts<Count>* counts_;
};

/// 8 coarse bins, for 8-bit counts: one bin of neighbouring columns is a vector. Rows are read and
/// written in whole vectors.
class CoarseByBin {
 public:
  using Count = std::uint8_t;

  CoarseByBin(const MedianTile& tile, Arena& arena)
      : tile_(tile), columns_(tile.region()[0]), counts_(arena.take<Count>(coarse_bins * pitch)) {}

  void clear() { std::fill_n(counts_, coarse_bins * pitch, 0); }

  /// From one bin's columns to the next bin's. As a constant it costs no registers.
  static constexpr std::int64_t pitch = 23 * std::int64_t{vector_bytes};

  template <bool Leaves>
  void update(const std::uint8_t* entering, const std::uint8_t* leaving) {
    for (std::int64_t x = 0; x < columns_; x += lanes) {
      const auto in = bins_of(entering + x);
      const auto out = Leaves ? bins_of(leaving + x) : in;
#pragma GCC unroll 8
      for (int bin = 0; bin < coarse_bins; ++bin) {
        Count* const counts = counts_ + bin * pitch + x;
        auto sum = hn::Sub(hn::Load(d, counts), is_up_to(in, bin));
        if constexpr (Leaves) sum = hn::Add(sum, is_up_to(out, bin));
        hn::Store(sum, d, counts);
      }
    }
  }

  template <bool Ignores>
  unsigned select(std::uint8_t* bins, Count* ranks) const {
    unsigned used = 0;
    for (std::int64_t x = 0; x < tile_.size[0]; x += lanes) {
      hn::Vec<Tag> sums[coarse_bins];
      sum_windows(x, sums);
      const auto rank =
          Ignores ? hn::ShiftRight<1>(sums[coarse_bins - 1])
                  : hn::Set(d, static_cast<Count>(tile_.rules.rank_of(tile_.rules.samples)));
      auto bins_passed = hn::Zero(d);
      auto keys_passed = hn::Zero(d);
      auto open = hn::FirstN(d, std::min(lanes, tile_.size[0] - x));
#pragma GCC unroll 8
      for (int bin = 0; bin < coarse_bins; ++bin) {
        const auto passes = hn::Eq(hn::Min(sums[bin], rank), sums[bin]);
        bins_passed = hn::Sub(bins_passed, hn::VecFromMask(d, passes));
        keys_passed = hn::Max(keys_passed, hn::IfThenElseZero(passes, sums[bin]));
        used |= unsigned{!hn::AllFalse(d, hn::AndNot(passes, open))} << bin;
        open = hn::And(open, passes);
      }
      hn::StoreU(bins_passed, d, bins + x);
      hn::StoreU(hn::Sub(rank, keys_passed), d, ranks + x);
    }
    return used;
  }

 private:
  using Tag = hn::ScalableTag<Count>;
  static constexpr Tag d{};
  static constexpr std::int64_t lanes = hn::MaxLanes(d);
  static constexpr int coarse_bins = 8;

  /// An ignored key is in none of them.
  HWY_INLINE hn::Vec<Tag> bins_of(const std::uint8_t* row) const {
    const auto keys = hn::LoadU(d, row);
    const auto bins = hn::ShiftRight<5>(keys);
    if (tile_.rules.ignored.empty()) return bins;
    const auto ignored = hn::Set(d, static_cast<Count>(tile_.rules.ignored.first));
    return hn::IfThenElse(hn::Eq(keys, ignored), hn::Set(d, coarse_bins), bins);
  }

  /// -1 or 0.
  static HWY_INLINE hn::Vec<Tag> is_up_to(hn::Vec<Tag> bins, int bin) {
    const hn::RebindToSigned<Tag> s;
    const auto next = hn::Set(s, static_cast<std::int8_t>(bin + 1));
    return hn::BitCast(d, hn::VecFromMask(s, hn::Lt(hn::BitCast(s, bins), next)));
  }

  HWY_INLINE void sum_windows(std::int64_t x, hn::Vec<Tag>* sums) const {
#pragma GCC unroll 8
    for (int bin = 0; bin < coarse_bins; ++bin) sums[bin] = hn::Zero(d);
#pragma GCC unroll 4
    for (const Count* column = counts_ + x; column < counts_ + x + tile_.window[0]; ++column) {
#pragma GCC unroll 8
      for (int bin = 0; bin < coarse_bins; ++bin) {
        sums[bin] = hn::Add(sums[bin], hn::LoadU(d, column + bin * pitch));
      }
    }
  }

  const MedianTile& tile_;
  std::int64_t columns_;
  Count* counts_;
};

/// The fine level: for each coarse bin and column, the counts of the keys in that bin.
template <class Count>
class Fine {
 public:
  Fine(const MedianTile& tile, Arena& arena)
      : tile_(tile),
        columns_(tile.region()[0]),
        pitch_(round_up(columns_, 8) + 2),
        increments_(make_increments<Count>(tile, 1, arena)),
        counts_(arena.take<Counts<Count>>(coarse_bins * pitch_)),
        sums_(arena.take<Counts<Count>>(coarse_bins * pitch_)) {
    for (std::size_t key = 0; key < offsets_.size(); ++key) {
      offsets_[key] = static_cast<std::uint32_t>(key / bins * pitch_ * sizeof(Counts<Count>));
    }
  }

  void clear() { std::fill_n(counts_, coarse_bins * pitch_, Counts<Count>{}); }

  template <bool Leaves>
  void update(const std::uint8_t* entering, const std::uint8_t* leaving) {
    const Counts<Count>* const increments = increments_;
    Counts<Count>* const counts = counts_;
    // Keys come a word at a time: a load of one would wait for the address of the store before it.
    for (std::int64_t word = 0, words = pitch_ / 8; word < words; ++word) {
      const auto in_keys =
          load_key<std::uint64_t>(reinterpret_cast<const std::byte*>(entering), word);
      const auto out_keys =
          Leaves ? load_key<std::uint64_t>(reinterpret_cast<const std::byte*>(leaving), word) : 0;
      Counts<Count>* const columns = counts + 8 * word;
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        const std::size_t key = in_keys >> 8 * i & 0xFF;
        Counts<Count>& bin = bin_for(key, columns)[i];
        Bins(bin).plus(increments[key]).store(bin);
      }
#pragma GCC unroll 8
      for (int i = 0; i < (Leaves ? 8 : 0); ++i) {
        const std::size_t key = out_keys >> 8 * i & 0xFF;
        Counts<Count>& bin = bin_for(key, columns)[i];
        Bins(bin).minus(increments[key]).store(bin);
      }
    }
  }

  /// Turns the coarse bins in `results`, which are those of `used`, into keys.
  template <bool Ignores>
  void select(unsigned used, const Count* ranks, std::uint8_t* results) {
    for (std::size_t bin = 0; bin < coarse_bins; ++bin) {
      if ((used >> bin & 1) != 0) sum_columns(counts_ + bin * pitch_, sums_ + bin * pitch_);
    }
    const std::int64_t width = tile_.window[0];
    Counts<Count>* sums = sums_;
#pragma GCC unroll 4
    for (std::int64_t x = 0, count = tile_.size[0]; x < count; ++x, ++sums) {
      const std::size_t first_key = results[x] * bins;
      if (Ignores && first_key == 256) {
        results[x] = static_cast<std::uint8_t>(tile_.rules.empty_result);
        continue;
      }
      const Counts<Count>* const before = bin_for(first_key, sums);
      results[x] = first_key + Bins(before[width]).minus(*before).bin_of(ranks[x]);
    }
  }

 private:
  static constexpr std::size_t bins = Counts<Count>::bins;
  static constexpr std::int64_t coarse_bins = 256 / bins;

  HWY_INLINE Counts<Count>* bin_for(std::size_t key, Counts<Count>* column) const {
    return reinterpret_cast<Counts<Count>*>(reinterpret_cast<std::byte*>(column) + offsets_[key]);
  }

  void sum_columns(const Counts<Count>* counts, Counts<Count>* sums) const {
    Bins sum(Counts<Count>{});
    sum.store(sums[0]);
#pragma GCC unroll 8
    for (std::int64_t x = 0, columns = columns_; x < columns; ++x) {
      sum = sum.plus(counts[x]);
      sum.store(sums[x + 1]);
    }
  }

  const MedianTile& tile_;
  std::int64_t columns_;
  /// From one coarse bin's columns to the next bin's.
  std::int64_t pitch_;
  const Counts<Count>* increments_;
  Counts<Count>* counts_;
  /// The counts of all the columns before each one.
  Counts<Count>* sums_;
  /// In bytes, from a column of the first coarse bin to that of each key's.
  std::array<std::uint32_t, 256> offsets_{};
};

template <class Coarse, bool Ignores>
void select_tile(const MedianTile& tile, Arena& arena) {
  using Count = typename Coarse::Count;
  Coarse coarse(tile, arena);
  Fine<Count> fine(tile, arena);
  auto* const ranks = arena.take<Count>(tile.size[0]);
  for (std::int64_t slice = 0; slice < tile.planes * tile.size[2]; ++slice) {
    const auto plane = static_cast<int>(slice % tile.planes);
    const std::int64_t z = slice / tile.planes;
    coarse.clear();
    fine.clear();
    for (std::int64_t y = 0; y < tile.region()[1]; ++y) {
      const std::int64_t top = y + 1 - tile.window[1];
      for (std::int64_t layer = z; layer < z + tile.window[2]; ++layer) {
        const auto* entering = tile.keys.row<std::uint8_t>(plane, y, layer);
        if (top > 0) {
          const auto* leaving = tile.keys.row<std::uint8_t>(plane, top - 1, layer);
          coarse.template update<true>(entering, leaving);
          fine.template update<true>(entering, leaving);
        } else {
          coarse.template update<false>(entering, nullptr);
          fine.template update<false>(entering, nullptr);
        }
      }
      if (top < 0) continue;
      auto* const results = tile.results.row<std::uint8_t>(plane, top, z);
      fine.template select<Ignores>(coarse.template select<Ignores>(results, ranks), ranks,
                                    results);
    }
  }
}

template <class Coarse>
void select_with(const MedianTile& tile, Arena& arena) {
  if (tile.rules.ignored.empty()) return select_tile<Coarse, false>(tile, arena);
  select_tile<Coarse, true>(tile, arena);
}

void histogram_tile(const MedianTile& tile, Arena& arena) {
  const bool has_even_ranks = tile.rules.ignored.empty() || tile.rules.is_median();
  if (has_even_ranks && tile.rules.samples < 256 &&
      tile.region()[0] + vector_bytes <= CoarseByBin::pitch) {
    return select_with<CoarseByBin>(tile, arena);
  }
  if (tile.rules.samples < 65536) return select_with<CoarseByColumn<std::uint16_t>>(tile, arena);
  select_with<CoarseByColumn<std::uint32_t>>(tile, arena);
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(histogram_tile);
void select_by_histograms(const MedianTile& tile, Arena& arena) {
  HWY_DYNAMIC_DISPATCH(histogram_tile)(tile, arena);
}

}  // namespace texloom::cpu
#endif

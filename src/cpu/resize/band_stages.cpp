#include "cpu/resize/band_stages.h"

#include <algorithm>
#include <utility>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/band_stages.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

BandStages::SumRows find_row_sums(Weights, Type) { return nullptr; }
BandStages::SumColumns find_column_sums(Weights, int) { return nullptr; }
BandStages::Store find_column_store(Weights, Type) { return nullptr; }

#else

constexpr std::ptrdiff_t step = 4 * width;
/// How many bytes ahead each source row is asked for.
constexpr int source_lead = 256;

/// A square of vectors, whose samples have `size` bytes.
template <int size>
struct Square {
  static constexpr int side = step / size;
  static constexpr std::ptrdiff_t bytes = side * step;
  /// The samples in 16 bytes.
  static constexpr int group = 16 / size;

  /// Vectors `g * group` and on of its transpose.
  static HWY_INLINE std::array<Words, group> transposed(const std::byte* square, int g) {
    static constexpr std::array<std::int32_t, 4> blocks = {0, group * step, 2 * group * step,
                                                           3 * group * step};
    std::array<Words, group> v;
#pragma GCC unroll 8
    for (int k = 0; k < group; ++k)
      v[k] = load_blocks<1>(du, square + k * step + 16 * g, blocks.data());
    if constexpr (size == 2) {
      transpose_shorts(v);
    } else {
      transpose_words(v[0], v[1], v[2], v[3], v.data());
    }
    return v;
  }
};

template <class Vector>
HWY_INLINE void put(Vector v, std::byte* to) {
  hn::StoreU(hn::BitCast(d8, v), d8, reinterpret_cast<std::uint8_t*>(to));
}

template <class D>
HWY_INLINE hn::Vec<D> get(D d, const std::byte* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

/// Rounds sums that started at `half`.
struct Narrowing {
  HWY_INLINE explicit Narrowing(int bits) : half(splat(1 << bits >> 1)), shift(splat(bits)) {}

  HWY_INLINE SignedShorts operator()(Ints low, Ints high) const {
    return hn::ReorderDemote2To(di16, hn::Shr(low, shift), hn::Shr(high, shift));
  }

  Ints half;
  Ints shift;
};

template <class Vector>
HWY_INLINE void add_pairs(Vector pairs, Ints weights, Ints& sum) {
  sum = in_register(hn::Add(sum, multiply_pairs(hn::BitCast(di, pairs), weights)));
}

/// Sums one step, to the same row of consecutive squares. `read` gives each row's samples.
template <Weights weights, Type type, class Read>
HWY_INLINE void sum_step(const SourceRow* row, const SourceRow* end, const Narrowing& narrowed,
                         const Read& read, std::byte* squares) {
  if constexpr (weights == Weights::real) {
    std::array<Floats, 4> sums = {hn::Zero(df), hn::Zero(df), hn::Zero(df), hn::Zero(df)};
    do {
      const std::byte* samples = read(*row);
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) {
        sums[k] = fused(float_bits(splat(row->weight)),
                        load_samples<type>(samples + k * width * sample_size<type>), sums[k]);
      }
    } while (++row != end);
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) put(sums[k], squares + k * Square<4>::bytes);
  } else {
    std::array<Ints, 4> wide = {narrowed.half, narrowed.half, narrowed.half, narrowed.half};
    std::array<SignedShorts, 2> sums = {hn::Zero(di16), hn::Zero(di16)};
    do {
      const Bytes a = get(d8, read(row[0]));
      const Bytes b = get(d8, read(row[1]));
      const Ints both = splat(row->weight);
#pragma GCC unroll 2
      for (int k = 0; k < 2; ++k) {
        const Bytes pairs = k == 0 ? hn::InterleaveLower(d8, a, b) : hn::InterleaveUpper(d8, a, b);
        if constexpr (weights == Weights::bytes) {
          sums[k] =
              in_register(hn::Add(sums[k], multiply_byte_pairs(pairs, hn::BitCast(d8, both))));
        } else {
          add_pairs(hn::InterleaveLower(d8, pairs, hn::Zero(d8)), both, wide[2 * k]);
          add_pairs(hn::InterleaveUpper(d8, pairs, hn::Zero(d8)), both, wide[2 * k + 1]);
        }
      }
      row += 2;
    } while (row != end);
#pragma GCC unroll 2
    for (int k = 0; k < 2; ++k) {
      put(weights == Weights::bytes ? sums[k] : narrowed(wide[2 * k], wide[2 * k + 1]),
          squares + k * Square<2>::bytes);
    }
  }
}

/// The squares of each step lie one step after its columns. Those of bytes take turns in blocks.
template <int size>
void transpose_steps(std::byte* columns, std::int64_t steps) {
  using S = Square<size>;
  for (std::byte* end = columns + steps * step * step; columns != end; columns += step * step) {
    for (int square = 0; square < size; ++square) {
#pragma GCC unroll 2
      for (int g = 0; g < width / 4; ++g) {
        const auto v = S::transposed(columns + step * step + square * S::bytes, g);
        const int first = size == 2 ? 16 * g + 8 * square : square * width + 4 * g;
#pragma GCC unroll 8
        for (int k = 0; k < S::group; ++k) put(v[k], columns + (first + k) * step);
      }
    }
  }
}

template <Weights weights, Type type>
void sum_band_rows(const RowSums& shared) {
  constexpr std::ptrdiff_t step_bytes = step * sample_size<type>;
  const RowSums job = shared;
  const Narrowing narrowed(std::max(job.shift - byte_fraction_bits, 0));
  const std::int64_t last = (job.samples - 1) / step;
  std::array<std::byte, step_bytes> spare{};
  const SourceRow* rows = job.rows;
  std::byte* first_square = job.columns + step * step;
  for (const std::int32_t count : job.counts) {
    const SourceRow* end = rows + count;
    const std::byte* base = job.base;
    std::byte* squares = first_square;
    const auto read = [&](const SourceRow& row) { return base + row.offset; };
    // Each cache line is asked for once.
    constexpr int line_steps = std::max<int>(cache_line / step_bytes, 1);
    for (std::int64_t i = 0; i < last; ++i, base += step_bytes, squares += step * step) {
      if (i % line_steps != 0) {
        sum_step<weights, type>(rows, end, narrowed, read, squares);
        continue;
      }
      const void* later = afresh(moved(base, source_lead));
      const auto fetch_and_read = [&](const SourceRow& row) {
        for (int at = 0; at < step_bytes; at += cache_line) fetch(later, row.offset + at);
        return read(row);
      };
      sum_step<weights, type>(rows, end, narrowed, fetch_and_read, squares);
    }
    const auto read_last = [&](const SourceRow& row) -> const std::byte* {
      const std::byte* samples = read(row);
      if (job.limit - samples >= step_bytes) [[likely]]
        return samples;
      for (std::size_t i = 0; i < spare.size(); ++i)
        spare[i] = std::cmp_less(i, job.limit - samples) ? samples[i] : std::byte{};
      return spare.data();
    };
    sum_step<weights, type>(rows, end, narrowed, read_last, squares);
    rows = end;
    first_square += step;
  }
  transpose_steps<weights == Weights::real ? 4 : 2>(job.columns, last + 1);
}

BandStages::SumRows find_row_sums(Weights weights, Type type) {
  if (weights == Weights::bytes) return sum_band_rows<Weights::bytes, Type::uint8>;
  if (weights == Weights::shorts) return sum_band_rows<Weights::shorts, Type::uint8>;
  if (type == Type::uint8) return sum_band_rows<Weights::real, Type::uint8>;
  if (type == Type::uint16) return sum_band_rows<Weights::real, Type::uint16>;
  if (type == Type::int16) return sum_band_rows<Weights::real, Type::int16>;
  if (type == Type::float16) return sum_band_rows<Weights::real, Type::float16>;
  return type == Type::float32 ? sum_band_rows<Weights::real, Type::float32> : nullptr;
}

template <Weights weights, int slots>
void sum_band_columns(const ColumnSums& shared) {
  const ColumnSums job = shared;
  const BandTap* taps = job.taps->taps.data();
  const std::int32_t* start = job.taps->starts.data() + job.first;
  const BandTap* tap = taps + *start;
  const Narrowing narrowed(job.taps->shift);
  const auto* origin = static_cast<const std::byte*>(moved(job.columns, -job.left * slots * step));
  const auto column = [&](const BandTap& of, int slot) {
    return static_cast<const std::byte*>(
        moved(origin, (of.texel * std::int64_t{slots} + slot) * step));
  };
  std::byte* results = job.results;
  for (const std::int32_t* last = start + job.count; start != last; results += job.pixel_stride) {
    const BandTap* end = taps + *++start;
    if constexpr (weights == Weights::real) {
      std::array<Floats, slots> sums;
#pragma GCC unroll 4
      for (int k = 0; k < slots; ++k)
        sums[k] = hn::Mul(float_bits(splat(tap->weight)), get(df, column(*tap, k)));
      while (++tap != end) {
#pragma GCC unroll 4
        for (int k = 0; k < slots; ++k)
          sums[k] = fused(float_bits(splat(tap->weight)), get(df, column(*tap, k)), sums[k]);
      }
#pragma GCC unroll 4
      for (int k = 0; k < slots; ++k) put(sums[k], results + job.places[k]);
    } else {
      std::array<Ints, 2 * slots> sums;
#pragma GCC unroll 8
      for (Ints& sum : sums) sum = narrowed.half;
      do {
        const Ints both = splat(tap->weight);
#pragma GCC unroll 4
        for (int k = 0; k < slots; ++k) {
          const SignedShorts a = get(di16, column(tap[0], k));
          const SignedShorts b = get(di16, column(tap[1], k));
          add_pairs(hn::InterleaveLower(di16, a, b), both, sums[2 * k]);
          add_pairs(hn::InterleaveUpper(di16, a, b), both, sums[2 * k + 1]);
        }
        tap += 2;
      } while (tap != end);
#pragma GCC unroll 4
      for (int k = 0; k < slots; ++k)
        put(narrowed(sums[2 * k], sums[2 * k + 1]), results + job.places[k]);
    }
  }
}

template <Weights weights>
constexpr std::array column_sums = {sum_band_columns<weights, 1>, sum_band_columns<weights, 2>,
                                    sum_band_columns<weights, 3>, sum_band_columns<weights, 4>};

BandStages::SumColumns find_column_sums(Weights weights, int slots) {
  return (weights == Weights::real ? column_sums<Weights::real>
                                   : column_sums<Weights::shorts>)[slots - 1];
}

/// Leaves each two columns as one, of pairs of bytes.
void round_to_byte_pairs(std::byte* columns, std::int64_t samples) {
  const auto rounded = [&](std::int64_t i)
                           HWY_ATTR { return round_fraction(get(di16, columns + i * step)); };
#pragma GCC unroll 4
  for (std::int64_t i = 0; 2 * i < samples; ++i)
    put(pack_pairs(rounded(2 * i), rounded(2 * i + 1)), columns + i * step);
}

/// Stores a group of rows, from the squares that fill a vector or two with each.
template <int size, Type type>
HWY_INLINE void store_group(const std::byte* square, int g, std::byte* to, std::int64_t pitch,
                            std::int64_t ahead) {
  using S = Square<size>;
  constexpr bool takes_two = size == 4 && type != Type::float32;
  const auto v = S::transposed(square, g);
  const auto next = takes_two ? S::transposed(square + S::bytes, g) : v;
#pragma GCC unroll 8
  for (int k = 0; k < S::group; ++k, to += pitch) {
    fetch(to, ahead);
    if constexpr (takes_two) {
      store_two<type>(hn::BitCast(df, v[k]), hn::BitCast(df, next[k]), to);
    } else if constexpr (size == 4 || type == Type::uint8) {
      put(v[k], to);
    } else {
      const hn::Half<hn::ScalableTag<std::int16_t> > half;
      const SignedShorts row = hn::BitCast(di16, v[k]);
      const auto real = [](Ints fixed) HWY_ATTR {
        return hn::Mul(hn::ConvertTo(df, fixed), splat(1.0F / (1 << byte_fraction_bits)));
      };
      store_two<type>(real(hn::PromoteTo(di, hn::LowerHalf(half, row))),
                      real(hn::PromoteTo(di, hn::UpperHalf(half, row))), to);
    }
  }
}

template <int size, Type type>
void store_band(const ColumnStores& shared) {
  using S = Square<size>;
  constexpr bool in_pairs = size == 2 && type == Type::uint8;
  constexpr int samples = in_pairs ? step : size == 4 && type == Type::float32 ? width : 2 * width;
  constexpr std::ptrdiff_t row_bytes = samples * sample_size<type>;
  const ColumnStores job = shared;
  if (in_pairs) round_to_byte_pairs(job.columns, job.samples);
  const std::int64_t bytes = job.samples * sample_size<type>;
  for (int g = 0; g * S::group < job.height; ++g) {
    const std::int64_t rows = std::min<std::int64_t>(S::group, job.height - g * S::group);
    const std::byte* square = job.columns;
    std::byte* to = job.rows + g * S::group * job.pitch;
    constexpr std::ptrdiff_t advance = in_pairs ? S::bytes : samples * step;
    std::int64_t left = bytes;
    for (; rows == S::group && left >= row_bytes;
         left -= row_bytes, to += row_bytes, square += advance)
      store_group<size, type>(square, g, to, job.pitch, bytes);
    for (; left > 0; left -= row_bytes, to += row_bytes, square += advance) {
      std::array<std::byte, S::group * row_bytes> spare;
      store_group<size, type>(square, g, spare.data(), row_bytes, 0);
      for (int k = 0; k < rows; ++k)
        std::copy_n(&spare[k * row_bytes], std::min<std::int64_t>(row_bytes, left),
                    to + k * job.pitch);
    }
  }
}

BandStages::Store find_column_store(Weights weights, Type type) {
  const bool is_real = weights == Weights::real;
  if (type == Type::uint8) return is_real ? store_band<4, Type::uint8> : store_band<2, Type::uint8>;
  if (type == Type::float32)
    return is_real ? store_band<4, Type::float32> : store_band<2, Type::float32>;
  if (is_real && type == Type::uint16) return store_band<4, Type::uint16>;
  return is_real && type == Type::float16 ? store_band<4, Type::float16> : nullptr;
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(find_row_sums);
HWY_EXPORT(find_column_sums);
HWY_EXPORT(find_column_store);

BandStages::SumRows BandStages::sum_rows(Weights weights, Type source) {
  return HWY_DYNAMIC_DISPATCH(find_row_sums)(weights, source);
}

BandStages::SumColumns BandStages::sum_columns(Weights weights, int slots) {
  return HWY_DYNAMIC_DISPATCH(find_column_sums)(weights, slots);
}

BandStages::Store BandStages::store(Weights weights, Type target) {
  return HWY_DYNAMIC_DISPATCH(find_column_store)(weights, target);
}

}  // namespace texloom::cpu
#endif

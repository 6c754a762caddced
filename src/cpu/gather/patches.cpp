#include "cpu/gather/patches.h"

#include <algorithm>
#include <cmath>

#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gather/patches.cpp"
#include <hwy/foreach_target.h>

#include "cpu/gather/cells-inl.h"
#include "cpu/gather/weights-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_AVX3

PatchSampler patch_sampler_of(const SpanGrid&, Type, int) { return nullptr; }

#else

constexpr int patch_width = 2 * width;

HWY_INLINE Ints pick_words(Ints left, Ints right, Ints columns) {
  return Ints{_mm512_permutex2var_epi32(left.raw, columns.raw, right.raw)};
}

/// Each half of a lane gets the texel that it names, from a row of one or two bytes a texel.
template <int size>
HWY_INLINE Ints pick_shorts(const std::byte* row, Ints columns) {
  const hn::Rebind<hwy::UnsignedFromSize<size>, hn::ScalableTag<std::uint16_t> > d;
  const auto texels = hn::LoadU(d, reinterpret_cast<const hwy::UnsignedFromSize<size>*>(row));
  if constexpr (size == 1) {
    return Ints{_mm512_permutexvar_epi16(columns.raw, hn::PromoteTo(d16, texels).raw)};
  } else {
    return Ints{_mm512_permutexvar_epi16(columns.raw, texels.raw)};
  }
}

// A filter is made for each vector of results. `read` takes what each result needs of a patch's
// row, and `write` gets that of the result's own rows. A permute heeds only the low bits of a step.

template <int pixel_bytes>
struct NearestPixels {
  static constexpr int taps = 1;
  static constexpr int size = pixel_bytes;
  /// Beyond this, moving each pixel by itself is quicker.
  static constexpr int most_rows = size == 3 ? 4 : 8;

  HWY_INLINE NearestPixels(const TapRule& /*rule*/, Floats /*x*/, Ints steps) : steps(steps) {}

  HWY_INLINE Ints read(const std::byte* row) const {
    if constexpr (size <= 2) return pick_shorts<std::min(size, 2)>(row, steps);
    static constexpr BytePicks apart = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
    const auto words = [&](const std::byte* pixels) HWY_ATTR {
      const Ints blocks = hn::BitCast(di, load_byte_pixels<std::max(size, 3)>(pixels));
      return size == 3 ? pick_bytes(blocks, apart) : blocks;
    };
    return pick_words(words(row), words(row + width * size), steps);
  }

  HWY_INLINE bool write(const std::array<Ints, 1>& rows, Floats /*y*/, std::byte* pixels) const {
    if constexpr (size == 1) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(pixels), _mm512_cvtepi32_epi8(rows[0].raw));
    } else if constexpr (size == 2) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(pixels), _mm512_cvtepi32_epi16(rows[0].raw));
    } else {
      static constexpr BytePicks joined = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
      const Words words = hn::BitCast(du, rows[0]);
      store_byte_pixels<size>(size == 3 ? pick_bytes(words, joined) : words, pixels);
    }
    return true;
  }

  Ints steps;
};

/// Rounds to even. With `fits` the values lie in the type's range.
template <Type type, bool fits>
HWY_INLINE bool write_sums(Floats sums, std::byte* samples) {
  if constexpr (type == Type::float32) {
    store_samples<type>(sums, samples);
    return hn::AllFalse(df, hn::IsNaN(sums));
  }
  const __m512i whole = _mm512_cvtps_epi32((fits ? sums : hn::Max(sums, hn::Zero(df))).raw);
  if constexpr (type == Type::uint8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(samples), _mm512_cvtusepi32_epi8(whole));
  } else {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(samples), _mm512_cvtusepi32_epi16(whole));
  }
  return true;
}

HWY_INLINE Floats fraction_of(Floats v) { return hn::Sub(v, round_down(v)); }

/// Both taps of a row stay in one lane until the rows are chosen.
template <Type type>
struct LinearIntegers {
  static constexpr int taps = 2;
  static constexpr int size = sample_size<type>;
  static constexpr int most_rows = 14;

  HWY_INLINE LinearIntegers(const TapRule& /*rule*/, Floats x, Ints steps)
      : across(fraction_of(x)) {
    static constexpr BytePicks twice = {0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13};
    columns = hn::Add(pick_bytes(steps, twice), splat(0x10000));
  }

  HWY_INLINE Ints read(const std::byte* row) const { return pick_shorts<size>(row, columns); }

  HWY_INLINE bool write(const std::array<Ints, 2>& rows, Floats y, std::byte* samples) const {
    const Floats upper = blend_pair_along_x<2>(hn::BitCast(du, rows[0]), across);
    const Floats lower = blend_pair_along_x<2>(hn::BitCast(du, rows[1]), across);
    return write_sums<type, true>(fused(hn::Sub(lower, upper), fraction_of(y), upper), samples);
  }

  Floats across;
  Ints columns;
};

/// Every row is filtered along x.
template <Type type, int filter_taps>
struct WeighedRows {
  static constexpr int taps = filter_taps;
  static constexpr int size = sample_size<type>;
  static constexpr int most_rows = 12;

  HWY_INLINE WeighedRows(const TapRule& rule, Floats x, Ints steps) : rule(rule), steps(steps) {
    split_coordinate<taps>(x, round_down(x), rule, across.data());
  }

  HWY_INLINE Ints read(const std::byte* row) const {
    const Ints left = int_bits(load_samples<type>(row));
    const Ints right = int_bits(load_samples<type>(row + width * size));
    Floats sum = hn::Mul(across[0], float_bits(pick_words(left, right, steps)));
#pragma GCC unroll 3
    for (int k = 1; k < taps; ++k)
      sum = fused(across[k], float_bits(pick_words(left, right, hn::Add(steps, splat(k)))), sum);
    return int_bits(sum);
  }

  HWY_INLINE bool write(const std::array<Ints, taps>& rows, Floats y, std::byte* samples) const {
    std::array<Floats, taps> down;
    split_coordinate<taps>(y, round_down(y), rule, down.data());
    Floats sum = hn::Mul(down[0], float_bits(rows[0]));
#pragma GCC unroll 3
    for (int k = 1; k < taps; ++k) sum = fused(down[k], float_bits(rows[k]), sum);
    return write_sums<type, false>(sum, samples);
  }

  const TapRule& rule;
  Ints steps;
  std::array<Floats, taps> across;
};

/// Where the patches of a run start along one axis. Integers give that long before the vectors have
/// their coordinates, so the loads need not wait.
class PatchStarts {
 public:
  PatchStarts(Line line, int first, int taps) {
    // More than the rounding of a coordinate.
    const double margin = line.slope == 0 ? 0 : 1.0 / 512;
    const double slope = line.slope;
    const double least = slope * (slope < 0 ? first + width - 1 : first) + line.offset - margin;
    start_ = static_cast<std::int64_t>((least + (taps == 1 ? 0.5 : taps == 2 ? 0 : -1)) * 0x1p44);
    slope_ = static_cast<std::int64_t>(slope * 0x1p44);
    longest_step =
        slope == 0 ? 0 : 1 + static_cast<int>(std::fabs(slope) * (width - 1) + 4 * margin);
  }

  /// For the vector from result `i` of the run.
  std::int64_t at(int i) const { return (start_ + slope_ * i) >> 44; }

  /// The most texels from there to a result's first tap.
  int longest_step;

 private:
  std::int64_t start_;
  std::int64_t slope_;
};

/// Where each result's first tap lies, with x in the low half of its lane and y in the high half.
template <int taps>
HWY_INLINE Shorts first_taps(Floats x, Floats y) {
  const auto place = [](Floats x, Floats y) HWY_ATTR {
    return hn::BitCast(d16, hn::Or(truncated(x), hn::ShiftLeft<16>(truncated(y))));
  };
  // Adding a half to a float could round, so halves are counted.
  if (taps == 1) return hn::AverageRound(place(hn::Add(x, x), hn::Add(y, y)), hn::Zero(d16));
  return taps == 2 ? place(x, y) : hn::Sub(place(x, y), hn::Set(d16, 1));
}

/// The greatest step that stays in each row.
constexpr auto row_ends = [] {
  std::array<std::int32_t, width> ends{};
  for (int row = 0; row < width; ++row) ends[row] = row << 16 | 0xFFFF;
  return ends;
}();

template <class Filter>
bool sample_patches(const SpanGrid& grid, const StraightRun& shared, const std::byte* source,
                    std::byte* pixels) {
  constexpr int taps = Filter::taps;
  const auto [lines, first, count, ahead] = shared;
  const auto [along_x, along_y] = lines;
  if (count < width || std::max(std::fabs(along_x.slope), std::fabs(along_y.slope)) > 2)
    return false;
  const PatchStarts columns(along_x, first, taps);
  const PatchStarts rows(along_y, first, taps);
  const int further_rows = rows.longest_step;
  const std::int64_t last_column = grid.lengths[0] - patch_width;
  const std::int64_t last_row = grid.lengths[1] - further_rows - taps;
  if (columns.longest_step + taps > patch_width || further_rows + taps > Filter::most_rows ||
      last_row < 0)
    return false;
  const TapRule rule = grid.rule;
  const std::int64_t pitch = grid.strides[1];
  // The last vector overlaps the one before.
  for (int next = 0; next < count; next += width) {
    const int i = std::min(next, count - width);
    const Floats results = hn::ConvertTo(df, hn::Add(hn::Iota(di, 0), splat(first + i)));
    const Floats x = fused(splat(along_x.slope), results, splat(along_x.offset));
    const Floats y = fused(splat(along_y.slope), results, splat(along_y.offset));
    const std::int64_t left = std::min(columns.at(i), last_column);
    const std::int64_t top = std::min(rows.at(i), last_row);
    const Ints steps = hn::Sub(hn::BitCast(di, first_taps<taps>(x, y)),
                               splat(static_cast<std::int32_t>(top << 16 | left)));
    const std::byte* row = source + top * pitch + left * Filter::size;

    const Filter filter(rule, x, steps);
    // The last rows that were read, and those of each result.
    std::array<Ints, taps> window;
#pragma GCC unroll 4
    for (int k = 0; k < taps; ++k) window[k] = filter.read(row + k * pitch);
    std::array<Ints, taps> own = window;
    row += (taps - 1) * pitch;
    for (int step = 0; step < further_rows; ++step) {
      row += pitch;
      fetch(row, ahead.bytes);

      const IntMask is_lower = hn::Gt(steps, splat(row_ends[step]));
#pragma GCC unroll 4
      for (int k = 0; k < taps; ++k) {
        window[k] = k + 1 < taps ? window[(k + 1) % taps] : filter.read(row);
        own[k] = hn::IfThenElse(is_lower, window[k], own[k]);
      }
    }
    fetch_stream(pixels + i * Filter::size);
    if (!filter.write(own, y, pixels + i * Filter::size)) return false;
  }
  return true;
}

PatchSampler patch_sampler_of(const SpanGrid& grid, Type type, int channels) {
  const int size = channels * size_of(type);
  if (grid.strides[0] != size || grid.lengths[0] < patch_width || size > 4) return nullptr;
  static constexpr std::array by_size = {
      sample_patches<NearestPixels<1> >, sample_patches<NearestPixels<2> >,
      sample_patches<NearestPixels<3> >, sample_patches<NearestPixels<4> >};
  if (grid.rule.taps == 1) return by_size[size - 1];
  if (channels > 1 || (type != Type::uint8 && type != Type::uint16 && type != Type::float32))
    return nullptr;
  static constexpr std::array by_taps_and_size = {sample_patches<LinearIntegers<Type::uint8> >,
                                                  sample_patches<LinearIntegers<Type::uint16> >,
                                                  sample_patches<WeighedRows<Type::float32, 2> >,
                                                  sample_patches<WeighedRows<Type::uint8, 4> >,
                                                  sample_patches<WeighedRows<Type::uint16, 4> >,
                                                  sample_patches<WeighedRows<Type::float32, 4> >};
  return by_taps_and_size[grid.rule.taps / 4 * 3 + size / 2];
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(patch_sampler_of);

PatchSampler find_patch_sampler(const SpanGrid& grid, Type type, int channels) {
  return HWY_DYNAMIC_DISPATCH(patch_sampler_of)(grid, type, channels);
}

}  // namespace texloom::cpu
#endif

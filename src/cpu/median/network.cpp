// Small windows: a vector of neighbouring windows slides down the tile through a network.

#include <algorithm>
#include <type_traits>

#include "cpu/median/tile.h"
#include "cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/median/network.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Watches float32 samples for a NaN or a -0, which float comparisons would misplace.
struct FloatWatch {
  using Tag = hn::ScalableTag<std::int32_t>;
  static constexpr std::int32_t negative_zero = hwy::LimitsMin<std::int32_t>();

  HWY_INLINE FloatWatch() : least(hn::Zero(Tag())), magnitude(least) {}

  HWY_INLINE void see(hn::Vec<Tag> bits) {
    least = hn::Min(least, bits);
    magnitude = hn::Max(magnitude, hn::AndNot(hn::Set(Tag(), negative_zero), bits));
  }
  /// Sees whole vectors that cover `count` samples from each end of a row of `length`.
  HWY_INLINE void see_ends(const std::int32_t* row, std::int64_t length, std::int64_t count) {
    constexpr std::int64_t lanes = hn::MaxLanes(Tag());
    for (std::int64_t i = 0; i < count; i += lanes) {
      see(hn::LoadU(Tag(), row + i));
      see(hn::LoadU(Tag(), row + length - lanes - i));
    }
  }
  HWY_INLINE bool is_clean() const {
    const auto infinity = hn::Set(Tag(), 0x7F800000);
    return hn::AllFalse(
        Tag(), hn::Or(hn::Gt(magnitude, infinity), hn::Eq(least, hn::Set(Tag(), negative_zero))));
  }

  hn::Vec<Tag> least;
  hn::Vec<Tag> magnitude;
};

/// The rows that one vector of windows reads and writes.
template <class Key, int Width>
struct Strip {
  using Tag = hn::ScalableTag<Key>;
  using Vector = hn::Vec<Tag>;
  /// A bare register: with thousands of Highway's structs in one function, GCC takes minutes.
  using Keys = decltype(Vector::raw);
  /// Hardware does not foresee the next strips of so many rows.
  static constexpr int prefetch_bytes = 256;

  KeyBlock keys;
  KeyBlock results;
  std::int64_t pixel_bytes;
  FloatWatch& watch;

  static HWY_INLINE Keys lesser(Keys a, Keys b) { return hn::Min(Vector{a}, Vector{b}).raw; }
  static HWY_INLINE Keys greater(Keys a, Keys b) { return hn::Max(Vector{a}, Vector{b}).raw; }
  static HWY_INLINE Keys remaining(Keys a, Keys b, [[maybe_unused]] Keys least, int /*pair*/) {
#if HWY_TARGET == HWY_AVX3
    // Intel cores have one port for 512-bit minima and maxima, and two for logic.
    if constexpr (!hwy::IsFloat<Key>()) return hn::Xor3(Vector{a}, Vector{b}, Vector{least}).raw;
#endif
    return greater(a, b);
  }

  HWY_INLINE Keys sample(int slab, int index) const {
    const std::byte* first = keys.row(0, slab, index / Width) + index % Width * pixel_bytes;
    if (index % Width == 0) hwy::Prefetch(first + prefetch_bytes);
    Vector bits = hn::LoadU(Tag(), reinterpret_cast<const Key*>(first));
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    // Otherwise the compiler repeats this unaligned load for each use.
    asm("" : "+v"(bits.raw));
#endif
    if constexpr (hwy::IsFloat<Key>()) {
      if (index % Width == Width / 2) watch.see(hn::BitCast(FloatWatch::Tag(), bits));
    }
    return bits.raw;
  }
  HWY_INLINE void store(int index, Keys medians) const {
    hwy::Prefetch(results.row(0, index, 0) + prefetch_bytes);
    hn::StoreU(Vector{medians}, Tag(), results.row<Key>(0, index, 0));
  }
  HWY_INLINE void advance(int rows) {
    keys.data += rows * keys.y;
    results.data += rows * results.y;
  }
};

template <int Width, int Height, int Depth>
struct Compiled;

#define SAMPLE(slab, index) strip.sample(slab, index)
#define RESULT(index, medians) strip.store(index, medians)
#define ADVANCE(slabs) strip.advance(slabs)
#define lesser Strip::lesser
#define greater Strip::greater
#define remaining Strip::remaining
#include "median_networks.inc"
#undef lesser
#undef greater
#undef remaining
#undef SAMPLE
#undef RESULT
#undef ADVANCE

/// The last vector of a row and the last run of a column overlap those before them.
template <class Key, int Width, int Height, int Depth>
bool select_slice(KeyBlock keys, KeyBlock results, const MedianTile& tile) {
  using Network = Compiled<Width, Height, Depth>;
  static_assert(Network::run <= longest_run);
  // A taller band starts the network less often, and a shorter one streams through fewer rows.
  constexpr std::int64_t band = Height <= 3 ? 16 : Height <= 5 ? 32 : 64;
  const auto vector = static_cast<std::int64_t>(hn::Lanes(hn::ScalableTag<Key>()) * sizeof(Key));
  const std::int64_t last_x = std::max<std::int64_t>(0, tile.row_keys() * sizeof(Key) - vector);
  const std::int64_t height = std::max<std::int64_t>(tile.size[1], Network::run);

  FloatWatch watch;
  Strip<Key, Width> strip{keys, results, tile.step * std::int64_t{sizeof(Key)}, watch};
  for (std::int64_t y = 0; y < height;) {
    y = std::min(y, height - Network::run);
    const int rows = static_cast<int>(std::min(band, height - y)) / Network::run * Network::run;
    for (std::int64_t x = 0; x < last_x + vector; x += vector) {
      strip.keys.data = keys.row(0, y, 0) + std::min(x, last_x);
      strip.results.data = results.row(0, y, 0) + std::min(x, last_x);
      Network::select(strip, rows);
    }
    y += rows;
  }
  // Strips watch the middle column of their windows, which leaves out the ends of the rows.
  for (std::int64_t y = 0; hwy::IsFloat<Key>() && y < tile.size[1] + Height - 1; ++y) {
    for (int z = 0; z < Depth; ++z) {
      watch.see_ends(keys.row<std::int32_t>(0, y, z), tile.row_keys() + (Width - 1) * tile.step,
                     Width / 2 * tile.step);
    }
  }
  return watch.is_clean();
}

/// Large networks take long to compile, and gain little without vectors.
template <class Key>
constexpr bool is_compiled(const plan::Int3& window) {
  return (HWY_TARGET != HWY_SCALAR && !std::is_same_v<Key, float> &&
          median::repays_network(window, sizeof(Key))) ||
         takes_floats(window);
}

using SliceFunction = bool (*)(KeyBlock, KeyBlock, const MedianTile&);

template <class Key, std::size_t Index = 0>
SliceFunction slice_function(const plan::Int3& wanted) {
  if constexpr (Index < median::cpu_networks.size()) {
    constexpr plan::Int3 window = median::cpu_networks[Index];
    if constexpr (is_compiled<Key>(window)) {
      if (window == wanted) return &select_slice<Key, window[0], window[1], window[2]>;
    }
    return slice_function<Key, Index + 1>(wanted);
  }
  return nullptr;
}

bool network_tile(const MedianTile& tile, bool holds_floats) {
  const SliceFunction select = holds_floats ? slice_function<float>(tile.window)
                                            : with_key_type(tile.rules.size, [&]<class Key>(Key) {
                                                return slice_function<Key>(tile.window);
                                              });
  if (select == nullptr) {
    select_by_bisection(tile);
    return true;
  }
  bool is_clean = true;
  tile.for_each_row({1, 1, tile.size[2]}, [&](int plane, std::int64_t, std::int64_t z) {
    is_clean &= select({tile.keys.row(plane, 0, z), tile.keys.y, tile.keys.z},
                       {tile.results.row(plane, 0, z), tile.results.y}, tile);
  });
  return is_clean;
}

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(network_tile);
bool select_by_network(const MedianTile& tile, bool holds_floats) {
  return HWY_DYNAMIC_DISPATCH(network_tile)(tile, holds_floats);
}

}  // namespace texloom::cpu
#endif

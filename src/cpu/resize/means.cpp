// The fast path that halves or quarters an image, as in a pyramid: each result is the mean of a
// square of texels.

#include <algorithm>
#include <span>

#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"
#include "cpu/simd/targets.h"

#ifndef TEXLOOM_CPU_MEANS_TYPES
#define TEXLOOM_CPU_MEANS_TYPES
namespace texloom::cpu {
/// Writes `count` samples, at least `4 * max_vector`, from the row `upper` and those after it.
using AverageFunction = void (*)(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                                 std::int64_t count);
}  // namespace texloom::cpu
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/means.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/shorts-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

AverageFunction average_of(Type /*type*/, int /*channels*/, int /*side*/) { return nullptr; }

#else

/// The sums of pairs of samples in `side` rows. Those of a square and a channel are neighbours.
template <int channels, int side>
HWY_INLINE SignedShorts add_neighbours(const std::byte* pixels, std::int64_t pitch) {
  static constexpr auto joined = [] {
    BytePicks picks{};
    for (int i = 0; i < 16; ++i)
      picks[i] = (i / side / channels * side + i % side) * channels + i / side % channels;
    return picks;
  }();
  const Bytes weight = hn::Set(d8, (1 << byte_fraction_bits) / (side * side));
  SignedShorts sum = hn::Zero(di16);
#pragma GCC unroll 4
  for (int row = 0; row < side; ++row) {
    Bytes bytes = hn::LoadU(d8, reinterpret_cast<const std::uint8_t*>(pixels + row * pitch));
    if constexpr (channels > 1) bytes = pick_bytes(bytes, joined);
    sum = hn::Add(sum, multiply_byte_pairs(bytes, weight));
  }
  return sum;
}

/// The last step overlaps the one before.
template <int channels, int side>
void average_bytes(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                   std::int64_t count) {
  constexpr int step = 4 * width;
  const auto sums = [&](const std::byte* pixels) HWY_ATTR {
    const SignedShorts low = add_neighbours<channels, side>(pixels, pitch);
    if constexpr (side == 2) return low;
    const Ints ones = hn::BitCast(di, hn::Set(di16, 1));
    const SignedShorts high = add_neighbours<channels, side>(pixels + step, pitch);
    return hn::ReorderDemote2To(di16, multiply_pairs(hn::BitCast(di, low), ones),
                                multiply_pairs(hn::BitCast(di, high), ones));
  };
  for (std::int64_t next = 0; next < count; next += step) {
    const std::int64_t i = std::min(next, count - step);
    const std::byte* pixels = upper + side * i;
#pragma GCC unroll 4
    for (int row = side; row < 2 * side; ++row) {
      for (int at = 0; at < side * step; at += cache_line) fetch(pixels, row * pitch + at);
    }
    const auto means = hn::BitCast(du, pack_blocks(round_fraction(sums(pixels)),
                                                   round_fraction(sums(pixels + side / 2 * step))));
    store_first(hn::BitCast(d8, side == 2 ? sort_half_blocks(means) : sort_blocks(means)),
                samples + i, step);
  }
}

/// A block holds the 12 bytes of four pixels. The second of two reads early, to stay in the row.
void halve_triples(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                   std::int64_t count) {
  constexpr int step = 3 * width;
  static constexpr std::array<std::int32_t, 4> blocks = {0, 24, 48, 72};
  static constexpr BytePicks first = {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11};
  static constexpr BytePicks second = {4, 7, 5, 8, 6, 9, 10, 13, 11, 14, 12, 15};
  static constexpr BytePicks joined = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13};
  const auto means = [&](const std::byte* pixels, const BytePicks& picks) HWY_ATTR {
    const auto sums = [&](const std::byte* row) HWY_ATTR {
      return multiply_byte_pairs(pick_bytes(load_blocks<1>(d8, row, blocks.data()), picks),
                                 hn::Set(d8, 1 << (byte_fraction_bits - 2)));
    };
    return round_fraction(hn::Add(sums(pixels), sums(pixels + pitch)));
  };
  for (std::int64_t next = 0; next < count; next += step) {
    const std::int64_t i = std::min(next, count - step);
    const std::byte* pixels = upper + 2 * i;
    for (int at = 0; at < 2 * step; at += cache_line) {
      fetch(pixels, 2 * pitch + at);
      fetch(pixels, 3 * pitch + at);
    }
    const Bytes both = pack_blocks(means(pixels, first), means(pixels + 8, second));
    store_byte_pixels<3>(hn::BitCast(du, pick_bytes(both, joined)), samples + i);
  }
}

template <int side>
AverageFunction byte_average_of(int channels) {
  return channels == 1   ? average_bytes<1, side>
         : channels == 2 ? average_bytes<2, side>
         : channels == 4 ? average_bytes<4, side>
                         : nullptr;
}

/// For one channel. Weighing each texel first keeps the sum finite.
template <Type type>
void average_floats(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                    std::int64_t count) {
  constexpr int size = sample_size<type>;
  const auto columns = [&](const std::byte* from) HWY_ATTR {
    const Floats quarter = splat(0.25F);
    return fused(load_samples<type>(from), quarter,
                 hn::Mul(load_samples<type>(from + pitch), quarter));
  };
  for (std::int64_t next = 0; next < count; next += 4 * width) {
    const std::int64_t i = std::min(next, count - 4 * width);
    std::array<Floats, 4> means;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const std::byte* from = upper + 2 * (i + k * width) * size;
      for (int at = 0; at < 2 * width * size; at += cache_line) {
        fetch(from, 2 * pitch + at);
        fetch(from, 3 * pitch + at);
      }
      const Floats low = columns(from);
      const Floats high = columns(from + width * size);
      means[k] = hn::Add(hn::ConcatEven(df, high, low), hn::ConcatOdd(df, high, low));
    }
    store_four<type>(means, samples + i * size);
  }
}

AverageFunction average_of(Type type, int channels, int side) {
  if (type == Type::uint8 && channels == 3) return side == 2 ? halve_triples : nullptr;
  if (type == Type::uint8) return (side == 2 ? byte_average_of<2> : byte_average_of<4>)(channels);
  if (channels != 1 || side != 2) return nullptr;
  if (type == Type::uint16) return average_floats<Type::uint16>;
  return type == Type::float32 ? average_floats<Type::float32> : nullptr;
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(average_of);

namespace {

/// Whether each result is the mean of its own `side` texels.
bool averages(const plan::AxisTaps& axis, int side) {
  for (std::int64_t d = 0; d < std::ssize(axis.first); ++d) {
    const auto weights = std::span(axis.weights).subspan(d * axis.taps, axis.count[d]);
    if (axis.first[d] != side * d || std::ranges::count(weights, 1.0 / side) != side ||
        axis.count[d] != side) {
      return false;
    }
  }
  return true;
}

/// The side of the squares.
int side_of(const plan::Pass& pass) {
  return std::get<plan::Separable>(pass.taps).axes[0][0].count[0];
}

class MeansWorker {
 public:
  MeansWorker(const plan::Pass& pass, AverageFunction average, int channels,
              const plan::Binding& binding, Arena& /*arena*/)
      : pass_(pass), binding_(binding), average_(average), channels_(channels) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    source_ = source_pixels(pass_, binding_, image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
  }

  void run(const Tile& tile) const {
    const int side = side_of(pass_);
    const plan::Int3& origin = tile.placement.origin;
    for (int channel = 0; channel < pass_.source.channels; channel += channels_) {
      for (std::int64_t y = tile.start[1]; y < tile.start[1] + tile.height; ++y) {
        average_(
            source_.at({-side * origin[0], side * (y - origin[1]), 0}) + channel * source_.channel,
            source_.strides[1], target_.at({0, y, 0}) + channel * target_.channel,
            tile.width * channels_);
      }
    }
  }

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  AverageFunction average_;
  /// Those in one plane.
  int channels_;
  Pixels source_;
  Pixels target_;
};

class Means final : public Runner {
 public:
  Means(const plan::Pass& pass, AverageFunction average, int channels)
      : pass_(pass), average_(average), channels_(channels) {}

  bool run(const plan::Binding& binding) const override {
    if (!has_channels_in_plane(pass_, binding, channels_)) return false;
    run_tiles<MeansWorker>(Tiling(pass_, binding, {.pixels = 16384, .whole_rows = true}),
                           0.08 * pass_.source.channels, pass_, average_, channels_, binding);
    return true;
  }

 private:
  const plan::Pass& pass_;
  AverageFunction average_;
  int channels_;
};

}  // namespace

std::unique_ptr<Runner> resize_means(const plan::Pass& pass) {
  const auto& taps = std::get<plan::Separable>(pass.taps);
  if (taps.rounds_each_axis || pass.decode || !pass.ops_are_identity() ||
      pass.source.type != pass.target.type || !pass.padding.empty() ||
      pass.source.texture.layout.spatial_rank() != 2 || pass.geometry.size() != 1) {
    return nullptr;
  }
  const int side = side_of(pass);
  if ((side != 2 && side != 4) || !averages(taps.axes[0][0], side) ||
      !averages(taps.axes[0][1], side)) {
    return nullptr;
  }
  const int channels = shared_channels_in_plane(pass);
  const AverageFunction average =
      HWY_DYNAMIC_DISPATCH(average_of)(pass.source.type, channels, side);
  if (average == nullptr || pass.geometry[0].target[0] * channels < std::int64_t{4} * max_vector) {
    return nullptr;
  }
  return std::make_unique<Means>(pass, average, channels);
}

}  // namespace texloom::cpu
#endif

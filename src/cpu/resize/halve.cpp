// The fast path that halves an image, as in a pyramid: each result is the mean of four
// texels.

#include <algorithm>

#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"
#include "cpu/simd/targets.h"

#ifndef TEXLOOM_CPU_HALVE_TYPES
#define TEXLOOM_CPU_HALVE_TYPES
namespace texloom::cpu {
/// Writes `count` samples, at least `4 * max_vector`, from the row `upper` and the one after it.
using HalveFunction = void (*)(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                               std::int64_t count);
}  // namespace texloom::cpu
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/halve.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

HalveFunction halve_of(Type /*type*/, int /*channels*/) { return nullptr; }

#else

/// The sum of each sample and the same channel of the next pixel, for the even pixels of a vector.
template <int channels>
HWY_INLINE Shorts add_neighbours(const std::byte* pixels) {
  static constexpr auto paired = [] {
    BytePicks picks{};
    for (int i = 0; i < 16; ++i)
      picks[i] = (i / 2 / channels * 2 + i % 2) * channels + i / 2 % channels;
    return picks;
  }();
  Bytes bytes = hn::LoadU(d8, reinterpret_cast<const std::uint8_t*>(pixels));
  if constexpr (channels > 1) bytes = pick_bytes(bytes, paired);
#if HWY_TARGET == HWY_AVX3
  return Shorts{_mm512_maddubs_epi16(bytes.raw, hn::Set(d8, 1).raw)};
#elif HWY_TARGET == HWY_AVX2
  return Shorts{_mm256_maddubs_epi16(bytes.raw, hn::Set(d8, 1).raw)};
#else
  const Shorts pairs = hn::BitCast(d16, bytes);
  return hn::Add(hn::And(pairs, hn::Set(d16, 0xFF)), hn::ShiftRight<8>(pairs));
#endif
}

/// Rounds half to even. The last step overlaps the one before.
template <int channels>
void halve_bytes(const std::byte* upper, std::int64_t pitch, std::byte* samples,
                 std::int64_t count) {
  constexpr int step = 4 * width;
  const auto means = [&](const std::byte* pixels) HWY_ATTR {
    fetch(pixels, 2 * pitch);
    fetch(pixels, 3 * pitch);
    const Shorts sum =
        hn::Add(add_neighbours<channels>(pixels), add_neighbours<channels>(pixels + pitch));
    const Shorts odd = hn::And(hn::ShiftRight<2>(sum), hn::Set(d16, 1));
    return hn::BitCast(d8, hn::ShiftRight<2>(hn::Add(hn::Add(sum, hn::Set(d16, 1)), odd)));
  };
  for (std::int64_t next = 0; next < count; next += step) {
    const std::int64_t i = std::min(next, count - step);
    const Bytes low = means(upper + 2 * i);
    store_first(hn::ConcatEven(d8, means(upper + 2 * i + step), low), samples + i, step);
  }
}

/// For one channel. Weighing each texel first keeps the sum finite.
template <Type type>
void halve_floats(const std::byte* upper, std::int64_t pitch, std::byte* samples,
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

HalveFunction halve_of(Type type, int channels) {
  if (type == Type::uint8) {
    return channels == 1   ? halve_bytes<1>
           : channels == 2 ? halve_bytes<2>
           : channels == 4 ? halve_bytes<4>
                           : nullptr;
  }
  if (channels != 1) return nullptr;
  if (type == Type::uint16) return halve_floats<Type::uint16>;
  return type == Type::float32 ? halve_floats<Type::float32> : nullptr;
}

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(halve_of);

namespace {

bool halves(const plan::AxisTaps& axis) {
  for (std::int64_t d = 0; d < std::ssize(axis.first); ++d) {
    if (axis.first[d] != 2 * d || axis.count[d] != 2 || axis.weights[d * axis.taps] != 0.5)
      return false;
  }
  return true;
}

class HalvingWorker {
 public:
  HalvingWorker(const plan::Pass& pass, HalveFunction halve, int channels,
                const plan::Binding& binding, Arena& /*arena*/)
      : pass_(pass), binding_(binding), halve_(halve), channels_(channels) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    source_ = source_pixels(pass_, binding_, image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
  }

  void run(const Tile& tile) const {
    const plan::Int3& origin = tile.placement.origin;
    for (int channel = 0; channel < pass_.source.channels; channel += channels_) {
      for (std::int64_t y = tile.start[1]; y < tile.start[1] + tile.height; ++y) {
        halve_(source_.at({-2 * origin[0], 2 * (y - origin[1]), 0}) + channel * source_.channel,
               source_.strides[1], target_.at({0, y, 0}) + channel * target_.channel,
               tile.width * channels_);
      }
    }
  }

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  HalveFunction halve_;
  /// Those in one plane.
  int channels_;
  Pixels source_;
  Pixels target_;
};

class Halving final : public Runner {
 public:
  Halving(const plan::Pass& pass, HalveFunction halve, int channels)
      : pass_(pass), halve_(halve), channels_(channels) {}

  bool run(const plan::Binding& binding) const override {
    if (!has_channels_in_plane(pass_, binding, channels_)) return false;
    run_tiles<HalvingWorker>(Tiling(pass_, binding, {.pixels = 16384, .whole_rows = true}),
                             0.08 * pass_.source.channels, pass_, halve_, channels_, binding);
    return true;
  }

 private:
  const plan::Pass& pass_;
  HalveFunction halve_;
  int channels_;
};

}  // namespace

std::unique_ptr<Runner> resize_halve(const plan::Pass& pass) {
  const auto& taps = std::get<plan::Separable>(pass.taps);
  if (taps.rounds_each_axis || pass.decode || !pass.ops_are_identity() ||
      pass.source.type != pass.target.type || !pass.padding.empty() ||
      pass.source.texture.layout.spatial_rank() != 2 || pass.geometry.size() != 1 ||
      !halves(taps.axes[0][0]) || !halves(taps.axes[0][1])) {
    return nullptr;
  }
  const int channels = shared_channels_in_plane(pass);
  const HalveFunction halve = HWY_DYNAMIC_DISPATCH(halve_of)(pass.source.type, channels);
  if (halve == nullptr || pass.geometry[0].target[0] * channels < std::int64_t{4} * max_vector) {
    return nullptr;
  }
  return std::make_unique<Halving>(pass, halve, channels);
}

}  // namespace texloom::cpu
#endif

#pragma once

// From rows of coordinates to rows of filtered texels.

#include <array>
#include <cstdint>
#include <optional>

#include "cpu/filter/tap_sums.h"
#include "cpu/gather/planar_taps.h"
#include "cpu/gather/taps.h"
#include "cpu/pixels/texel_reader.h"

namespace texloom::cpu {

/// The grid of one image, for spans that read `overhang` bytes past their first pixel. Declines a
/// source that is smaller than its taps or too large for 32-bit offsets.
std::optional<SpanGrid> find_grid(const plan::Pass& pass, const plan::Binding& binding,
                                  std::int64_t image, const TapRule& rule, int overhang);

/// Takes any gather, one tap at a time.
class TapSampler {
 public:
  TapSampler(const PassCode& code, const plan::Binding& binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane);
  /// The results last until the next call.
  Channels sample(const Channels& coordinates, int count);

  const TapRule& rule() const { return rule_; }
  float fill(int channel) const { return blend_.fill[channel]; }

 private:
  const plan::Pass& pass_;
  const plan::Gather& gather_;
  const plan::Binding& binding_;
  TexelReader texels_;
  int rank_;
  TapRule rule_;
  Blend blend_;
  std::array<AxisRows, 3> axes_{};
  AxisRows layers_{};
  std::int32_t* unfilled_;
  plan::Int3 size_{};
};

/// The results whose taps are all inside the source, from spans.
class TapSumSampler {
 public:
  /// Whether a pass allows it. The strides of a run may still rule it out.
  static bool takes(const plan::Pass& pass);

  TapSumSampler(const plan::Pass& pass, const plan::Binding& binding, Arena& arena);

  /// Returns whether it can sample this image.
  bool select(const TapRule& rule, std::int64_t image, std::int64_t channel_plane);
  Bounds bounds() const { return grid_.bounds(); }
  /// Takes coordinates from `split_edges`. The results last until the next call. Those added to
  /// `misses` are unspecified.
  const MutableChannels& sample(const Channels& coordinates, RunSet& misses, int count,
                                const std::optional<SpanLookahead>& lookahead);

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  SpanGrid grid_;
  bool layered_;
  bool may_have_cells_;
  /// Whether `sample_cells` takes the selected image.
  bool has_cells_ = false;
  std::optional<TapSum> sum_;
  /// If set, it serves each plane instead.
  PlanarSum planar_sum_ = nullptr;
  std::int64_t plane_stride_ = 0;
  const std::byte* base_ = nullptr;
  std::array<std::int64_t, std::size_t{max_axis_taps} * max_axis_taps> steps_{};
  int spans_ = 1;
  std::int32_t* offsets_;
  float* weights_;
  float* spare_;
  MutableChannels results_;
};

/// The same for the linear filter on plain YUV.
class YuvSampler {
 public:
  static bool takes(const plan::Pass& pass);

  YuvSampler(const PassCode& code, const plan::Binding& binding, Arena& arena);

  bool select(std::int64_t image);
  Bounds bounds() const;
  const MutableChannels& sample(const Channels& coordinates, RunSet& misses, int count);

 private:
  const PassCode& code_;
  const plan::Binding& binding_;
  YuvGrid grid_{};
  MutableChannels results_;
};

/// Takes any gather, by `PassCode::shortcut` where the taps lie inside the source.
class Sampler {
 public:
  Sampler(const PassCode& code, const plan::Binding& binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane);
  /// The results last until the next call. `is_straight` is `Bounds::has_straight_runs`.
  Channels sample(const Channels& coordinates, int count,
                  const std::optional<SpanLookahead>& lookahead = {}, bool is_straight = false);
  const TapRule& rule() const { return taps_.rule(); }
  /// Whole rows of `fill`.
  Channels fills() const { return read_only(fills_); }

 private:
  int channels_;
  TapSampler taps_;
  std::optional<TapSumSampler> spans_;
  std::optional<YuvSampler> yuv_;
  /// Whether `spans_` or `yuv_` takes the selected image.
  bool is_quick_ = false;
  Bounds bounds_;
  MutableChannels folded_;
  MutableChannels fills_;
  MutableChannels missed_coordinates_;
};

}  // namespace texloom::cpu

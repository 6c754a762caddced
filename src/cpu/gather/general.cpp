// The general kernel for a pass that samples at coordinates.

#include <cmath>

#include "cpu/gather/coordinates.h"
#include "cpu/gather/sampler.h"
#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"

namespace texloom::cpu {
namespace {

class GatherWorker {
 public:
  GatherWorker(const PassCode& code, const CoordinateMap& map, const plan::Binding& binding,
               Arena& arena)
      : pass_(code.pass),
        binding_(binding),
        coordinates_(map, &binding, arena),
        sampler_(code, binding, arena),
        writer_(code, binding, arena) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    coordinates_.select(image, channel_plane);
    sampler_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    strides_ =
        Pixels(plan::surface_of(source_view(pass_, binding_, image), pass_.source), 0, 0).strides;
  }

  void run(const Tile& tile) {
    for_each_run(tile, writer_, [&](const plan::Int3& target, const plan::Int3& result, int count) {
      const Channels coordinates = coordinates_.read(result, count);
      writer_.write(sampler_.sample(coordinates, count,
                                    coordinates_.slopes().span_lookahead(strides_, result[1]),
                                    coordinates_.has_straight_runs()),
                    target, count);
    });
  }

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  CoordinateReader coordinates_;
  Sampler sampler_;
  RowWriter writer_;
  plan::Int3 strides_{};
};

/// Whole vectors, of a length that the compiler knows.
void add_row(const float* __restrict values, float* __restrict sums, int count) {
  for (int i = 0; i < count; i += max_vector) {
    for (int k = 0; k < max_vector; ++k) sums[i + k] += values[i + k];
  }
}

/// Each result is the mean of samples that are spread evenly over it.
class SupersamplingWorker {
 public:
  SupersamplingWorker(const PassCode& code, const CoordinateMap& map, const Bytecode& counts,
                      const plan::Binding& binding, Arena& arena)
      : pass_(code.pass),
        binding_(binding),
        counter_(counts, arena),
        coordinates_(map, &binding, arena),
        sampler_(code, binding, arena),
        writer_(code, binding, arena),
        row_(take_channels(arena, pass_.tap_channels())),
        mean_(take_channels(arena, pass_.tap_channels())) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    coordinates_.select(image, channel_plane);
    sampler_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    counter_.select(pass_, &binding_, image, channel_plane);
    const Channels counts = counter_.run({}, {}, 1);
    across_ = static_cast<int>(counts[0][0]);
    down_ = static_cast<int>(counts[1][0]);
  }

  void run(const Tile& tile) {
    for_each_run(tile, writer_, [&](const plan::Int3& target, const plan::Int3& result, int count) {
      for (int j = 0; j < down_; ++j) {
        for (int i = 0; i < across_; ++i) {
          const Channels coordinates =
              coordinates_.read_sample(result, count, offset_of(i, across_), offset_of(j, down_));
          add(sampler_.sample(coordinates, count), row_, i == 0, count);
        }
        add(read_only(row_), mean_, j == 0, count);
      }
      const auto samples = static_cast<float>(across_ * down_);
      for (int channel = 0; channel < pass_.tap_channels(); ++channel) {
        for (int i = 0; i < count; ++i) mean_[channel][i] /= samples;
      }
      writer_.write(read_only(mean_), target, count);
    });
  }

 private:
  static float offset_of(int sample, int samples) {
    return (static_cast<float>(sample) + 0.5F) / static_cast<float>(samples) - 0.5F;
  }

  void add(const Channels& values, const MutableChannels& sums, bool is_first, int count) const {
    for (int channel = 0; channel < pass_.tap_channels(); ++channel) {
      if (is_first) fill_row(0, sums[channel], count);
      add_row(values[channel], sums[channel], count);
    }
  }

  const plan::Pass& pass_;
  const plan::Binding& binding_;
  Interpreter counter_;
  CoordinateReader coordinates_;
  Sampler sampler_;
  RowWriter writer_;
  MutableChannels row_;
  MutableChannels mean_;
  int across_ = 1;
  int down_ = 1;
};

class GatherRunner final : public Runner {
 public:
  GatherRunner(const plan::Pass& pass, Shortcut shortcut) : code_(pass, shortcut), map_(pass) {
    if (const auto& samples = std::get<plan::Gather>(pass.taps).samples)
      counts_.emplace(*samples, true);
  }

  bool run(const plan::Binding& binding) const override {
    const plan::Pass& pass = code_.pass;
    const double taps = std::pow(plan::taps_of(std::get<plan::Gather>(pass.taps).filter),
                                 pass.source.texture.layout.spatial_rank());
    const double nanoseconds =
        map_.nanoseconds() + code_.store_nanoseconds() + taps * (0.2 + code_.load_nanoseconds());
    const Tiling tiling(pass, binding, map_.tile_shape(code_, binding));
    if (counts_) {
      run_tiles<SupersamplingWorker>(tiling, 4 * nanoseconds, code_, map_, *counts_, binding);
    } else {
      run_tiles<GatherWorker>(tiling, nanoseconds, code_, map_, binding);
    }
    return true;
  }

  void tabulate() override { map_.tabulate(); }
  std::string remarks() const override { return map_.remarks(); }
  std::int64_t held_bytes() const override { return map_.table_bytes(); }

 private:
  PassCode code_;
  CoordinateMap map_;
  std::optional<Bytecode> counts_;
};

}  // namespace

std::unique_ptr<Runner> gather_general(const plan::Pass& pass, Shortcut shortcut) {
  if (shortcut == Shortcut::yuv && !YuvSampler::takes(pass)) return nullptr;
  if (shortcut == Shortcut::tap_sums && !TapSumSampler::takes(pass)) return nullptr;
  return std::make_unique<GatherRunner>(pass, shortcut);
}

}  // namespace texloom::cpu

#pragma once

// Finishes the edge results that a fast gather sets aside.

#include <cstdint>

#include "cpu/gather/sampler.h"

namespace texloom::cpu {

/// Samples the scattered results that a fast path leaves out, for a pass whose ops do nothing. It
/// collects them, since the general sampler is slow on short runs.
class EdgeQueue {
 public:
  EdgeQueue(const PassCode& code, const plan::Binding& binding, Arena& arena);

  void select(std::int64_t image, std::int64_t channel_plane) {
    sampler_.select(image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
  }

  /// Result `i` of `coordinates` goes to `pixel` by the next `flush`.
  void add(const Channels& coordinates, std::int64_t i, std::byte* pixel) {
    for (int channel = 0; channel < coordinate_channels_; ++channel)
      coordinates_[channel][count_] = coordinates[channel][i];
    pixels_[count_] = pixel;
    if (++count_ == max_run) flush();
  }
  void flush();

  const Pixels& target() const { return target_; }
  Sampler& sampler() { return sampler_; }

 private:
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  Sampler sampler_;
  Pixels target_;
  int coordinate_channels_;
  MutableChannels coordinates_;
  std::byte** pixels_;
  int count_ = 0;
};

}  // namespace texloom::cpu

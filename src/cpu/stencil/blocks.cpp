// The minimum, maximum or mode of each block, on keys of any size.

#include <algorithm>
#include <cstring>

#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"
#include "median/keys.h"

namespace texloom::cpu {
namespace {

using BlockKey = std::uint64_t;

/// The most frequent of some keys, which it sorts, and of those the least.
BlockKey mode_of(std::span<BlockKey> keys) {
  if (2 * std::ranges::count(keys, keys[0]) > std::ssize(keys)) return keys[0];
  std::ranges::sort(keys);
  std::span<BlockKey> longest;
  for (auto first = keys.begin(); first != keys.end();) {
    const auto end = std::find_if(first, keys.end(), [&](BlockKey key) { return key != *first; });
    if (end - first > std::ssize(longest)) longest = {first, end};
    first = end;
  }
  return longest[0];
}

class BlockWorker {
 public:
  BlockWorker(const PassCode& code, const median::KeyRules& rules, const plan::Binding& binding,
              Arena& arena)
      : pass_(code.pass),
        stencil_(std::get<plan::Stencil>(pass_.taps)),
        reduce_(std::get<plan::BlockReducer>(stencil_.reducer).reduce),
        rules_(rules),
        carrier_(median::carrier_type(pass_)),
        channels_(rules.size == 8 ? 1 : pass_.tap_channels()),
        volume_(plan::volume(stencil_.window)),
        most_blocks_(std::clamp<std::int64_t>(4096 / volume_, 1, max_run)),
        reader_(code, binding, arena),
        writer_(code, binding, arena),
        keys_(arena.take<BlockKey>(channels_ * most_blocks_ * volume_)),
        results_(take_channels(arena, pass_.tap_channels())) {}

  void select(std::int64_t image, std::int64_t channel_plane) {
    reader_.select(image, channel_plane);
    writer_.select(image, channel_plane);
    size_ = pass_.geometry_of(image).source.size;
  }

  void run(const Tile& tile) {
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   for (std::int64_t done = 0; done < count; done += most_blocks_) {
                     const auto blocks = static_cast<int>(std::min(count - done, most_blocks_));
                     read_blocks(along_x(result, done), blocks);
                     for (int channel = 0; channel < channels_; ++channel)
                       reduce_blocks(channel, blocks);
                     writer_.write(read_only(results_), along_x(target, done), blocks);
                   }
                 });
  }

 private:
  BlockKey* keys_of(int channel, std::int64_t block) const {
    return keys_ + (channel * most_blocks_ + block) * volume_;
  }

  void read_blocks(const plan::Int3& result, int blocks) {
    const plan::Int3& window = stencil_.window;
    for (auto& counts : counts_) counts.fill(0);
    const std::int64_t left = result[0] * window[0];
    const std::int64_t width = std::min(blocks * window[0], size_[0] - left);
    for (std::int64_t z = result[2] * window[2];
         z < std::min((result[2] + 1) * window[2], size_[2]); ++z) {
      for (std::int64_t y = result[1] * window[1];
           y < std::min((result[1] + 1) * window[1], size_[1]); ++y) {
        for (std::int64_t x = 0; x < width; x += max_run) {
          const int count = run_length(width - x);
          const Channels texels = reader_.read({left + x, y, z}, count);
          for (int channel = 0; channel < channels_; ++channel) add_keys(texels, channel, x, count);
        }
      }
    }
  }

  /// Lists those that are not ignored. Every NaN is the same key.
  void add_keys(const Channels& texels, int channel, std::int64_t x, int count) {
    const int size = size_of(carrier_);
    const BlockKey mask = ~BlockKey{0} >> (64 - rules_.bits());
    std::array<std::byte, sizeof(float) * (max_run + 1)> samples;
    narrow(carrier_, texels[channel], samples.data(), count);
    const std::int64_t side = stencil_.window[0];
    for (std::int64_t i = 0, block = x / side; i < count; ++block) {
      BlockKey* const keys = keys_of(channel, block);
      std::int64_t listed = counts_[channel][block];
      for (const std::int64_t end = std::min<std::int64_t>((block + 1) * side - x, count); i < end;
           ++i) {
        std::uint32_t low = 0;
        std::memcpy(&low, &samples[i * size], sizeof(low));
        const BlockKey high = rules_.size == 8 ? std::bit_cast<std::uint32_t>(texels[1][i]) : 0;
        const BlockKey key = rules_.key_of_bits((high << 32 | low) & mask);
        keys[listed] =
            ((key - rules_.nans.first) & mask) < rules_.nans.count ? rules_.nan_result : key;
        listed += ((key - rules_.ignored.first) & mask) < rules_.ignored.count ? 0 : 1;
      }
      counts_[channel][block] = listed;
    }
  }

  BlockKey reduced(std::span<BlockKey> keys) const {
    if (keys.empty()) return rules_.empty_result;
    if (reduce_ == Reduce::mode) return mode_of(keys);
    BlockKey least = keys[0];
    BlockKey greatest = keys[0];
    for (const BlockKey key : keys)
      least = std::min(least, key), greatest = std::max(greatest, key);
    const bool has_nan = !rules_.nans.empty() && greatest == rules_.nan_result;
    return reduce_ == Reduce::maximum || has_nan ? greatest : least;
  }

  void reduce_blocks(int channel, int blocks) {
    const int size = size_of(carrier_);
    std::array<std::byte, sizeof(float) * (max_run + 1)> samples;
    for (int block = 0; block < blocks; ++block) {
      const auto count = static_cast<std::size_t>(counts_[channel][block]);
      const BlockKey bits = rules_.bits_of_key(reduced({keys_of(channel, block), count}));
      const auto low = static_cast<std::uint32_t>(bits);
      std::memcpy(&samples[std::int64_t{block} * size], &low, sizeof(low));
      if (rules_.size == 8)
        results_[1][block] = std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32));
    }
    widen(carrier_, samples.data(), results_[channel], blocks);
  }

  const plan::Pass& pass_;
  const plan::Stencil& stencil_;
  Reduce reduce_;
  const median::KeyRules& rules_;
  Type carrier_;
  /// The two halves of an 8-byte sample count as one.
  int channels_;
  std::int64_t volume_;
  std::int64_t most_blocks_;
  RowReader reader_;
  RowWriter writer_;
  BlockKey* keys_;
  std::array<std::array<std::int64_t, max_run>, max_channels> counts_{};
  MutableChannels results_;
  plan::Int3 size_{};
};

class BlockRunner final : public Runner {
 public:
  explicit BlockRunner(const plan::Pass& pass)
      : code_(pass), rules_(pass.tap_type, std::get<plan::Stencil>(pass.taps)) {}

  bool run(const plan::Binding& binding) const override {
    const std::int64_t samples = rules_.samples * code_.pass.tap_channels();
    const Tiling tiling(code_.pass, binding,
                        {.pixels = std::max<std::int64_t>(65536 / samples, 1)});
    run_tiles<BlockWorker>(tiling, 2 * static_cast<double>(samples), code_, rules_, binding);
    return true;
  }

 private:
  PassCode code_;
  median::KeyRules rules_;
};

}  // namespace

std::unique_ptr<Runner> stencil_blocks(const plan::Pass& pass) {
  return std::make_unique<BlockRunner>(pass);
}

}  // namespace texloom::cpu

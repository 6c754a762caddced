// The fast path for a pass without taps whose ops are affine: samples go from type to type without
// rows of f32 between.

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/methods.h"
#include "cpu/pixels/shuffles.h"
#include "cpu/point/affine_simd.h"
#include "cpu/runtime/tiles.h"
#include "ir/compile.h"

namespace texloom::cpu {
namespace {

/// Staging rows are narrow, so runs may be longer than `max_run`.
constexpr int max_pixels = 1024;

/// A pass that copies bits gives its constants only as parameters.
std::vector<plan::AffineChannel> affine_channels(const plan::Pass& pass) {
  if (!pass.copies_bits) return pass.affine;
  std::vector<plan::AffineChannel> channels;
  for (const int output : pass.ops.outputs) {
    const ir::Instruction& code = pass.ops.code[output];
    channels.push_back({.input = code.op == ir::Op::input ? static_cast<int>(code.immediate) : -1});
  }
  return channels;
}

double of_channel_plane(const std::vector<double>& values, std::int64_t channel_plane) {
  return values[values.size() == 1 ? 0 : static_cast<std::size_t>(channel_plane)];
}

void set_pattern(AffinePattern& pattern, std::span<const plan::AffineChannel> channels,
                 std::int64_t channel_plane) {
  for (std::size_t first = 0; first < channels.size(); ++first) {
    const double scale = of_channel_plane(channels[first].scale, channel_plane);
    const double offset = of_channel_plane(channels[first].offset, channel_plane);
    const ir::SplitScale split = ir::split_scale(scale);
    const bool is_identity = scale == 1 && offset == 0;
    for (std::size_t i = first; i < AffinePattern::length; i += channels.size()) {
      pattern.high[i] = split.high;
      pattern.low[i] = split.low;
      // Adding -0 changes nothing, not even the sign of a zero.
      pattern.offset[i] = is_identity ? -0.0F : static_cast<float>(offset);
    }
  }
}

/// What a pass does, whatever the strides.
struct AffinePlan {
  explicit AffinePlan(const plan::Pass& pass) : code(pass), channels(affine_channels(pass)) {
    for (std::size_t channel = 0; channel < channels.size(); ++channel) {
      keeps_order &= channels[channel].input == static_cast<int>(channel);
      has_constants |= channels[channel].input < 0;
      varies_by_channel_plane |=
          channels[channel].scale.size() > 1 || channels[channel].offset.size() > 1;
    }
    keeps_order &= pass.source.channels == pass.target.channels;
  }

  PassCode code;
  std::vector<plan::AffineChannel> channels;
  bool keeps_order = true;
  bool has_constants = false;
  bool varies_by_channel_plane = false;
};

class AffineSweepWorker {
 public:
  /// A pixel has `joined` channel planes, side by side.
  AffineSweepWorker(const AffinePlan& affine, std::int64_t joined, const plan::Binding& binding,
                    Arena& arena)
      : affine_(affine),
        pass_(affine.code.pass),
        binding_(binding),
        joined_(joined),
        convert_(pass_.copies_bits ? nullptr : find_affine(pass_.source.type, pass_.target.type)),
        spread_(find_spread(pass_.source.channels, pass_.target.channels, pass_.target.type)),
        writer_(affine.code, binding, arena),
        ops_(affine.code.ops, arena),
        patterns_(arena.take<AffinePattern>(pass_.target.channels + 1)),
        floats_(take_row(arena, max_pixels)),
        reordered_(arena.take<std::byte>(sizeof(float) * max_channels * max_pixels)) {
    for (int channel = 0; channel < max_channels; ++channel) {
      loaded_[channel] = reinterpret_cast<std::byte*>(take_row(arena, max_pixels));
      converted_[channel] = reinterpret_cast<std::byte*>(take_row(arena, max_pixels));
    }
  }

  void select(std::int64_t image, std::int64_t channel_plane) {
    if (!pass_.padding.empty()) writer_.select(image, channel_plane);
    source_ = source_pixels(pass_, binding_, image, channel_plane);
    target_ = target_pixels(pass_, binding_, image, channel_plane);
    from_ = shape_of(source_, pass_.source.type, pass_.source.channels);
    to_ = shape_of(target_, pass_.target.type, pass_.target.channels);
    if (convert_ != nullptr) {
      set_pattern(patterns_[to_.channels], affine_.channels, channel_plane);
      for (int channel = 0; channel < to_.channels; ++channel)
        set_pattern(patterns_[channel], {&affine_.channels[channel], 1}, channel_plane);
    }
    if (affine_.has_constants) set_constants(image, channel_plane);
  }

  void run(const Tile& tile) {
    const bool sweeps =
        joined_ > 1 || (affine_.keeps_order && from_.is_packed() && to_.is_packed());
    for_each_row(tile, writer_,
                 [&](const plan::Int3& target, const plan::Int3& result, std::int64_t count) {
                   if (sweeps) {
                     convert(source_.at(result), target_.at(target), count * joined_ * to_.channels,
                             to_.channels);
                     return;
                   }
                   if (sweep_bytes(source_.at(result), target_.at(target), count)) return;
                   for (std::int64_t done = 0; done < count; done += max_pixels) {
                     shuffle(source_.at(along_x(result, done)), target_.at(along_x(target, done)),
                             static_cast<int>(std::min<std::int64_t>(count - done, max_pixels)));
                   }
                 });
  }

 private:
  void set_constants(std::int64_t image, std::int64_t channel_plane) {
    ops_.select(pass_, &binding_, image, channel_plane);
    const Channels values = ops_.run({floats_, floats_, floats_, floats_}, {}, 1);
    for (int channel = 0; channel < to_.channels; ++channel) {
      if (affine_.channels[channel].input >= 0) continue;
      fill_row(values[channel][0], floats_, max_pixels);
      narrow(pass_.target.type, floats_, converted_[channel], max_pixels);
    }
  }

  void convert(const std::byte* from, std::byte* to, std::int64_t samples, int pattern) const {
    if (convert_ != nullptr) {
      convert_(from, to, samples, patterns_[pattern]);
    } else {
      std::memmove(to, from, static_cast<std::size_t>(samples * to_.sample_size));
    }
  }

  /// Takes packed 8-bit colours to another order, or to planes, in one sweep.
  bool sweep_bytes(const std::byte* from, std::byte* to, std::int64_t count) const {
    if (pass_.source.type != Type::uint8 || !from_.is_packed() || from_.channels < 3 ||
        from == to || count < std::int64_t{2} * max_vector) {
      return false;
    }
    if (pass_.copies_bits) {
      if (!to_.is_packed() || to_.channels < 3) return false;
      ByteOrder order{from_.channels, to_.channels};
      for (int channel = 0; channel < to_.channels; ++channel) {
        order.inputs[channel] = affine_.channels[channel].input;
        if (order.inputs[channel] < 0) order.constants[channel] = converted_[channel][0];
      }
      return reorder_bytes(order, from, to, count);
    }
    if (spread_ == nullptr || !to_.is_planar() || affine_.has_constants) return false;
    std::array<SpreadChannel, max_channels> channels{};
    for (int channel = 0; channel < to_.channels; ++channel)
      channels[channel] = {affine_.channels[channel].input, to + channel * to_.channel_stride,
                           &patterns_[channel]};
    spread_(from, channels, count);
    return true;
  }

  /// The source row of each target channel; null for a constant.
  ConstSampleRows load(const std::byte* from, bool in_place, int count) const {
    const bool borrows = from_.is_planar() && !in_place;
    if (!borrows) deinterleave(from, from_, loaded_, count);
    ConstSampleRows rows{};
    for (int channel = 0; channel < to_.channels; ++channel) {
      const int input = affine_.channels[channel].input;
      if (input >= 0)
        rows[channel] = borrows ? from + input * from_.channel_stride : loaded_[input];
    }
    return rows;
  }

  void shuffle(const std::byte* from, std::byte* to, int count) const {
    ConstSampleRows rows = load(from, from == to, count);
    if (!to_.is_planar() && to_.is_packed() && from_.sample_size < to_.sample_size &&
        !affine_.has_constants) {
      // Narrow samples are cheaper to interleave.
      const std::int64_t size = from_.sample_size;
      interleave(rows, reordered_, {from_.sample_size, to_.channels, size * to_.channels, size},
                 count);
      convert(reordered_, to, std::int64_t{count} * to_.channels, to_.channels);
      return;
    }
    for (int channel = 0; channel < to_.channels; ++channel) {
      if (to_.is_planar() && rows[channel] == nullptr) {
        std::copy_n(converted_[channel], count * to_.sample_size,
                    to + channel * to_.channel_stride);
      } else if (to_.is_planar()) {
        convert(rows[channel], to + channel * to_.channel_stride, count, channel);
      } else if (rows[channel] == nullptr || convert_ != nullptr) {
        if (rows[channel] != nullptr) convert(rows[channel], converted_[channel], count, channel);
        rows[channel] = converted_[channel];
      }
    }
    if (!to_.is_planar()) interleave(rows, to, to_, count);
  }

  const AffinePlan& affine_;
  const plan::Pass& pass_;
  const plan::Binding& binding_;
  std::int64_t joined_;
  AffineFunction convert_;
  SpreadFunction spread_;
  RowWriter writer_;
  Interpreter ops_;
  /// One for each channel, and then one for whole pixels.
  AffinePattern* patterns_;
  float* floats_;
  std::byte* reordered_;
  SampleRows loaded_{};
  SampleRows converted_{};
  Pixels source_;
  Pixels target_;
  PixelShape from_{};
  PixelShape to_{};
};

class AffineSweep final : public Runner {
 public:
  explicit AffineSweep(const plan::Pass& pass) : pass_(pass), affine_(pass) {}

  bool run(const plan::Binding& binding) const override {
    const std::int64_t joined = joins_channel_planes(binding) ? pass_.channel_planes : 1;
    const std::int64_t bytes = joined * (pass_.source.channels * size_of(pass_.source.type) +
                                         pass_.target.channels * size_of(pass_.target.type));
    const std::int64_t pixels = std::max<std::int64_t>((1 << 17) / bytes, 1);
    const Tiling tiling(pass_, binding,
                        {.max_width = max_axis_length,
                         .pixels = pixels,
                         .flat = is_flat_point(affine_.code, binding),
                         .joins_channel_planes = joined > 1});
    run_tiles<AffineSweepWorker>(tiling, 0.03 * static_cast<double>(bytes), affine_, joined,
                                 binding);
    return true;
  }

 private:
  bool joins_channel_planes(const plan::Binding& binding) const {
    return pass_.channel_planes > 1 && affine_.keeps_order && !affine_.varies_by_channel_plane &&
           pass_.padding.empty() &&
           packs_channel_planes(binding.target, pass_.target, pass_.channel_planes) &&
           std::all_of(binding.sources.begin(), binding.sources.end(),
                       [&](const TextureView& view) {
                         return packs_channel_planes(view, pass_.source, pass_.channel_planes);
                       });
  }

  const plan::Pass& pass_;
  AffinePlan affine_;
};

}  // namespace

std::unique_ptr<Runner> point_copy_sweep(const plan::Pass& pass) {
  return pass.copies_bits ? std::make_unique<AffineSweep>(pass) : nullptr;
}

std::unique_ptr<Runner> point_affine_sweep(const plan::Pass& pass) {
  if (pass.decode || pass.affine.empty() ||
      find_affine(pass.source.type, pass.target.type) == nullptr) {
    return nullptr;
  }
  return std::make_unique<AffineSweep>(pass);
}

}  // namespace texloom::cpu

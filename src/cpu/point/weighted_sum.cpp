// The fast path from packed 8-bit colours to one 8-bit channel that is a weighted sum of them.

#include <algorithm>
#include <bit>
#include <optional>

#include "cpu/methods.h"
#include "cpu/runtime/tiles.h"
#include "cpu/simd/targets.h"

#ifndef TEXLOOM_CPU_GREY_TYPES
#define TEXLOOM_CPU_GREY_TYPES
namespace texloom::cpu {
using ChannelWeights = std::array<float, 3>;
/// Takes at least `4 * max_vector` pixels.
using WeighFunction = void (*)(const std::byte* pixels, const ChannelWeights& weights,
                               std::byte* samples, std::int64_t count);
}  // namespace texloom::cpu
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/point/weighted_sum.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace texloom::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

WeighFunction weigh_of(int /*size*/) { return nullptr; }

#else

/// The last step overlaps the one before.
template <int size>
void weigh(const std::byte* pixels, const ChannelWeights& shared, std::byte* samples,
           std::int64_t count) {
  constexpr int step = 4 * width;
  const ChannelWeights weights = shared;
  for (std::int64_t next = 0; next < count; next += step) {
    const std::int64_t first = std::min(next, count - step);
    std::array<Floats, 4> sums;
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const std::byte* from = pixels + (first + k * width) * size;
      if (k * width % 16 == 0) fetch_stream(from);
      const Words blocks = load_byte_pixels<size>(from);
      sums[k] = hn::Zero(df);
#pragma GCC unroll 3
      for (int slot = 2; slot >= 0; --slot)
        sums[k] = fused(slot_values(blocks, slot_picks<size>(slot)), splat(weights[slot]), sums[k]);
    }
    store_four<Type::uint8>(sums, samples + first);
  }
}

WeighFunction weigh_of(int size) { return size == 3 ? weigh<3> : size == 4 ? weigh<4> : nullptr; }

#endif

}  // namespace
}  // namespace texloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace texloom::cpu {

HWY_EXPORT(weigh_of);

namespace {

/// A number from 0 to 1 that is the same in every run, image and channel plane. Such weights cannot
/// cancel, so the order of their sum hardly matters.
std::optional<float> fixed_weight(const plan::Pass& pass, int value) {
  const ir::Instruction& code = pass.ops.code[value];
  std::uint32_t bits = code.immediate;
  if (code.op == ir::Op::parameter) {
    const ir::Parameter& parameter = pass.parameters[code.immediate];
    if (!parameter.is_fixed() || parameter.varies != ir::Varies::never) return std::nullopt;
    bits = parameter.word(0, 0);
  } else if (code.op != ir::Op::constant) {
    return std::nullopt;
  }
  const auto weight = std::bit_cast<float>(bits);
  return weight >= 0 && weight <= 1 ? std::optional(weight) : std::nullopt;
}

/// Finds a chain of `fma(input, weight, rest)` that ends in `mul(input, weight)`.
std::optional<ChannelWeights> find_weights(const plan::Pass& pass) {
  ChannelWeights weights{};
  for (int value = pass.ops.outputs[0];;) {
    const ir::Instruction& code = pass.ops.code[value];
    if (code.op != ir::Op::fma && code.op != ir::Op::mul) return std::nullopt;
    const bool starts_with_input = pass.ops.code[code.a].op == ir::Op::input;
    const ir::Instruction& input = pass.ops.code[starts_with_input ? code.a : code.b];
    const std::optional<float> weight = fixed_weight(pass, starts_with_input ? code.b : code.a);
    if (input.op != ir::Op::input || input.immediate >= weights.size() || !weight)
      return std::nullopt;
    weights[input.immediate] += *weight;
    if (code.op == ir::Op::mul) return weights;
    value = code.c;
  }
}

class WeightedSum final : public Runner {
 public:
  WeightedSum(const plan::Pass& pass, WeighFunction weigh, const ChannelWeights& weights)
      : pass_(pass), weigh_(weigh), weights_(weights) {}

  bool run(const plan::Binding& binding) const override {
    if (channels_in_plane(binding.sources[0], pass_.source) != pass_.source.channels ||
        channels_in_plane(binding.target, pass_.target) != 1) {
      return false;
    }
    const plan::Geometry& geometry = pass_.geometry[0];
    const plan::Int3& size = geometry.target;
    const plan::Int3& origin = geometry.placement.origin;
    const std::int64_t rows = size[1] * size[2];
    parallel_for(pass_.images() * rows, 10 + 0.1 * static_cast<double>(size[0]),
                 [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
                   Pixels source;
                   Pixels target;
                   for (std::int64_t row = begin; row < end; ++row) {
                     if (row == begin || row % rows == 0) {
                       source = source_pixels(pass_, binding, row / rows, 0);
                       target = target_pixels(pass_, binding, row / rows, 0);
                     }
                     const std::int64_t y = row % size[1];
                     const std::int64_t z = row % rows / size[1];
                     weigh_(source.at({-origin[0], y - origin[1], z - origin[2]}), weights_,
                            target.at({0, y, z}), size[0]);
                   }
                 });
    return true;
  }

 private:
  const plan::Pass& pass_;
  WeighFunction weigh_;
  ChannelWeights weights_;
};

}  // namespace

std::unique_ptr<Runner> point_weighted_sum(const plan::Pass& pass) {
  if (pass.decode || pass.source.type != Type::uint8 || pass.target.type != Type::uint8 ||
      pass.target.channels != 1 || pass.geometry.size() != 1 || pass.separate_sources ||
      !pass.padding.empty() || pass.geometry[0].target[0] < std::int64_t{4} * max_vector) {
    return nullptr;
  }
  const WeighFunction weigh = HWY_DYNAMIC_DISPATCH(weigh_of)(pass.source.channels);
  const std::optional<ChannelWeights> weights = find_weights(pass);
  return weigh != nullptr && weights ? std::make_unique<WeightedSum>(pass, weigh, *weights)
                                     : nullptr;
}

}  // namespace texloom::cpu
#endif

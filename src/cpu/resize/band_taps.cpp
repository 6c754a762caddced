#include "cpu/resize/band_taps.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace texloom::cpu {
namespace {

/// Up to this sum of magnitudes on each axis, results fit i16 and their sums i32.
constexpr double max_gain = 1.62;
constexpr double max_error = 0.08;

std::span<const double> weights_of(const plan::AxisTaps& axis, std::size_t result) {
  return std::span(axis.weights).subspan(result * axis.taps, axis.count[result]);
}

std::int32_t two_shorts(std::int32_t low, std::int32_t high) {
  return static_cast<std::int32_t>((static_cast<std::uint32_t>(low) & 0xFFFFU) |
                                   static_cast<std::uint32_t>(high) << 16U);
}

/// Chooses the cheapest form that holds the weights, and its shift.
void choose_weights(const plan::AxisTaps& axis, int index, BandTaps& table) {
  double heaviest = 0;
  bool is_convex = true;
  bool is_coarse = true;
  for (const double weight : axis.weights) {
    heaviest = std::max(heaviest, std::abs(weight));
    is_convex = is_convex && weight >= 0;
    const double scaled = weight * (1 << byte_fraction_bits);
    is_coarse = is_coarse && std::abs(scaled - std::rint(scaled)) < 1e-7;
  }
  if (index == 1 && is_convex && is_coarse) {
    table.weights = Weights::bytes;
    table.shift = byte_fraction_bits;
  } else {
    table.weights = Weights::shorts;
    table.shift = 14;
    while (table.shift < 16 && heaviest * (2 << table.shift) < 32760) ++table.shift;
  }
}

void join_pair(Weights weights, BandTap& first, const BandTap& second) {
  if (weights == Weights::shorts) {
    first.weight = two_shorts(first.weight, second.weight);
  } else {
    const std::int32_t half = first.weight | second.weight << 8;
    first.weight = two_shorts(half, half);
  }
}

}  // namespace

BandTaps BandTaps::real(const plan::AxisTaps& axis) {
  BandTaps table;
  table.taps.reserve(axis.weights.size());
  for (std::size_t d = 0; d < axis.first.size(); ++d) {
    for (std::int32_t texel = axis.first[d]; const double weight : weights_of(axis, d)) {
      const auto rounded = static_cast<float>(weight);
      if (rounded != 0) table.taps.push_back({texel, std::bit_cast<std::int32_t>(rounded)});
      ++texel;
    }
    table.starts.push_back(static_cast<std::int32_t>(table.taps.size()));
  }
  return table;
}

std::optional<BandTaps> BandTaps::fixed(const plan::AxisTaps& axis, int index) {
  BandTaps table;
  choose_weights(axis, index, table);
  const double one = 1 << table.shift;
  std::vector<BandTap>& taps = table.taps;
  taps.reserve(axis.weights.size() + axis.first.size());
  for (std::size_t d = 0; d < axis.first.size(); ++d) {
    const std::size_t start = taps.size();
    double gain = 0;
    double error = 0;
    // What one weight's rounding leaves over goes to the next, so their sum is exact.
    double rest = 0;
    for (std::int32_t texel = axis.first[d]; const double weight : weights_of(axis, d)) {
      rest += weight * one;
      const auto share = static_cast<std::int32_t>(rest + std::copysign(0.5, rest));
      rest -= share;
      gain += std::abs(weight);
      error += std::abs(weight * one - share);
      if (share != 0) taps.push_back({texel, share});
      ++texel;
    }
    if (taps.size() == start || gain > max_gain || 127.5 * error > max_error * one)
      return std::nullopt;
    if ((taps.size() - start) % 2 == 1) taps.push_back({taps.back().texel, 0});
    for (std::size_t k = start; k < taps.size(); k += 2)
      join_pair(table.weights, taps[k], taps[k + 1]);
    table.starts.push_back(static_cast<std::int32_t>(taps.size()));
  }
  return table;
}

}  // namespace texloom::cpu

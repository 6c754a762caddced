#pragma once

// Which method serves which window. docs/median.md describes them.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "plan/pass.h"

namespace texloom::median {

struct KeyRules;

/// The most samples that a window may hold.
inline constexpr std::int64_t max_window_samples = std::int64_t{1} << 20;

enum class Method : std::uint8_t {
  network,
  forgetful,
  histogram,
  bit_planes,
  ranks,
  bisection,
  extremes
};

/// For `explain()`.
std::string_view describe(Method method);

using plan::volume;

/// The texels that the windows of a box of results cover.
constexpr plan::Int3 with_halo(const plan::Int3& results, const plan::Int3& window) {
  return {results[0] + window[0] - 1, results[1] + window[1] - 1, results[2] + window[2] - 1};
}

/// The windows whose networks are compiled into the CPU back end.
inline constexpr auto cpu_networks = std::to_array<plan::Int3>(
    {{2, 2, 1},   {3, 3, 1},   {4, 4, 1},   {5, 5, 1},   {6, 6, 1},   {7, 7, 1},
     {8, 8, 1},   {9, 9, 1},   {10, 10, 1}, {11, 11, 1}, {12, 12, 1}, {13, 13, 1},
     {14, 14, 1}, {15, 15, 1}, {16, 16, 1}, {17, 17, 1}, {3, 3, 3},   {3, 1, 1},
     {5, 1, 1},   {7, 1, 1},   {1, 3, 1},   {1, 5, 1},   {1, 7, 1},   {1, 1, 3}});

/// Whether such a network is quicker than the other methods, for keys of `size` bytes.
constexpr bool repays_network(const plan::Int3& window, int size) {
  return window[0] <= (size == 1 ? 12 : size == 2 ? 17 : 15);
}

/// The largest window of forgetful selection.
inline constexpr std::int64_t max_forgetful_samples = 129;

/// And of bisection, which stands in for the networks where there are no vectors. It counts in the
/// keys' type, so it takes only 255 bytes.
inline constexpr std::int64_t max_bisected_samples =
    volume(std::ranges::max(cpu_networks, {}, volume));

Method cpu_method(const plan::Stencil& stencil, const KeyRules& rules);

}  // namespace texloom::median

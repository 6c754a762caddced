#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>

#include "median/network.h"

namespace texloom::median {
namespace {

/// 64 zero-one inputs side by side.
using Bits = std::uint64_t;

/// Slides a network over all of `samples`, slab after slab.
template <class T, class Lesser, class Greater>
std::vector<T> slide(const Network& network, int slab, int windows, const std::vector<T>& samples,
                     Lesser lesser, Greater greater) {
  std::vector<T> state;
  std::vector<T> values;
  std::vector<T> results;
  const auto evaluate = [&](const Phase& phase, int first) {
    values.clear();
    for (const auto& [op, a, b] : phase.nodes) {
      if (op == Node::Op::sample) values.push_back(samples.at((first + a) * slab + b));
      if (op == Node::Op::carried) values.push_back(state[a]);
      if (op == Node::Op::min) values.push_back(lesser(values[a], values[b]));
      if (op == Node::Op::max) values.push_back(greater(values[a], values[b]));
    }
    state.clear();
    for (const int node : phase.state) state.push_back(values[node]);
    for (const int node : phase.results) results.push_back(values[node]);
  };
  evaluate(network.start, 0);
  for (int first = 0; first < windows; first += network.run) evaluate(network.step, first);
  return results;
}

/// Checks every zero-one input of one window whose slabs are among `patterns`. Samples outside the
/// window are noise.
void expect_zero_one(int slab, int length, int window, const std::vector<unsigned>& patterns) {
  const Network network = make_network(slab, length, slab * length / 2);
  const int windows = (window / network.run + 1) * network.run;
  std::mt19937_64 random(7);
  std::vector<std::size_t> digits(length);
  for (bool more = true; more;) {
    std::vector<Bits> samples(static_cast<std::size_t>(windows + length - 1) * slab);
    std::ranges::generate(samples, std::ref(random));
    std::fill_n(samples.begin() + std::ptrdiff_t{window} * slab, slab * length, 0);
    Bits expected = 0;
    for (int bit = 0; bit < 64; ++bit) {
      int zeros = slab * length;
      for (int s = 0; s < length; ++s) {
        const unsigned pattern = patterns[digits[s]];
        zeros -= std::popcount(pattern);
        for (int i = 0; i < slab; ++i)
          samples[(window + s) * slab + i] |= Bits{pattern >> i & 1} << bit;
      }
      expected |= Bits{zeros <= slab * length / 2} << bit;
      int place = 0;
      while (place < length && ++digits[place] == patterns.size()) digits[place++] = 0;
      more = more && place < length;
    }
    ASSERT_EQ(slide(network, slab, windows, samples, std::bit_and(), std::bit_or())[window],
              expected)
        << slab << " x " << length << ", window " << window;
  }
}

std::vector<unsigned> all_patterns(int slab) {
  std::vector<unsigned> patterns(1U << slab);
  std::iota(patterns.begin(), patterns.end(), 0);
  return patterns;
}

TEST(MedianNetwork, SelectsFromEveryZeroOneInput) {
  for (int slab = 1; slab <= 16; ++slab) {
    for (int length = 1; slab * length <= 16; ++length) {
      for (int window = 0; window < 8; ++window) {
        expect_zero_one(slab, length, window, all_patterns(slab));
      }
    }
  }
}

// A slab is sorted before anything else reads it, so only its number of ones matters.
TEST(MedianNetwork, SelectsFromEveryCountOfOnesInEachSlab) {
  for (const auto& [slab, length] : {std::pair{5, 5}, {6, 6}, {7, 7}, {9, 3}, {15, 3}, {3, 9}}) {
    std::vector<unsigned> patterns;
    for (int ones = 0; ones <= slab; ++ones) patterns.push_back((1U << ones) - 1);
    for (int window = 0; window < make_network(slab, length, slab * length / 2).run; ++window) {
      expect_zero_one(slab, length, window, patterns);
    }
  }
}

TEST(MedianNetwork, SlidesOverNoiseWithEveryRunAndAnyRank) {
  std::mt19937 random(11);
  for (const int slab : {1, 2, 5, 7, 8, 9, 11, 25}) {
    for (const int length : {1, 2, 3, 4, 5, 7, 8, 9, 11}) {
      for (int run = 1; run <= length; run *= 2) {
        constexpr int windows = 64;
        const int rank =
            random() % 2 == 0 ? slab * length / 2 : static_cast<int>(random() % slab) * length;
        std::vector<unsigned> samples(static_cast<std::size_t>(windows + length - 1) * slab);
        std::ranges::generate(samples, [&] { return random() % 1000; });
        std::vector<unsigned> expected;
        for (std::ptrdiff_t first = 0; first < windows; ++first) {
          std::vector window(samples.begin() + first * slab,
                             samples.begin() + (first + length) * slab);
          std::ranges::sort(window);
          expected.push_back(window[rank]);
        }
        ASSERT_EQ(slide(make_network(slab, length, rank, run), slab, windows, samples,
                        std::ranges::min, std::ranges::max),
                  expected)
            << slab << " x " << length << " in runs of " << run;
      }
    }
  }
}

TEST(MedianNetwork, SharesWorkBetweenNeighbours) {
  for (const auto& [side, most] : {std::pair{3, 17}, {5, 59}, {7, 128}, {9, 232}}) {
    const Network network = make_network(side, side, side * side / 2);
    EXPECT_LE(network.step.comparisons(), most * network.run) << side;
  }
}

}  // namespace
}  // namespace texloom::median

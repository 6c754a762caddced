#pragma once

// Selection networks for a window that slides along one axis.
//
// The window is `length` slabs of `slab` samples. Each slab is sorted once, for all the windows
// that hold it. A run of neighbouring windows shares the merge of their common slabs, and whatever
// can no longer be a median is dropped before the next merge. Work is shared along that one axis
// only.

#include <cstdint>
#include <string>
#include <vector>

namespace texloom::median {

struct Node {
  enum class Op : std::uint8_t {
    sample,   ///< Sample `b` of slab `a`, counted from the first slab of the run's first window.
    carried,  ///< Entry `a` of the state that the phase before left.
    min,      ///< Of the earlier nodes `a` and `b`.
    max,
  };
  Op op = Op::sample;
  int a = 0;
  int b = 0;
};

/// Straight-line code with no dead nodes.
struct Phase {
  std::vector<Node> nodes;
  /// The median of each window of the run.
  std::vector<int> results;
  /// What the next phase carries.
  std::vector<int> state;

  int comparisons() const;
};

/// `start` runs once, then `step` for each run of windows, `run` slabs further on each time.
struct Network {
  int run = 1;
  Phase start;
  Phase step;
};

/// `run` is a power of two, at most `length`.
Network make_network(int slab, int length, int rank, int run);
/// With the run that is fastest for the window.
Network make_network(int slab, int length, int rank);

/// C statements that compute `count` results, rounded up to whole runs. They use the type `Keys`,
/// `lesser(a, b)`, `greater(a, b)`, `SAMPLE(slab, index)`, `RESULT(index, keys)` and
/// `ADVANCE(slabs)`. `remaining(a, b, lesser, n)` is the greater of pair number `n`, for callers
/// that have a cheaper way when the lesser is known.
std::string to_source(const Network& network);

}  // namespace texloom::median

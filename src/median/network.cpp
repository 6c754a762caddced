#include "median/network.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

namespace texloom::median {
namespace {

using Op = Node::Op;

/// A value that every step computes, as it was `age` steps ago.
struct Wire {
  int id = 0;
  int age = 0;

  auto operator<=>(const Wire&) const = default;
};

using Wires = std::vector<Wire>;

/// A `sample` has its slab in `a.id` and its index in `b.id`.
struct Gate {
  Op op;
  Wire a;
  Wire b;

  auto operator<=>(const Gate&) const = default;
};

/// Sorted values, and the rank that the median has among them and the samples not yet merged.
struct Candidates {
  Wires sorted;
  int rank = 0;
};

Wires every_other(const Wires& wires, std::size_t first) {
  Wires picked;
  for (std::size_t i = first; i < wires.size(); i += 2) picked.push_back(wires[i]);
  return picked;
}

int size_of(const Wires& wires) { return static_cast<int>(wires.size()); }

/// The gates of one run. A gate that repeats another, a whole number of runs away, is that other
/// gate at another age.
class Circuit {
 public:
  Circuit(int slab, int length, int rank, int run) : slab_(slab), length_(length), run_(run) {
    const Candidates all{slabs(run - 1, length), rank};
    finish(0, run, narrow(all, {}, slab * (run - 1)));
  }

  const std::vector<Gate>& gates() const { return gates_; }
  const Wires& results() const { return results_; }

 private:
  Wire add(const Gate& gate, int age) {
    const auto [entry, is_new] = ids_.try_emplace(gate, static_cast<int>(gates_.size()));
    if (is_new) gates_.push_back(gate);
    return {entry->second, age};
  }

  Wire sample(int slab, int index) {
    const int age = (length_ + run_ - 2 - slab) / run_;
    return add({Op::sample, {slab + age * run_}, {index}}, age);
  }

  Wire compare(Op op, Wire a, Wire b) {
    const int age = std::min(a.age, b.age);
    a.age -= age;
    b.age -= age;
    return add({op, std::min(a, b), std::max(a, b)}, age);
  }

  /// Batcher's odd-even merge, for any two lengths.
  Wires merge(const Wires& a, const Wires& b) {
    if (a.empty()) return b;
    if (b.empty()) return a;
    if (a.size() == 1 && b.size() == 1) {
      return {compare(Op::min, a[0], b[0]), compare(Op::max, a[0], b[0])};
    }
    const Wires even = merge(every_other(a, 0), every_other(b, 0));
    const Wires odd = merge(every_other(a, 1), every_other(b, 1));
    Wires merged{even[0]};
    for (std::size_t i = 0; i < odd.size() || i + 1 < even.size(); ++i) {
      if (i < odd.size() && i + 1 < even.size()) {
        merged.push_back(compare(Op::min, odd[i], even[i + 1]));
        merged.push_back(compare(Op::max, odd[i], even[i + 1]));
      } else {
        merged.push_back(i < odd.size() ? odd[i] : even[i + 1]);
      }
    }
    return merged;
  }

  Wires sorted_samples(int slab, int first, int last) {
    if (last - first == 1) return {sample(slab, first)};
    const int middle = (first + last) / 2;
    const Wires low = sorted_samples(slab, first, middle);
    return merge(low, sorted_samples(slab, middle, last));
  }

  /// The sorted samples of slabs `first` to `last`, exclusive. It splits where the lists of other
  /// calls and other steps begin and end, so that their merges are shared.
  Wires slabs(int first, int last) {
    if (last - first == 1) return sorted_samples(first, 0, slab_);
    int unit = 1;
    while (2 * unit < last - first) unit *= 2;
    const Wires low = slabs(first, first + unit);
    return merge(low, slabs(first + unit, last));
  }

  /// Rank `rank` of two sorted lists: the least, over the ways to take `rank + 1` values from their
  /// fronts, of the greatest one taken.
  Wire select(const Wires& a, const Wires& b, int rank) {
    Wires bounds;
    for (int i = std::max(0, rank + 1 - size_of(b)); i <= std::min(size_of(a), rank + 1); ++i) {
      const int j = rank + 1 - i;
      if (i > 0 && j > 0) {
        bounds.push_back(compare(Op::max, a[i - 1], b[j - 1]));
      } else {
        bounds.push_back(i > 0 ? a[i - 1] : b[j - 1]);
      }
    }
    Wire least = bounds[0];
    for (const Wire& bound : std::span(bounds).subspan(1)) least = compare(Op::min, least, bound);
    return least;
  }

  /// Drops what lies on one side of the median whatever `others` further samples hold.
  static void trim(Wires& sorted, int& rank, int others) {
    if (size_of(sorted) > rank + 1) sorted.resize(rank + 1);
    const int below = std::max(0, rank - others);
    sorted.erase(sorted.begin(), sorted.begin() + below);
    rank -= below;
  }

  /// Merges in `more`, after which `others` samples of each window are left.
  Candidates narrow(Candidates known, Wires more, int others) {
    if (others == 0) return {{select(known.sorted, more, known.rank)}, 0};
    trim(more, known.rank, others + size_of(known.sorted));
    known.sorted = merge(known.sorted, more);
    trim(known.sorted, known.rank, others);
    return known;
  }

  /// `common` stands for the slabs that all of `count` windows from `first` hold.
  void finish(int first, int count, const Candidates& common) {
    if (count == 1) {
      results_.push_back(common.sorted[0]);
      return;
    }
    const int half = count / 2;
    const int others = slab_ * (half - 1);
    const int begin = first + count - 1;
    const int end = first + length_;
    finish(first, half, narrow(common, slabs(begin - half, begin), others));
    finish(first + half, half, narrow(common, slabs(end, end + half), others));
  }

  int slab_;
  int length_;
  int run_;
  std::vector<Gate> gates_;
  std::map<Gate, int> ids_;
  Wires results_;
};

/// For each gate, the greatest age at which a step reads it; -1 for a dead one.
std::vector<int> oldest_uses(const Circuit& circuit) {
  const std::vector<Gate>& gates = circuit.gates();
  std::vector<int> oldest(gates.size(), -1);
  const auto use = [&](Wire wire) { oldest[wire.id] = std::max(oldest[wire.id], wire.age); };
  std::ranges::for_each(circuit.results(), use);
  for (std::size_t id = gates.size(); id-- > 0;) {
    if (oldest[id] < 0 || gates[id].op == Op::sample) continue;
    use(gates[id].a);
    use(gates[id].b);
  }
  return oldest;
}

/// Turns wires into the nodes of one phase, computing those that it does not have yet.
class PhaseWriter {
 public:
  PhaseWriter(const Circuit& circuit, int run) : gates_(circuit.gates()), run_(run) {}

  int add(Wire wire, const Node& node) {
    phase.nodes.push_back(node);
    return nodes_[wire] = static_cast<int>(phase.nodes.size()) - 1;
  }

  int node_of(Wire wire) {
    if (const auto known = nodes_.find(wire); known != nodes_.end()) return known->second;
    const auto [op, a, b] = gates_[wire.id];
    if (op == Op::sample) return add(wire, {op, a.id - wire.age * run_, b.id});
    const int first = node_of({a.id, a.age + wire.age});
    return add(wire, {op, first, node_of({b.id, b.age + wire.age})});
  }

  /// Computes `wires` and all that they need in the order of the gates, which keeps few values
  /// alive at a time.
  void compute(const Wires& wires) {
    std::map<std::pair<int, int>, Wire> needed;
    for (Wires open = wires; !open.empty();) {
      const Wire wire = open.back();
      open.pop_back();
      if (nodes_.contains(wire) || !needed.try_emplace({-wire.age, wire.id}, wire).second) continue;
      const auto [op, a, b] = gates_[wire.id];
      if (op == Op::sample) continue;
      open.push_back({a.id, a.age + wire.age});
      open.push_back({b.id, b.age + wire.age});
    }
    for (const auto& [order, wire] : needed) node_of(wire);
  }

  Phase phase;

 private:
  const std::vector<Gate>& gates_;
  int run_;
  std::map<Wire, int> nodes_;
};

}  // namespace

int Phase::comparisons() const {
  return static_cast<int>(std::ranges::count_if(
      nodes, [](const Node& node) { return node.op == Op::min || node.op == Op::max; }));
}

Network make_network(int slab, int length, int rank, int run) {
  const Circuit circuit(slab, length, rank, run);
  const std::vector<int> oldest = oldest_uses(circuit);
  Wires carried;
  Wires live;
  for (int id = 0; id < static_cast<int>(oldest.size()); ++id) {
    if (oldest[id] >= 0) live.push_back({id, 0});
    for (int age = 1; age <= oldest[id]; ++age) carried.push_back({id, age});
  }

  PhaseWriter start(circuit, run);
  PhaseWriter step(circuit, run);
  for (int i = 0; i < size_of(carried); ++i) step.add(carried[i], {Op::carried, i});
  start.compute(carried);
  step.compute(live);
  for (const Wire wire : carried) {
    start.phase.state.push_back(start.node_of(wire));
    step.phase.state.push_back(step.node_of({wire.id, wire.age - 1}));
  }
  for (const Wire wire : circuit.results()) step.phase.results.push_back(step.node_of(wire));
  return {run, std::move(start.phase), std::move(step.phase)};
}

Network make_network(int slab, int length, int rank) {
  return make_network(slab, length, rank, length >= 7 ? 4 : length >= 2 ? 2 : 1);
}

}  // namespace texloom::median

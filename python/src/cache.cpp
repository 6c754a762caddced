#include "cache.h"

#include <algorithm>
#include <array>

namespace texloom::python {
namespace {

/// The size of the coordinate maps and images that a Pipeline keeps.
std::int64_t array_bytes(const Pipeline& pipeline) {
  std::size_t values = 0;
  for (const StepValues& step : pipeline.steps()) {
    for (const auto& [name, value] : step.options) {
      if (const auto* array = std::get_if<Array>(&value)) values += array->values().size();
      if (const auto* arrays = std::get_if<Arrays>(&value)) {
        for (const auto& entry : *arrays) values += entry.second.values().size();
      }
    }
  }
  return static_cast<std::int64_t>(values * sizeof(double));
}

}  // namespace

// On a GPU, a Program of their own may cost a compilation, so it waits for a steady loop.
bool ProgramCache::Repeats::are_worth_a_program(std::size_t hash, const Device& device) {
  const auto index = static_cast<std::size_t>(std::ranges::find(hashes_, hash) - hashes_.begin());
  if (index < hashes_.size()) {
    ++calls_since_new_;
    counts_[index] = std::min(counts_[index] + 1, 3);
    return counts_[index] == 3 && (is_host(device) || calls_since_new_ >= 64);
  }
  hashes_.resize(std::max(hashes_.size(), next_ + 1));
  counts_.resize(hashes_.size());
  hashes_[next_] = hash;
  counts_[next_] = 1;
  next_ = (next_ + 1) % (max_programs / 2);
  calls_since_new_ = 0;
  return false;
}

std::shared_ptr<Runner> ProgramCache::get(const Pipeline& pipeline, const Signature& signature) {
  const std::size_t hash = pipeline.hash() + signature.hash();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->hash != hash || entry->runner->has_any_size() ||
        entry->runner->signature() != signature || entry->pipeline != pipeline) {
      continue;
    }
    // An equal Pipeline from elsewhere takes over, so that its next call compares by identity.
    entry->pipeline = pipeline;
    return use(entry);
  }

  // No two runs have the same boxes.
  bool any_size = signature.boxes.has_value();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (!entry->pipeline.has_structure_of(pipeline) ||
        !entry->runner->signature().differs_only_in_sizes(signature)) {
      continue;
    }
    any_size = !entry->runner->has_any_size();
    if (any_size) continue;
    if (signature.boxes || !entry->repeats.are_worth_a_program(hash, signature.device)) {
      return use(entry);
    }
    break;
  }

  ++misses_;
  // Other threads use the cache while this compiles.
  auto runner = std::make_shared<Runner>(pipeline, signature, Meaning{}, any_size);
  entries_.push_front({pipeline, hash, array_bytes(pipeline), runner});
  if (any_size) entries_.front().repeats.are_worth_a_program(hash, signature.device);
  trim();
  return runner;
}

std::shared_ptr<Runner> ProgramCache::use(std::list<Entry>::iterator entry) {
  entry->is_reused = true;
  entries_.splice(entries_.begin(), entries_, entry);
  return entry->runner;
}

std::int64_t ProgramCache::bytes() const {
  std::int64_t total = 0;
  for (const Entry& entry : entries_) total += entry.bytes();
  return total;
}

// Destroying a Runner can run Python code, so entries leave the list before they die.

void ProgramCache::clear() {
  std::list<Entry> dropped;
  dropped.swap(entries_);
}

// Programs that have served one call go first, unless they have less than a quarter of the room.
void ProgramCache::trim() {
  std::list<Entry> dropped;
  while (entries_.size() > 1) {
    std::array<std::size_t, 2> counts{};
    std::array<std::int64_t, 2> bytes{};
    std::array oldest{entries_.end(), entries_.end()};
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      const std::size_t kind = entry->is_reused ? 1 : 0;
      ++counts[kind];
      bytes[kind] += entry->bytes();
      oldest[kind] = entry;
    }
    const bool are_too_many = entries_.size() > max_programs;
    if (!are_too_many && bytes[0] + bytes[1] <= max_bytes) break;
    const bool has_share = are_too_many ? counts[0] > max_programs / 4 : bytes[0] > max_bytes / 4;
    if (has_share && counts[0] == 1 && bytes[1] <= max_bytes) break;
    dropped.splice(dropped.end(), entries_, oldest[has_share && counts[0] > 1 ? 0 : 1]);
  }
}

}  // namespace texloom::python

#pragma once

#include <list>
#include <memory>
#include <vector>

#include "runner.h"

namespace texloom::python {

/// The Programs of recent calls. The first call of a structure gets a Program for its own numbers.
/// Others share one of any size, until they turn out to repeat. The GIL guards it.
class ProgramCache {
 public:
  static constexpr std::size_t max_programs = 128;
  /// The newest Program stays whatever it holds.
  static constexpr std::int64_t max_bytes = std::int64_t{256} << 20;

  /// Compiles the Program unless it is here.
  std::shared_ptr<Runner> get(const Pipeline& pipeline, const Signature& signature);
  void clear();

  std::size_t programs() const { return entries_.size(); }
  std::int64_t bytes() const;
  std::int64_t misses() const { return misses_; }

 private:
  /// Tells when some of the numbers that a Program of any size meets are worth their own.
  class Repeats {
   public:
    bool are_worth_a_program(std::size_t hash, const Device& device);

   private:
    /// A ring of recent hashes, and how often each has come.
    std::vector<std::size_t> hashes_;
    std::vector<int> counts_;
    std::size_t next_ = 0;
    std::int64_t calls_since_new_ = 0;
  };

  struct Entry {
    Pipeline pipeline;
    std::size_t hash;
    std::int64_t pipeline_bytes;
    std::shared_ptr<Runner> runner;
    bool is_reused = false;
    Repeats repeats;

    std::int64_t bytes() const { return pipeline_bytes + runner->program().held_bytes(); }
  };

  std::shared_ptr<Runner> use(std::list<Entry>::iterator entry);
  void trim();

  /// The most recently used comes first.
  std::list<Entry> entries_;
  std::int64_t misses_ = 0;
};

}  // namespace texloom::python

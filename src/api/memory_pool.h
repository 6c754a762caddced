#pragma once

// Device memory that a Program keeps from run to run.

#include <cstdint>
#include <list>
#include <memory>

#include "plan/backend.h"

namespace texloom::detail {

/// Lends each block to one caller at a time, and again only for work on the stream that it last
/// served, so that the stream's order is all the synchronisation it needs.
class MemoryPool {
  struct Block {
    std::shared_ptr<Allocation> memory;
    std::int64_t bytes = 0;
    QueueId queue;
    /// A CUDA graph holds its address.
    bool is_captured = false;
  };

 public:
  /// Blocks beyond this many idle ones are freed, the least recently used first.
  static constexpr std::size_t max_idle = 16;

  class Lease {
   public:
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { pool_.take_back(block_); }

    Allocation& memory() const { return *block_.front().memory; }

   private:
    friend class MemoryPool;
    Lease(MemoryPool& pool, std::list<Block> block) : pool_(pool), block_(std::move(block)) {}

    MemoryPool& pool_;
    /// A list of one, which moves to and from the pool without allocating.
    std::list<Block> block_;
  };

  explicit MemoryPool(Device device) : device_(std::move(device)) {}

  /// At least `bytes` for work on `stream`. A caller that waits for its work before the lease ends
  /// may name the null stream whichever it uses.
  Lease lend(std::int64_t bytes, void* stream = nullptr);
  std::int64_t idle_bytes() const;

 private:
  void take_back(std::list<Block>& block) noexcept;

  Device device_;
  /// The most recently used comes first.
  std::list<Block> idle_;
};

}  // namespace texloom::detail

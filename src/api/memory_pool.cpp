#include "api/memory_pool.h"

#include <algorithm>
#include "os/fork.h"

namespace texloom::detail {

MemoryPool::Lease MemoryPool::lend(std::int64_t bytes, void* stream) {
  Backend& backend = device_.backend();
  const QueueId queue = backend.queue_id(stream);
  const bool is_capturing = backend.is_capturing(stream);

  std::list<Block> block;
  {
    const std::lock_guard lock(os::fork_safe_mutex(this));
    const auto found = std::ranges::find(idle_, queue, &Block::queue);
    if (found != idle_.end()) block.splice(block.end(), idle_, found);
  }
  if (block.empty() || block.front().bytes < bytes) {
    block.clear();
    block.push_back({backend.allocate(bytes, Use::library), bytes, queue});
  }
  block.front().is_captured |= is_capturing;
  return {*this, std::move(block)};
}

void MemoryPool::take_back(std::list<Block>& block) noexcept {
  const std::lock_guard lock(os::fork_safe_mutex(this));
  idle_.splice(idle_.begin(), block);
  // Freeing may wait for the device, so the lease does it, outside the lock.
  std::size_t kept = 0;
  const auto surplus = std::find_if(idle_.begin(), idle_.end(), [&](const Block& idle) {
    return !idle.is_captured && ++kept > max_idle;
  });
  if (surplus != idle_.end()) block.splice(block.end(), idle_, surplus);
}

std::int64_t MemoryPool::idle_bytes() const {
  const std::lock_guard lock(os::fork_safe_mutex(this));
  std::int64_t bytes = 0;
  for (const Block& block : idle_) bytes += block.bytes;
  return bytes;
}

}  // namespace texloom::detail

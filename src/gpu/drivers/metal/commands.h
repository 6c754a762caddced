#pragma once

// The streams of a Metal device. A stream is a queue, or a command buffer that the caller commits.

#include <list>
#include <mutex>

#include "gpu/drivers/metal/api.h"

namespace texloom::gpu::metal {

/// Every method needs a `Pool`.
class Commands {
 public:
  /// It retains `queue`, which the null stream stands for.
  explicit Commands(Id queue) : queue_(retained(queue)), device_(api().device(queue)) {}

  Id device() const { return device_; }
  /// Refuses what is not a stream of the device.
  Id queue_of(void* stream) const;
  /// Calls `encode` with a command buffer, and commits that unless it is the stream itself.
  template <class Encode>
  void add(void* stream, const Encode& encode) {
    Id buffer = open(stream);
    encode(buffer);
    if (buffer != stream) commit(buffer);
  }
  /// Raises `Error` if work that was added to the stream has failed.
  void wait(void* stream);
  void order(void* first, void* then);

 private:
  Id open(void* stream) const;
  void commit(Id buffer);

  Owned queue_;
  Id device_;
  std::mutex mutex_;
  /// Those that were committed here and have not been seen to succeed. The oldest is first.
  std::list<Owned> committed_;
};

}  // namespace texloom::gpu::metal

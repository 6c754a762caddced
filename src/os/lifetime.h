#pragma once

// A GPU API works neither in a forked child of the process that started it, nor once that process
// has begun to unload it.

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/refuse.h"
#include "os/fork.h"

namespace texloom::os {

/// Whether the API whose functions `Api` holds may still be called.
template <class Api>
class Lifetime {
 public:
  /// Call it once the API has started, so that the exit handler runs before the API's own.
  static void begin() {
    call_in_forked_child([] { state_ = State::forked; });
    std::atexit([] {
      if (!is_forked()) state_ = State::exiting;
    });
  }

  static bool is_forked() { return state() == State::forked; }
  /// If not, a destructor leaves its resources to the operating system.
  static bool may_release() { return state() == State::running; }

  static void check(std::string_view subject) {
    if (!is_forked()) return;
    fail(subject,
         "this process was forked from one that had started the driver, which does not survive a "
         "fork; start workers with \"spawn\", fork before using a GPU, or use the cpu device here");
  }

 private:
  enum class State : std::uint8_t { running, forked, exiting };

  static State state() { return state_.load(std::memory_order_relaxed); }
  static inline std::atomic<State> state_ = State::running;
};

}  // namespace texloom::os

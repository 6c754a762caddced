#include "os/fork.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <array>
#include <cstdint>

namespace texloom::os {
namespace {

/// Each has a cache line of its own.
struct alignas(64) Stripe {
  std::mutex mutex;
};

std::array<Stripe, 31> stripes;

#ifndef _WIN32
void lock_stripes() {
  for (Stripe& stripe : stripes) stripe.mutex.lock();
}

void unlock_stripes() {
  for (Stripe& stripe : stripes) stripe.mutex.unlock();
}

[[maybe_unused]] const int stripe_handlers =
    pthread_atfork(lock_stripes, unlock_stripes, unlock_stripes);
#endif

}  // namespace

bool call_in_forked_child([[maybe_unused]] void (*handler)()) {
#ifdef _WIN32
  return true;
#else
  return pthread_atfork(nullptr, nullptr, handler) == 0;
#endif
}

std::mutex& fork_safe_mutex(const void* object) {
  return stripes[reinterpret_cast<std::uintptr_t>(object) % stripes.size()].mutex;
}

}  // namespace texloom::os

#pragma once

#include <mutex>

namespace texloom::os {

/// From now on. Returns whether it will.
bool call_in_forked_child(void (*handler)());

/// The mutex of an object that a forked child may go on using: a fork waits until none is held.
/// Objects share them, so hold one briefly, and never two.
std::mutex& fork_safe_mutex(const void* object);

}  // namespace texloom::os

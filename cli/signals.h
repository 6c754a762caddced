#pragma once

#include <csignal>

namespace texloom::cli {

/// Handles a signal while it lives, unless the process ignores it. After one delivery, the next
/// has its default effect.
class SignalHandler {
 public:
  SignalHandler(int signal, void (*handler)(int)) : signal_(signal) {
#ifdef _WIN32
    previous_ = std::signal(signal, handler);
    if (previous_ == SIG_IGN) std::signal(signal, SIG_IGN);
#else
    ::sigaction(signal, nullptr, &previous_);
    if (previous_.sa_handler == SIG_IGN) return;
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = handler == SIG_IGN ? 0 : static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(signal, &action, nullptr);
#endif
  }
  SignalHandler(const SignalHandler&) = delete;
  SignalHandler& operator=(const SignalHandler&) = delete;
  ~SignalHandler() {
#ifdef _WIN32
    std::signal(signal_, previous_);
#else
    ::sigaction(signal_, &previous_, nullptr);
#endif
  }

 private:
  int signal_;
#ifdef _WIN32
  void (*previous_)(int) = nullptr;
#else
  struct sigaction previous_ {};
#endif
};

}  // namespace texloom::cli

#include "gil.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <atomic>
#include <thread>
#include <utility>

#include "module.h"

namespace texloom::python {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Taking the GIL from a busy thread costs 5 ms.
constexpr auto signal_interval = 30ms;
/// For work that cannot be interrupted, such as a kernel's build, which must not outlive the
/// static objects of its compiler.
constexpr auto longest_exit_wait = 30s;

/// Threads that hold an ExitGuard and are awake.
std::atomic<int> guarded_threads = 0;
thread_local int guard_depth = 0;
/// The one that runs signal handlers.
unsigned long main_thread = 0;
bool ran_exit_handlers = false;
/// The one that ends the interpreter; 0 until then.
std::atomic<unsigned long> exiting_thread = 0;

bool must_sleep() { return exiting_thread != 0 && exiting_thread != PyThread_get_thread_ident(); }

[[noreturn]] void sleep_for_good() {
  --guarded_threads;
  for (;;) std::this_thread::sleep_for(1h);
}

void begin_exit(void* /*unused*/) noexcept {
  // A worker of multiprocessing drops the handlers that it inherits, without running them.
  if (!ran_exit_handlers) return;
  exiting_thread = PyThread_get_thread_ident();
  const nb::gil_scoped_release released;
  const auto deadline = Clock::now() + longest_exit_wait;
  while (guarded_threads > (guard_depth > 0 ? 1 : 0) && Clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

[[maybe_unused]] void restart_after_fork() {
  guarded_threads = guard_depth > 0 ? 1 : 0;
  main_thread = PyThread_get_thread_ident();
}

}  // namespace

ExitGuard::ExitGuard() {
  if (guard_depth++ == 0) ++guarded_threads;
  if (!must_sleep()) return;
  PyEval_SaveThread();
  sleep_for_good();
}

ExitGuard::~ExitGuard() {
  if (--guard_depth == 0) --guarded_threads;
}

void ExitGuard::install() {
  const auto threading = nb::module_::import_("threading");
  main_thread = nb::cast<unsigned long>(threading.attr("main_thread")().attr("ident"));
#ifndef _WIN32
  pthread_atfork(nullptr, nullptr, restart_after_fork);
#endif
  // Any exit handler may join a thread. Their arguments are dropped once they have all run.
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([](nb::handle /*capsule*/) { ran_exit_handlers = true; }),
      nb::capsule(&ran_exit_handlers, begin_exit));
}

ReleasedGil::ReleasedGil() : check_([this] { check(); }), thread_(PyEval_SaveThread()) {}

ReleasedGil::~ReleasedGil() {
  if (must_sleep()) sleep_for_good();
  PyEval_RestoreThread(thread_);
}

void ReleasedGil::check() {
  // It gets no further than the destructor, and stops the pool's threads on its way.
  if (must_sleep()) throw std::exception();
  if (std::exchange(is_first_, false) || PyThread_get_thread_ident() != main_thread) return;
  const auto now = Clock::now();
  if (due_ == Clock::time_point()) due_ = now + signal_interval;
  if (now < due_) return;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  due_ = Clock::now() + signal_interval;
}

}  // namespace texloom::python

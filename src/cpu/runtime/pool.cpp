#include "cpu/runtime/pool.h"

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>
#include <span>
#include <system_error>
#include <thread>
#include <utility>

#include "cpu/backend.h"
#include "os/cores.h"
#include "os/fork.h"
#include "texloom/interrupt.h"

namespace texloom::cpu {
namespace {

/// Less work than this does not repay waking a thread.
constexpr double thread_nanoseconds = 25'000;
/// Less work than this does not repay setting up a range.
constexpr double range_nanoseconds = 5'000;
/// Long enough to bridge the gap between the passes or frames of a hot loop.
constexpr std::chrono::microseconds spin_time{100};
/// How long a range should take in work that can be interrupted.
constexpr std::chrono::nanoseconds check_interval = std::chrono::milliseconds(8);
/// A larger arena is freed after its job.
constexpr std::size_t max_kept_bytes = std::size_t{64} << 20;
constexpr int max_threads = 1024;

std::atomic<int> thread_limit{0};
thread_local const InterruptCheck* newest_check = nullptr;

/// Returns whether `condition` came true within `spin_time`.
template <class Condition>
bool spin_until(const Condition& condition) {
  if (condition()) return true;
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  do {
    std::this_thread::yield();
    if (condition()) return true;
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// Keeps one thread's ranges short enough to be interrupted. A stated cost is rough, so the first
/// range is cautious, and later ones follow the clock.
class Pace {
 public:
  Pace(std::int64_t items, double item_nanoseconds) : item_nanoseconds_(item_nanoseconds) {
    const std::int64_t first = items_in_interval(8 * item_nanoseconds);
    if (newest_check != nullptr && first < items) most_ = first;
  }

  std::int64_t most() const { return most_; }

  void run(const RangeTask& task, std::int64_t begin, std::int64_t end, Arena& arena) {
    arena.reset();
    InterruptCheck::poll();
    if (most_ == unlimited) return task(begin, end, arena);
    const auto start = std::chrono::steady_clock::now();
    task(begin, end, arena);
    const std::chrono::duration<double, std::nano> each =
        (std::chrono::steady_clock::now() - start) / static_cast<double>(end - begin);
    // Cheap items, such as rows of padding, say nothing of those that follow.
    most_ = items_in_interval(std::max(each.count(), item_nanoseconds_));
  }

 private:
  static constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

  static std::int64_t items_in_interval(double nanoseconds) {
    return static_cast<std::int64_t>(check_interval.count() / std::max(nanoseconds, 1.0)) + 1;
  }

  double item_nanoseconds_;
  std::int64_t most_ = unlimited;
};

/// One thread's place in a job, on cache lines of its own.
struct alignas(128) Seat {
  Arena arena;
  /// The part of its share that no thread has begun.
  std::atomic<std::int64_t> next{0};
  std::int64_t end = 0;
  /// Guarded by the pool's mutex.
  bool is_taken = false;
};

/// One call of `parallel_for`. It lives on the caller's stack, and the caller has seat 0.
struct Job {
  RangeTask task;
  std::int64_t items;
  std::int64_t least_range;
  std::span<Seat> seats;
  Pace first_pace;
  /// Helpers round and flush denormals as the caller does, so that bits do not depend on threads.
  std::fenv_t environment{};

  std::atomic<int> helpers{0};
  std::atomic_flag failed;
  std::exception_ptr error;

  // Guarded by the pool's mutex.
  std::size_t seats_taken = 1;

  void share_out() {
    const std::int64_t count = std::ssize(seats);
    for (std::int64_t index = 0, next = 0; index < count; ++index) {
      seats[index].next = next;
      seats[index].end = next += items / count + (index < items % count ? 1 : 0);
      seats[index].is_taken = index == 0;
    }
  }

  /// A thread starts with its own share, whose tables its cache may hold from the run before, and
  /// then helps with the others.
  void work(std::size_t own) noexcept {
    Pace pace = first_pace;
    for (std::size_t k = 0; k < seats.size(); ++k)
      work_through(seats[(own + k) % seats.size()], seats[own].arena, pace);
  }

  template <class Work>
  void attempt(const Work& work) noexcept {
    try {
      work();
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }

  /// Ranges shrink as the items run out, so that the threads finish together.
  void work_through(Seat& share, Arena& arena, Pace& pace) noexcept {
    std::int64_t begin = share.next.load();
    while (begin < share.end && !failed.test()) {
      const std::int64_t count = std::max(least_range, (share.end - begin) / 2);
      const std::int64_t end = std::min(share.end, begin + std::min(count, pace.most()));
      if (!share.next.compare_exchange_weak(begin, end)) continue;
      attempt([&] { pace.run(task, begin, end, arena); });
      begin = share.next.load();
    }
  }
};

class Pool {
 public:
  /// A pool is never destroyed, so a run may outlast the destructors of static objects.
  static Pool& instance() {
    Pool* pool = current.load();
    if (pool != nullptr) return *pool;
    std::unique_ptr<Pool> fresh = std::make_unique<Pool>();
    return current.compare_exchange_strong(pool, fresh.get()) ? *fresh.release() : *pool;
  }

  /// The child of a fork has none of the workers, and the mutex may be held for ever.
  static void abandon() { current = nullptr; }

  void run(Job& job) {
    std::fegetenv(&job.environment);
    job.share_out();
    offer(job);
    job.work(0);
    withdraw(job);
    if (job.error) std::rethrow_exception(job.error);
  }

 private:
  /// The mutex is held only briefly, and sleeping on it costs more than waiting.
  std::unique_lock<std::mutex> lock() {
    if (!spin_until([&] { return mutex_.try_lock(); })) mutex_.lock();
    return {mutex_, std::adopt_lock};
  }

  void offer(Job& job) {
    const int wanted = static_cast<int>(job.seats.size()) - 1;
    {
      const auto held = lock();
      hire(wanted);
      open_jobs_.push_back(&job);
      has_open_jobs_ = true;
    }
    if (spinning_ < wanted) offered_.notify_one();
  }

  void withdraw(Job& job) {
    {
      const auto held = lock();
      close(job);
    }
    const auto is_done = [&] { return job.helpers == 0; };
    if (spin_until(is_done)) return;
    for (auto held = lock(); !finished_.wait_for(held, check_interval, is_done); held.lock()) {
      held.unlock();
      if (!job.failed.test()) job.attempt(InterruptCheck::poll);
    }
  }

  void close(Job& job) {
    std::erase(open_jobs_, &job);
    has_open_jobs_ = !open_jobs_.empty();
  }

  void hire(int wanted) {
    try {
      for (; workers_ < wanted; ++workers_)
        std::thread([this, usual_seat = workers_ + 1] { serve(usual_seat); }).detach();
    } catch (const std::system_error&) {
      // The system has no more threads to give, so the job runs on those there are.
      return;
    }
  }

  [[noreturn]] void serve(std::size_t usual_seat) {
    for (;;) {
      const auto [job, seat] = take_seat(usual_seat);
      std::fesetenv(&job->environment);
      const InterruptCheck check([&failed = job->failed] {
        if (failed.test()) throw std::exception();
      });
      job->work(seat);
      // The caller may destroy the job as soon as this count reaches 0.
      if (--job->helpers == 0) {
        const auto held = lock();
        finished_.notify_all();
      }
    }
  }

  std::pair<Job*, std::size_t> take_seat(std::size_t usual_seat) {
    ++spinning_;
    spin_until([&] { return has_open_jobs_.load(); });
    --spinning_;
    auto held = lock();
    offered_.wait(held, [&] { return !open_jobs_.empty(); });
    Job& job = *open_jobs_.front();
    std::size_t seat = usual_seat % job.seats.size();
    while (job.seats[seat].is_taken) seat = (seat + 1) % job.seats.size();
    job.seats[seat].is_taken = true;
    ++job.helpers;
    if (++job.seats_taken == job.seats.size()) close(job);
    held.unlock();
    // Each worker wakes two more, which spares the caller all but one system call.
    for (int i = 0; i < 2 && has_open_jobs_; ++i) offered_.notify_one();
    return {&job, seat};
  }

  static inline std::atomic<Pool*> current{nullptr};

  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable finished_;
  /// The jobs that have a free seat, oldest first.
  std::vector<Job*> open_jobs_;
  std::atomic<bool> has_open_jobs_{false};
  std::atomic<int> spinning_{0};
  int workers_ = 0;
};

[[maybe_unused]] const bool fork_handler = os::call_in_forked_child(Pool::abandon);

/// Sizes every arena for the hungriest range, since any seat may get that range next time.
void level(std::span<Seat> seats) {
  std::size_t peak = 0;
  for (const Seat& seat : seats) peak = std::max(peak, seat.arena.peak());
  for (Seat& seat : seats) {
    if (peak > max_kept_bytes) {
      seat.arena = {};
    } else {
      seat.arena.reserve(peak);
    }
  }
}

}  // namespace

void parallel_for(std::int64_t items, double item_nanoseconds, RangeTask task) {
  if (items <= 0) return;
  const double worthwhile = static_cast<double>(items) * item_nanoseconds / thread_nanoseconds;
  const auto most = static_cast<double>(std::min<std::int64_t>(threads(), items));
  const auto count = static_cast<std::size_t>(std::clamp(worthwhile, 1.0, most));

  // The seats are moved out while in use, so a task may call `parallel_for` itself.
  thread_local std::vector<Seat> kept_seats;
  std::vector<Seat> seats = std::move(kept_seats);
  if (seats.size() < count) {
    std::vector<Seat> more(count);
    for (std::size_t k = 0; k < seats.size(); ++k) more[k].arena = std::move(seats[k].arena);
    seats = std::move(more);
  }
  Pace pace(items, item_nanoseconds);
  if (count == 1) {
    for (std::int64_t begin = 0, end = 0; begin < items; begin = end) {
      end = begin + std::min(items - begin, pace.most());
      pace.run(task, begin, end, seats[0].arena);
    }
  } else {
    Job job{.task = task,
            .items = items,
            .least_range = static_cast<std::int64_t>(range_nanoseconds / item_nanoseconds) + 1,
            .seats = {seats.data(), count},
            .first_pace = pace};
    Pool::instance().run(job);
  }
  level({seats.data(), count});
  kept_seats = std::move(seats);
}

void set_threads(int count) { thread_limit = std::clamp(count, 0, max_threads); }

int threads() {
  if (thread_limit == 0) {
    int unset = 0;
    thread_limit.compare_exchange_strong(unset, std::min(os::available_cores(), max_threads));
  }
  return std::max(thread_limit.load(), 1);
}

}  // namespace texloom::cpu

namespace texloom {

InterruptCheck::InterruptCheck(std::function<void()> check)
    : check_(std::move(check)), outer_(std::exchange(cpu::newest_check, this)) {}

InterruptCheck::~InterruptCheck() { cpu::newest_check = outer_; }

void InterruptCheck::poll() {
  if (cpu::newest_check != nullptr) cpu::newest_check->check_();
}

}  // namespace texloom

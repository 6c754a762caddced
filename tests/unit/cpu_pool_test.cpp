#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cpu/backend.h"
#include "cpu/runtime/pool.h"
#include "os/cores.h"
#include "texloom/interrupt.h"

namespace texloom::cpu {
namespace {

/// An item cost that makes every item worth a thread.
constexpr double costly = 1e6;

class Pool : public testing::Test {
 protected:
  void SetUp() override { set_threads(4); }
  void TearDown() override { set_threads(0); }
};

bool covers_each_item_once(std::int64_t items) {
  std::vector<int> visits(items);
  parallel_for(items, costly, [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
    for (std::int64_t item = begin; item < end; ++item) ++visits[item];
  });
  return std::count(visits.begin(), visits.end(), 1) == items;
}

/// Calls `body(item, arena)` on `count` threads, none of which goes on until all have arrived.
template <class Body>
void on_threads(int count, const Body& body) {
  std::atomic<int> arrived = 0;
  parallel_for(count, costly, [&](std::int64_t begin, std::int64_t /*end*/, Arena& arena) {
    for (++arrived; arrived < count;) std::this_thread::yield();
    body(begin, arena);
  });
}

TEST_F(Pool, CoversEachItemOnce) {
  for (const int items : {0, 1, 2, 3, 7, 64, 1000, 100'003}) {
    EXPECT_TRUE(covers_each_item_once(items)) << items;
  }
}

TEST_F(Pool, OthersFinishTheShareOfAThreadThatIsHeldUp) {
  constexpr std::int64_t items = 400;
  std::atomic<std::int64_t> done = 0;
  parallel_for(items, costly, [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
    while (begin == 0 && done < items - end) std::this_thread::yield();
    done += end - begin;
  });
  EXPECT_EQ(done, items);
}

TEST_F(Pool, WakesSleepingWorkers) {
  for (int round = 0; round < 3; ++round) {
    std::vector<std::thread::id> ids(4);
    on_threads(
        4, [&](std::int64_t item, Arena& /*arena*/) { ids[item] = std::this_thread::get_id(); });
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 4);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

TEST_F(Pool, KeepsLittleWorkAndOneThreadOnTheCaller) {
  const auto caller = std::this_thread::get_id();
  const auto whole_range_here = [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(end - begin, 100);
  };
  parallel_for(100, 1, whole_range_here);
  set_threads(1);
  parallel_for(100, costly, whole_range_here);
}

TEST_F(Pool, RaisesAWorkersExceptionInTheCaller) {
  const auto caller = std::this_thread::get_id();
  const auto fail_elsewhere = [&](std::int64_t /*item*/, Arena& /*arena*/) {
    if (std::this_thread::get_id() != caller) throw std::range_error("from a worker");
  };
  EXPECT_THROW(on_threads(4, fail_elsewhere), std::range_error);
  EXPECT_TRUE(covers_each_item_once(100));
}

TEST_F(Pool, ACheckRunsOnTheCallerAndEndsTheWork) {
  const auto caller = std::this_thread::get_id();
  for (const int count : {1, 4}) {
    set_threads(count);
    int checks = 0;
    std::atomic<bool> is_over = false;
    std::atomic<std::int64_t> done = 0;
    const auto task = [&](std::int64_t begin, std::int64_t end, Arena& /*arena*/) {
      while (std::this_thread::get_id() != caller && !is_over) std::this_thread::yield();
      done += end - begin;
    };
    {
      const InterruptCheck check([&] {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        if (++checks == 3) is_over = true;
        if (is_over) throw std::range_error("interrupted");
      });
      EXPECT_THROW(parallel_for(1'000'000'000, costly, task), std::range_error);
    }
    EXPECT_LT(done, 100'000'000);
    EXPECT_TRUE(covers_each_item_once(1000));
    EXPECT_EQ(checks, 3);
  }
}

TEST_F(Pool, ACheckThatPassesLosesNoItem) {
  int checks = 0;
  const InterruptCheck check([&] { ++checks; });
  set_threads(1);
  EXPECT_TRUE(covers_each_item_once(1003));
  EXPECT_GT(checks, 50);
  set_threads(4);
  for (const int items : {1, 2, 3, 64, 10'003}) EXPECT_TRUE(covers_each_item_once(items)) << items;
}

TEST_F(Pool, ACheckEndsALongItemOfAWorkerWhileTheCallerWaits) {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> is_waiting = false;
  const InterruptCheck check([&] {
    if (is_waiting) throw std::range_error("interrupted");
  });
  const auto endless_elsewhere = [&](std::int64_t /*item*/, Arena& /*arena*/) {
    for (; std::this_thread::get_id() != caller; std::this_thread::yield()) InterruptCheck::poll();
    is_waiting = true;
  };
  EXPECT_THROW(on_threads(4, endless_elsewhere), std::range_error);
}

TEST_F(Pool, ServesConcurrentAndNestedCallers) {
  std::atomic<int> failures = 0;
  const auto call = [&] {
    for (int round = 0; round < 50; ++round) {
      parallel_for(3, costly, [&](std::int64_t /*begin*/, std::int64_t /*end*/, Arena& /*arena*/) {
        failures += covers_each_item_once(round) ? 0 : 1;
      });
    }
  };
  std::vector<std::thread> callers(5);
  for (std::thread& caller : callers) caller = std::thread(call);
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(failures, 0);
}

TEST_F(Pool, WorksInTheChildOfAForkMadeWhileItIsBusy) {
  on_threads(4, [](std::int64_t /*item*/, Arena& /*arena*/) {});
  std::atomic<bool> stop = false;
  std::atomic<bool> warm = false;
  std::thread busy([&] {
    for (; !stop; warm = true) parallel_for(64, costly, [](std::int64_t, std::int64_t, Arena&) {});
  });
  while (!warm) std::this_thread::yield();
  for (int round = 0; round < 5; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      on_threads(4, [](std::int64_t /*item*/, Arena& /*arena*/) {});
      _exit(covers_each_item_once(1000) ? 0 : 1);
    }
    int status = -1;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
  stop = true;
  busy.join();
}

TEST_F(Pool, WorkersRoundAsTheCallerDoes) {
  for (const int mode : {FE_UPWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    on_threads(
        4, [&](std::int64_t /*item*/, Arena& /*arena*/) { EXPECT_EQ(std::fegetround(), mode); });
  }
}

TEST_F(Pool, EverySeatKeepsRoomForTheHungriestRange) {
  const auto take = [](std::int64_t item, Arena& arena) {
    const std::byte* first = arena.take<std::byte>(item == 0 ? 1 << 20 : 64);
    return arena.take<std::byte>(64) - first;
  };
  on_threads(4, take);
  on_threads(4, [&](std::int64_t /*item*/, Arena& arena) { EXPECT_EQ(take(0, arena), 1 << 20); });
}

TEST(Cores, TakesTheTightestQuotaOfACgroupAndItsAncestors) {
  const auto root =
      std::filesystem::path(testing::TempDir()) / ("texloom-cgroups-" + std::to_string(getpid()));
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  const auto cores = [&](const std::string& membership) {
    write("membership", membership);
    return os::cgroup_cores(root / "membership", root);
  };
  write("free/cpu.max", "max 100000\n");
  write("outer/cpu.max", "250000 100000\n");
  write("outer/inner/cpu.max", "800000 100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  write("cpu/job/cpu.cfs_quota_us", "50000\n");
  write("cpu/job/cpu.cfs_period_us", "100000\n");

  EXPECT_EQ(cores("0::/free\n"), std::nullopt);
  EXPECT_EQ(cores("0::/outer/inner\n"), 3);
  EXPECT_EQ(cores("3:cpuset:/outer\n2:cpu,cpuacct:/\n"), std::nullopt);
  EXPECT_EQ(cores("2:cpu,cpuacct:/job\n"), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace texloom::cpu
